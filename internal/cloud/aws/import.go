package aws

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// importer describes existing resources as objects that adopt them.
type importer struct {
	cloud.Imported
	byID   map[string]*cloud.Resource
	byType map[cloud.Type][]*cloud.Resource
}

type describer struct {
	cloud.Type
	describe func(*importer, *cloud.Resource)
}

// describers has each type after those that it refers to, and before those that it takes in as its parts.
var describers = []describer{
	{cloud.TypeNetwork, (*importer).network}, {cloud.TypeSecurityGroup, (*importer).securityGroup}, {cloud.TypeVolume, (*importer).volume},
	{cloud.TypeServer, (*importer).server}, {cloud.TypePort, (*importer).port}, {cloud.TypeRouter, (*importer).router},
	{cloud.TypeLoadBalancer, (*importer).balancer}, {cloud.TypePublicIP, (*importer).publicIP},
}

// Import implements cloud.Importer.
func (d *Driver) Import(ctx context.Context, selectors []cloud.Selector) (cloud.Imported, error) {
	selected, err := cloud.FindEach(ctx, d, selectors, func(t cloud.Type) bool {
		return slices.ContainsFunc(describers, func(each describer) bool { return each.Type == t })
	})
	if err != nil {
		return cloud.Imported{}, err
	}
	isChosen := cloud.Among(selected, func(r *cloud.Resource) string { return r.ID })
	im, err := d.newImporter(ctx, isChosen)
	if err != nil {
		return cloud.Imported{}, err
	}
	for _, id := range cloud.IDs(selected) {
		if im.byID[id] == nil {
			return cloud.Imported{}, fmt.Errorf("%s has gone since it was looked up; run the import again", id)
		}
	}
	if im.describeAll(isChosen); len(im.Refusals) > 0 {
		return cloud.Imported{}, im.Refused()
	}
	return im.Imported, nil
}

func (im *importer) describeAll(chosen func(*cloud.Resource) bool) {
	for _, describer := range describers {
		resources := slices.DeleteFunc(slices.Clone(im.byType[describer.Type]), func(r *cloud.Resource) bool { return !chosen(r) || im.Adopted[r.ID] })
		for _, r := range resources {
			im.Refs[r.ID] = im.name(r)
		}
		for _, im.Subject = range resources {
			describer.describe(im, im.Subject)
		}
	}
}

// newImporter reads the parts only of the balancers that are chosen.
func (d *Driver) newImporter(ctx context.Context, chosen func(*cloud.Resource) bool) (*importer, error) {
	all, err := d.listBalancers(ctx, chosen, func(*cloud.Resource) bool { return false })
	for _, info := range d.Traits().Types {
		if err == nil && info.ListedWith == "" && info.Type != cloud.TypeLoadBalancer {
			var listed []*cloud.Resource
			listed, err = d.list(ctx, cloud.Selector{Type: info.Type})
			all = append(all, listed...)
		}
	}
	im := &importer{Imported: cloud.NewImported(nil), byID: map[string]*cloud.Resource{}, byType: map[cloud.Type][]*cloud.Resource{}}
	for _, r := range slices.SortedFunc(slices.Values(all), cloud.CompareIDs) {
		if r.State != cloud.Gone {
			im.byID[r.ID], im.byType[r.Type] = r, append(im.byType[r.Type], r)
		}
	}
	return im, classify(err)
}

func (im *importer) name(r *cloud.Resource) string {
	return im.Name(r.Type.Kind(), cmp.Or(tagsOf(r)[nameTag], r.Name))
}

func (im *importer) add(r *cloud.Resource, object v1alpha1.Object) { im.Add(r, im.Refs[r.ID], object) }

// labelling leaves out what a manifest could not say. That stays on the resource, as others' tags do.
func (im *importer) labelling(r *cloud.Resource) v1alpha1.Labelling {
	writable := func(text string) string {
		if strings.ContainsFunc(text, unicode.IsControl) || len(text) > longestTagValue {
			return ""
		}
		return text
	}
	l := v1alpha1.Labelling{DisplayName: writable(r.Text(fieldDisplayName)), Description: writable(r.Text(fieldDescription))}
	for _, key := range slices.Sorted(maps.Keys(tagsOf(r))) {
		if key == unmanagedTag && r.Mark != nil && tagsOf(r)[key] == "true" {
			// Every interface that Berth makes has it unasked.
			continue
		}
		own := key == nameTag || key == descriptionTag || isReserved(key) || strings.Contains(key, "=")
		if text := writable(key + "=" + tagsOf(r)[key]); text != "" && !own && len(l.Tags) < mostUserTags {
			l.Tags = append(l.Tags, text)
		} else if key != nameTag && key != descriptionTag && !cloud.IsReserved(key) {
			im.Omit(r, "its tag %s", key)
		}
	}
	im.OmitWhere(r, map[string]bool{
		"its name":        l.DisplayName != r.Text(fieldDisplayName) || r.Type == cloud.TypePublicIP && l.DisplayName != "",
		"its description": l.Description != r.Text(fieldDescription),
	})
	return l
}

func duration(seconds int32) *metav1.Duration {
	return &metav1.Duration{Duration: time.Duration(seconds) * time.Second}
}

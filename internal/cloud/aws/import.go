package aws

import (
	"cmp"
	"context"
	"errors"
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
	names  map[cloud.Type]cloud.Names
	faults []error
}

// describers has each type after those that it refers to, and before those that it takes in as its parts.
var describers = []struct {
	cloud.Type
	describe func(*importer, *cloud.Resource)
}{
	{cloud.TypeNetwork, (*importer).network}, {cloud.TypeSecurityGroup, (*importer).securityGroup},
	{cloud.TypeServer, (*importer).server}, {cloud.TypePort, (*importer).port}, {cloud.TypeRouter, (*importer).router},
	{cloud.TypeLoadBalancer, (*importer).balancer}, {cloud.TypePublicIP, (*importer).publicIP},
}

// Import implements cloud.Importer.
func (d *Driver) Import(ctx context.Context, selectors []cloud.Selector) (cloud.Imported, error) {
	chosen := map[cloud.Type][]string{}
	for _, selector := range selectors {
		found, err := d.Find(ctx, selector)
		if err != nil {
			return cloud.Imported{}, err
		}
		if found = slices.DeleteFunc(found, func(r *cloud.Resource) bool { return r.State == cloud.Gone }); len(found) != 1 {
			return cloud.Imported{}, fmt.Errorf("%s matches %d resources; select exactly one, by id", selector, len(found))
		}
		chosen[selector.Type] = append(chosen[selector.Type], found[0].ID)
	}
	im, err := d.newImporter(ctx, chosen[cloud.TypeLoadBalancer])
	if err != nil {
		return cloud.Imported{}, err
	}
	for _, describer := range describers {
		var resources []*cloud.Resource
		for _, id := range slices.Compact(slices.Sorted(slices.Values(chosen[describer.Type]))) {
			switch r := im.byID[id]; {
			case r == nil:
				im.fail("%s %s has gone since it was looked up; run the import again", describer.Type, id)
			case !im.Adopted[id]:
				resources, im.Refs[id] = append(resources, r), im.name(r)
			}
		}
		for _, r := range resources {
			describer.describe(im, r)
		}
		delete(chosen, describer.Type)
	}
	for _, t := range slices.Sorted(maps.Keys(chosen)) {
		im.fail("a %s cannot be imported by itself", t)
	}
	if err := errors.Join(im.faults...); err != nil {
		return cloud.Imported{}, err
	}
	return im.Imported, nil
}

func (d *Driver) newImporter(ctx context.Context, balancers []string) (*importer, error) {
	all, err := d.listBalancers(ctx, func(r *cloud.Resource) bool { return slices.Contains(balancers, r.ID) }, func(*cloud.Resource) bool { return false })
	for _, info := range d.Traits().Types {
		if err == nil && info.ListedWith == "" && info.Type != cloud.TypeLoadBalancer {
			var listed []*cloud.Resource
			listed, err = d.List(ctx, info.Type, "")
			all = append(all, listed...)
		}
	}
	im := &importer{byID: map[string]*cloud.Resource{}, byType: map[cloud.Type][]*cloud.Resource{}, names: map[cloud.Type]cloud.Names{}}
	im.Imported = cloud.NewImported(im.fail)
	for _, r := range slices.SortedFunc(slices.Values(all), cloud.CompareIDs) {
		if r.State != cloud.Gone {
			im.byID[r.ID], im.byType[r.Type] = r, append(im.byType[r.Type], r)
		}
	}
	return im, classify(err)
}

func (im *importer) fail(format string, args ...any) {
	im.faults = append(im.faults, fmt.Errorf(format, args...))
}

func (im *importer) name(r *cloud.Resource) string {
	if im.names[r.Type] == nil {
		im.names[r.Type] = cloud.Names{}
	}
	return im.names[r.Type].For(cmp.Or(tagsOf(r)[nameTag], r.Name), strings.ReplaceAll(string(r.Type), " ", "-"), cloud.MaxObjectName)
}

func (im *importer) add(r *cloud.Resource, object v1alpha1.Object) { im.Add(im.Refs[r.ID], object) }

// labelling leaves out what a manifest could not say. That stays on the resource, as others' tags do.
func labelling(r *cloud.Resource) v1alpha1.Labelling {
	writable := func(text string) string {
		if strings.ContainsFunc(text, unicode.IsControl) || len(text) > longestTagValue {
			return ""
		}
		return text
	}
	l := v1alpha1.Labelling{DisplayName: writable(r.Fields[fieldDisplayName]), Description: writable(r.Fields[fieldDescription])}
	for _, key := range slices.Sorted(maps.Keys(tagsOf(r))) {
		own := key == nameTag || key == descriptionTag || isReserved(key) || strings.Contains(key, "=")
		if text := writable(key + "=" + tagsOf(r)[key]); text != "" && !own && len(l.Tags) < mostUserTags {
			l.Tags = append(l.Tags, text)
		}
	}
	return l
}

func duration(seconds int32) *metav1.Duration {
	return &metav1.Duration{Duration: time.Duration(seconds) * time.Second}
}

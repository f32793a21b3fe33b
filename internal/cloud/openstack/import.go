package openstack

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

type describer struct {
	cloud.Type
	describe func(*importer, *cloud.Resource, cloud.Key) v1alpha1.Object
}

// describers has each type that can be imported after those that may take it in as a part or be referred to by it.
var describers = []describer{
	{cloud.TypeNetwork, (*importer).network}, {cloud.TypeRouter, (*importer).router}, {cloud.TypeSecurityGroup, (*importer).securityGroup},
	{cloud.TypeVolume, (*importer).volume}, {cloud.TypeServer, (*importer).server}, {cloud.TypeLoadBalancer, (*importer).balancer},
	{cloud.TypePort, (*importer).port}, {cloud.TypePublicIP, (*importer).publicIP},
}

// importer describes resources as objects. After its first failure, its reads give nothing.
type importer struct {
	*Driver
	cloud.Imported
	ctx context.Context
	err error
	// found holds what each list gave, since many resources ask for the same.
	found map[string][]*cloud.Resource
}

func (d *Driver) newImporter(ctx context.Context, except map[string]string) *importer {
	return &importer{Driver: d, Imported: cloud.NewImported(except), ctx: ctx, found: map[string][]*cloud.Resource{}}
}

// Import implements cloud.Importer.
func (d *Driver) Import(ctx context.Context, selectors []cloud.Selector) (cloud.Imported, error) {
	selected, err := cloud.FindEach(ctx, d, selectors, func(t cloud.Type) bool {
		return slices.ContainsFunc(describers, func(each describer) bool { return each.Type == t })
	})
	if err != nil {
		return cloud.Imported{}, err
	}
	im := d.newImporter(ctx, nil)
	im.describeAll(selected)
	if err := cmp.Or(im.err, im.Refused()); err != nil {
		return cloud.Imported{}, err
	}
	return im.Imported, nil
}

func (im *importer) describeAll(selected []*cloud.Resource) {
	for _, t := range describers {
		resources := slices.DeleteFunc(slices.Clone(selected), func(r *cloud.Resource) bool { return r.Type != t.Type || im.Adopted[r.ID] })
		// Groups may refer to each other, so all of a type are named before any is described.
		for _, r := range resources {
			if im.Refs[r.ID] == "" {
				im.Refs[r.ID] = im.Name(t.Kind(), r.Name)
			}
		}
		for _, im.Subject = range resources {
			if !im.Adopted[im.Subject.ID] {
				key := t.Kind().Key(im.Refs[im.Subject.ID])
				im.Add(im.Subject, key.Name(), t.describe(im, im.Subject, key))
			}
		}
	}
	slices.SortFunc(im.Objects, func(a, b v1alpha1.Object) int { return cloud.CompareKeys(cloud.KeyOf(a), cloud.KeyOf(b)) })
}

// where returns, oldest first, the resources that a filter asks for and that pass the same test here.
func (im *importer) where(c collection, attribute, value string, of func(*cloud.Resource) string) []*cloud.Resource {
	if im.err != nil || im.lacks(c.feature) != "" {
		return nil
	}
	found := slices.DeleteFunc(im.listOnce(c, url.Values{attribute: {value}}), func(r *cloud.Resource) bool { return of(r) != value })
	slices.SortFunc(found, oldestFirst)
	return found
}

func oldestFirst(a, b *cloud.Resource) int {
	return cmp.Or(a.Created.Compare(b.Created), cloud.CompareIDs(a, b))
}

func (im *importer) listOnce(c collection, filter url.Values) []*cloud.Resource {
	query := c.path + "?" + filter.Encode()
	if _, known := im.found[query]; !known && im.err == nil {
		im.found[query], im.err = im.list(im.ctx, c, filter)
	}
	return slices.Clone(im.found[query])
}

func (im *importer) byID(t cloud.Type, id string) *cloud.Resource {
	if im.err == nil {
		var r *cloud.Resource
		if r, im.err = im.Get(im.ctx, t, id); im.err == nil {
			return r
		}
	}
	return &cloud.Resource{Type: t, ID: id}
}

// adopt also refuses what another project shares with this one.
func (im *importer) adopt(r *cloud.Resource) v1alpha1.Ownership {
	ownership := im.Adopt(r)
	if isForeign(r) {
		im.Refuse("%s belongs to another project; use that project's credentials", r.Ref())
	}
	// These are adopted along with their object, so no spec has their labels.
	if slices.Contains([]cloud.Type{typeInterface, typeListener, typePool, typeMonitor}, r.Type) {
		im.OmitWhere(r, map[string]bool{"its name, description or tags": r.Name+r.Text(fieldDescription)+r.Text(fieldTags) != ""})
	}
	return ownership
}

// labels leaves out text that a manifest cannot hold, which an adopted resource then keeps as it is.
func (im *importer) labels(r *cloud.Resource, key cloud.Key) v1alpha1.Labelling {
	labels := v1alpha1.Labelling{DisplayName: plain(r.Text(fieldName)), Description: plain(r.Text(fieldDescription))}
	if r.Type != cloud.TypeServer && r.Type != cloud.TypeVolume && utf8.RuneCountInString(labels.Description) > roomBesideMark(strings.Repeat("s", cloud.MaxStackName), key) {
		labels.Description = ""
	}
	for _, tag := range userTags(r.Tags) {
		if isWritableTag(plain(tag)) {
			labels.Tags = append(labels.Tags, tag)
		}
	}
	if r.Type == cloud.TypeServer {
		labels.Tags = labels.Tags[:min(len(labels.Tags), mostServerTags)]
	}
	im.OmitWhere(r, map[string]bool{
		"its name": labels.DisplayName != r.Text(fieldName), "its description": labels.Description != r.Text(fieldDescription),
		"some of its tags": len(labels.Tags) < len(userTags(r.Tags)),
	})
	return labels
}

func plain(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return ""
	}
	return text
}

// unless returns nil for the value that a manifest would get by leaving it out.
func unless[T comparable](value, usual T) *T {
	if value == usual {
		return nil
	}
	return &value
}

// orNil keeps an empty list out of a manifest.
func orNil[T any](items []T) []T {
	if len(items) == 0 {
		return nil
	}
	return items
}

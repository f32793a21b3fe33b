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

// importable lists the types that can be imported, each after those that may take it in as a part or be referred to by it.
var importable = []struct {
	cloud.Type
	kind     cloud.Kind
	describe func(*importer, *cloud.Resource, cloud.Key) v1alpha1.Object
}{
	{cloud.TypeNetwork, cloud.KindNetwork, (*importer).network},
	{cloud.TypeRouter, cloud.KindRouter, (*importer).router},
	{cloud.TypeSecurityGroup, cloud.KindSecurityGroup, (*importer).securityGroup},
	{cloud.TypeServer, cloud.KindServer, (*importer).server},
	{cloud.TypeLoadBalancer, cloud.KindLoadBalancer, (*importer).balancer},
	{cloud.TypePort, cloud.KindPort, (*importer).port},
	{cloud.TypePublicIP, cloud.KindPublicIP, (*importer).publicIP},
}

// importer describes resources as objects. After its first failure, its reads give nothing.
type importer struct {
	*Driver
	cloud.Imported
	ctx   context.Context
	err   error
	names map[cloud.Kind]cloud.Names
}

// Import implements cloud.Importer.
func (d *Driver) Import(ctx context.Context, selectors []cloud.Selector) (cloud.Imported, error) {
	im := &importer{Driver: d, ctx: ctx, names: map[cloud.Kind]cloud.Names{}}
	im.Imported = cloud.NewImported(im.refuse)
	selected := map[cloud.Type][]*cloud.Resource{}
	for _, selector := range selectors {
		found, err := d.Find(ctx, selector)
		switch {
		case err != nil:
			return cloud.Imported{}, err
		case len(found) == 0:
			return cloud.Imported{}, cloud.Errorf(cloud.Blocked, "nothing matches %s", selector)
		case len(found) > 1:
			return cloud.Imported{}, cloud.Errorf(cloud.Blocked, "%s matches %s; select one by ID", selector, cloud.Set(cloud.Each(found, func(r *cloud.Resource) string { return r.ID })...))
		}
		selected[selector.Type] = append(selected[selector.Type], found[0])
	}
	for _, t := range importable {
		// Groups may refer to each other, so all of a type are named before any is described.
		for _, r := range selected[t.Type] {
			if im.Refs[r.ID] == "" {
				im.Refs[r.ID] = im.name(t.kind, r.Name)
			}
		}
		for _, r := range selected[t.Type] {
			if !im.Adopted[r.ID] {
				key := t.kind.Key(im.Refs[r.ID])
				im.Add(key.Name(), t.describe(im, r, key))
			}
		}
		delete(selected, t.Type)
	}
	for t := range selected {
		im.refuse("a %s cannot be imported by itself", t)
	}
	if im.err != nil {
		return cloud.Imported{}, im.err
	}
	slices.SortFunc(im.Objects, func(a, b v1alpha1.Object) int { return cloud.CompareKeys(cloud.KeyOf(a), cloud.KeyOf(b)) })
	return im.Imported, nil
}

func (im *importer) refuse(format string, args ...any) {
	im.err = cmp.Or(im.err, cloud.Errorf(cloud.Blocked, format, args...))
}

func (im *importer) name(kind cloud.Kind, cloudName string) string {
	if im.names[kind] == nil {
		im.names[kind] = cloud.Names{}
	}
	return im.names[kind].For(cloudName, string(kind), cloud.MaxObjectName)
}

// where returns, oldest first, the resources that a filter asks for and that pass the same test here.
func (im *importer) where(c collection, attribute, value string, of func(*cloud.Resource) string) []*cloud.Resource {
	if im.err != nil || im.lacks(c.feature) != "" {
		return nil
	}
	var found []*cloud.Resource
	found, im.err = im.list(im.ctx, c, url.Values{attribute: {value}})
	found = slices.DeleteFunc(found, func(r *cloud.Resource) bool { return of(r) != value })
	slices.SortFunc(found, func(a, b *cloud.Resource) int { return cmp.Or(a.Created.Compare(b.Created), cloud.CompareIDs(a, b)) })
	return found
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
		im.refuse("%s belongs to another project; use that project's credentials", r.Ref())
	}
	return ownership
}

// labelsOf leaves out text that a manifest cannot hold, which an adopted resource then keeps as it is.
func labelsOf(r *cloud.Resource, key cloud.Key) v1alpha1.Labelling {
	labels := v1alpha1.Labelling{DisplayName: plain(r.Fields[fieldName]), Description: plain(r.Fields[fieldDescription])}
	if r.Type != cloud.TypeServer && utf8.RuneCountInString(labels.Description) > roomBesideMark(strings.Repeat("s", cloud.MaxStackName), key) {
		labels.Description = ""
	}
	for _, tag := range userTags(r.Tags) {
		if isWritableTag(plain(tag)) {
			labels.Tags = append(labels.Tags, tag)
		}
	}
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

package openstack

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// listRestarts is how often a list starts again because the last item of a page was deleted meanwhile.
const listRestarts = 5

// listOwn lists the project's resources. Neutron may ignore a filter, so each is checked again.
func (d *Driver) listOwn(ctx context.Context, c collection) ([]*cloud.Resource, error) {
	found, err := d.list(ctx, c, url.Values{"project_id": {d.project.ID}})
	return slices.DeleteFunc(found, isForeign), err
}

func (d *Driver) list(ctx context.Context, c collection, filter url.Values) ([]*cloud.Resource, error) {
	return listAs(ctx, d, c, filter, func(r *cloud.Resource) *cloud.Resource { return r })
}

// listAs converts each page as it is read, so that what the caller does not need is never held for the whole list.
func listAs[T any](ctx context.Context, d *Driver, c collection, filter url.Values, convert func(*cloud.Resource) T) ([]T, error) {
	var found []T
	var marker url.Values
	for restarts := 0; ; {
		query := url.Values{}
		maps.Copy(query, filter)
		maps.Copy(query, marker)
		page, next, err := d.page(ctx, c, query)
		switch status := statusOf(err); {
		case marker != nil && (status == http.StatusNotFound || status == http.StatusBadRequest):
			if restarts++; restarts > listRestarts {
				return nil, &cloud.Error{Class: cloud.Retry, Message: "the list of " + c.many + " keeps changing: " + err.Error(), Cause: err}
			}
			found, marker = nil, nil
		case err != nil:
			return nil, err
		case next == nil || len(page) == 0:
			return append(found, cloud.Each(page, convert)...), nil
		case next.Get("marker") == marker.Get("marker"):
			return nil, cloud.Errorf(cloud.Blocked, "the %s service gives the same page of %s again and again; tell its operator", c.service, c.many)
		default:
			found, marker = append(found, cloud.Each(page, convert)...), next
		}
	}
}

// page reads one page. Of the link to the next it keeps only the position,
// since links drop filters, and behind a proxy name a host that is not for us.
func (d *Driver) page(ctx context.Context, c collection, query url.Values) (found []*cloud.Resource, next url.Values, err error) {
	reply := reflect.New(c.pageType())
	if err := d.send(ctx, request{service: c.service, method: http.MethodGet, path: cmp.Or(c.listPath, c.path), query: query, into: reply.Interface()}); err != nil {
		return nil, nil, err
	}
	items, links, href := reply.Elem().Field(0), reply.Elem().Field(1).Interface().([]pageLink), reply.Elem().Field(2).String()
	if items.IsNil() {
		return nil, nil, fmt.Errorf("the %s service's reply has no list of %s", c.service, c.many)
	}
	for i := range items.Len() {
		if items.Index(i).IsNil() {
			return nil, nil, fmt.Errorf("the %s service's list of %s has an empty item", c.service, c.many)
		}
		r, err := d.resourceOf(c, items.Index(i).Interface().(record))
		if err != nil {
			return nil, nil, err
		}
		found = append(found, r)
	}
	if i := slices.IndexFunc(links, func(l pageLink) bool { return l.Rel == "next" }); i >= 0 {
		href = links[i].Href
	}
	if href == "" {
		return found, nil, nil
	}
	link, err := url.Parse(href)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the link to the next page of %s: %w", c.many, err)
	}
	next = link.Query()
	maps.DeleteFunc(next, func(name string, _ []string) bool { return name != "marker" && name != "limit" })
	return found, next, nil
}

type pageLink struct{ Rel, Href string }

// pageType has the collection's own keys, so that a page is decoded in one go.
func (c collection) pageType() reflect.Type {
	return reflect.StructOf([]reflect.StructField{
		{Name: "Items", Type: reflect.SliceOf(reflect.TypeOf(c.record())), Tag: reflect.StructTag(`json:"` + c.many + `"`)},
		{Name: "Links", Type: reflect.TypeFor[[]pageLink](), Tag: reflect.StructTag(`json:"` + c.many + `_links"`)},
		// Glance has this in place of links.
		{Name: "Next", Type: reflect.TypeFor[string]()},
	})
}

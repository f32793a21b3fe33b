package openstack

import (
	"context"
	"net/http"

	"github.com/berth/berth/internal/cloud"
)

// WriteBatch implements cloud.Batcher, for the routes of one router.
func (d *Driver) WriteBatch(ctx context.Context, edits []cloud.Edit) ([]*cloud.Resource, error) {
	router, results := edits[0].Live.Queue, make([]*cloud.Resource, len(edits))
	var added, removed []extraRoute
	for i, edit := range edits {
		rec := *recordOf[routeRecord](edit.Live)
		if route, adding := nativeOf[extraRoute](edit.Changed, fieldDestination); adding {
			rec.route = route
			added, results[i] = append(added, route), rec.resource(edit.Live.ID)
		} else if rec.route != (extraRoute{}) && !rec.shared {
			removed = append(removed, rec.route)
		}
	}
	// Removals go first, since they make room in the table.
	if err := d.sendRoutes(ctx, router, "remove_extraroutes", removed); err != nil {
		return nil, err
	}
	if err := d.sendRoutes(ctx, router, "add_extraroutes", added); err != nil {
		return nil, err
	}
	for i, edit := range edits {
		if results[i] == nil {
			if _, err := d.markRoute(ctx, edit.Live, nil); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// routeResends is how often a write follows another writer's to the same router.
const routeResends = 5

// sendRoutes makes one change to a router's table. Each write gives OVN the whole table as that request saw it,
// so one that overlaps another stack's loses routes there, though Neutron lists them. Any later write puts them back.
func (d *Driver) sendRoutes(ctx context.Context, router, action string, routes []extraRoute) error {
	if len(routes) == 0 {
		return nil
	}
	r := routers.at(http.MethodPut, router, action).with(attributes{"router": attributes{"routes": routes}})
	r.repeatable = true
	for range routeResends {
		written, err := d.exchange(ctx, routers, r)
		if err != nil {
			return err
		}
		current, err := d.read(ctx, routers, router)
		if err != nil || routeTable(written) == routeTable(current) {
			return err
		}
	}
	return cloud.Errorf(cloud.Retry, "another writer keeps changing the routes of router %s", router)
}

func routeTable(router *cloud.Resource) string {
	return cloud.Set(cloud.Each(recordOf[routerRecord](router).Routes, extraRoute.hash)...).String()
}

package openstack

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
)

func init() { register(&routeKind) }

// A route has nowhere to keep a mark, so a tag on its router owns it. The tag
// is written first and removed last. The ID is ROUTER:HASH all the while.
var routeKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: cloud.TypeRoute, ListedWith: cloud.TypeRouter, Batched: true, Supports: true},
	collection: routers,
	expand:     expandRoutes,
	uses:       routeUses,
	get:        (*Driver).getRoute,
	create:     (*Driver).createRoute,
	setMark:    (*Driver).markRoute,
}

const fieldDestination = "destination"

type extraRoute struct {
	Destination string `json:"destination"`
	NextHop     string `json:"nexthop"`
}

func (x extraRoute) hash() string {
	return cloud.RouteHash(parseRange(x.Destination).Masked().String(), canonicalAddress(x.NextHop))
}

type routeRecord struct {
	router, hash string
	// route is empty while there is only the tag.
	route extraRoute
	// tags are its owner's. There are two while a flag or the name changes.
	tags []string
	// shared is set when another owner's tag is on the same route.
	shared bool
}

func (rec routeRecord) resource(id string) *cloud.Resource {
	r := &cloud.Resource{
		Type: cloud.TypeRoute, ID: id, Identity: routeID(rec.router, rec.hash), Queue: rec.router, Native: &rec,
		Fields: cloud.Fields{fieldRouter: cloud.ValueOf(rec.router)}, MarkIncomplete: len(rec.tags) > 1,
	}
	if len(rec.tags) > 0 {
		tag, _ := cloud.ParseTag(rec.tags[0])
		r.Mark = &tag.Mark
	}
	if rec.route != (extraRoute{}) {
		cloud.SetField(r, fieldDestination, parseRange(rec.route.Destination).Masked().String())
		cloud.SetField(r, cloud.FieldNextHop, canonicalAddress(rec.route.NextHop))
		r.Name = r.Text(fieldDestination) + " via " + r.Text(cloud.FieldNextHop)
	}
	return r
}

func routeID(router, hash string) string { return router + ":" + hash }

// routesOf returns a router's routes, and those that only a tag tells of.
func routesOf(router *cloud.Resource) []*cloud.Resource {
	routes := map[string]extraRoute{}
	owners := map[string]map[string][]string{}
	for _, route := range recordOf[routerRecord](router).Routes {
		routes[route.hash()], owners[route.hash()] = route, map[string][]string{}
	}
	for _, text := range tagsWhere(router.Tags, cloud.RouteTag, nil) {
		tag, _ := cloud.ParseTag(text)
		if owners[tag.Part] == nil {
			owners[tag.Part] = map[string][]string{}
		}
		owner := tag.Mark.Stack
		owners[tag.Part][owner] = append(owners[tag.Part][owner], text)
	}
	var found []*cloud.Resource
	for _, hash := range slices.Sorted(maps.Keys(owners)) {
		rec := routeRecord{router: router.ID, hash: hash, route: routes[hash], shared: len(owners[hash]) > 1}
		if len(owners[hash]) == 0 {
			found = append(found, rec.resource(routeID(router.ID, hash)))
		}
		for i, owner := range slices.Sorted(maps.Keys(owners[hash])) {
			id := routeID(router.ID, hash)
			if rec.tags = owners[hash][owner]; i > 0 {
				id += ":" + owner
			}
			found = append(found, rec.resource(id))
		}
	}
	return found
}

func routeUses(r *cloud.Resource, index cloud.Index) []cloud.Use {
	router := r.Text(fieldRouter)
	uses := hardUses(router)
	hop, err := netip.ParseAddr(r.Text(cloud.FieldNextHop))
	for _, attached := range index.OfType(typeInterface) {
		if err == nil && attached.Text(fieldRouter) == router && mayReach(index, attached, hop) {
			uses = append(uses, cloud.Use{ID: attached.ID})
		}
	}
	return uses
}

// mayReach reports whether an address is on an interface's subnet, as it may be on another project's, which is not listed.
func mayReach(index cloud.Index, attached *cloud.Resource, address netip.Addr) bool {
	return slices.ContainsFunc(subnetIDs(attached), func(id string) bool {
		subnet := index.ByID(id)
		return subnet == nil || subnet.CIDR.Contains(address)
	})
}

func expandRoutes(e *expansion) {
	for key, route := range cloud.All[*v1alpha1.Route](e.objects) {
		s := e.in(key)
		// ML2/OVN serves the calls of extraroute-atomic without listing that extension.
		s.need(extension("extraroute"))
		s.need(tagExtension)
		s.declare(routers, cloud.Desired{Key: key, Type: cloud.TypeRoute, Ownership: route.Spec.Ownership, Spec: func(v cloud.View) cloud.Spec {
			return e.routeSpec(v, route.Spec)
		}})
	}
}

func (e *expansion) routeSpec(v cloud.View, spec v1alpha1.RouteSpec) cloud.Spec {
	router, destination := v.Resolve(cloud.TypeRouter, spec.Router), parseRange(spec.Destination).Masked()
	if isForeign(router) {
		v.Refuse("%s belongs to another project, where no later run would find the route; use that project's credentials", router.Ref())
	}
	hop := addressing.Of(v, spec.NextHop, cloud.FamilyOf(destination.Addr()))
	if reached := e.needInterfaceTo(v, spec.Router, hop); !reached && v.Live() == nil && hop.IP.IsValid() && !reaches(v, router, hop.IP) {
		v.Refuse("the next hop %s is on none of the router's subnets; add its subnet to the router", hop.Value)
	}
	rec := routeRecord{router: router.ID, route: extraRoute{destination.String(), hop.Value.String()}}
	rec.hash = rec.route.hash()
	change := cloud.Replace
	if recordOf[routeRecord](v.Live()).hash == rec.hash {
		change = cloud.InPlace
	}
	return cloud.Spec{Identity: routeID(rec.router, rec.hash), Queue: rec.router, Native: rec, Fields: []cloud.Field{
		{Name: fieldRouter, Value: cloud.IDOf(router), Change: cloud.Replace},
		{Name: fieldDestination, Value: cloud.ValueOf(rec.route.Destination), Change: change, Native: rec.route},
		{Name: cloud.FieldNextHop, Value: hop.Value, Change: change},
	}}
}

// needInterfaceTo waits for those interfaces of the stack's router that may lead to a next hop, and reports whether there is one.
func (e *expansion) needInterfaceTo(v cloud.View, router v1alpha1.Reference, hop cloud.Endpoint) (reached bool) {
	for _, ref := range cloud.OrZero(cloud.Lookup[*v1alpha1.Router](e.objects, cloud.KindRouter, router.Ref)).Spec.Subnets {
		cidr := parseRange(e.declaredSubnet(ref).CIDR)
		if ref.Ref == "" {
			cidr = v.Resolve(cloud.TypeSubnet, ref).CIDR
		}
		if !hop.IP.IsValid() || !cidr.IsValid() || cidr.Contains(hop.IP) {
			v.Need(interfaceKey(cloud.KindRouter.Key(router.Ref), ref))
			reached = true
		}
	}
	return reached
}

// reaches reports whether a router, as it is, may have a port on the subnet of an address.
func reaches(v cloud.View, router *cloud.Resource, address netip.Addr) bool {
	if slices.ContainsFunc(v.OfType(typeInterface), func(r *cloud.Resource) bool {
		return r.Text(fieldRouter) == router.ID && mayReach(v, r, address)
	}) {
		return true
	}
	// An external network's subnets are often hidden, so only an address of the project's own is ruled out.
	inside := slices.ContainsFunc(v.OfType(cloud.TypeSubnet), func(s *cloud.Resource) bool {
		return s.CIDR.Contains(address) && s.Network != router.Text(fieldGateway)
	})
	return !inside && (router.Native == nil || router.Text(fieldGateway) != "")
}

func (d *Driver) getRoute(ctx context.Context, id string) (*cloud.Resource, error) {
	routerID, _, _ := strings.Cut(id, ":")
	router, err := d.read(ctx, routers, routerID)
	if err != nil {
		return nil, err
	}
	for _, route := range routesOf(router) {
		if route.ID == id {
			return route, nil
		}
	}
	return nil, &cloud.Error{Class: cloud.NotFound, Message: "there is no route " + id}
}

func (d *Driver) createRoute(ctx context.Context, creation cloud.Creation) (*cloud.Resource, error) {
	rec := creation.Spec.Native.(routeRecord)
	rec.route = extraRoute{}
	return d.markRoute(ctx, rec.resource(routeID(rec.router, rec.hash)), &creation.Mark)
}

func (d *Driver) markRoute(ctx context.Context, live *cloud.Resource, mark *cloud.Mark) (*cloud.Resource, error) {
	rec := *recordOf[routeRecord](live)
	var wanted []string
	if mark != nil {
		wanted = []string{cloud.Tag{Role: cloud.RouteTag, Mark: *mark, Part: rec.hash}.String()}
	}
	var err error
	if rec.tags, err = d.swapTags(ctx, routers, rec.router, rec.tags, rec.tags, wanted); err != nil {
		return nil, err
	}
	return rec.resource(live.ID), nil
}

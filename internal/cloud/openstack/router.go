package openstack

import (
	"context"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&routerKind) }

var routers = collection{
	feature: extension("router"), path: "routers", one: "router", many: "routers",
	record: func() record { return new(routerRecord) },
}

// Neutron refuses to delete a router that has an interface, but only after it has taken the gateway away.
var routerKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: cloud.TypeRouter, Cascades: []cloud.Type{cloud.TypeRoute, typeInterface}},
	collection: routers,
	expand:     expandRouters,
	uses:       func(r *cloud.Resource, _ cloud.Index) []cloud.Use { return hardUses(r.Text(fieldGateway)) },
	list:       (*Driver).listRouters,
	setMark:    (*Driver).markRouter,
}

const fieldGateway = "gateway"

type routerRecord struct {
	standard
	Routes  []extraRoute
	Gateway struct {
		NetworkID string    `json:"network_id"`
		Addresses []fixedIP `json:"external_fixed_ips"`
	} `json:"external_gateway_info"`
}

func (rec *routerRecord) resource(d *Driver) *cloud.Resource {
	r := rec.describe(d, cloud.TypeRouter)
	r.Queue = r.ID
	cloud.SetField(r, fieldGateway, rec.Gateway.NetworkID)
	// An interface's tag outlasts its creation only if that was cut short.
	r.MarkIncomplete = r.MarkIncomplete || len(interfaceTags(r)) > 0
	for _, address := range addressesOf(rec.Gateway.Addresses) {
		r.Addresses = append(r.Addresses, cloud.Address{IP: address.IP, Source: rec.Gateway.NetworkID})
	}
	return r
}

func (d *Driver) listRouters(ctx context.Context, _ string) ([]*cloud.Resource, error) {
	found, err := d.listOwn(ctx, routers)
	for _, router := range found {
		found = append(found, routesOf(router)...)
	}
	return found, err
}

func expandRouters(e *expansion) {
	routes := map[string]int{}
	for _, route := range cloud.All[*v1alpha1.Route](e.objects) {
		routes[route.Spec.Router.Ref]++
	}
	for key, router := range cloud.All[*v1alpha1.Router](e.objects) {
		s, gateway := e.in(key), router.Spec.Gateway
		s.checkLabels(key, router.Spec.Labelling)
		// One tag is the mark, and another is an interface's while that is being made.
		if tags, room := len(router.Spec.Tags), mostNeutronTags-2-recordSize(len(router.Spec.Tags)); tags+routes[router.Name] > room {
			s.at("tags").refuse("each route takes a tag, and a router has room for %d; this one has %d tags and %d routes", room, tags, routes[router.Name])
		}
		s.refuseAWS("gateway.nat", gateway != nil && gateway.NAT != nil)
		s.refuseAWS("gateway.adopt", cloud.OrZero(gateway).Adopt != nil)
		s.refuseAWS("gateway.retain", cloud.OrZero(gateway).Retain != nil)
		s.declare(routers, cloud.Desired{Key: key, Type: cloud.TypeRouter, Ownership: router.Spec.Ownership, Spec: func(v cloud.View) cloud.Spec {
			network, info := cloud.Value{}, attributes{}
			if gateway != nil {
				network = gatewayNetwork(v, gateway, v.Live())
				info["network_id"] = network
			}
			return cloud.Spec{Fields: append(
				labelFields(v, router.Spec.Labelling, e.objects.CloudName(key)),
				defaultIf(gateway == nil, shownAs(network, fieldGateway, cloud.InPlace, "external_gateway_info", info)),
			)}
		}})
	}
}

// gatewayNetwork returns the ID of a gateway's network. One that the manifest leaves open stays where the live router has it.
func gatewayNetwork(v cloud.View, gateway *v1alpha1.Gateway, live *cloud.Resource) cloud.Value {
	switch {
	case gateway.Network != nil:
		return externalID(v, v.Resolve(cloud.TypeNetwork, *gateway.Network))
	case live.Text(fieldGateway) != "":
		return live.Fields[fieldGateway]
	}
	return soleExternalNetwork(v, "gateway.network")
}

// externalID refuses a network that is not external.
func externalID(v cloud.View, network *cloud.Resource) cloud.Value {
	if !network.Placeholder && !isExternal(network) {
		v.Refuse("network %s (%s) is not external; choose one that is", network.Name, network.ID)
	}
	return cloud.IDOf(network)
}

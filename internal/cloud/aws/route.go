package aws

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
)

func init() {
	register(entryKind(kind{
		// DeleteRoute names no target, so it would take a route that somebody has since put in its place.
		TypeInfo: cloud.TypeInfo{Type: cloud.TypeRoute, Cascades: []cloud.Type{cloud.TypeRoute}, Supports: true},
		keys:     []string{"route/*", "router/*/route/default"},
		expand:   expandRoutes,
		uses:     routeUses,
		update:   (*Driver).installRoute,
	}, readRoute, (*Driver).removeRoute))
}

const (
	fieldDestination = "destination"
	anywhere         = "0.0.0.0/0"
	anywhereIPv6     = "::/0"
)

func expandRoutes(x *expander) {
	type place struct{ router, selector, destination string }
	placeOf := func(router v1alpha1.Reference, destination string) place {
		return place{router.Ref, cloud.Select(cloud.TypeRouter, router).String(), destination}
	}
	holders := map[place]string{}
	for key, router := range cloud.All[*v1alpha1.Router](x.Objects) {
		if router.Spec.Gateway != nil {
			holders[placeOf(v1alpha1.Reference{Ref: router.Name}, anywhere)] = "the gateway of " + string(key)
		}
	}
	for key, route := range cloud.All[*v1alpha1.Route](x.Objects) {
		if at := placeOf(route.Spec.Router, route.Spec.Destination); holders[at] == "" {
			holders[at] = string(key)
		} else {
			x.in(key).refuse(fieldDestination, "a route table on AWS has one next hop for %s, and %s sets it; remove one", at.destination, holders[at])
		}
		hop := route.Spec.NextHop
		if hop.PublicIP != nil || hop.LoadBalancer != nil {
			x.in(key).refuse("nextHop", "a route on AWS leads to a network interface; name a server, a port or a private address")
		}
		destination, _ := netip.ParsePrefix(route.Spec.Destination)
		x.declare(cloud.Desired{Key: key, Type: cloud.TypeRoute, Ownership: route.Spec.Ownership, Spec: func(v cloud.View) cloud.Spec {
			table := v.Resolve(cloud.TypeRouter, route.Spec.Router)
			return routeSpec(v, table, destination.String(), interfaceAt(v, addressing.Of(v, hop, cloud.FamilyOf(destination.Addr())), table))
		}})
	}
}

func interfaceAt(v cloud.View, hop cloud.Endpoint, table *cloud.Resource) cloud.Value {
	if hop.Port != nil {
		return cloud.IDOf(hop.Port)
	}
	ports := v.AtAddress(hop.IP)
	if i := slices.IndexFunc(ports, func(port *cloud.Resource) bool { return port.Network == table.Network }); i >= 0 {
		return cloud.IDOf(ports[i])
	}
	if !table.Placeholder {
		v.Wait("waiting for a network interface in %s to have the address %s", table.Network, hop.Value)
	}
	return cloud.Placeholder("interface at " + hop.Value.String())
}

func routeSpec(v cloud.View, table *cloud.Resource, destination string, target cloud.Value) cloud.Spec {
	id := entryID(table.ID, destination)
	if other := v.ByID(id); other != nil && v.Live() != nil && strings.HasPrefix(v.Live().ID, id+displaced) {
		v.Refuse("somebody has pointed %s in %s at %s; delete that route, and Berth puts its own back", destination, table.ID, other.Text(cloud.FieldNextHop))
	}
	return cloud.Spec{
		Fields:   []cloud.Field{replacing(fieldRouter, cloud.IDOf(table)), replacing(fieldDestination, destination), replacing(cloud.FieldNextHop, target), installedField(v)},
		Identity: id,
		Native:   entry{prefix: routePrefix, table: table.ID, subject: destination, target: target.String()},
	}
}

func readRoute(e entry) *cloud.Resource {
	return e.resource(cloud.Resource{
		Type: cloud.TypeRoute, Identity: entryID(e.table, e.subject),
		Fields: cloud.Fields{fieldDestination: cloud.ValueOf(e.subject), cloud.FieldNextHop: cloud.ValueOf(e.target)},
	})
}

// routesOf leaves out the routes that EC2 itself keeps: local and propagated ones.
func routesOf(table types.RouteTable, t tags) []*cloud.Resource {
	var entries []entry
	for _, route := range table.Routes {
		if cloud.OrZero(route.GatewayId) == "local" || route.Origin == types.RouteOriginEnableVgwRoutePropagation {
			continue
		}
		entries = append(entries, entry{
			prefix: routePrefix, table: cloud.OrZero(table.RouteTableId), installed: true,
			subject: cmp.Or(cloud.OrZero(route.DestinationCidrBlock), cloud.OrZero(route.DestinationIpv6CidrBlock), cloud.OrZero(route.DestinationPrefixListId)),
			target: cmp.Or(cloud.OrZero(route.NatGatewayId), cloud.OrZero(route.NetworkInterfaceId), cloud.OrZero(route.GatewayId), cloud.OrZero(route.TransitGatewayId),
				cloud.OrZero(route.VpcPeeringConnectionId), cloud.OrZero(route.EgressOnlyInternetGatewayId)),
		})
	}
	return cloud.Each(withOwners(entries, cloud.OrZero(table.RouteTableId), routePrefix, t), readRoute)
}

func routeUses(route *cloud.Resource, _ cloud.Index) []cloud.Use {
	e := rawOf[entry](route)
	return standsOn(e.table, e.target)
}

func (e entry) destination() (ipv4, ipv6 *string) {
	if strings.Contains(e.subject, ":") {
		return nil, &e.subject
	}
	return &e.subject, nil
}

func (d *Driver) installRoute(ctx context.Context, live *cloud.Resource, _ cloud.Field) (*cloud.Resource, error) {
	e := rawOf[entry](live)
	input := &ec2.CreateRouteInput{RouteTableId: &e.table}
	input.DestinationCidrBlock, input.DestinationIpv6CidrBlock = e.destination()
	switch prefix, _, _ := strings.Cut(e.target, "-"); prefix {
	case "nat":
		input.NatGatewayId = &e.target
	case "eni":
		input.NetworkInterfaceId = &e.target
	default:
		input.GatewayId = &e.target
	}
	_, err := d.ec2.CreateRoute(ctx, input)
	e.installed = true
	return readRoute(e), err
}

func (d *Driver) removeRoute(ctx context.Context, e entry) error {
	input := &ec2.DeleteRouteInput{RouteTableId: &e.table}
	input.DestinationCidrBlock, input.DestinationIpv6CidrBlock = e.destination()
	_, err := d.ec2.DeleteRoute(ctx, input)
	return err
}

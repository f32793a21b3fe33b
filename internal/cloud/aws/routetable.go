package aws

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: cloud.TypeRouter, Cascades: []cloud.Type{cloud.TypeRoute}},
		keys:     []string{"router/*"},
		expand:   expandRouters,
		list:     (*Driver).listRouteTables,
		uses:     routeTableUses,
		create:   (*Driver).createRouteTable,
		delete:   (*Driver).deleteRouteTable,
	})
}

// routeTablePageSize is the most that DescribeRouteTables gives.
const routeTablePageSize int32 = 100

func expandRouters(x *expander) {
	for key, router := range cloud.All[*v1alpha1.Router](x.Objects) {
		s := x.in(key)
		labels, where := s.labels(key, router.Spec.Labelling, nil), routerVPC(router)
		x.declare(cloud.Desired{Key: key, Type: cloud.TypeRouter, Ownership: router.Spec.Ownership, Spec: func(v cloud.View) cloud.Spec {
			if live := v.Live(); isCandidate(v) && isMain(live) {
				v.Refuse("%s is its VPC's main route table, which goes only with the VPC; refer to it by id instead of adopting it", live.ID)
			}
			return specOf(labels, x.networkField(v, where, "give it a subnet"))
		}})
		for _, subnet := range router.Spec.Subnets {
			x.expandAssociation(router, subnet)
		}
		gateway := router.Spec.Gateway
		if gateway == nil {
			continue
		}
		s.at("gateway").openStackOnly(map[string]bool{"network": gateway.Network != nil})
		target := func(v cloud.View) cloud.Value { return x.internetGateway(v, x.homeOf(router), v.Need(key).Network) }
		if gateway.NAT != nil {
			nat := s.at("gateway.nat").expandNATGateway(*gateway.NAT, gateway.Ownership)
			target = func(v cloud.View) cloud.Value { return cloud.IDOf(v.Need(nat)) }
		} else if x.homeOf(router) == "" && gateway.Ownership != (v1alpha1.Ownership{}) {
			s.refuse("gateway", "the internet gateway of a VPC that is only referred to stays its owner's; remove adopt and retain")
		}
		x.declare(cloud.Desired{
			Key: defaultRouteKey(router), Type: cloud.TypeRoute,
			Spec: func(v cloud.View) cloud.Spec { return routeSpec(v, v.Need(key), anywhere, target(v)) },
		})
	}
}

// indexGateways spares each server a search of the routers.
func (x *expander) indexGateways() {
	x.publicRouters, x.waysOut = map[string][]*v1alpha1.Router{}, map[cloud.Key][]cloud.Key{}
	for _, router := range cloud.All[*v1alpha1.Router](x.Objects) {
		if router.Spec.Gateway == nil {
			continue
		}
		if home := x.homeOf(router); home != "" && router.Spec.Gateway.NAT == nil {
			x.publicRouters[home] = append(x.publicRouters[home], router)
		}
		for _, ref := range router.Spec.Subnets {
			if ref.Ref != "" {
				x.waysOut[cloud.SubnetKey(ref.Ref)] = []cloud.Key{associationKey(router, ref), defaultRouteKey(router)}
			}
		}
	}
}

func defaultRouteKey(router *v1alpha1.Router) cloud.Key {
	return cloud.KeyOf(router).Part("route", "default")
}

func routerVPC(router *v1alpha1.Router) vpcRef {
	if len(router.Spec.Subnets) > 0 {
		return vpcRef{subnet: &router.Spec.Subnets[0]}
	}
	if nat := cloud.OrZero(router.Spec.Gateway).NAT; nat != nil {
		return vpcRef{subnet: &nat.Subnet}
	}
	return vpcRef{}
}

// homeOf returns the name of the Network that a router is in, or nothing for a VPC that is selected.
func (x *expander) homeOf(router *v1alpha1.Router) string {
	if where := routerVPC(router); where.known() {
		return where.object()
	}
	return x.onlyNetwork.object()
}

func isMain(table *cloud.Resource) bool {
	return slices.ContainsFunc(rawOf[types.RouteTable](table).Associations, func(a types.RouteTableAssociation) bool { return cloud.OrZero(a.Main) })
}

// isAtEdge tells a table that is associated with a gateway, and so steers what comes into the VPC.
func isAtEdge(table *cloud.Resource) bool {
	return slices.ContainsFunc(rawOf[types.RouteTable](table).Associations, func(a types.RouteTableAssociation) bool { return a.GatewayId != nil })
}

func routeTableUses(table *cloud.Resource, _ cloud.Index) []cloud.Use {
	if isMain(table) {
		return nil
	}
	return standsOn(table.Network)
}

func readRouteTable(table types.RouteTable, t tags) *cloud.Resource {
	return resource(cloud.Resource{
		Type: cloud.TypeRouter, ID: cloud.OrZero(table.RouteTableId), Network: cloud.OrZero(table.VpcId),
		Fields: cloud.Fields{fieldNetwork: valueAt(table.VpcId)},
	}, table, t)
}

// listRouteTables returns the tables with their routes and associations, whose IDs start with their table's.
func (d *Driver) listRouteTables(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	selector.ID, _, _ = strings.Cut(selector.ID, "/")
	input := &ec2.DescribeRouteTablesInput{Filters: filters(selector, "route-table-id", byNameTag), MaxResults: new(routeTablePageSize)}
	tables, err := everyPage(ctx, ec2.NewDescribeRouteTablesPaginator(d.ec2, input),
		func(page *ec2.DescribeRouteTablesOutput) []types.RouteTable { return page.RouteTables })
	var all []*cloud.Resource
	for _, table := range tables {
		t := fromEC2(table.Tags)
		all = append(append(append(all, readRouteTable(table, t)), routesOf(table, t)...), associationsOf(table, t)...)
	}
	return all, err
}

func (d *Driver) createRouteTable(ctx context.Context, c creation) (*cloud.Resource, error) {
	return d.withToken(c, *c.value(fieldNetwork), func(token *string) (*cloud.Resource, error) {
		reply, err := d.ec2.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{
			VpcId: c.value(fieldNetwork), ClientToken: token, TagSpecifications: c.tags.on(types.ResourceTypeRouteTable),
		})
		if err != nil {
			return nil, err
		}
		table := cloud.OrZero(reply.RouteTable)
		return readRouteTable(table, c.replied(table.Tags)), nil
	})
}

func (d *Driver) deleteRouteTable(ctx context.Context, live *cloud.Resource) error {
	_, err := d.ec2.DeleteRouteTable(ctx, &ec2.DeleteRouteTableInput{RouteTableId: &live.ID})
	return err
}

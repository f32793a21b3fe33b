package aws

import (
	"context"
	"slices"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/internal/cloud"
)

func init() {
	register(kind{
		TypeInfo:   cloud.TypeInfo{Type: cloud.TypeLoadBalancer, Cascades: []cloud.Type{typeListener}, LockLookup: typeBalancerProtection},
		keys:       []string{"loadbalancer/*"},
		expand:     expandBalancers,
		list:       (*Driver).findBalancers,
		listFor:    (*Driver).listStackBalancers,
		uses:       balancerUses,
		attributes: (*Driver).balancerAttributes,
		create:     (*Driver).createBalancer,
		update:     (*Driver).setCrossZone,
		delete:     (*Driver).deleteBalancer,
	})
}

func readBalancer(balancer elbtypes.LoadBalancer, t tags) *cloud.Resource {
	state := cloud.OrZero(balancer.State)
	r := cloud.Resource{
		Type: cloud.TypeLoadBalancer, ID: cloud.OrZero(balancer.LoadBalancerArn), Name: cloud.OrZero(balancer.LoadBalancerName), Created: cloud.OrZero(balancer.CreatedTime),
		State: stateOf(state.Code), Status: string(state.Code), Fault: cloud.OrZero(state.Reason),
		// Only a balancer that could not be set up ends in this state.
		NeverServed: state.Code == elbtypes.LoadBalancerStateEnumFailed,
		Network:     cloud.OrZero(balancer.VpcId), DNSName: cloud.OrZero(balancer.DNSName), Identity: "balancer named " + cloud.OrZero(balancer.LoadBalancerName),
	}
	var subnets []string
	for _, zone := range balancer.AvailabilityZones {
		subnets = append(subnets, cloud.OrZero(zone.SubnetId))
		for _, address := range zone.LoadBalancerAddresses {
			r.Addresses = append(r.Addresses, addresses(address.PrivateIPv4Address, cloud.OrZero(zone.SubnetId), "")...)
		}
	}
	r.Fields = cloud.Fields{
		fieldType: cloud.ValueOf(balancer.Type), fieldScheme: cloud.ValueOf(balancer.Scheme), fieldSubnets: cloud.Set(subnets...),
		fieldPublicIP: cloud.Set(allocationsOf(balancer)...), fieldAddress: cloud.AddressSet(r.Addresses), fieldGroup: cloud.Set(balancer.SecurityGroups...),
	}
	return resource(r, balancer, t)
}

func allocationsOf(balancer elbtypes.LoadBalancer) (ids []string) {
	for _, zone := range balancer.AvailabilityZones {
		for _, address := range zone.LoadBalancerAddresses {
			if id := cloud.OrZero(address.AllocationId); id != "" {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func balancerUses(r *cloud.Resource, index cloud.Index) []cloud.Use {
	balancer := rawOf[elbtypes.LoadBalancer](r)
	subnets := cloud.Each(balancer.AvailabilityZones, func(zone elbtypes.AvailabilityZone) string { return cloud.OrZero(zone.SubnetId) })
	ids := slices.Concat(subnets, balancer.SecurityGroups, allocationsOf(balancer))
	if balancer.Scheme == elbtypes.LoadBalancerSchemeEnumInternetFacing {
		ids = append(ids, gatewayOf(index, r.Network))
	}
	return standsOn(ids...)
}

// confirm returns the tags of what a create answered with, which may be somebody
// else's of that name. Until they show our mark, the create's outcome is unknown.
func (d *Driver) confirm(ctx context.Context, c creation, arn string) (tags, error) {
	tagged, _ := d.elbTags(ctx, []string{arn})
	switch mark, _ := cloud.ParseMark(tagged[arn][markTag]); {
	case mark != nil && mark.Stack == c.Mark.Stack && mark.Key == c.Mark.Key:
		return tagged[arn], nil
	case len(tagged[arn]) > 0:
		return nil, cloud.Errorf(cloud.Blocked, "AWS answered with %s %s, which was there already and is not this object's; remove it, or rename the object", c.Type, arn)
	}
	return nil, cloud.Errorf(cloud.Unknown, "%s %s does not show its mark, so it may be somebody else's", c.Type, arn)
}

// only returns the one resource that a create answers with.
func only[T any](items []T) (item T) {
	if len(items) > 0 {
		item = items[0]
	}
	return item
}

func (d *Driver) createBalancer(ctx context.Context, c creation) (*cloud.Resource, error) {
	plan := c.Spec.Native.(balancerPlan)
	input := &elb.CreateLoadBalancerInput{
		Name: &plan.name, Type: elbtypes.LoadBalancerTypeEnumNetwork, Scheme: elbtypes.LoadBalancerSchemeEnum(*c.value(fieldScheme)),
		SubnetMappings: plan.mappings, Tags: c.tags.forELB(),
	}
	if group := c.value(fieldGroup); group != nil {
		input.SecurityGroups = []string{*group}
	}
	reply, err := d.elb.CreateLoadBalancer(ctx, input)
	if err != nil {
		return nil, err
	}
	balancer := only(reply.LoadBalancers)
	t, err := d.confirm(ctx, c, cloud.OrZero(balancer.LoadBalancerArn))
	return readBalancer(balancer, t), err
}

func (d *Driver) setCrossZone(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	key, value := attributeOf(field)
	_, err := d.elb.ModifyLoadBalancerAttributes(ctx, &elb.ModifyLoadBalancerAttributesInput{
		LoadBalancerArn: &live.ID,
		Attributes:      []elbtypes.LoadBalancerAttribute{{Key: key, Value: value}},
	})
	return d.recordAfter(ctx, err, live, field)
}

func (d *Driver) deleteBalancer(ctx context.Context, live *cloud.Resource) error {
	_, err := d.elb.DeleteLoadBalancer(ctx, &elb.DeleteLoadBalancerInput{LoadBalancerArn: &live.ID})
	return err
}

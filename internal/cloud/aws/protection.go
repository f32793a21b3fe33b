package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

// No list shows a protection, so each is a type of its own, with the ID of what it protects.
const (
	typeInstanceProtection cloud.Type = "protection of an instance"
	typeBalancerProtection cloud.Type = "protection of a load balancer"
)

func init() {
	register(kind{TypeInfo: cloud.TypeInfo{Type: typeInstanceProtection}, list: (*Driver).findInstanceProtection})
	register(kind{TypeInfo: cloud.TypeInfo{Type: typeBalancerProtection}, list: (*Driver).findBalancerProtection})
}

func protection(selector cloud.Selector, name string) []*cloud.Resource {
	return []*cloud.Resource{{Type: selector.Type, ID: selector.ID, Lock: "has " + name}}
}

// findInstanceProtection counts stop protection too, as that also keeps EC2 from terminating it.
func (d *Driver) findInstanceProtection(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	for _, attribute := range []types.InstanceAttributeName{types.InstanceAttributeNameDisableApiTermination, types.InstanceAttributeNameDisableApiStop} {
		reply, err := d.ec2.DescribeInstanceAttribute(ctx, &ec2.DescribeInstanceAttributeInput{InstanceId: &selector.ID, Attribute: attribute})
		switch {
		case err != nil:
			return nil, unlessMissing(err)
		case cloud.OrZero(cloud.OrZero(reply.DisableApiTermination).Value):
			return protection(selector, "termination protection"), nil
		case cloud.OrZero(cloud.OrZero(reply.DisableApiStop).Value):
			return protection(selector, "stop protection"), nil
		}
	}
	return nil, nil
}

func (d *Driver) findBalancerProtection(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	values, err := d.balancerAttributes(ctx, selector.ID)
	if values["deletion_protection.enabled"] == "true" {
		return protection(selector, "deletion protection"), nil
	}
	return nil, unlessMissing(err)
}

package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: cloud.TypeServerGroup},
		keys:     []string{"servergroup/*"},
		expand:   expandServerGroups,
		list:     (*Driver).listPlacementGroups,
		create:   (*Driver).createPlacementGroup,
		delete:   (*Driver).deletePlacementGroup,
	})
}

const fieldStrategy = "strategy"

// mostPartitions is EC2's limit. It deals instances out over them evenly, and refuses none.
const mostPartitions int32 = 7

var strategies = map[v1alpha1.PlacementPolicy]types.PlacementStrategy{
	v1alpha1.Affinity:         types.PlacementStrategyCluster,
	v1alpha1.AntiAffinity:     types.PlacementStrategySpread,
	v1alpha1.SoftAntiAffinity: types.PlacementStrategyPartition,
}

func expandServerGroups(x *expander) {
	for key, group := range cloud.All[*v1alpha1.ServerGroup](x.Objects) {
		strategy, possible := strategies[group.Spec.Policy]
		if !possible {
			x.in(key).refuse("policy", "EC2 has no placement like %s; use Affinity, AntiAffinity or SoftAntiAffinity", group.Spec.Policy)
		}
		spec := specOf(x.in(key).labels(key, v1alpha1.Labelling{}, nil), fixed(fieldStrategy, string(strategy)))
		x.declare(cloud.Desired{Key: key, Type: cloud.TypeServerGroup, Spec: func(cloud.View) cloud.Spec { return spec }})
	}
}

func readPlacementGroup(group types.PlacementGroup, t tags) *cloud.Resource {
	return resource(cloud.Resource{
		Type: cloud.TypeServerGroup, ID: cloud.OrZero(group.GroupId), Name: cloud.OrZero(group.GroupName),
		State: stateOf(group.State), Status: string(group.State),
		Fields: cloud.Fields{fieldStrategy: cloud.ValueOf(group.Strategy)},
	}, group, t)
}

func (d *Driver) listPlacementGroups(ctx context.Context, _ cloud.Selector) ([]*cloud.Resource, error) {
	reply, err := d.ec2.DescribePlacementGroups(ctx, &ec2.DescribePlacementGroupsInput{})
	return cloud.Each(cloud.OrZero(reply).PlacementGroups, func(g types.PlacementGroup) *cloud.Resource { return readPlacementGroup(g, fromEC2(g.Tags)) }), err
}

func (d *Driver) createPlacementGroup(ctx context.Context, c creation) (*cloud.Resource, error) {
	input := &ec2.CreatePlacementGroupInput{
		GroupName: new(uniqueName(c.Mark)), Strategy: types.PlacementStrategy(*c.value(fieldStrategy)),
		TagSpecifications: c.tags.on(types.ResourceTypePlacementGroup),
	}
	if input.Strategy == types.PlacementStrategyPartition {
		input.PartitionCount = new(mostPartitions)
	}
	reply, err := d.ec2.CreatePlacementGroup(ctx, input)
	if err != nil {
		return nil, err
	}
	return readPlacementGroup(cloud.OrZero(reply.PlacementGroup), c.tags), nil
}

func (d *Driver) deletePlacementGroup(ctx context.Context, live *cloud.Resource) error {
	_, err := d.ec2.DeletePlacementGroup(ctx, &ec2.DeletePlacementGroupInput{GroupName: rawOf[types.PlacementGroup](live).GroupName})
	return err
}

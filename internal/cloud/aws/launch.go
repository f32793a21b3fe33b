package aws

import (
	"context"
	"encoding/base64"
	"maps"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// launch is what RunInstances needs beside the fields.
type launch struct {
	userData string
	// disks is empty for an image whose root device is no volume.
	disks   []types.BlockDeviceMapping
	options v1alpha1.AWSServer
	first   firstInterface
}

// launchInput is the whole request, less its token, so that a dry run meets the same policies as the launch.
func launchInput(spec cloud.Spec, t tags) *ec2.RunInstancesInput {
	plan := spec.Native.(launch)
	if spec.Text(fieldRetainRoot) == "true" {
		t[rootPendingTag] = "true"
	}
	// These go on every volume of the launch, so they hold no mark.
	volumeTags := maps.Clone(t)
	maps.DeleteFunc(volumeTags, func(key, _ string) bool { return cloud.IsReserved(key) && key != stackTag })

	input := &ec2.RunInstancesInput{
		MinCount: new(int32(1)), MaxCount: new(int32(1)),
		ImageId: new(spec.Text(fieldImage)), InstanceType: types.InstanceType(spec.Text(fieldFlavor)),
		KeyName:             optional(spec.Text(fieldSSHKey)),
		UserData:            optional(base64.StdEncoding.EncodeToString([]byte(plan.userData))),
		BlockDeviceMappings: plan.disks,
		TagSpecifications:   append(t.on(types.ResourceTypeInstance), volumeTags.on(types.ResourceTypeVolume)...),
		MetadataOptions: &types.InstanceMetadataOptionsRequest{
			HttpEndpoint: types.InstanceMetadataEndpointStateEnabled, HttpTokens: types.HttpTokensStateOptional,
			HttpPutResponseHopLimit: plan.options.MetadataHopLimit,
			// Where the account's default is to show them, EC2 refuses a tag key with a slash, as the mark's has.
			InstanceMetadataTags: types.InstanceMetadataTagsStateDisabled,
		},
	}
	for i, id := range spec.Holds {
		input.NetworkInterfaces = append(input.NetworkInterfaces, types.InstanceNetworkInterfaceSpecification{NetworkInterfaceId: &id, DeviceIndex: new(int32(i))})
	}
	if spec.Field(fieldIMDSv2).Native.(bool) {
		input.MetadataOptions.HttpTokens = types.HttpTokensStateRequired
	}
	if group := spec.Text(fieldServerGroup); group != "" {
		input.Placement = &types.Placement{GroupName: &group}
	}
	if profile := plan.options.InstanceProfile; arn.IsARN(profile) {
		input.IamInstanceProfile = &types.IamInstanceProfileSpecification{Arn: &profile}
	} else if profile != "" {
		input.IamInstanceProfile = &types.IamInstanceProfileSpecification{Name: &profile}
	}
	if spot := plan.options.Spot; spot != nil {
		// A persistent request would outlive its instance, and launch others that have no mark.
		input.InstanceMarketOptions = &types.InstanceMarketOptionsRequest{MarketType: types.MarketTypeSpot, SpotOptions: &types.SpotMarketOptions{
			SpotInstanceType: types.SpotInstanceTypeOneTime, InstanceInterruptionBehavior: types.InstanceInterruptionBehaviorTerminate, MaxPrice: optional(spot.MaxPrice),
		}}
	}
	return input
}

func (d *Driver) launch(ctx context.Context, c creation) (*cloud.Resource, error) {
	if err := d.reportEndedLaunch(c.Predecessors); err != nil {
		return nil, err
	}
	if err := d.preventAmazonAddress(ctx, c.Spec); err != nil {
		return nil, err
	}
	input := launchInput(c.Spec, c.tags)
	made, err := d.withToken(c, c.Spec.Holds[0], func(token *string) (*cloud.Resource, error) {
		input.ClientToken = token
		reply, err := d.ec2.RunInstances(ctx, input)
		switch {
		case isInterfaceInUse(err):
			// The interface of a terminated predecessor takes a while to come free.
			return nil, reclassify(err, cloud.Retry)
		case err != nil:
			return nil, err
		case len(reply.Instances) == 0:
			return nil, &cloud.Error{Message: "the reply to RunInstances names no instance"}
		}
		return readInstance(reply.Instances[0], c.replied(reply.Instances[0].Tags)), nil
	})
	if err == nil && made.State == cloud.Pending {
		d.starting.store(made.ID, "")
	}
	return made, err
}

// untagLaunchVolumes takes back the stack's tag that launchInput puts on volumes. One with a mark loses the tag along with that.
func (d *Driver) untagLaunchVolumes(ctx context.Context, instance *cloud.Resource) error {
	for _, id := range attachedVolumes(rawOf[types.Instance](instance)) {
		found, err := d.Find(ctx, cloud.Selector{Type: cloud.TypeVolume, ID: id})
		if len(found) == 1 && found[0].Mark == nil && tagsOf(found[0])[stackTag] == instance.Mark.Stack {
			err = unlessMissing(d.removeTags(ctx, id, stackTag))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// followLaunch notes what has become of an instance that this driver launched.
func (d *Driver) followLaunch(instance *cloud.Resource) {
	switch instance.State {
	case cloud.Ready:
		d.starting.take(instance.ID)
	case cloud.Deleting, cloud.Gone:
		d.starting.replace(instance.ID, instance.Fault)
	}
}

// reportEndedLaunch gives EC2's late answer to a launch that it accepted and then ended. It does so once, so the next apply tries again.
func (d *Driver) reportEndedLaunch(predecessors []string) error {
	for _, id := range predecessors {
		if reason := d.starting.take(id); reason != "" {
			if strings.Contains(reason, "KMS") || strings.HasPrefix(reason, "Client.InternalError") {
				reason += ". Check that the root volume's KMS key is enabled, and that these credentials may use it"
			}
			return cloud.Errorf(cloud.Blocked, "EC2 ended instance %s before it ran: %s. The next apply launches another", id, reason)
		}
	}
	return nil
}

// rehearseLaunch has EC2 check a successor's request, and readies its first interface, while the predecessor still runs.
func (d *Driver) rehearseLaunch(ctx context.Context, live *cloud.Resource, spec cloud.Spec) error {
	input := launchInput(spec, creationTags(spec, *live.Mark))
	input.DryRun = new(true)
	_, err := d.ec2.RunInstances(ctx, input)
	if isInterfaceInUse(err) {
		// That says nothing of the rest, so ask again for a new interface like the first.
		first := spec.Native.(launch).first.NetworkInterface
		input.NetworkInterfaces = []types.InstanceNetworkInterfaceSpecification{{SubnetId: first.SubnetId, Groups: groupsOf(first), DeviceIndex: new(int32(0))}}
		_, err = d.ec2.RunInstances(ctx, input)
	}
	if err != nil && !hasCode(err, "DryRunOperation") {
		return err
	}
	return d.preventAmazonAddress(ctx, spec)
}

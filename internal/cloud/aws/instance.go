package aws

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: cloud.TypeServer, SlowDelete: true},
		keys:     []string{"server/*"},
		expand:   expandServers,
		list:     (*Driver).listInstances,
		uses:     instanceUses,
		create:   (*Driver).launch,
		update:   (*Driver).setVolumes,
		detach:   (*Driver).detachInterface,
		delete:   (*Driver).terminate,
	})
}

// launch is what RunInstances needs beside the fields.
type launch struct {
	userData string
	root     *v1alpha1.RootVolume
	// imageRoot is the image's own mapping of its root device.
	imageRoot types.BlockDeviceMapping
	options   v1alpha1.AWSServer
	// borrowsFirst is set when the first interface is not the stack's to change.
	borrowsFirst bool
}

func interfaceAtIndex(instance types.Instance, index int32) string {
	for _, eni := range instance.NetworkInterfaces {
		if eni.Attachment != nil && cloud.OrZero(eni.Attachment.DeviceIndex) == index {
			return cloud.OrZero(eni.NetworkInterfaceId)
		}
	}
	return ""
}

func rootOf(instance types.Instance) types.EbsInstanceBlockDevice {
	for _, mapping := range instance.BlockDeviceMappings {
		if cloud.OrZero(mapping.DeviceName) == cloud.OrZero(instance.RootDeviceName) {
			return cloud.OrZero(mapping.Ebs)
		}
	}
	return types.EbsInstanceBlockDevice{}
}

// readInstance never sets NeverServed: one that is pending may be starting again after a stop.
func readInstance(instance types.Instance, t tags) *cloud.Resource {
	state, placement, metadata := cloud.OrZero(instance.State).Name, cloud.OrZero(instance.Placement), cloud.OrZero(instance.MetadataOptions)
	r := cloud.Resource{
		Type: cloud.TypeServer, ID: cloud.OrZero(instance.InstanceId), Created: cloud.OrZero(instance.LaunchTime), Zone: cloud.OrZero(placement.AvailabilityZone),
		State: stateOf(state), Status: string(state), Fault: cloud.OrZero(cloud.OrZero(instance.StateReason).Message),
		Fields: map[string]string{
			fieldImage: cloud.OrZero(instance.ImageId), fieldFlavor: string(instance.InstanceType), fieldZone: cloud.OrZero(placement.AvailabilityZone),
			fieldSSHKey: cloud.OrZero(instance.KeyName), fieldServerGroup: cloud.OrZero(placement.GroupName), fieldFirstPort: interfaceAtIndex(instance, 0),
			fieldProfile:    profileName(cloud.OrZero(cloud.OrZero(instance.IamInstanceProfile).Arn)),
			fieldIMDSv2:     strconv.FormatBool(metadata.HttpTokens == types.HttpTokensStateRequired),
			fieldHopLimit:   fmt.Sprint(cloud.OrZero(metadata.HttpPutResponseHopLimit)),
			fieldRetainRoot: strconv.FormatBool(rootOf(instance).DeleteOnTermination != nil && !*rootOf(instance).DeleteOnTermination),
			fieldVolumes:    cloud.Set(managedVolumes(instance, t)...),
		},
	}
	for _, mapping := range instance.BlockDeviceMappings {
		if volume := cloud.OrZero(mapping.Ebs); cloud.OrZero(volume.DeleteOnTermination) {
			r.Takes = append(r.Takes, "volume "+cloud.OrZero(volume.VolumeId))
		}
	}
	slices.Sort(r.Takes)
	return resource(r, instance, t)
}

func instanceUses(r *cloud.Resource, index cloud.Index) []cloud.Use {
	for _, group := range index.OfType(cloud.TypeServerGroup) {
		if group.Name == r.Fields[fieldServerGroup] {
			return standsOn(group.ID)
		}
	}
	return nil
}

func (d *Driver) listInstances(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	input := &ec2.DescribeInstancesInput{Filters: filters(selector, "instance-id", byNameTag), MaxResults: new(pageSize)}
	instances, err := everyPage(ctx, ec2.NewDescribeInstancesPaginator(d.ec2, input), func(page *ec2.DescribeInstancesOutput) []types.Instance {
		return slices.Concat(cloud.Each(page.Reservations, func(r types.Reservation) []types.Instance { return r.Instances })...)
	})
	return cloud.Each(instances, func(instance types.Instance) *cloud.Resource { return readInstance(instance, fromEC2(instance.Tags)) }), err
}

func launchInput(spec cloud.Spec) *ec2.RunInstancesInput {
	plan := spec.Native.(launch)
	input := &ec2.RunInstancesInput{
		MinCount: new(int32(1)), MaxCount: new(int32(1)),
		ImageId: new(spec.Field(fieldImage).Value), InstanceType: types.InstanceType(spec.Field(fieldFlavor).Value),
		KeyName:  optional(spec.Field(fieldSSHKey).Value),
		UserData: optional(base64.StdEncoding.EncodeToString([]byte(plan.userData))),
		MetadataOptions: &types.InstanceMetadataOptionsRequest{
			HttpEndpoint: types.InstanceMetadataEndpointStateEnabled, HttpTokens: types.HttpTokensStateOptional,
			HttpPutResponseHopLimit: plan.options.MetadataHopLimit,
			// Where the account's default is to show them, EC2 refuses a tag key with a slash, as the mark's has.
			InstanceMetadataTags: types.InstanceMetadataTagsStateDisabled,
		},
	}
	if spec.Field(fieldIMDSv2).Native.(bool) {
		input.MetadataOptions.HttpTokens = types.HttpTokensStateRequired
	}
	if group := spec.Field(fieldServerGroup).Value; group != "" {
		input.Placement = &types.Placement{GroupName: &group}
	}
	if profile := plan.options.InstanceProfile; arn.IsARN(profile) {
		input.IamInstanceProfile = &types.IamInstanceProfileSpecification{Arn: &profile}
	} else if profile != "" {
		input.IamInstanceProfile = &types.IamInstanceProfileSpecification{Name: &profile}
	}
	// Some images would leave their root volume behind, so every launch says what becomes of it.
	if root := cloud.OrZero(plan.root); plan.root != nil || plan.imageRoot.Ebs != nil {
		volume := &types.EbsBlockDevice{
			VolumeSize: cloud.OrZero(plan.imageRoot.Ebs).VolumeSize, VolumeType: types.VolumeType(root.Type), DeleteOnTermination: new(!root.Retain),
		}
		if root.SizeGiB > 0 {
			volume.VolumeSize = &root.SizeGiB
		}
		input.BlockDeviceMappings = []types.BlockDeviceMapping{{DeviceName: plan.imageRoot.DeviceName, Ebs: volume}}
	}
	return input
}

func (d *Driver) launch(ctx context.Context, c creation) (*cloud.Resource, error) {
	first := c.Spec.Holds[0]
	if err := d.preventAmazonAddress(ctx, first, c.Spec.Native.(launch).borrowsFirst); err != nil {
		return nil, err
	}
	// A volume that outlives its server says whose it was, and has no mark: Berth never deletes it.
	volumeTags := maps.Clone(c.tags)
	maps.DeleteFunc(volumeTags, func(key, _ string) bool { return cloud.IsReserved(key) && key != stackTag })

	input := launchInput(c.Spec)
	input.TagSpecifications = append(c.tags.on(types.ResourceTypeInstance), volumeTags.on(types.ResourceTypeVolume)...)
	for i, id := range c.Spec.Holds {
		input.NetworkInterfaces = append(input.NetworkInterfaces, types.InstanceNetworkInterfaceSpecification{NetworkInterfaceId: &id, DeviceIndex: new(int32(i))})
	}
	return d.withToken(c, first, func(token *string) (*cloud.Resource, error) {
		input.ClientToken = token
		reply, err := d.ec2.RunInstances(ctx, input)
		switch {
		case hasCode(err, "InvalidParameterValue") && strings.Contains(err.Error(), "in use"):
			// The interface of a terminated predecessor takes a while to come free.
			return nil, reclassify(err, cloud.Retry)
		case err != nil:
			return nil, err
		case len(reply.Instances) == 0:
			return nil, &cloud.Error{Message: "the reply to RunInstances names no instance"}
		}
		return readInstance(reply.Instances[0], c.replied(reply.Instances[0].Tags)), nil
	})
}

// preventAmazonAddress deals with the setting that an interface copied from its subnet, which no launch can override.
func (d *Driver) preventAmazonAddress(ctx context.Context, id string, borrowed bool) error {
	if borrowed {
		assigns, err := d.autoAssigns(ctx, id)
		if assigns {
			return cloud.Errorf(cloud.Blocked, "the borrowed interface %s %s", id, getsAmazonAddress)
		}
		return err
	}
	_, err := d.ec2.ModifyNetworkInterfaceAttribute(ctx, &ec2.ModifyNetworkInterfaceAttributeInput{NetworkInterfaceId: &id, AssociatePublicIpAddress: new(false)})
	if err != nil && cloud.ClassOf(classify(err)) == cloud.Unknown {
		// Whatever became of it, nothing was launched.
		return reclassify(err, cloud.Retry)
	}
	return err
}

// rehearseLaunch has EC2 check a successor's permissions and parameters. It names a subnet, as the interfaces are still in use.
func (d *Driver) rehearseLaunch(ctx context.Context, live *cloud.Resource, spec cloud.Spec) error {
	input := launchInput(spec)
	input.DryRun, input.SubnetId = new(true), rawOf[types.Instance](live).SubnetId
	set, _ := tagChanges(spec.Fields)
	maps.Copy(set, markTags(*live.Mark))
	input.TagSpecifications = set.on(types.ResourceTypeInstance)
	if _, err := d.ec2.RunInstances(ctx, input); !hasCode(err, "DryRunOperation") {
		return err
	}
	return nil
}

func (d *Driver) terminate(ctx context.Context, live *cloud.Resource) error {
	_, err := d.ec2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{live.ID}})
	return err
}

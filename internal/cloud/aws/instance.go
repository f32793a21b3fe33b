package aws

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/compute"
)

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: cloud.TypeServer, SlowDelete: true, LockLookup: typeInstanceProtection},
		keys:     []string{"server/*"},
		expand:   expandServers,
		list:     (*Driver).listInstances,
		uses:     instanceUses,
		create:   (*Driver).launch,
		update:   (*Driver).updateInstance,
		detach:   (*Driver).detachInterface,
		delete:   (*Driver).terminate,
		setMark:  (*Driver).markInstance,
	})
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
		State: stateOf(state), Status: string(state), KeepsDisk: keepsRoot(instance, t), Attached: managedVolumes(instance, t),
		// One that is being resized counts as down throughout, so that a resumed roll finishes it first.
		Down: isStopped(instance) || t[resizeTag] != "",
		Fields: cloud.Fields{
			fieldImage: valueAt(instance.ImageId), fieldFlavor: cloud.ValueOf(instance.InstanceType), fieldZone: valueAt(placement.AvailabilityZone),
			fieldSSHKey: valueAt(instance.KeyName), fieldServerGroup: valueAt(placement.GroupName), fieldFirstPort: cloud.ValueOf(interfaceAtIndex(instance, 0)),
			fieldProfile:    cloud.ValueOf(profileName(cloud.OrZero(cloud.OrZero(instance.IamInstanceProfile).Arn))),
			fieldIMDSv2:     cloud.ValueOf(metadata.HttpTokens == types.HttpTokensStateRequired),
			fieldHopLimit:   valueAt(metadata.HttpPutResponseHopLimit),
			fieldRetainRoot: retainRootValue(instance, t),
			fieldResize:     cloud.ValueOf(resizeText(instance, t)),
			fieldVolumes:    volumesValue(instance, t),
		},
	}
	cloud.SetField(&r, compute.FieldPower, v1alpha1.PowerRunning)
	if isStopped(instance) {
		cloud.SetField(&r, compute.FieldPower, v1alpha1.PowerStopped)
	}
	if state == types.InstanceStateNameStopping {
		r.State, r.Doing, r.Down = cloud.Pending, "stop", true
	}
	if instance.InstanceLifecycle == types.InstanceLifecycleTypeSpot {
		cloud.SetField(&r, fieldSpot, isSpot)
	}
	// EC2 also gives a reason for one that is starting, and may keep that of an earlier stop.
	if state != types.InstanceStateNamePending && state != types.InstanceStateNameRunning {
		r.Fault = cloud.OrZero(cloud.OrZero(instance.StateReason).Message)
	}
	if cloud.OrZero(cloud.OrZero(instance.Operator).Managed) {
		r.Reserved = managedByService
	}
	for _, mapping := range instance.BlockDeviceMappings {
		if volume := cloud.OrZero(mapping.Ebs); cloud.OrZero(volume.DeleteOnTermination) {
			r.Takes = append(r.Takes, "volume "+cloud.OrZero(volume.VolumeId))
		}
	}
	slices.Sort(r.Takes)
	return resource(r, instance, t)
}

func instanceUses(r *cloud.Resource, index cloud.Index) (uses []cloud.Use) {
	uses = standsOn(attachedVolumes(rawOf[types.Instance](r))...)
	for _, group := range index.OfType(cloud.TypeServerGroup) {
		if group.Name == r.Text(fieldServerGroup) {
			return append(uses, standsOn(group.ID)...)
		}
	}
	return uses
}

func (d *Driver) listInstances(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	input := &ec2.DescribeInstancesInput{Filters: filters(selector, "instance-id", byNameTag), IncludeManagedResources: new(true), MaxResults: new(pageSize)}
	instances, err := everyPage(ctx, ec2.NewDescribeInstancesPaginator(d.ec2, input), func(page *ec2.DescribeInstancesOutput) []types.Instance {
		return slices.Concat(cloud.Each(page.Reservations, func(r types.Reservation) []types.Instance { return r.Instances })...)
	})
	return cloud.Each(instances, func(instance types.Instance) *cloud.Resource {
		r := readInstance(instance, fromEC2(instance.Tags))
		d.followLaunch(r)
		return d.withFailedResize(r)
	}), err
}

func (d *Driver) updateInstance(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	switch field.Name {
	case fieldFlavor:
		return d.beginResize(ctx, live, field.Value.String())
	case fieldResize:
		return d.continueResize(ctx, live, field.Native.(string))
	case compute.FieldPower:
		if field.Stops {
			return d.stop(ctx, live)
		}
		return d.start(ctx, live)
	case fieldRootVolume:
		return d.extendRoot(ctx, live, field)
	case fieldRetainRoot:
		return d.setRetainRoot(ctx, live, field.Native.(bool))
	}
	return d.setVolumes(ctx, live, field)
}

// retagInstance is retag for the tags that readInstance goes by.
func (d *Driver) retagInstance(ctx context.Context, live *cloud.Resource, set tags, remove ...string) (*cloud.Resource, error) {
	live, err := d.retag(ctx, live, set, remove...)
	if err != nil {
		return nil, err
	}
	return readInstance(rawOf[types.Instance](live), tagsOf(live)), nil
}

// markInstance renames a retained root volume along with its instance. In disowning, the volumes come first, while a later run would still find the instance.
func (d *Driver) markInstance(ctx context.Context, live *cloud.Resource, mark *cloud.Mark) (*cloud.Resource, error) {
	if renamed := live.RenamedTo(mark); renamed != nil && live.KeepsDisk {
		if err := d.markRoot(ctx, renamed); err != nil {
			return nil, err
		}
	}
	if mark == nil && live.Mark != nil {
		if err := d.untagLaunchVolumes(ctx, live); err != nil {
			return nil, err
		}
	}
	marked, err := d.setMarkTags(ctx, live, mark)
	if err != nil || len(cloud.OrZero(mark).Records) == 0 {
		return marked, err
	}
	return readInstance(rawOf[types.Instance](marked), tagsOf(marked)), nil
}

// terminate first makes sure that a root volume that outlives the instance can be found.
func (d *Driver) terminate(ctx context.Context, live *cloud.Resource) error {
	if live.KeepsDisk {
		if err := unlessMissing(d.markRoot(ctx, live)); err != nil {
			return err
		}
	}
	d.starting.take(live.ID)
	_, err := d.ec2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{live.ID}})
	return err
}

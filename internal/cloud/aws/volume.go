package aws

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/compute"
)

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: cloud.TypeVolume, SlowDelete: true},
		keys:     []string{"volume/*", "server/*/volume/*", "server/*/root"},
		expand:   expandVolumes,
		list:     (*Driver).listVolumes,
		listFor:  (*Driver).listMarkedVolumes,
		create:   (*Driver).createVolume,
		update:   (*Driver).updateVolume,
		delete:   (*Driver).deleteVolume,
	})
	register(kind{TypeInfo: cloud.TypeInfo{Type: cloud.TypeSnapshot}, list: (*Driver).listSnapshots})
}

func readVolume(volume types.Volume) *cloud.Resource {
	r := cloud.Resource{
		Type: cloud.TypeVolume, ID: cloud.OrZero(volume.VolumeId), Zone: cloud.OrZero(volume.AvailabilityZone),
		Created: cloud.OrZero(volume.CreateTime), State: stateOf(volume.State), Status: string(volume.State), MultiAttach: cloud.OrZero(volume.MultiAttachEnabled),
		Fields: cloud.Fields{
			compute.FieldSize: valueAt(volume.Size), fieldVolumeType: cloud.ValueOf(volume.VolumeType), fieldZone: valueAt(volume.AvailabilityZone),
			fieldEncrypted: valueAt(volume.Encrypted),
			fieldIOPS:      valueAt(volume.Iops), fieldThroughput: valueAt(volume.Throughput),
		},
	}
	for _, attachment := range volume.Attachments {
		if attachment.State != types.VolumeAttachmentStateDetached {
			r.AttachedTo = cloud.OrZero(attachment.InstanceId)
		}
		if attachment.State == types.VolumeAttachmentStateDetaching {
			r.State, r.Doing = cloud.Pending, "be detached"
		}
	}
	return resource(r, volume, fromEC2(volume.Tags))
}

func (d *Driver) describeVolumes(ctx context.Context, by []types.Filter) ([]*cloud.Resource, error) {
	volumes, err := everyPage(ctx, ec2.NewDescribeVolumesPaginator(d.ec2, &ec2.DescribeVolumesInput{Filters: by}),
		func(page *ec2.DescribeVolumesOutput) []types.Volume { return page.Volumes })
	return cloud.Each(volumes, readVolume), err
}

func (d *Driver) listVolumes(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	return d.describeVolumes(ctx, filters(selector, "volume-id", byNameTag))
}

func (d *Driver) listMarkedVolumes(ctx context.Context, _ string) ([]*cloud.Resource, error) {
	found, err := d.describeVolumes(ctx, []types.Filter{{Name: new("tag-key"), Values: []string{markTag}}})
	return slices.DeleteFunc(found, func(r *cloud.Resource) bool { return r.Mark == nil }), err
}

func (d *Driver) listSnapshots(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	input := &ec2.DescribeSnapshotsInput{Filters: filters(selector, "snapshot-id", byNameTag)}
	if selector.ID == "" {
		// Anybody can publish a snapshot.
		input.OwnerIds = []string{"self"}
	}
	snapshots, err := everyPage(ctx, ec2.NewDescribeSnapshotsPaginator(d.ec2, input), func(page *ec2.DescribeSnapshotsOutput) []types.Snapshot { return page.Snapshots })
	return cloud.Each(snapshots, func(snapshot types.Snapshot) *cloud.Resource {
		return resource(cloud.Resource{Type: cloud.TypeSnapshot, ID: cloud.OrZero(snapshot.SnapshotId)}, snapshot, fromEC2(snapshot.Tags))
	}), err
}

func (d *Driver) createVolume(ctx context.Context, c creation) (*cloud.Resource, error) {
	input := c.Spec.Native.(ec2.CreateVolumeInput)
	input.TagSpecifications = c.tags.on(types.ResourceTypeVolume)
	return d.withToken(c, *input.AvailabilityZone, func(token *string) (*cloud.Resource, error) {
		input.ClientToken = token
		reply, err := d.ec2.CreateVolume(ctx, &input)
		if err != nil {
			return nil, err
		}
		return readVolume(types.Volume{
			VolumeId: reply.VolumeId, AvailabilityZone: reply.AvailabilityZone, CreateTime: reply.CreateTime, State: reply.State, Size: reply.Size,
			VolumeType: reply.VolumeType, Encrypted: reply.Encrypted, Iops: reply.Iops, Throughput: reply.Throughput, Tags: c.replied(reply.Tags).forEC2(),
		}), nil
	})
}

func (d *Driver) updateVolume(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	modified, err := d.modifyVolume(ctx, live.ID, field.Native.(ec2.ModifyVolumeInput))
	if err != nil {
		return nil, err
	}
	// The read may not show the tags that were just written.
	return retagged(modified, tagsOf(live)), nil
}

// modifyVolume asks for all changes at once, since EBS takes no other for hours. It returns the volume once that shows them, as one that was accepted may yet fail.
func (d *Driver) modifyVolume(ctx context.Context, id string, input ec2.ModifyVolumeInput) (*cloud.Resource, error) {
	r, err := d.Get(ctx, cloud.TypeVolume, id)
	if cloud.ClassOf(err) == cloud.NotFound {
		return nil, reclassify(err, cloud.Stale)
	} else if err != nil {
		return nil, err
	}
	has := rawOf[types.Volume](r)
	shows := func(wanted, has *int32) bool { return wanted == nil || *wanted == cloud.OrZero(has) }
	if cloud.OrZero(has.Size) >= *input.Size && shows(input.Iops, has.Iops) && shows(input.Throughput, has.Throughput) {
		return r, nil
	}
	input.VolumeId = &id
	_, err = d.ec2.ModifyVolume(ctx, &input)
	return nil, cmp.Or(err, cloud.Errorf(cloud.Retry, "%s is being modified", r.Ref()))
}

func (d *Driver) deleteVolume(ctx context.Context, live *cloud.Resource) error {
	_, err := d.ec2.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &live.ID})
	return err
}

package aws

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

// Volumes are selected, and never made. The only ones with a mark are retained root volumes.
// Nothing keeps such a mark up to date while its server runs, so it has no manager or protection.
func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: cloud.TypeVolume, FixedMark: true, SlowDelete: true},
		keys:     []string{"server/*/root"},
		list:     (*Driver).listVolumes,
		listFor:  (*Driver).listRetainedVolumes,
		delete:   (*Driver).deleteVolume,
	})
}

func readVolume(volume types.Volume) *cloud.Resource {
	r := cloud.Resource{
		Type: cloud.TypeVolume, ID: cloud.OrZero(volume.VolumeId), Zone: cloud.OrZero(volume.AvailabilityZone),
		Created: cloud.OrZero(volume.CreateTime), State: stateOf(volume.State), Status: string(volume.State),
	}
	for _, attachment := range volume.Attachments {
		if attachment.State != types.VolumeAttachmentStateDetached {
			r.AttachedTo = cloud.OrZero(attachment.InstanceId)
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

func (d *Driver) listRetainedVolumes(ctx context.Context, _ string) ([]*cloud.Resource, error) {
	found, err := d.describeVolumes(ctx, []types.Filter{{Name: new("tag-key"), Values: []string{markTag}}})
	return slices.DeleteFunc(found, func(r *cloud.Resource) bool { return r.Mark == nil }), err
}

func (d *Driver) deleteVolume(ctx context.Context, live *cloud.Resource) error {
	_, err := d.ec2.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &live.ID})
	return err
}

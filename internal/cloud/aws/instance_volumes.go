package aws

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/compute"
)

const fieldVolumes = "volumes"

// volumePrefix, on an instance, says that Berth attached a volume, or that the manifest has listed it. Others stay.
const volumePrefix = recordedPrefix + "volume."

func attachedVolumes(instance types.Instance) (ids []string) {
	for _, mapping := range instance.BlockDeviceMappings {
		if volume := cloud.OrZero(mapping.Ebs); !strings.HasPrefix(string(volume.Status), "detach") {
			ids = append(ids, cloud.OrZero(volume.VolumeId))
		}
	}
	slices.Sort(ids)
	return ids
}

func managedVolumes(instance types.Instance, t tags) []string {
	return slices.DeleteFunc(attachedVolumes(instance), func(id string) bool { return t[volumePrefix+id] == "" })
}

// recordedVolumes returns those that Berth has attached, or begun to.
func recordedVolumes(t tags) (ids []string) {
	for _, key := range slices.Sorted(maps.Keys(t)) {
		if id, recorded := strings.CutPrefix(key, volumePrefix); recorded {
			ids = append(ids, id)
		}
	}
	return ids
}

// volumesValue also shows a record without its volume, which would make Berth's own of one that somebody attaches later.
func volumesValue(instance types.Instance, t tags) cloud.Value {
	attached := attachedVolumes(instance)
	return cloud.Set(cloud.Each(recordedVolumes(t), func(id string) cloud.Value {
		if !slices.Contains(attached, id) {
			return cloud.ValueOf(id).WithStatus("not attached")
		}
		return cloud.ValueOf(id)
	})...)
}

// volumesField leaves out what others have attached and the manifest does not list, since that stays.
// Zone is the server's, where that is known.
// Found holds the records by which an adoption makes Berth's own of those that the manifest lists.
func volumesField(v cloud.View, server *cloud.Server, zone string) (_ cloud.Field, found tags) {
	live, devices := cloud.OrZero(v.Live()), map[string]string{}
	has := attachedVolumes(rawOf[types.Instance](&live))
	var ids []cloud.Value
	found = tags{}
	for _, volume := range compute.Attachments(v, server, has) {
		if zone != "" && volume.Zone != "" && volume.Zone != zone {
			v.Refuse("%s is in %s, and the server in %s; a volume cannot leave its zone", v.Describe(volume.Resource), volume.Zone, zone)
		}
		switch {
		case !slices.Contains(has, volume.ID) || slices.Contains(live.Attached, volume.ID) || v.Owns(v.Live()) && volume.ID != rootID(&live):
			ids, devices[volume.ID] = append(ids, cloud.IDOf(volume.Resource)), volume.Device
		case volume.ID != rootID(&live):
			found[volumePrefix+volume.ID] = cloud.OrZero(mappingOf(rawOf[types.Instance](&live), volume.ID).DeviceName)
		}
	}
	return inPlace(fieldVolumes, cloud.Set(ids...), devices), found
}

// setVolumes writes a volume's tag before it attaches it, and removes the tag after it has detached it.
func (d *Driver) setVolumes(ctx context.Context, live *cloud.Resource, field cloud.Field) (_ *cloud.Resource, err error) {
	instance, devices := rawOf[types.Instance](live), field.Native.(map[string]string)
	instance.BlockDeviceMappings = slices.Clone(instance.BlockDeviceMappings)
	have, wanted := managedVolumes(instance, tagsOf(live)), slices.Sorted(maps.Keys(devices))
	for _, id := range cloud.Without(recordedVolumes(tagsOf(live)), wanted) {
		if slices.Contains(have, id) {
			if _, err := d.ec2.DetachVolume(ctx, &ec2.DetachVolumeInput{InstanceId: &live.ID, VolumeId: &id}); unlessMissing(err) != nil {
				return nil, err
			}
		}
		if live, err = d.retag(ctx, live, nil, volumePrefix+id); err != nil {
			return nil, err
		}
		for i, mapping := range instance.BlockDeviceMappings {
			if cloud.OrZero(cloud.OrZero(mapping.Ebs).VolumeId) == id {
				instance.BlockDeviceMappings[i].Ebs = &types.EbsInstanceBlockDevice{VolumeId: &id, Status: types.AttachmentStatusDetaching}
			}
		}
	}
	for _, id := range cloud.Without(wanted, have) {
		if live, err = d.retag(ctx, live, tags{volumePrefix + id: devices[id]}); err != nil {
			return nil, err
		}
		if slices.Contains(attachedVolumes(instance), id) {
			// It was attached by hand, and lacked only the tag.
			continue
		}
		if _, err := d.ec2.AttachVolume(ctx, &ec2.AttachVolumeInput{InstanceId: &live.ID, VolumeId: &id, Device: new(devices[id])}); err != nil {
			if isDetaching(instance, devices[id]) && hasCode(err, "InvalidParameterValue") {
				// The device is taken until its last volume has left.
				return nil, reclassify(err, cloud.Retry)
			}
			return nil, err
		}
		instance.BlockDeviceMappings = append(instance.BlockDeviceMappings, types.InstanceBlockDeviceMapping{
			DeviceName: new(devices[id]), Ebs: &types.EbsInstanceBlockDevice{VolumeId: &id, Status: types.AttachmentStatusAttaching},
		})
	}
	return readInstance(instance, tagsOf(live)), nil
}

func isDetaching(instance types.Instance, device string) bool {
	return slices.ContainsFunc(instance.BlockDeviceMappings, func(m types.InstanceBlockDeviceMapping) bool {
		return cloud.OrZero(m.DeviceName) == device && cloud.OrZero(m.Ebs).Status == types.AttachmentStatusDetaching
	})
}

func mappingOf(instance types.Instance, volume string) types.InstanceBlockDeviceMapping {
	for _, mapping := range instance.BlockDeviceMappings {
		if cloud.OrZero(cloud.OrZero(mapping.Ebs).VolumeId) == volume {
			return mapping
		}
	}
	return types.InstanceBlockDeviceMapping{}
}

func (d *Driver) setDeleteOnTermination(ctx context.Context, live *cloud.Resource, volume string, goes bool) (*cloud.Resource, error) {
	instance := rawOf[types.Instance](live)
	mapping := mappingOf(instance, volume)
	changed := cloud.OrZero(mapping.Ebs)
	if cloud.OrZero(changed.DeleteOnTermination) == goes {
		return live, nil
	}
	_, err := d.ec2.ModifyInstanceAttribute(ctx, &ec2.ModifyInstanceAttributeInput{InstanceId: &live.ID, BlockDeviceMappings: []types.InstanceBlockDeviceMappingSpecification{
		{DeviceName: mapping.DeviceName, Ebs: &types.EbsInstanceBlockDeviceSpecification{DeleteOnTermination: &goes}},
	}})
	changed.DeleteOnTermination = &goes
	instance.BlockDeviceMappings = cloud.Each(instance.BlockDeviceMappings, func(m types.InstanceBlockDeviceMapping) types.InstanceBlockDeviceMapping {
		if m.Ebs == mapping.Ebs {
			m.Ebs = &changed
		}
		return m
	})
	return readInstance(instance, tagsOf(live)), err
}

package aws

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/compute"
)

const (
	fieldVolumeType = "type"
	fieldEncrypted  = "encrypted"
	fieldIOPS       = "aws.iops"
	fieldThroughput = "aws.throughput"
)

func expandVolumes(x *expander) {
	for _, volume := range x.Volumes() {
		s := x.in(volume.Key.Object())
		if volume.Field != "" {
			s = s.at("%s", volume.Field)
		}
		if _, known := volumeTypes[types.VolumeType(volume.Type)]; !known && volume.Type != "" {
			s.refuse(fieldVolumeType, "EBS has no type %q; use gp3, gp2, io1, io2, st1, sc1 or standard", volume.Type)
		}
		labels := s.labels(volume.Key, volume.Labelling, nil)
		x.declare(cloud.Desired{
			Key: volume.Key, Type: cloud.TypeVolume, Ownership: volume.Ownership,
			Spec:    func(v cloud.View) cloud.Spec { return volumeSpec(v, volume, labels) },
			Preview: func(_ cloud.View, placeholder *cloud.Resource) { placeholder.Zone = volume.Zone },
		})
	}
}

func volumeSpec(v cloud.View, volume cloud.Volume, labels []cloud.Field) cloud.Spec {
	options, live := cloud.OrZero(volume.AWS), cloud.OrZero(v.Live())
	volumeType := types.VolumeType(cmp.Or(volume.Type, live.Text(fieldVolumeType), string(types.VolumeTypeGp3)))
	checkVolume(v, "", "aws.", types.EbsBlockDevice{VolumeType: volumeType, VolumeSize: &volume.SizeGiB, Iops: options.IOPS, Throughput: options.Throughput},
		types.EbsBlockDevice{VolumeType: volumeType, Iops: rawOf[types.Volume](&live).Iops})

	change := ec2.ModifyVolumeInput{Size: &volume.SizeGiB, Iops: options.IOPS, Throughput: options.Throughput}
	size := compute.SizeField(v.Live(), volume.SizeGiB)
	size.Native = change
	spec := specOf(labels, size, fixed(fieldVolumeType, volumeType))
	if options.IOPS != nil {
		spec.Fields = append(spec.Fields, inPlace(fieldIOPS, *options.IOPS, change))
	}
	if options.Throughput != nil {
		spec.Fields = append(spec.Fields, inPlace(fieldThroughput, *options.Throughput, change))
	}
	// With false, the snapshot and the account's default decide, so only true can be held against a volume.
	encrypts := volume.Encrypted == nil || *volume.Encrypted
	if encrypts && (volume.Encrypted != nil || v.Live() == nil) {
		spec.Fields = append(spec.Fields, fixed(fieldEncrypted, true))
	}
	zone := cloud.ValueOf(cmp.Or(volume.Zone, live.Zone))
	if zone.IsZero() {
		zone = zoneOfServer(v, volume.Server)
	}
	if spec.Fields = append(spec.Fields, fixed(fieldZone, zone)); v.Live() != nil {
		return spec
	}
	snapshot := sourceSnapshot(v, volume)
	input := ec2.CreateVolumeInput{
		AvailabilityZone: new(zone.String()), Size: &volume.SizeGiB, VolumeType: volumeType, Iops: options.IOPS, Throughput: options.Throughput,
		KmsKeyId: optional(options.KMSKey), SnapshotId: optional(snapshot.String()),
	}
	if encrypts {
		input.Encrypted = new(true)
	}
	spec.Fields, spec.Native = slices.Concat(spec.Fields, []cloud.Field{atCreation("snapshot", snapshot)}), input
	return spec
}

// zoneOfServer goes by the first port, which is where the server will be launched.
func zoneOfServer(v cloud.View, server *cloud.Server) cloud.Value {
	if server == nil {
		v.Refuse("on AWS it is in a zone, and nothing tells which; set zone, or attach it to a server")
		return cloud.Value{}
	}
	zone := cmp.Or(server.Zone, v.Need(server.PortKey(server.Ports[0])).Zone)
	if zone = launchZone(v, server, zone); zone != "" {
		return cloud.ValueOf(zone)
	}
	return cloud.Placeholder("zone of " + string(server.Key))
}

// sourceSnapshot returns the ID of the snapshot that fills a new volume, if any. An image stands for that of its root device.
func sourceSnapshot(v cloud.View, volume cloud.Volume) cloud.Value {
	switch {
	case volume.Snapshot != nil:
		snapshot := v.Resolve(cloud.TypeSnapshot, *volume.Snapshot)
		compute.CheckSourceFits(v, volume, snapshot, cloud.OrZero(rawOf[types.Snapshot](snapshot).VolumeSize))
		return cloud.IDOf(snapshot)
	case volume.Image != nil:
		image := v.Resolve(cloud.TypeImage, *volume.Image)
		root := cloud.OrZero(rootMapping(rawOf[types.Image](image)).Ebs)
		if image.Native != nil && root.SnapshotId == nil {
			v.Refuse("image %s has no snapshot to fill a volume from; choose one whose root device is EBS", image.ID)
		}
		compute.CheckSourceFits(v, volume, image, cloud.OrZero(root.VolumeSize))
		return cloud.ValueOf(cmp.Or(cloud.OrZero(root.SnapshotId), image.ID)).UnknownIf(image.Placeholder)
	}
	return cloud.Value{}
}

package openstack

import (
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/compute"
)

func init() { register(&snapshotKind) }

const fieldVolumeType = "type"

var snapshotKind = kind{
	TypeInfo: cloud.TypeInfo{Type: cloud.TypeSnapshot}, referenced: true, filter: byName,
	collection: collection{feature: volumes.feature, path: "snapshots", one: "snapshot", many: "snapshots", record: func() record { return new(snapshotRecord) }},
}

type snapshotRecord struct {
	ID, Name, Status string
	Size             int32
}

func (s *snapshotRecord) resource(*Driver) *cloud.Resource {
	return &cloud.Resource{Type: cloud.TypeSnapshot, ID: s.ID, Name: s.Name, Status: s.Status}
}

func expandVolumes(e *expansion) {
	for _, volume := range e.objects.Volumes() {
		s := specPath{e, volume.Key.Object(), volume.Field}
		s.checkText(volume.Labelling, longestText, longestText)
		s.refuseAWS("aws", volume.AWS != nil)
		if len(volume.Tags) > 0 {
			s.at(fieldTags).refuse("Cinder's volumes have no tags; remove them")
		}
		if len(cloud.OrZero(volume.Snapshot).Tags) > 0 {
			s.at("snapshot").refuse("snapshots have no tags; select it by name or id")
		}
		if volume.Encrypted != nil {
			s.at("encrypted").refuse("Cinder encrypts by the volume's type; remove this, and choose a type that does as you want")
		}
		s.declare(volumes, cloud.Desired{Key: volume.Key, Type: cloud.TypeVolume, Ownership: volume.Ownership, Spec: func(v cloud.View) cloud.Spec {
			return e.volumeSpec(v, volume)
		}})
	}
}

func (e *expansion) volumeSpec(v cloud.View, volume cloud.Volume) cloud.Spec {
	offered := func(field, name, list string) string {
		if name == v.Live().Text(field) {
			return name
		}
		return checkOffered(v, field, name, list)
	}
	spec := cloud.Spec{Fields: append(labelFields(v, volume.Labelling, e.objects.CloudName(volume.Key)), compute.SizeField(v.Live(), volume.SizeGiB))}
	spec.Fields = append(spec.Fields, written(
		setting(fieldVolumeType, cloud.Refused, "volume_type", offered(fieldVolumeType, volume.Type, offeredVolumeTypes)),
		setting(fieldZone, cloud.Refused, "availability_zone", offered(fieldZone, volume.Zone, offeredVolumeZones)),
	)...)
	// What filled a volume may have been deleted since.
	switch {
	case v.Live() != nil:
	case volume.Snapshot != nil:
		snapshot := v.Resolve(cloud.TypeSnapshot, *volume.Snapshot)
		compute.CheckSourceFits(v, volume, snapshot, recordOf[snapshotRecord](snapshot).Size)
		spec.Fields = append(spec.Fields, setting("snapshot", cloud.NextCreation, "snapshot_id", cloud.IDOf(snapshot)))
	case volume.Image != nil:
		image := v.Resolve(cloud.TypeImage, *volume.Image)
		compute.CheckSourceFits(v, volume, image, int32(recordOf[imageRecord](image).leastDisk()))
		spec.Fields = append(spec.Fields, setting(fieldImage, cloud.NextCreation, "imageRef", cloud.IDOf(image)))
	}
	return spec
}

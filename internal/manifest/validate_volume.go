package manifest

import (
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func (c fieldCheck) volume(spec v1alpha1.VolumeOptions) {
	c.ownership(spec.Ownership)
	c.in("sizeGiB").atLeast(&spec.SizeGiB, 1)
	c.atMostOne(choice{"snapshot", spec.Snapshot != nil}, choice{"image", spec.Image != nil})
	c.in("snapshot").selector(spec.Snapshot)
	c.in("image").selector(spec.Image)
	c.in("aws.kmsKey").kmsKey(cloud.OrZero(spec.AWS).KMSKey, spec.Encrypted)
}

func (c fieldCheck) serverVolumes(spec v1alpha1.ServerTemplate) {
	seen := distinct{}
	device := func(at fieldCheck, name string) {
		if name != "" {
			seen.add(at.in("device"), "device "+name)
		}
	}
	for i, attachment := range spec.Volumes {
		at, volume := c.item("volumes", i), describe(cloud.KindVolume, attachment.Volume)
		if at.in("volume").reference(&attachment.Volume, cloud.KindVolume) && attachment.Volume.Ref != "" {
			at.in("volume").requireUnique("attached", volume, "Only one server can attach it")
		} else {
			seen.add(at.in("volume"), volume)
		}
		device(at, attachment.Device)
	}
	for i, volume := range spec.DataVolumes {
		at := c.item("dataVolumes", i)
		at.partName(volume.Name, seen)
		at.volume(volume.VolumeOptions)
		device(at, volume.Device)
	}
}

package aws

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const (
	fieldRootVolume = "rootVolume"
	fieldRetainRoot = "rootVolume.retain"
	fieldEBS        = "aws.rootVolume"
)

// span is zero for a setting that a volume type does not have.
type span struct{ least, most int32 }

// bootVolumeTypes holds EBS's limits for the types that an instance can boot from.
var bootVolumeTypes = map[types.VolumeType]struct {
	size, iops, throughput span
	iopsPerGiB             int64
}{
	types.VolumeTypeStandard: {size: span{1, 1024}},
	types.VolumeTypeGp2:      {size: span{1, 16384}},
	types.VolumeTypeGp3:      {size: span{1, 65536}, iops: span{gp3BaseIOPS, 80000}, throughput: span{125, 2000}, iopsPerGiB: 500},
	types.VolumeTypeIo1:      {size: span{4, 16384}, iops: span{100, 64000}, iopsPerGiB: 50},
	types.VolumeTypeIo2:      {size: span{4, 65536}, iops: span{100, 256000}, iopsPerGiB: 1000},
}

const (
	// gp3BaseIOPS is what a gp3 volume of any size has.
	gp3BaseIOPS = 3000
	// gp3IOPSPerMiB is how many IOPS each MiB/s of throughput needs.
	gp3IOPSPerMiB = 4
)

// rootMapping has no Ebs for an image whose root device is no volume.
func rootMapping(image types.Image) types.BlockDeviceMapping {
	for _, mapping := range image.BlockDeviceMappings {
		if cloud.OrZero(mapping.DeviceName) == cloud.OrZero(image.RootDeviceName) {
			return mapping
		}
	}
	return types.BlockDeviceMapping{DeviceName: image.RootDeviceName}
}

func ebsOptions(server *cloud.Server) v1alpha1.AWSRootVolume {
	return cloud.OrZero(cloud.OrZero(server.AWS).RootVolume)
}

// ebsField holds only what the manifest writes, so that a server from before a default changed does not differ.
func ebsField(server *cloud.Server) cloud.Field {
	var settings []string
	options := ebsOptions(server)
	if options.Encrypted != nil {
		settings = append(settings, fmt.Sprint("encrypted ", *options.Encrypted))
	}
	if options.KMSKey != "" {
		// An ARN may be longer than a tag's value.
		settings = append(settings, "key "+options.KMSKey[max(0, len(options.KMSKey)-128):])
	}
	if options.IOPS != nil {
		settings = append(settings, fmt.Sprint(*options.IOPS, " IOPS"))
	}
	if options.Throughput != nil {
		settings = append(settings, fmt.Sprint(*options.Throughput, " MiB/s"))
	}
	return recorded(atCreation(fieldEBS, strings.Join(settings, ", ")))
}

// rootDisk says what becomes of the volume in every launch, since some images would leave theirs behind.
func (f fit) rootDisk(image types.Image) []types.BlockDeviceMapping {
	mapping, root, options := rootMapping(image), cloud.OrZero(f.server.RootVolume), ebsOptions(f.server)
	if image.ImageId == nil || mapping.Ebs == nil && f.server.RootVolume == nil && options == (v1alpha1.AWSRootVolume{}) {
		return nil
	}
	inherited := cloud.OrZero(mapping.Ebs)
	volume := types.EbsBlockDevice{
		VolumeSize: inherited.VolumeSize, VolumeType: types.VolumeType(root.Type), DeleteOnTermination: new(!root.Retain),
		Iops: options.IOPS, Throughput: options.Throughput, KmsKeyId: optional(options.KMSKey),
	}
	if root.SizeGiB > 0 {
		volume.VolumeSize = &root.SizeGiB
	}
	if least := cloud.OrZero(inherited.VolumeSize); cloud.OrZero(volume.VolumeSize) < least {
		f.Refuse("image %s needs a root volume of at least %d GiB; raise rootVolume.sizeGiB", *image.ImageId, least)
	}
	// False is never sent, as EC2 refuses it for an image that is encrypted.
	if options.Encrypted == nil || *options.Encrypted {
		volume.Encrypted = new(true)
		if cloud.OrZero(f.info.EbsInfo).EncryptionSupport == types.EbsEncryptionSupportUnsupported {
			f.Refuse("%s cannot use an encrypted volume; set aws.rootVolume.encrypted: false, or use a newer instance type", f.flavor)
		}
	}
	f.checkVolume(volume, inherited)
	return []types.BlockDeviceMapping{{DeviceName: mapping.DeviceName, Ebs: &volume}}
}

// checkVolume holds what the launch asks for, over what the image has, to the limits of its type.
func (f fit) checkVolume(asked, inherited types.EbsBlockDevice) {
	volumeType, size, iops := cmp.Or(asked.VolumeType, inherited.VolumeType, types.VolumeTypeGp2), cloud.OrZero(asked.VolumeSize), cloud.OrZero(asked.Iops)
	limits, boots := bootVolumeTypes[volumeType]
	if !boots {
		f.Refuse("an instance cannot boot from a volume of type %q; set rootVolume.type to gp3, gp2, io1, io2 or standard", volumeType)
		return
	}
	within := func(field string, value *int32, s span) bool {
		switch {
		case value == nil:
		case s == span{}:
			f.Refuse("a volume of type %s takes no %s; remove it, or set rootVolume.type: gp3", volumeType, field)
		case *value < s.least || *value > s.most:
			f.Refuse("for a volume of type %s, %s is from %d to %d, not %d", volumeType, field, s.least, s.most, *value)
		default:
			return true
		}
		return false
	}
	within("rootVolume.sizeGiB", asked.VolumeSize, limits.size)
	included := int32(0)
	if volumeType == types.VolumeTypeGp3 {
		included = gp3BaseIOPS
	}
	if most := max(limits.iopsPerGiB*int64(size), int64(included)); within(fieldEBS+".iops", asked.Iops, limits.iops) && int64(iops) > most {
		f.Refuse("a volume of type %s with %d GiB has at most %d IOPS; lower %s.iops, or raise rootVolume.sizeGiB", volumeType, size, most, fieldEBS)
	}
	if iops == 0 && volumeType == inherited.VolumeType {
		iops = cloud.OrZero(inherited.Iops)
	}
	if iops = cmp.Or(iops, included); iops == 0 && limits.iops != (span{}) {
		f.Refuse("a volume of type %s needs %s.iops; set it", volumeType, fieldEBS)
	}
	if within(fieldEBS+".throughput", asked.Throughput, limits.throughput) && *asked.Throughput*gp3IOPSPerMiB > iops {
		f.Refuse("%d MiB/s needs at least %d IOPS; raise %s.iops", *asked.Throughput, *asked.Throughput*gp3IOPSPerMiB, fieldEBS)
	}
}

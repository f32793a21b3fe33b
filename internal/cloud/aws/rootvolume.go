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
	if volumeType := cmp.Or(volume.VolumeType, inherited.VolumeType, types.VolumeTypeGp2); volumeTypes[volumeType].boots {
		checkVolume(f, fieldRootVolume+".", fieldEBS+".", volume, inherited)
	} else {
		f.Refuse("an instance cannot boot from a volume of type %q; set rootVolume.type to gp3, gp2, io1, io2 or standard", volumeType)
	}
	return []types.BlockDeviceMapping{{DeviceName: mapping.DeviceName, Ebs: &volume}}
}

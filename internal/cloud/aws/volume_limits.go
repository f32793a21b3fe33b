package aws

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

// span is zero for a setting that a volume type does not have.
type span struct{ least, most int32 }

// volumeTypes holds EBS's limits.
var volumeTypes = map[types.VolumeType]struct {
	size, iops, throughput span
	iopsPerGiB             int64
	boots                  bool
}{
	types.VolumeTypeStandard: {boots: true, size: span{1, 1024}},
	types.VolumeTypeGp2:      {boots: true, size: span{1, 16384}},
	types.VolumeTypeGp3:      {boots: true, size: span{1, 65536}, iops: span{gp3BaseIOPS, 80000}, throughput: span{125, 2000}, iopsPerGiB: 500},
	types.VolumeTypeIo1:      {boots: true, size: span{4, 16384}, iops: span{100, 64000}, iopsPerGiB: 50},
	types.VolumeTypeIo2:      {boots: true, size: span{4, 65536}, iops: span{100, 256000}, iopsPerGiB: 1000},
	types.VolumeTypeSt1:      {size: span{125, 16384}},
	types.VolumeTypeSc1:      {size: span{125, 16384}},
}

const (
	// gp3BaseIOPS is what a gp3 volume of any size has.
	gp3BaseIOPS = 3000
	// gp3IOPSPerMiB is how many IOPS each MiB/s of throughput needs.
	gp3IOPSPerMiB = 4
)

// checkVolume holds what is asked for, over what an image has, to the limits of its type. The paths lead to the spec's size and options.
func checkVolume(v cloud.View, path, optionsPath string, asked, inherited types.EbsBlockDevice) {
	volumeType, size, iops := cmp.Or(asked.VolumeType, inherited.VolumeType, types.VolumeTypeGp2), cloud.OrZero(asked.VolumeSize), cloud.OrZero(asked.Iops)
	limits := volumeTypes[volumeType]
	within := func(field string, value *int32, s span) bool {
		switch {
		case value == nil:
		case s == span{}:
			v.Refuse("a volume of type %s takes no %s; remove it, or set %stype: gp3", volumeType, field, path)
		case *value < s.least || *value > s.most:
			v.Refuse("for a volume of type %s, %s is from %d to %d, not %d", volumeType, field, s.least, s.most, *value)
		default:
			return true
		}
		return false
	}
	within(path+"sizeGiB", asked.VolumeSize, limits.size)
	included := int32(0)
	if volumeType == types.VolumeTypeGp3 {
		included = gp3BaseIOPS
	}
	if most := max(limits.iopsPerGiB*int64(size), int64(included)); within(optionsPath+"iops", asked.Iops, limits.iops) && int64(iops) > most {
		v.Refuse("a volume of type %s with %d GiB has at most %d IOPS; lower %siops, or raise %ssizeGiB", volumeType, size, most, optionsPath, path)
	}
	if iops == 0 && volumeType == inherited.VolumeType {
		iops = cloud.OrZero(inherited.Iops)
	}
	if iops = cmp.Or(iops, included); iops == 0 && limits.iops != (span{}) {
		v.Refuse("a volume of type %s needs %siops; set it", volumeType, optionsPath)
	}
	if within(optionsPath+"throughput", asked.Throughput, limits.throughput) && *asked.Throughput*gp3IOPSPerMiB > iops {
		v.Refuse("%d MiB/s needs at least %d IOPS; raise %siops", *asked.Throughput, *asked.Throughput*gp3IOPSPerMiB, optionsPath)
	}
}

package compute

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/berth/berth/internal/cloud"
)

// FieldSize is a volume's size in GiB.
const FieldSize = "sizeGiB"

// SizeField extends a volume, and refuses to shrink one.
func SizeField(live *cloud.Resource, size int32) cloud.Field {
	field := cloud.Field{Name: FieldSize, Value: strconv.Itoa(int(size)), Change: cloud.InPlace, Native: size}
	if has, _ := strconv.Atoi(cloud.OrZero(live).Fields[FieldSize]); has > int(size) {
		field.Change = cloud.Refused
	}
	return field
}

// CheckSourceFits refuses a new volume that is smaller than what is to fill it.
func CheckSourceFits(v cloud.View, volume cloud.Volume, source *cloud.Resource, needs int32) {
	if volume.SizeGiB < needs {
		v.Refuse("%s %s needs a volume of at least %d GiB; raise sizeGiB", source.Type, cmp.Or(source.Name, source.ID), needs)
	}
}

// Attachment is a volume that a server must have.
type Attachment struct {
	*cloud.Resource
	Device string
}

// Attachments returns a server's volumes, and refuses one that is in use elsewhere. Has holds the IDs of those that it has now.
func Attachments(v cloud.View, server *cloud.Server, has []string) []Attachment {
	var all []Attachment
	for _, spec := range server.Volumes {
		if slices.Contains(has, spec.Volume.ID) {
			all = append(all, Attachment{&cloud.Resource{ID: spec.Volume.ID}, spec.Device})
		} else {
			all = append(all, Attachment{v.Resolve(cloud.TypeVolume, spec.Volume), spec.Device})
		}
	}
	for _, spec := range server.DataVolumes {
		all = append(all, Attachment{v.Need(server.VolumeKey(spec)), spec.Device})
	}
	for _, volume := range all {
		if !slices.Contains(has, volume.ID) {
			checkFree(v, server, volume.Resource)
		}
	}
	return all
}

func checkFree(v cloud.View, server *cloud.Server, volume *cloud.Resource) {
	if volume.State == cloud.Pending {
		v.Wait("waiting for %s, which is %s", v.Describe(volume), volume.Status)
	}
	own := []*cloud.Resource{v.Live(), v.Replacing(), v.Existing(server.Key)}
	if volume.AttachedTo == "" || volume.MultiAttach || slices.ContainsFunc(own, func(r *cloud.Resource) bool { return r != nil && r.ID == volume.AttachedTo }) {
		return
	}
	// What was read of the volume may be from before its last server went.
	holders, _ := v.Find(cloud.Selector{Type: cloud.TypeServer, ID: volume.AttachedTo})
	for _, holder := range holders {
		if holder.State == cloud.Deleting || v.Leaving(holder.ID) || v.Owns(holder) && v.Manifest().Has(holder.Mark.Key) && slices.Contains(holder.Attached, volume.ID) {
			v.Wait("waiting for %s to let go of %s", v.Describe(holder), v.Describe(volume))
		} else {
			v.Refuse("%s is in use by %s; detach it there", v.Describe(volume), v.Describe(holder))
		}
	}
}

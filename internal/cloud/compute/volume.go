package compute

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// FieldSize is a volume's size in GiB.
const FieldSize = "sizeGiB"

// SizeField extends a volume, and refuses to shrink one.
func SizeField(live *cloud.Resource, size int32) cloud.Field {
	field := cloud.Field{Name: FieldSize, Value: cloud.ValueOf(size), Change: cloud.InPlace, Native: size}
	if has, _ := strconv.Atoi(live.Text(FieldSize)); has > int(size) {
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
	// A server lets go before it waits, or two that swap their volumes would wait for each other.
	letsGo := len(cloud.Without(cloud.OrZero(v.Live()).Attached, cloud.Each(all, func(a Attachment) string { return a.ID }))) > 0
	return slices.DeleteFunc(all, func(volume Attachment) bool {
		if slices.Contains(has, volume.ID) {
			return false
		}
		wait := checkFree(v, server, volume.Resource)
		if wait != "" && !letsGo {
			v.Wait("waiting for %s, which is %s", v.Describe(volume.Resource), wait)
		}
		return wait != ""
	})
}

// checkFree refuses a volume that another server keeps, and says why one that will be free is not yet.
func checkFree(v cloud.View, server *cloud.Server, volume *cloud.Resource) (wait string) {
	if volume.State == cloud.Pending {
		return "yet to " + cmp.Or(volume.Doing, "come up")
	}
	own := []*cloud.Resource{v.Live(), v.Replacing(), v.Existing(server.Key)}
	if volume.AttachedTo == "" || volume.MultiAttach || slices.ContainsFunc(own, func(r *cloud.Resource) bool { return r != nil && r.ID == volume.AttachedTo }) {
		return ""
	}
	// What was read of the volume may be from before its last server went.
	holders, _ := v.Find(cloud.Selector{Type: cloud.TypeServer, ID: volume.AttachedTo})
	for _, holder := range holders {
		if holder.State == cloud.Deleting || v.Leaving(holder.ID) || drops(v, holder, volume) {
			return "yet to leave " + v.Describe(holder)
		}
		v.Refuse("%s is in use by %s; detach it there", v.Describe(volume), v.Describe(holder))
	}
	return ""
}

// drops reports whether the holder is one of the manifest's servers, and is to be rid of a volume that Berth gave it.
func drops(v cloud.View, holder, volume *cloud.Resource) bool {
	if !v.Owns(holder) || !slices.Contains(holder.Attached, volume.ID) {
		return false
	}
	server := v.Manifest().Server(holder.Mark.Key.Name())
	is := func(key cloud.Key) bool { return cloud.OrZero(v.Existing(key)).ID == volume.ID }
	return server != nil && !slices.ContainsFunc(server.DataVolumes, func(own v1alpha1.DataVolume) bool { return is(server.VolumeKey(own)) }) &&
		!slices.ContainsFunc(server.Volumes, func(a v1alpha1.VolumeAttachment) bool {
			return is(cloud.KindVolume.Key(a.Volume.Ref)) || a.Volume.Ref == "" && cloud.Select(cloud.TypeVolume, a.Volume).Matches(volume)
		})
}

package aws

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// rootPendingTag is on an instance from its launch until its retained root volume has the mark. A launch
// can only tag all of its volumes alike, and does not know their IDs. It is part of the stored format.
const rootPendingTag = "berth.dev/root-volume-pending"

func rootVolumeFields(v cloud.View, root *v1alpha1.RootVolume) []cloud.Field {
	if root == nil {
		if live := v.Live(); live != nil && live.Text(fieldRootVolume) == "" {
			// Berth did not launch it.
			return nil
		}
		size := recorded(replacing(fieldRootVolume, "as the image has it"))
		size.Default = true
		return []cloud.Field{size}
	}
	retain := inPlace(fieldRetainRoot, root.Retain, root.Retain)
	retain.Default, retain.First = !root.Retain, root.Retain
	return append(rootSizeFields(v, root), retain)
}

// rootSizeFields goes by what Berth last asked for, so that growing the volume by hand is no difference.
func rootSizeFields(v cloud.View, root *v1alpha1.RootVolume) []cloud.Field {
	anew, live := recorded(replacing(fieldRootVolume, strings.TrimSpace(fmt.Sprintf("%d GiB %s", root.SizeGiB, root.Type)))), v.Live()
	if live == nil || live.Fields[fieldRootVolume].Equal(anew.Value) || rawOf[types.Instance](live).RootDeviceType == types.DeviceTypeInstanceStore {
		return []cloud.Field{anew}
	}
	had := live.Text(fieldRootVolume)
	hadSize, hadType, _ := strings.Cut(had, " GiB")
	asked, _ := strconv.ParseInt(hadSize, 10, 32)
	volume, known := findRootVolume(v, live)
	size := cloud.OrZero(volume.Size)
	field := inPlace(fieldRootVolume, anew.Value, root.SizeGiB)
	switch field.OrReplace = true; {
	case known && !slices.Contains([]string{"", string(volume.VolumeType), strings.TrimSpace(hadType)}, root.Type):
		field = anew
	case had == "" && (!known || size >= root.SizeGiB):
		// Berth did not launch it, and it will do.
		return nil
	case !known:
		v.Wait("waiting for EC2 to show the root volume of %s", live.Ref())
	case root.SizeGiB < min(size, cmp.Or(int32(asked), size)):
		field.Impossible = "a volume cannot shrink"
	case root.SizeGiB <= size:
	case volume.VolumeType == types.VolumeTypeStandard:
		field.Impossible = "EBS does not extend a volume of type standard"
	case root.SizeGiB > volumeTypes[volume.VolumeType].size.most:
		field.Impossible = fmt.Sprintf("a volume of type %s has at most %d GiB", volume.VolumeType, volumeTypes[volume.VolumeType].size.most)
	}
	return []cloud.Field{field}
}

func rootID(server *cloud.Resource) string {
	return cloud.OrZero(rootOf(rawOf[types.Instance](server)).VolumeId)
}

func findRootVolume(v cloud.View, server *cloud.Resource) (volume types.Volume, known bool) {
	if id := rootID(server); id != "" {
		if found, _ := v.Find(cloud.Selector{Type: cloud.TypeVolume, ID: id}); len(found) == 1 {
			return rawOf[types.Volume](found[0]), true
		}
	}
	return volume, false
}

// keepsRoot goes by the launch while an instance does not show its disks yet.
func keepsRoot(instance types.Instance, t tags) bool {
	if goes := rootOf(instance).DeleteOnTermination; goes != nil {
		return !*goes
	}
	return t[rootPendingTag] != ""
}

func retainRootValue(instance types.Instance, t tags) cloud.Value {
	if t[rootPendingTag] != "" {
		return cloud.ValueOf(keepsRoot(instance, t)).WithStatus("not marked yet")
	}
	return cloud.ValueOf(keepsRoot(instance, t))
}

// setRetainRoot changes the mark first, so that a run that is cut short leaves a difference for the next to see.
func (d *Driver) setRetainRoot(ctx context.Context, live *cloud.Resource, keep bool) (_ *cloud.Resource, err error) {
	id := rootID(live)
	switch {
	case id == "":
		err = cloud.Errorf(cloud.Retry, "%s shows no root volume", live.Ref())
	case keep:
		err = d.markRoot(ctx, live)
	default:
		err = d.removeTags(ctx, id, markTag)
	}
	if err != nil {
		return nil, err
	}
	if live, err = d.setDeleteOnTermination(ctx, live, id, !keep); err != nil || tagsOf(live)[rootPendingTag] == "" {
		return live, err
	}
	return d.retagInstance(ctx, live, nil, rootPendingTag)
}

// markRoot names the volume in its mark, since tools copy tags to a snapshot and on to the volumes that are made from it.
func (d *Driver) markRoot(ctx context.Context, server *cloud.Resource) error {
	id := rootID(server)
	if id == "" || cloud.OrZero(server.Mark).Key == "" {
		return nil
	}
	mark := server.Mark.OfRootDisk()
	return d.addTags(ctx, id, tags{stackTag: mark.Stack, markTag: mark.Describe(id)})
}

// extendRoot records the size once the volume has it.
func (d *Driver) extendRoot(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	_, err := d.modifyVolume(ctx, rootID(live), ec2.ModifyVolumeInput{Size: new(field.Native.(int32))})
	return d.recordAfter(ctx, err, live, field)
}

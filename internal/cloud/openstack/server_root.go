package openstack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// rootPendingKey is metadata that says that the root volume's mark may not be as its retain calls for. It is part of the stored format.
const rootPendingKey = "berth.root-volume-pending"

func rootText(root *v1alpha1.RootVolume) string {
	if root == nil {
		return ""
	}
	return strings.TrimSpace(fmt.Sprintf("%d GiB %s", root.SizeGiB, root.Type))
}

// recordedRoot reads rootText back, and returns nil for a server without such a record.
func recordedRoot(server *cloud.Resource) *v1alpha1.RootVolume {
	text, volumeType, _ := strings.Cut(server.Text(fieldRootVolume), " GiB")
	size, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return nil
	}
	return &v1alpha1.RootVolume{SizeGiB: int32(size), Type: strings.TrimSpace(volumeType)}
}

// rootField extends the volume if only its size differs.
func rootField(live *cloud.Resource, root *v1alpha1.RootVolume) cloud.Field {
	field := cloud.Field{Name: fieldRootVolume, Value: cloud.ValueOf(rootText(root)), Change: cloud.Replace, Native: root}
	if had := recordedRoot(live); had != nil && root != nil && had.Type == root.Type {
		if field.Change, field.OrReplace = cloud.InPlace, true; root.SizeGiB < had.SizeGiB {
			field.Impossible = "a volume cannot shrink"
		}
	}
	return field
}

// mayBeRoot is false for a volume that Berth attached.
func (s *serverRecord) mayBeRoot(volume string) bool {
	return s.Metadata[volumeRecordPrefix+volume] == ""
}

// keepsRoot goes by the record only where the attachments disagree, as Nova does not say which is the root.
func (s *serverRecord) keepsRoot() bool {
	going, staying := 0, 0
	for _, volume := range s.Volumes {
		if volume.GoesWithIt {
			going++
		} else if s.mayBeRoot(volume.ID) {
			staying++
		}
	}
	switch {
	case s.imageID() != "":
		return false
	case s.Status == statusBuild || (going > 0) == (staying > 0):
		return s.Metadata[creationRecords[fieldKeepRoot]] == "true"
	}
	return going == 0
}

func (s *serverRecord) keepRootValue() cloud.Value {
	if s.Metadata[rootPendingKey] != "" {
		return cloud.ValueOf(s.keepsRoot()).WithStatus("being changed")
	}
	return cloud.ValueOf(s.keepsRoot())
}

// keepRootFields is left out for a server that has no root volume to keep.
func keepRootFields(live *cloud.Resource, root *v1alpha1.RootVolume) []cloud.Field {
	if root == nil || recordOf[serverRecord](live).imageID() != "" {
		return nil
	}
	return []cloud.Field{{Name: fieldKeepRoot, Value: cloud.ValueOf(root.Retain), Change: cloud.InPlace, Default: !root.Retain, First: root.Retain, Native: root.Retain}}
}

// rootID returns "" for a server that failed before it had a root volume.
func (d *Driver) rootID(ctx context.Context, server *cloud.Resource) (string, error) {
	all, err := d.attachments(ctx, server.ID)
	if i := slices.IndexFunc(all, func(a volumeAttachment) bool { return recordOf[serverRecord](server).mayBeRoot(a.ID) }); i >= 0 {
		return all[i].ID, nil
	}
	return "", err
}

func (d *Driver) rootVolume(ctx context.Context, server *cloud.Resource) (*cloud.Resource, error) {
	id, err := d.rootID(ctx, server)
	if id == "" {
		return nil, cmp.Or(err, cloud.Errorf(cloud.Stale, "%s has no root volume", server.Ref()))
	}
	return d.readSettled(ctx, id)
}

// setKeepRoot says that it has begun, so that a run that is cut short leaves a difference for the next to see.
func (d *Driver) setKeepRoot(ctx context.Context, server *cloud.Resource, keep bool) error {
	root, err := d.rootVolume(ctx, server)
	if err != nil {
		return err
	}
	var mark *cloud.Mark
	if keep && hasKey(server.Mark) {
		mark = server.Mark.OfRootDisk()
	}
	if err := d.addMetadata(ctx, server, map[string]string{rootPendingKey: "true", creationRecords[fieldKeepRoot]: strconv.FormatBool(keep)}); err != nil {
		return err
	}
	if err := d.setDeleteOnTermination(ctx, server, root.ID, !keep); err != nil {
		return err
	}
	if err := d.markVolume(ctx, root, mark); err != nil {
		return err
	}
	return d.removeMetadata(ctx, server.ID, rootPendingKey)
}

// markKeptRoot makes sure that a root volume that outlives its server can be found.
func (d *Driver) markKeptRoot(ctx context.Context, server *cloud.Resource) error {
	if !server.KeepsDisk || !hasKey(server.Mark) {
		return nil
	}
	id, err := d.rootID(ctx, server)
	if id == "" {
		return err
	}
	root, err := d.read(ctx, volumes, id)
	if err != nil {
		return ignoreNotFound(err)
	}
	return d.markVolume(ctx, root, server.Mark.OfRootDisk())
}

// extendRoot records the size once the volume has it.
func (d *Driver) extendRoot(ctx context.Context, server *cloud.Resource, wanted *v1alpha1.RootVolume) error {
	root, err := d.rootVolume(ctx, server)
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(root.Status, "error"):
		return cloud.Errorf(cloud.Blocked, "%s is in state %s", root.Ref(), root.Status)
	case recordOf[volumeRecord](root).Size >= wanted.SizeGiB:
		return d.addMetadata(ctx, server, map[string]string{creationRecords[fieldRootVolume]: rootText(wanted)})
	}
	return cmp.Or(d.extendVolume(ctx, root.ID, wanted.SizeGiB), cloud.Errorf(cloud.Retry, "%s is being extended", root.Ref()))
}

package openstack

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/compute"
)

const (
	// volumeRecordPrefix and a volume's ID are a metadata key that says that Berth attached it, or that the manifest has listed it.
	// It is part of the stored format.
	volumeRecordPrefix = "berth.volume."
	volumeAttached     = "attached"
	volumeAttaching    = "attaching"

	fieldVolumes       = "volumes"
	fieldVolumeRecords = "record of the volumes"
)

type volumeAttachment struct {
	ID     string `json:"volumeId"`
	Device string `json:"device,omitempty"`
}

// volumesField asks for the root volume and those that others attached too, since they stay.
func volumesField(v cloud.View, server *cloud.Server) cloud.Field {
	rec := recordOf[serverRecord](v.Live())
	all := cloud.Each(cloud.Without(rec.volumeIDs(), cloud.OrZero(v.Live()).Attached), cloud.ValueOf)
	wanted := []volumeAttachment{}
	for _, volume := range compute.Attachments(v, server, rec.volumeIDs()) {
		// A record on the root would have it taken for a data volume.
		if all = append(all, cloud.IDOf(volume.Resource)); !isRootVolume(v, volume.ID) {
			wanted = append(wanted, volumeAttachment{volume.ID, volume.Device})
		}
	}
	return cloud.Field{Name: fieldVolumes, Value: cloud.Set(all...), Change: cloud.InPlace, Native: wanted}
}

// volumeRecordFields makes Berth's own of the listed volumes that were attached by hand, so that they are detached once dropped.
func volumeRecordFields(v cloud.View, spec cloud.Spec) []cloud.Field {
	rec, records := recordOf[serverRecord](v.Live()), map[string]string{}
	wanted, _ := nativeOf[[]volumeAttachment](spec.Fields, fieldVolumes)
	for _, volume := range wanted {
		if slices.Contains(rec.volumeIDs(), volume.ID) && !slices.Contains(v.Live().Attached, volume.ID) {
			records[volumeRecordPrefix+volume.ID] = volumeAttached
		}
	}
	if len(records) == 0 {
		return nil
	}
	return []cloud.Field{{Name: fieldVolumeRecords, Value: cloud.Set(slices.Collect(maps.Keys(records))...), Change: cloud.InPlace, Quiet: true, Native: records}}
}

// isRootVolume reports whether a listed volume is the one that the live server boots from. Only Nova's attachments tell which that is.
func isRootVolume(v cloud.View, id string) bool {
	rec := recordOf[serverRecord](v.Live())
	if rec.imageID() != "" || !slices.Contains(rec.volumeIDs(), id) || !rec.mayBeRoot(id) {
		return false
	}
	return !slices.Contains(findDataVolumes(v, v.Live()), id)
}

// adoptionRecords makes Berth's own of the volumes and metadata that the manifest gives a server that it adopts.
func adoptionRecords(spec cloud.Spec) map[string]string {
	records := map[string]string{}
	if metadata, _ := nativeOf[map[string]string](spec.Fields, fieldMetadata); len(metadata) > 0 {
		records[keyRecord] = withKeyRecord(metadata)[keyRecord]
	}
	volumes, _ := nativeOf[[]volumeAttachment](spec.Fields, fieldVolumes)
	for _, volume := range volumes {
		records[volumeRecordPrefix+volume.ID] = volumeAttached
	}
	return records
}

// volumesValue also shows the changes that Berth has begun. Nova carries them out after it has replied, and may fail to.
func (s *serverRecord) volumesValue() cloud.Value {
	ids := s.volumeIDs()
	values := cloud.Each(ids, cloud.ValueOf)
	for key, state := range s.Metadata {
		id, recorded := strings.CutPrefix(key, volumeRecordPrefix)
		switch i := slices.Index(ids, id); {
		case !recorded:
		case i < 0:
			values = append(values, cloud.ValueOf(id).WithStatus("not attached"))
		case state == volumeAttaching:
			values[i] = values[i].WithStatus(volumeAttaching)
		}
	}
	return cloud.Set(values...)
}

// setVolumes takes each volume one step further. Its record is written before it is attached, and removed once it is detached.
func (d *Driver) setVolumes(ctx context.Context, live *cloud.Resource, wanted []volumeAttachment) error {
	rec, records := recordOf[serverRecord](live), map[string]string{}
	attached := rec.volumeIDs()
	var missing []volumeAttachment
	for _, volume := range wanted {
		key := volumeRecordPrefix + volume.ID
		records[key] = volumeAttached
		if !slices.Contains(attached, volume.ID) {
			records[key], missing = volumeAttaching, append(missing, volume)
		} else if rec.Metadata[key] == volumeAttaching {
			if err := d.checkInUse(ctx, volume.ID); err != nil {
				return err
			}
		}
	}
	leaving := map[string]string{}
	for _, id := range attached {
		if key := volumeRecordPrefix + id; rec.Metadata[key] != "" && records[key] == "" {
			if err := d.checkInUse(ctx, id); err != nil {
				return err
			}
			if err := d.send(ctx, servers.at(http.MethodDelete, live.ID, "os-volume_attachments", id)); err != nil {
				return err
			}
			leaving[key] = rec.Metadata[key]
		}
	}
	maps.Copy(records, leaving)
	if err := d.setMetadata(ctx, live, records, func(key string) bool { return strings.HasPrefix(key, volumeRecordPrefix) }); err != nil {
		return err
	}
	for _, volume := range missing {
		if err := d.send(ctx, servers.at(http.MethodPost, live.ID, "os-volume_attachments").with(attributes{"volumeAttachment": volume})); err != nil {
			return err
		}
	}
	return nil
}

func (d *Driver) checkInUse(ctx context.Context, id string) error {
	volume, err := d.readSettled(ctx, id)
	if err == nil && volume.Status == volumeAvailable {
		return cloud.Errorf(cloud.Retry, "%s is %s", volume.Ref(), volume.Status)
	}
	return err
}

// attachments returns a server's volumes by device, so that a root volume comes first.
func (d *Driver) attachments(ctx context.Context, server string) ([]volumeAttachment, error) {
	var reply struct{ VolumeAttachments []volumeAttachment }
	r := servers.at(http.MethodGet, server, "os-volume_attachments")
	r.into = &reply
	if err := d.send(ctx, r); err != nil {
		return nil, err
	}
	slices.SortFunc(reply.VolumeAttachments, func(a, b volumeAttachment) int {
		return cmp.Or(cmp.Compare(len(cmp.Or(a.Device, a.ID)), len(cmp.Or(b.Device, b.ID))), cmp.Compare(a.Device, b.Device))
	})
	return reply.VolumeAttachments, nil
}

// dataVolumes returns the attachments that can be detached.
func (d *Driver) dataVolumes(ctx context.Context, server *cloud.Resource) ([]volumeAttachment, error) {
	rec := recordOf[serverRecord](server)
	roots := 0
	if rec.imageID() == "" {
		roots = 1
	}
	if len(rec.Volumes) <= roots {
		return nil, nil
	}
	all, err := d.attachments(ctx, server.ID)
	return all[min(roots, len(all)):], err
}

// setDeleteOnTermination needs Nova 2.85.
func (d *Driver) setDeleteOnTermination(ctx context.Context, server *cloud.Resource, volume string, goes bool) error {
	if slices.Contains(recordOf[serverRecord](server).Volumes, attachedVolume{volume, goes}) {
		return nil
	}
	r := servers.at(http.MethodPut, server.ID, "os-volume_attachments", volume)
	r.microversion = "2.85"
	return d.send(ctx, r.with(attributes{"volumeAttachment": attributes{"volumeId": volume, "delete_on_termination": goes}}))
}

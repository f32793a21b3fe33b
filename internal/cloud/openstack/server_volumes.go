package openstack

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const (
	// volumeRecordPrefix and a volume's ID are a metadata key that says that Berth attached it. It is part of the stored format.
	volumeRecordPrefix = "berth.volume."
	volumeAttached     = "attached"
	volumeAttaching    = "attaching"

	fieldVolumes = "volumes"
)

type volumeAttachment struct {
	ID     string `json:"volumeId"`
	Device string `json:"device,omitempty"`
}

// volumesField asks for the root volume and those that others attached too, since they stay.
func volumesField(v cloud.View, specs []v1alpha1.VolumeAttachment) cloud.Field {
	rec := recordOf[serverRecord](v.Live())
	all := slices.DeleteFunc(rec.volumeIDs(), func(id string) bool { return rec.Metadata[volumeRecordPrefix+id] != "" })
	wanted := cloud.Each(specs, func(spec v1alpha1.VolumeAttachment) volumeAttachment {
		id := spec.Volume.ID
		if id == "" {
			id = v.Resolve(typeVolume, spec.Volume).ID
		}
		all = append(all, id)
		return volumeAttachment{id, spec.Device}
	})
	return cloud.Field{Name: fieldVolumes, Value: cloud.Set(all...), Change: cloud.InPlace, Native: wanted}
}

// volumesText also shows the changes that Berth has begun. Nova carries them out after it has replied, and may fail to.
func (s *serverRecord) volumesText() string {
	ids := s.volumeIDs()
	for key, state := range s.Metadata {
		id, recorded := strings.CutPrefix(key, volumeRecordPrefix)
		switch i := slices.Index(ids, id); {
		case !recorded:
		case i < 0:
			ids = append(ids, id+" (not attached)")
		case state == volumeAttaching:
			ids[i] += " (attaching)"
		}
	}
	return cloud.Set(ids...)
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

// checkInUse asks Cinder, since Nova lists a volume from the start of its attach to the end of its detach.
func (d *Driver) checkInUse(ctx context.Context, id string) error {
	volume, err := d.read(ctx, volumeKind.collection, id)
	switch {
	case err != nil:
		return err
	case slices.Contains([]string{"reserved", "attaching", "detaching", "available"}, volume.Status):
		return cloud.Errorf(cloud.Retry, "%s is %s", volume.Ref(), volume.Status)
	}
	return nil
}

package openstack

import (
	"context"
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

	fieldVolumes = "volumes"
)

type volumeAttachment struct {
	ID     string `json:"volumeId"`
	Device string `json:"device,omitempty"`
}

// volumesField wants the root volume and those that others attached too, since they stay.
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

// setVolumes records a volume before it attaches it, and forgets it after it has asked to detach it.
func (d *Driver) setVolumes(ctx context.Context, live *cloud.Resource, wanted []volumeAttachment) error {
	rec, records := recordOf[serverRecord](live), map[string]string{}
	for _, volume := range wanted {
		records[volumeRecordPrefix+volume.ID] = volumeAttached
	}
	for _, id := range rec.volumeIDs() {
		if key := volumeRecordPrefix + id; rec.Metadata[key] != "" && records[key] == "" {
			if err := d.send(ctx, servers.at(http.MethodDelete, live.ID, "os-volume_attachments", id)); err != nil {
				return err
			}
		}
	}
	if err := d.setMetadata(ctx, live, records, func(key string) bool { return strings.HasPrefix(key, volumeRecordPrefix) }); err != nil {
		return err
	}
	for _, volume := range wanted {
		if !slices.Contains(rec.volumeIDs(), volume.ID) {
			if err := d.send(ctx, servers.at(http.MethodPost, live.ID, "os-volume_attachments").with(attributes{"volumeAttachment": volume})); err != nil {
				return err
			}
		}
	}
	return nil
}

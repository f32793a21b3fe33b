package openstack

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/berth/berth/internal/cloud"
)

// hostnameRecord is the metadata key for a hostname that is not the default. It is part of the stored format.
const hostnameRecord = "berth.made.hostname"

func (d *Driver) createServer(ctx context.Context, creation cloud.Creation) (*cloud.Resource, error) {
	spec, b := creation.Spec, creation.Spec.Native.(*boot)
	rec := newServerRecord(creation)
	server := creationAttributes(spec)
	maps.Copy(server, b.options)
	maps.Copy(server, attributes{
		"flavorRef": b.flavor.ID, "imageRef": rec.imageID(), "tags": rec.Tags, "metadata": rec.Metadata,
		"networks": cloud.Each(spec.Holds, func(port string) attributes { return attributes{"port": port} }),
	})
	if volumes, _ := nativeOf[[]volumeAttachment](spec.Fields, fieldVolumes); b.root != nil || len(volumes) > 0 {
		server["block_device_mapping_v2"] = b.devices(volumes)
	}
	if b.hostname != "" {
		server["hostname"] = b.hostname
	}
	body := attributes{"server": server}
	if b.group != "" {
		body["os:scheduler_hints"] = attributes{"group": b.group}
	}
	made, err := d.exchange(ctx, servers, request{service: nova, method: http.MethodPost, path: servers.path, body: body, microversion: "2." + strconv.Itoa(b.version)})
	if err != nil {
		return nil, err
	}
	// The reply has only the ID.
	rec.ID, rec.TenantID = made.ID, d.project.ID
	made = rec.resource(d)
	made.Native = rec
	return made, nil
}

// newServerRecord returns the server as Nova will report it while it builds.
func newServerRecord(creation cloud.Creation) *serverRecord {
	spec, b := creation.Spec, creation.Spec.Native.(*boot)
	tags, _ := nativeOf[[]string](spec.Fields, fieldTags)
	rec := &serverRecord{
		standard: standard{
			Name: spec.Text(fieldName), Description: spec.Text(fieldDescription), Status: statusBuild,
			Tags: slices.Compact(slices.Sorted(slices.Values(slices.Concat(tags, []string{cloud.StackTag(creation.Mark.Stack), ownerTag(creation.Mark)})))),
		},
		Made: timestamp(time.Now()), Launched: json.RawMessage("null"),
		Flavor: flavorRecord{OriginalName: b.flavor.Name}, Metadata: markMetadata(creation.Mark),
	}
	if b.root == nil {
		rec.Image.ID = b.image.ID
	} else if b.root.Retain {
		rec.Metadata[rootPendingKey] = "true"
	}
	for field, key := range creationRecords {
		if value := spec.Text(field); value != "" {
			rec.Metadata[key] = value
		}
	}
	if record := spec.Text(fieldWritten); record != "" {
		rec.Metadata[writtenKey] = record
	}
	if b.hostname != "" {
		rec.Metadata[hostnameRecord] = b.hostname
	}
	metadata, _ := nativeOf[map[string]string](spec.Fields, fieldMetadata)
	maps.Copy(rec.Metadata, withKeyRecord(metadata))
	volumes, _ := nativeOf[[]volumeAttachment](spec.Fields, fieldVolumes)
	for _, volume := range volumes {
		rec.Metadata[volumeRecordPrefix+volume.ID] = volumeAttached
		rec.Volumes = append(rec.Volumes, attachedVolume{ID: volume.ID})
	}
	return rec
}

func (b *boot) devices(volumes []volumeAttachment) []attributes {
	root := attributes{"boot_index": 0, "uuid": b.image.ID, "source_type": "image", "destination_type": "local", "delete_on_termination": true}
	if b.root != nil {
		root["destination_type"], root["volume_size"], root["delete_on_termination"] = "volume", b.root.SizeGiB, !b.root.Retain
		if b.root.Type != "" {
			root["volume_type"] = b.root.Type
		}
	}
	devices := []attributes{root}
	for _, volume := range volumes {
		device := attributes{"boot_index": -1, "uuid": volume.ID, "source_type": "volume", "destination_type": "volume", "delete_on_termination": false}
		if volume.Device != "" {
			device["device_name"] = volume.Device
		}
		devices = append(devices, device)
	}
	return devices
}

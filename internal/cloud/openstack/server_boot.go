package openstack

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
)

// volumeTypeVersion is the microversion that lets a root volume have a type.
const volumeTypeVersion = "2.67"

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
	body := attributes{"server": server}
	if b.group != "" {
		body["os:scheduler_hints"] = attributes{"group": b.group}
	}
	made, err := d.exchange(ctx, servers, request{service: nova, method: http.MethodPost, path: servers.path, body: body, microversion: b.microversion()})
	if err != nil {
		return nil, err
	}
	// The reply has only the ID.
	rec.ID, rec.TenantID = made.ID, d.project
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
			Name: spec.Field(fieldName).Value, Description: spec.Field(fieldDescription).Value, Status: statusBuild,
			Tags: slices.Compact(slices.Sorted(slices.Values(slices.Concat(tags, []string{cloud.StackTag(creation.Mark.Stack), ownerTag(creation.Mark)})))),
		},
		Made: timestamp(time.Now()), Launched: json.RawMessage("null"),
		Flavor: flavorRecord{OriginalName: b.flavor.Name}, Metadata: markMetadata(creation.Mark),
	}
	if b.root == nil {
		rec.Image = map[string]any{"id": b.image.ID}
	}
	for field, key := range creationRecords {
		if value := spec.Field(field).Value; value != "" {
			rec.Metadata[key] = value
		}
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

func (b *boot) microversion() string {
	if b.root != nil && b.root.Type != "" {
		return volumeTypeVersion
	}
	return ""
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

// CheckReplacement implements cloud.Driver.
func (d *Driver) CheckReplacement(ctx context.Context, live *cloud.Resource, spec cloud.Spec) error {
	b, ok := spec.Native.(*boot)
	if !ok {
		return nil
	}
	image, err := d.read(ctx, imageKind.collection, b.image.ID)
	if err != nil {
		return err
	}
	flavor, err := d.read(ctx, flavorKind.collection, b.flavor.ID)
	if err != nil {
		return err
	}
	needs, size := recordOf[imageRecord](image), recordOf[flavorRecord](flavor)
	disk := size.Disk
	if b.root != nil {
		disk = int(b.root.SizeGiB)
	}
	switch {
	case image.Status != "active":
		return cloud.Errorf(cloud.Blocked, "image %s is %s, not active; wait for it, or choose another", image.Name, image.Status)
	case needs.MinRAM > size.RAM || disk > 0 && needs.MinDisk > disk:
		return cloud.Errorf(cloud.Blocked, "image %s needs %d MiB of memory and %d GiB of disk; choose a larger flavor or rootVolume", image.Name, needs.MinRAM, needs.MinDisk)
	}
	if name, ok := b.options["key_name"].(string); ok {
		err := d.send(ctx, request{service: nova, method: http.MethodGet, path: "os-keypairs/" + url.PathEscape(name), about: name})
		if err != nil {
			return err
		}
	}
	return d.checkQuota(ctx, recordOf[serverRecord](live).Flavor, *size, b.microversion())
}

// checkQuota asks at the microversion that the creation will use, and so checks that too.
func (d *Driver) checkQuota(ctx context.Context, freed, needed flavorRecord, microversion string) error {
	var reply struct {
		Limits struct{ Absolute map[string]int }
	}
	if err := d.send(ctx, request{service: nova, method: http.MethodGet, path: "limits", into: &reply, microversion: microversion}); err != nil {
		return err
	}
	for _, quota := range []struct {
		name, limit, used string
		more              int
	}{
		{"instances", "maxTotalInstances", "totalInstancesUsed", 0},
		{"cores", "maxTotalCores", "totalCoresUsed", needed.VCPUs - freed.VCPUs},
		{"MiB of memory", "maxTotalRAMSize", "totalRAMUsed", needed.RAM - freed.RAM},
	} {
		limit, limited := reply.Limits.Absolute[quota.limit]
		if total := reply.Limits.Absolute[quota.used] + quota.more; limited && limit >= 0 && total > limit {
			return cloud.Errorf(cloud.Blocked, "the project would use %d %s, and its quota is %d; %s", total, quota.name, limit, quotaAdvice)
		}
	}
	return nil
}

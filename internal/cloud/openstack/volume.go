package openstack

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/compute"
)

func init() { register(&volumeKind) }

var volumes = collection{
	feature: feature{service: cinder}, path: "volumes", listPath: "volumes/detail", one: "volume", many: "volumes",
	record: func() record { return new(volumeRecord) },
}

var volumeKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: cloud.TypeVolume, SlowDelete: true},
	collection: volumes,
	expand:     expandVolumes,
	filter:     byName,
	list:       (*Driver).listVolumes,
	create:     (*Driver).createVolume,
	update:     (*Driver).updateVolume,
	setMark: func(d *Driver, ctx context.Context, live *cloud.Resource, mark *cloud.Mark) (*cloud.Resource, error) {
		return nil, d.markVolume(ctx, live, mark)
	},
}

// stackKey is the metadata that lets Cinder list a stack's volumes. It is part of the stored format.
const stackKey = "berth.stack"

const volumeAvailable = "available"

type volumeRecord struct {
	ID, Name, Description, Status string
	MultiAttach                   bool
	Zone                          string `json:"availability_zone"`
	Size                          int32
	Metadata                      map[string]string
	Type                          string    `json:"volume_type"`
	Created                       timestamp `json:"created_at"`
	Attachments                   []struct {
		Server string `json:"server_id"`
	}
	Image struct {
		ID string `json:"image_id"`
	} `json:"volume_image_metadata"`
	Updated timestamp `json:"updated_at"`
}

func (v *volumeRecord) resource(*Driver) *cloud.Resource {
	r := &cloud.Resource{
		Type: cloud.TypeVolume, ID: v.ID, Name: v.Name, Status: v.Status, Zone: v.Zone, Created: time.Time(v.Created), MultiAttach: v.MultiAttach,
		Fields: cloud.Fields{
			fieldName: cloud.ValueOf(v.Name), fieldDescription: cloud.ValueOf(v.Description),
			compute.FieldSize: cloud.ValueOf(v.Size), fieldVolumeType: cloud.ValueOf(v.Type), fieldZone: cloud.ValueOf(v.Zone),
		},
	}
	cloud.SetField(r, fieldWritten, v.Metadata[writtenKey])
	r.ReadVolumeMark(v.Metadata[markKey])
	for _, attachment := range v.Attachments {
		r.AttachedTo = attachment.Server
	}
	switch v.Status {
	case "deleting":
		r.State = cloud.Deleting
	case "creating", "downloading":
		r.State = cloud.Pending
	case "extending":
		r.State, r.Doing = cloud.Pending, "be extended"
	case "error", "error_deleting", "error_extending":
		r.State = cloud.Failed
	}
	return r
}

func (d *Driver) listVolumes(ctx context.Context, stack string) ([]*cloud.Resource, error) {
	var query url.Values
	if stack != "" {
		query = url.Values{"metadata": {fmt.Sprintf("{%q: %q}", stackKey, stack)}}
	}
	found, err := d.list(ctx, volumes, query)
	if statusOf(err) == http.StatusForbidden {
		return nil, fmt.Errorf("%w: %w", cloud.ErrListForbidden, err)
	}
	return slices.DeleteFunc(found, func(r *cloud.Resource) bool { return r.Mark == nil }), err
}

func (d *Driver) createVolume(ctx context.Context, creation cloud.Creation) (*cloud.Resource, error) {
	a := creationAttributes(creation.Spec)
	a["size"], a["metadata"] = creation.Spec.Field(compute.FieldSize).Native, attributes{markKey: creation.Mark.String(), stackKey: creation.Mark.Stack}
	return d.post(ctx, volumes, a)
}

func (d *Driver) updateVolume(ctx context.Context, live *cloud.Resource, changed []cloud.Field) (*cloud.Resource, error) {
	if record, differs := nativeOf[[]string](changed, fieldWritten); differs {
		return nil, d.relabelVolume(ctx, live, attributesOf(changed), strings.Join(record, ""))
	}
	if a := attributesOf(changed); len(a) > 0 {
		return d.put(ctx, volumes, live.ID, a)
	}
	size, _ := nativeOf[int32](changed, compute.FieldSize)
	volume, err := d.readSettled(ctx, live.ID)
	if err != nil || recordOf[volumeRecord](volume).Size >= size {
		return volume, err
	}
	return nil, d.extendVolume(ctx, live.ID, size)
}

// relabelVolume keeps both records while the labels change, so that none is ever set without one.
func (d *Driver) relabelVolume(ctx context.Context, live *cloud.Resource, labels attributes, record string) error {
	if len(labels) > 0 {
		if err := d.addVolumeMetadata(ctx, live, attributes{writtenKey: live.Text(fieldWritten) + record}); err != nil {
			return err
		}
		if _, err := d.put(ctx, volumes, live.ID, labels); err != nil {
			return err
		}
	}
	return d.addVolumeMetadata(ctx, live, attributes{writtenKey: record})
}

func (d *Driver) extendVolume(ctx context.Context, id string, size int32) error {
	r := volumes.at(http.MethodPost, id, "action").with(attributes{"os-extend": attributes{"new_size": size}})
	// Earlier versions extend only what is detached.
	r.microversion = "3.42"
	return d.send(ctx, r)
}

func (d *Driver) addVolumeMetadata(ctx context.Context, volume *cloud.Resource, metadata attributes) error {
	return d.send(ctx, volumes.at(http.MethodPost, volume.ID, "metadata").with(attributes{"metadata": metadata}))
}

// markVolume writes or removes its keys at once, since any alone would stay for ever.
func (d *Driver) markVolume(ctx context.Context, volume *cloud.Resource, mark *cloud.Mark) error {
	have := recordOf[volumeRecord](volume).Metadata
	if mark != nil {
		if volume.Mark != nil && !volume.MarkIncomplete && volume.Mark.Digest == mark.Digest && volume.Mark.Stack == mark.Stack && volume.Mark.Covers(*mark) {
			return nil
		}
		metadata := attributes{markKey: mark.Describe(volume.ID), stackKey: mark.Stack}
		// A volume that is adopted may have the record of the one that it is a copy of.
		if record := mark.Records[writtenKey]; volume.Mark == nil && record+have[writtenKey] != "" {
			metadata[writtenKey] = record
		}
		return d.addVolumeMetadata(ctx, volume, metadata)
	}
	if have[markKey]+have[stackKey] == "" {
		return nil
	}
	others := attributes{}
	for key, value := range have {
		if key != markKey && key != stackKey && key != writtenKey {
			others[key] = value
		}
	}
	return d.send(ctx, volumes.at(http.MethodPut, volume.ID, "metadata").with(attributes{"metadata": others}))
}

// readSettled reads a volume from Cinder, since Nova lists one from the start of its attach to the end of its detach.
func (d *Driver) readSettled(ctx context.Context, id string) (*cloud.Resource, error) {
	volume, err := d.read(ctx, volumes, id)
	if err == nil && (volume.Status == "reserved" || strings.HasSuffix(volume.Status, "ing") && !strings.HasPrefix(volume.Status, "error")) {
		return nil, cloud.Errorf(cloud.Retry, "%s is %s", volume.Ref(), volume.Status)
	}
	return volume, err
}

// attachIfFree attaches a volume that nobody has, and reports whether it began to.
func (d *Driver) attachIfFree(ctx context.Context, server string, attachment volumeAttachment) (bool, error) {
	volume, err := d.readSettled(ctx, attachment.ID)
	if err != nil || volume.Status != volumeAvailable {
		return false, ignoreNotFound(err)
	}
	return true, d.send(ctx, servers.at(http.MethodPost, server, "os-volume_attachments").with(attributes{"volumeAttachment": attachment}))
}

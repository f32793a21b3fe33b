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
)

func init() { register(&volumeKind) }

var volumes = collection{
	feature: feature{service: cinder}, path: "volumes", listPath: "volumes/detail", one: "volume", many: "volumes",
	record: func() record { return new(volumeRecord) },
}

// Volumes are selected, and never made. The only ones with a mark are retained root volumes.
// Nothing keeps such a mark up to date while its server runs, so it has no manager or protection.
var volumeKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: cloud.TypeVolume, FixedMark: true, SlowDelete: true},
	collection: volumes,
	filter:     byName,
	list:       (*Driver).listVolumes,
	setMark: func(d *Driver, ctx context.Context, live *cloud.Resource, mark *cloud.Mark) (*cloud.Resource, error) {
		return nil, d.markVolume(ctx, live, mark)
	},
}

// stackKey is the metadata that lets Cinder list a stack's volumes. It is part of the stored format.
const stackKey = "berth.stack"

const volumeAvailable = "available"

type volumeRecord struct {
	ID, Name, Status string
	Size             int32
	Metadata         map[string]string
	Type             string    `json:"volume_type"`
	Created          timestamp `json:"created_at"`
	Attachments      []struct {
		Server string `json:"server_id"`
	}
	Image struct {
		ID string `json:"image_id"`
	} `json:"volume_image_metadata"`
	Updated timestamp `json:"updated_at"`
}

func (v *volumeRecord) resource(*Driver) *cloud.Resource {
	r := &cloud.Resource{Type: cloud.TypeVolume, ID: v.ID, Name: v.Name, Status: v.Status, Created: time.Time(v.Created)}
	// A volume that is made from another's snapshot inherits its metadata, so the mark names its own.
	if mark, id := cloud.ParseMark(v.Metadata[markKey]); mark != nil && (id == v.ID || mark.Version != cloud.MarkVersion) {
		r.Mark, mark.Manager = mark, ""
	}
	for _, attachment := range v.Attachments {
		r.AttachedTo = attachment.Server
	}
	if v.Status == "deleting" {
		r.State = cloud.Deleting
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

// markVolume writes or removes both keys at once, since either alone would stay for ever.
func (d *Driver) markVolume(ctx context.Context, volume *cloud.Resource, mark *cloud.Mark) error {
	have := recordOf[volumeRecord](volume).Metadata
	if mark != nil {
		if volume.Mark != nil && volume.Mark.Digest == mark.Digest && volume.Mark.Stack == mark.Stack {
			return nil
		}
		metadata := attributes{markKey: mark.Describe(volume.ID), stackKey: mark.Stack}
		return d.send(ctx, volumes.at(http.MethodPost, volume.ID, "metadata").with(attributes{"metadata": metadata}))
	}
	if have[markKey]+have[stackKey] == "" {
		return nil
	}
	others := attributes{}
	for key, value := range have {
		if key != markKey && key != stackKey {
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

package openstack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// movePrefix, a type, a dot and an ID are a tag on a port: the next server to have the port is to get that too.
// It is part of the stored format.
const movePrefix = "berth.move."

func init() { register(&dataVolumesKind) }

// This kind is only the way to ask which of a server's volumes are not its root.
var dataVolumesKind = kind{
	TypeInfo: cloud.TypeInfo{Type: typeDataVolumes}, collection: servers, referenced: true,
	get: func(d *Driver, ctx context.Context, id string) (*cloud.Resource, error) {
		all, err := d.attachments(ctx, id)
		ids := cloud.Each(all[min(1, len(all)):], func(a volumeAttachment) string { return a.ID })
		return &cloud.Resource{Type: typeDataVolumes, ID: id, Native: &ids}, err
	},
}

const typeDataVolumes cloud.Type = "data volumes of a server"

// findDataVolumes returns the IDs of the volumes of a server that boots from one, without that one.
func findDataVolumes(v cloud.View, server *cloud.Resource) []string {
	found, _ := v.Find(cloud.Selector{Type: typeDataVolumes, ID: server.ID})
	return *recordOf[[]string](cmp.Or(found...))
}

// volumesToMove names the volumes that were attached to a server by hand, and that its successor's spec lacks.
func volumesToMove(v cloud.View, old *cloud.Resource, spec *cloud.Spec) []string {
	rec := recordOf[serverRecord](old)
	ids := rec.volumeIDs()
	if rec.imageID() == "" && len(ids) > 1 {
		ids = findDataVolumes(v, old)
	} else if rec.imageID() == "" {
		return nil
	}
	wanted, _ := nativeOf[[]volumeAttachment](spec.Fields, fieldVolumes)
	var moves []string
	for _, id := range slices.Sorted(slices.Values(ids)) {
		if rec.Metadata[volumeRecordPrefix+id] == "" && !slices.ContainsFunc(wanted, func(a volumeAttachment) bool { return a.ID == id }) {
			moves = append(moves, string(cloud.TypeVolume)+" "+id)
		}
	}
	return moves
}

func moveTag(move string) string { return movePrefix + strings.Replace(move, " ", ".", 1) }

func moveTags(tags []string) []string { return withPrefix(tags, movePrefix) }

func withPrefix(tags []string, prefix string) []string {
	found := cloud.Where(tags, func(tag string) bool { return strings.HasPrefix(tag, prefix) })
	slices.Sort(found)
	return found
}

func movesIn(tags []string) []string {
	return cloud.Each(moveTags(tags), func(tag string) string { return strings.Replace(strings.TrimPrefix(tag, movePrefix), ".", " ", 1) })
}

// NoteMoves implements cloud.Mover.
func (d *Driver) NoteMoves(ctx context.Context, server, port *cloud.Resource, spec cloud.Spec) (*cloud.Resource, error) {
	for _, move := range spec.Moves {
		if id, isVolume := strings.CutPrefix(move, string(cloud.TypeVolume)+" "); isVolume {
			if err := d.setDeleteOnTermination(ctx, server, id, false); err != nil {
				return nil, err
			}
		}
	}
	_, err := d.swapTags(ctx, ports, port.ID, port.Tags, nil, cloud.Each(spec.Moves, moveTag))
	return nil, err
}

// Move implements cloud.Mover. A volume's tag stays until the volume is in use, since its attach may yet fail.
func (d *Driver) Move(ctx context.Context, server, port *cloud.Resource) (*cloud.Resource, error) {
	for _, move := range port.Moves {
		if err := d.moveOne(ctx, server, move); err != nil && cloud.ClassOf(err) == cloud.Blocked {
			return nil, fmt.Errorf("%w. To leave %s detached, remove the tag %s from %s", err, move, moveTag(move), port.Ref())
		} else if err != nil {
			return nil, err
		}
	}
	_, err := d.swapTags(ctx, ports, port.ID, port.Tags, moveTags(port.Tags), nil)
	return nil, err
}

// moveOne is done with what has gone, or what somebody else has taken meanwhile.
func (d *Driver) moveOne(ctx context.Context, server *cloud.Resource, move string) error {
	t, id, _ := strings.Cut(move, " ")
	if cloud.Type(t) == cloud.TypeVolume {
		if attaching, err := d.attachIfFree(ctx, server.ID, volumeAttachment{ID: id}); !attaching || err != nil {
			return err
		}
		return cloud.Errorf(cloud.Retry, "%s is being attached", move)
	}
	moving, err := d.read(ctx, ports, id)
	if err == nil && recordOf[portRecord](moving).DeviceID == "" {
		err = d.Attach(ctx, server, moving)
	}
	return ignoreNotFound(err)
}

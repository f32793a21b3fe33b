package openstack

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// The metadata of a server that stands by. It is part of the stored format.
const (
	// standbyKey holds the status that the server had.
	standbyKey          = "berth.standby"
	standbyPortPrefix   = "berth.standby.port."
	standbyVolumePrefix = "berth.standby.volume."

	// mostServerMetadata is Nova's default quota.
	mostServerMetadata = 128
)

func (s *serverRecord) standbyKeys(prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Metadata)), func(key string) bool { return !strings.HasPrefix(key, prefix) })
}

func (s *serverRecord) standbyVolumes() []volumeAttachment {
	return cloud.Each(s.standbyKeys(standbyVolumePrefix), func(key string) volumeAttachment {
		return volumeAttachment{ID: s.Metadata[key]}
	})
}

func (s *serverRecord) standby() *cloud.Standby {
	if s.Metadata[standbyKey] == "" {
		return nil
	}
	attached := func(v volumeAttachment) bool { return slices.Contains(s.volumeIDs(), v.ID) }
	return &cloud.Standby{
		Ports: cloud.Each(s.standbyKeys(standbyPortPrefix), func(key string) string { return s.Metadata[key] }),
		Ran:   s.Metadata[standbyKey] != statusStopped,
		// When it deletes a server, Nova unbinds every port that it still shows, whoever has it by then.
		Bare: len(s.Addresses) == 0 && !slices.ContainsFunc(s.standbyVolumes(), attached),
	}
}

// StandBy implements cloud.Keeper.
func (d *Driver) StandBy(ctx context.Context, server *cloud.Resource, ports []string) error {
	rec := recordOf[serverRecord](server)
	if server.Standby == nil || len(cloud.Without(ports, server.Standby.Ports)) > 0 {
		return d.recordStandby(ctx, server, ports)
	}
	if !server.Down {
		return d.act(ctx, server, "os-stop", nil)
	}
	for _, volume := range rec.standbyVolumes() {
		if slices.Contains(rec.volumeIDs(), volume.ID) {
			if err := d.checkInUse(ctx, volume.ID); err != nil {
				return err
			}
			return d.send(ctx, servers.at(http.MethodDelete, server.ID, "os-volume_attachments", volume.ID))
		}
	}
	// What was read of it may be from before its last port was detached.
	fresh, err := d.read(ctx, servers, server.ID)
	if err == nil && !cloud.OrZero(fresh.Standby).Bare {
		return cloud.Errorf(cloud.Retry, "%s still shows a port", server.Ref())
	}
	return err
}

func (d *Driver) recordStandby(ctx context.Context, server *cloud.Resource, ports []string) error {
	record := map[string]string{}
	if server.Standby == nil {
		attached, err := d.dataVolumes(ctx, server)
		if err != nil {
			return err
		}
		record[standbyKey] = server.Status
		for i, volume := range attached {
			record[fmt.Sprintf("%s%03d", standbyVolumePrefix, i)] = volume.ID
		}
	}
	recorded := cloud.OrZero(server.Standby).Ports
	for i, port := range cloud.Without(ports, recorded) {
		record[fmt.Sprintf("%s%03d", standbyPortPrefix, len(recorded)+i)] = port
	}
	return d.addMetadata(ctx, server, record)
}

// Restore implements cloud.Keeper.
func (d *Driver) Restore(ctx context.Context, server *cloud.Resource) error {
	rec := recordOf[serverRecord](server)
	for _, volume := range rec.standbyVolumes() {
		if attaching, err := d.attachIfFree(ctx, server.ID, volume); attaching || err != nil {
			return err
		}
	}
	if server.Down && server.Standby.Ran {
		return d.Start(ctx, server)
	}
	// The whole record goes in one write, since a part of it would not tell what to give back.
	kept := maps.Clone(rec.Metadata)
	maps.DeleteFunc(kept, func(key, _ string) bool { return strings.HasPrefix(key, standbyKey) })
	return d.send(ctx, servers.at(http.MethodPut, server.ID, "metadata").with(attributes{"metadata": kept}))
}

// Start implements cloud.Keeper.
func (d *Driver) Start(ctx context.Context, server *cloud.Resource) error {
	return d.act(ctx, server, "os-start", nil)
}

// planSuccession fills in whether the server that a spec replaces can stand by, and what of it moves.
func planSuccession(v cloud.View, server *cloud.Server, b boot, spec *cloud.Spec) {
	old := v.Replacing()
	if old == nil || !old.HasRun() {
		return
	}
	rec, group, limits := recordOf[serverRecord](old), recordOf[serverGroupRecord](v.ByID(b.group)), limitsOf(v, b.root != nil)
	if b.group != "" && group.ID == "" {
		group = recordOf[serverGroupRecord](v.Resolve(cloud.TypeServerGroup, *server.ServerGroup))
	}
	switch inGroup := slices.Contains(group.Members, old.ID); {
	case old.Standby != nil:
	case old.Status != statusActive && old.Status != statusStopped:
		spec.DeletesFirst = "Nova detaches nothing from a server in state " + old.Status
	case inGroup && slices.Contains(group.Policies, "anti-affinity"):
		spec.DeletesFirst = "its group's AntiAffinity would need one more host"
	case inGroup && limits.isSet("maxServerGroupMembers") && len(group.Members) >= limits["maxServerGroupMembers"]:
		spec.DeletesFirst = "its group has no room for one more"
	case len(rec.Metadata)+len(v.HeldBy(old.ID))+len(rec.Volumes) >= mostServerMetadata:
		spec.DeletesFirst = "its metadata has no room to record its ports and volumes"
	}
	spec.Room, spec.Moves = limits.roomFor(recordOf[flavorRecord](b.flavor), b.root), volumesToMove(v, old, spec)
}

package openstack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const cinderTime = "2006-01-02T15:04:05.000000"

func (a *api) serveCinder() {
	const path = " /volume/v3/{project}/volumes"
	a.serveVersions("/volume", "v3", http.StatusMultipleChoices, func(*Options) doc {
		return doc{"id": "v3.0", "min_version": "3.0", "version": "3.71"}
	})
	a.views["volume"] = func(_ *call, stored, shown doc) {
		shown["attachments"] = []any{}
		if server := stored.text("_server"); server != "" && stored.text("status") != "reserved" {
			shown["attachments"] = plain([]doc{{"id": stored.id(), "volume_id": stored.id(), "server_id": server, "device": stored["_device"]}})
		}
	}
	a.steps["create-volume"] = becomeAvailable
	a.steps["delete-volume"] = func(c *call, volume doc, _ string) { c.drop(volume) }
	a.handle("GET"+path, listVolumes)
	a.handle("GET"+path+"/detail", listVolumes)
	a.handle("GET"+path+"/{id}", showing("volume", "volume"))
	a.handle("POST"+path, func(c *call) reply {
		volume := c.set(c.addVolume(c.user.project, c.wrapped("volume")), doc{"status": "creating"})
		c.schedule(delay(c.options.VolumeTime), "create-volume", volume, "")
		return reply{http.StatusAccepted, doc{"volume": c.show(volume)}}
	})
	a.handle("PUT"+path+"/{id}", func(c *call) reply {
		return ok(doc{"volume": c.show(c.set(c.requested("volume"), c.wrapped("volume").only("name", "description", "metadata")))})
	})
	a.handle("PUT"+path+"/{id}/metadata", func(c *call) reply {
		return ok(c.set(c.requested("volume"), doc{"metadata": c.wrapped("metadata")}).only("metadata"))
	})
	a.handle("POST"+path+"/{id}/metadata", func(c *call) reply {
		volume := c.requested("volume")
		return ok(c.set(volume, doc{"metadata": volume.child("metadata").with(c.wrapped("metadata"))}).only("metadata"))
	})
	a.handle("POST"+path+"/{id}/action", extendVolume)
	a.steps["extend-volume"] = func(c *call, volume doc, status string) {
		c.set(volume, doc{"status": status, "size": volume["_new_size"]})
	}
	a.handle("GET /volume/v3/{project}/types", func(*call) reply {
		return ok(doc{"volume_types": collect(volumeTypes, func(name string) doc { return doc{"id": "type-" + name, "name": name} })})
	})
	a.handle("GET /volume/v3/{project}/os-availability-zone", func(*call) reply {
		return ok(doc{"availabilityZoneInfo": []doc{{"zoneName": zone, "zoneState": doc{"available": true}}}})
	})
	a.serveSnapshots()
	a.handle("GET /volume/v3/{project}/limits", func(c *call) reply {
		absolute := doc{"maxTotalVolumes": c.limit(c.user.project, "volumes"), "totalVolumesUsed": c.used(c.user.project, "volumes")}
		return ok(doc{"limits": doc{"rate": none, "absolute": absolute}})
	})
	a.handle("DELETE"+path+"/{id}", func(c *call) reply {
		volume := c.requested("volume")
		if status := volume.text("status"); status != "available" && status != "error" {
			refuse(http.StatusBadRequest, "Invalid volume: Volume status must be available or error and must not be attached.")
		}
		if c.count("snapshot", "volume_id", volume.id()) > 0 {
			refuse(http.StatusBadRequest, "Invalid volume: Volume must not have snapshots.")
		}
		c.schedule(delay(c.options.VolumeTime), "delete-volume", c.set(volume, doc{"status": "deleting"}), "")
		return accepted
	})
}

func becomeAvailable(c *call, d doc, _ string) { c.set(d, doc{"status": "available"}) }

var volumeTypes = []string{"__DEFAULT__", "fast", "ssd"}

// extendVolume takes one that is attached from version 3.42 on.
func extendVolume(c *call) reply {
	volume := c.requested("volume")
	size, status := c.wrapped("os-extend").number("new_size"), volume.text("status")
	version := c.request.Header.Get("OpenStack-API-Version")
	minor, _ := strconv.Atoi(strings.TrimPrefix(version, "volume 3."))
	if online := minor >= 42 || version == "volume latest"; status != "available" && (status != "in-use" || !online) {
		refuse(http.StatusBadRequest, "Invalid volume: Volume %s status must be 'available' to extend, currently %s.", volume.id(), status)
	}
	if size <= volume.number("size") {
		refuse(http.StatusBadRequest, "Invalid input received: New size for extend must be greater than current size. (current: %d, extended: %d).", volume.number("size"), size)
	}
	c.schedule(delay(c.options.VolumeTime), "extend-volume", c.set(volume, doc{"status": "extending", "_new_size": size}), status)
	return accepted
}

func listVolumes(c *call) reply {
	query := c.query()
	var metadata doc
	_ = json.Unmarshal([]byte(query.Get("metadata")), &metadata)
	return c.list("volumes", "volume", c.show, func(d doc) bool {
		return d.project() == c.user.project &&
			!slices.ContainsFunc(metadata.keys(), func(key string) bool { return d.child("metadata")[key] != metadata[key] }) &&
			(!query.Has("name") || strings.EqualFold(d.text("name"), query.Get("name"))) &&
			(!query.Has("status") || d.text("status") == query.Get("status"))
	})
}

func (c *call) addVolume(project string, input doc) doc {
	if input.number("size") < 1 {
		refuse(http.StatusBadRequest, "Invalid input for field/attribute size. It must be a positive integer.")
	}
	if c.exceeds(project, "volumes", 1) {
		refuse(http.StatusRequestEntityTooLarge, "VolumeLimitExceeded: Maximum number of volumes allowed (%d) exceeded for quota 'volumes'.", c.limit(project, "volumes"))
	}
	if wanted := input.text("volume_type"); wanted != "" && !slices.Contains(volumeTypes, wanted) {
		refuse(http.StatusNotFound, "Volume type with name %s could not be found.", wanted)
	}
	if cmp.Or(input.text("availability_zone"), zone) != zone {
		refuse(http.StatusBadRequest, "Availability zone '%s' is invalid.", input["availability_zone"])
	}
	if id := input.text("snapshot_id"); id != "" && input.number("size") < c.lookUp("snapshot", id, http.StatusNotFound).number("size") {
		refuse(http.StatusBadRequest, "Invalid input received: Volume size '%d'GB cannot be smaller than the snapshot size.", input.number("size"))
	}
	image := c.get("image", input.text("imageRef"))
	volume := doc{
		"id": c.newID(), "project_id": project, "os-vol-tenant-attr:tenant_id": project, "name": "", "description": "",
		"size": input.number("size"), "volume_type": cmp.Or(input.text("volume_type"), "__DEFAULT__"),
		"status": "available", "availability_zone": zone, "bootable": fmt.Sprint(image != nil), "multiattach": false,
		"metadata": doc{}, "created_at": c.now.UTC().Format(cinderTime),
	}
	if image != nil {
		volume["volume_image_metadata"] = doc{"image_id": image.id(), "image_name": image["name"]}
	}
	return c.add("volume", volume.with(input.only("name", "description", "metadata", "snapshot_id")))
}

package openstack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const cinderTime = "2006-01-02T15:04:05.000000"

func (a *api) serveCinder() {
	const path = " /volume/v3/{project}/volumes"
	version := func(_ *call, version doc) doc {
		return version.with(doc{"id": "v3.0", "min_version": "3.0", "version": "3.71"})
	}
	a.serveVersions("/volume", "v3", http.StatusMultipleChoices, version)
	a.views["volume"] = func(_ *call, stored, shown doc) {
		shown["attachments"] = []any{}
		if server := stored.text("_server"); server != "" && stored.text("status") != "reserved" {
			shown["attachments"] = plain([]doc{{"id": stored.id(), "volume_id": stored.id(), "server_id": server, "device": stored["_device"]}})
		}
	}
	a.steps["create-volume"] = func(c *call, volume doc, _ string) { c.set(volume, doc{"status": "available"}) }
	a.steps["delete-volume"] = func(c *call, volume doc, _ string) { c.drop(volume) }
	find := func(c *call) doc { return c.lookUp("volume", c.path("id"), http.StatusNotFound, missingVolume) }
	a.handle("GET"+path, listVolumes)
	a.handle("GET"+path+"/detail", listVolumes)
	a.handle("GET"+path+"/{id}", func(c *call) reply { return ok(doc{"volume": c.show(find(c))}) })
	a.handle("POST"+path, func(c *call) reply {
		volume := c.set(c.addVolume(c.user.project, c.wrapped("volume")), doc{"status": "creating"})
		c.schedule(delay(c.options.VolumeTime), "create-volume", volume, "")
		return reply{http.StatusAccepted, doc{"volume": c.show(volume)}}
	})
	a.handle("PUT"+path+"/{id}", func(c *call) reply {
		return ok(doc{"volume": c.show(c.set(find(c), c.wrapped("volume").only("name", "description", "metadata")))})
	})
	a.handle("PUT"+path+"/{id}/metadata", func(c *call) reply {
		return ok(c.set(find(c), doc{"metadata": c.wrapped("metadata")}).only("metadata"))
	})
	a.handle("POST"+path+"/{id}/metadata", func(c *call) reply {
		return ok(c.set(find(c), doc{"metadata": find(c).child("metadata").with(c.wrapped("metadata"))}).only("metadata"))
	})
	a.handle("POST"+path+"/{id}/action", func(c *call) reply { return c.extendVolume(find(c)) })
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
		if status := find(c).text("status"); status != "available" && status != "error" {
			refuse(http.StatusBadRequest, "Invalid volume: Volume status must be available or error and must not be attached.")
		}
		if len(c.where("snapshot", "volume_id", c.path("id"))) > 0 {
			refuse(http.StatusBadRequest, "Invalid volume: Volume must not have snapshots.")
		}
		c.schedule(delay(c.options.VolumeTime), "delete-volume", c.set(find(c), doc{"status": "deleting"}), "")
		return accepted
	})
}

var volumeTypes = []string{"__DEFAULT__", "fast", "ssd"}

// extendVolume takes one that is attached from version 3.42 on.
func (c *call) extendVolume(volume doc) reply {
	size, status := c.wrapped("os-extend").number("new_size"), volume.text("status")
	if online := c.request.Header.Get("OpenStack-API-Version") >= "volume 3.42"; status != "available" && (status != "in-use" || !online) {
		refuse(http.StatusBadRequest, "Invalid volume: Volume %s status must be 'available' to extend, currently %s.", volume.id(), status)
	}
	if size <= volume.number("size") {
		refuse(http.StatusBadRequest, "Invalid input received: New size for extend must be greater than current size. (current: %d, extended: %d).", volume.number("size"), size)
	}
	c.schedule(delay(c.options.VolumeTime), "extend-volume", c.set(volume, doc{"status": "extending", "_new_size": size}), status)
	return accepted
}

func listVolumes(c *call) reply {
	query := c.request.URL.Query()
	var metadata doc
	_ = json.Unmarshal([]byte(query.Get("metadata")), &metadata)
	found, next := c.page("volume", c.table("volume").ids, func(d doc) bool {
		return d.project() == c.user.project &&
			!slices.ContainsFunc(metadata.keys(), func(key string) bool { return d.child("metadata")[key] != metadata[key] }) &&
			(!query.Has("name") || strings.EqualFold(d.text("name"), query.Get("name"))) &&
			(!query.Has("status") || d.text("status") == query.Get("status"))
	})
	return listReply("volumes", collect(found, c.show), next)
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
	if id := input.text("snapshot_id"); id != "" && input.number("size") < c.snapshot(id).number("size") {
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

package openstack

import (
	"cmp"
	"net/http"
	"slices"
)

var (
	detached = doc{"status": "available", "_server": "", "_device": "", "_delete_on_termination": false}

	blockDeviceFields = schema{
		"uuid":                  optional(isLabel),
		"source_type":           needed(oneOf("volume", "image", "snapshot", "blank")),
		"destination_type":      optional(oneOf("volume", "local")),
		"boot_index":            optional(nullOr(between(-1, 255))),
		"volume_size":           optional(between(1, 1<<30)),
		"volume_type":           optional(nullOr(isLabel)).at(67),
		"delete_on_termination": optional(isBool),
		"device_name":           optional(isLabel),
		"device_type":           optional(isLabel),
		"disk_bus":              optional(isLabel),
		"guest_format":          optional(isLabel),
		"tag":                   optional(isServerTag).at(42),
	}
)

// checkBlockDevices returns the mappings that end in a volume.
func (c *call) checkBlockDevices(input doc) []doc {
	mappings := input.children("block_device_mapping_v2")
	for _, mapping := range mappings {
		c.checkNova("block_device_mapping_v2", mapping, blockDeviceFields)
		if wanted := mapping.text("volume_type"); wanted != "" && !slices.Contains(volumeTypes, wanted) {
			refuse(http.StatusBadRequest, "Volume type %s could not be found.", wanted)
		}
		if mapping.text("source_type") == "volume" {
			c.freeVolume(mapping.text("uuid"), http.StatusBadRequest)
		} else if mapping.text("destination_type") == "volume" && !mapping.has("volume_size") {
			refuse(http.StatusBadRequest, "Block Device Mapping is Invalid: Images with destination_type 'volume' need to have a non-zero size specified")
		}
	}
	volumes := keep(mappings, having("destination_type", "volume"))
	bootsFromVolume, hasImage := slices.ContainsFunc(volumes, having("boot_index", "0")), input.text("imageRef") != ""
	if !bootsFromVolume && !hasImage {
		refuse(http.StatusBadRequest, "Missing imageRef attribute")
	}
	if bootsFromVolume && hasImage && slices.ContainsFunc(keep(mappings, having("boot_index", "0")), having("destination_type", "local")) {
		refuse(http.StatusBadRequest, "Block Device Mapping is Invalid: Boot sequence for the instance and image/block device mapping combination is not valid.")
	}
	return volumes
}

func (c *call) freeVolume(id string, missingStatus int) doc {
	volume := c.lookUp("volume", id, missingStatus)
	switch {
	case volume.text("_server") != "":
		refuse(http.StatusBadRequest, "Invalid volume: volume %s is already attached to instances: %s", id, volume["_server"])
	case volume.text("status") != "available":
		refuse(http.StatusBadRequest, "Invalid volume: Volume %s status must be available or downloading to reserve, but the current status is %s.", id, volume["status"])
	}
	return volume
}

// reserveVolumes takes existing volumes at once, unlike ports.
func (c *call) reserveVolumes(server doc) {
	for _, mapping := range keep(server.children("_volumes"), having("source_type", "volume")) {
		c.attachVolume(server, c.get("volume", mapping.text("uuid")), mapping, "reserved")
	}
}

func (c *call) buildVolumes(server doc) {
	for _, mapping := range server.children("_volumes") {
		if mapping.text("source_type") == "volume" {
			c.set(c.lookUp("volume", mapping.text("uuid"), http.StatusNotFound), doc{"status": "in-use"})
			continue
		}
		volume := c.addVolume(server.project(), doc{"size": mapping["volume_size"], "volume_type": mapping["volume_type"], "imageRef": mapping["uuid"]})
		c.attachVolume(server, volume, mapping, "in-use")
	}
}

// attachVolume picks the device itself: with libvirt, the name that was asked for is only a wish.
func (c *call) attachVolume(server, volume, mapping doc, status string) doc {
	device := "/dev/vda"
	if spell(mapping["boot_index"]) != "0" {
		taken := column(c.where("volume", "_server", server.id()), "_device")
		for letter := 'b'; letter == 'b' || slices.Contains(taken, device); letter++ {
			device = "/dev/vd" + string(letter)
		}
	}
	return c.set(volume, doc{"status": status, "_server": server.id(), "_device": device, "_delete_on_termination": mapping.flag("delete_on_termination")})
}

func (c *call) showAttachment(volume doc) doc {
	shown := doc{"id": volume.id(), "volumeId": volume.id(), "serverId": volume["_server"], "device": volume["_device"]}
	if c.microversion >= 79 {
		shown["delete_on_termination"] = volume["_delete_on_termination"]
	}
	return shown
}

func (a *api) serveVolumeAttachments() {
	const path = "servers/{id}/os-volume_attachments"
	settled := []string{"ACTIVE", "PAUSED", "SHUTOFF", "SHELVED_OFFLOADED", "SOFT_DELETED"}
	attached := func(c *call) doc {
		server, volume := c.server(), c.get("volume", c.path("volume"))
		if volume.text("_server") != server.id() {
			refuse(http.StatusNotFound, "Instance %s is not attached to volume %s", server.id(), c.path("volume"))
		}
		return volume
	}
	a.steps["attach-volume"] = func(c *call, volume doc, serverID string) {
		switch {
		case volume.text("_server") != serverID:
		case c.options.FailVolumeAttach:
			c.set(volume, detached)
		default:
			c.set(volume, doc{"status": "in-use"})
		}
	}
	a.steps["detach-volume"] = func(c *call, volume doc, serverID string) {
		switch {
		case volume.text("_server") != serverID:
		case c.options.FailVolumeDetach:
			c.set(volume, doc{"status": "in-use"})
		default:
			c.set(volume, detached)
		}
	}
	a.nova("GET", path, func(c *call) reply {
		return ok(doc{"volumeAttachments": collect(shuffle(c, c.where("volume", "_server", c.server().id())), c.showAttachment)})
	})
	a.nova("GET", path+"/{volume}", func(c *call) reply { return ok(doc{"volumeAttachment": c.showAttachment(attached(c))}) })
	a.nova("POST", path, func(c *call) reply {
		input := c.novaInput("volumeAttachment", schema{
			"volumeId": needed(isUUID), "device": optional(nullOr(isLabel)),
			"tag": optional(isServerTag).at(49), "delete_on_termination": optional(isBool).at(79),
		})
		needIdle(c.server(), "attach_volume", settled...)
		volume := c.attachVolume(c.server(), c.freeVolume(input.text("volumeId"), http.StatusNotFound), input, "reserved")
		c.schedule(delay(c.options.VolumeTime), "attach-volume", volume, c.path("id"))
		return ok(doc{"volumeAttachment": c.showAttachment(volume)})
	})
	a.nova("PUT", path+"/{volume}", func(c *call) reply {
		input := c.novaInput("volumeAttachment", schema{"volumeId": needed(isUUID), "delete_on_termination": optional(isBool).at(85)})
		volume := attached(c)
		c.set(volume, doc{"_delete_on_termination": cmp.Or(input["delete_on_termination"], volume["_delete_on_termination"])})
		return accepted
	})
	a.nova("DELETE", path+"/{volume}", func(c *call) reply {
		volume := attached(c)
		needIdle(c.server(), "detach_volume", settled...)
		if volume.text("_device") == "/dev/vda" {
			refuse(http.StatusBadRequest, "Cannot detach a root device volume")
		}
		if volume.text("status") != "in-use" {
			refuse(http.StatusBadRequest, "Invalid volume: Unable to detach volume. Volume status must be 'in-use' and attach_status must be 'attached' to detach.")
		}
		c.schedule(delay(c.options.DeleteTime), "detach-volume", c.set(volume, doc{"status": "detaching"}), c.path("id"))
		return accepted
	})
}

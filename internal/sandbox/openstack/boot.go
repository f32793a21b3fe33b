package openstack

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

var bootFields = schema{
	"name":              needed(isNovaName),
	"flavorRef":         needed(anything),
	"imageRef":          optional(expect("a 'uuid'", func(v any) bool { return v == "" || isUUID(v) == "" })),
	"availability_zone": optional(isNovaName),
	"key_name":          optional(isNovaName),
	"adminPass":         optional(isLabel),
	"config_drive":      optional(isBool),
	"min_count":         optional(between(1, 1)),
	"max_count":         optional(between(1, 1)),
	"metadata":          optional(isMetadata),
	"security_groups":   optional(listOf(isObject)),
	"OS-DCF:diskConfig": optional(oneOf("AUTO", "MANUAL")),
	"description":       optional(nullOr(isLabel)).at(19),
	"tags":              optional(isServerTags).at(52),
	"hostname":          optional(isHostname).at(90),
	"user_data": optional(func(v any) string {
		if _, err := base64.StdEncoding.DecodeString(spell(v)); err != nil || len(spell(v)) > 65535 {
			return "It is too long or not a 'base64'"
		}
		return ""
	}),
	"networks": optional(func(v any) string {
		if v == "none" || v == "auto" {
			return ""
		}
		return listOf(objectOf(map[string]check{"uuid": isUUID, "port": nullOr(isUUID), "fixed_ip": isAddress, "tag": isServerTag}))(v)
	}),
	"block_device_mapping_v2": optional(listOf(isObject)),
}

// boot only checks the ports. They are bound later, so nothing stops a second boot on the same ones.
func boot(c *call) reply {
	input := c.novaInput("server", bootFields)
	flavor := c.lookUp("flavor", spell(input["flavorRef"]), http.StatusBadRequest)
	server := doc{
		"id": c.newID(), "project_id": c.user.project, "tenant_id": c.user.project, "user_id": c.user.id,
		"status": "BUILD", vmState: "building", taskState: "scheduling", powerState: 0, launchedAt: nil,
		"OS-SRV-USG:terminated_at": nil, "OS-DCF:diskConfig": "MANUAL", zoneField: input.text("availability_zone"),
		"created": c.timestamp(), "updated": c.timestamp(), "hostId": "", "accessIPv4": "", "accessIPv6": "",
		"image": "", "metadata": doc{}, "description": nil, "key_name": nil, "config_drive": "", "locked": false,
		"tags": distinct(input.texts("tags")), "OS-EXT-SRV-ATTR:user_data": input["user_data"],
		"_flavor": flavor.id(), "_networks": c.checkNetworks(input), "_volumes": c.checkBlockDevices(input),
	}.with(input.only("name", "metadata", "description", "key_name"))
	server[hostnameField] = cmp.Or(input.text("hostname"), hostnameFrom(input.text("name")), "Server-"+server.id())
	if input.flag("config_drive") {
		server["config_drive"] = "True"
	}
	imageID := input.text("imageRef")
	if imageID != "" {
		server["image"] = doc{"id": imageID}
	} else {
		imageID = pick(server.children("_volumes"), having("source_type", "image")).text("uuid")
	}
	var image doc
	if imageID != "" {
		image = c.bootImage(imageID, flavor, pick(server.children("_volumes"), having("boot_index", "0")))
	}
	failing := c.options.FailImage
	server["_doomed"] = c.options.FailBoots || image[foreignTrait] == "required" || failing != "" && (failing == image.id() || failing == image.text("name"))
	c.checkPlacement(server, input)
	c.reserveServer(flavor)
	checkMetadataQuota(server.child("metadata"))

	server = c.add("server", server)
	c.reserveVolumes(server)
	c.schedule(delay(c.options.BootTime)/2, "build", server, "")
	c.schedule(delay(c.options.BootTime), "launch", server, "")
	self := c.baseURL() + novaRoot + "servers/" + server.id()
	c.header.Set("Location", self)
	return reply{http.StatusAccepted, doc{"server": doc{
		"id": server.id(), "links": []doc{{"rel": "self", "href": self}}, "OS-DCF:diskConfig": "MANUAL",
		"security_groups": []doc{{"name": "default"}}, "adminPass": server.id()[24:],
	}}}
}

// bootImage checks the image against the root volume if there is one, and else against the flavor's disk.
func (c *call) bootImage(id string, flavor, rootVolume doc) doc {
	const gib = 1 << 30
	image := c.get("image", id)
	disk, minimum := flavor.number("disk")*gib, image.number("min_disk")*gib
	switch {
	case image == nil:
		refuse(http.StatusBadRequest, "Can not find requested image")
	case image.text("status") != "active":
		refuse(http.StatusBadRequest, "Image %s is not active.", id)
	case image.number("min_ram") > flavor.number("ram"):
		refuse(http.StatusBadRequest, "Flavor's memory is too small for requested image.")
	case rootVolume != nil:
		if size := rootVolume.number("volume_size") * gib; size > 0 && size < minimum {
			refuse(http.StatusBadRequest, "Volume is smaller than the minimum size specified in image metadata. Volume size is %d bytes, minimum size is %d bytes.", size, minimum)
		}
	case disk == 0:
		if !c.user.admin {
			refuse(http.StatusForbidden, "Only volume-backed servers are allowed for flavors with zero disk.")
		}
	case image.number("size") > disk:
		refuse(http.StatusBadRequest, "Flavor's disk is too small for requested image. Flavor disk is %d bytes, image is %d bytes.", disk, image.number("size"))
	case minimum > disk:
		refuse(http.StatusBadRequest, "Flavor's disk is smaller than the minimum size specified in image metadata. Flavor disk is %d bytes, minimum size is %d bytes.", disk, minimum)
	}
	return image
}

func (c *call) checkPlacement(server, input doc) {
	if asked := input.text("availability_zone"); asked != "" && asked != zone {
		refuse(http.StatusBadRequest, "The requested availability zone is not available")
	}
	if input.has("key_name") && c.get("keypair", c.keyPairID(input.text("key_name"))) == nil {
		refuse(http.StatusBadRequest, "Invalid key_name provided.")
	}
	for _, hints := range []string{"os:scheduler_hints", "OS-SCH-HNT:scheduler_hints"} {
		if group := c.body().child(hints).text("group"); group != "" {
			server["_group"] = c.lookUp("server_group", group, http.StatusBadRequest).id()
			if limit := c.limit(c.user.project, "server_group_members"); limit != unlimited && c.count("server", "_group", group) >= limit {
				refuse(http.StatusForbidden, "Quota exceeded, too many servers in group")
			}
		}
	}
}

func (c *call) reserveServer(flavor doc) {
	project, wanted := c.user.project, demand(flavor)
	over := keep([]string{"cores", "instances", "ram"}, func(name string) bool { return c.exceeds(project, name, wanted[name]) })
	if len(over) == 0 {
		return
	}
	each := func(amount func(name string) int) string {
		return strings.Join(collect(over, func(name string) string { return fmt.Sprint(amount(name)) }), ", ")
	}
	refuse(http.StatusForbidden, "Quota exceeded for %s: Requested %s, but already used %s of %s %[1]s", strings.Join(over, ", "),
		each(func(name string) int { return wanted[name] }),
		each(func(name string) int { return c.used(project, name) }),
		each(func(name string) int { return c.limit(project, name) }))
}

func (c *call) checkNetworks(input doc) []doc {
	switch {
	case input["networks"] == "none":
		return nil
	case !input.has("networks") && c.microversion >= 37:
		refuse(http.StatusBadRequest, "Invalid input for field/attribute server. 'networks' is a required property")
	case !input.has("networks") || input["networks"] == "auto":
		usable := keep(c.all("network"), func(n doc) bool { return n.project() == c.user.project || n.flag("shared") })
		if len(usable) > 1 {
			refuse(http.StatusConflict, "Multiple possible networks found, use a Network ID to be more specific.")
		}
		return collect(usable, func(network doc) doc { return doc{"uuid": network.id()} })
	}
	requests := input.children("networks")
	for i, request := range requests {
		id := request.text("port")
		if id == "" {
			c.checkBootNetwork(request.text("uuid"), http.StatusBadRequest)
			continue
		}
		if slices.ContainsFunc(requests[:i], having("port", id)) {
			refuse(http.StatusBadRequest, "Port ID '%s' was specified twice: you cannot attach a port multiple times.", id)
		}
		port := c.freePort(id, http.StatusBadRequest)
		if len(port.children("fixed_ips")) == 0 && port.text("ip_allocation") == "immediate" {
			refuse(http.StatusBadRequest, "Port %s requires a FixedIP in order to be used.", id)
		}
		if c.microversion < 72 && c.requestsResources(port) {
			refuse(http.StatusBadRequest, "Creating servers with ports having resource requests, like a port with a QoS minimum bandwidth policy, is not supported until microversion 2.72.")
		}
	}
	return requests
}

func (c *call) freePort(id string, missingStatus int) doc {
	port := c.lookUp("port", id, missingStatus)
	if port.text("device_id") != "" {
		refuse(http.StatusConflict, "Port %s is still in use.", id)
	}
	return port
}

func (c *call) checkBootNetwork(id string, missingStatus int) {
	if network := c.get("network", id); network == nil || !c.owns(network) && !network.flag("shared") {
		refuse(missingStatus, "Network %s could not be found.", id)
	}
	if c.count("subnet", "network_id", id) == 0 {
		refuse(http.StatusBadRequest, "Network %s requires a subnet in order to boot instances on.", id)
	}
}

package openstack

import (
	"net/http"
	"slices"
)

func (a *api) serveInterfaces() {
	a.steps["unplug"] = unplug
	const path = "servers/{id}/os-interface"
	attached := func(c *call) doc {
		server, port := c.server(), c.get("port", c.path("port"))
		if port.text("device_id") != server.id() {
			refuse(http.StatusNotFound, "Port %s is not attached", c.path("port"))
		}
		return port
	}
	a.nova("GET", path, func(c *call) reply {
		return ok(doc{"interfaceAttachments": collect(shuffle(c, c.where("port", "device_id", c.server().id())), c.showInterface)})
	})
	a.nova("GET", path+"/{port}", func(c *call) reply { return ok(doc{"interfaceAttachment": c.showInterface(attached(c))}) })
	a.nova("POST", path, attachInterface)
	a.nova("DELETE", path+"/{port}", func(c *call) reply {
		c.needUnlocked(c.server())
		needIdle(c.server(), "detach_interface", "ACTIVE", "PAUSED", "SHUTOFF")
		c.schedule(delay(c.options.DeleteTime)+max(c.options.UnbindTime, 0), "unplug", attached(c), c.path("id"))
		return accepted
	})
}

func (c *call) showInterface(port doc) doc {
	return c.scramble(doc{
		"port_id": port.id(), "net_id": port["network_id"], "mac_addr": port["mac_address"],
		"port_state": port["status"], "fixed_ips": plain(port["fixed_ips"]),
	})
}

func attachInterface(c *call) reply {
	server := c.server()
	input := c.novaInput("interfaceAttachment", schema{
		"port_id": optional(isUUID), "net_id": optional(isUUID), "fixed_ips": optional(listOf(isFixedIP)), "tag": optional(isServerTag).at(49),
	})
	c.needUnlocked(server)
	needIdle(server, "attach_interface", "ACTIVE", "PAUSED", "SHUTOFF")
	if input.has("port_id") {
		c.freePort(input.text("port_id"), http.StatusNotFound)
	} else {
		c.checkBootNetwork(input.text("net_id"), http.StatusNotFound)
	}
	var port doc
	request := doc{"port": input["port_id"], "uuid": input["net_id"], "fixed_ip": first(input.children("fixed_ips"))["ip_address"]}
	switch failure := c.try(func() { port = c.elevated().plug(server, request) }); {
	case failure == nil:
	case failure.class == "PortNotUsableDNS":
		refuse(http.StatusInternalServerError, "Unexpected API Error.\n<class 'nova.exception_Remote.PortNotUsableDNS_Remote'>")
	default:
		refuse(http.StatusInternalServerError, "Failed to attach network adapter device to %s", server.id())
	}
	return ok(doc{"interfaceAttachment": c.showInterface(port)})
}

// plug binds the requested port, or one that it makes on the requested network.
func (c *call) plug(server, request doc) doc {
	var port doc
	if id := request.text("port"); id != "" {
		port = c.freePort(id, http.StatusNotFound)
	} else {
		input := doc{"network_id": request["uuid"], "project_id": server.project(), "binding:host_id": "compute", "_made_by": server.id()}
		if request["fixed_ip"] != nil {
			input["fixed_ips"] = []doc{{"ip_address": request["fixed_ip"]}}
		}
		port = c.create("port", input)
	}
	c.nameAfter(server, port)
	if c.isVirtual(port) {
		badRequest("port", "A virtual logical switch port cannot be bound to a host")
	}
	if c.count("trunk", "subport", port.id()) > 0 || slices.ContainsFunc(c.subnetsOf(port), func(s doc) bool { return !c.hostReaches(s) }) {
		conflict("PortBindingFailed", "Binding failed for port %s.", port.id())
	}
	binding := doc{"binding:host_id": "compute", "binding:vif_type": "ovs"}
	if port.flag("admin_state_up") {
		binding["status"] = "ACTIVE"
	}
	// The port goes on saying deferred after it has its address.
	if port.text("ip_allocation") == "deferred" && len(port.children("fixed_ips")) == 0 {
		binding["fixed_ips"] = c.allocationFor(port).automatic()
	}
	c.revise(port, doc{"device_id": server.id(), "device_owner": "compute:" + zone})
	return c.revise(port, binding)
}

// unplug deletes a port that Nova made, and unbinds any other.
func unplug(c *call, port doc, serverID string) {
	if port.text("device_id") != serverID {
		return
	}
	if port.text("_made_by") != serverID || c.try(func() { c.remove(port) }) != nil {
		c.unbind(port)
	}
}

// unbind also clears the DNS name, whoever set it. OVN refuses it for a port that has become virtual,
// and Nova only logs that.
func (c *call) unbind(port doc) {
	if port.text("device_id") != "" && c.isVirtual(port) {
		return
	}
	c.revise(port, doc{"device_id": "", "device_owner": "", "binding:host_id": "", "binding:vif_type": "unbound", "status": "DOWN", "dns_name": ""})
}

// isVirtual reports a port that OVN takes for a VIP: another port has its address, with no prefix length, as an address pair.
func (c *call) isVirtual(port doc) bool {
	return c.options.isOVN() && slices.ContainsFunc(port.children("fixed_ips"), func(ip doc) bool {
		return slices.ContainsFunc(c.where("port", "pair", port.text("network_id")+ip.text("ip_address")), lacking("id", port.id()))
	})
}

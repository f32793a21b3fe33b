package openstack

import (
	"maps"
	"net/http"
	"slices"
)

var disassociated = doc{"port_id": nil, "fixed_ip_address": nil, "router_id": nil}

// floatingIPs stay DOWN even when associated, as they do on a cloud with no L3 agent.
func floatingIPs() *collection {
	return &collection{
		kind: "floatingip", title: "FloatingIP", missing: "Floating IP %s could not be found", extension: "router",
		fields: standard(schema{
			"floating_network_id": field(required, "", isUUID),
			"floating_ip_address": field(onCreate|adminWrites, nil, nullOr(isAddress)),
			"subnet_id":           field(onCreate|unfiltered, nil, nullOr(isUUID)),
			"port_id":             field(writable, nil, nullOr(isUUID)),
			"fixed_ip_address":    field(writable, nil, nullOr(isAddress)),
			"router_id":           field(readOnly, nil, nil),
			"status":              field(readOnly, "DOWN", nil),
			"port_details":        field(unfiltered, nil, nil).from("fip-port-details"),
			"port_forwardings":    field(unfiltered, none, nil).from(forwardingExtensions[1]),
			"qos_policy_id":       qosPolicyField,
			"revision_number":     field(readOnly, 0, nil).from("standard-attr-revisions"),
		}),
		creating: createFloatingIP,
		updating: func(c *call, old, changes doc) {
			if changes["port_id"] != nil && len(c.forwardingsOf(old)) > 0 {
				conflict("FipInUseByPortForwarding", "Floating IP %s in use by Port Forwarding resources.", old.id())
			}
			// An empty update disassociates, and one with another port moves the address.
			if len(changes) == 0 || changes.has("port_id") || changes.has("fixed_ip_address") {
				c.associate(old, changes)
			}
		},
		deleting: func(c *call, d doc) {
			if c.options.ForbidFloatingIPRelease && !c.user.admin {
				forbid("delete_floatingip", "")
			}
			c.drop(c.where("port", "device_id", d.id())...)
			c.drop(c.forwardingsOf(d)...)
		},
		view: func(c *call, stored, shown doc) {
			shown["port_forwardings"] = plain(collect(c.forwardingsOf(stored), c.describe))
			if port := c.get("port", stored.text("port_id")); port != nil {
				shown["port_details"] = plain(port.only("name", "network_id", "mac_address", "admin_state_up", "status", "device_id", "device_owner"))
			}
		},
	}
}

func createFloatingIP(c *call, d, _ doc) {
	network := c.find("network", d.text("floating_network_id"))
	if !network.flag("router:external") {
		badRequest("floatingip", "Network %s is not a valid external network", network.id())
	}
	if !slices.ContainsFunc(c.where("subnet", "network_id", network.id()), having("ip_version", "4")) {
		badRequest("floatingip", "Network %s does not contain any IPv4 subnet", network.id())
	}
	input := doc{"network_id": network.id(), "project_id": "", "device_id": d.id(), "device_owner": ownerFloatingIP, "status": "N/A"}
	if d["subnet_id"] != nil || d["floating_ip_address"] != nil {
		input["fixed_ips"] = []doc{{"subnet_id": d["subnet_id"], "ip_address": d["floating_ip_address"]}}
	}
	delete(d, "subnet_id")
	d["floating_ip_address"] = first(ipv4Of(c.elevated().create("port", input)))["ip_address"]
	c.associate(d, d)
}

func ipv4Of(port doc) []doc {
	return keep(port.children("fixed_ips"), func(ip doc) bool { return address(ip.text("ip_address")).Is4() })
}

// associate completes the changes with the fixed address and the router.
func (c *call) associate(floatingIP, changes doc) {
	wanted := changes.text("fixed_ip_address")
	if changes["port_id"] == nil {
		if wanted != "" {
			badRequest("floatingip", "fixed_ip_address cannot be specified without a port_id")
		}
		maps.Copy(changes, disassociated)
		return
	}
	port := c.find("port", changes.text("port_id"))
	choices := keep(ipv4Of(port), func(ip doc) bool { return wanted == "" || ip.text("ip_address") == wanted })
	switch {
	case len(choices) == 0 && wanted != "":
		badRequest("floatingip", "Port %s does not have fixed ip %s", port.id(), wanted)
	case len(choices) == 0:
		badRequest("floatingip", "Cannot add floating IP to port %s that has no fixed IPv4 addresses", port.id())
	case len(choices) > 1:
		badRequest("floatingip", "Port %s has multiple fixed IPv4 addresses.  Must provide a specific IPv4 address when assigning a floating IP", port.id())
	}
	fixed, external := choices[0], floatingIP.text("floating_network_id")
	changes["fixed_ip_address"], changes["router_id"] = fixed["ip_address"], c.routerBetween(port, fixed.text("subnet_id"), external)
	for _, other := range c.where("floatingip", "port_id", port.id()) {
		if other.id() != floatingIP.id() && other["fixed_ip_address"] == fixed["ip_address"] && other["floating_network_id"] == external {
			conflict("FloatingIPPortAlreadyAssociated",
				"Cannot associate floating IP %s (%s) with port %s using fixed IP %s, as that fixed IP already has a floating IP on external network %s.",
				floatingIP["floating_ip_address"], floatingIP.id(), port.id(), fixed["ip_address"], external)
		}
	}
}

func (c *call) routerBetween(port doc, subnetID, externalID string) string {
	for _, router := range c.all("router") {
		if router.child("external_gateway_info").text("network_id") == externalID &&
			slices.ContainsFunc(c.subnetsOf(c.interfacesOf(router.id())...), having("id", subnetID)) {
			return router.id()
		}
	}
	refuseAs(http.StatusNotFound, "ExternalGatewayForFloatingIPNotFound",
		"External network %s is not reachable from subnet %s.  Therefore, cannot associate Port %s with a Floating IP.", externalID, subnetID, port.id())
	return ""
}

// addressesBehind are the fixed addresses that the router's floating IPs lead to.
func (c *call) addressesBehind(router doc) []string {
	var addresses []string
	for _, floatingIP := range c.where("floatingip", "router_id", router.id()) {
		addresses = append(addresses, floatingIP.text("fixed_ip_address"))
		addresses = append(addresses, column(c.forwardingsOf(floatingIP), "internal_ip_address")...)
	}
	return addresses
}

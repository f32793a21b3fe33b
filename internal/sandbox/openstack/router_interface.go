package openstack

import (
	"net/http"
	"slices"
)

func addRouterInterface(c *call) reply {
	router, input := c.findOwn("router", "update"), c.body()
	attachment := doc{"device_id": router.id(), "device_owner": ownerRouterInterface, "status": "ACTIVE"}
	var port doc
	var subnetIDs []string
	switch {
	case input.has("port_id") && input.has("subnet_id"):
		badRequest("router", "Cannot specify both subnet-id and port-id")
	case input.has("port_id"):
		port = c.attachPort(router, c.find("port", input.text("port_id")), attachment)
		subnetIDs = column(port.children("fixed_ips"), "subnet_id")
	case input.has("subnet_id"):
		port = c.attachSubnet(router, c.find("subnet", input.text("subnet_id")), attachment)
		subnetIDs = []string{input.text("subnet_id")}
	default:
		badRequest("router", "Either subnet_id or port_id must be specified")
	}
	c.revise(router, nil)
	return describeInterface(router, port, subnetIDs)
}

func (c *call) attachPort(router, port, attachment doc) doc {
	if port.text("device_id") != "" {
		portInUse(port)
	}
	if len(port.children("fixed_ips")) == 0 {
		badRequest("router", "Router port must have at least one fixed IP")
	}
	for _, subnet := range c.subnetsOf(port) {
		checkAddressMode(subnet)
	}
	if other := c.ipv6Interface(router, port.text("network_id")); other != nil && c.hasIPv6(port) {
		if !c.options.isOVN() {
			badRequest("router", "Cannot have multiple router ports with the same network id if both contain IPv6 subnets. "+
				"Existing port %s has IPv6 subnet(s) and network id %s", other.id(), other["network_id"])
		}
		badRequest("router", "Router already contains IPv6 port %s belonging to network id %s. "+
			"Only one IPv6 port from the same network subnet can be connected to a router.", other.id(), other["network_id"])
	}
	for _, subnet := range c.subnetsOf(port) {
		c.checkRouterSubnet(router, subnet)
		c.checkBorrowedSubnet(port, subnet)
	}
	if len(keep(c.subnetsOf(port), having("ip_version", "4"))) > 1 {
		badRequest("router", "Cannot have multiple IPv4 subnets on router port")
	}
	return c.revise(port, attachment)
}

func (c *call) attachSubnet(router, subnet, attachment doc) doc {
	switch {
	case !c.owns(subnet):
		badRequest("router", "Cannot add interface to router because subnet %s is not owned by project making the request", subnet.id())
	case subnet["gateway_ip"] == nil:
		badRequest("router", "Subnet for router interface must have a gateway IP")
	}
	checkAddressMode(subnet)
	c.checkRouterSubnet(router, subnet)
	gateway := fixedIP(subnet, address(subnet.text("gateway_ip")))
	// The IPv6 subnets of one network share a port.
	if port := c.ipv6Interface(router, subnet.text("network_id")); port != nil && isIPv6(subnet) {
		return c.elevated().update(port, doc{"fixed_ips": plain(append([]doc{gateway}, port.children("fixed_ips")...))})
	}
	return c.elevated().create("port", attachment.with(doc{
		"network_id": subnet["network_id"], "project_id": router.project(), "fixed_ips": []doc{gateway},
	}))
}

// checkBorrowedSubnet keeps a router off the addresses that another project holds outside its pools.
func (c *call) checkBorrowedSubnet(port, subnet doc) {
	ip := address(fixedIPOn(port, subnet.id()).text("ip_address"))
	isPooled := slices.ContainsFunc(subnet.children("allocation_pools"), func(pool doc) bool {
		start, end := bounds(pool)
		return within(ip, start, end)
	})
	if !c.owns(subnet) && !isPooled {
		badRequest("router", "Cannot add interface to router because specified port %s has an IP address out of the "+
			"allocation pool of subnet %s, which is not owned by the project making the request", port.id(), subnet.id())
	}
}

var isIPv6 = having("ip_version", "6")

func (c *call) hasIPv6(port doc) bool { return slices.ContainsFunc(c.subnetsOf(port), isIPv6) }

func (c *call) ipv6Interface(router doc, networkID string) doc {
	return pick(keep(c.interfacesOf(router.id()), having("network_id", networkID)), c.hasIPv6)
}

// checkRouterOfPort crashes as the OVN driver does, which looks up the flavor of a router that is not there.
func (c *call) checkRouterOfPort(port doc) {
	if c.options.isOVN() && isRouterPort(port) && c.get("router", port.text("device_id")) == nil {
		crash()
	}
}

func checkAddressMode(subnet doc) {
	if subnet["ipv6_address_mode"] != nil && subnet["ipv6_ra_mode"] == nil {
		badRequest("router", "IPv6 subnet %s configured to receive RAs from an external router cannot be added to Neutron Router.", subnet.id())
	}
}

func (c *call) checkRouterSubnet(router, subnet doc) {
	for _, attached := range c.subnetsOf(c.where("port", "device_id", router.id())...) {
		// With OVN, a subnet that is added twice overlaps with itself.
		if attached.id() == subnet.id() && !c.options.isOVN() {
			badRequest("router", "Router already has a port on subnet %s", subnet.id())
		}
		if prefix(attached.text("cidr")).Overlaps(prefix(subnet.text("cidr"))) {
			badRequest("router", "Cidr %s of subnet %s overlaps with cidr %s of subnet %s", subnet["cidr"], subnet.id(), attached["cidr"], attached.id())
		}
	}
}

// removeRouterInterface deletes the port, even one that the user made.
func removeRouterInterface(c *call) reply {
	router, input := c.findOwn("router", "update"), c.body()
	var port doc
	var leaving []doc
	switch {
	case input.has("port_id"):
		if port = pick(c.interfacesOf(router.id()), having("id", input.text("port_id"))); port == nil {
			refuseAs(http.StatusNotFound, "RouterInterfaceNotFound", "Router %s does not have an interface with id %s", router.id(), input["port_id"])
		}
		if input.has("subnet_id") && !isOnSubnet(port, input.text("subnet_id")) {
			refuseAs(http.StatusBadRequest, "SubnetMismatchForPort", "Subnet on port %s does not match the requested subnet %s.", port.id(), input["subnet_id"])
		}
		leaving = c.subnetsOf(port)
	case input.has("subnet_id"):
		subnet := c.find("subnet", input.text("subnet_id"))
		port = pick(c.interfacesOf(router.id()), func(port doc) bool { return isOnSubnet(port, subnet.id()) })
		if port == nil {
			refuseAs(http.StatusNotFound, "RouterInterfaceNotFoundForSubnet", "Router %s has no interface on subnet %s", router.id(), subnet.id())
		}
		leaving = []doc{subnet}
	default:
		badRequest("router", "Either subnet_id or port_id must be specified")
	}
	rest := port.children("fixed_ips")
	for _, subnet := range leaving {
		isInside := func(ip string) bool { return covering(ip)(subnet) }
		const needed = "Router interface for subnet %s on router %s cannot be deleted, as it is required by one or more %s."
		if slices.ContainsFunc(c.addressesBehind(router), isInside) {
			conflict("RouterInterfaceInUseByFloatingIP", needed, subnet.id(), router.id(), "floating IPs")
		}
		if slices.ContainsFunc(column(router.children("routes"), "nexthop"), isInside) {
			conflict("RouterInterfaceInUseByRoute", needed, subnet.id(), router.id(), "routes")
		}
		rest = keep(rest, lacking("subnet_id", subnet.id()))
	}
	if c.revise(port, doc{"fixed_ips": rest}); len(rest) == 0 {
		c.drop(port)
	}
	c.revise(router, nil)
	return describeInterface(router, port, column(leaving, "id"))
}

func describeInterface(router, port doc, subnetIDs []string) reply {
	body := doc{
		"id": router.id(), "tenant_id": port.project(), "port_id": port.id(),
		"network_id": port["network_id"], "subnet_ids": subnetIDs,
	}
	if len(subnetIDs) > 0 {
		body["subnet_id"] = subnetIDs[0]
	}
	return ok(body)
}

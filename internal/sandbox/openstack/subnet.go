package openstack

import (
	"net/http"
	"net/netip"
)

var isRoute = objectOf(map[string]check{"destination": isCIDR, "nexthop": isAddress}, "destination", "nexthop")

func subnets() *collection {
	mode := field(onCreate, nil, oneOf("slaac", "dhcpv6-stateful", "dhcpv6-stateless"))
	isRange := objectOf(map[string]check{"start": isAddress, "end": isAddress}, "start", "end")
	return &collection{
		kind: "subnet", title: "Subnet",
		fields: standard(schema{
			"name":              nameField,
			"network_id":        field(required, "", isUUID),
			"ip_version":        field(required, 4, oneOf("4", "6")),
			"cidr":              field(onCreate, "", isCIDR),
			"gateway_ip":        field(writable, nil, nullOr(isAddress)),
			"allocation_pools":  field(writable|unfiltered, none, listOf(isRange)),
			"dns_nameservers":   field(writable|unfiltered, none, listOf(isAddress)),
			"host_routes":       field(writable|unfiltered, none, listOf(isRoute)),
			"service_types":     field(writable|unfiltered, none, listOf(isLabel)),
			"enable_dhcp":       field(writable, true, isBool),
			"ipv6_address_mode": mode,
			"ipv6_ra_mode":      mode,
			"subnetpool_id":     field(onCreate, nil, nullOr(isUUID)),
			"prefixlen":         field(onCreate|unfiltered, nil, between(0, 128)),
			"segment_id":        field(writable|adminWrites|adminReads, nil, nullOr(isUUID)).from("segment"),
			"revision_number":   field(readOnly, 0, nil).from("standard-attr-revisions"),
		}),
		// Zed hides the subnets of an external network unless it is shared as well.
		public: func(c *call, d doc) bool {
			network := c.get("network", d.text("network_id"))
			return network.flag("shared") || c.owns(network) || c.options.isOVN() && network.flag("router:external")
		},
		creating: createSubnet,
		created:  populateSubnet,
		updating: updateSubnet,
		deleting: deleteSubnet,
	}
}

func createSubnet(c *call, d, input doc) {
	network := c.find("network", d.text("network_id"))
	// Zed's default policy lets a member add a subnet to any network that they can see.
	if c.options.isOVN() && !c.owns(network) {
		forbid("create_subnet", "")
	}
	if d["subnetpool_id"] != nil {
		c.allocateRange(d, input)
	} else if !input.has("cidr") {
		badRequest("subnets", "a subnetpool must be specified in the absence of a cidr")
	}
	delete(d, "prefixlen")
	cidr := prefix(d.text("cidr"))
	d["cidr"], d["ip_version"] = cidr.String(), d.number("ip_version")
	if ipVersion(cidr.Addr()) != d.number("ip_version") {
		invalidInput("cidr '%s' does not match the ip_version '%d'", cidr, d.number("ip_version"))
	}
	for _, other := range c.where("subnet", "network_id", network.id()) {
		if prefix(other.text("cidr")).Overlaps(cidr) {
			invalidInput("Requested subnet with cidr: %s for network: %s overlaps with another subnet", cidr, network.id())
		}
		if other["subnetpool_id"] != d["subnetpool_id"] && other.number("ip_version") == d.number("ip_version") {
			refuseAs(http.StatusBadRequest, "NetworkSubnetPoolAffinityError", "Subnets hosted on the same network must be allocated from the same subnet pool.")
		}
		if (other["segment_id"] == nil) != (d["segment_id"] == nil) {
			refuseAs(http.StatusBadRequest, "SubnetsNotAllAssociatedWithSegments",
				"All of the subnets on network '%s' must either all be associated with segments or all not associated with any segment.", network.id())
		}
	}
	low, high := hostRange(cidr)
	// Zed gives a range of its own choosing a gateway, whatever was asked.
	if !input.has("gateway_ip") || !input.has("cidr") && !c.options.isOVN() {
		d["gateway_ip"] = low.String()
		if cidr.Addr().Is6() && input.has("cidr") {
			d["gateway_ip"] = cidr.Addr().String()
		}
	}
	if !input.has("allocation_pools") {
		d["allocation_pools"] = plain(poolsAround(low, high, address(d.text("gateway_ip"))))
	}
	checkSubnet(d)
	c.revise(network, nil)
}

func poolsAround(low, high, gateway netip.Addr) []doc {
	ranges := [][2]netip.Addr{{low, high}}
	if within(gateway, low, high) {
		ranges = [][2]netip.Addr{{low, gateway.Prev()}, {gateway.Next(), high}}
	}
	ranges = keep(ranges, func(r [2]netip.Addr) bool { return r[0].Compare(r[1]) <= 0 })
	return collect(ranges, func(r [2]netip.Addr) doc { return doc{"start": r[0].String(), "end": r[1].String()} })
}

func checkSubnet(d doc) {
	cidr, gateway := prefix(d.text("cidr")), address(d.text("gateway_ip"))
	hasMode := d["ipv6_address_mode"] != nil || d["ipv6_ra_mode"] != nil
	switch {
	case hasMode && cidr.Addr().Is4():
		invalidInput("ipv6_ra_mode is not valid when ip_version is 4")
	case hasMode && !d.flag("enable_dhcp"):
		invalidInput("ipv6_ra_mode or ipv6_address_mode cannot be set when enable_dhcp is set to False")
	case isAutoconfigured(d) && cidr.Bits() != 64:
		invalidInput("Invalid CIDR %s for IPv6 address mode. OpenStack uses the EUI-64 address format, which requires the prefix to be /64", cidr)
	case d.flag("enable_dhcp") && cidr.Bits() > cidr.Addr().BitLen()-2:
		invalidInput("Subnet has a prefix length that is incompatible with DHCP service enabled")
	case gateway.IsValid() && gateway.Is4() != cidr.Addr().Is4():
		invalidInput("gateway_ip '%s' does not match the ip_version '%d'", gateway, d.number("ip_version"))
	case len(d.texts("dns_nameservers")) > 5:
		refuseAs(http.StatusBadRequest, "DNSNameServersExhausted", "Unable to complete operation for %s. The number of DNS nameservers exceeds the limit 5.", d.id())
	}
	low, high := hostRange(cidr)
	pools := d.children("allocation_pools")
	for i, pool := range pools {
		start, end := bounds(pool)
		switch {
		case end.Less(start):
			refuseAs(http.StatusBadRequest, "InvalidAllocationPool", "The allocation pool %s-%s is not valid.", start, end)
		case !within(start, low, high) || !within(end, low, high):
			refuseAs(http.StatusBadRequest, "OutOfBoundsAllocationPool", "The allocation pool %s-%s spans beyond the subnet cidr %s.", start, end, cidr)
		case within(gateway, start, end):
			conflict("GatewayConflictWithAllocationPools", "Gateway ip %s conflicts with allocation pool %s-%s.", gateway, start, end)
		}
		for _, earlier := range pools[:i] {
			if from, to := bounds(earlier); within(start, from, to) || within(from, start, end) {
				conflict("OverlappingAllocationPools", "Found overlapping allocation pools: %s-%s %s-%s for subnet %s.", from, to, start, end, cidr)
			}
		}
	}
}

// populateSubnet gives existing ports a SLAAC address, but never any other.
func populateSubnet(c *call, subnet, _ doc) {
	if isAutoconfigured(subnet) {
		for _, port := range c.where("port", "network_id", subnet.text("network_id")) {
			if !isRouterPort(port) && port.text("device_owner") != ownerFloatingIP {
				c.revise(port, doc{"fixed_ips": append(port.children("fixed_ips"), autoconfigure(subnet, port))})
			}
		}
	}
	c.startDHCP(subnet)
}

func updateSubnet(c *call, old, changes doc) {
	subnet := old.with(changes)
	checkSubnet(subnet)
	if gateway := old.text("gateway_ip"); gateway != subnet.text("gateway_ip") {
		if port := first(c.where("port", "address", old.id()+gateway)); isRouterPort(port) {
			conflict("GatewayIpInUse", "Current gateway ip %s already in use by port %s. Unable to update.", gateway, port.id())
		}
	}
	if !old.flag("enable_dhcp") {
		c.startDHCP(c.set(old, changes))
	}
}

// deleteSubnet takes a SLAAC subnet away from under any port but a router's.
func deleteSubnet(c *call, subnet doc) {
	for _, port := range c.where("port", "subnet", subnet.id()) {
		if !isDHCPPort(port) && (!isAutoconfigured(subnet) || isRouterPort(port)) {
			conflict("SubnetInUse", "Unable to complete operation on subnet %s: One or more ports have an IP allocation from this subnet.", subnet.id())
		}
		rest := keep(port.children("fixed_ips"), lacking("subnet_id", subnet.id()))
		if port.text("device_owner") == ownerDHCP && len(rest) == 0 {
			c.drop(port)
		} else {
			c.revise(port, doc{"fixed_ips": rest})
		}
	}
	c.revise(c.get("network", subnet.text("network_id")), nil)
}

// fixedIPOn returns the port's first entry on the subnet, or nil.
func fixedIPOn(port doc, subnetID string) doc {
	return pick(port.children("fixed_ips"), having("subnet_id", subnetID))
}

func isOnSubnet(port doc, subnetID string) bool { return fixedIPOn(port, subnetID) != nil }

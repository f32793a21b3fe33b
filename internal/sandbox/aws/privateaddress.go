package aws

import (
	"net/netip"
	"slices"
)

// namedOrCounted returns the addresses to assign, where an empty one means any.
func namedOrCounted(named []string, count int) []string {
	if len(named) > 0 && count > 0 {
		refuse("InvalidParameterCombination", "Specify either secondary addresses or their count, not both.")
	}
	return append(named, make([]string, count)...)
}

func (n *networkInterface) assign(c *call, wanted []string) []object {
	var assigned []object
	s := subnets.peek(c, n.Subnet)
	for _, text := range wanted {
		ip := s.takeAddress(c, s.CIDR, text, n.ID)
		n.Addresses, assigned = append(n.Addresses, privateAddress{IP: ip}), append(assigned, object{"privateIpAddress": ip})
	}
	return assigned
}

func (n *networkInterface) assignIPv6(c *call, wanted []string) []netip.Addr {
	var assigned []netip.Addr
	s := subnets.peek(c, n.Subnet)
	for _, text := range wanted {
		ip := s.takeAddress(c, s.ipv6CIDR(), text, n.ID)
		n.IPv6, assigned = append(n.IPv6, ipv6Address{ip}), append(assigned, ip)
	}
	return assigned
}

func (n *networkInterface) unassign(c *call, ip string) {
	entry := n.address(ip)
	if entry == nil || entry.Primary {
		refuse("InvalidParameterValue", "%s is not a secondary address of the interface %s", ip, n.ID)
	}
	entry.dropPublic(c)
	freeAddress(c, n.Subnet, entry.IP)
	n.Addresses = without(n.Addresses, *entry)
}

// checkAddressLimit holds an attached interface to what its instance's type allows.
func (n *networkInterface) checkAddressLimit(c *call) {
	if n.Attachment == nil {
		return
	}
	if limit := instanceTypes[instances.peek(c, n.Attachment.Instance).Type].addresses; max(len(n.Addresses), len(n.IPv6)) > limit {
		refuse("PrivateIpAddressLimitExceeded", "Number of private addresses will exceed the limit of %d.", limit)
	}
}

func assignPrivateAddresses(c *call) object {
	n, mayMove := ownInterface(c), c.flag("AllowReassignment", false)
	c.exactlyOne("PrivateIpAddress", "SecondaryPrivateIpAddressCount")
	wanted := namedOrCounted(c.texts("PrivateIpAddress"), c.number("SecondaryPrivateIpAddressCount", 0, 1, 1000))
	for _, text := range wanted {
		ip, _ := netip.ParseAddr(text) // Assigning refuses a malformed one.
		if holder := holders.peek(c, holderKey(n.Subnet, ip)); holder != nil {
			if !mayMove {
				refuse("InvalidParameterValue", "[%s] assigned, but move is not allowed.", ip)
			}
			interfaces.edit(c, *holder).unassign(c, text)
		}
	}
	assigned := n.assign(c, wanted)
	n.checkAddressLimit(c)
	return object{"networkInterfaceId": n.ID, "assignedPrivateIpAddressesSet": assigned}
}

func unassignPrivateAddresses(c *call) object {
	n := ownInterface(c)
	c.required("PrivateIpAddress.1")
	for _, ip := range c.texts("PrivateIpAddress") {
		n.unassign(c, ip)
	}
	return succeeded()
}

func assignIPv6Addresses(c *call) object {
	n := ownInterface(c)
	c.exactlyOne("Ipv6Addresses", "Ipv6AddressCount")
	assigned := n.assignIPv6(c, namedOrCounted(c.texts("Ipv6Addresses"), c.number("Ipv6AddressCount", 0, 1, 1000)))
	n.checkAddressLimit(c)
	return object{"networkInterfaceId": n.ID, "assignedIpv6Addresses": assigned}
}

func unassignIPv6Addresses(c *call) object {
	n, named := ownInterface(c), c.texts("Ipv6Addresses")
	for _, text := range named {
		ip, _ := netip.ParseAddr(text) // A malformed one is not assigned either.
		if !slices.Contains(n.IPv6, ipv6Address{ip}) {
			refuse("InvalidParameterValue", "%s is not an address of the interface %s", text, n.ID)
		}
		n.IPv6 = without(n.IPv6, ipv6Address{ip})
		freeAddress(c, n.Subnet, ip)
	}
	return object{"networkInterfaceId": n.ID, "unassignedIpv6Addresses": named}
}

package openstack

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"slices"
)

func hostRange(cidr netip.Prefix) (low, high netip.Addr) {
	bytes := cidr.Addr().AsSlice()
	for bit := cidr.Bits(); bit < len(bytes)*8; bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	high, _ = netip.AddrFromSlice(bytes)
	switch {
	case cidr.Bits() >= high.BitLen()-1:
		return cidr.Addr(), high
	case high.Is4():
		high = high.Prev()
	}
	return cidr.Addr().Next(), high
}

func within(ip, low, high netip.Addr) bool { return low.Compare(ip) <= 0 && ip.Compare(high) <= 0 }

func bounds(pool doc) (start, end netip.Addr) {
	return address(pool.text("start")), address(pool.text("end"))
}

func isAutoconfigured(subnet doc) bool {
	mode := cmp.Or(subnet.text("ipv6_address_mode"), subnet.text("ipv6_ra_mode"))
	return mode == "slaac" || mode == "dhcpv6-stateless"
}

func fixedIP(subnet doc, ip netip.Addr) doc {
	return doc{"subnet_id": subnet.id(), "ip_address": ip.String()}
}

// autoconfigure gives the port's EUI-64 address.
func autoconfigure(subnet, port doc) doc {
	mac, _ := net.ParseMAC(port.text("mac_address"))
	bytes := prefix(subnet.text("cidr")).Addr().As16()
	copy(bytes[8:], []byte{mac[0] ^ 2, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5]})
	return fixedIP(subnet, netip.AddrFrom16(bytes))
}

// allocation gathers the addresses of one port, which is not stored yet or is about to change.
type allocation struct {
	*call
	port    doc
	subnets []doc
	held    []doc
}

func (c *call) allocationFor(port doc) *allocation {
	return &allocation{call: c, port: port, subnets: c.where("subnet", "network_id", port.text("network_id"))}
}

func (a *allocation) holds(subnet doc, ip string) bool {
	return slices.ContainsFunc(a.held, func(held doc) bool {
		return held.text("subnet_id") == subnet.id() && held.text("ip_address") == ip
	})
}

func (a *allocation) isTaken(subnet doc, ip netip.Addr) bool {
	text := ip.String()
	holders := a.index[indexKey{"port", "address", subnet.id() + text}]
	return len(holders) > 0 && !holders[a.port.id()] || a.holds(subnet, text) || subnet.child("_leaked").has(text)
}

// takeNext goes on from the last address handed out. Neutron picks at random, so a test must not
// get a freed address back by luck.
func (a *allocation) takeNext(subnet doc) bool {
	last := address(a.get("subnet", subnet.id()).text("_last"))
	for _, after := range []netip.Addr{last, {}} {
		for _, pool := range subnet.children("allocation_pools") {
			ip, end := bounds(pool)
			if after.IsValid() && ip.Compare(after) <= 0 {
				ip = after.Next()
			}
			for ; ip.IsValid() && ip.Compare(end) <= 0; ip = ip.Next() {
				if !a.isTaken(subnet, ip) {
					a.set(subnet, doc{"_last": ip.String()})
					a.held = append(a.held, fixedIP(subnet, ip))
					return true
				}
			}
		}
	}
	return false
}

func (a *allocation) takeFromAny(subnets []doc) {
	if len(subnets) > 0 && !slices.ContainsFunc(subnets, a.takeNext) {
		conflict("IpAddressGenerationFailure", "No more IP addresses available on network %s.", a.port.text("network_id"))
	}
}

// automatic takes one address of each family, from whichever subnet comes first by ID.
func (a *allocation) automatic() []doc {
	a.subnets = keep(a.subnets, a.hostReaches)
	for _, version := range []string{"4", "6"} {
		a.takeFromAny(keep(a.subnets, func(s doc) bool { return spell(s["ip_version"]) == version && !isAutoconfigured(s) }))
	}
	return a.withAutoconfigured()
}

func (a *allocation) withAutoconfigured() []doc {
	if isRouterInterface(a.port) || a.port.text("device_owner") == ownerFloatingIP {
		return a.held
	}
	for _, subnet := range keep(a.subnets, isAutoconfigured) {
		if !slices.ContainsFunc(a.held, having("subnet_id", subnet.id())) {
			a.held = append(a.held, autoconfigure(subnet, a.port))
		}
	}
	return a.held
}

// requested takes what the entries ask for. One that names only a subnet keeps the old address on it.
func (a *allocation) requested(entries, old []doc) {
	for _, entry := range keep(entries, lacking("ip_address", "")) {
		a.takeExact(a.subnetOf(entry), address(entry.text("ip_address")), old)
	}
	for _, entry := range keep(entries, having("ip_address", "")) {
		subnet := a.subnetOf(entry)
		kept := pick(old, func(ip doc) bool {
			return ip.text("subnet_id") == subnet.id() && !a.holds(subnet, ip.text("ip_address"))
		})
		switch {
		case kept != nil:
			a.held = append(a.held, kept)
		case isAutoconfigured(subnet):
			a.held = append(a.held, autoconfigure(subnet, a.port))
		default:
			a.takeFromAny([]doc{subnet})
		}
	}
}

func (a *allocation) takeExact(subnet doc, ip netip.Addr, old []doc) {
	low, high := hostRange(prefix(subnet.text("cidr")))
	isNew := !slices.ContainsFunc(old, having("ip_address", ip.String()))
	switch {
	case !within(ip, low, high) && ip.String() != subnet.text("gateway_ip"):
		refuseAs(http.StatusBadRequest, "InvalidIpForSubnet", "IP address %s is not a valid IP for the specified subnet.", ip)
	case isNew && isAutoconfigured(subnet) && !isRouterPort(a.port):
		refuseAs(http.StatusBadRequest, "AllocationOnAutoAddressSubnet",
			"IPv6 address %s cannot be directly assigned to a port on subnet %s as the subnet is configured for automatic addresses", ip, subnet.id())
	case a.isTaken(subnet, ip):
		conflict("IpAddressAlreadyAllocated", "IP address %s already allocated in subnet %s", ip, subnet.id())
	}
	a.held = append(a.held, fixedIP(subnet, ip))
}

func (a *allocation) subnetOf(entry doc) doc {
	if id := entry.text("subnet_id"); id != "" {
		subnet := a.elevated().find("subnet", id)
		if subnet.text("network_id") != a.port.text("network_id") {
			invalidInput("Failed to create port on network %s, because fixed_ips included invalid subnet %s", a.port.text("network_id"), id)
		}
		return subnet
	}
	if !entry.has("ip_address") {
		invalidInput("IP allocation requires subnet_id or ip_address")
	}
	subnet := pick(a.subnets, covering(entry.text("ip_address")))
	if subnet == nil {
		refuseAs(http.StatusBadRequest, "InvalidIpForNetwork",
			"IP address %s is not a valid IP for any of the subnets on the specified network.", entry.text("ip_address"))
	}
	return subnet
}

func covering(ip string) func(subnet doc) bool {
	return func(subnet doc) bool { return prefix(subnet.text("cidr")).Contains(address(ip)) }
}

// leakAddresses loses the addresses of ports that a failed bulk request rolled back, as Zed does.
func (c *call) leakAddresses(ports []doc) {
	for _, port := range ports {
		for _, ip := range port.children("fixed_ips") {
			subnet := c.get("subnet", ip.text("subnet_id"))
			c.set(subnet, doc{"_leaked": subnet.child("_leaked").with(doc{ip.text("ip_address"): true})})
		}
	}
}

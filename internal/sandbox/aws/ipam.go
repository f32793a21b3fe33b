package aws

import (
	"encoding/binary"
	"net/netip"
)

// A subnet keeps its first four addresses and its last.
const (
	reservedAtStart = 4
	reservedInAll   = 5
)

const publicScope = "public"

// All ranges are reserved for documentation or benchmarks, so no record names a real host.
var (
	poolRange       = netip.MustParsePrefix("203.0.113.0/24")
	amazonRange     = netip.MustParsePrefix("198.18.0.0/15")
	amazonIPv6Range = netip.MustParsePrefix("2001:db8::/32")
)

// holders gives the ID of what holds each address in use. The scope is a subnet's ID or publicScope.
var holders = newKind[string](kindInfo{name: "address-holder", unrecorded: true})

func holderKey(scope string, ip netip.Addr) string { return scope + "/" + ip.String() }

func sizeOf(block netip.Prefix) int { return 1 << min(block.Addr().BitLen()-block.Bits(), 30) }

func nth(block netip.Prefix, n int) netip.Addr {
	bytes := block.Addr().AsSlice()
	last := bytes[len(bytes)-4:]
	binary.BigEndian.PutUint32(last, binary.BigEndian.Uint32(last)+uint32(n))
	ip, _ := netip.AddrFromSlice(bytes)
	return ip
}

// takeAny takes a free address, in no predictable order, from count addresses that follow the first skip of a block.
func takeAny(c *call, scope string, block netip.Prefix, skip, count int, holder string) (netip.Addr, bool) {
	start := int(c.draw() >> 34)
	for n := range count {
		if ip := nth(block, skip+(start+n)%count); take(c, scope, ip, holder) {
			return ip, true
		}
	}
	return netip.Addr{}, false
}

func take(c *call, scope string, ip netip.Addr, holder string) bool {
	isFree := holders.peek(c, holderKey(scope, ip)) == nil
	if isFree {
		holders.add(c, holderKey(scope, ip), &holder)
	}
	return isFree
}

func takeAmazonAddress(c *call, holder string) netip.Addr {
	c.state.AmazonAddresses++
	ip, _ := takeAny(c, publicScope, amazonRange, 0, sizeOf(amazonRange), holder)
	return ip
}

// takeAddress gives an interface the wanted address of a block of the subnet, or any if none is wanted.
func (s *subnet) takeAddress(c *call, block netip.Prefix, wanted, holder string) netip.Addr {
	if !block.IsValid() {
		refuse("InvalidParameterValue", "The subnet %s has no IPv6 CIDR block", s.ID)
	}
	if block.Addr().Is4() {
		subnets.edit(c, s.ID).Available--
	}
	if wanted == "" {
		ip, found := takeAny(c, s.ID, block, reservedAtStart, sizeOf(block)-reservedInAll, holder)
		if !found {
			refuse("InsufficientFreeAddressesInSubnet", "The subnet %s does not have enough free addresses to satisfy the request.", s.ID)
		}
		return ip
	}
	ip, err := netip.ParseAddr(wanted)
	switch {
	case err != nil || !block.Contains(ip):
		refuse("InvalidParameterValue", "Address %s does not fall within the subnet's address range", wanted)
	case ip.Less(nth(block, reservedAtStart)) || !block.Contains(ip.Next()):
		refuse("InvalidParameterValue", "Address %s is in the subnet's reserved address range", wanted)
	case !take(c, s.ID, ip, holder):
		refuse("InvalidIPAddress.InUse", "The specified address %s is already in use.", wanted)
	}
	return ip
}

func freeAddress(c *call, subnetID string, ip netip.Addr) {
	holders.remove(c, holderKey(subnetID, ip))
	if ip.Is4() {
		subnets.edit(c, subnetID).Available++
	}
}

func covers(outer, inner netip.Prefix) bool {
	return outer.Contains(inner.Addr()) && outer.Bits() <= inner.Bits()
}

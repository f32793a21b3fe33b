package aws

import "net/netip"

// ipamPool is a resource planning pool, which hands out the ranges of one VPC's subnets.
type ipamPool struct {
	resource
	ID     string `json:"ipamPoolId"`
	Family string `json:"addressFamily"`
	Source struct {
		VPC string `json:"resourceId"`
	} `json:"sourceResource"`
	Length int          `json:"allocationDefaultNetmaskLength,omitempty"`
	CIDR   netip.Prefix `json:"cidr" wire:"-"`
}

var ipamPools = newKind[ipamPool](kindInfo{name: "ipam-pool", prefix: "ipam-pool", parameter: "IpamPoolId", notFound: "InvalidIpamPoolId.NotFound"})

func describeIPAMPools(c *call) object {
	return ipamPools.describe(c, listing{set: "ipamPoolSet", maxResults: 1000})
}

func createIPAMPool(c *call) object {
	p := &ipamPool{resource: ipamPools.fresh(c), ID: c.newID("ipam-pool"), Family: c.oneOf("AddressFamily", "ipv4"), Length: c.number("AllocationDefaultNetmaskLength", 0, 0, 32)}
	p.Source.VPC = c.text("SourceResource.ResourceId")
	return object{"ipamPool": ipamPools.add(c, p.ID, p)}
}

func provisionIPAMPool(c *call) object {
	p := ipamPools.requested(c)
	p.CIDR = c.cidr("Cidr", false)
	return object{"ipamPoolCidr": object{"cidr": p.CIDR.String()}}
}

// requestedRange returns the range that a new subnet names, or else the first free one of its pool.
func requestedRange(c *call, v *vpc) netip.Prefix {
	if !c.given("Ipv4IpamPoolId") {
		return c.cidr("CidrBlock", false)
	}
	c.exactlyOne("CidrBlock", "Ipv4NetmaskLength")
	p, length := ipamPools.named(c, c.required("Ipv4IpamPoolId")), c.number("Ipv4NetmaskLength", 0, 16, 28)
	if p.Source.VPC != v.ID {
		refuse("InvalidParameterValue", "The pool %s is not a resource planning pool of %s.", p.ID, v.ID)
	}
	for block := netip.PrefixFrom(p.CIDR.Addr(), length); covers(p.CIDR, block); block = netip.PrefixFrom(nth(block, sizeOf(block)), length) {
		if !subnets.has(c, func(s *subnet) bool { return s.VPC == v.ID && s.CIDR.Overlaps(block) }) {
			return block
		}
	}
	refuse("InsufficientCidrBlocks", "The pool %s has no free range of /%d.", p.ID, length)
	return netip.Prefix{}
}

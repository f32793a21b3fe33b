package aws

import "net/netip"

// ipamPool is a resource planning pool, which hands out the ranges of one VPC's subnets.
type ipamPool struct {
	resource
	ID          string `json:"ipamPoolId"`
	Scope       string `json:"ipamScopeArn,omitempty"`
	Family      string `json:"addressFamily"`
	Locale      string `json:"locale,omitempty"`
	Description string `json:"description,omitempty"`
	Source      struct {
		VPC    string `json:"resourceId"`
		Type   string `json:"resourceType,omitempty"`
		Region string `json:"resourceRegion,omitempty"`
		Owner  string `json:"resourceOwner,omitempty"`
	} `json:"sourceResource"`
	Length int          `json:"allocationDefaultNetmaskLength,omitempty"`
	CIDR   netip.Prefix `json:"cidr" wire:"-"`
}

var ipamPools = newKind[ipamPool](kindInfo{name: "ipam-pool", prefix: "ipam-pool", parameter: "IpamPoolId", notFound: "InvalidIpamPoolId.NotFound"})

func describeIPAMPools(c *call) object {
	return ipamPools.describe(c, listing{set: "ipamPoolSet", maxResults: 1000})
}

func createIPAMPool(c *call) object {
	return ipamPools.once(c, "ipamPool", func() string {
		p := &ipamPool{
			resource: ipamPools.fresh(c), ID: c.newID("ipam-pool"), Family: c.oneOf("AddressFamily", "ipv4"),
			Locale: c.text("Locale"), Description: c.text("Description"), Length: c.number("AllocationDefaultNetmaskLength", 0, 0, 32),
		}
		// The sandbox has no IPAM of its own, so any scope will do.
		p.Scope = "arn:aws:ec2::" + AccountID + ":ipam-scope/" + c.required("IpamScopeId")
		p.Source.VPC, p.Source.Type = c.text("SourceResource.ResourceId"), c.oneOf("SourceResource.ResourceType", "", "vpc")
		p.Source.Region, p.Source.Owner = c.text("SourceResource.ResourceRegion"), c.text("SourceResource.ResourceOwner")
		return ipamPools.add(c, p.ID, p).ID
	})
}

func provisionIPAMPool(c *call) object {
	block := c.cidr("Cidr", false)
	if c.repeated() == nil {
		c.refuseUsedToken("")
		ipamPools.requested(c).CIDR = block
		c.rememberToken(tokenUse{Expires: c.now.Add(tokenLifetime)})
	}
	return object{"ipamPoolCidr": object{"cidr": block.String()}}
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

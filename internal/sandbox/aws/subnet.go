package aws

import (
	"net/netip"
	"slices"
)

type subnet struct {
	resource
	ID          string       `json:"subnetId"`
	ARN         string       `json:"subnetArn"`
	Owner       string       `json:"ownerId"`
	VPC         string       `json:"vpcId"`
	State       string       `json:"state"`
	CIDR        netip.Prefix `json:"cidrBlock"`
	IPv6Blocks  []ipv6Block  `json:"ipv6CidrBlockAssociationSet,omitempty"`
	Zone        string       `json:"availabilityZone"`
	ZoneID      string       `json:"availabilityZoneId"`
	Available   int          `json:"availableIpAddressCount"`
	IsDefault   bool         `json:"defaultForAz"`
	MapPublicIP bool         `json:"mapPublicIpOnLaunch"`
	AssignIPv6  bool         `json:"assignIpv6AddressOnCreation"`
}

var subnets = newKind[subnet](kindInfo{name: "subnet", prefix: "subnet", parameter: "SubnetId", notFound: "InvalidSubnetID.NotFound"})

func describeSubnets(c *call) object {
	return subnets.describe(c, listing{set: "subnetSet", maxResults: 1000, filters: map[string]string{
		"subnet-id": "subnetId", "vpc-id": "vpcId", "owner-id": "ownerId", "state": "state", "cidr-block": "cidrBlock",
		"availability-zone": "availabilityZone", "availability-zone-id": "availabilityZoneId",
		"default-for-az": "defaultForAz", "map-public-ip-on-launch": "mapPublicIpOnLaunch",
	}})
}

func (s *subnet) ipv6CIDR() netip.Prefix {
	if len(s.IPv6Blocks) == 0 {
		return netip.Prefix{}
	}
	return s.IPv6Blocks[0].CIDR
}

func createSubnet(c *call) object {
	v := vpcs.requested(c)
	checked := func(block netip.Prefix, shortest, longest int) netip.Prefix {
		if block.Bits() < shortest || block.Bits() > longest || !v.covers(block) {
			refuse("InvalidSubnet.Range", "The CIDR '%s' is invalid.", block)
		}
		if subnets.has(c, func(s *subnet) bool { return s.VPC == v.ID && (s.CIDR.Overlaps(block) || s.ipv6CIDR().Overlaps(block)) }) {
			refuse("InvalidSubnet.Conflict", "The CIDR '%s' conflicts with another subnet", block)
		}
		return block
	}
	s := &subnet{resource: subnets.fresh(c), ID: c.newID("subnet"), Owner: AccountID, VPC: v.ID, State: "available",
		CIDR: checked(requestedRange(c, v), 16, 28)}
	if c.given("Ipv6CidrBlock") {
		s.IPv6Blocks = []ipv6Block{{c.newID("subnet-cidr-assoc"), checked(c.cidr("Ipv6CidrBlock", true), 44, 64), associated}}
	}
	offered := c.zones()
	chosen := offered[c.draw()%uint64(len(offered))]
	if c.given("AvailabilityZone") || c.given("AvailabilityZoneId") {
		chosen = c.namedZone()
	}
	s.Zone, s.ZoneID, s.ARN, s.Available = chosen.Name, chosen.ID, c.arn("ec2", "subnet/"+s.ID), sizeOf(s.CIDR)-reservedInAll
	return object{"subnet": subnets.add(c, s.ID, s)}
}

func modifySubnetAttribute(c *call) object {
	s := subnets.requested(c)
	c.exactlyOne("MapPublicIpOnLaunch", "AssignIpv6AddressOnCreation")
	s.MapPublicIP = c.flag("MapPublicIpOnLaunch.Value", s.MapPublicIP)
	s.AssignIPv6 = c.flag("AssignIpv6AddressOnCreation.Value", s.AssignIPv6)
	if s.AssignIPv6 && len(s.IPv6Blocks) == 0 {
		refuse("InvalidParameterValue", "The subnet %s has no IPv6 CIDR block", s.ID)
	}
	return succeeded()
}

func deleteSubnet(c *call) object {
	s := subnets.requested(c)
	if interfaces.has(c, func(n *networkInterface) bool { return n.Subnet == s.ID }) {
		refuseDependency("subnet", s.ID)
	}
	isOurs := func(a tableAssociation) bool { return a.Subnet == s.ID }
	if t := tableWith(c, isOurs); t != nil {
		t.Associations = slices.DeleteFunc(t.Associations, isOurs)
	}
	subnets.remove(c, s.ID)
	return succeeded()
}

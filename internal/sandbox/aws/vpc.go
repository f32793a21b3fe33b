package aws

import (
	"encoding/binary"
	"net/netip"
	"slices"
)

const maxVPCBlocks = 5

type vpc struct {
	resource
	ID           string       `json:"vpcId"`
	Owner        string       `json:"ownerId"`
	State        string       `json:"state"`
	CIDR         netip.Prefix `json:"cidrBlock"`
	Blocks       []ipv4Block  `json:"cidrBlockAssociationSet"`
	IPv6Blocks   []ipv6Block  `json:"ipv6CidrBlockAssociationSet,omitempty"`
	Tenancy      string       `json:"instanceTenancy"`
	IsDefault    bool         `json:"isDefault"`
	DNSSupport   bool         `json:"enableDnsSupport" wire:"-"`
	DNSHostnames bool         `json:"enableDnsHostnames" wire:"-"`
	DefaultGroup string       `json:"defaultGroupId" wire:"-"`
}

type blockState struct {
	State string `json:"state"`
}

var associated = blockState{"associated"}

type ipv4Block struct {
	ID    string       `json:"associationId"`
	CIDR  netip.Prefix `json:"cidrBlock"`
	State blockState   `json:"cidrBlockState"`
}

type ipv6Block struct {
	ID    string       `json:"associationId"`
	CIDR  netip.Prefix `json:"ipv6CidrBlock"`
	State blockState   `json:"ipv6CidrBlockState"`
}

var vpcs = newKind[vpc](kindInfo{name: "vpc", prefix: "vpc", parameter: "VpcId", notFound: "InvalidVpcID.NotFound"})

func describeVPCs(c *call) object {
	return vpcs.describe(c, listing{set: "vpcSet", maxResults: 1000, filters: map[string]string{
		"vpc-id": "vpcId", "owner-id": "ownerId", "state": "state", "is-default": "isDefault", "cidr": "cidrBlock",
		"cidr-block-association.cidr-block":     "cidrBlockAssociationSet.cidrBlock",
		"cidr-block-association.association-id": "cidrBlockAssociationSet.associationId",
	}})
}

// blocks returns the blocks in force. A disassociated one stays listed.
func (v *vpc) blocks() []netip.Prefix {
	var blocks []netip.Prefix
	for _, block := range v.Blocks {
		if block.State == associated {
			blocks = append(blocks, block.CIDR)
		}
	}
	for _, block := range v.IPv6Blocks {
		blocks = append(blocks, block.CIDR)
	}
	return blocks
}

func (v *vpc) covers(inner netip.Prefix) bool {
	return slices.ContainsFunc(v.blocks(), func(block netip.Prefix) bool { return covers(block, inner) })
}

func (v *vpc) addBlock(c *call) ipv4Block {
	cidr := c.cidr("CidrBlock", false)
	if cidr.Bits() < 16 || cidr.Bits() > 28 {
		refuse("InvalidVpc.Range", "The CIDR '%s' is invalid.", cidr)
	}
	if slices.ContainsFunc(v.blocks(), cidr.Overlaps) {
		refuse("CidrConflict", "The CIDR '%s' conflicts with another of the VPC.", cidr)
	}
	checkQuota(len(v.blocks())-len(v.IPv6Blocks), maxVPCBlocks, "CidrLimitExceeded")
	block := ipv4Block{c.newID("vpc-cidr-assoc"), cidr, associated}
	v.Blocks = append(v.Blocks, block)
	return block
}

func (v *vpc) addIPv6Block(c *call) ipv6Block {
	checkQuota(len(v.IPv6Blocks), 1, "CidrLimitExceeded")
	bytes := amazonIPv6Range.Addr().As16()
	binary.BigEndian.PutUint32(bytes[4:], uint32(c.draw()))
	block := ipv6Block{c.newID("vpc-cidr-assoc"), netip.PrefixFrom(netip.AddrFrom16(bytes), 56).Masked(), associated}
	v.IPv6Blocks = append(v.IPv6Blocks, block)
	return block
}

func createVPC(c *call) object {
	checkQuota(vpcs.count(c), setting(c.options.Quotas.VPCs, 5), "VpcLimitExceeded")
	v := &vpc{resource: vpcs.fresh(c), ID: c.newID("vpc"), Owner: AccountID, State: "available", DNSSupport: true,
		Tenancy: c.oneOf("InstanceTenancy", "default", "dedicated")}
	v.CIDR = v.addBlock(c).CIDR
	if c.flag("AmazonProvidedIpv6CidrBlock", false) {
		v.addIPv6Block(c)
	}
	vpcs.add(c, v.ID, v)
	v.DefaultGroup = newDefaultGroup(c, v).ID
	newRouteTable(c, v, resource{Created: c.now}).associate(c, "")
	reply := *v
	reply.State = "pending"
	return object{"vpc": reply}
}

func deleteVPC(c *call) object {
	v := vpcs.requested(c)
	tables := routeTables.where(c, func(t *routeTable) bool { return t.VPC == v.ID })
	if len(tables) > 1 || gatewayOf(c, v.ID) != nil ||
		subnets.has(c, func(s *subnet) bool { return s.VPC == v.ID }) ||
		securityGroups.has(c, func(g *securityGroup) bool { return g.VPC == v.ID && g.ID != v.DefaultGroup }) {
		refuseDependency("vpc", v.ID)
	}
	routeTables.remove(c, tables[0].ID)
	securityGroups.peek(c, v.DefaultGroup).remove(c)
	vpcs.remove(c, v.ID)
	return succeeded()
}

func refuseDependency(kind, id string) {
	refuse("DependencyViolation", "The %s '%s' has dependencies and cannot be deleted.", kind, id)
}

func associateVPCBlock(c *call) object {
	v := vpcs.requested(c)
	if c.flag("AmazonProvidedIpv6CidrBlock", false) {
		return object{"vpcId": v.ID, "ipv6CidrBlockAssociation": v.addIPv6Block(c)}
	}
	return object{"vpcId": v.ID, "cidrBlockAssociation": v.addBlock(c)}
}

func disassociateVPCBlock(c *call) object {
	id := c.required("AssociationId")
	isNamed := func(block ipv4Block) bool { return block.ID == id && block.State == associated }
	v := vpcs.editOne(c, func(v *vpc) bool { return slices.ContainsFunc(v.Blocks, isNamed) })
	if v == nil {
		refuse("InvalidVpcCidrBlockAssociationID.NotFound", "The vpc CIDR block association ID '%s' does not exist", id)
	}
	block := &v.Blocks[slices.IndexFunc(v.Blocks, isNamed)]
	if block.CIDR == v.CIDR {
		refuse("OperationNotPermitted", "The primary CIDR block of %s cannot be disassociated", v.ID)
	}
	if subnets.has(c, func(s *subnet) bool { return s.VPC == v.ID && block.CIDR.Overlaps(s.CIDR) }) {
		refuse("InvalidCidrBlock.InUse", "The vpc %s currently has a subnet within CIDR block %s", v.ID, block.CIDR)
	}
	block.State = blockState{"disassociated"}
	return object{"vpcId": v.ID, "cidrBlockAssociation": block}
}

func describeVPCAttribute(c *call) object {
	v := vpcs.requested(c)
	name, value := c.attribute(object{"enableDnsSupport": v.DNSSupport, "enableDnsHostnames": v.DNSHostnames})
	return object{"vpcId": v.ID, name: object{"value": value}}
}

func modifyVPCAttribute(c *call) object {
	v := vpcs.requested(c)
	c.exactlyOne("EnableDnsSupport", "EnableDnsHostnames")
	v.DNSSupport = c.flag("EnableDnsSupport.Value", v.DNSSupport)
	v.DNSHostnames = c.flag("EnableDnsHostnames.Value", v.DNSHostnames)
	return succeeded()
}

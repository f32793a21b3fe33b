package manifest

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func (c fieldCheck) network(network *v1alpha1.Network) {
	spec := network.Spec
	c.ownership(spec.Ownership)
	if spec.OpenStack != nil {
		c.in("openstack.mtu").between(spec.OpenStack.MTU, 68, 65535)
	}
	names := distinct{}
	var ranges []addressRange
	for i, spec := range spec.Subnets {
		at, declared := c.item("subnets", i), c.networks[network.Name][i]
		at.partName(spec.Name, names)
		at.ownership(spec.Ownership)
		at.subnet(spec, declared)
		ranges = append(ranges, rangeOf(at.in("cidr"), declared))
	}
	refuseOverlaps(ranges)
}

func (c fieldCheck) subnet(spec v1alpha1.Subnet, declared *subnet) {
	c.subnetRange(spec)
	c.hostRoutes(spec.HostRoutes, familyOf(declared.cidr.Addr()))
	c.in("gateway").onSubnet(spec.Gateway, declared)
	if spec.OpenStack != nil && spec.OpenStack.IPv6Mode != "" && declared.cidr.Addr().Is4() {
		c.in("openstack.ipv6Mode").fail("%s is an IPv4 range. Remove ipv6Mode", cmp.Or(spec.CIDR, "the subnet"))
	}
	var pools []addressRange
	gateway := parseAddress(spec.Gateway)
	for i, pool := range spec.AllocationPools {
		at, first, last := c.item("allocationPools", i), parseAddress(pool.Start), parseAddress(pool.End)
		at.in("start").onSubnet(pool.Start, declared)
		at.in("end").onSubnet(pool.End, declared)
		switch {
		case !first.IsValid() || !last.IsValid():
		case last.Less(first):
			at.fail("it ends before it starts. Swap start and end")
		case gateway.IsValid() && !gateway.Less(first) && !last.Less(gateway):
			at.fail("it holds the gateway, %s. Leave that address out", gateway)
		default:
			pools = append(pools, addressRange{at, pool.Start + "-" + pool.End, first, last})
		}
	}
	refuseOverlaps(pools)
}

func (c fieldCheck) subnetRange(spec v1alpha1.Subnet) {
	c.in("subnetPool").selector(spec.SubnetPool)
	switch {
	case spec.CIDR != "":
		c.forbid("cidr says that already. Remove one of them", choice{"prefixLength", spec.PrefixLength != nil}, choice{"family", spec.Family != ""})
	case spec.SubnetPool == nil:
		c.in("cidr").fail("a subnet needs a range. Set cidr, or subnetPool to have one chosen")
	default:
		c.in("prefixLength").between(spec.PrefixLength, 1, int32(cloud.RangeOf(spec).Addr().BitLen()))
		c.forbid("the pool has yet to choose the range. Set cidr too, or remove this",
			choice{"gateway", spec.Gateway != "" && spec.Gateway != noGateway}, choice{"allocationPools", len(spec.AllocationPools) > 0})
	}
}

func (c fieldCheck) hostRoutes(routes []v1alpha1.HostRoute, family v1alpha1.IPFamily) {
	seen := distinct{}
	for i, route := range routes {
		at := c.item("hostRoutes", i)
		at.in("destination").inFamily(route.Destination, familyOf(parseCIDR(route.Destination).Addr()), family)
		at.in("nextHop").inFamily(route.NextHop, familyOf(parseAddress(route.NextHop)), family)
		seen.add(at, "the route to "+route.Destination+" by "+route.NextHop)
	}
}

// addressRange is a range of addresses, and the field that declares it.
type addressRange struct {
	at          fieldCheck
	name        string
	first, last netip.Addr
}

func rangeOf(at fieldCheck, s *subnet) addressRange {
	if !s.cidr.IsValid() {
		return addressRange{}
	}
	bytes := s.cidr.Addr().AsSlice()
	for bit := s.cidr.Bits(); bit < len(bytes)*8; bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return addressRange{at, s.ref + " (" + s.cidr.String() + ")", s.cidr.Addr(), last}
}

// refuseOverlaps reports the later of two ranges that overlap.
func refuseOverlaps(ranges []addressRange) {
	var order []int
	for i, s := range ranges {
		if s.first.IsValid() {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return ranges[a].first.Compare(ranges[b].first) })
	furthest := -1
	for _, i := range order {
		if furthest >= 0 && !ranges[furthest].last.Less(ranges[i].first) {
			earlier, later := ranges[min(i, furthest)], ranges[max(i, furthest)]
			later.at.fail("%s overlaps %s. Give them separate ranges", later.name, earlier.name)
		}
		if furthest < 0 || ranges[furthest].last.Less(ranges[i].last) {
			furthest = i
		}
	}
}

func (c fieldCheck) router(spec v1alpha1.RouterSpec) {
	c.ownership(spec.Ownership)
	if gateway := spec.Gateway; gateway != nil {
		c.in("gateway").ownership(gateway.Ownership)
		c.in("gateway.network").reference(gateway.Network, cloud.KindNetwork)
		if nat := gateway.NAT; nat != nil {
			c.in("gateway.nat.subnet").reference(&nat.Subnet, kindSubnet)
			c.in("gateway.nat.publicIP").publicIP(nat.PublicIP)
		}
	}
	var ranges []addressRange
	seen := map[*subnet]bool{}
	for i, ref := range spec.Subnets {
		at := c.item("subnets", i)
		if at.reference(&ref, kindSubnet) {
			at.requireUnique("routed", describe(kindSubnet, ref), "A subnet has one router")
		}
		if declared := c.subnetOf(&ref); declared != nil && !seen[declared] {
			seen[declared], ranges = true, append(ranges, rangeOf(at, declared))
			if declared.noGateway {
				at.fail("subnet %s has no gateway address for a router to take. Remove its gateway: None", ref.Ref)
			}
		}
	}
	refuseOverlaps(ranges)
}

func (c fieldCheck) route(spec v1alpha1.RouteSpec) {
	c.ownership(spec.Ownership)
	c.in("router").reference(&spec.Router, cloud.KindRouter)
	c.in("nextHop").addressSource(spec.NextHop, familyOf(parseCIDR(spec.Destination).Addr()))
	// The destination implies the family, so two routes that differ only in naming it are the same.
	spec.NextHop.Family = ""
	if spec.Destination != "" {
		c.in("destination").requireUnique(describe(cloud.KindRouter, spec.Router)+" "+identityOf(spec.NextHop), "the route to "+spec.Destination, "Remove one")
	}
}

func identityOf(source v1alpha1.AddressSource) string {
	identity := source.Address
	for _, ref := range []*v1alpha1.Reference{source.Server, source.Port, source.PublicIP, source.LoadBalancer, source.Subnet} {
		identity += "\n" + describe("", *cmp.Or(ref, &v1alpha1.Reference{}))
	}
	return identity
}

func (c fieldCheck) securityGroup(spec v1alpha1.SecurityGroupSpec) {
	c.ownership(spec.Ownership)
	c.in("network").reference(spec.Network, cloud.KindNetwork)
	for _, rule := range cloud.AllRules(spec) {
		c.in(rule.Path).rule(rule.Rule)
	}
	names := distinct{}
	for i, rule := range spec.Rules {
		c.item("rules", i).partName(rule.Name, names)
		// Otherwise a patch that deletes the last such rule would let everything out.
		if rule.Direction == v1alpha1.Egress && spec.Egress == nil {
			c.item("rules", i).in("direction").fail("a group without egress lets everything out already. Set egress: [] to allow only the named rules")
		}
	}
}

func (c fieldCheck) rule(rule v1alpha1.Rule) {
	c.atMostOne(choice{"cidr", rule.CIDR != ""}, choice{"securityGroup", rule.SecurityGroup != nil})
	c.in("securityGroup").reference(rule.SecurityGroup, cloud.KindSecurityGroup)
	family := familyOf(parseCIDR(rule.CIDR).Addr())
	c.in("cidr").inFamily(rule.CIDR, family, rule.Family)
	c.in("icmpType").between(rule.ICMPType, 0, 255)
	c.in("icmpCode").between(rule.ICMPCode, 0, 255)

	protocol := ""
	if rule.Protocol != nil {
		if protocol, _ = protocolFormat(rule.Protocol.String()); protocol == "" {
			return
		}
	}
	if !slices.Contains([]string{"TCP", "UDP", "SCTP"}, protocol) {
		c.forbid("only TCP, UDP and SCTP have ports. Set protocol to one of them", choice{"portRange", rule.PortRange != nil})
	}
	if protocol != "ICMP" && protocol != "ICMPv6" {
		c.forbid("it applies to ICMP and ICMPv6. Set protocol to one of them", choice{"icmpType", rule.ICMPType != nil}, choice{"icmpCode", rule.ICMPCode != nil})
	} else if rule.ICMPType == nil {
		c.forbid("a code means nothing without a type. Set icmpType", choice{"icmpCode", rule.ICMPCode != nil})
	}
	if protocol == "ICMPv6" {
		c.in("protocol").inFamily(protocol, v1alpha1.IPv6, cmp.Or(family, rule.Family))
	}
}

package manifest

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func (s site) network(network *v1alpha1.Network) {
	spec := network.Spec
	s.ownership(spec.Ownership)
	if spec.OpenStack != nil {
		s.in("openstack.mtu").between(spec.OpenStack.MTU, 68, 65535)
	}
	names := distinct{}
	var ranges []span
	for i, spec := range spec.Subnets {
		at, declared := s.item("subnets", i), s.networks[network.Name][i]
		at.partName(spec.Name, names)
		at.ownership(spec.Ownership)
		at.subnet(spec, declared)
		ranges = append(ranges, spanOf(at.in("cidr"), declared))
	}
	refuseOverlaps(ranges)
}

func (s site) subnet(spec v1alpha1.Subnet, declared *subnet) {
	s.in("gateway").onSubnet(spec.Gateway, declared)
	if spec.OpenStack != nil && spec.OpenStack.IPv6Mode != "" && declared.cidr.Addr().Is4() {
		s.in("openstack.ipv6Mode").fail("%s is an IPv4 range. Remove ipv6Mode", spec.CIDR)
	}
	var pools []span
	gateway := parseAddress(spec.Gateway)
	for i, pool := range spec.AllocationPools {
		at, first, last := s.item("allocationPools", i), parseAddress(pool.Start), parseAddress(pool.End)
		at.in("start").onSubnet(pool.Start, declared)
		at.in("end").onSubnet(pool.End, declared)
		switch {
		case !first.IsValid() || !last.IsValid():
		case last.Less(first):
			at.fail("it ends before it starts. Swap start and end")
		case gateway.IsValid() && !gateway.Less(first) && !last.Less(gateway):
			at.fail("it holds the gateway, %s. Leave that address out", gateway)
		default:
			pools = append(pools, span{at, pool.Start + "-" + pool.End, first, last})
		}
	}
	refuseOverlaps(pools)
}

// span is a range of addresses, and the field that declares it.
type span struct {
	at          site
	name        string
	first, last netip.Addr
}

func spanOf(at site, s *subnet) span {
	bytes := s.cidr.Addr().AsSlice()
	for bit := s.cidr.Bits(); s.cidr.IsValid() && bit < len(bytes)*8; bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return span{at, s.ref + " (" + s.cidr.String() + ")", s.cidr.Addr(), last}
}

// refuseOverlaps blames the later of two spans.
func refuseOverlaps(spans []span) {
	var order []int
	for i, s := range spans {
		if s.first.IsValid() {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return spans[a].first.Compare(spans[b].first) })
	furthest := -1
	for _, i := range order {
		if furthest >= 0 && !spans[furthest].last.Less(spans[i].first) {
			earlier, later := spans[min(i, furthest)], spans[max(i, furthest)]
			later.at.fail("%s overlaps %s. Give them separate ranges", later.name, earlier.name)
		}
		if furthest < 0 || spans[furthest].last.Less(spans[i].last) {
			furthest = i
		}
	}
}

func (s site) router(spec v1alpha1.RouterSpec) {
	s.ownership(spec.Ownership)
	if gateway := spec.Gateway; gateway != nil {
		s.in("gateway").ownership(gateway.Ownership)
		s.in("gateway.network").reference(gateway.Network, cloud.KindNetwork)
		if nat := gateway.NAT; nat != nil {
			s.in("gateway.nat.subnet").reference(&nat.Subnet, kindSubnet)
			s.in("gateway.nat.publicIP").publicIP(nat.PublicIP)
		}
	}
	var ranges []span
	seen := map[*subnet]bool{}
	for i, ref := range spec.Subnets {
		at := s.item("subnets", i)
		if at.reference(&ref, kindSubnet) {
			at.take("routed", describe(kindSubnet, ref), "A subnet has one router")
		}
		if declared := s.subnetOf(&ref); declared != nil && !seen[declared] {
			seen[declared], ranges = true, append(ranges, spanOf(at, declared))
			if declared.noGateway {
				at.fail("subnet %s has no gateway address for a router to take. Remove its gateway: None", ref.Ref)
			}
		}
	}
	refuseOverlaps(ranges)
}

func (s site) route(spec v1alpha1.RouteSpec) {
	s.ownership(spec.Ownership)
	s.in("router").reference(&spec.Router, cloud.KindRouter)
	s.in("nextHop").addressSource(spec.NextHop, familyOf(parseCIDR(spec.Destination).Addr()))
	// The destination settles the family, so naming it makes no other route.
	spec.NextHop.Family = ""
	if spec.Destination != "" {
		s.in("destination").take(describe(cloud.KindRouter, spec.Router)+" "+identityOf(spec.NextHop), "the route to "+spec.Destination, "Remove one")
	}
}

func identityOf(source v1alpha1.AddressSource) string {
	identity := source.Address
	for _, ref := range []*v1alpha1.Reference{source.Server, source.Port, source.PublicIP, source.LoadBalancer, source.Subnet} {
		identity += "\n" + describe("", *cmp.Or(ref, &v1alpha1.Reference{}))
	}
	return identity
}

func (s site) securityGroup(spec v1alpha1.SecurityGroupSpec) {
	s.ownership(spec.Ownership)
	s.in("network").reference(spec.Network, cloud.KindNetwork)
	for i, rule := range spec.Ingress {
		s.item("ingress", i).rule(rule)
	}
	for i, rule := range cloud.OrZero(spec.Egress) {
		s.item("egress", i).rule(rule)
	}
}

func (s site) rule(rule v1alpha1.Rule) {
	s.atMostOne(choice{"cidr", rule.CIDR != ""}, choice{"securityGroup", rule.SecurityGroup != nil})
	s.in("securityGroup").reference(rule.SecurityGroup, cloud.KindSecurityGroup)
	family := familyOf(parseCIDR(rule.CIDR).Addr())
	s.in("cidr").inFamily(rule.CIDR, family, rule.Family)
	s.in("icmpType").between(rule.ICMPType, 0, 255)
	s.in("icmpCode").between(rule.ICMPCode, 0, 255)

	protocol := ""
	if rule.Protocol != nil {
		if protocol, _ = protocolForm(rule.Protocol.String()); protocol == "" {
			return
		}
	}
	if !slices.Contains([]string{"TCP", "UDP", "SCTP"}, protocol) {
		s.forbid("only TCP, UDP and SCTP have ports. Set protocol to one of them", choice{"portRange", rule.PortRange != nil})
	}
	if protocol != "ICMP" && protocol != "ICMPv6" {
		s.forbid("it applies to ICMP and ICMPv6. Set protocol to one of them", choice{"icmpType", rule.ICMPType != nil}, choice{"icmpCode", rule.ICMPCode != nil})
	} else if rule.ICMPType == nil {
		s.forbid("a code means nothing without a type. Set icmpType", choice{"icmpCode", rule.ICMPCode != nil})
	}
	if protocol == "ICMPv6" {
		s.in("protocol").inFamily(protocol, v1alpha1.IPv6, cmp.Or(family, rule.Family))
	}
}

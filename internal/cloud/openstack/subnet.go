package openstack

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&subnetKind) }

var subnets = collection{
	feature: feature{service: neutron}, path: "subnets", one: "subnet", many: "subnets",
	record: func() record { return new(subnetRecord) },
}

var subnetKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: cloud.TypeSubnet, Cascades: []cloud.Type{cloud.TypePort}},
	collection: subnets,
	expand:     expandSubnets,
	uses:       func(r *cloud.Resource, _ cloud.Index) []cloud.Use { return hardUses(r.Network) },
}

const (
	noGateway       = "None"
	fieldHostRoutes = "hostRoutes"
)

var ipv6Modes = map[v1alpha1.IPv6Mode]string{
	v1alpha1.SLAAC: "slaac", v1alpha1.DHCPv6Stateful: "dhcpv6-stateful", v1alpha1.DHCPv6Stateless: "dhcpv6-stateless",
}

type subnetRecord struct {
	standard
	CIDR        string
	NetworkID   string                  `json:"network_id"`
	Gateway     string                  `json:"gateway_ip"`
	Pools       []v1alpha1.AddressRange `json:"allocation_pools"`
	DNSServers  []string                `json:"dns_nameservers"`
	HostRoutes  []extraRoute            `json:"host_routes"`
	SubnetPool  string                  `json:"subnetpool_id"`
	DHCP        bool                    `json:"enable_dhcp"`
	AddressMode string                  `json:"ipv6_address_mode"`
	RAMode      string                  `json:"ipv6_ra_mode"`
}

func (s *subnetRecord) resource(d *Driver) *cloud.Resource {
	r := s.describe(d, cloud.TypeSubnet)
	r.Network, r.CIDR = s.NetworkID, parseRange(s.CIDR)
	mode := keyOf(ipv6Modes, cmp.Or(s.AddressMode, s.RAMode))
	r.Automatic = mode == v1alpha1.SLAAC || mode == v1alpha1.DHCPv6Stateless
	r.Identity = subnetIdentity(s.NetworkID, r.CIDR)
	cloud.SetField(r, fieldNetwork, s.NetworkID)
	cloud.SetField(r, "cidr", r.CIDR.String())
	cloud.SetField(r, "gateway", cmp.Or(canonicalAddress(s.Gateway), noGateway))
	cloud.SetField(r, "allocationPools", rangesValue(s.Pools))
	cloud.SetField(r, "dnsServers", strings.Join(cloud.Each(s.DNSServers, canonicalAddress), ", "))
	cloud.SetField(r, "dhcp", s.DHCP)
	cloud.SetField(r, "ipv6Mode", mode)
	cloud.SetField(r, fieldHostRoutes, hostRoutesValue(s.HostRoutes))
	cloud.SetField(r, fieldSubnetPool, s.SubnetPool)
	cloud.SetField(r, fieldPrefixLength, r.CIDR.Bits())
	cloud.SetField(r, "family", cloud.FamilyOf(r.CIDR.Addr()))
	return r
}

func hostRoutesValue(routes []extraRoute) cloud.Value {
	return cloud.Set(cloud.Each(routes, func(r extraRoute) string {
		return parseRange(r.Destination).String() + " via " + canonicalAddress(r.NextHop)
	})...)
}

func subnetIdentity(network string, cidr netip.Prefix) string {
	return "subnet " + network + " " + cidr.String()
}

func rangesValue(ranges []v1alpha1.AddressRange) cloud.Value {
	return cloud.Set(cloud.Each(ranges, func(r v1alpha1.AddressRange) string { return canonicalAddress(r.Start) + "-" + canonicalAddress(r.End) })...)
}

func expandSubnets(e *expansion) {
	for networkKey, network := range cloud.All[*v1alpha1.Network](e.objects) {
		for i, subnet := range network.Spec.Subnets {
			s, key := e.in(networkKey).item("subnets", i), cloud.SubnetKey(network.Name+"/"+subnet.Name)
			s.checkLabels(key, subnet.Labelling)
			s.refuseAWS("aws", subnet.AWS != nil)
			s.refuseAWS("zone", subnet.Zone != "")
			s.needFor(fieldSubnetPool, subnet.SubnetPool != nil, subnetPools.extension)
			if network.Spec.Adopt == nil {
				s.checkPoolAffinity(subnet, network.Spec.Subnets[:i])
			}
			s.declare(subnets, cloud.Desired{Key: key, Type: cloud.TypeSubnet, Ownership: subnet.Ownership, Spec: func(v cloud.View) cloud.Spec {
				spec := subnetSpec(v, v.Need(networkKey), subnet)
				spec.Fields = append(labelFields(v, subnet.Labelling, e.objects.CloudName(key)), spec.Fields...)
				return spec
			}})
		}
	}
}

func subnetSpec(v cloud.View, network *cloud.Resource, subnet v1alpha1.Subnet) cloud.Spec {
	cidr, options := cloud.RangeOf(subnet), cloud.OrZero(subnet.OpenStack)
	servers, mode := cloud.Each(subnet.DNSServers, canonicalAddress), ipv6Modes[options.IPv6Mode]
	spec := cloud.Spec{Native: attributes{"ip_version": ipVersion(cloud.FamilyOf(cidr.Addr()))}}
	spec.Fields = append([]cloud.Field{setting(fieldNetwork, cloud.Refused, "network_id", cloud.IDOf(network))}, poolFields(v, subnet)...)
	if subnet.CIDR != "" {
		spec.Fields, spec.Identity = append(spec.Fields, setting("cidr", cloud.Refused, "cidr", cidr.String())), subnetIdentity(network.ID, cidr)
	} else if v.Live() != nil {
		cidr = v.Live().CIDR
	}
	// Releases differ in their default IPv6 gateway, so it is always sent. In a range of a pool's choosing, they agree.
	gateway := cmp.Or(canonicalAddress(subnet.Gateway), cidr.Addr().Next().String())
	if gateway == noGateway {
		spec.Fields = append(spec.Fields, shownAs(gateway, "gateway", cloud.InPlace, "gateway_ip", nil))
	} else if cidr.IsValid() {
		spec.Fields = append(spec.Fields, defaultIf(subnet.Gateway == "", setting("gateway", cloud.InPlace, "gateway_ip", gateway)))
	}
	spec.Fields = append(spec.Fields,
		defaultIf(len(servers) == 0, shownAs(strings.Join(servers, ", "), "dnsServers", cloud.InPlace, "dns_nameservers", servers)),
		defaultIf(options.DHCP == nil, setting("dhcp", cloud.InPlace, "enable_dhcp", valueOr(options.DHCP, true))),
		cloud.Field{
			Name: "ipv6Mode", Value: cloud.ValueOf(options.IPv6Mode), Change: cloud.Refused, Default: mode == "",
			Native: attributes{"ipv6_address_mode": mode, "ipv6_ra_mode": mode},
		},
	)
	pools := subnet.AllocationPools
	if len(pools) == 0 && cidr.IsValid() {
		pools = defaultPools(cidr, parseRange(gateway).Addr())
	}
	if len(pools) > 0 {
		field := shownAs(rangesValue(pools), "allocationPools", cloud.InPlace, "allocation_pools", pools)
		spec.Fields = append(spec.Fields, defaultIf(len(subnet.AllocationPools) == 0, field))
	}
	if routes := cloud.Each(subnet.HostRoutes, func(r v1alpha1.HostRoute) extraRoute { return extraRoute(r) }); len(routes) > 0 {
		spec.Fields = append(spec.Fields, shownAs(hostRoutesValue(routes), fieldHostRoutes, cloud.InPlace, "host_routes", routes))
	}
	return spec
}

func ipVersion(family v1alpha1.IPFamily) int {
	if family == v1alpha1.IPv6 {
		return 6
	}
	return 4
}

// defaultPools returns every host address but the gateway. Neutron works that out only at creation, and a gateway may move.
func defaultPools(cidr netip.Prefix, gateway netip.Addr) []v1alpha1.AddressRange {
	bytes := cidr.Addr().AsSlice()
	for bit := cidr.Bits(); bit < len(bytes)*8 && bit >= 0; bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	first := cidr.Addr().Next()
	last, _ := netip.AddrFromSlice(bytes)
	if last.Is4() {
		last = last.Prev()
	}
	spans := [][2]netip.Addr{{first, last}}
	if cidr.Contains(gateway) {
		spans = [][2]netip.Addr{{first, gateway.Prev()}, {gateway.Next(), last}}
	}
	var pools []v1alpha1.AddressRange
	for _, span := range spans {
		if span[0].Compare(span[1]) <= 0 {
			pools = append(pools, v1alpha1.AddressRange{Start: span[0].String(), End: span[1].String()})
		}
	}
	return pools
}

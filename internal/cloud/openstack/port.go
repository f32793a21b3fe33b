package openstack

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
	"github.com/berth/berth/internal/cloud/inventory"
)

func init() { register(&portKind) }

var ports = collection{
	feature: feature{service: neutron}, path: "ports", one: "port", many: "ports",
	record: func() record { return new(portRecord) },
}

var portKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: cloud.TypePort},
	collection: ports,
	expand:     expandPorts,
	uses:       portUses,
	list:       (*Driver).listPorts,
}

// virtualOwner is the device_owner of a port that only reserves an address.
const virtualOwner = "berth:virtual"

type portRecord struct {
	standard
	NetworkID    string        `json:"network_id"`
	MAC          string        `json:"mac_address"`
	FixedIPs     []fixedIP     `json:"fixed_ips"`
	Allocation   string        `json:"ip_allocation"`
	DeviceID     string        `json:"device_id"`
	DeviceOwner  string        `json:"device_owner"`
	Groups       []string      `json:"security_groups"`
	Pairs        []addressPair `json:"allowed_address_pairs"`
	PortSecurity *bool         `json:"port_security_enabled"`
	AdminStateUp bool          `json:"admin_state_up"`
	VNICType     string        `json:"binding:vnic_type"`
	Profile      profile       `json:"binding:profile"`
	HostID       string        `json:"binding:host_id"`
	QoSPolicy    string        `json:"qos_policy_id"`
	DNSName      string        `json:"dns_name"`
	DHCPOptions  []dhcpOption  `json:"extra_dhcp_opts"`
	Uplink       bool          `json:"propagate_uplink_status"`

	// routerTags holds the tag on its router that an interface has for a mark.
	routerTags []string
}

type fixedIP struct {
	Subnet  string `json:"subnet_id,omitempty"`
	Address string `json:"ip_address,omitempty"`
}

func addressesOf(fixed []fixedIP) []cloud.Address {
	var addresses []cloud.Address
	for _, f := range fixed {
		if ip, err := netip.ParseAddr(f.Address); err == nil {
			addresses = append(addresses, cloud.Address{IP: ip, Subnet: f.Subnet})
		}
	}
	slices.SortFunc(addresses, func(a, b cloud.Address) int { return a.IP.Compare(b.IP) })
	return addresses
}

func subnetIDs(r *cloud.Resource) []string {
	return cloud.Each(r.Addresses, func(a cloud.Address) string { return a.Subnet })
}

func (p *portRecord) resource(d *Driver) *cloud.Resource {
	r := p.describe(d, cloud.TypePort)
	r.Network, r.MAC, r.Addresses = p.NetworkID, p.MAC, addressesOf(p.FixedIPs)
	// A port that was made for something else, and that somebody then gave to a router, is still that port.
	if slices.Contains(interfaceOwners, p.DeviceOwner) && (!hasKey(r.Mark) || r.Mark.Key.Kind() == cloud.KindRouter) {
		return p.asInterface(r)
	}
	r.Allocation = map[string]cloud.Allocation{"deferred": cloud.Deferred, "none": cloud.NoAllocation}[p.Allocation]
	r.Pairs = cloud.Each(p.Pairs, func(pair addressPair) netip.Prefix { return parseRange(pair.Address) })
	if p.Status == "ERROR" {
		r.State = cloud.Failed
	}
	switch {
	case strings.HasPrefix(p.DeviceOwner, "compute:"):
		r.Holder, r.Ephemeral = p.DeviceID, p.Name == "" && p.Description == ""
	case p.isVIP():
		r.Reserved = "is a load balancer's VIP"
	case p.DeviceOwner == virtualOwner:
		r.Reserved = "is virtual"
		cloud.SetField(r, "virtual", true)
	case p.DeviceOwner != "" || p.DeviceID != "":
		r.Reserved = "belongs to " + strings.TrimSpace(p.DeviceOwner+" "+p.DeviceID)
	}
	if r.Holder == "" && r.Mark != nil && p.DeviceOwner != inventory.SubportOwner {
		r.AttachedTo = p.DeviceID
	}
	cloud.SetField(r, fieldNetwork, p.NetworkID)
	cloud.SetField(r, cloud.FieldAddresses, cloud.AddressSet(r.Addresses))
	cloud.SetField(r, fieldGroups, cloud.Set(p.Groups...))
	cloud.SetField(r, fieldPairs, pairsValue(p.Pairs, p.MAC))
	cloud.SetField(r, "mac", strings.ToLower(p.MAC))
	cloud.SetField(r, "vnicType", p.VNICType)
	cloud.SetField(r, "hostID", p.HostID)
	cloud.SetField(r, fieldPortSecurity, valueOr(p.PortSecurity, true))
	cloud.SetField(r, "adminStateUp", p.AdminStateUp)
	cloud.SetField(r, "propagateUplinkStatus", p.Uplink)
	cloud.SetField(r, "qosPolicy", p.QoSPolicy)
	cloud.SetField(r, "dnsName", p.DNSName)
	cloud.SetField(r, fieldProfile, profileText(p.Profile))
	cloud.SetField(r, "dhcpOptions", setOf(p.DHCPOptions))
	return r
}

func (p *portRecord) isVIP() bool {
	return p.DeviceOwner == "Octavia" || p.DeviceOwner == "ovn-lb:vip" || p.DeviceOwner == "" && strings.HasPrefix(p.Name, "ovn-lb-vip-")
}

// portUses leaves out the ports that come and go with a network, a public address or a balancer.
func portUses(r *cloud.Resource, _ cloud.Index) []cloud.Use {
	p := recordOf[portRecord](r)
	if r.Mark == nil && (p.isVIP() || strings.HasPrefix(p.DeviceOwner, "network:") || strings.HasPrefix(p.DeviceOwner, "ovn-lb-hm:")) {
		return nil
	}
	return hardUses(slices.Concat([]string{r.Network}, subnetIDs(r), p.Groups)...)
}

// portRequest is a port that the manifest asks for, wherever it does.
type portRequest struct {
	v1alpha1.PortOptions
	key     cloud.Key
	borrow  *cloud.Borrow
	virtual bool
}

func expandPorts(e *expansion) {
	for key, port := range cloud.All[*v1alpha1.Port](e.objects) {
		s := e.in(key)
		s.declarePort(portRequest{PortOptions: port.Spec.PortOptions, key: key, virtual: port.Spec.Virtual})
		s.declareTrunk(key, key, port.Spec.Trunk)
		s.declarePublicIP(key, port.Spec.PublicIP, portTarget(key, port.Spec.PortOptions))
	}
	for key, pool := range cloud.All[*v1alpha1.PortPool](e.objects) {
		e.in(key).declarePortPool(pool.Spec)
	}
	for _, server := range e.objects.Servers() {
		routed := ""
		for i, port := range server.Ports {
			s, key, options := e.in(server.Key).item("ports", i), server.PortKey(port), e.portOptions(server, port)
			if routed != "" {
				e.defaultRoutes[key] = routed
			} else if e.offersDefaultRoute(options) {
				routed = port.Name
			}
			if key == server.InlineKey(port) {
				s.declarePort(portRequest{PortOptions: options, key: key, borrow: cloud.PortBorrow(port)})
			}
			s.declareTrunk(server.InlineKey(port), key, port.Trunk)
			s.declarePublicIP(server.InlineKey(port), port.PublicIP, portTarget(key, options))
		}
	}
}

// portOptions returns what the manifest says of a server's port, which may be a Port object's.
func (e *expansion) portOptions(server *cloud.Server, port v1alpha1.ServerPort) v1alpha1.PortOptions {
	if object, ok := e.objects.Get(server.PortKey(port)).(*v1alpha1.Port); ok {
		return object.Spec.PortOptions
	}
	return port.PortOptions
}

// offersDefaultRoute reports false only if the manifest shows that no subnet of the port has a gateway.
func (e *expansion) offersDefaultRoute(port v1alpha1.PortOptions) bool {
	var subnets []v1alpha1.Subnet
	if port.Addresses != nil {
		subnets = cloud.Each(*port.Addresses, func(a v1alpha1.PortAddress) v1alpha1.Subnet { return e.declaredSubnet(cloud.OrZero(a.Subnet)) })
	} else if subnets = cloud.OrZero(cloud.Lookup[*v1alpha1.Network](e.objects, cloud.KindNetwork, cloud.OrZero(port.Network).Ref)).Spec.Subnets; len(subnets) == 0 {
		return true
	}
	return slices.ContainsFunc(subnets, func(s v1alpha1.Subnet) bool { return s.Gateway != noGateway && !cloud.RangeOf(s).Addr().Is6() })
}

func (s specPath) declarePortPool(spec v1alpha1.PortPoolSpec) {
	pool, members := cloud.NewPool(s.object, cloud.TypePort, spec.PoolMembers, spec.Network, spec.Subnet)
	s.Pools = append(s.Pools, pool)
	for _, member := range members {
		s.declarePort(portRequest{PortOptions: member.PortOptions(spec), key: member.Key})
	}
}

func (s specPath) declarePort(port portRequest) {
	s.checkPort(port)
	e := s.expansion
	e.notePairs(port)
	e.ports++
	s.declare(ports, cloud.Desired{Key: port.key, Type: cloud.TypePort, Ownership: port.Ownership, Borrow: port.borrow, Spec: func(v cloud.View) cloud.Spec {
		fields, bulk := labelFields(v, port.Labelling, e.objects.CloudName(port.key)), ""
		if port.borrow == nil || port.Network != nil || port.Addresses != nil {
			placement := addressing.Place(v, port.PortOptions, "")
			fields, bulk = append(fields, placementFields(v, port, placement)...), e.bulkGroup(v, port, placement)
		}
		fields = slices.Concat(fields, securityFields(v, port.PortOptions), neutronPortFields(v, cloud.OrZero(port.OpenStack)), virtualField(v, port.virtual))
		if port.borrow != nil {
			fields = slices.DeleteFunc(fields, func(f cloud.Field) bool { return f.Default })
		}
		return cloud.Spec{Fields: fields, Bulk: bulk}
	}})
}

func placementFields(v cloud.View, port portRequest, placement addressing.Placement) []cloud.Field {
	if isForeign(placement.Network) && v.Live() == nil && port.borrow == nil {
		warnOfOwnersOptions(v, port.PortOptions, placement.Network)
	}
	addresses := placement.Field
	addresses.Native = attribute{"fixed_ips", cloud.Each(placement.Addresses, func(a addressing.Request) fixedIP {
		if !a.IP.IsValid() {
			return fixedIP{Subnet: a.Subnet.String()}
		}
		return fixedIP{Subnet: a.Subnet.String(), Address: a.IP.String()}
	})}
	return []cloud.Field{setting(fieldNetwork, cloud.Refused, "network_id", cloud.IDOf(placement.Network)), addresses}
}

func warnOfOwnersOptions(v cloud.View, port v1alpha1.PortOptions, network *cloud.Resource) {
	options := cloud.OrZero(port.OpenStack)
	for name, set := range map[string]bool{
		"a fixed address": slices.ContainsFunc(cloud.OrZero(port.Addresses), func(a v1alpha1.PortAddress) bool { return a.Address != "" }),
		fieldPairs:        len(port.AllowedAddressPairs) > 0,
		"mac":             options.MAC != "",
		fieldPortSecurity: options.PortSecurity != nil,
	} {
		if set {
			v.Warn("network %s is another project's, and by default only its owner may set %s", cmp.Or(network.Name, network.ID), name)
		}
	}
}

// virtualField never takes the device_owner from a server or any other device.
func virtualField(v cloud.View, virtual bool) []cloud.Field {
	switch owner := recordOf[portRecord](v.Live()).DeviceOwner; {
	case virtual && (owner == "" || owner == virtualOwner):
		return []cloud.Field{defaultIf(true, shownAs(true, "virtual", cloud.InPlace, "device_owner", virtualOwner))}
	case owner == virtualOwner:
		return []cloud.Field{defaultIf(true, setting("virtual", cloud.InPlace, "device_owner", ""))}
	}
	return nil
}

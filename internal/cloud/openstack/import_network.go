package openstack

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func (im *importer) network(r *cloud.Resource, key cloud.Key) v1alpha1.Object {
	spec := v1alpha1.NetworkSpec{Labelling: im.labels(r, key), Ownership: im.adopt(r)}
	im.omitOthers(r)
	rec := recordOf[networkRecord](r)
	options := v1alpha1.OpenStackNetwork{PortSecurity: unless(valueOr(rec.PortSecurity, true), true)}
	if im.lacks(extension("net-mtu-writable")) == "" {
		options.MTU = unless(rec.MTU, 0)
	}
	spec.OpenStack = unless(options, v1alpha1.OpenStackNetwork{})
	names := cloud.Names{}
	for _, subnet := range im.subnetsOf(r.ID) {
		if isForeign(subnet) || !im.TakesOwned && !im.IsFree(subnet) && im.Whole {
			im.Omit(r, "its %s, which is somebody else's", subnet.Ref())
			continue
		}
		name := names.For(subnet.Name, "subnet", cloud.MaxPartName)
		im.Refs[subnet.ID] = key.Name() + "/" + name
		spec.Subnets = append(spec.Subnets, im.subnet(subnet, name))
	}
	return &v1alpha1.Network{Spec: spec}
}

func (im *importer) subnetsOf(network string) []*cloud.Resource {
	return im.where(subnets, "network_id", network, func(s *cloud.Resource) string { return s.Network })
}

func (im *importer) subnet(r *cloud.Resource, name string) v1alpha1.Subnet {
	rec := recordOf[subnetRecord](r)
	options := v1alpha1.OpenStackSubnet{DHCP: unless(rec.DHCP, true), IPv6Mode: v1alpha1.IPv6Mode(r.Text("ipv6Mode"))}
	subnet := v1alpha1.Subnet{
		Name: name, Labelling: im.labels(r, cloud.SubnetKey(im.Refs[r.ID])), Ownership: im.adopt(r),
		CIDR: r.CIDR.String(), Gateway: r.Text("gateway"), AllocationPools: rec.Pools, DNSServers: orNil(rec.DNSServers),
		HostRoutes: orNil(cloud.Each(rec.HostRoutes, func(route extraRoute) v1alpha1.HostRoute { return v1alpha1.HostRoute(route) })),
		OpenStack:  unless(options, v1alpha1.OpenStackSubnet{}),
	}
	if rec.SubnetPool != "" {
		subnet.SubnetPool = &v1alpha1.Reference{ID: rec.SubnetPool}
	}
	// Neutron lets a gateway be outside the range, and a manifest does not.
	outside := subnet.Gateway != noGateway && !r.CIDR.Contains(parseRange(subnet.Gateway).Addr())
	if outside {
		subnet.Gateway = ""
	}
	im.omitOthers(r)
	im.OmitWhere(r, map[string]bool{"its gateway": outside, "that its two IPv6 modes differ": rec.AddressMode != rec.RAMode})
	return subnet
}

// router brings its routes along, as objects of their own.
func (im *importer) router(r *cloud.Resource, key cloud.Key) v1alpha1.Object {
	spec := v1alpha1.RouterSpec{Labelling: im.labels(r, key), Ownership: im.adopt(r)}
	if network := r.Text(fieldGateway); network != "" {
		spec.Gateway = &v1alpha1.Gateway{Network: new(im.Ref(network))}
	}
	for _, attached := range im.where(ports, "device_id", r.ID, func(p *cloud.Resource) string { return p.Text(fieldRouter) }) {
		if len(attached.Addresses) != 1 || isForeign(attached) || attached.Mark == nil && !im.isGateway(attached.Addresses[0]) {
			im.Omit(attached, "all of it: a Router's interface is the project's own, and has the gateway address of one subnet")
			continue
		}
		im.adopt(attached)
		spec.Subnets = append(spec.Subnets, im.Ref(attached.Addresses[0].Subnet))
	}
	for _, route := range routesOf(r) {
		if why := im.Except[route.ID]; why != "" {
			im.Omit(route, "all of it: %s", why)
		} else if route.Mark == nil {
			im.Add(route, im.Name(cloud.KindRoute, "to "+route.Text(fieldDestination)), &v1alpha1.Route{Spec: v1alpha1.RouteSpec{
				Ownership: im.adopt(route), Router: im.Ref(r.ID),
				Destination: route.Text(fieldDestination), NextHop: v1alpha1.AddressSource{Address: route.Text(cloud.FieldNextHop)},
			}})
		}
	}
	all := im.omitOthers(r)
	gateway, _ := all["external_gateway_info"].(map[string]any)
	gateways, _ := all["external_gateways"].([]any)
	im.OmitWhere(r, map[string]bool{
		"that its gateway does no SNAT": gateway["enable_snat"] == false, "its gateway's QoS policy": isSet(gateway["qos_policy_id"]), "its further gateways": len(gateways) > 1,
		"its gateway's address": isSet(gateway["external_fixed_ips"]),
	})
	return &v1alpha1.Router{Spec: spec}
}

func (im *importer) isGateway(address cloud.Address) bool {
	return im.byID(cloud.TypeSubnet, address.Subnet).Text("gateway") == address.IP.String()
}

func (im *importer) securityGroup(r *cloud.Resource, key cloud.Key) v1alpha1.Object {
	if r.Name == "default" {
		im.Refuse("%s is the project's default group, which Neutron keeps for itself; refer to it by name instead", r.Ref())
	}
	im.omitOthers(r)
	rulesTo := func(direction string) []v1alpha1.Rule {
		rules := recordOf[securityGroupRecord](r).rules(direction)
		slices.SortFunc(rules, func(a, b rule) int { return strings.Compare(a.String(), b.String()) })
		return cloud.Each(rules, im.rule)
	}
	return &v1alpha1.SecurityGroup{Spec: v1alpha1.SecurityGroupSpec{
		Labelling: im.labels(r, key), Ownership: im.adopt(r), Ingress: rulesTo(ingress), Egress: new(rulesTo(egress)),
	}}
}

func (im *importer) rule(r rule) v1alpha1.Rule {
	if r.AddressGroup != "" || plain(r.Description) != r.Description {
		im.Refuse("rule %s has an address group or a description that a manifest cannot hold; change or delete it first", r.ID)
	}
	r = r.canonical()
	spec := v1alpha1.Rule{CIDR: r.CIDR, Description: r.Description}
	if r.CIDR == "" {
		spec.Family = r.Family
	}
	if r.Group != "" {
		spec.SecurityGroup = new(im.Ref(r.Group))
	}
	if r.Protocol != "" {
		spec.Protocol = new(intstr.Parse(cmp.Or(map[string]string{icmpV6: "ICMPv6"}[r.Protocol], strings.ToUpper(r.Protocol))))
	}
	if r.isICMP() {
		spec.ICMPType, spec.ICMPCode = r.Min, r.Max
	} else if r.Min != nil {
		spec.PortRange = new(intstr.Parse(r.portRange()))
	}
	return spec
}

func (im *importer) port(r *cloud.Resource, key cloud.Key) v1alpha1.Object {
	if owner := recordOf[portRecord](r).DeviceOwner; r.Holder != "" || owner != "" && owner != virtualOwner {
		im.Refuse("%s belongs to %s %s; import that instead", r.Ref(), owner, recordOf[portRecord](r).DeviceID)
	}
	return &v1alpha1.Port{Spec: v1alpha1.PortSpec{
		PortOptions: im.portOptions(r, key), Virtual: r.Text("virtual") != "", PublicIP: im.addressOn(r.ID, r.Addresses, key), Trunk: im.trunkOn(r, key),
	}}
}

func (im *importer) portOptions(r *cloud.Resource, key cloud.Key) v1alpha1.PortOptions {
	rec := recordOf[portRecord](r)
	port := v1alpha1.PortOptions{Labelling: im.labels(r, key), Ownership: im.adopt(r), Network: new(im.Ref(r.Network))}
	if r.Allocation != cloud.Deferred {
		port.Addresses = new(cloud.Each(r.Addresses, func(a cloud.Address) v1alpha1.PortAddress {
			return v1alpha1.PortAddress{Subnet: new(im.Ref(a.Subnet)), Address: a.IP.String()}
		}))
	}
	if im.lacks(securityGroups.feature) == "" {
		port.SecurityGroups = new(cloud.Each(slices.Sorted(slices.Values(rec.Groups)), func(id string) v1alpha1.Reference { return im.Ref(id) }))
	}
	for _, pair := range rec.Pairs {
		port.AllowedAddressPairs = append(port.AllowedAddressPairs, v1alpha1.AddressPair{Address: pair.Address, MAC: cloud.OrZero(unless(pair.MAC, rec.MAC))})
	}
	slices.SortFunc(port.AllowedAddressPairs, func(a, b v1alpha1.AddressPair) int { return strings.Compare(a.Address+a.MAC, b.Address+b.MAC) })
	options := v1alpha1.OpenStackPort{
		MAC: rec.MAC, PortSecurity: unless(valueOr(rec.PortSecurity, true), true), AdminStateUp: unless(rec.AdminStateUp, true),
		VNICType: cloud.OrZero(unless(rec.VNICType, "normal")),
	}
	if rec.QoSPolicy != "" {
		options.QoSPolicy = new(im.Ref(rec.QoSPolicy))
	}
	// Nova names a server's ports after it.
	if r.Holder == "" {
		options.DNSName = rec.DNSName
	}
	options.DHCPOptions = orNil(cloud.Each(rec.DHCPOptions, func(o dhcpOption) v1alpha1.DHCPOption {
		return v1alpha1.DHCPOption{Name: o.Name, Value: cloud.OrZero(o.Value), Family: map[int]v1alpha1.IPFamily{6: v1alpha1.IPv6}[o.Version]}
	}))
	if _, told := im.omitOthers(r)["propagate_uplink_status"].(bool); told {
		options.PropagateUplinkStatus = &rec.Uplink
	}
	port.OpenStack = &options
	return port
}

func (im *importer) trunkOn(parent *cloud.Resource, owner cloud.Key) *v1alpha1.Trunk {
	found := im.where(trunks, "port_id", parent.ID, func(t *cloud.Resource) string { return t.Text("parent") })
	if len(found) == 0 {
		return nil
	}
	im.omitOthers(found[0])
	trunk := &v1alpha1.Trunk{Labelling: im.labels(found[0], owner.Trunk()), Ownership: im.adopt(found[0])}
	for _, s := range slices.SortedFunc(slices.Values(recordOf[trunkRecord](found[0]).Subports), func(a, b subport) int { return cmp.Compare(a.VLAN, b.VLAN) }) {
		name := "vlan-" + strconv.Itoa(int(s.VLAN))
		options := im.portOptions(im.byID(cloud.TypePort, s.Port), owner.Subport(name))
		trunk.Subports = append(trunk.Subports, v1alpha1.Subport{Name: name, VLAN: s.VLAN, PortOptions: options})
	}
	return trunk
}

// addressOn returns the public address that is on a port's first address, which is where Berth puts one.
func (im *importer) addressOn(port string, addresses []cloud.Address, owner cloud.Key) *v1alpha1.PublicIPRequest {
	im.Adopted[port] = true
	for _, address := range im.where(floatingIPs, "port_id", port, func(f *cloud.Resource) string { return f.Port }) {
		if len(addresses) > 0 && address.Text(fieldFixedAddress) == addresses[0].IP.String() {
			return new(im.addressRequest(address, owner.PublicIP()))
		}
	}
	return nil
}

func (im *importer) addressRequest(r *cloud.Resource, key cloud.Key) v1alpha1.PublicIPRequest {
	labels := im.labels(r, key)
	request := v1alpha1.PublicIPRequest{Ownership: im.adopt(r), Description: labels.Description, Tags: labels.Tags, Network: new(im.Ref(r.Network))}
	// The subnet is a choice only where the network has several.
	choices := slices.DeleteFunc(im.subnetsOf(r.Network), func(s *cloud.Resource) bool { return s.CIDR.Addr().Is6() })
	if i := slices.IndexFunc(choices, func(s *cloud.Resource) bool { return s.CIDR.Contains(r.FirstAddress()) }); i >= 0 && len(choices) > 1 {
		request.Subnet = new(im.Ref(choices[i].ID))
	}
	im.omitOthers(r)
	return request
}

func (im *importer) publicIP(r *cloud.Resource, key cloud.Key) v1alpha1.Object {
	if im.Adopted[r.Port] {
		im.Refuse("%s is not on the first address of port %s, so a stack with that port would detach it; leave one of them out", r.Name, r.Port)
	}
	return &v1alpha1.PublicIP{Spec: v1alpha1.PublicIPSpec{PublicIPRequest: im.addressRequest(r, key)}}
}

package aws

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
)

const (
	fieldSecurityGroups  = "securityGroups"
	fieldSourceDestCheck = "aws.sourceDestCheck"
	// fieldFirstAddress is EC2's primary private address, which an interface keeps for life.
	fieldFirstAddress = "first address"

	// unmanagedTag keeps the Amazon VPC CNI from taking an interface for its pods.
	unmanagedTag = "node.k8s.amazonaws.com/no_manage"
)

// portRequest is a port of any origin: a Port, a pool's member or a server's own.
type portRequest struct {
	key     cloud.Key
	options v1alpha1.PortOptions
	borrow  *cloud.Borrow
	// zone returns the zone of the port's server. It is nil without one.
	zone func(cloud.View) string
}

func expandPorts(x *expander) {
	holders := map[cloud.Key]cloud.Key{}
	for _, server := range x.servers {
		for _, port := range server.Ports {
			holders[server.PortKey(port)] = server.Key
		}
	}
	for key, port := range cloud.All[*v1alpha1.Port](x.Objects) {
		s := x.in(key)
		s.refuseTrunk(port.Spec.Trunk)
		if port.Spec.Virtual {
			s.refuse("virtual", "on AWS only its own interface can use an address; move the address with a Route or a PublicIP instead")
		}
		s.expandPort(portRequest{key: key, options: port.Spec.PortOptions})
		s.expandPortAddress(port.Spec.PublicIP, attachment{at: key, port: key, server: holders[key], where: portVPC(port.Spec.PortOptions)})
	}
	for key, object := range cloud.All[*v1alpha1.PortPool](x.Objects) {
		spec := object.Spec
		pool, members := cloud.NewPool(key, cloud.TypePort, spec.PoolMembers, spec.Network, spec.Subnet)
		x.expansion.Pools = append(x.expansion.Pools, pool)
		for _, member := range members {
			x.in(key).expandPort(portRequest{key: member.Key, options: member.PortOptions(spec)})
		}
	}
}

func (s specPath) refuseTrunk(trunk *v1alpha1.Trunk) {
	if trunk != nil {
		s.refuse("trunk", "EC2 has no trunks; give the server one port for each subnet instead")
	}
}

func portVPC(port v1alpha1.PortOptions) vpcRef {
	where := vpcRef{network: port.Network}
	for _, address := range cloud.OrZero(port.Addresses) {
		where.subnet = cmp.Or(where.subnet, address.Subnet)
	}
	return where
}

func (s specPath) checkPort(port v1alpha1.PortOptions) {
	s.openStackOnly(map[string]bool{"openstack": port.OpenStack != nil})
	if len(port.AllowedAddressPairs) > 0 {
		s.refuse("allowedAddressPairs", "EC2 has no address pairs; set aws: {sourceDestCheck: false} to let the server forward traffic")
	}
	if port.SecurityGroups != nil && len(*port.SecurityGroups) == 0 {
		s.refuse(fieldSecurityGroups, "an interface on AWS has at least one group; name one, or leave this out for the VPC's default")
	}
	if port.Addresses != nil && len(*port.Addresses) == 0 {
		s.refuse(cloud.FieldAddresses, "an interface on AWS has at least one address; name one, or leave this out")
	}
	for i, address := range cloud.OrZero(port.Addresses) {
		if ip, _ := netip.ParseAddr(address.Address); ip.Is6() {
			s.refuse(fmt.Sprintf("addresses[%d]", i), "Berth assigns only IPv4 addresses on AWS; let the subnet assign IPv6 ones")
		}
	}
}

func (s specPath) expandPort(p portRequest) {
	s.checkPort(p.options)
	labels := s.labels(p.key, p.options.Labelling, nil)
	for i, field := range labels {
		if field.Name == fieldDescription {
			// An interface has a description of its own.
			labels[i].Native = nil
		}
	}
	if unmanaged := tagField(unmanagedTag, "true"); (cloud.Spec{Fields: labels}).Field(unmanaged.Name).Name == "" {
		unmanaged.Default = true
		labels = append(labels, unmanaged)
	}
	s.declare(cloud.Desired{Key: p.key, Type: cloud.TypePort, Ownership: p.options.Ownership, Borrow: p.borrow, Spec: func(v cloud.View) cloud.Spec {
		return specOf(labels, slices.Concat(p.placeFields(v), p.groupFields(v), []cloud.Field{flag(fieldSourceDestCheck, cloud.OrZero(p.options.AWS).SourceDestCheck, true)})...)
	}})
}

func (p portRequest) placeFields(v cloud.View) (fields []cloud.Field) {
	live, zone := v.Live(), ""
	if p.zone != nil && (live == nil || isCandidate(v)) {
		zone = p.zone(v)
	}
	if zone != "" && (p.borrow != nil || live != nil) {
		fields = append(fields, fixed(fieldZone, zone))
	}
	if !portVPC(p.options).known() && p.options.Addresses == nil {
		return fields
	}
	placement := addressing.Place(v, p.options, zone)
	wanted := slices.DeleteFunc(slices.Clone(placement.Addresses), func(a addressing.Request) bool { return a.IP.Is6() })
	if len(wanted) == 0 {
		return fields
	}
	subnet := fixed(fieldSubnet, wanted[0].Subnet)
	subnet.Default = placement.Field.Default
	if slices.ContainsFunc(wanted, func(a addressing.Request) bool { return !a.Subnet.Equal(subnet.Value) }) {
		v.Refuse("an interface on AWS is on one subnet; give each subnet a port of its own")
	}
	if on := v.ByID(subnet.Value.String()); on != nil && live == nil && zone != "" && on.Zone != zone {
		v.Refuse("subnet %s is in %s, and the server is to be in %s; name only the network, and the subnet follows the zone", on.ID, on.Zone, zone)
	}
	fields = append(fields, fixed(fieldNetwork, cloud.IDOf(placement.Network)), subnet)
	if live != nil && live.Fields[fieldSubnet].Equal(subnet.Value) {
		fields = append(fields, p.keepFirstAddress(live, wanted)...)
	}
	placement.Field.Value, placement.Field.Native = cloud.Set(cloud.Each(wanted, addressing.Request.Value)...), wanted
	return append(fields, placement.Field)
}

// keepFirstAddress lets the address that cannot go stand for one that the spec leaves open.
func (p portRequest) keepFirstAddress(live *cloud.Resource, wanted []addressing.Request) []cloud.Field {
	first, _ := netip.ParseAddr(live.Text(fieldFirstAddress))
	if slices.ContainsFunc(wanted, func(a addressing.Request) bool { return a.IP == first }) {
		return nil
	}
	if open := slices.IndexFunc(cloud.OrZero(p.options.Addresses), func(a v1alpha1.PortAddress) bool { return a.Address == "" }); open >= 0 && open < len(wanted) {
		wanted[open].IP = first
		return nil
	}
	return []cloud.Field{fixed(fieldFirstAddress, wanted[0].IP.String())}
}

func (p portRequest) groupFields(v cloud.View) []cloud.Field {
	var ids []cloud.Value
	for _, ref := range cloud.OrZero(p.options.SecurityGroups) {
		ids = append(ids, cloud.IDOf(v.Resolve(cloud.TypeSecurityGroup, ref)))
		if ref.Ref != "" {
			// Until its rules are set, a group lets everything out.
			v.Need(rulesKey(cloud.KindSecurityGroup.Key(ref.Ref)))
		}
	}
	if live := v.Live(); len(ids) == 0 && live != nil {
		for _, group := range v.OfType(cloud.TypeSecurityGroup) {
			if group.Name == defaultGroup && group.Network == live.Network {
				ids = append(ids, cloud.IDOf(group))
			}
		}
	}
	if len(ids) == 0 {
		return nil
	}
	groups := cloud.Set(ids...)
	field := inPlace(fieldSecurityGroups, groups, groups.Texts())
	field.Default, field.HasDefault = p.options.SecurityGroups == nil, true
	return []cloud.Field{field}
}

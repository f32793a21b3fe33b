package aws

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func (im *importer) network(r *cloud.Resource) {
	cidrs, _ := rangesOf(rawOf[types.Vpc](r))
	spec := v1alpha1.NetworkSpec{Labelling: im.labelling(r), Ownership: im.Adopt(r), AWS: &v1alpha1.AWSNetwork{CIDRs: cidrs}}
	vpc := rawOf[types.Vpc](r)
	im.OmitWhere(r, map[string]bool{
		"its DNS settings, DHCP options and network ACLs": true, "its IPv6 ranges": len(vpc.Ipv6CidrBlockAssociationSet) > 0, "its tenancy": isDedicated(vpc.InstanceTenancy),
	})
	names := cloud.Names{}
	for _, subnet := range slices.SortedStableFunc(slices.Values(im.byType[cloud.TypeSubnet]), func(a, b *cloud.Resource) int { return a.CIDR.Compare(b.CIDR) }) {
		if subnet.Network != r.ID || im.Whole && !im.IsFree(subnet) {
			continue
		} else if !subnet.CIDR.IsValid() {
			im.Omit(r, "its IPv6-only %s", subnet.Ref())
			continue
		}
		raw := rawOf[types.Subnet](subnet)
		hostnames := cloud.OrZero(raw.PrivateDnsNameOptionsOnLaunch)
		im.OmitWhere(subnet, map[string]bool{
			"its IPv6 range and settings": len(raw.Ipv6CidrBlockAssociationSet) > 0, "its DNS64": cloud.OrZero(raw.EnableDns64), "its Outpost": raw.OutpostArn != nil,
			"its host name options": hostnames.HostnameType == types.HostnameTypeResourceName || cloud.OrZero(hostnames.EnableResourceNameDnsARecord),
		})
		part := v1alpha1.Subnet{
			Name: names.For(subnet.Name, "subnet", cloud.MaxPartName), Labelling: im.labelling(subnet), Ownership: im.Adopt(subnet),
			CIDR: subnet.CIDR.String(), Zone: subnet.Zone,
		}
		if cloud.OrZero(rawOf[types.Subnet](subnet).MapPublicIpOnLaunch) {
			part.AWS = &v1alpha1.AWSSubnet{MapPublicIPOnLaunch: new(true)}
		}
		spec.Subnets, im.Refs[subnet.ID] = append(spec.Subnets, part), im.Refs[r.ID]+"/"+part.Name
	}
	im.add(r, &v1alpha1.Network{Spec: spec})
}

func isDedicated(tenancy types.Tenancy) bool { return tenancy != "" && tenancy != types.TenancyDefault }

// router takes in the default route and those to interfaces. Any other stays as it is, and unowned.
func (im *importer) router(r *cloud.Resource) {
	if isMain(r) {
		im.Refuse("%s is its VPC's main route table, which goes only with the VPC; refer to it by id instead", r.ID)
	}
	router := &v1alpha1.Router{Spec: v1alpha1.RouterSpec{Labelling: im.labelling(r), Ownership: im.Adopt(r)}}
	im.add(r, router)
	for _, association := range im.byType[typeAssociation] {
		if e := rawOf[entry](association); e.table == r.ID && e.installed {
			router.Spec.Subnets = append(router.Spec.Subnets, im.Ref(e.subject))
		}
	}
	for _, route := range im.byType[cloud.TypeRoute] {
		e := rawOf[entry](route)
		switch hop := im.byID[e.target]; {
		case e.table != r.ID || route.Mark != nil || e.target == "local":
		case hop == nil || strings.HasPrefix(e.subject, "pl-") || im.Except[route.ID] != "":
			im.Omit(r, "its route to %s", e.subject)
		case hop.Type == cloud.TypePort:
			im.Refs[route.ID] = im.name(route)
			im.add(route, &v1alpha1.Route{Spec: v1alpha1.RouteSpec{
				Ownership: im.Adopt(route), Router: im.Ref(r.ID), Destination: e.subject, NextHop: v1alpha1.AddressSource{Port: new(im.Ref(hop.ID))},
			}})
		case e.subject == anywhere && len(router.Spec.Subnets) > 0:
			router.Spec.Gateway = im.gateway(hop)
			im.OmitWhere(r, map[string]bool{"its route to " + anywhere: router.Spec.Gateway == nil})
		default:
			im.Omit(r, "its route to %s", e.subject)
		}
	}
	table := rawOf[types.RouteTable](r)
	im.OmitWhere(r, map[string]bool{"its route propagation": len(table.PropagatingVgws) > 0, "its association with a gateway": isAtEdge(r)})
}

func (im *importer) gateway(r *cloud.Resource) *v1alpha1.Gateway {
	if r.Type == typeInternetGateway && (im.Adopted[r.ID] || !im.Adopted[r.Network]) {
		return &v1alpha1.Gateway{}
	} else if r.Type == typeInternetGateway {
		im.OmitWhere(r, map[string]bool{"its tags": len(r.Tags) > 0})
		return &v1alpha1.Gateway{Ownership: im.Adopt(r)}
	}
	address := im.byID[r.Text(fieldPublicIP)]
	if address == nil || im.Adopted[r.ID] {
		// It is private, or another of the routers has it.
		return nil
	}
	im.OmitWhere(r, map[string]bool{"its tags": len(r.Tags) > 0})
	return &v1alpha1.Gateway{Ownership: im.Adopt(r), NAT: &v1alpha1.NATGateway{Subnet: im.Ref(r.Text(fieldSubnet)), PublicIP: im.publicIPRequest(address)}}
}

func (im *importer) securityGroup(r *cloud.Resource) {
	group := rawOf[securityGroup](r)
	if group.name == defaultGroup {
		im.Refuse("%s is its VPC's default group, which goes only with the VPC; refer to it by id instead", r.ID)
	}
	describe := func(each rule) v1alpha1.Rule { return im.rule(r, each) }
	im.add(r, &v1alpha1.SecurityGroup{Spec: v1alpha1.SecurityGroupSpec{
		Labelling: im.labelling(r), Ownership: im.Adopt(r), Network: new(im.Ref(r.Network)),
		Ingress: cloud.Each(group.rules[ingress], describe), Egress: new(cloud.Each(group.rules[egress], describe)),
	}})
}

var manifestProtocols = map[string]string{"tcp": "TCP", "udp": "UDP", "icmp": "ICMP", "icmpv6": "ICMPv6", "132": "SCTP"}

func (im *importer) rule(group *cloud.Resource, r rule) v1alpha1.Rule {
	spec := v1alpha1.Rule{Description: r.description, CIDR: r.peer}
	if r.isToGroup() {
		spec.CIDR, spec.SecurityGroup = "", new(im.Ref(r.peer))
	} else if strings.HasPrefix(r.peer, "pl-") {
		im.Refuse("%s has a rule for the prefix list %s, which a manifest cannot say; refer to the group by id instead", group.Ref(), r.peer)
	}
	if name := manifestProtocols[r.protocol]; name != "" {
		spec.Protocol = new(intstr.FromString(name))
	} else if r.protocol != anyProtocol {
		spec.Protocol = new(intstr.Parse(r.protocol))
	}
	switch {
	case r.hasPorts() && r.from == r.to:
		spec.PortRange = new(intstr.Parse(strconv.Itoa(int(r.from))))
	case r.hasPorts() && (r.from > 0 || r.to < lastPort):
		spec.PortRange = new(intstr.FromString(fmt.Sprintf("%d-%d", r.from, r.to)))
	case r.isICMP() && r.from != anyPort && r.to != anyPort:
		spec.ICMPType, spec.ICMPCode = &r.from, &r.to
	case r.isICMP() && r.from != anyPort:
		spec.ICMPType = &r.from
	}
	return spec
}

package aws

import (
	"context"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: cloud.TypeSubnet, Cascades: []cloud.Type{typeAssociation}},
		keys:     []string{"network/*/subnet/*", "subnet/*"},
		list:     (*Driver).listSubnets,
		uses:     onNetwork,
		create:   (*Driver).createSubnet,
		update:   (*Driver).updateSubnet,
		delete:   (*Driver).deleteSubnet,
	})
}

const fieldMapPublicIP = "aws.mapPublicIPOnLaunch"

func (s specPath) expandSubnet(subnet v1alpha1.Subnet, ranges []netip.Prefix) {
	s.openStackOnly(map[string]bool{
		"gateway": subnet.Gateway != "", "allocationPools": len(subnet.AllocationPools) > 0,
		"dnsServers": len(subnet.DNSServers) > 0, "hostRoutes": len(subnet.HostRoutes) > 0, "openstack": subnet.OpenStack != nil,
	})
	if subnet.SubnetPool != nil {
		s.checkPooled(subnet)
	} else if cidr := s.checkRange(fieldCIDR, subnet.CIDR); cidr.Addr().Is4() &&
		!slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Bits() <= cidr.Bits() && r.Contains(cidr.Addr()) }) {
		s.refuse(fieldCIDR, "%s is outside the VPC's ranges; add one that holds it to aws.cidrs", cidr)
	}
	key := s.object.Part("subnet", subnet.Name)
	labels := s.labels(key, subnet.Labelling, nil)
	s.declare(cloud.Desired{Key: key, Type: cloud.TypeSubnet, Ownership: subnet.Ownership, Spec: func(v cloud.View) cloud.Spec {
		network := v.Need(s.object)
		vpc := network.ID
		source, identity := []cloud.Field{fixed(fieldCIDR, subnet.CIDR)}, vpc+" "+subnet.CIDR
		if v.Live() == nil {
			v.RequestAddress(vpc, subnet.SubnetPool == nil)
		}
		if subnet.SubnetPool != nil {
			source, identity = poolFields(v, vpc, subnet), ""
		}
		public := flag(fieldMapPublicIP, cloud.OrZero(subnet.AWS).MapPublicIPOnLaunch, false)
		spec := specOf(labels, slices.Concat([]cloud.Field{fixed(fieldNetwork, cloud.IDOf(network))}, source, []cloud.Field{public})...)
		if subnet.Zone != "" {
			spec.Fields = append(spec.Fields, fixed(fieldZone, subnet.Zone))
		}
		spec.Identity = identity
		return spec
	}})
}

func readSubnet(subnet types.Subnet, t tags) *cloud.Resource {
	cidr, _ := netip.ParsePrefix(cloud.OrZero(subnet.CidrBlock))
	return resource(cloud.Resource{
		Type: cloud.TypeSubnet, ID: cloud.OrZero(subnet.SubnetId), State: stateOf(subnet.State), Status: string(subnet.State),
		Network: cloud.OrZero(subnet.VpcId), Zone: cloud.OrZero(subnet.AvailabilityZone), CIDR: cidr,
		Identity: cloud.OrZero(subnet.VpcId) + " " + cidr.String(),
		Fields: cloud.Fields{
			fieldNetwork: valueAt(subnet.VpcId), fieldCIDR: valueAt(subnet.CidrBlock), fieldZone: valueAt(subnet.AvailabilityZone),
			fieldPrefixLength: cloud.ValueOf(cidr.Bits()), fieldMapPublicIP: valueAt(subnet.MapPublicIpOnLaunch),
		},
	}, subnet, t)
}

func (d *Driver) listSubnets(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	input := &ec2.DescribeSubnetsInput{Filters: filters(selector, "subnet-id", byNameTag), MaxResults: new(pageSize)}
	subnets, err := everyPage(ctx, ec2.NewDescribeSubnetsPaginator(d.ec2, input), func(page *ec2.DescribeSubnetsOutput) []types.Subnet { return page.Subnets })
	return cloud.Each(subnets, func(subnet types.Subnet) *cloud.Resource { return readSubnet(subnet, fromEC2(subnet.Tags)) }), err
}

func (d *Driver) createSubnet(ctx context.Context, c creation) (*cloud.Resource, error) {
	length, _ := c.Spec.Field(fieldPrefixLength).Native.(*int32)
	reply, err := d.ec2.CreateSubnet(ctx, &ec2.CreateSubnetInput{
		VpcId: c.value(fieldNetwork), CidrBlock: c.value(fieldCIDR), AvailabilityZone: c.value(fieldZone),
		Ipv4IpamPoolId: c.value(fieldSubnetPool), Ipv4NetmaskLength: length, TagSpecifications: c.tags.on(types.ResourceTypeSubnet),
	})
	if err != nil {
		return nil, err
	}
	return readSubnet(cloud.OrZero(reply.Subnet), c.tags), nil
}

func (d *Driver) updateSubnet(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	subnet := rawOf[types.Subnet](live)
	subnet.MapPublicIpOnLaunch = new(field.Native.(bool))
	_, err := d.ec2.ModifySubnetAttribute(ctx, &ec2.ModifySubnetAttributeInput{
		SubnetId: &live.ID, MapPublicIpOnLaunch: &types.AttributeBooleanValue{Value: subnet.MapPublicIpOnLaunch},
	})
	return readSubnet(subnet, tagsOf(live)), err
}

func (d *Driver) deleteSubnet(ctx context.Context, live *cloud.Resource) error {
	_, err := d.ec2.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: &live.ID})
	return err
}

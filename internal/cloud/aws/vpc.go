package aws

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() {
	register(kind{
		TypeInfo:   cloud.TypeInfo{Type: cloud.TypeNetwork},
		keys:       []string{"network/*"},
		expand:     expandNetworks,
		list:       (*Driver).listVPCs,
		attributes: (*Driver).vpcAttributes,
		create:     (*Driver).createVPC,
		update:     (*Driver).updateVPC,
		delete:     (*Driver).deleteVPC,
	})
}

const (
	fieldFirstCIDR    = "aws.cidrs[0]"
	fieldCIDRs        = "aws.cidrs"
	fieldDNSHostnames = "aws.dnsHostnames"
)

func expandNetworks(x *expander) {
	for key, network := range cloud.All[*v1alpha1.Network](x.Objects) {
		s, options := x.in(key), cloud.OrZero(network.Spec.AWS)
		s.openStackOnly(map[string]bool{"openstack": network.Spec.OpenStack != nil})
		if len(options.CIDRs) == 0 {
			s.coded(cloud.MissingRange).refuse("aws", "a VPC needs a range; set aws: {cidrs: [10.0.0.0/16]} or the like")
			continue
		}
		var ranges []netip.Prefix
		for i, text := range options.CIDRs {
			ranges = append(ranges, s.checkRange(fmt.Sprintf("aws.cidrs[%d]", i), text))
		}
		labels := s.labels(key, network.Spec.Labelling, nil)
		x.declare(cloud.Desired{Key: key, Type: cloud.TypeNetwork, Ownership: network.Spec.Ownership, Spec: func(v cloud.View) cloud.Spec {
			spec := specOf(labels, fixed(fieldFirstCIDR, options.CIDRs[0]), inPlace(fieldCIDRs, cloud.Set(options.CIDRs...), options.CIDRs))
			if options.DNSHostnames != nil && !isCandidate(v) {
				spec.Fields = append(spec.Fields, flag(fieldDNSHostnames, options.DNSHostnames, false))
			} else if live := v.Live(); v.Owns(live) && live.Text(fieldDNSHostnames) != "" {
				// The manifest has dropped it.
				spec.Fields = append(spec.Fields, inPlace(fieldDNSHostnames, "", false))
			}
			return spec
		}})
		for i, subnet := range network.Spec.Subnets {
			s.at("subnets[%d]", i).expandSubnet(subnet, ranges)
		}
	}
}

// checkRange refuses what EC2 would not take as the range of a VPC or subnet.
func (s specPath) checkRange(field, text string) netip.Prefix {
	prefix, _ := netip.ParsePrefix(text)
	switch {
	case !prefix.Addr().Is4():
		s.refuse(field, "Berth makes only IPv4 ranges on AWS; make a dual-stack VPC elsewhere, and refer to its subnets")
	case prefix.Bits() < 16 || prefix.Bits() > 28:
		s.refuse(field, "EC2 takes ranges from /16 to /28, not %s", text)
	}
	return prefix
}

// rangesOf returns the association ID of each of a VPC's ranges.
func rangesOf(vpc types.Vpc) (cidrs []string, associations map[string]*string) {
	cidrs, associations = []string{cloud.OrZero(vpc.CidrBlock)}, map[string]*string{}
	for _, block := range vpc.CidrBlockAssociationSet {
		state := cloud.OrZero(block.CidrBlockState).State
		if cidr := cloud.OrZero(block.CidrBlock); cidr != cidrs[0] && (state == types.VpcCidrBlockStateCodeAssociated || state == types.VpcCidrBlockStateCodeAssociating) {
			cidrs, associations[cidr] = append(cidrs, cidr), block.AssociationId
		}
	}
	slices.Sort(cidrs[1:])
	return cidrs, associations
}

func readVPC(vpc types.Vpc, t tags) *cloud.Resource {
	cidrs, _ := rangesOf(vpc)
	return resource(cloud.Resource{
		Type: cloud.TypeNetwork, ID: cloud.OrZero(vpc.VpcId), State: stateOf(vpc.State), Status: string(vpc.State),
		Fields: cloud.Fields{fieldFirstCIDR: cloud.ValueOf(cidrs[0]), fieldCIDRs: cloud.Set(cidrs...)},
	}, vpc, t)
}

func (d *Driver) listVPCs(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	input := &ec2.DescribeVpcsInput{Filters: filters(selector, "vpc-id", byNameTag), MaxResults: new(pageSize)}
	vpcs, err := everyPage(ctx, ec2.NewDescribeVpcsPaginator(d.ec2, input), func(page *ec2.DescribeVpcsOutput) []types.Vpc { return page.Vpcs })
	return cloud.Each(vpcs, func(vpc types.Vpc) *cloud.Resource { return readVPC(vpc, fromEC2(vpc.Tags)) }), err
}

func (d *Driver) createVPC(ctx context.Context, c creation) (*cloud.Resource, error) {
	reply, err := d.ec2.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: c.value(fieldFirstCIDR), TagSpecifications: c.tags.on(types.ResourceTypeVpc)})
	if err != nil {
		return nil, err
	}
	return readVPC(cloud.OrZero(reply.Vpc), c.tags), nil
}

func (d *Driver) updateVPC(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	if field.Name == fieldCIDRs {
		return d.setRanges(ctx, live, field.Native.([]string))
	}
	_, err := d.ec2.ModifyVpcAttribute(ctx, &ec2.ModifyVpcAttributeInput{
		VpcId: &live.ID, EnableDnsHostnames: &types.AttributeBooleanValue{Value: new(field.Native.(bool))},
	})
	return d.recordAfter(ctx, err, live, field)
}

func (d *Driver) setRanges(ctx context.Context, live *cloud.Resource, wanted []string) (*cloud.Resource, error) {
	vpc := rawOf[types.Vpc](live)
	vpc.CidrBlockAssociationSet = slices.Clone(vpc.CidrBlockAssociationSet)
	have, associations := rangesOf(vpc)
	for _, cidr := range cloud.Without(have, wanted) {
		if _, err := d.ec2.DisassociateVpcCidrBlock(ctx, &ec2.DisassociateVpcCidrBlockInput{AssociationId: associations[cidr]}); unlessMissing(err) != nil {
			return nil, err
		}
		vpc.CidrBlockAssociationSet = slices.DeleteFunc(vpc.CidrBlockAssociationSet, func(block types.VpcCidrBlockAssociation) bool { return cloud.OrZero(block.CidrBlock) == cidr })
	}
	for _, cidr := range cloud.Without(wanted, have) {
		reply, err := d.ec2.AssociateVpcCidrBlock(ctx, &ec2.AssociateVpcCidrBlockInput{VpcId: &live.ID, CidrBlock: &cidr})
		if hasCode(err, "CidrConflict") {
			// An earlier try may have added it, and the list not show that yet.
			return nil, reclassify(err, cloud.Stale)
		} else if err != nil {
			return nil, err
		}
		vpc.CidrBlockAssociationSet = append(vpc.CidrBlockAssociationSet, cloud.OrZero(reply.CidrBlockAssociation))
	}
	return readVPC(vpc, tagsOf(live)), nil
}

func (d *Driver) deleteVPC(ctx context.Context, live *cloud.Resource) error {
	_, err := d.ec2.DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: &live.ID})
	return err
}

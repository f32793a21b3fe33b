package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const typeNATGateway cloud.Type = "NAT gateway"

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: typeNATGateway, SlowDelete: true},
		keys:     []string{"router/*/gateway/nat"},
		list:     (*Driver).listNATGateways,
		uses:     natGatewayUses,
		create:   (*Driver).createNATGateway,
		delete:   (*Driver).deleteNATGateway,
	})
}

const fieldPublicIP = "publicIP"

func (s specPath) expandNATGateway(nat v1alpha1.NATGateway, ownership v1alpha1.Ownership) cloud.Key {
	key := s.object.Part("gateway", "nat")
	address := s.at(fieldPublicIP).expandPublicIP(key.PublicIP(), cloud.OrZero(nat.PublicIP))
	labels := s.labels(key, v1alpha1.Labelling{}, nil)
	s.declare(cloud.Desired{Key: key, Type: typeNATGateway, Ownership: ownership, Spec: func(v cloud.View) cloud.Spec {
		subnet := v.Resolve(cloud.TypeSubnet, nat.Subnet)
		s.needInternet(v, vpcRef{subnet: &nat.Subnet}, subnet.Network)
		if v.Live() == nil {
			v.RequestAddress(subnet.ID, false)
		}
		spec := specOf(labels, fixed(fieldSubnet, cloud.IDOf(subnet)))
		// One that failed has let go of its address.
		if allocation := cloud.IDOf(v.Need(address)); v.Live() == nil || v.Live().Text(fieldPublicIP) != "" {
			spec.Fields = append(spec.Fields, fixed(fieldPublicIP, allocation))
		}
		return spec
	}})
	return key
}

func readNATGateway(nat types.NatGateway, t tags) *cloud.Resource {
	r := cloud.Resource{
		Type: typeNATGateway, ID: cloud.OrZero(nat.NatGatewayId), Created: cloud.OrZero(nat.CreateTime), Network: cloud.OrZero(nat.VpcId),
		State: stateOf(nat.State), Status: string(nat.State), Fault: cloud.OrZero(nat.FailureMessage),
		// Only a creation ends in this state.
		NeverServed: nat.State == types.NatGatewayStateFailed,
		Fields:      cloud.Fields{fieldSubnet: valueAt(nat.SubnetId)},
	}
	for _, address := range nat.NatGatewayAddresses {
		if cloud.OrZero(address.IsPrimary) || len(nat.NatGatewayAddresses) == 1 {
			r.Port = cloud.OrZero(address.NetworkInterfaceId)
			cloud.SetField(&r, fieldPublicIP, cloud.OrZero(address.AllocationId))
		}
	}
	return resource(r, nat, t)
}

func natGatewayUses(r *cloud.Resource, index cloud.Index) []cloud.Use {
	if r.State == cloud.Failed && r.Mark == nil {
		// It holds nothing, and EC2 lists it for an hour.
		return nil
	}
	uses := standsOn(r.Text(fieldSubnet))
	for _, address := range rawOf[types.NatGateway](r).NatGatewayAddresses {
		if address.AllocationId != nil {
			uses = append(uses, standsOn(*address.AllocationId, gatewayOf(index, r.Network))...)
		}
	}
	return uses
}

func (d *Driver) listNATGateways(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	input := &ec2.DescribeNatGatewaysInput{Filter: filters(selector, "nat-gateway-id", byNameTag), MaxResults: new(pageSize)}
	gateways, err := everyPage(ctx, ec2.NewDescribeNatGatewaysPaginator(d.ec2, input),
		func(page *ec2.DescribeNatGatewaysOutput) []types.NatGateway { return page.NatGateways })
	return cloud.Each(gateways, func(nat types.NatGateway) *cloud.Resource { return readNATGateway(nat, fromEC2(nat.Tags)) }), err
}

func (d *Driver) createNATGateway(ctx context.Context, c creation) (*cloud.Resource, error) {
	return d.withToken(c, *c.value(fieldSubnet)+" "+*c.value(fieldPublicIP), func(token *string) (*cloud.Resource, error) {
		reply, err := d.ec2.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{
			SubnetId: c.value(fieldSubnet), AllocationId: c.value(fieldPublicIP), ClientToken: token,
			TagSpecifications: c.tags.on(types.ResourceTypeNatgateway),
		})
		if err != nil {
			return nil, err
		}
		nat := cloud.OrZero(reply.NatGateway)
		return readNATGateway(nat, c.replied(nat.Tags)), nil
	})
}

func (d *Driver) deleteNATGateway(ctx context.Context, live *cloud.Resource) error {
	_, err := d.ec2.DeleteNatGateway(ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: &live.ID})
	return err
}

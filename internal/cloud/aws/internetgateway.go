package aws

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const typeInternetGateway cloud.Type = "internet gateway"

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: typeInternetGateway},
		keys:     []string{"network/*/gateway/internet"},
		expand:   expandInternetGateways,
		list:     (*Driver).listInternetGateways,
		uses:     onNetwork,
		create:   (*Driver).createInternetGateway,
		update:   (*Driver).attachInternetGateway,
		delete:   (*Driver).deleteInternetGateway,
	})
}

// internetGatewayKey is below the Network, since a VPC has one gateway however many routers ask for it.
func internetGatewayKey(network string) cloud.Key {
	return cloud.KindNetwork.Key(network).Part("gateway", "internet")
}

func expandInternetGateways(x *expander) {
	for network := range cloud.All[*v1alpha1.Network](x.Objects) {
		routers := x.publicRouters[network.Name()]
		if len(routers) == 0 {
			continue
		}
		var ownership v1alpha1.Ownership
		for _, router := range routers {
			own := router.Spec.Gateway.Ownership
			ownership = v1alpha1.Ownership{Retain: cmp.Or(ownership.Retain, own.Retain), Adopt: cmp.Or(ownership.Adopt, own.Adopt)}
			if own.Retain != nil && *own.Retain != *ownership.Retain || own.Adopt != nil && *own.Adopt != *ownership.Adopt {
				x.in(cloud.KeyOf(router)).refuse("gateway", "the routers of %s share one internet gateway, and disagree on it; set adopt and retain on only one", network)
			}
		}
		key := internetGatewayKey(network.Name())
		labels := x.in(network).labels(key, v1alpha1.Labelling{}, nil)
		x.declare(cloud.Desired{Key: key, Type: typeInternetGateway, Ownership: ownership, Spec: func(v cloud.View) cloud.Spec {
			vpc := v.Need(network)
			spec := specOf(labels, inPlace(fieldNetwork, cloud.IDOf(vpc), nil))
			spec.Identity = gatewayIdentity(vpc.ID)
			return spec
		}})
	}
}

// internetGateway returns the ID of a VPC's gateway: the stack's own, or the one that the VPC has.
func (x *expander) internetGateway(v cloud.View, network, vpc string) cloud.Value {
	if len(x.publicRouters[network]) > 0 {
		return cloud.IDOf(v.Need(internetGatewayKey(network)))
	}
	if id := gatewayOf(v, vpc); id != "" {
		return cloud.ValueOf(id)
	}
	switch {
	case network != "":
		v.Refuse("network %s has no way to the internet; %s", network, cloud.Diagnostic{Code: cloud.AddInternetGateway})
	case vpc != "":
		v.Refuse("%s has no internet gateway, %s", vpc, cloud.Diagnostic{Code: cloud.AttachInternetGateway})
	}
	return cloud.Placeholder("internet gateway")
}

// needInternet waits until a public address can work in a VPC.
func (x *expander) needInternet(v cloud.View, where vpcRef, vpc string) {
	network := where.object()
	if owner := v.ByID(vpc); network == "" && v.Owns(owner) {
		network = owner.Mark.Key.Name()
	}
	x.internetGateway(v, network, vpc)
	for _, router := range x.publicRouters[network] {
		v.Need(defaultRouteKey(router))
	}
}

func gatewayOf(index cloud.Index, vpc string) string {
	for _, gateway := range index.OfType(typeInternetGateway) {
		if vpc != "" && gateway.Network == vpc {
			return gateway.ID
		}
	}
	return ""
}

func gatewayIdentity(vpc string) string {
	if vpc == "" {
		return ""
	}
	return "internet gateway of " + vpc
}

func readInternetGateway(id, vpc string, t tags) *cloud.Resource {
	return resource(cloud.Resource{
		Type: typeInternetGateway, ID: id, Network: vpc, Identity: gatewayIdentity(vpc), Fields: cloud.Fields{fieldNetwork: cloud.ValueOf(vpc)},
	}, nil, t)
}

func (d *Driver) listInternetGateways(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	input := &ec2.DescribeInternetGatewaysInput{Filters: filters(selector, "internet-gateway-id", byNameTag), MaxResults: new(pageSize)}
	gateways, err := everyPage(ctx, ec2.NewDescribeInternetGatewaysPaginator(d.ec2, input),
		func(page *ec2.DescribeInternetGatewaysOutput) []types.InternetGateway { return page.InternetGateways })
	return cloud.Each(gateways, func(gateway types.InternetGateway) *cloud.Resource {
		vpc := ""
		for _, attachment := range gateway.Attachments {
			if attachment.State != types.AttachmentStatusDetached {
				vpc = cloud.OrZero(attachment.VpcId)
			}
		}
		return readInternetGateway(cloud.OrZero(gateway.InternetGatewayId), vpc, fromEC2(gateway.Tags))
	}), err
}

func (d *Driver) createInternetGateway(ctx context.Context, c creation) (*cloud.Resource, error) {
	reply, err := d.ec2.CreateInternetGateway(ctx, &ec2.CreateInternetGatewayInput{TagSpecifications: c.tags.on(types.ResourceTypeInternetGateway)})
	if err != nil {
		return nil, err
	}
	return readInternetGateway(cloud.OrZero(cloud.OrZero(reply.InternetGateway).InternetGatewayId), "", c.tags), nil
}

func (d *Driver) attachInternetGateway(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	_, err := d.ec2.AttachInternetGateway(ctx, &ec2.AttachInternetGatewayInput{InternetGatewayId: &live.ID, VpcId: new(field.Value.String())})
	return readInternetGateway(live.ID, field.Value.String(), tagsOf(live)), err
}

func (d *Driver) deleteInternetGateway(ctx context.Context, live *cloud.Resource) error {
	if live.Network != "" {
		_, err := d.ec2.DetachInternetGateway(ctx, &ec2.DetachInternetGatewayInput{InternetGatewayId: &live.ID, VpcId: &live.Network})
		if unlessMissing(err) != nil && !hasCode(err, "Gateway.NotAttached") {
			return err
		}
	}
	_, err := d.ec2.DeleteInternetGateway(ctx, &ec2.DeleteInternetGatewayInput{InternetGatewayId: &live.ID})
	return err
}

package aws

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

const typeIPv4Pool cloud.Type = "IPv4 pool"

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: cloud.TypePublicIP},
		keys: []string{
			"publicip/*", "publicippool/*/member/*", "port/*/ip", "server/*/port/*/ip",
			"router/*/gateway/nat/ip", "loadbalancer/*/ip", "loadbalancer/*/subnet/*/ip",
		},
		expand: expandPublicIPs,
		list:   (*Driver).listElasticIPs,
		uses:   elasticIPUses,
		create: (*Driver).allocate,
		update: (*Driver).associate,
		detach: func(d *Driver, ctx context.Context, address, _ *cloud.Resource) error {
			return d.disassociate(ctx, address)
		},
		delete: (*Driver).release,
	})
	register(kind{TypeInfo: cloud.TypeInfo{Type: typeIPv4Pool}, list: (*Driver).listIPv4Pools})
}

// amazon is EC2's name for its own pool of addresses.
const amazon = "amazon"

func readElasticIP(address types.Address, t tags) *cloud.Resource {
	source := cmp.Or(cloud.OrZero(address.PublicIpv4Pool), amazon)
	r := cloud.Resource{
		Type: cloud.TypePublicIP, ID: cloud.OrZero(address.AllocationId), Name: cloud.OrZero(address.PublicIp),
		Addresses: addresses(address.PublicIp, "", source), Port: cloud.OrZero(address.NetworkInterfaceId),
		Fields: cloud.Fields{fieldAddress: valueAt(address.PublicIp), fieldIPv4Pool: cloud.ValueOf(source), cloud.FieldPort: valueAt(address.NetworkInterfaceId)},
	}
	if len(r.Addresses) == 0 {
		// The reply to an allocation from an own pool may lack the address, which a list then shows.
		r.State = cloud.Pending
	}
	if address.ServiceManaged != "" {
		r.Reserved = managedByService
	}
	return resource(r, address, t)
}

// elasticIPUses has none for the address of a gateway or balancer, which only their deletion frees.
func elasticIPUses(r *cloud.Resource, index cloud.Index) []cloud.Use {
	port := index.ByID(r.Port)
	if port == nil || port.Reserved != "" && port.Reserved != getsAmazonAddress {
		return nil
	}
	return []cloud.Use{{ID: port.ID, Loose: true, Optional: true}, {ID: gatewayOf(index, port.Network), Loose: true, Optional: true}}
}

func (d *Driver) listElasticIPs(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	reply, err := d.ec2.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: filters(selector, "allocation-id", "")})
	// An address of EC2-Classic has no ID, and no VPC can use it.
	usable := slices.DeleteFunc(cloud.OrZero(reply).Addresses, func(address types.Address) bool { return address.AllocationId == nil })
	return cloud.Each(usable, func(address types.Address) *cloud.Resource { return readElasticIP(address, fromEC2(address.Tags)) }), err
}

func (d *Driver) listIPv4Pools(ctx context.Context, _ cloud.Selector) ([]*cloud.Resource, error) {
	pools, err := everyPage(ctx, ec2.NewDescribePublicIpv4PoolsPaginator(d.ec2, &ec2.DescribePublicIpv4PoolsInput{}),
		func(page *ec2.DescribePublicIpv4PoolsOutput) []types.PublicIpv4Pool { return page.PublicIpv4Pools })
	return cloud.Each(pools, func(pool types.PublicIpv4Pool) *cloud.Resource {
		return resource(cloud.Resource{Type: typeIPv4Pool, ID: cloud.OrZero(pool.PoolId)}, pool, fromEC2(pool.Tags))
	}), err
}

func (d *Driver) allocate(ctx context.Context, c creation) (*cloud.Resource, error) {
	input := &ec2.AllocateAddressInput{Domain: types.DomainTypeVpc, Address: c.value(fieldAddress), TagSpecifications: c.tags.on(types.ResourceTypeElasticIp)}
	if input.Address == nil {
		// An address implies its pool, and EC2 takes one or the other.
		input.PublicIpv4Pool = c.value(fieldIPv4Pool)
	}
	reply, err := d.ec2.AllocateAddress(ctx, input)
	if input.PublicIpv4Pool != nil && d.isExhausted(ctx, *input.PublicIpv4Pool, err) {
		if mayFallBack, _ := c.Spec.Native.(bool); !mayFallBack {
			return nil, cloud.Errorf(cloud.Blocked, "IPv4 pool %s has no free address; release one, or set aws.fallback: Amazon on the PublicIPPool to take a billed Amazon address",
				*input.PublicIpv4Pool)
		}
		input.PublicIpv4Pool = nil
		reply, err = d.ec2.AllocateAddress(ctx, input)
	}
	if err != nil {
		return nil, addressTaken(err)
	}
	return readElasticIP(types.Address{
		AllocationId: reply.AllocationId, PublicIp: reply.PublicIp, NetworkBorderGroup: reply.NetworkBorderGroup,
		PublicIpv4Pool: cmp.Or(reply.PublicIpv4Pool, input.PublicIpv4Pool),
	}, c.tags), nil
}

// isExhausted tells whether an allocation failed for want of addresses. AWS does
// not document the code for that, so any definite refusal has the pool counted.
func (d *Driver) isExhausted(ctx context.Context, pool string, refusal error) bool {
	if hasCode(refusal, "InsufficientAddressCapacity") {
		return true
	}
	if refusal == nil || cloud.ClassOf(classify(refusal)) != cloud.Blocked || hasCode(refusal, "UnauthorizedOperation") {
		return false
	}
	found, err := d.Get(ctx, typeIPv4Pool, pool)
	return err == nil && cloud.OrZero(rawOf[types.PublicIpv4Pool](found).TotalAvailableAddressCount) == 0
}

func (d *Driver) associate(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	if err := d.disassociate(ctx, live); err != nil {
		return nil, err
	}
	address := rawOf[types.Address](live)
	address.AssociationId, address.NetworkInterfaceId = nil, optional(field.Value.String())
	if address.NetworkInterfaceId != nil {
		reply, err := d.ec2.AssociateAddress(ctx, &ec2.AssociateAddressInput{
			AllocationId: &live.ID, NetworkInterfaceId: address.NetworkInterfaceId, PrivateIpAddress: optional(field.Native.(string)),
			// By default EC2 takes the address from whoever has it.
			AllowReassociation: new(false),
		})
		if err != nil {
			return nil, err
		}
		address.AssociationId = reply.AssociationId
	}
	return readElasticIP(address, tagsOf(live)), nil
}

// disassociate names the association, so it cannot undo one that somebody has made since.
func (d *Driver) disassociate(ctx context.Context, live *cloud.Resource) error {
	association := cloud.OrZero(rawOf[types.Address](live).AssociationId)
	if association == "" {
		return nil
	}
	_, err := d.ec2.DisassociateAddress(ctx, &ec2.DisassociateAddressInput{AssociationId: &association})
	return heldByService(unlessMissing(err))
}

func (d *Driver) release(ctx context.Context, live *cloud.Resource) error {
	if err := d.disassociate(ctx, live); err != nil {
		return err
	}
	_, err := d.ec2.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: &live.ID, NetworkBorderGroup: optional(cloud.OrZero(rawOf[types.Address](live).NetworkBorderGroup))})
	return heldByService(err)
}

// heldByService waits out the refusals for an address that a deleted balancer or
// gateway has not let go of yet, or that has been released already.
func heldByService(err error) error {
	if hasCode(err, "AuthFailure", "OperationNotPermitted") {
		return reclassify(err, cloud.Retry)
	}
	return err
}

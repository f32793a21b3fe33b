package aws_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/sandbox/aws"
)

const ipamScope = "ipam-scope-0123456789abcdef0"

func TestAnIPAMPoolHandsOutTheRangesOfItsVPC(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc := a.vpc()
		id := ok(a, a.ec2.CreateIpamPool, ec2.CreateIpamPoolInput{
			IpamScopeId: new(ipamScope), AddressFamily: types.AddressFamilyIpv4, Locale: new(aws.Region), Description: new("subnets"),
			AllocationDefaultNetmaskLength: new(int32(24)),
			SourceResource: &types.IpamPoolSourceResourceRequest{
				ResourceId: vpc, ResourceType: types.IpamPoolSourceResourceTypeVpc, ResourceRegion: new(aws.Region), ResourceOwner: new(aws.AccountID),
			},
		}).IpamPool.IpamPoolId
		ok(a, a.ec2.ProvisionIpamPoolCidr, ec2.ProvisionIpamPoolCidrInput{IpamPoolId: id, Cidr: new("10.0.128.0/17")})

		pool := ok(a, a.ec2.DescribeIpamPools, ec2.DescribeIpamPoolsInput{}).IpamPools[0]
		source := pool.SourceResource
		equal(a, "the pool", []any{*pool.IpamScopeArn, *pool.Locale, *pool.Description, *pool.AllocationDefaultNetmaskLength},
			[]any{"arn:aws:ec2::" + aws.AccountID + ":ipam-scope/" + ipamScope, aws.Region, "subnets", int32(24)})
		equal(a, "its source", []string{*source.ResourceId, string(source.ResourceType), *source.ResourceRegion, *source.ResourceOwner},
			[]string{*vpc, "vpc", aws.Region, aws.AccountID})
		subnet := ok(a, a.ec2.CreateSubnet, ec2.CreateSubnetInput{VpcId: vpc, Ipv4IpamPoolId: id, Ipv4NetmaskLength: new(int32(24)), AvailabilityZone: new(aws.Region + "a")})
		equal(a, "the subnet's range", *subnet.Subnet.CidrBlock, "10.0.128.0/24")
	})
}

func TestIPAMCallsHonourTheirTokens(t *testing.T) {
	simulate(t, calm, func(a *account) {
		create := ec2.CreateIpamPoolInput{IpamScopeId: new(ipamScope), AddressFamily: types.AddressFamilyIpv4, ClientToken: new("one")}
		id := ok(a, a.ec2.CreateIpamPool, create).IpamPool.IpamPoolId
		equal(a, "the pool of a repeated request", ok(a, a.ec2.CreateIpamPool, create).IpamPool.IpamPoolId, id)
		create.Description = new("another")
		refused(a, "IdempotentParameterMismatch", a.ec2.CreateIpamPool, create)

		provision := ec2.ProvisionIpamPoolCidrInput{IpamPoolId: id, Cidr: new("10.0.0.0/17"), ClientToken: new("two")}
		for range 2 {
			equal(a, "the range", *ok(a, a.ec2.ProvisionIpamPoolCidr, provision).IpamPoolCidr.Cidr, "10.0.0.0/17")
		}
		provision.Cidr = new("10.0.128.0/17")
		refused(a, "IdempotentParameterMismatch", a.ec2.ProvisionIpamPoolCidr, provision)
	})
}

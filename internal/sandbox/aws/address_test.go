package aws_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/sandbox/aws"
)

func (a *account) mapPublicIP(subnet *string, on bool) {
	ok(a, a.ec2.ModifySubnetAttribute, ec2.ModifySubnetAttributeInput{SubnetId: subnet, MapPublicIpOnLaunch: &types.AttributeBooleanValue{Value: &on}})
}

func TestOwnPoolRunsOutAndIsOutsideTheQuota(t *testing.T) {
	simulate(t, aws.Options{Lag: -1, PoolSize: 2, Quotas: aws.Quotas{Addresses: 1}}, func(a *account) {
		free := func() int32 {
			return *ok(a, a.ec2.DescribePublicIpv4Pools, ec2.DescribePublicIpv4PoolsInput{PoolIds: []string{aws.PoolID}}).PublicIpv4Pools[0].TotalAvailableAddressCount
		}
		exact := ec2.AllocateAddressInput{Address: new("203.0.113.1")}
		ok(a, a.ec2.AllocateAddress, exact)
		refused(a, "InvalidIPAddress.InUse", a.ec2.AllocateAddress, exact)
		last := a.ownAddress()
		equal(a, "address", *a.address(last).PublicIp, "203.0.113.0")
		equal(a, "free", free(), 0)
		refused(a, "InsufficientAddressCapacity", a.ec2.AllocateAddress, ec2.AllocateAddressInput{PublicIpv4Pool: new(aws.PoolID)})
		equal(a, "Amazon addresses", a.cloud.AmazonAddressesEver(), 0)
		ok(a, a.ec2.AllocateAddress, ec2.AllocateAddressInput{})
		refused(a, "AddressLimitExceeded", a.ec2.AllocateAddress, ec2.AllocateAddressInput{})
		equal(a, "Amazon addresses", a.cloud.AmazonAddressesEver(), 1)
		refused(a, "InvalidAddress.NotFound", a.ec2.ReleaseAddress, ec2.ReleaseAddressInput{AllocationId: last, NetworkBorderGroup: new("us-east-1")})
		ok(a, a.ec2.ReleaseAddress, ec2.ReleaseAddressInput{AllocationId: last})
		equal(a, "free", free(), 1)
	})
}

func TestAssociationStealsByDefaultAndDisplaces(t *testing.T) {
	simulate(t, calm, func(a *account) {
		_, subnet := a.network()
		address, displaced, first, second := a.ownAddress(), a.ownAddress(), a.eni(subnet), a.eni(subnet)
		ok(a, a.ec2.AssociateAddress, ec2.AssociateAddressInput{AllocationId: address, NetworkInterfaceId: first})
		ok(a, a.ec2.AssociateAddress, ec2.AssociateAddressInput{AllocationId: displaced, NetworkInterfaceId: second})
		refused(a, "InvalidIPAddress.InUse", a.ec2.ReleaseAddress, ec2.ReleaseAddressInput{AllocationId: address})
		steal := ec2.AssociateAddressInput{AllocationId: address, NetworkInterfaceId: second, AllowReassociation: new(false)}
		refused(a, "Resource.AlreadyAssociated", a.ec2.AssociateAddress, steal)
		steal.AllowReassociation = nil
		ok(a, a.ec2.AssociateAddress, steal)
		equal(a, "robbed interface has none", a.describeENI(first).Association == nil, true)
		equal(a, "thief's address", a.describeENI(second).Association.AllocationId, address)
		equal(a, "displaced association", a.address(displaced).AssociationId, nil)
		ok(a, a.ec2.DeleteNetworkInterface, ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: second})
		equal(a, "association after the interface went", a.address(address).AssociationId, nil)
	})
}

func TestAssociationNeedsAGatewayAndABootedInstance(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc := a.vpc()
		subnet := a.subnet(vpc, "10.0.0.0/24", "a")
		byInterface := ec2.AssociateAddressInput{AllocationId: a.ownAddress(), NetworkInterfaceId: a.eni(subnet)}
		refused(a, "Gateway.NotAttached", a.ec2.AssociateAddress, byInterface)
		a.gateway(vpc)
		id := a.run(launchOn(byInterface.NetworkInterfaceId))
		byInstance := ec2.AssociateAddressInput{AllocationId: byInterface.AllocationId, InstanceId: id}
		refused(a, "IncorrectInstanceState", a.ec2.AssociateAddress, byInterface)
		refused(a, "InvalidInstanceID", a.ec2.AssociateAddress, byInstance)
		settle()
		ok(a, a.ec2.AssociateAddress, byInstance)
		equal(a, "instance", a.address(byInstance.AllocationId).InstanceId, id)
		ok(a, a.ec2.AttachNetworkInterface, ec2.AttachNetworkInterfaceInput{InstanceId: id, NetworkInterfaceId: a.eni(subnet), DeviceIndex: new(int32(1))})
		refused(a, "InvalidInstanceID", a.ec2.AssociateAddress, byInstance)
	})
}

func TestWhichLaunchesGetAnAutomaticAddress(t *testing.T) {
	simulate(t, calm, func(a *account) {
		_, subnet := a.network()
		gets := func(input ec2.RunInstancesInput) bool { return a.instance(a.run(input)).PublicIpAddress != nil }
		older := a.eni(subnet)
		a.mapPublicIP(subnet, true)
		inheriting, optedOut := a.eni(subnet), a.eni(subnet)
		ok(a, a.ec2.ModifyNetworkInterfaceAttribute, ec2.ModifyNetworkInterfaceAttributeInput{NetworkInterfaceId: optedOut, AssociatePublicIpAddress: new(false)})
		equal(a, "attribute", *ok(a, a.ec2.DescribeNetworkInterfaceAttribute, ec2.DescribeNetworkInterfaceAttributeInput{
			NetworkInterfaceId: inheriting, Attribute: "associatePublicIpAddress"}).AssociatePublicIpAddress, true)
		equal(a, "interface older than the setting", gets(launchOn(older)), false)
		equal(a, "opted out", gets(launchOn(optedOut)), false)
		equal(a, "two interfaces", gets(launchOn(a.eni(subnet), a.eni(subnet))), false)
		equal(a, "new interface", gets(launchIn(subnet)), true)
		a.mapPublicIP(subnet, false)
		override := launchOn(inheriting)
		override.NetworkInterfaces[0].AssociatePublicIpAddress = new(false)
		refused(a, "InvalidParameterCombination", a.ec2.RunInstances, override)
		equal(a, "interface that kept the setting", gets(launchOn(inheriting)), true)
		equal(a, "Amazon addresses", a.cloud.AmazonAddressesEver(), 2)
	})
}

func TestAutomaticAddressYieldsToAnElasticIPAndComesBack(t *testing.T) {
	simulate(t, calm, func(a *account) {
		_, subnet := a.network()
		a.mapPublicIP(subnet, true)
		id, address := a.run(launchIn(subnet)), a.ownAddress()
		settle()
		association := ok(a, a.ec2.AssociateAddress, ec2.AssociateAddressInput{AllocationId: address, InstanceId: id}).AssociationId
		equal(a, "public address", a.instance(id).PublicIpAddress, a.address(address).PublicIp)
		ok(a, a.ec2.DisassociateAddress, ec2.DisassociateAddressInput{AssociationId: association})
		equal(a, "owner", *a.instance(id).NetworkInterfaces[0].Association.IpOwnerId, "amazon")
		ok(a, a.ec2.StopInstances, ec2.StopInstancesInput{InstanceIds: []string{*id}})
		settle()
		equal(a, "when stopped", []any{a.instance(id).State.Name, a.instance(id).PublicIpAddress == nil}, []any{types.InstanceStateNameStopped, true})
		ok(a, a.ec2.StartInstances, ec2.StartInstancesInput{InstanceIds: []string{*id}})
		equal(a, "Amazon addresses", a.cloud.AmazonAddressesEver(), 3)
	})
}

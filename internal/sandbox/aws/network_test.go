package aws_test

import (
	"slices"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

func (a *account) routes(table *string) map[string]types.RouteState {
	states := map[string]types.RouteState{}
	for _, r := range ok(a, a.ec2.DescribeRouteTables, ec2.DescribeRouteTablesInput{RouteTableIds: []string{*table}}).RouteTables[0].Routes {
		states[*r.DestinationCidrBlock] = r.State
	}
	return states
}

func (a *account) table(vpc *string) *string {
	return ok(a, a.ec2.CreateRouteTable, ec2.CreateRouteTableInput{VpcId: vpc}).RouteTable.RouteTableId
}

func (a *account) nat(id *string) types.NatGateway {
	return ok(a, a.ec2.DescribeNatGateways, ec2.DescribeNatGatewaysInput{NatGatewayIds: []string{*id}}).NatGateways[0]
}

func TestVPCComesAndGoesWithItsDefaultGroupAndMainTable(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc := a.vpc()
		group := ok(a, a.ec2.DescribeSecurityGroups, ec2.DescribeSecurityGroupsInput{Filters: filter("group-name", "default")}).SecurityGroups[0]
		equal(a, "default rule's peer", group.IpPermissions[0].UserIdGroupPairs[0].GroupId, group.GroupId)
		main := ok(a, a.ec2.DescribeRouteTables, ec2.DescribeRouteTablesInput{Filters: filter("association.main", "true")}).RouteTables[0]
		refused(a, "CannotDelete", a.ec2.DeleteSecurityGroup, ec2.DeleteSecurityGroupInput{GroupId: group.GroupId})
		refused(a, "DependencyViolation", a.ec2.DeleteRouteTable, ec2.DeleteRouteTableInput{RouteTableId: main.RouteTableId})
		subnet := a.subnet(vpc, "10.0.0.0/24", "a")
		eni := a.eni(subnet)
		refused(a, "DependencyViolation", a.ec2.DeleteVpc, ec2.DeleteVpcInput{VpcId: vpc})
		refused(a, "DependencyViolation", a.ec2.DeleteSubnet, ec2.DeleteSubnetInput{SubnetId: subnet})
		ok(a, a.ec2.DeleteNetworkInterface, ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: eni})
		ok(a, a.ec2.DeleteSubnet, ec2.DeleteSubnetInput{SubnetId: subnet})
		ok(a, a.ec2.DeleteVpc, ec2.DeleteVpcInput{VpcId: vpc})
		equal(a, "records", len(a.cloud.Records()), 0)
	})
}

func TestVPCBlocksAndAttributes(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc := a.vpc()
		table, second := a.table(vpc), ec2.CreateSubnetInput{VpcId: vpc, CidrBlock: new("10.1.0.0/24")}
		refused(a, "InvalidSubnet.Range", a.ec2.CreateSubnet, second)
		block := ok(a, a.ec2.AssociateVpcCidrBlock, ec2.AssociateVpcCidrBlockInput{VpcId: vpc, CidrBlock: new("10.1.0.0/16")}).CidrBlockAssociation
		equal(a, "local routes", len(a.routes(table)), 2)
		subnet := ok(a, a.ec2.CreateSubnet, second).Subnet.SubnetId
		refused(a, "InvalidSubnet.Conflict", a.ec2.CreateSubnet, second)
		remove := ec2.DisassociateVpcCidrBlockInput{AssociationId: block.AssociationId}
		refused(a, "InvalidCidrBlock.InUse", a.ec2.DisassociateVpcCidrBlock, remove)
		ok(a, a.ec2.DeleteSubnet, ec2.DeleteSubnetInput{SubnetId: subnet})
		ok(a, a.ec2.DisassociateVpcCidrBlock, remove)
		equal(a, "local routes", len(a.routes(table)), 1)

		on := &types.AttributeBooleanValue{Value: new(true)}
		refused(a, "InvalidParameterCombination", a.ec2.ModifyVpcAttribute, ec2.ModifyVpcAttributeInput{VpcId: vpc, EnableDnsHostnames: on, EnableDnsSupport: on})
		ok(a, a.ec2.ModifyVpcAttribute, ec2.ModifyVpcAttributeInput{VpcId: vpc, EnableDnsHostnames: on})
		equal(a, "host names", *ok(a, a.ec2.DescribeVpcAttribute, ec2.DescribeVpcAttributeInput{VpcId: vpc, Attribute: "enableDnsHostnames"}).EnableDnsHostnames.Value, true)
	})
}

func TestSubnetReservesFiveAddresses(t *testing.T) {
	simulate(t, calm, func(a *account) {
		subnet := a.subnet(a.vpc(), "10.0.0.0/28", "a")
		at := func(ip string) ec2.CreateNetworkInterfaceInput {
			return ec2.CreateNetworkInterfaceInput{SubnetId: subnet, PrivateIpAddress: &ip}
		}
		for _, ip := range []string{"10.0.0.3", "10.0.0.15", "10.0.1.4"} {
			refused(a, "InvalidParameterValue", a.ec2.CreateNetworkInterface, at(ip))
		}
		ok(a, a.ec2.CreateNetworkInterface, at("10.0.0.4"))
		refused(a, "InvalidIPAddress.InUse", a.ec2.CreateNetworkInterface, at("10.0.0.4"))
		rest := ec2.CreateNetworkInterfaceInput{SubnetId: subnet, SecondaryPrivateIpAddressCount: new(int32(10))}
		refused(a, "InsufficientFreeAddressesInSubnet", a.ec2.CreateNetworkInterface, rest)
		equal(a, "free", *ok(a, a.ec2.DescribeSubnets, ec2.DescribeSubnetsInput{}).Subnets[0].AvailableIpAddressCount, 10)
		*rest.SecondaryPrivateIpAddressCount = 9
		equal(a, "addresses", len(ok(a, a.ec2.CreateNetworkInterface, rest).NetworkInterface.PrivateIpAddresses), 10)
	})
}

func TestSecondaryAddressesMoveOnlyWhenAllowed(t *testing.T) {
	simulate(t, calm, func(a *account) {
		_, subnet := a.network()
		ips := []string{"10.0.0.9"}
		first := ok(a, a.ec2.CreateNetworkInterface, ec2.CreateNetworkInterfaceInput{SubnetId: subnet,
			PrivateIpAddresses: []types.PrivateIpAddressSpecification{{PrivateIpAddress: &ips[0]}}}).NetworkInterface.NetworkInterfaceId
		move := ec2.AssignPrivateIpAddressesInput{NetworkInterfaceId: a.eni(subnet), PrivateIpAddresses: ips}
		refused(a, "InvalidParameterValue", a.ec2.AssignPrivateIpAddresses, move)
		move.AllowReassignment = new(true)
		ok(a, a.ec2.AssignPrivateIpAddresses, move)
		refused(a, "InvalidParameterValue", a.ec2.UnassignPrivateIpAddresses, ec2.UnassignPrivateIpAddressesInput{NetworkInterfaceId: first, PrivateIpAddresses: ips})
		ok(a, a.ec2.UnassignPrivateIpAddresses, ec2.UnassignPrivateIpAddressesInput{NetworkInterfaceId: move.NetworkInterfaceId, PrivateIpAddresses: ips})
		equal(a, "free", *ok(a, a.ec2.DescribeSubnets, ec2.DescribeSubnetsInput{}).Subnets[0].AvailableIpAddressCount, 249)
	})
}

func TestDualStackInterface(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc := ok(a, a.ec2.CreateVpc, ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16"), AmazonProvidedIpv6CidrBlock: new(true)}).Vpc
		subnet := ok(a, a.ec2.CreateSubnet, ec2.CreateSubnetInput{VpcId: vpc.VpcId, CidrBlock: new("10.0.0.0/24"), Ipv6CidrBlock: vpc.Ipv6CidrBlockAssociationSet[0].Ipv6CidrBlock})
		eni := a.eni(subnet.Subnet.SubnetId)
		assigned := ok(a, a.ec2.AssignIpv6Addresses, ec2.AssignIpv6AddressesInput{NetworkInterfaceId: eni, Ipv6AddressCount: new(int32(2))}).AssignedIpv6Addresses
		ok(a, a.ec2.UnassignIpv6Addresses, ec2.UnassignIpv6AddressesInput{NetworkInterfaceId: eni, Ipv6Addresses: assigned[:1]})
		equal(a, "address left", *a.describeENI(eni).Ipv6Addresses[0].Ipv6Address, assigned[1])
	})
}

func TestRoutesAreUniqueAndTurnIntoBlackholes(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc, subnet := a.network()
		table, eni := a.table(vpc), a.eni(subnet)
		route := ec2.CreateRouteInput{RouteTableId: table, DestinationCidrBlock: new("192.168.0.9/24"), NetworkInterfaceId: eni}
		ok(a, a.ec2.CreateRoute, route)
		refused(a, "RouteAlreadyExists", a.ec2.CreateRoute, route)
		equal(a, "to a free interface", a.routes(table)["192.168.0.0/24"], "blackhole")
		a.run(launchOn(eni))
		settle()
		equal(a, "to a running instance", a.routes(table)["192.168.0.0/24"], "active")
		ok(a, a.ec2.ReplaceRoute, ec2.ReplaceRouteInput{RouteTableId: table, DestinationCidrBlock: route.DestinationCidrBlock, NetworkInterfaceId: a.eni(subnet)})
		equal(a, "replaced", a.routes(table)["192.168.0.0/24"], "blackhole")
		remove := ec2.DeleteRouteInput{RouteTableId: table, DestinationCidrBlock: route.DestinationCidrBlock}
		ok(a, a.ec2.DeleteRoute, remove)
		refused(a, "InvalidRoute.NotFound", a.ec2.DeleteRoute, remove)
	})
}

func TestSubnetHasOneRouteTable(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc, subnet := a.network()
		first, second := a.table(vpc), a.table(vpc)
		id := ok(a, a.ec2.AssociateRouteTable, ec2.AssociateRouteTableInput{RouteTableId: first, SubnetId: subnet}).AssociationId
		refused(a, "Resource.AlreadyAssociated", a.ec2.AssociateRouteTable, ec2.AssociateRouteTableInput{RouteTableId: second, SubnetId: subnet})
		id = ok(a, a.ec2.ReplaceRouteTableAssociation, ec2.ReplaceRouteTableAssociationInput{AssociationId: id, RouteTableId: second}).NewAssociationId
		ok(a, a.ec2.DeleteRouteTable, ec2.DeleteRouteTableInput{RouteTableId: first})
		refused(a, "DependencyViolation", a.ec2.DeleteRouteTable, ec2.DeleteRouteTableInput{RouteTableId: second})
		ok(a, a.ec2.DisassociateRouteTable, ec2.DisassociateRouteTableInput{AssociationId: id})
		ok(a, a.ec2.DeleteRouteTable, ec2.DeleteRouteTableInput{RouteTableId: second})
	})
}

func TestNATGatewayLeavesItsAddressAndRoutes(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc := a.vpc()
		gateway, table, address := a.gateway(vpc), a.table(vpc), a.ownAddress()
		id := ok(a, a.ec2.CreateNatGateway, ec2.CreateNatGatewayInput{SubnetId: a.subnet(vpc, "10.0.0.0/24", "a"), AllocationId: address}).NatGateway.NatGatewayId
		ok(a, a.ec2.CreateRoute, ec2.CreateRouteInput{RouteTableId: table, DestinationCidrBlock: new("0.0.0.0/0"), NatGatewayId: id})
		equal(a, "state", a.nat(id).State, "pending")
		settle()
		equal(a, "state", a.nat(id).State, "available")
		eni := a.nat(id).NatGatewayAddresses[0].NetworkInterfaceId
		equal(a, "address's interface", a.address(address).NetworkInterfaceId, eni)
		for want, include := range []bool{false, true} {
			equal(a, "interfaces listed", len(ok(a, a.ec2.DescribeNetworkInterfaces, ec2.DescribeNetworkInterfacesInput{IncludeManagedResources: &include}).NetworkInterfaces), want)
		}
		detach := ec2.DetachInternetGatewayInput{InternetGatewayId: gateway, VpcId: vpc}
		refused(a, "OperationNotPermitted", a.ec2.DeleteNetworkInterface, ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: eni})
		refused(a, "AuthFailure", a.ec2.DisassociateAddress, ec2.DisassociateAddressInput{AssociationId: a.address(address).AssociationId})
		ok(a, a.ec2.DeleteNatGateway, ec2.DeleteNatGatewayInput{NatGatewayId: id})
		equal(a, "state", a.nat(id).State, "deleting")
		refused(a, "DependencyViolation", a.ec2.DetachInternetGateway, detach)
		settle()
		equal(a, "state", a.nat(id).State, "deleted")
		equal(a, "association", a.address(address).AssociationId, nil)
		equal(a, "route", a.routes(table)["0.0.0.0/0"], "blackhole")
		refused(a, "DependencyViolation", a.ec2.DeleteInternetGateway, ec2.DeleteInternetGatewayInput{InternetGatewayId: gateway})
		ok(a, a.ec2.DetachInternetGateway, detach)
		ok(a, a.ec2.DeleteInternetGateway, ec2.DeleteInternetGatewayInput{InternetGatewayId: gateway})
	})
}

func TestNATGatewayFailsLateWithoutAnInternetGateway(t *testing.T) {
	simulate(t, calm, func(a *account) {
		id := ok(a, a.ec2.CreateNatGateway, ec2.CreateNatGatewayInput{SubnetId: a.subnet(a.vpc(), "10.0.0.0/24", "a"), AllocationId: a.ownAddress()}).NatGateway.NatGatewayId
		settle()
		equal(a, "outcome", []string{string(a.nat(id).State), *a.nat(id).FailureCode}, []string{"failed", "Gateway.NotAttached"})
		equal(a, "interfaces", a.count("network-interface"), 0)
	})
}

func TestSecurityGroupsAndRules(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc := a.vpc()
		web, peer := a.group(vpc, "web"), a.group(vpc, "peer")
		refused(a, "InvalidGroup.Duplicate", a.ec2.CreateSecurityGroup, ec2.CreateSecurityGroupInput{VpcId: vpc, GroupName: new("WEB"), Description: new("d")})
		refused(a, "InvalidParameterValue", a.ec2.CreateSecurityGroup, ec2.CreateSecurityGroupInput{VpcId: vpc, GroupName: new("x"), Description: new("it's")})
		https := []types.IpPermission{{IpProtocol: new("6"), FromPort: new(int32(443)), ToPort: new(int32(443)),
			IpRanges: []types.IpRange{{CidrIp: new("10.1.2.3/8")}}, UserIdGroupPairs: []types.UserIdGroupPair{{GroupId: peer}}}}
		allow := ec2.AuthorizeSecurityGroupIngressInput{GroupId: web, IpPermissions: https}
		equal(a, "rules", len(ok(a, a.ec2.AuthorizeSecurityGroupIngress, allow).SecurityGroupRules), 2)
		refused(a, "InvalidPermission.Duplicate", a.ec2.AuthorizeSecurityGroupIngress, allow)
		https[0].IpRanges[0].Description = new("office")
		ok(a, a.ec2.UpdateSecurityGroupRuleDescriptionsIngress, ec2.UpdateSecurityGroupRuleDescriptionsIngressInput{GroupId: web, IpPermissions: https})
		group := ok(a, a.ec2.DescribeSecurityGroups, ec2.DescribeSecurityGroupsInput{GroupIds: []string{*web}}).SecurityGroups[0]
		in, out := group.IpPermissions[0], group.IpPermissionsEgress[0]
		equal(a, "ingress", []any{*in.IpProtocol, *in.IpRanges[0].CidrIp, *in.IpRanges[0].Description, *in.UserIdGroupPairs[0].GroupId}, []any{"tcp", "10.0.0.0/8", "office", *peer})
		equal(a, "egress", []any{*out.IpProtocol, *out.IpRanges[0].CidrIp, out.FromPort == nil}, []any{"-1", "0.0.0.0/0", true})

		refused(a, "DependencyViolation", a.ec2.DeleteSecurityGroup, ec2.DeleteSecurityGroupInput{GroupId: peer})
		revoke := ec2.RevokeSecurityGroupIngressInput{GroupId: web, IpPermissions: https}
		ok(a, a.ec2.RevokeSecurityGroupIngress, revoke)
		refused(a, "InvalidPermission.NotFound", a.ec2.RevokeSecurityGroupIngress, revoke)
		ok(a, a.ec2.DeleteSecurityGroup, ec2.DeleteSecurityGroupInput{GroupId: peer})
		left := ok(a, a.ec2.DescribeSecurityGroupRules, ec2.DescribeSecurityGroupRulesInput{Filters: filter("group-id", *web)}).SecurityGroupRules
		equal(a, "ingress left", slices.ContainsFunc(left, func(r types.SecurityGroupRule) bool { return !sdk.ToBool(r.IsEgress) }), false)
		ok(a, a.ec2.RevokeSecurityGroupEgress, ec2.RevokeSecurityGroupEgressInput{GroupId: web, SecurityGroupRuleIds: []string{*left[0].SecurityGroupRuleId}})

		ok(a, a.ec2.ModifyNetworkInterfaceAttribute, ec2.ModifyNetworkInterfaceAttributeInput{NetworkInterfaceId: a.eni(a.subnet(vpc, "10.0.0.0/24", "a")), Groups: []string{*web}})
		refused(a, "DependencyViolation", a.ec2.DeleteSecurityGroup, ec2.DeleteSecurityGroupInput{GroupId: web})
	})
}

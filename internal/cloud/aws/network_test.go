package aws_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
)

// routes returns the target of each destination in a router's table.
func (a *account) routes(router string) map[string]string {
	routes := map[string]string{}
	table := must(a.ec2.DescribeRouteTables(a.ctx, &ec2.DescribeRouteTablesInput{RouteTableIds: []string{a.marked(router).ID}})).RouteTables[0]
	for _, route := range table.Routes {
		for _, target := range []*string{route.GatewayId, route.NatGatewayId, route.NetworkInterfaceId} {
			if target != nil && *target != "local" {
				routes[*route.DestinationCidrBlock] = *target
			}
		}
	}
	return routes
}

func (a *account) rules(group string) (rules []string) {
	a.Configure(func(o *sandbox.Options) { o.PageSize = -1 })
	filter := types.Filter{Name: new("group-id"), Values: []string{a.marked(group).ID}}
	for _, r := range must(a.ec2.DescribeSecurityGroupRules(a.ctx, &ec2.DescribeSecurityGroupRulesInput{Filters: []types.Filter{filter}})).SecurityGroupRules {
		line := fmt.Sprintf("%s %s %d-%d", map[bool]string{false: "in", true: "out"}[*r.IsEgress], *r.IpProtocol, *r.FromPort, *r.ToPort)
		if r.ReferencedGroupInfo != nil {
			line += " " + *r.ReferencedGroupInfo.GroupId
		}
		for _, more := range []*string{r.CidrIpv4, r.CidrIpv6, r.Description} {
			if more != nil && *more != "" {
				line += " " + *more
			}
		}
		rules = append(rules, line)
	}
	slices.Sort(rules)
	return rules
}

func TestTwoPublicRoutersShareOneGatewayAndASubnetMovesBetweenThem(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(site)
		split := edit(site, ", {ref: vpc/b}", "") + object("Router", "other", "gateway: {}, subnets: [{ref: vpc/b}]")
		a.apply(split)
		gateway := map[string]string{"0.0.0.0/0": a.marked("network/vpc/gateway/internet").ID}
		a.equal("one router's routes", a.routes("router/edge"), gateway)
		a.equal("the other's routes", a.routes("router/other"), gateway)
		a.equal("the other's subnet", text(a.marked("router/other"), "associationSet", "subnetId"), a.marked("network/vpc/subnet/b").ID)

		private := edit(split, "gateway: {}, subnets: [{ref: vpc/b}]", "gateway: {nat: {subnet: {ref: vpc/a}}}, subnets: [{ref: vpc/b}]")
		a.apply(private)
		a.equal("the routes through NAT", a.routes("router/other"), map[string]string{"0.0.0.0/0": a.marked("router/other/gateway/nat").ID})
		a.quiet(private)

		a.succeed(site, engine.Request{Prune: true})
		a.equal("the count of gateways and addresses", len(a.all("natgateway"))+len(a.all("elastic-ip")), 0)
		a.destroy()
	})
}

var vpn = site + object("Port", "one", onA) + object("Port", "two", onA) +
	object("Route", "office", "router: {ref: edge}, destination: 192.168.0.0/16, nextHop: {port: {ref: one}}")

func TestARouteFollowsItsNextHopAndIsPutBack(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(vpn)
		moved := edit(vpn, "{port: {ref: one}}", "{port: {ref: two}}")
		a.apply(moved)
		a.equal("the next hop", a.routes("router/edge")["192.168.0.0/16"], a.marked("port/two").ID)
		must(a.ec2.DeleteRoute(a.ctx, &ec2.DeleteRouteInput{RouteTableId: new(a.marked("router/edge").ID), DestinationCidrBlock: new("192.168.0.0/16")}))
		a.apply(moved)
		a.equal("the next hop after the repair", a.routes("router/edge")["192.168.0.0/16"], a.marked("port/two").ID)
		a.destroy()
	})
}

func TestOthersRoutesAreNeitherTakenNorDeleted(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(vpn)
		table, theirs := a.marked("router/edge").ID, a.marked("port/two").ID
		must(a.ec2.ReplaceRoute(a.ctx, &ec2.ReplaceRouteInput{RouteTableId: &table, DestinationCidrBlock: new("192.168.0.0/16"), NetworkInterfaceId: &theirs}))
		a.fail(vpn, engine.Request{}, "somebody has pointed 192.168.0.0/16", theirs)
		a.wroteNothing()
		a.fail("", engine.Request{Destroy: true}, table+"/192.168.0.0/16")
		a.equal("the routes", a.routes("router/edge"), map[string]string{"192.168.0.0/16": theirs})
	})
}

func TestARouteThatWasOnlyTaggedLeavesNoTagOnOthersTable(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		vpc, subnet := a.othersSubnet()
		table := must(a.ec2.CreateRouteTable(a.ctx, &ec2.CreateRouteTableInput{VpcId: &vpc})).RouteTable.RouteTableId
		manifest := stackYAML + object("Route", "office", "router: {id: "+*table+"}, destination: 192.168.0.0/16, nextHop: {port: {id: "+a.othersInterface(subnet, "")+"}}")
		before := a.Records()
		a.inject = wire.At("CreateRoute", 1, wire.KilledBefore)
		a.fail(manifest, engine.Request{})
		a.destroy(before...)
	})
}

func TestRulesFollowTheSpecAndGroupsMayReferToEachOther(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		manifest := site + object("SecurityGroup", "db", "ingress: [{securityGroup: {ref: web}}], egress: []") +
			object("SecurityGroup", "web", `ingress: [{protocol: TCP, portRange: 80, description: old}, {protocol: ICMP, icmpType: 8},
  {protocol: UDP, portRange: 5000-5010, securityGroup: {ref: db}}, {protocol: 47, cidr: 10.1.0.0/16}, {protocol: 47, cidr: 10.1.0.0/16}]`)
		a.apply(manifest)
		db, web := a.marked("securitygroup/db").ID, a.marked("securitygroup/web").ID
		a.equal("db's rules", a.rules("securitygroup/db"), []string{"in -1 -1--1 " + web})
		a.quiet(manifest)

		must(a.ec2.AuthorizeSecurityGroupIngress(a.ctx, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: &web, IpPermissions: []types.IpPermission{
			{IpProtocol: new("tcp"), FromPort: new(int32(22)), ToPort: new(int32(22)), IpRanges: []types.IpRange{{CidrIp: new("0.0.0.0/0")}}},
		}}))
		a.apply(edit(manifest, "description: old", "description: new"))
		a.equal("web's rules", a.rules("securitygroup/web"), []string{
			"in 47 -1--1 10.1.0.0/16", "in icmp 8--1 0.0.0.0/0", "in tcp 80-80 0.0.0.0/0 new", "in tcp 80-80 ::/0 new", "in udp 5000-5010 " + db, "out -1 -1--1 0.0.0.0/0",
		})
		a.destroy()
	})
}

func TestAVPCsRangesAndOptionsChangeInPlace(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(site)
		vpc := a.marked("network/vpc").ID
		wider := edit(site, "[10.0.0.0/16]}, subnets: [", "[10.0.0.0/16, 10.1.0.0/16], dnsHostnames: true}, description: wide, subnets: [{name: c, cidr: 10.1.0.0/24},")
		a.apply(wider)
		a.equal("the new subnet's VPC", text(a.marked("network/vpc/subnet/c"), "vpcId"), vpc)
		attribute := must(a.ec2.DescribeVpcAttribute(a.ctx, &ec2.DescribeVpcAttributeInput{VpcId: &vpc, Attribute: types.VpcAttributeNameEnableDnsHostnames}))
		a.equal("DNS host names", *attribute.EnableDnsHostnames.Value, true)
		a.quiet(wider)
		a.apply(site)
		a.equal("the description", text(a.marked("network/vpc"), "tagSet", "Description"), "")
		a.equal("the count of subnets", len(a.all("subnet")), 2)
		a.fail(edit(site, "zone: eu-west-1b", "zone: eu-west-1c"), engine.Request{}, "zone cannot change")
	})
}

func TestICMPForIPv6OpensNothingOverIPv4(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		manifest := site + object("SecurityGroup", "web", `egress: [], ingress: [{protocol: ICMP, family: IPv6}, {protocol: ICMP, family: IPv6, icmpType: 128, cidr: "fd00::/64"}]`)
		a.apply(manifest)
		a.equal("the rules", a.rules("securitygroup/web"), []string{"in icmpv6 -1--1 ::/0", "in icmpv6 128--1 fd00::/64"})
		a.quiet(manifest)

		warned := slices.ContainsFunc(a.plan(edit(manifest, "family: IPv6, icmpType", "icmpType")).Steps, func(step *engine.Step) bool {
			return strings.Contains(fmt.Sprint(step.Warnings), "use ICMPv6")
		})
		a.equal("whether ICMP for an IPv6 range gets a warning", warned, true)
	})
}

func TestASecondRouteToOneDestinationIsRefusedBeforeAnyWrite(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		for destination, holder := range map[string]string{"192.168.0.0/16": "route/", "0.0.0.0/0": "the gateway of router/edge"} {
			second := object("Route", "second", "router: {ref: edge}, nextHop: {port: {ref: two}}, destination: "+destination)
			a.fail(vpn+second, engine.Request{}, "one next hop", holder)
			a.wroteNothing()
		}
	})
}

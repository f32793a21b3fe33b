package aws_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/internal/sandbox/aws"
)

func balancerIn(subnet *string, name string) elb.CreateLoadBalancerInput {
	return elb.CreateLoadBalancerInput{Name: &name, Type: "network", Scheme: "internal", SubnetMappings: []types.SubnetMapping{{SubnetId: subnet}}}
}

func groupIn(vpc *string, name string) elb.CreateTargetGroupInput {
	return elb.CreateTargetGroupInput{Name: &name, VpcId: vpc, Protocol: "TCP", Port: new(int32(443)), TargetType: "ip"}
}

func forward(balancer, group *string) elb.CreateListenerInput {
	return elb.CreateListenerInput{LoadBalancerArn: balancer, Protocol: "TCP", Port: new(int32(443)), DefaultActions: []types.Action{{Type: "forward", TargetGroupArn: group}}}
}

func (a *account) balancer(input elb.CreateLoadBalancerInput) *string {
	a.Helper()
	return ok(a, a.elb.CreateLoadBalancer, input).LoadBalancers[0].LoadBalancerArn
}

func (a *account) targetGroup(input elb.CreateTargetGroupInput) *string {
	a.Helper()
	return ok(a, a.elb.CreateTargetGroup, input).TargetGroups[0].TargetGroupArn
}

func (a *account) listener(input elb.CreateListenerInput) *string {
	a.Helper()
	return ok(a, a.elb.CreateListener, input).Listeners[0].ListenerArn
}

func TestBalancerProvisionsAndItsInterfacesLinger(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc, subnet := a.network()
		input, address, group := balancerIn(subnet, "api"), a.ownAddress(), a.group(vpc, "api")
		input.Scheme, input.SubnetMappings[0].AllocationId, input.SecurityGroups = "", address, []string{*group}
		arn := a.balancer(input)
		describe := func() types.LoadBalancer {
			return ok(a, a.elb.DescribeLoadBalancers, elb.DescribeLoadBalancersInput{Names: []string{"api"}}).LoadBalancers[0]
		}
		equal(a, "state", describe().State.Code, "provisioning")
		settle()
		equal(a, "state", describe().State.Code, "active")
		equal(a, "address", describe().AvailabilityZones[0].LoadBalancerAddresses[0].IpAddress, a.address(address).PublicIp)
		equal(a, "interface", (*a.describeENI(a.address(address).NetworkInterfaceId).Description)[:12], "ELB net/api/")
		equal(a, "Amazon addresses", a.cloud.AmazonAddressesEver(), 0)

		targets := a.targetGroup(groupIn(vpc, "api"))
		a.listener(forward(arn, targets))
		refused(a, "ResourceInUse", a.elb.DeleteTargetGroup, elb.DeleteTargetGroupInput{TargetGroupArn: targets})
		for range 2 {
			ok(a, a.elb.DeleteLoadBalancer, elb.DeleteLoadBalancerInput{LoadBalancerArn: arn})
		}
		equal(a, "listeners, target groups", []int{a.count("listener"), a.count("targetgroup")}, []int{0, 1})
		refused(a, "DependencyViolation", a.ec2.DeleteSecurityGroup, ec2.DeleteSecurityGroupInput{GroupId: group})
		refused(a, "InvalidIPAddress.InUse", a.ec2.ReleaseAddress, ec2.ReleaseAddressInput{AllocationId: address})
		settle()
		ok(a, a.ec2.DeleteSecurityGroup, ec2.DeleteSecurityGroupInput{GroupId: group})
		ok(a, a.ec2.ReleaseAddress, ec2.ReleaseAddressInput{AllocationId: address})
		ok(a, a.elb.DeleteTargetGroup, elb.DeleteTargetGroupInput{TargetGroupArn: targets})
	})
}

func TestBalancerPlacementRules(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc := a.vpc()
		subnet := a.subnet(vpc, "10.0.0.0/24", "a")
		for _, name := range []string{"internal-x", "x-", "x_y", "a23456789012345678901234567890123"} {
			refused(a, "ValidationError", a.elb.CreateLoadBalancer, balancerIn(subnet, name))
		}
		refused(a, "SubnetNotFound", a.elb.CreateLoadBalancer, balancerIn(new("subnet-0"), "x"))
		input := elb.CreateLoadBalancerInput{Name: new("x"), Type: "network", Subnets: []string{*subnet, *a.subnet(vpc, "10.0.1.0/24", "a")}}
		refused(a, "InvalidSubnet", a.elb.CreateLoadBalancer, input)
		a.gateway(vpc)
		refused(a, "InvalidConfigurationRequest", a.elb.CreateLoadBalancer, input)
		input.Subnets = input.Subnets[:1]
		arn := a.balancer(input)
		equal(a, "Amazon addresses of the default scheme", a.cloud.AmazonAddressesEver(), 1)
		groups := []string{*a.group(vpc, "first")}
		refused(a, "InvalidConfigurationRequest", a.elb.SetSecurityGroups, elb.SetSecurityGroupsInput{LoadBalancerArn: arn, SecurityGroups: groups})
		guarded := balancerIn(subnet, "guarded")
		guarded.SecurityGroups = groups
		ok(a, a.elb.SetSecurityGroups, elb.SetSecurityGroupsInput{LoadBalancerArn: a.balancer(guarded), SecurityGroups: []string{*a.group(vpc, "second")}})
		ok(a, a.ec2.DeleteSecurityGroup, ec2.DeleteSecurityGroupInput{GroupId: &groups[0]})
	})
}

func TestRepeatedCreateReturnsSomeoneElsesResource(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc, subnet := a.network()
		balancer, group := balancerIn(subnet, "api"), groupIn(vpc, "api")
		arns := []string{*a.balancer(balancer), *a.targetGroup(group)}
		listener := forward(&arns[0], &arns[1])
		arns = append(arns, *a.listener(listener))
		mine := []types.Tag{{Key: new("owner"), Value: new("me")}}
		balancer.Tags, group.Tags, listener.Tags = mine, mine, mine
		equal(a, "repeated", []string{*a.balancer(balancer), *a.targetGroup(group), *a.listener(listener)}, arns)
		tags := func() (count int) {
			for _, d := range ok(a, a.elb.DescribeTags, elb.DescribeTagsInput{ResourceArns: arns}).TagDescriptions {
				count += len(d.Tags)
			}
			return count
		}
		equal(a, "tags", tags(), 0)
		ok(a, a.elb.AddTags, elb.AddTagsInput{ResourceArns: arns, Tags: mine})
		ok(a, a.elb.RemoveTags, elb.RemoveTagsInput{ResourceArns: arns[:1], TagKeys: []string{"owner"}})
		equal(a, "tags", tags(), 2)
		refused(a, "ValidationError", a.elb.DescribeTags, elb.DescribeTagsInput{ResourceArns: slices.Repeat(arns, 7)})
		refused(a, "ValidationError", a.elb.AddTags, elb.AddTagsInput{ResourceArns: arns, Tags: []types.Tag{{Key: new("a,b")}}})

		balancer.Scheme, group.Port, listener.DefaultActions[0].TargetGroupArn = "internet-facing", new(int32(80)), a.targetGroup(groupIn(vpc, "other"))
		refused(a, "DuplicateLoadBalancerName", a.elb.CreateLoadBalancer, balancer)
		refused(a, "DuplicateTargetGroupName", a.elb.CreateTargetGroup, group)
		refused(a, "DuplicateListener", a.elb.CreateListener, listener)
		refused(a, "TargetGroupAssociationLimit", a.elb.CreateListener, forward(a.balancer(balancerIn(subnet, "second")), &arns[1]))
	})
}

func TestTargetsTurnHealthyLateAndDrain(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc, subnet := a.network()
		id, group := a.run(launchIn(subnet)), a.targetGroup(groupIn(vpc, "api"))
		targets := []types.TargetDescription{{Id: a.instance(id).PrivateIpAddress}}
		health := func() types.TargetHealthStateEnum {
			found := ok(a, a.elb.DescribeTargetHealth, elb.DescribeTargetHealthInput{TargetGroupArn: group}).TargetHealthDescriptions
			if len(found) == 0 {
				return "absent"
			}
			return found[0].TargetHealth.State
		}
		byInstance := groupIn(vpc, "instances")
		byInstance.TargetType = "instance"
		register := elb.RegisterTargetsInput{TargetGroupArn: a.targetGroup(byInstance), Targets: []types.TargetDescription{{Id: id}}}
		refused(a, "InvalidTarget", a.elb.RegisterTargets, register)
		refused(a, "ValidationError", a.elb.RegisterTargets, elb.RegisterTargetsInput{TargetGroupArn: group, Targets: []types.TargetDescription{{Id: new("192.168.0.1")}}})
		ok(a, a.elb.RegisterTargets, elb.RegisterTargetsInput{TargetGroupArn: group, Targets: targets})
		equal(a, "without a listener", health(), "unused")
		a.listener(forward(a.balancer(balancerIn(subnet, "api")), group))
		equal(a, "at first", health(), "initial")
		settle()
		equal(a, "later", health(), "healthy")
		ok(a, a.elb.RegisterTargets, register)
		a.cloud.Configure(func(o *aws.Options) { o.UnhealthyTargets = []string{*targets[0].Id} })
		equal(a, "failing", health(), "unhealthy")
		a.cloud.Configure(func(o *aws.Options) { o.UnhealthyTargets = nil })
		a.terminate(id)
		equal(a, "without its instance", health(), "unhealthy")
		for _, want := range []types.TargetHealthStateEnum{"draining", "absent"} {
			ok(a, a.elb.DeregisterTargets, elb.DeregisterTargetsInput{TargetGroupArn: group, Targets: targets})
			equal(a, "deregistered", health(), want)
			settle()
		}
	})
}

func TestAttributesAndHealthChecksAreChecked(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc, subnet := a.network()
		balancer, group := a.balancer(balancerIn(subnet, "api")), a.targetGroup(groupIn(vpc, "api"))
		listener := a.listener(forward(balancer, group))
		idle := elb.ModifyListenerAttributesInput{ListenerArn: listener, Attributes: []types.ListenerAttribute{{Key: new("tcp.idle_timeout.seconds"), Value: new("59")}}}
		refused(a, "ValidationError", a.elb.ModifyListenerAttributes, idle)
		idle.Attributes[0].Value = new("60")
		ok(a, a.elb.ModifyListenerAttributes, idle)
		equal(a, "idle timeout", *ok(a, a.elb.DescribeListenerAttributes, elb.DescribeListenerAttributesInput{ListenerArn: listener}).Attributes[0].Value, "60")
		refused(a, "IncompatibleProtocols", a.elb.ModifyListener, elb.ModifyListenerInput{ListenerArn: listener, Protocol: "UDP"})

		proxy := elb.ModifyTargetGroupAttributesInput{TargetGroupArn: group, Attributes: []types.TargetGroupAttribute{{Key: new("proxy_protocol_v1.enabled"), Value: new("true")}}}
		refused(a, "ValidationError", a.elb.ModifyTargetGroupAttributes, proxy)
		proxy.Attributes[0].Key = new("proxy_protocol_v2.enabled")
		ok(a, a.elb.ModifyTargetGroupAttributes, proxy)
		equal(a, "proxy protocol", slices.ContainsFunc(ok(a, a.elb.DescribeTargetGroupAttributes, elb.DescribeTargetGroupAttributesInput{TargetGroupArn: group}).Attributes,
			func(at types.TargetGroupAttribute) bool {
				return *at.Key == "proxy_protocol_v2.enabled" && *at.Value == "true"
			}), true)

		check := elb.ModifyTargetGroupInput{TargetGroupArn: group, HealthCheckPath: new("/readyz")}
		refused(a, "ValidationError", a.elb.ModifyTargetGroup, check)
		check.HealthCheckProtocol = "HTTPS"
		ok(a, a.elb.ModifyTargetGroup, check)
		equal(a, "path", ok(a, a.elb.DescribeTargetGroups, elb.DescribeTargetGroupsInput{LoadBalancerArn: balancer}).TargetGroups[0].HealthCheckPath, check.HealthCheckPath)

		ok(a, a.elb.ModifyLoadBalancerAttributes, elb.ModifyLoadBalancerAttributesInput{LoadBalancerArn: balancer,
			Attributes: []types.LoadBalancerAttribute{{Key: new("deletion_protection.enabled"), Value: new("true")}}})
		refused(a, "OperationNotPermitted", a.elb.DeleteLoadBalancer, elb.DeleteLoadBalancerInput{LoadBalancerArn: balancer})
		ok(a, a.elb.DeleteListener, elb.DeleteListenerInput{ListenerArn: listener})
		equal(a, "listeners", len(ok(a, a.elb.DescribeListeners, elb.DescribeListenersInput{LoadBalancerArn: balancer}).Listeners), 0)
	})
}

func TestLoadBalancingLagsAndPages(t *testing.T) {
	simulate(t, aws.Options{Lag: time.Second}, func(a *account) {
		vpc := a.vpc()
		settle()
		var last *string
		for n := range 7 {
			last = a.targetGroup(groupIn(vpc, "group-"+strconv.Itoa(n)))
		}
		refused(a, "TargetGroupNotFound", a.elb.DescribeTags, elb.DescribeTagsInput{ResourceArns: []string{*last}})
		settle()
		first := ok(a, a.elb.DescribeTargetGroups, elb.DescribeTargetGroupsInput{})
		second := ok(a, a.elb.DescribeTargetGroups, elb.DescribeTargetGroupsInput{Marker: first.NextMarker})
		equal(a, "pages", []any{len(first.TargetGroups), len(second.TargetGroups), second.NextMarker == nil}, []any{5, 2, true})
	})
}

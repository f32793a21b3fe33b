package aws_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
)

var balanced = site +
	object("ServerSet", "web", "replicas: 2, template: {IMAGE, ports: [{name: admin, "+onA+"}, {name: data, primary: true, "+onA+"}]}") +
	object("LoadBalancer", "front", `subnets: [{ref: vpc/a}, {ref: vpc/b}], publicIP: {}, listeners: [
  {name: http, port: 80, allowedCIDRs: [192.0.2.0/24], members: [{serverSet: {ref: web}, targetPort: 8080}]}]`)

func (a *account) targets() (targets []string) {
	time.Sleep(time.Minute)
	input := &elb.DescribeTargetHealthInput{TargetGroupArn: new(a.marked("loadbalancer/front/pool/http").ID)}
	for _, health := range must(a.elb.DescribeTargetHealth(a.ctx, input)).TargetHealthDescriptions {
		targets = append(targets, fmt.Sprintf("%s:%d", *health.Target.Id, *health.Target.Port))
	}
	slices.Sort(targets)
	return targets
}

func (a *account) dataAddresses(replicas int) (addresses []string) {
	for i := range replicas {
		addresses = append(addresses, text(a.marked(fmt.Sprintf("server/web-%d/port/data", i)), "privateIpAddress")+":8080")
	}
	slices.Sort(addresses)
	return addresses
}

func TestABalancersMembersFollowTheSetsPrimaryAddresses(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		status := statusOf[*v1alpha1.LoadBalancer](a.apply(balanced), "front").Status
		a.equal("the count of public addresses and members", []int{len(external(status.Addresses)), len(status.Listeners[0].Members)}, []int{2, 2})
		a.equal("the targets", a.targets(), a.dataAddresses(2))
		a.equal("the rules", a.rules("loadbalancer/front/securitygroup/clients"), []string{"in tcp 80-80 192.0.2.0/24", "out -1 -1--1 0.0.0.0/0"})
		a.equal("the count of Amazon addresses ever", a.AmazonAddressesEver(), 2)
		a.quiet(balanced)
		for _, replicas := range []int{3, 1} {
			a.succeed(edit(balanced, "replicas: 2", fmt.Sprint("replicas: ", replicas)), engine.Request{Prune: true})
			a.equal("the targets after scaling", a.targets(), a.dataAddresses(replicas))
		}
		a.destroy()
	})
}

func TestARollTakesEachServerOutBeforeItGoes(t *testing.T) {
	inAccount(t, sandbox.Options{BootTime: 30 * time.Second}, func(a *account) {
		a.apply(balanced)
		a.succeed(edit(balanced, sandbox.ImageID, sandbox.SecondImageID), allowReplace)
		var order []string
		for _, call := range a.line.Writes() {
			if call.Status == 200 && (strings.HasSuffix(call.Action, "Instances") || strings.HasSuffix(call.Action, "Targets")) {
				order = append(order, call.Action)
			}
		}
		a.equal("the order", order, slices.Repeat([]string{"DeregisterTargets", "TerminateInstances", "RunInstances", "RegisterTargets"}, 2))
		a.equal("the targets", a.targets(), a.dataAddresses(2))
	})
}

func TestAListenersOptionsChangeOnALiveBalancer(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		plain := site + object("LoadBalancer", "front", `subnets: [{ref: vpc/a}], address: 10.0.0.9, listeners: [
  {name: http, port: 80, members: [{address: 10.0.0.50}, {address: 192.168.0.5}]}]`)
		a.equal("its address", statusOf[*v1alpha1.LoadBalancer](a.apply(plain), "front").Status.Addresses[0].Address, "10.0.0.9")
		balancer, group, listener := a.marked("loadbalancer/front").ID, a.marked("loadbalancer/front/pool/http").ID, a.marked("loadbalancer/front/listener/http").ID
		settings := func() []string {
			all := map[string]string{}
			for _, attribute := range must(a.elb.DescribeLoadBalancerAttributes(a.ctx, &elb.DescribeLoadBalancerAttributesInput{LoadBalancerArn: &balancer})).Attributes {
				all[*attribute.Key] = *attribute.Value
			}
			for _, attribute := range must(a.elb.DescribeTargetGroupAttributes(a.ctx, &elb.DescribeTargetGroupAttributesInput{TargetGroupArn: &group})).Attributes {
				all["group "+*attribute.Key] = *attribute.Value
			}
			for _, attribute := range must(a.elb.DescribeListenerAttributes(a.ctx, &elb.DescribeListenerAttributesInput{ListenerArn: &listener})).Attributes {
				all[*attribute.Key] = *attribute.Value
			}
			check := must(a.elb.DescribeTargetGroups(a.ctx, &elb.DescribeTargetGroupsInput{TargetGroupArns: []string{group}})).TargetGroups[0].HealthCheckProtocol
			return []string{all["load_balancing.cross_zone.enabled"], all["group stickiness.enabled"], all["group proxy_protocol_v2.enabled"], all["tcp.idle_timeout.seconds"], string(check)}
		}
		tuned := edit(plain, "listeners:", "aws: {crossZone: true}, listeners:",
			"port: 80,", "port: 80, sessionPersistence: ClientIP, proxyProtocol: V2, idleTimeout: 10m, healthCheck: {protocol: HTTP, path: /ok},")
		a.apply(tuned)
		a.equal("the settings", settings(), []string{"true", "true", "true", "600", "HTTP"})
		a.quiet(tuned)
		must(a.elb.ModifyLoadBalancerAttributes(a.ctx, &elb.ModifyLoadBalancerAttributesInput{
			LoadBalancerArn: &balancer, Attributes: []elbtypes.LoadBalancerAttribute{{Key: new("load_balancing.cross_zone.enabled"), Value: new("false")}},
		}))
		must(a.elb.ModifyListenerAttributes(a.ctx, &elb.ModifyListenerAttributesInput{
			ListenerArn: &listener, Attributes: []elbtypes.ListenerAttribute{{Key: new("tcp.idle_timeout.seconds"), Value: new("60")}},
		}))
		must(a.elb.ModifyTargetGroupAttributes(a.ctx, &elb.ModifyTargetGroupAttributesInput{TargetGroupArn: &group, Attributes: []elbtypes.TargetGroupAttribute{
			{Key: new("stickiness.enabled"), Value: new("false")}, {Key: new("proxy_protocol_v2.enabled"), Value: new("false")},
		}}))
		a.apply(tuned)
		a.equal("the settings after edits by hand", settings(), []string{"true", "true", "true", "600", "HTTP"})
		a.apply(edit(tuned, "crossZone: true", "crossZone: false", "ClientIP", "None", "V2", "None"))
		a.equal("the settings when they are turned off", settings(), []string{"false", "false", "false", "600", "HTTP"})
		a.apply(tuned)
		a.apply(plain)
		a.equal("the settings when they are dropped", settings(), []string{"false", "false", "false", "350", "TCP"})

		udp := edit(plain, "port: 80,", "port: 53, protocol: UDP,")
		a.apply(udp)
		a.equal("the targets", a.targets(), []string{"10.0.0.50:53", "192.168.0.5:53"})
		a.equal("the counts", []int{len(a.all("listener")), len(a.all("targetgroup"))}, []int{1, 1})
		a.equal("the balancer", a.marked("loadbalancer/front").ID, balancer)
		a.fail(edit(udp, "address: 10.0.0.9", "publicIP: {}"), engine.Request{}, "scheme cannot change")
		a.destroy()
	})
}

func TestATargetGroupThatHadTheNameFirstIsNotTaken(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		manifest := site + object("LoadBalancer", "front", "subnets: [{ref: vpc/a}], listeners: [{name: http, port: 80, members: [{address: 10.0.0.50}]}]")
		a.apply(site)
		a.inject = wire.At("CreateTargetGroup", 1, wire.KilledBefore)
		a.fail(manifest, engine.Request{})
		// The same name and settings, which AWS answers with success.
		sent := must(url.ParseQuery(a.calls("CreateTargetGroup")[0].Body))
		theirs := must(a.elb.CreateTargetGroup(a.ctx, &elb.CreateTargetGroupInput{
			Name: new(sent.Get("Name")), VpcId: new(sent.Get("VpcId")), Protocol: elbtypes.ProtocolEnumTcp, Port: new(int32(80)), TargetType: elbtypes.TargetTypeEnumIp,
			HealthCheckProtocol: elbtypes.ProtocolEnumTcp, HealthCheckPort: new("traffic-port"), HealthCheckIntervalSeconds: new(int32(10)),
			HealthCheckTimeoutSeconds: new(int32(5)), HealthyThresholdCount: new(int32(3)), UnhealthyThresholdCount: new(int32(3)),
			Tags: []elbtypes.Tag{{Key: new("owner"), Value: new("them")}},
		})).TargetGroups[0].TargetGroupArn
		before := a.all("targetgroup")
		a.fail(manifest, engine.Request{}, *theirs, "is not this object's")
		a.fail("", engine.Request{Destroy: true}, *theirs)
		a.equal("their group", a.all("targetgroup"), before)
	})
}

func TestTheBalancerNeedsWhatAWSChecksOnItsBehalf(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		for _, action := range policyActions("CheckedByCreateLoadBalancer") {
			a.withheld = []string{action}
			a.fail(site+object("LoadBalancer", "front", "subnets: [{ref: vpc/a}]"), engine.Request{}, "CreateLoadBalancer", action)
		}
	})
}

func (a *account) othersTargetGroups(vpc string, count int) (arns []string) {
	for i := range count {
		arns = append(arns, *must(a.elb.CreateTargetGroup(a.ctx, &elb.CreateTargetGroupInput{
			Name: new(fmt.Sprint("theirs-", i)), VpcId: &vpc, Protocol: elbtypes.ProtocolEnumTcp, Port: new(int32(80)),
		})).TargetGroups[0].TargetGroupArn)
	}
	return arns
}

func TestPollsDoNotReadTheNeighboursTags(t *testing.T) {
	inAccount(t, sandbox.Options{BootTime: 3 * time.Minute, PageSize: -1}, func(a *account) {
		vpc, _ := a.othersSubnet()
		theirs := a.othersTargetGroups(vpc, 45)
		a.apply(site + object("LoadBalancer", "front", "subnets: [{ref: vpc/a}], listeners: [{name: http, port: 80}]"))
		reads := slices.DeleteFunc(a.calls("DescribeTags"), func(call wire.Call) bool { return !strings.Contains(call.Body, theirs[0]) })
		if polls := len(a.calls("DescribeLoadBalancers")); polls < 100 || len(reads) != 2 {
			a.Errorf("%d polls read a neighbour's tags %d times", polls, len(reads))
		}
	})
}

func TestAListOutlivesANeighbourThatIsDeletedMeanwhile(t *testing.T) {
	inAccount(t, sandbox.Options{Lag: -1, PageSize: -1}, func(a *account) {
		vpc, _ := a.othersSubnet()
		theirs := a.othersTargetGroups(vpc, 30)
		var once sync.Once
		line := &wire.Line{Next: wire.Direct(a.Cloud), Inject: func(call wire.Call) wire.Fault {
			if call.Action == "DescribeTags" {
				once.Do(func() { must(a.elb.DeleteTargetGroup(a.ctx, &elb.DeleteTargetGroupInput{TargetGroupArn: &theirs[0]})) })
			}
			return wire.NoFault
		}}
		found, err := must(aws.Connect(a.ctx, a.config(line))).List(a.ctx, cloud.TypeLoadBalancer, "shop")
		a.equal("the list", fmt.Sprint(cloud.Set(cloud.IDs(found)...), err), fmt.Sprint(cloud.Set(theirs[1:]...), nil))
	})
}

// slowBalancer has AWS's own times: a target drains for its group's whole delay, and takes minutes to pass its checks.
var slowBalancer = sandbox.Options{DrainTime: time.Hour, HealthTime: 3 * time.Minute, BootTime: 30 * time.Second, TerminateTime: 45 * time.Second, Lag: 2 * time.Second}

// traffic is what a balancer's clients saw.
type traffic struct {
	// drained holds the time from each deregistration to the termination after it.
	drained       []time.Duration
	fewestHealthy int
	writes        []string
}

// watchTraffic looks at the targets before each write of the runs that follow, until the next inject.
func (a *account) watchTraffic() *traffic {
	seen, group := &traffic{fewestHealthy: 99}, a.marked("loadbalancer/front/pool/http").ID
	client := elb.New(a.elb.Options(), func(o *elb.Options) { o.HTTPClient = &http.Client{Transport: wire.Direct(a.Cloud)} })
	var deregistered time.Time
	var mu sync.Mutex
	a.inject = func(call wire.Call) wire.Fault {
		if !strings.HasSuffix(call.Action, "Targets") && call.Action != "TerminateInstances" {
			return wire.NoFault
		}
		health := must(client.DescribeTargetHealth(a.ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: &group})).TargetHealthDescriptions
		healthy := slices.DeleteFunc(health, func(h elbtypes.TargetHealthDescription) bool { return h.TargetHealth.State != "healthy" })
		mu.Lock()
		defer mu.Unlock()
		seen.fewestHealthy, seen.writes = min(seen.fewestHealthy, len(healthy)), append(seen.writes, call.Action)
		switch call.Action {
		case "DeregisterTargets":
			deregistered = time.Now()
		case "TerminateInstances":
			seen.drained = append(seen.drained, time.Since(deregistered).Truncate(time.Minute))
		}
		return wire.NoFault
	}
	return seen
}

func TestAServerGoesOnlyOnceItsTargetHasDrained(t *testing.T) {
	inAccount(t, slowBalancer, func(a *account) {
		a.apply(balanced)
		time.Sleep(5 * time.Minute)
		seen, rolled := a.watchTraffic(), edit(balanced, sandbox.ImageID, sandbox.SecondImageID)
		a.succeed(rolled, allowReplace)
		a.equal("the drains of a roll", seen.drained, []time.Duration{5 * time.Minute, 5 * time.Minute})
		a.equal("the fewest healthy targets", seen.fewestHealthy, 1)

		quick := edit(rolled, "publicIP: {},", "publicIP: {}, aws: {deregistrationDelay: 2m},")
		a.apply(quick)
		seen = a.watchTraffic()
		a.succeed(edit(quick, "replicas: 2", "replicas: 1"), engine.Request{Prune: true})
		a.equal("the drain of a server that is dropped", seen.drained, []time.Duration{2 * time.Minute})

		a.destroy()
		a.equal("the deregistrations of a destroy", len(a.calls("DeregisterTargets")), 0)
	})
}

func TestARollThatMayNotWaitDrainsEachTargetOnce(t *testing.T) {
	inAccount(t, slowBalancer, func(a *account) {
		a.apply(balanced)
		time.Sleep(5 * time.Minute)
		seen := a.watchTraffic()
		a.reconcile(edit(balanced, sandbox.ImageID, sandbox.SecondImageID), allowReplace, func() {})
		a.equal("the writes", seen.writes, slices.Repeat([]string{"DeregisterTargets", "TerminateInstances", "RegisterTargets"}, 2))
		a.equal("the drains", seen.drained, []time.Duration{5 * time.Minute, 5 * time.Minute})
		a.equal("the fewest healthy targets", seen.fewestHealthy, 1)
	})
}

func TestARunThatIsKilledDuringADrainIsResumedWithoutCuttingIt(t *testing.T) {
	inAccount(t, slowBalancer, func(a *account) {
		a.apply(balanced)
		time.Sleep(5 * time.Minute)
		fewer := edit(balanced, "replicas: 2", "replicas: 1")
		a.inject = wire.At("DeregisterTargets", 1, wire.KilledAfter)
		a.fail(fewer, engine.Request{Prune: true})
		killed := time.Now()
		a.inject = func(call wire.Call) wire.Fault {
			if call.Action == "TerminateInstances" && time.Since(killed) < 4*time.Minute {
				a.Errorf("it terminated %s into the drain", time.Since(killed))
			}
			return wire.NoFault
		}
		a.succeed(fewer, engine.Request{Prune: true})
		a.equal("the terminations", len(a.calls("TerminateInstances")), 1)
	})
}

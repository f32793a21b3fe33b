package behaviour

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func (p *project) members() string {
	var addresses []string
	for _, member := range p.made("member") {
		addresses = append(addresses, field(member, "address"))
	}
	slices.Sort(addresses)
	return strings.Join(addresses, " ")
}

func balanced(subnet, member string) string {
	return rig.Manifest("s", append(threeNetworks, "Server s: "+rig.Tiny+threePorts("primary: true,"),
		"LoadBalancer lb: subnets: [{ref: "+subnet+"}], listeners: [{name: l, port: 80, members: [{server: {ref: s}"+member+"}]}]")...)
}

func TestMembersAreTheSameOver100ReplyOrders(t *testing.T) {
	for seed := range uint64(100) {
		onSandbox(t, sandbox.Options{Seed: seed}, func(p *project) {
			p.Apply(balanced("b/main", ""))
			rig.Equal(p.t, "the members", p.members(), "10.0.2.20")
		})
	}
}

func TestCase28MemberFollowsTheNamedSubnetOrPort(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		for member, want := range map[string]string{", subnet: {ref: a/main}": "10.0.1.10", ", port: {name: z}": "10.0.3.10", "": "10.0.2.20"} {
			p.Apply(balanced("b/main", member))
			rig.Equal(p.t, "the members", p.members(), want)
		}
	})
}

func TestCase29BalancerFollowsItsFamily(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := balanced("b/six", `}, {address: "FD00:2:0::0:99"`)
		status := object[*v1alpha1.LoadBalancer](p.Apply(manifest), "lb").Status
		rig.Equal(p.t, "the members", p.members(), "fd00:2::10 fd00:2::99")
		if len(status.Addresses) != 1 || !strings.HasPrefix(status.Addresses[0].Address, "fd00:2::") {
			p.t.Errorf("the addresses are %v", status.Addresses)
		}
		if allowed := field(p.made("listener")[0], "allowed_cidrs"); strings.Contains(allowed, "0.0.0.0") {
			p.t.Errorf("the listener allows %s", allowed)
		}
		p.wantCount("floatingip", 0)
	})
}

func TestCase20ConcurrentMemberChangesAllConverge(t *testing.T) {
	onSandbox(t, sandbox.Options{ProvisionTime: 2 * time.Second}, func(p *project) {
		manifest := func(first int) string {
			var listeners []string
			for i := range 10 {
				listeners = append(listeners, fmt.Sprintf("{name: l%d, port: %d, members: [{address: 10.0.0.%d}]}", i, 80+i, first+i))
			}
			return rig.Manifest("s", rig.LAN, "LoadBalancer lb: subnets: [{ref: lan/main}], listeners: ["+strings.Join(listeners, ", ")+"]")
		}
		p.Apply(manifest(10))
		var last time.Time
		job := rig.Job{Manifest: manifest(20), Latency: 50 * time.Millisecond, Inject: func(call wire.Call) wire.Fault {
			if call.Write && strings.Contains(call.Path, "lbaas") {
				if time.Since(last) < 50*time.Millisecond {
					p.t.Error("two writes to one balancer were in flight together")
				}
				last = time.Now()
			}
			return wire.NoFault
		}}
		for _, event := range p.Must(job).Events {
			if event.Outcome == engine.Blocked {
				p.t.Errorf("a busy balancer was reported as a failure: %s", event.Message)
			}
		}
		rig.Equal(p.t, "the members", strings.ReplaceAll(p.members(), "10.0.0.", ""), "20 21 22 23 24 25 26 27 28 29")
		p.destroyClean("s")
	})
}

func TestCase21OnlyABalancerThatNeverServedIsReplaced(t *testing.T) {
	onSandbox(t, sandbox.Options{FailLoadBalancers: true}, func(p *project) {
		manifest := rig.Manifest("s", rig.LAN, rig.Edge, "PublicIP door: network: {name: public}",
			"LoadBalancer lb: subnets: [{ref: lan/main}], publicIP: {from: {publicIP: {ref: door}}}, listeners: [{name: l, port: 80}]")
		p.fails(rig.Job{Manifest: manifest}, "loadbalancer/lb", "failed to come up")
		failed, address := p.made("loadbalancer")[0].ID, p.one("publicip/door").ID
		p.Sandbox.Configure(func(o *sandbox.Options) { o.FailLoadBalancers = false })
		p.Apply(manifest)
		p.wantCount("loadbalancer", 1)
		serving := p.made("loadbalancer")[0]
		if serving.ID == failed {
			p.t.Error("the failed balancer was kept")
		}
		rig.Equal(p.t, "the address's port", field(p.byID(address), "port_id"), field(serving, "vip_port_id"))

		p.Sandbox.Edit("loadbalancer", serving.ID, func(fields map[string]any) { fields["provisioning_status"] = "ERROR" })
		p.failsUnwritten(rolling(manifest), serving.ID, "ERROR")
		p.destroyClean("s")
	})
}

func TestRollTakesEachServerOutOfItsPoolFirst(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := rig.Manifest("s", rig.LAN, "ServerSet web: replicas: 3, update: {waitForHealthy: true}, template: {"+rig.Tiny+onePort+"}",
			"LoadBalancer lb: subnets: [{ref: lan/main}], listeners: [{name: l, port: 80, healthCheck: {}, members: [{serverSet: {ref: web}}]}]")
		p.Apply(manifest)
		all, job, deleted := p.members(), rolling(nextImage(manifest)), 0
		job.Inject = func(call wire.Call) wire.Fault {
			if call.Name == "DELETE /compute/v2.1/servers/ID" {
				deleted++
				port := p.one(rig.KeyOf(p.byID(call.Path[strings.LastIndex(call.Path, "/")+1:])).Part("port", "main"))
				healthy := slices.DeleteFunc(p.made("member"), func(r wire.Record) bool { return r.Fields["operating_status"] != "ONLINE" })
				if members := strings.Fields(p.members()); slices.Contains(members, rig.AddressOf(port)) || len(healthy) != 2 {
					p.t.Errorf("%s is deleted with the members %v, %d of them healthy", rig.AddressOf(port), members, len(healthy))
				}
			}
			return wire.NoFault
		}
		time.Sleep(time.Minute)
		p.Must(job)
		rig.Equal(p.t, "the number of servers deleted", deleted, 3)
		rig.Equal(p.t, "the members", p.members(), all)
	})
}

func TestAServerWithABlockedPortHoldsUpNoOtherMember(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := func(groups string, replicas int) string {
			return rig.Manifest("s", rig.LAN,
				"Server odd: "+rig.Tiny+"ports: [{name: a, network: {ref: lan}, addresses: [{address: 10.0.0.200}]"+groups+"}]",
				fmt.Sprintf("ServerSet web: replicas: %d, template: {%sports: [{name: a, network: {ref: lan}}]}", replicas, rig.Tiny),
				"LoadBalancer lb: subnets: [{ref: lan/main}], listeners: [{name: l, port: 80, members: [{server: {ref: odd}}, {serverSet: {ref: web}}]}]")
		}
		p.Apply(manifest("", 1))
		for _, replicas := range []int{3, 0} {
			p.fails(with(manifest(", securityGroups: [{name: gone}]", replicas), engine.Request{Prune: true}), "server/odd/port/a", "nothing matches")
			p.wantCount("server", 1+replicas)
			p.wantCount("member", 1+replicas)
		}
		rig.Equal(p.t, "the members", p.members(), "10.0.0.200")
	})
}

// withoutOctavia runs a job as a user who lacks Octavia's role.
func withoutOctavia(job rig.Job) rig.Job {
	job.Wrap = func(open http.RoundTripper) http.RoundTripper { return rig.Forbid("/lbaas/", open) }
	return job
}

// On OVN, a public address that goes while a monitor does can leave the balancer pending for ever.
func TestABalancersPublicAddressGoesAfterIt(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(rig.Manifest("s", rig.LAN, rig.Edge, "LoadBalancer lb: subnets: [{ref: lan/main}], publicIP: {}, listeners: [{name: a, port: 80, healthCheck: {}}]"))
		job, balancers := rig.Destroy("s"), -1
		job.Inject = func(call wire.Call) wire.Fault {
			if call.Write && strings.Contains(call.Path, "/floatingips/") {
				balancers = max(balancers, len(p.made("loadbalancer")))
			}
			return wire.NoFault
		}
		p.Must(job)
		rig.Equal(p.t, "the number of balancers when the address is written to", balancers, 0)
		p.wantAsFound()
	})
}

func TestAStackWithNoBalancerNeedsNoRoleInOctavia(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		result := p.Must(withoutOctavia(rig.Job{Manifest: publicServer}))
		if !slices.ContainsFunc(result.Line.Calls(), func(call wire.Call) bool { return strings.Contains(call.Path, "/lbaas/") }) {
			p.t.Fatal("Octavia was not asked")
		}
		p.Must(withoutOctavia(rig.Destroy("s")))
		p.wantAsFound()
	})
}

func TestAStackWhoseBalancerCannotBeListedIsNotWritten(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(balanced("b/main", ""))
		p.failsUnwritten(withoutOctavia(rig.Destroy("s")), "has a load balancer", "cannot read it")
		p.failsUnwritten(withoutOctavia(rig.Job{Manifest: publicServer}), "has a load balancer")
		p.Must(withoutOctavia(rig.Job{Manifest: rig.Manifest("t", rig.LAN)}))
		p.Must(withoutOctavia(rig.Destroy("t")))
		p.wantCount("loadbalancer", 1)
		p.destroyClean("s")
	})
}

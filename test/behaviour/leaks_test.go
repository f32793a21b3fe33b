package behaviour

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func TestCase01FailedBootsLeaveOnePortPerNIC(t *testing.T) {
	onSandbox(t, sandbox.Options{FailBoots: true}, func(p *project) {
		manifest := rig.Manifest("s", rig.LAN, "Server a: "+rig.Tiny+"ports: [{name: one, network: {ref: lan}}, {name: two, network: {ref: lan}}]")
		boots := 0
		for range 20 {
			for _, write := range p.fails(rig.Job{Manifest: manifest}, "server/a", "No valid host").Line.Writes() {
				if strings.HasSuffix(write.Name, "/servers server/a") {
					boots++
				}
			}
		}
		rig.Equal(p.t, "the number of boots", boots, 20)
		p.one("server/a/port/one")
		p.one("server/a/port/two")
		p.wantCount("server", 1)
		p.destroyClean("s")
	})
}

func TestCase01PortsGoEvenIfNoServerEverExisted(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Run(rig.Job{Manifest: publicServer, Inject: wire.At("/servers server/a", 1, wire.KilledBefore)})
		p.one("server/a/port/main")
		p.wantCount("server", 0)
		p.destroyClean("s")
	})
}

func TestCase02NoRouterPathHoldsAtMostOneAddress(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := rig.Manifest("s", rig.LAN, "Server a: "+rig.Tiny+"ports: [{name: main, network: {ref: lan}, publicIP: {network: {name: public}}}]")
		for range 5 {
			result := p.fails(rig.Job{Manifest: manifest, Timeout: time.Minute}, "server/a/port/main/ip", "router")
			if message := object[*v1alpha1.Server](result, "a").Status.Conditions[0].Message; !strings.Contains(message, "router") {
				p.t.Errorf("the status says %q", message)
			}
		}
		if held := len(p.made("floatingip")); held > 1 {
			p.t.Errorf("%d addresses are held", held)
		}
		p.destroyClean("s")
	})
}

func TestCase03LostReplyToAnAssociation(t *testing.T) {
	for _, fault := range []wire.Fault{wire.ReplyLost, wire.AppliedLate, wire.KilledAfter} {
		onSandbox(t, plain, func(p *project) {
			p.Run(rig.Job{Manifest: publicServer, Inject: wire.At("/floatingips server/a", 1, fault)})
			p.Apply(publicServer)
			p.wantCount("floatingip", 1)
			rig.Equal(p.t, "the address's port", field(p.one("server/a/port/main/ip"), "port_id"), p.one("server/a/port/main").ID)
		})
	}
}

func TestCase04TwoResourcesWithOneMark(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(publicServer)
		inUse := p.one("server/a/port/main/ip")
		double := func() string {
			return p.user.Create("floatingips", `{"floatingip": {"floating_network_id": %q, "description": %q}}`, p.networkID("public"), inUse.Fields["description"])
		}
		// The one in use stays although the spare is older.
		p.Sandbox.Edit("floatingip", double(), func(fields map[string]any) { fields["created_at"] = "1999-01-01T00:00:00Z" })
		p.Apply(publicServer)
		rig.Equal(p.t, "the survivor", p.one("server/a/port/main/ip").ID, inUse.ID)
		double()
		p.destroyClean("s")
	})
}

func TestDuplicateThatLaunchedIsNamedAndKept(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(publicServer)
		ours := p.one("server/a")
		twin, _ := p.user.Boot("twin", p.user.Create("ports", `{"port": {"network_id": %q}}`, p.networkID("provider")))
		time.Sleep(time.Minute)
		p.Sandbox.Edit("server", twin, func(fields map[string]any) {
			fields["metadata"], fields["tags"] = ours.Fields["metadata"], ours.Fields["tags"]
		})
		p.failsUnwritten(rig.Job{Manifest: publicServer}, ours.ID, twin, "has launched")
	})
}

func TestCase08ServerRemovedOutOfBand(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(rig.Manifest("s", rig.LAN, rig.Edge,
			"Server a: "+rig.Tiny+"ports: [{name: main, network: {ref: lan}, publicIP: {}, trunk: {subports: [{name: v, vlan: 7, network: {ref: lan}}]}}]",
			"LoadBalancer lb: subnets: [{ref: lan/main}], listeners: [{name: l, port: 80, members: [{server: {ref: a}}]}]"))
		p.user.Do(http.MethodDelete, "servers/"+p.one("server/a").ID, "")
		time.Sleep(time.Minute)
		p.destroyClean("s")
	})
}

func TestCase12PolicyForbidsReleasingAnAddress(t *testing.T) {
	onSandbox(t, sandbox.Options{ForbidFloatingIPRelease: true}, func(p *project) {
		p.Apply(publicServer)
		p.fails(rig.Destroy("s"), "server/a/port/main/ip", "policy", "retain")
		p.wantCount("server", 0)

		retaining := strings.Replace(publicServer, "publicIP: {}", "publicIP: {retain: true}", 1)
		p.Must(with(retaining, engine.Request{Destroy: true}))
		rig.Equal(p.t, "the address's port", field(p.one("server/a/port/main/ip"), "port_id"), "<nil>")
		p.wantCount("network", 0)
		p.wantCount("router", 0)
		p.MustBeQuiet(rig.Destroy("s"))
	})
}

func TestCase13SlowUnbindAndForeignSubports(t *testing.T) {
	for _, release := range sandbox.Releases {
		onSandbox(t, sandbox.Options{Release: release, UnbindTime: 12 * time.Second}, func(p *project) {
			foreign := p.user.Create("ports", `{"port": {"network_id": %q}}`, p.networkID("provider"))
			p.start = p.State()
			manifest := rig.Manifest("s", rig.LAN, "Server a: "+rig.Tiny+"ports: [{name: main, network: {ref: lan}, trunk: {subports: [{name: v, vlan: 7, network: {ref: lan}}]}}]")
			p.Apply(manifest)
			p.user.Do(http.MethodPut, "trunks/"+p.one("server/a/port/main/trunk").ID+"/add_subports",
				`{"sub_ports": [{"port_id": %q, "segmentation_type": "vlan", "segmentation_id": 8}]}`, foreign)
			p.MustBeQuiet(rig.Job{Manifest: manifest})
			for _, write := range p.Must(rig.Destroy("s")).Line.Writes() {
				if write.Status >= 400 {
					p.t.Errorf("%s was sent too early: %d", write.Name, write.Status)
				}
			}
			p.wantAsFound()
		})
	}
}

func TestCase14DestroyNamesBlockersAndCanBeRerun(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(rig.Manifest("s", rig.LAN, "Network other: subnets: [{name: main, cidr: 10.1.0.0/24}]", "SecurityGroup g: description: ours", "Server a: "+rig.Tiny+onePort))
		port := p.user.Create("ports", `{"port": {"network_id": %q}}`, p.one("network/lan").ID)
		subnet := p.user.Create("subnets", `{"subnet": {"network_id": %q, "cidr": "10.2.0.0/24", "ip_version": 4}}`, p.one("network/other").ID)
		group := p.user.Create("security-groups", `{"security_group": {"name": "theirs"}}`)
		rule := p.user.Create("security-group-rules", `{"security_group_rule": {"security_group_id": %q, "direction": "ingress", "remote_group_id": %q}}`, group, p.one("securitygroup/g").ID)

		p.wantUnwritten([]string{port, subnet, group, rule}, p.fails(rig.Destroy("s"), port, subnet, group))
		p.wantCount("server", 0)
		for _, path := range []string{"ports/" + port, "subnets/" + subnet, "security-groups/" + group} {
			p.user.Do(http.MethodDelete, path, "")
		}
		p.destroyClean("s")
	})
}

func TestCase14DestroyHasADeadlineAndTakesVanishedAsDone(t *testing.T) {
	onSandbox(t, sandbox.Options{DeleteTime: time.Hour}, func(p *project) {
		p.Apply(publicServer)
		job, began := rig.Destroy("s"), time.Now()
		job.Timeout = time.Minute
		address := p.one("server/a/port/main/ip").ID
		job.Inject = func(call wire.Call) wire.Fault {
			if call.Method == http.MethodDelete && strings.HasSuffix(call.Path, address) {
				p.user.Do(http.MethodDelete, "floatingips/"+address, "")
			}
			return wire.NoFault
		}
		err := p.fails(job, "deadline", "server/a: waiting for server "+p.one("server/a").ID).Err
		if strings.Contains(err.Error(), "/ip") || time.Since(began) > 2*time.Minute {
			p.t.Errorf("after %v: %v", time.Since(began), err)
		}
		time.Sleep(time.Hour)
		p.destroyClean("s")
	})
}

func TestCase22ConcurrentRoutesAllSurvive(t *testing.T) {
	calls := map[int]int{}
	for _, count := range []int{5, 25} {
		onSandbox(t, plain, func(p *project) {
			objects := []string{rig.LAN, rig.Edge}
			p.Apply(rig.Manifest("s", objects...))
			for i := range count {
				objects = append(objects, fmt.Sprintf("Route r%d: router: {ref: edge}, destination: 10.100.%d.0/24, nextHop: {address: 10.0.0.%d}", i, i, 10+i))
			}
			calls[count] = len(p.Must(rig.Job{Manifest: rig.Manifest("s", objects...), Latency: 20 * time.Millisecond}).Line.Calls())
			rig.Equal(p.t, "the number of routes", len(p.one("router/edge").Fields["routes"].([]any)), count)
			p.destroyClean("s")
		})
	}
	if each := float64(calls[25]-calls[5]) / 20; each > 4 {
		t.Errorf("each route costs %.1f calls", each)
	}
}

func TestCase24TokenExpiresMidApply(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		writes := 0
		result := p.Must(rig.Job{Manifest: publicServer, Latency: 50 * time.Millisecond, Inject: func(call wire.Call) wire.Fault {
			if call.Write {
				if writes++; writes == 4 || writes == 14 {
					p.Sandbox.ExpireTokens()
				}
			}
			return wire.NoFault
		}})
		if logins := len(rig.Named(result.Line.Calls(), result.Line.Calls()[0].Name)); logins < 3 {
			p.t.Errorf("only %d logins, so no token expired", logins)
		}
		for _, kind := range []string{"network", "subnet", "router", "server", "floatingip"} {
			p.wantCount(kind, 1)
		}
	})
}

func TestCase26ThrottlingIsRetriedAndCancellable(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		calls := 0
		twoInThree := func(wire.Call) wire.Fault {
			if calls++; calls%3 != 0 {
				return wire.Throttled
			}
			return wire.NoFault
		}
		p.Must(rig.Job{Manifest: publicServer, PlanOnly: true, Inject: twoInThree})
		p.Must(rig.Job{Manifest: publicServer, Inject: twoInThree})
		p.wantCount("floatingip", 1)

		always := func(call wire.Call) wire.Fault {
			if call.Method == http.MethodGet {
				return wire.Throttled
			}
			return wire.NoFault
		}
		began := time.Now()
		p.fails(rig.Job{Manifest: publicServer, PlanOnly: true, Inject: always, Timeout: 5 * time.Second}, "deadline")
		rig.Equal(p.t, "the time until the cancelled plan returned", time.Since(began), 5*time.Second)
		p.fails(rig.Job{Manifest: publicServer, PlanOnly: true, Inject: always, Timeout: 24 * time.Hour}, "429")
	})
}

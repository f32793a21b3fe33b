package behaviour

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func webSet(fields, template string) string {
	return rig.Manifest("s", rig.LAN, rig.Edge, "ServerSet web: "+fields+", template: {"+rig.Tiny+template+"}")
}

func nextImage(manifest string) string {
	return strings.Replace(manifest, "{name: cirros}", "{name: cirros-next}", 1)
}

func rolling(manifest string) rig.Job {
	return with(manifest, engine.Request{AllowReplace: rig.AllowAll})
}

func (p *project) active() int {
	return len(slices.DeleteFunc(p.made("server"), func(r wire.Record) bool {
		return r.Fields["status"] != "ACTIVE" || r.Fields["OS-EXT-STS:task_state"] == "deleting"
	}))
}

func (p *project) serverIDs() string {
	var ids []string
	for _, server := range p.made("server") {
		ids = append(ids, server.ID)
	}
	return strings.Join(ids, " ")
}

func TestRollKeepsToMaxUnavailableThroughAKill(t *testing.T) {
	for _, most := range []int{1, 2} {
		onSandbox(t, plain, func(p *project) {
			manifest := webSet(fmt.Sprintf("replicas: 5, update: {maxUnavailable: %d, minReadySeconds: 5}", most), publicPort)
			p.Apply(manifest)
			ports := p.made("port")
			fewest, boots, kill := 5, 0, wire.At("DELETE /compute/v2.1/servers", 3, wire.KilledAfter)
			job := rolling(nextImage(manifest))
			job.Inject = func(call wire.Call) wire.Fault {
				fewest = min(fewest, p.active())
				if strings.Contains(call.Name, "/servers server/") {
					boots++
				}
				return kill(call)
			}
			if !p.Run(job).Line.Dead() {
				p.t.Fatal("the roll was not killed")
			}
			p.Must(job)
			rig.Equal(p.t, "the fewest servers up", fewest, 5-most)
			rig.Equal(p.t, "the number of boots", boots, 5)
			rig.Equal(p.t, "the number of new ports", len(p.made("port").Without(ports)), 0)
		})
	}
}

func TestRollStopsAtTheFirstFailure(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := webSet("replicas: 3", onePort)
		p.Apply(manifest)
		p.Sandbox.Configure(func(o *sandbox.Options) { o.FailBoots = true })
		for range 2 {
			p.fails(rolling(nextImage(manifest)), "server/web-0", "No valid host")
			rig.Equal(p.t, "the number of servers up", p.active(), 3)
		}
		p.Sandbox.Configure(func(o *sandbox.Options) { o.FailBoots = false })
		p.Apply(manifest)
		rig.Equal(p.t, "the number of servers up", p.active(), 3)
	})
}

func TestCase30WorkersKeepPoolAddressesThroughARoll(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		for range 3 {
			p.user.Do(http.MethodPut, "floatingips/"+p.user.Create("floatingips", `{"floatingip": {"floating_network_id": %q}}`, p.networkID("public"))+"/tags/listed", "")
		}
		p.start = p.State()
		manifest := rig.Manifest("s", "Stack s: defaults: {publicIPPool: {ref: listed}}", "PublicIPPool listed: match: {tags: [listed]}", rig.LAN, rig.Edge,
			"ServerSet web: replicas: 3, template: {"+rig.Tiny+publicPort+"}")
		p.Apply(manifest)
		before, job := p.serverIDs(), rolling(nextImage(manifest))
		job.Inject = func(wire.Call) wire.Fault {
			for _, address := range p.State().Kind("floatingip") {
				if address.Fields["port_id"] == nil {
					p.t.Errorf("%s came off its port", address.ID)
				}
			}
			return wire.NoFault
		}
		for _, server := range object[*v1alpha1.ServerSet](p.Must(job), "web").Status.Servers {
			if strings.Contains(before, server.ID) || server.Addresses[1].Type != v1alpha1.ExternalIP {
				p.t.Errorf("%s was not replaced, or has the addresses %v", server.Name, server.Addresses)
			}
		}
		p.wantCount("floatingip", 0)
		p.destroyClean("s")
	})
}

func TestReplacementNeedsConsentAndAPossibleSuccessor(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(publicServer)
		p.failsUnwritten(rig.Job{Manifest: nextImage(publicServer)}, "image", "has to be replaced; allow that")
		p.failsUnwritten(rolling(strings.Replace(publicServer, "m1.tiny", "m1.none", 1)), "nothing matches flavor")
	})
}

func TestAServerThatMayNotBeReplacedKeepsItsPorts(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := func(ports string) string {
			return rig.Manifest("s", rig.LAN, rig.Edge, "Server a: "+rig.Tiny+"ports: [{name: main, network: {ref: lan}}"+ports+"]")
		}
		p.Apply(manifest(", {name: extra, network: {ref: lan}, publicIP: {}}"))
		server, extra := p.serverIDs(), p.one("server/a/port/extra").ID
		p.fails(rig.Job{Manifest: nextImage(manifest(""))}, "has to be replaced; allow that")
		rig.Equal(p.t, "the server", p.serverIDs(), server)
		rig.Equal(p.t, "the holder of the dropped port", field(p.byID(extra), "device_id"), server)
		p.wantCount("floatingip", 0)
		p.Must(rolling(nextImage(manifest(""))))
		rig.Equal(p.t, "the number of dropped ports", len(p.State().Marked("server/a/port/extra")), 0)
	})
}

func TestGenerationReplacesExactlyOnce(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := func(generation int) rig.Job {
			return rolling(webSet("replicas: 1", fmt.Sprintf("generation: %d, %s", generation, onePort)))
		}
		p.Must(manifest(1))
		first := p.serverIDs()
		p.Must(manifest(2))
		if p.serverIDs() == first {
			p.t.Error("the server was not replaced")
		}
		p.MustBeQuiet(manifest(2))
		p.MustBeQuiet(manifest(1))
	})
}

func TestUserDataAndZonesApplyAtTheNextCreation(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(webSet("zones: [nova]", "userData: {value: one}, "+onePort))
		job := rolling(webSet("zones: [elsewhere]", "userData: {value: secret}, "+onePort))
		p.MustBeQuiet(job)
		steps := fmt.Sprint(*slices.MaxFunc(p.Must(job).Plan.Steps, func(a, b *engine.Step) int { return len(a.Warnings) - len(b.Warnings) }))
		if !strings.Contains(steps, "userData differs, and applies at the next creation") || strings.Contains(steps, "secret") {
			p.t.Errorf("the plan says %s", steps)
		}
	})
}

func TestNewerMatchForAnUnchangedSelectorChangesNothing(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(publicServer)
		for _, image := range p.State().Kind("image") {
			p.Sandbox.Edit("image", image.ID, func(fields map[string]any) {
				fields["name"] = map[any]string{"cirros": "cirros-old", "cirros-next": "cirros"}[fields["name"]]
			})
		}
		p.MustBeQuiet(rolling(publicServer))
	})
}

func TestScaleDownAndDepartedObjectsNeedPrune(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(webSet("replicas: 3", publicPort))
		smaller := webSet("replicas: 1", publicPort)
		p.MustBeQuiet(rig.Job{Manifest: smaller})
		p.failsUnwritten(with(rig.Manifest("s"), engine.Request{Prune: true}), "refusing to prune")
		p.Must(with(smaller, engine.Request{Prune: true}))
		p.one("server/web-0")
		p.wantCount("server", 1)
		p.wantCount("floatingip", 1)
	})
}

func TestTargetTakesOnlyWhatItNeeds(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		vpn := rig.Example(p.t, "vpn")
		p.failsUnwritten(with(vpn, engine.Request{Targets: []cloud.Key{"router/egde"}}), "router/egde")
		p.Must(with(vpn, engine.Request{Targets: []cloud.Key{"router/edge"}}))
		p.wantCount("network", 1)
		p.wantCount("server", 0)
		p.Apply(vpn)
		p.Must(with(vpn, engine.Request{Destroy: true, Targets: []cloud.Key{"route/office"}}))
		rig.Equal(p.t, "the routes", field(p.one("router/edge"), "routes"), "[]")
		p.wantCount("server", 1)
	})
}

func TestInstancesOverrideTheTemplateByPortName(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(webSet(`replicas: 2, instances: {"1": {flavor: {name: m1.small}, ports: [{name: main, addresses: [{address: 10.0.0.77}]}]}}`, publicPort))
		rig.Equal(p.t, "the fixed address", rig.AddressOf(p.one("server/web-1/port/main")), "10.0.0.77")
		p.one("server/web-1/port/main/ip")
		if !strings.Contains(field(p.one("server/web-1"), "flavor"), "m1.small") || !strings.Contains(field(p.one("server/web-0"), "flavor"), "m1.tiny") {
			p.t.Error("the flavors are wrong")
		}
	})
}

func TestUpdateSendsOnlyWhatChanged(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := func(name string) string {
			return rig.Manifest("s", rig.LAN, "Port p: network: {ref: lan}, tags: [ours], displayName: "+name)
		}
		p.Apply(manifest("one"))
		p.user.Do(http.MethodPut, "ports/"+p.one("port/p").ID+"/tags/theirs", "")
		writes := slices.DeleteFunc(p.Apply(manifest("two")).Line.Writes(), func(c wire.Call) bool { return strings.Contains(c.Path, "subnetpools") })
		if len(writes) != 1 || writes[0].Body != `{"port":{"name":"two"}}` || !strings.Contains(field(p.one("port/p"), "tags"), "theirs") {
			p.t.Errorf("the writes were %v", writes)
		}
		p.failsUnwritten(strict(strings.Replace(manifest("two"), "10.0.0.0/24", "10.1.0.0/24", 1)), "cidr cannot change", "10.1.0.0/24")
	})
}

func TestDriftIsHealedByOneApply(t *testing.T) {
	for name, drift := range map[string]func(p *project){
		"port deleted":    func(p *project) { p.user.Do(http.MethodDelete, "ports/"+p.one("server/vpn/port/wan").ID, "") },
		"address deleted": func(p *project) { p.user.Do(http.MethodDelete, "floatingips/"+p.one("server/vpn/port/wan/ip").ID, "") },
		"server deleted":  func(p *project) { p.user.Do(http.MethodDelete, "servers/"+p.one("server/vpn").ID, "") },
		"address detached": func(p *project) {
			p.user.Do(http.MethodPut, "floatingips/"+p.one("server/vpn/port/wan/ip").ID, `{"floatingip": {"port_id": null}}`)
		},
		"port detached": func(p *project) {
			p.user.Do(http.MethodDelete, "servers/"+p.one("server/vpn").ID+"/os-interface/"+p.one("server/vpn/port/admin").ID, "")
		},
		"route deleted": func(p *project) {
			p.user.Do(http.MethodPut, "routers/"+p.one("router/edge").ID, `{"router": {"routes": []}}`)
		},
		"rule deleted": func(p *project) {
			p.user.Do(http.MethodDelete, "security-group-rules/"+p.user.List("security-group-rules?protocol=udp")[0].ID, "")
		},
		"rule added": func(p *project) {
			p.user.Create("security-group-rules", `{"security_group_rule": {"security_group_id": %q, "direction": "ingress"}}`, p.one("securitygroup/wireguard").ID)
		},
		"port edited": func(p *project) {
			p.user.Do(http.MethodPut, "ports/"+p.one("server/vpn/port/wan").ID, `{"port": {"name": "x", "security_groups": [], "allowed_address_pairs": []}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onSandbox(t, plain, func(p *project) {
				vpn := rig.Example(p.t, "vpn")
				p.Apply(vpn)
				healthy := p.State().Shape(p.start)
				drift(p)
				time.Sleep(time.Minute)
				if p.Must(rig.Job{Manifest: vpn, PlanOnly: true}).Plan.Converged() {
					p.t.Error("the plan shows no drift")
				}
				p.Apply(vpn)
				rig.Equal(p.t, "the difference", rig.Difference(healthy, p.State().Shape(p.start)), "")
			})
		})
	}
}

func TestAdoptChecksAndWritesOnlyTheMark(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		port := p.providerPort(`, "name": "Their Port", "admin_state_up": false`)
		manifest := func(id, more string) string {
			return rig.Manifest("s", "Port p: network: {name: provider}, adopt: {id: "+id+"}"+more)
		}
		p.failsUnwritten(strict(manifest(port, ", openstack: {adminStateUp: true}")), "cannot adopt", "the spec says")
		p.failsUnwritten(strict(manifest("0000-none", "")), "there is no port")
		p.start = p.State()
		p.Apply(manifest(port, ""))
		rig.Equal(p.t, "the adopted port's name", field(p.one("port/p"), "name"), "Their Port")
		p.failsUnwritten(rig.Job{Manifest: manifest(port, ""), Stack: "rival"}, "stack s owns it")
		p.Must(rig.Job{Stack: "s", Request: engine.Request{Disown: true, Targets: []cloud.Key{"port/p"}}})
		p.wantAsFound()
	})
}

func TestAdoptedServerIsReplacedOnlyOnceItsLossIsAccepted(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		server := p.user.Create("servers", `{"server": {"name": "old", "imageRef": %q, "flavorRef": "1", "networks": [{"uuid": %q}]}}`,
			p.user.List("images?name=cirros")[0].ID, p.networkID("provider"))
		time.Sleep(time.Minute)
		port := p.user.List("ports?device_id=" + server)[0].ID
		manifest := func(accept bool) string {
			return rig.Manifest("s", fmt.Sprintf("Server a: %sadopt: {id: %s, acceptLoss: %v}, ports: [{name: main, network: {name: provider}, adopt: {id: %s}}]", rig.Tiny, server, accept, port))
		}
		p.Apply(manifest(false))
		p.failsUnwritten(rolling(nextImage(manifest(false))), port, "acceptLoss")
		p.Must(rolling(nextImage(manifest(true))))
		rig.Equal(p.t, "the port's server", field(p.one("server/a/port/main"), "device_id"), p.one("server/a").ID)
		p.destroyClean("s")
	})
}

package behaviour

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func TestStackNameIsAWholeToken(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Must(rig.Job{Manifest: publicServer, Stack: "s-2"})
		p.start = p.State()
		p.Apply(publicServer)
		p.destroyClean("s")
	})
}

func TestEditedDescriptionOrphansNothing(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(publicServer)
		port := p.one("server/a/port/main").ID
		edit := func() { p.user.Do(http.MethodPut, "ports/"+port, `{"port": {"description": "mine now"}}`) }
		edit()
		p.Apply(publicServer)
		rig.Equal(p.t, "the port", p.one("server/a/port/main").ID, port)
		edit()
		p.destroyClean("s")
	})
}

func TestUnknownMarkVersionBlocks(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		id := p.user.Create("networks", `{"network": {"description": "berth/2 s something new"}}`)
		p.failsUnwritten(rig.Job{Manifest: publicServer}, id, "version 2")
		p.failsUnwritten(rig.Destroy("s"), id, "version 2")
	})
}

func TestAnotherManagerIsBlockedUntilTakeOver(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Must(rig.Job{Manifest: rig.Manifest("s", rig.LAN, "SecurityGroup left: description: x"), Options: engine.Options{Manager: cloud.ManagerTerraform}})
		manifest := rig.Manifest("s", rig.LAN)
		p.failsUnwritten(rig.Job{Manifest: manifest}, "managed by terraform")
		p.failsUnwritten(rig.Destroy("s"), "managed by terraform")
		p.Must(with(manifest, engine.Request{TakeOver: true}))
		p.wantCount("network", 1)
		p.destroyClean("s")
	})
}

func TestProtectionIsClearedOnlyByAnApply(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(rig.Manifest("s", "Stack s: deletionProtection: true", rig.LAN, "SecurityGroup left: description: x"))
		open := rig.Manifest("s", rig.LAN)
		p.failsUnwritten(rig.Destroy("s"), "deletionProtection")
		p.failsUnwritten(with(open, engine.Request{Destroy: true, IncludeRetained: true}), "deletionProtection")
		p.Apply(open)
		p.destroyClean("s")
	})
}

func TestRetainedPortAndAddressComeBack(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := func(retain string) string {
			return rig.Manifest("s", rig.LAN, rig.Edge, "Server a: "+rig.Tiny+"ports: [{name: main, network: {ref: lan}, "+retain+" publicIP: {"+strings.TrimSuffix(retain, ",")+"}}]")
		}
		p.Apply(manifest("retain: true,"))
		port, address := p.one("server/a/port/main").ID, p.one("server/a/port/main/ip").ID
		// Leaving retain out does not clear it.
		p.MustBeQuiet(rig.Job{Manifest: manifest("")})
		p.Must(rig.Destroy("s"))
		p.wantCount("server", 0)
		p.wantCount("router", 0)
		p.one("network/lan/subnet/main")
		rig.Equal(p.t, "the retained port's server", field(p.byID(port), "device_id"), "")
		rig.Equal(p.t, "the retained address's port", field(p.byID(address), "port_id"), "<nil>")

		p.Apply(manifest("retain: false,"))
		rig.Equal(p.t, "the port's server", field(p.byID(port), "device_id"), p.one("server/a").ID)
		rig.Equal(p.t, "the address's port", field(p.byID(address), "port_id"), port)
		p.destroyClean("s")
	})
}

func TestRouteThatWasThereIsTaggedOnlyWhenAdopted(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(rig.Manifest("s", rig.LAN, rig.Edge))
		router := p.one("router/edge").ID
		p.user.Do(http.MethodPut, "routers/"+router+"/add_extraroutes", `{"router": {"routes": [{"destination": "10.9.0.0/24", "nexthop": "10.0.0.9"}]}}`)
		route := "Route r: router: {ref: edge}, destination: 10.9.0.0/24, nextHop: {address: 10.0.0.9}"
		message := p.fails(rig.Job{Manifest: rig.Manifest("s", rig.LAN, rig.Edge, route)}, "there already").Err.Error()
		p.Must(with(rig.Manifest("s", rig.LAN, rig.Edge), engine.Request{Prune: true}))
		rig.Equal(p.t, "the number of routes", len(p.byID(router).Fields["routes"].([]any)), 1)

		adopt := message[strings.Index(message, "adopt: {"):]
		p.Apply(rig.Manifest("s", rig.LAN, rig.Edge, route+", "+adopt))
		p.destroyClean("s")
	})
}

func TestAddressMovedToAStrangerIsNotTakenBack(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(publicServer)
		theirs := p.user.Create("ports", `{"port": {"network_id": %q}}`, p.one("network/lan").ID)
		address := p.one("server/a/port/main/ip").ID
		p.user.Do(http.MethodPut, "floatingips/"+address, `{"floatingip": {"port_id": %q}}`, theirs)
		p.failsUnwritten(rig.Job{Manifest: publicServer}, theirs)
		p.fails(rig.Destroy("s"), theirs)
		rig.Equal(p.t, "the address's port", field(p.byID(address), "port_id"), theirs)
	})
}

func TestServerThatAListOmitsIsNotDoubled(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(publicServer)
		p.Sandbox.Configure(func(o *sandbox.Options) { o.HideServers = true })
		p.MustBeQuiet(rig.Job{Manifest: publicServer})
		p.destroyClean("s")
	})
}

func TestSoftDeletedServerIsFinishedOff(t *testing.T) {
	onSandbox(t, sandbox.Options{SoftDelete: true}, func(p *project) {
		p.Apply(publicServer)
		p.destroyClean("s")
	})
}

func TestServerThatRanIsNeverReplacedUnasked(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(publicServer)
		id := p.one("server/a").ID
		p.user.Do(http.MethodPost, "servers/"+id+"/action", `{"os-stop": null}`)
		time.Sleep(time.Minute)
		p.MustBeQuiet(rig.Job{Manifest: publicServer})
		p.Sandbox.Edit("server", id, func(fields map[string]any) { fields["status"] = "ERROR" })
		p.failsUnwritten(with(publicServer, engine.Request{AllowReplace: rig.AllowAll}), "repair it, or replace it")
		p.Must(with(publicServer, engine.Request{Replace: []cloud.Key{"server/a"}}))
		if p.one("server/a").ID == id {
			p.t.Error("the server was not replaced")
		}
	})
}

func TestAppliesStartedTogetherMakeOneOfEverything(t *testing.T) {
	for seed := range uint64(10) {
		onSandbox(t, sandbox.Options{Seed: seed}, func(p *project) {
			var waits []func() *rig.Result
			for range 3 {
				_, wait := p.Start(rig.Job{Manifest: publicServer, Latency: 30 * time.Millisecond})
				waits = append(waits, wait)
			}
			boots := 0
			for _, wait := range waits {
				result := wait()
				if result.Err != nil {
					p.t.Error(result.Err)
				}
				for _, write := range result.Line.Writes() {
					if strings.HasSuffix(write.Name, "/servers server/a") {
						boots++
					}
				}
			}
			rig.Equal(p.t, "the number of boots", boots, 1)
			p.wantCount("network", 1)
			p.wantCount("subnetpool", 0)
		})
	}
}

func TestSecondWriterIsToldWhoHoldsTheLease(t *testing.T) {
	onSandbox(t, sandbox.Options{BootTime: 3 * time.Minute}, func(p *project) {
		_, first := p.Start(rig.Job{Manifest: publicServer, Options: engine.Options{Holder: "ci@runner"}})
		time.Sleep(10 * time.Second)
		job := rig.Destroy("s")
		job.Timeout = 2 * time.Minute
		second := p.fails(job, "deadline")
		if len(second.Line.Writes()) > 0 || !strings.Contains(second.Events[0].Message, "ci@runner") {
			p.t.Errorf("it made %d writes and was told %v", len(second.Line.Writes()), second.Events)
		}
		if err := first().Err; err != nil {
			p.t.Error(err)
		}
	})
}

func TestNoWriteAfterTheLeaseRunsOut(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		var taken time.Time
		late := 0
		p.Must(rig.Job{Manifest: rig.Example(p.t, "fleet"), Latency: 2 * time.Second, Inject: func(call wire.Call) wire.Fault {
			switch lease := strings.Contains(call.Path, "subnetpools"); {
			case lease && call.Method == http.MethodPut:
				return wire.ServerError
			case lease && call.Method == http.MethodPost:
				taken = time.Now()
			case !lease && call.Write && time.Since(taken) > 20*time.Second:
				late++
			}
			return wire.NoFault
		}})
		rig.Equal(p.t, "the number of writes without a valid lease", late, 0)
		p.wantCount("server", 20)
	})
}

func TestInterruptFinishesWritesAndReleasesTheLease(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		result := p.fails(rig.Job{Manifest: publicServer, Latency: time.Second, Timeout: 14500 * time.Millisecond}, "safe to run again")
		if len(p.made("network")) == 0 || len(result.Line.Writes()) == 0 {
			p.t.Fatal("the run was stopped before it wrote")
		}
		p.wantCount("subnetpool", 0)
	})
}

func TestWithoutTheRightToALease(t *testing.T) {
	onSandbox(t, sandbox.Options{ForbidSubnetPools: true}, func(p *project) {
		p.fails(rig.Job{Manifest: publicServer}, "--no-lease")
		p.wantAsFound()
		p.Must(rig.Job{Manifest: publicServer, Options: engine.Options{NoLease: true}})
		p.wantCount("server", 1)
	})
}

func TestDeclinedPlanWritesNothing(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.failsUnwritten(with(publicServer, engine.Request{Confirm: func(*engine.Plan) (bool, error) { return false, nil }}), "not confirmed")
	})
}

func TestSelectorMustMatchExactlyOne(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.failsUnwritten(strict(strings.Replace(publicServer, "cirros", "ciros", 1)), "server/a", "nothing matches image {name: ciros}")
		twin := p.user.Create("networks", `{"network": {"name": "provider"}}`)
		p.failsUnwritten(strict(rig.Manifest("s", rig.LAN, "Port p: network: {name: provider}")), "matches 2", twin)
	})
}

func TestReadsGrowWithPagesNotResources(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		fleet := rig.Example(p.t, "fleet")
		p.Apply(fleet)
		if calls := p.Must(rig.Job{Manifest: fleet, PlanOnly: true}).Line.Calls(); len(calls) > 20 {
			p.t.Errorf("a plan of 20 servers with no change made %d calls", len(calls))
		}
	})
}

// withoutFirstNetworks empties the first list of networks, as if it had been read before another run made one.
type withoutFirstNetworks struct {
	next http.RoundTripper
	done atomic.Bool
}

func (w *withoutFirstNetworks) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, "/networks") && !w.done.Swap(true) {
		request = request.Clone(request.Context())
		request.URL.RawQuery += "&name=none"
	}
	return w.next.RoundTrip(request)
}

func TestListsFromBothSidesOfAnotherRunsWriteRefuseNothing(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		job := strict(rig.Manifest("s", rig.LAN))
		p.Must(job)
		job.Wrap = func(next http.RoundTripper) http.RoundTripper { return &withoutFirstNetworks{next: next} }
		p.MustBeQuiet(job)
	})
}

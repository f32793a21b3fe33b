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

const approvedPool = "PortPool approved: network: {name: provider}, match: {tags: [approved]}"

func poolSet(replicas int, port string) string {
	return fmt.Sprintf("ServerSet unit: replicas: %d, template: {%sports: [{name: control, from: {pool: {ref: approved}}%s}]}", replicas, rig.Tiny, port)
}

func (p *project) providerPort(fields string, tags ...string) string {
	id := p.user.Create("ports", `{"port": {"network_id": %q%s}}`, p.networkID("provider"), fields)
	for _, tag := range tags {
		p.user.Do(http.MethodPut, "ports/"+id+"/tags/"+tag, "")
	}
	return id
}

// unfitPorts makes one port for each check, and returns each ID with what its refusal must say.
func (p *project) unfitPorts(tag string) map[string]string {
	bound, parent, vip, broken := p.providerPort("", tag), p.providerPort("", tag), p.providerPort("", tag), p.providerPort("", tag)
	subport, unlike := p.providerPort("", tag), p.providerPort(`, "admin_state_up": false`, tag)
	if _, err := p.user.Boot("stranger", bound); err != nil {
		p.t.Fatal(err)
	}
	p.user.Create("trunks", `{"trunk": {"port_id": %q, "sub_ports": [{"port_id": %q, "segmentation_type": "vlan", "segmentation_id": 5}]}}`, parent, subport)
	// A wider range that holds every address of the pool makes none of them a VIP.
	p.providerPort(fmt.Sprintf(`, "allowed_address_pairs": [{"ip_address": %q}, {"ip_address": "0.0.0.0/0"}]`, rig.AddressOf(p.byID(vip))))
	p.Sandbox.Edit("port", broken, func(fields map[string]any) { fields["status"] = "ERROR" })
	time.Sleep(time.Minute)
	return map[string]string{
		bound: "is attached to server", parent: "trunk", subport: "trunk", vip: "is a VIP", broken: "ERROR", unlike: "the spec says",
		p.providerPort("", tag, "bc1.theirs.abcdefghiabcde"):                "claimed by stack theirs",
		p.providerPort(`, "description": "berth/1 theirs cli port/p"`, tag): "owned by stack theirs",
	}
}

func TestEachRefusalToBorrowNamesItsCheck(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		for id, reason := range p.unfitPorts("x") {
			p.failsUnwritten(rig.Job{Manifest: rig.Manifest("s", fmt.Sprintf("Server a: %sports: [{name: main, from: {port: {id: %s}}, openstack: {adminStateUp: true}}]", rig.Tiny, id))}, id, reason)
		}
	})
}

func TestPoolLendsOnlyFitPortsAndSaysWhyNotOthers(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		unfit := p.unfitPorts("approved")
		p.start = p.State()
		waiting := p.fails(rig.Job{Manifest: rig.Manifest("s", approvedPool, poolSet(5, ", openstack: {adminStateUp: true}")), Timeout: 2 * time.Minute},
			"server/unit-4/port/control", "pool approved has no free port")
		p.wantCount("server", 4)
		var ids []string
		for id, reason := range unfit {
			ids = append(ids, id)
			if _, after, _ := strings.Cut(waiting.Err.Error(), id+" "); !strings.Contains(strings.Split(after, "; ")[0], reason) {
				p.t.Errorf("the wait does not say of %s %q: %v", id, reason, waiting.Err)
			}
		}
		status := object[*v1alpha1.PortPool](waiting, "approved").Status
		rig.Equal(p.t, "free, claimed and unfit", fmt.Sprint(len(status.Free), len(status.Claimed), len(status.Unfit)), "1 5 6")
		p.wantUnwritten(ids, waiting, p.Must(rig.Destroy("s")))
		p.wantAsFound()
	})
}

func TestForeignPortAndTrunkWithOurNamesAreNeverUsed(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := rig.Example(p.t, "pool")
		p.Apply(manifest)
		portName, trunkName := field(p.one("server/unit-0/port/data"), "name"), field(p.one("server/unit-0/port/data/trunk"), "name")
		p.destroyClean("radio")

		port := p.providerPort(fmt.Sprintf(`, "name": %q`, portName))
		trunk := p.user.Create("trunks", `{"trunk": {"name": %q, "port_id": %q}}`, trunkName, port)
		p.start = p.State()
		p.wantUnwritten([]string{port, trunk}, p.Apply(manifest), p.Must(rig.Destroy("radio")))
		p.wantAsFound()
	})
}

func TestCase17SuppliedAddressIsDetachedNeverReleased(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		reserved := p.user.Do(http.MethodPost, "floatingips", `{"floatingip": {"floating_network_id": %q, "description": "ours for years"}}`, p.networkID("public"))
		p.start = p.State()
		manifest := strings.Replace(publicServer, "publicIP: {}", fmt.Sprintf("publicIP: {from: {publicIP: {name: %s}}}", reserved["floating_ip_address"]), 1)
		for _, stack := range []string{"first", "next"} {
			p.Must(rig.Job{Manifest: manifest, Stack: stack})
			rig.Equal(p.t, "the address's port", field(p.byID(reserved["id"].(string)), "port_id"), p.one("server/a/port/main").ID)
			p.destroyClean(stack)
		}
	})
}

func TestCase23SimultaneousClaimsGetDifferentMembers(t *testing.T) {
	for seed := range uint64(10) {
		onSandbox(t, sandbox.Options{Seed: seed, TagDeadlockRate: 0.25}, func(p *project) {
			var waits []func() *rig.Result
			for i := range 6 {
				_, wait := p.Start(rig.Job{Manifest: rig.Manifest(fmt.Sprint("s", i), approvedPool, poolSet(1, "")), Latency: 20 * time.Millisecond, Timeout: 3 * time.Minute})
				waits = append(waits, wait)
			}
			ports := map[string]bool{}
			for _, wait := range waits {
				if result := wait(); result.Err == nil {
					ports[object[*v1alpha1.ServerSet](result, "unit").Status.Servers[0].Ports[0].ID] = true
				} else if !strings.Contains(result.Err.Error(), "has no free port") {
					p.t.Error(result.Err)
				}
			}
			rig.Equal(p.t, "the number of different ports", len(ports), 4)
			p.wantCount("server", 4)
		})
	}
}

func TestCase23OnePassGivesEachClaimItsOwnAddress(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := rig.Manifest("s", rig.LAN, rig.Edge, "PublicIPPool known: network: {name: public}, size: 3",
			"ServerSet w: replicas: 4, template: {"+rig.Tiny+"ports: [{name: main, network: {ref: lan}, publicIP: {from: {pool: {ref: known}}}}]}")
		p.fails(rig.Job{Manifest: manifest, Timeout: time.Minute}, "server/w-3/port/main/ip", "no free public address")
		ports := map[string]bool{}
		for _, address := range p.made("floatingip") {
			ports[field(address, "port_id")] = true
		}
		rig.Equal(p.t, "the number of ports with an address", len(ports), 3)
		p.destroyClean("s")
	})
}

func TestCase32SubportsChangeInPlace(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := func(subports string) string {
			return rig.Manifest("s", rig.LAN, "Server a: "+rig.Tiny+"ports: [{name: main, network: {ref: lan}, trunk: {subports: ["+subports+"]}}]")
		}
		vlans := func() string {
			byPort := map[any]any{}
			for _, subport := range p.one("server/a/port/main/trunk").Fields["sub_ports"].([]any) {
				fields := subport.(map[string]any)
				byPort[rig.KeyOf(p.byID(fields["port_id"].(string))).Last()] = fields["segmentation_id"]
			}
			return fmt.Sprint(byPort)
		}
		p.Apply(manifest("{name: a, vlan: 10, network: {ref: lan}}, {name: b, vlan: 20, network: {ref: lan}}"))
		server := p.one("server/a").ID
		rig.Equal(p.t, "the VLANs", vlans(), "map[a:10 b:20]")
		p.Apply(manifest("{name: b, vlan: 10, network: {ref: lan}}, {name: c, vlan: 20, network: {ref: lan}}"))
		rig.Equal(p.t, "the VLANs", vlans(), "map[b:10 c:20]")
		rig.Equal(p.t, "the number of dropped subports left", len(p.State().Marked("server/a/port/main/subport/a")), 0)
		rig.Equal(p.t, "the server", p.one("server/a").ID, server)
		p.destroyClean("s")
	})
}

func TestTrunkOnARunningServer(t *testing.T) {
	without := rig.Manifest("s", rig.LAN, "Server a: "+rig.Tiny+onePort)
	trunked := strings.Replace(without, "{ref: lan}", "{ref: lan}, trunk: {}", 1)
	onSandbox(t, plain, func(p *project) {
		p.Apply(without)
		p.Apply(trunked)
		p.wantCount("trunk", 1)
		p.Apply(without)
		p.wantCount("trunk", 0)
	})
	onSandbox(t, sandbox.Options{Release: sandbox.Zed}, func(p *project) {
		p.Apply(without)
		p.fails(rig.Job{Manifest: trunked}, "server/a/port/main/trunk", "while a server has the port")
		p.destroyClean("s")
	})
}

func TestNICsComeAndGoOnARunningServer(t *testing.T) {
	onSandbox(t, sandbox.Options{UnbindTime: 3 * time.Second}, func(p *project) {
		manifest := func(more string) string {
			return rig.Manifest("s", rig.LAN, approvedPool, "Server a: "+rig.Tiny+"ports: [{name: main, network: {ref: lan}}"+more+"]")
		}
		p.Apply(manifest(""))
		server, before := p.one("server/a").ID, p.State().Shape(p.start)
		p.Apply(manifest(", {name: own, network: {ref: lan}}, {name: lent, from: {pool: {ref: approved}}}"))
		rig.Equal(p.t, "the number of ports", len(p.user.List("ports?device_id="+server)), 3)
		p.Apply(manifest(""))
		rig.Equal(p.t, "the difference", rig.Difference(before, p.State().Shape(p.start)), "")
		rig.Equal(p.t, "the server", p.one("server/a").ID, server)
	})
}

func TestClaimOutlivesAReplacementAndAScaleDownWithoutPrune(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		portOf := func(result *rig.Result) string {
			return object[*v1alpha1.ServerSet](result, "unit").Status.Servers[1].Ports[0].ID
		}
		manifest := rig.Manifest("s", approvedPool, poolSet(2, ""))
		port := portOf(p.Apply(manifest))
		p.MustBeQuiet(rig.Job{Manifest: rig.Manifest("s", approvedPool, poolSet(1, ""))})
		replaced := p.Must(with(strings.Replace(manifest, "cirros", "cirros-next", 1), engine.Request{AllowReplace: rig.AllowAll}))
		rig.Equal(p.t, "the port", portOf(replaced), port)
		p.destroyClean("s")
	})
}

func TestAPortThatNamesOnlyAnAddressBorrowsTheMemberWithIt(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.providerPort("", "approved")
		second := p.providerPort("", "approved")
		p.Apply(rig.Manifest("s", approvedPool, poolSet(1, ", addresses: [{address: "+rig.AddressOf(p.byID(second))+"}]")))
		rig.Equal(p.t, "the server that has the second", field(p.byID(second), "device_id"), p.one("server/unit-0").ID)
	})
}

func TestAClaimOutlastsManyCollisionsWithARival(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		port, collisions := p.providerPort("", "contested"), 0
		rival := "ports/" + port + "/tags/bc1.theirs.abcdefghiabcde"
		p.Must(rig.Job{
			Manifest: rig.Manifest("s", strings.Replace(approvedPool, "[approved]", "[contested]", 1), poolSet(1, "")),
			// The rival claims and withdraws in step with Berth, five times.
			Inject: func(call wire.Call) wire.Fault {
				if call.Write && strings.Contains(call.Path, "/tags/bc1.") && collisions < 5 {
					if p.user.Do(call.Method, rival, ""); call.Method == http.MethodDelete {
						collisions++
					}
				}
				return wire.NoFault
			},
		})
		rig.Equal(p.t, "the collisions", collisions, 5)
		p.wantAttached(p.one("server/unit-0").ID, port)
	})
}

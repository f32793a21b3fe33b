//go:build e2e

package lab

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func TestPoolBorrowsOnlyFitPorts(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	user, network := p.user, providerNetwork(t, p.user)
	bound, parent, vip := approvedPort(t, user, network), approvedPort(t, user, network), approvedPort(t, user, network)
	fit := []string{approvedPort(t, user, network), approvedPort(t, user, network)}
	fixture(t, user, "trunks", `{"trunk": {"port_id": %q}}`, parent)
	fixture(t, user, "ports", `{"port": {"network_id": %q, "allowed_address_pairs": [{"ip_address": %q}]}}`, network, rig.AddressOf(user.List("ports?id=" + vip)[0]))
	stranger, err := user.Boot("stranger", bound)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { remove(t, user, "servers", stranger) })
	eventually(t, "the stranger's server", func() bool { return user.Do(http.MethodGet, "servers/"+stranger, "")["status"] == "ACTIVE" })
	pool := func() map[string]string {
		ports := map[string]string{}
		for _, port := range user.List("ports?tags=approved&network_id=" + network) {
			for _, field := range []string{"name", "description", "tags", "fixed_ips", "security_groups", "device_id"} {
				ports[port.ID] += fmt.Sprint(port.Fields[field], " ")
			}
			if !slices.Contains(fit, port.ID) {
				ports[port.ID] += fmt.Sprint(port.Fields["revision_number"])
			}
		}
		return ports
	}
	before := pool()

	s, manifest := p.newStack(), rig.Example(t, "pool")
	s.apply(manifest)
	state := s.state()
	for _, id := range fit {
		if holder := user.Do(http.MethodGet, "ports/"+id, "")["device_id"]; !slices.ContainsFunc(state.Kind("server"), func(r wire.Record) bool { return r.ID == holder }) {
			t.Errorf("the fit port %s is on %q", id, holder)
		}
	}
	rig.Equal(t, "trunks", len(state.Kind("trunk")), 2)
	s.wantQuiet(manifest)
	s.destroyClean()
	rig.Equal(t, "the pool", pool(), before)
}

func TestTwoStacksRaceForOnePool(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	user, network := p.user, providerNetwork(t, p.user)
	approvedPort(t, user, network)
	approvedPort(t, user, network)
	manifest := rig.Manifest("s", "PortPool approved: network: {name: provider}, match: {tags: [approved]}",
		"Server a: "+rig.Tiny+"ports: [{name: main, from: {pool: {ref: approved}}}]")
	rounds, contested := 2, 0
	if thorough() {
		rounds = 10
	}
	for range rounds {
		a, b := p.newStack(), p.newStack()
		first, second := a.start(nil, manifest, "apply", "--yes"), b.start(nil, manifest, "apply", "--yes")
		if slices.ContainsFunc(append(a.succeeded(first).line.Writes(), b.succeeded(second).line.Writes()...), func(c wire.Call) bool {
			return c.Method == http.MethodDelete && strings.Contains(c.Path, "/tags/bc1.")
		}) {
			contested++
		}
		holders := map[any]bool{}
		for _, port := range user.List("ports?tags=approved&network_id=" + network) {
			holders[port.Fields["device_id"]] = true
			rig.Equal(t, "the number of tags on a port", len(port.Fields["tags"].([]any)), 2)
		}
		if len(holders) != 2 || holders[""] {
			t.Errorf("the ports are on %v", holders)
		}
		a.destroy()
		b.destroy()
	}
	t.Logf("a claim was withdrawn in %d of %d rounds", contested, rounds)
}

func TestTwoNICsOnOneNetworkAndChangesWhileRunning(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	manifest := func(ports string) string {
		return rig.Manifest("s", rig.LAN, "Server a: "+rig.Tiny+"ports: [{name: one, network: {ref: lan}, trunk: {subports: ["+ports+"]")
	}
	s.apply(manifest("{name: v, vlan: 5, network: {ref: lan}}]}}, {name: two, network: {ref: lan}}"))
	server := s.one(s.state(), "server/a").ID
	rig.Equal(t, "the number of ports", len(s.user.List("ports?device_id="+server)), 2)

	changed := manifest("{name: w, vlan: 5, network: {ref: lan}}]}}, {name: three, network: {ref: lan}}")
	s.apply(changed)
	state := s.state()
	rig.Equal(t, "the added port's server", s.one(state, "server/a/port/three").Fields["device_id"], server)
	rig.Equal(t, "the number of ports", len(state.Kind("port")), 3)

	trunked := strings.Replace(changed, "{name: three,", "{name: three, trunk: {},", 1)
	if rig.Lab(t) == rig.OVNLab {
		s.apply(trunked)
		rig.Equal(t, "the number of trunks", len(s.state().Kind("trunk")), 2)
		s.apply(changed)
	} else if refused := s.start(nil, trunked, "apply", "--yes").wait(); refused.exit != 1 || !strings.Contains(refused.stderr.String(), "while a server has the port") {
		t.Errorf("a trunk on a bound port gave %d: %s", refused.exit, &refused.stderr)
	}
	rig.Equal(t, "the number of trunks", len(s.state().Kind("trunk")), 1)
	s.destroyClean()
}

// The OVN lab's host is cabled to no segment of a routed network.
func TestZedRoutedNetwork(t *testing.T) {
	t.Parallel()
	rig.NeedLab(t, rig.ZedLab)
	p := newProject(t)
	admin, user := client(t, "lab-admin"), p.user
	network, subnet := admin.RoutedNetwork("routed", "10.60.0.0/24")
	t.Cleanup(func() { remove(t, admin, "networks", network) })
	router := fixture(t, user, "routers", `{"router": {"name": "theirs"}}`)
	admin.Do(http.MethodPut, "routers/"+router+"/add_router_interface", `{"subnet_id": %q}`, subnet)
	t.Cleanup(func() {
		admin.Do(http.MethodPut, "routers/"+router+"/remove_router_interface", `{"subnet_id": %q}`, subnet)
	})

	s := p.newStack()
	manifest := rig.Manifest("s", fmt.Sprintf("Server a: %sports: [{name: main, network: {id: %s}}]", rig.Tiny, network),
		"Route r: router: {id: "+router+"}, destination: 10.9.0.0/24, nextHop: {server: {ref: a}}")
	s.apply(manifest)
	port := s.one(s.state(), "server/a/port/main")
	rig.Equal(t, "the allocation", port.Fields["ip_allocation"], "deferred")
	rig.Equal(t, "the routes", user.Do(http.MethodGet, "routers/"+router, "")["routes"], "[map[destination:10.9.0.0/24 nexthop:"+rig.AddressOf(port)+"]]")
	s.wantQuiet(manifest)
	s.destroyClean()
	rig.Equal(t, "the routes", user.Do(http.MethodGet, "routers/"+router, "")["routes"], "[]")
}

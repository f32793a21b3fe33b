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

func TestRollResumesAfterAKill(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	image := s.openstack(string(make([]byte, 1024)), "image", "create", "next")
	t.Cleanup(func() { remove(t, s.user, "images", image) })
	manifest := rig.Manifest("s", rig.LAN, rig.Edge, "ServerSet web: replicas: 3, template: {"+rig.Tiny+"ports: [{name: main, network: {ref: lan}, publicIP: {}}]}")
	s.apply(manifest)
	kept := func() []string {
		var lines []string
		state := s.state()
		for _, r := range append(state.Kind("port"), state.Kind("floatingip")...) {
			lines = append(lines, fmt.Sprint(r.ID, r.Fields["mac_address"], r.Fields["fixed_ips"], r.Fields["floating_ip_address"], r.Fields["port_id"]))
		}
		return slices.Sorted(slices.Values(lines))
	}
	before, deletes := kept(), 0

	// Only a delete takes a server down, so all three must be up just before each.
	watch := func(call wire.Call) wire.Fault {
		if call.Name != "DELETE /v2.1/servers/ID" {
			return wire.NoFault
		}
		rig.Equal(t, "servers up before a delete", len(s.user.List("servers/detail?status=ACTIVE&name="+s.name)), 3)
		if deletes++; deletes == 2 {
			return wire.KilledAfter
		}
		return wire.NoFault
	}
	next := strings.Replace(manifest, "{name: cirros}", "{id: "+image+"}", 1)
	rig.Equal(t, "the first run was killed", s.start(watch, next, "apply", "--yes", "--allow-replace").wait().line.Dead(), true)
	s.succeeded(s.start(watch, next, "apply", "--yes", "--allow-replace"))

	rig.Equal(t, "the number of deletes", deletes, 3)
	rig.Equal(t, "ports, MACs and public addresses", kept(), before)
	rig.Equal(t, "servers on the new image", len(s.user.List("servers/detail?status=ACTIVE&image="+image)), 3)
	s.destroyClean()
}

func TestImportWhatTheOpenStackClientMade(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	user, network := p.user, providerNetwork(t, p.user)
	port := p.openstack("", "port", "create", "--network", network, "--description", "uplink", "Old Port (1)")
	t.Cleanup(func() { remove(t, user, "ports", port) })
	server := p.openstack("", "server", "create", "--image", "cirros", "--flavor", "m1.tiny", "--port", port, "--property", "role=db", "Legacy_DB.01 東京")
	t.Cleanup(func() { remove(t, user, "servers", server) })
	eventually(t, "the server", func() bool { return user.Do(http.MethodGet, "servers/"+server, "")["status"] == "ACTIVE" })

	s := p.newStack()
	manifest := s.run("", "import", "--server", server, "--cloud", "lab").stdout.String()
	for _, write := range s.apply(manifest).line.Writes() {
		if !strings.Contains(write.Path, "subnetpools") && (write.Method == http.MethodDelete || !strings.Contains(write.Path+write.Body, "berth")) {
			t.Errorf("%s %s is not the mark", write.Name, write.Body)
		}
	}
	s.run(manifest, "plan", "--detailed-exitcode")
	adopted := user.Do(http.MethodGet, "servers/"+server, "")
	rig.Equal(t, "the name", adopted["name"], "Legacy_DB.01 東京")
	rig.Equal(t, "the port's server", s.state().Kind("port")[0].Fields["device_id"], server)
	s.destroyClean()
}

func TestWhatWasDeletedByHandComesBack(t *testing.T) {
	t.Parallel()
	s, vpn := newStack(t), rig.Example(t, "vpn")
	s.apply(vpn)
	want, state := s.shape(), s.state()
	s.user.Do(http.MethodDelete, "ports/"+s.one(state, "server/vpn/port/admin").ID, "")
	s.user.Do(http.MethodDelete, "floatingips/"+s.one(state, "server/vpn/port/wan/ip").ID, "")
	s.user.Do(http.MethodPut, "routers/"+s.one(state, "router/edge").ID, `{"router": {"routes": []}}`)
	s.user.Do(http.MethodDelete, "security-group-rules/"+s.user.List("security-group-rules?protocol=udp&security_group_id=" + s.one(state, "securitygroup/wireguard").ID)[0].ID, "")
	rig.Equal(t, "the plan's exit code", s.start(nil, vpn, "plan", "--detailed-exitcode").wait().exit, 2)
	s.apply(vpn)
	rig.Equal(t, "the difference", rig.Difference(want, s.shape()), "")
	rig.Equal(t, "the server", s.one(s.state(), "server/vpn").ID, s.one(state, "server/vpn").ID)
	s.destroyClean()
}

func TestControlPlaneScalesOutAndIn(t *testing.T) {
	t.Parallel()
	s, three := newStack(t), rig.Example(t, "control-plane")
	wantMembers := func(count int) {
		t.Helper()
		var want, got []string
		state := s.state()
		for _, port := range state.Kind("port") {
			if rig.KeyOf(port).Last() == "node" {
				want = append(want, rig.AddressOf(port))
			}
		}
		pool := state.Kind("loadbalancer")[0].Fields["pools"].([]any)[0].(map[string]any)["id"]
		for _, member := range s.user.List(fmt.Sprint("lbaas/pools/", pool, "/members")) {
			got = append(got, member.Fields["address"].(string))
		}
		rig.Equal(t, "the members", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
		rig.Equal(t, "the number of members", len(got), count)
	}
	s.apply(three)
	wantMembers(3)
	s.wantQuiet(three)
	s.apply(strings.Replace(three, "replicas: 3", "replicas: 5", 1))
	wantMembers(5)
	s.apply(three, "--prune")
	wantMembers(3)
	s.destroy()
	if left := s.state(); len(left) != 1 || left[0].Kind != "floatingip" {
		t.Errorf("destroy left %v", left)
	}
	s.destroyClean("--include-retained")
}

//go:build e2e

package lab

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth/berth/test/rig"
)

const (
	webFromAnywhere = "SecurityGroup web: ingress: [{protocol: TCP, portRange: 80, cidr: 0.0.0.0/0}]"
	webFromInside   = "SecurityGroup web: ingress: [{protocol: TCP, portRange: 80, cidr: 10.0.0.0/8}]"
)

// serving is the user data of a server that answers on port 80.
func serving(text string) string {
	return fmt.Sprintf("userData: {value: %q}, ", "#!/bin/sh\n"+webServer(80, text)+"\n")
}

// pair is a stack of two web servers, with the parts that the tests take away and put back.
type pair struct{ group, route, subport string }

func (p pair) manifest() string {
	const port = "name: main, network: {ref: lan}, securityGroups: [{ref: web}], "
	return rig.Manifest("s", slices.DeleteFunc([]string{
		rig.LAN, "Network tagged: subnets: [{name: main, cidr: 10.0.1.0/24}]", p.group, p.route,
		"Router edge: gateway: {network: {name: public}}, subnets: [{ref: lan/main}, {ref: tagged/main}]",
		"Port vip: network: {ref: lan}, virtual: true, publicIP: {}",
		"Server a: " + rig.Tiny + serving("a") + "ports: [{" + port + "allowedAddressPairs: [{port: {ref: vip}}], publicIP: {}}]",
		"Server b: " + rig.Tiny + serving("b") + "ports: [{" + port + "allowedAddressPairs: [{port: {ref: vip}}, {address: 10.3.4.0/24}], trunk: {subports: [" + p.subport + "]}}]",
	}, func(object string) bool { return object == "" })...)
}

// TestOVNPackets shares one stack among its steps, since servers are most of the cost.
func TestOVNPackets(t *testing.T) {
	t.Parallel()
	rig.NeedLab(t, rig.OVNLab)
	s, p := newStack(t), pair{
		group:   webFromAnywhere,
		route:   "Route office: router: {ref: edge}, destination: 10.3.4.0/24, nextHop: {server: {ref: b}}",
		subport: "{name: tagged, vlan: 100, network: {ref: tagged}, securityGroups: [{ref: web}]}",
	}
	s.apply(p.manifest())
	state := s.state()
	a, b := s.guest(state, "server/a"), s.guest(state, "server/b")
	public, lanOfB := s.publicAddress(state, "server/a/port/main/ip")+":80", rig.AddressOf(s.one(state, "server/b/port/main"))
	step := func(name string, test func(*testing.T)) {
		if !t.Run(name, func(inner *testing.T) {
			s.t = inner
			defer func() { s.t = t }()
			test(inner)
		}) {
			t.FailNow()
		}
	}

	step("a VIP moves between two servers", func(t *testing.T) {
		vip, front := rig.AddressOf(s.one(state, "port/vip")), s.publicAddress(state, "port/vip/ip")+":80"
		for _, holder := range []struct {
			guest
			answer string
		}{{a, "a"}, {b, "b"}} {
			holder.run(t, "ip address add %s/32 dev eth0", vip)
			settles(t, "the VIP's answer", holder.answer, func() string {
				// As keepalived does, the holder announces the address again and again.
				holder.run(t, "busybox arping -q -U -c 1 -w 1 -I eth0 -s %[1]s %[1]s || true", vip)
				return get(front)
			})
			s.run(p.manifest(), "plan", "--detailed-exitcode")
			holder.run(t, "ip address delete %s/32 dev eth0", vip)
		}
	})

	step("a public address answers until its rule goes", func(t *testing.T) {
		settles(t, "the answer", "a", func() string { return get(public) })
		p.group = webFromInside
		s.apply(p.manifest())
		settles(t, "the answer without the rule", noAnswer, func() string { return get(public) })
		settles(t, "the answer to a neighbour", "a", func() string { return b.get(t, rig.AddressOf(s.one(state, "server/a/port/main"))) })
	})

	step("a route carries traffic until it goes", func(t *testing.T) {
		b.run(t, "ip address add 10.3.4.1/32 dev lo")
		settles(t, "the answer", "b", func() string { return a.get(t, "10.3.4.1") })
		p.route = ""
		s.apply(p.manifest(), "--prune")
		settles(t, "the answer without the route", noAnswer, func() string { return a.get(t, "10.3.4.1") })
		settles(t, "the answer of the next hop itself", "b", func() string { return a.get(t, lanOfB) })
	})

	step("a subport carries tagged frames until it goes", func(t *testing.T) {
		subport := s.one(state, "server/b/port/main/subport/tagged")
		address := rig.AddressOf(subport)
		// Only the VLAN's interface has the address, and the replies leave by it.
		b.run(t, `lab-vlan eth0 100 %s; ip address add %[2]s/24 dev eth0.100
			ip route add default via 10.0.1.1 table 100; ip rule add from %[2]s table 100`, subport.Fields["mac_address"], address)
		settles(t, "the answer", "b", func() string { return a.get(t, address) })
		p.subport = ""
		s.apply(p.manifest(), "--prune")
		settles(t, "the answer without the subport", noAnswer, func() string { return a.get(t, address) })
		settles(t, "the answer of the parent port", "b", func() string { return a.get(t, lanOfB) })
	})
	s.destroyClean()
}

func TestOVNBalancerFollowsARollAndAScaleIn(t *testing.T) {
	t.Parallel()
	rig.NeedLab(t, rig.OVNLab)
	s := newStack(t)
	manifest := func(replicas, generation int) string {
		return rig.Manifest("s", rig.LAN, rig.Edge, webFromAnywhere,
			fmt.Sprintf("ServerSet web: replicas: %d, template: {generation: %d, %sports: [{name: main, network: {ref: lan}, securityGroups: [{ref: web}]}]}",
				replicas, generation, rig.Tiny+serving(fmt.Sprint("$(hostname) ", generation))),
			`LoadBalancer front: subnets: [{ref: lan/main}], publicIP: {},
				listeners: [{name: web, port: 80, healthCheck: {interval: 2s, timeout: 1s}, members: [{serverSet: {ref: web}}]}]`)
	}
	wantSpread := func(replicas, generation int, flags ...string) {
		t.Helper()
		s.apply(manifest(replicas, generation), flags...)
		var want []string
		for i := range replicas {
			want = append(want, fmt.Sprintf("%s-web-%d %d", s.name, i, generation))
		}
		front := s.state().Kind("floatingip")[0].Fields["floating_ip_address"].(string) + ":80"
		settles(t, "who answers", want, func() []string { return answers(front) })
		// The health check would hide a member that should have left.
		rig.Equal(t, "the number of members", len(s.members()), replicas)
	}
	wantSpread(3, 1)
	wantSpread(3, 2, "--allow-replace")
	wantSpread(2, 2, "--prune")
	s.wantQuiet(manifest(2, 2))
	s.destroyClean()
}

// Neutron lists every route even when concurrent writes have lost some in OVN, so only OVN's database can tell.
func TestOVNGetsAndLosesEveryRoute(t *testing.T) {
	t.Parallel()
	rig.NeedLab(t, rig.OVNLab)
	s, base := newStack(t), []string{rig.LAN, "Router edge: subnets: [{ref: lan/main}]"}
	var objects, routes []string
	for i := range 12 {
		objects = append(objects, fmt.Sprintf("Route r%d: router: {ref: edge}, destination: 10.3.%[1]d.0/24, nextHop: {address: 10.0.0.9}", i))
		routes = append(routes, fmt.Sprintf("10.3.%d.0/24 via 10.0.0.9", i))
	}
	s.apply(rig.Manifest("s", slices.Concat(base, objects)...))
	router := s.one(s.state(), "router/edge").ID
	wantRoutesInOVN(t, router, routes...)
	s.apply(rig.Manifest("s", base...), "--prune")
	wantRoutesInOVN(t, router)
	s.destroyClean()
}

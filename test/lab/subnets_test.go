//go:build e2e

package lab

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/berth/berth/internal/audit"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func TestRangesComeFromPoolsAndAddressesFromSubnets(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.user.SubnetPool("four", "10.8.0.0/16")
	p.user.SubnetPool("six", "fd00:8::/48")
	s, public := p.newStack(), client(t, "lab-admin").List("subnets?name=public-subnet")[0].ID
	manifest := func(routes string) string {
		return rig.Manifest("s", rig.Edge, "SecurityGroup g: rules: [{name: pair, protocol: vrrp, family: IPv4}]", "Port a: network: {ref: lan}, publicIP: {subnet: {id: "+public+"}}",
			"Network lan: subnets: [{name: main, subnetPool: {name: four}, prefixLength: 26"+routes+"}, {name: six, subnetPool: {name: six}, family: IPv6, gateway: None}]")
	}
	for _, step := range [][2]string{{", hostRoutes: [{destination: 10.9.0.0/16, nextHop: 10.8.0.9}]", "[map[destination:10.9.0.0/16 nexthop:10.8.0.9]]"}, {"", "[]"}} {
		s.apply(manifest(step[0]))
		s.wantQuiet(manifest(step[0]))
		state := s.state()
		main, six := s.one(state, "network/lan/subnet/main").Fields, s.one(state, "network/lan/subnet/six").Fields
		rig.Equal(t, "the ranges and gateways", []any{main["cidr"], main["gateway_ip"], six["cidr"], six["gateway_ip"]}, "[10.8.0.0/26 10.8.0.1 fd00:8::/64 <nil>]")
		rig.Equal(t, "the host routes", main["host_routes"], step[1])
	}
	rig.Equal(t, "the count of VRRP rules", len(s.user.List("security-group-rules?protocol=112")), 1)
	s.destroyClean()
}

func TestAuditFindsWhatNothingUses(t *testing.T) {
	t.Parallel()
	s, want := newStack(t), []string{"empty-network", "idle-router", "unused-group"}
	idle := []string{rig.LAN, rig.Edge, "SecurityGroup g: "}
	if rig.Lab(t) == rig.OVNLab {
		idle, want = append(idle, "Volume data: sizeGiB: 1, retain: false"), append(want, "unattached-volume")
	}
	problems := func() string {
		output, err := auditCommand(t, rig.Proxy(t, &wire.Line{Next: http.DefaultTransport}, s.cloudsYAML), "--cloud", "lab", "-o", "json").Output()
		var report struct{ Findings []audit.Finding }
		if err != nil || json.Unmarshal(output, &report) != nil {
			t.Fatalf("%v:\n%s", err, output)
		}
		return cloud.Set(cloud.Each(report.Findings, func(f audit.Finding) string { return string(f.Problem) })...).String()
	}
	s.apply(rig.Manifest("s", idle...))
	rig.Equal(t, "the problems", problems(), cloud.Set(want...))
	volumes := strings.Repeat("volumes: [{volume: {ref: data}}], ", len(idle)-3)
	s.apply(rig.Manifest("s", append(idle, "Server a: "+rig.Tiny+volumes+"ports: [{name: a, network: {ref: lan}, securityGroups: [{ref: g}]}]")...))
	rig.Equal(t, "the problems beside a server", problems(), "")
	s.destroyClean()
}

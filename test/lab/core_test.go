//go:build e2e

package lab

import (
	"testing"

	"github.com/berth/berth/test/rig"
)

// wantRouteToWAN checks vpn.yaml's route in Neutron and, where there is one, in the data plane.
func (s *stack) wantRouteToWAN() {
	s.t.Helper()
	state := s.state()
	router, hop := s.one(state, "router/edge"), rig.AddressOf(s.one(state, "server/vpn/port/wan"))
	rig.Equal(s.t, "the routes", router.Fields["routes"], "[map[destination:10.3.4.0/24 nexthop:"+hop+"]]")
	if rig.Lab(s.t) == rig.OVNLab {
		wantRoutesInOVN(s.t, router.ID, "10.3.4.0/24 via "+hop)
	}
}

func TestThreeAppliesTogether(t *testing.T) {
	t.Parallel()
	s, vpn := newStack(t), rig.Example(t, "vpn")
	for _, p := range []*process{s.start(nil, vpn, "apply", "--yes"), s.start(nil, vpn, "apply", "--yes"), s.start(nil, vpn, "apply", "--yes")} {
		s.succeeded(p)
	}
	counts := map[string]int{}
	for _, record := range s.state() {
		counts[record.Kind]++
	}
	rig.Equal(t, "what exists", counts, "map[floatingip:1 network:2 port:3 router:1 security_group:1 server:1 subnet:2]")
	s.wantRouteToWAN()
	s.destroyClean()
}

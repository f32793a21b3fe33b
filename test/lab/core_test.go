//go:build e2e

package lab

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func (s *stack) wantRouteToWAN() {
	s.t.Helper()
	state := s.state()
	rig.Equal(s.t, "the routes", s.one(state, "router/edge").Fields["routes"], "[map[destination:10.3.4.0/24 nexthop:"+rig.AddressOf(s.one(state, "server/vpn/port/wan"))+"]]")
}

func TestFleet(t *testing.T) {
	s, fleet := newStack(t), rig.Example(t, "fleet")
	applied := s.apply(fleet)
	state := s.state()
	rig.Equal(t, "servers and addresses", []int{len(state.Kind("server")), len(state.Kind("floatingip"))}, []int{20, 20})
	planned := s.run(fleet, "plan", "--detailed-exitcode")
	for name, p := range map[string]*process{"apply": applied, "plan": planned, "destroy": s.destroyClean()} {
		t.Logf("%s: %d reads, %d writes", name, len(p.line.Calls())-len(p.line.Writes()), len(p.line.Writes()))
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

// TestKillSweep applies vpn.yaml without a fault, and then with one at each write in turn.
func TestKillSweep(t *testing.T) {
	t.Parallel()
	clean, vpn := newStack(t), rig.Example(t, "vpn")
	writes := clean.apply(vpn).line.Writes()
	clean.wantRouteToWAN()
	clean.wantQuiet(vpn)
	want := clean.shape()
	clean.destroyClean()

	// Each point mostly waits out a lease, so several run at once.
	var points errgroup.Group
	points.SetLimit(6)
	seen := map[string]int{}
	for _, write := range writes {
		seen[write.Name]++
		nth := seen[write.Name]
		// How many renewals a run makes depends on its speed.
		if write.Name == "PUT /v2.0/subnetpools/ID" && nth > 1 {
			continue
		}
		for _, fault := range []wire.Fault{wire.KilledAfter, wire.ReplyLost} {
			name := fmt.Sprint(strings.ReplaceAll(write.Name, clean.name, "STACK"), " ", nth, " ", fault)
			if !thorough() && !slices.Contains(sampledPoints, name) {
				continue
			}
			points.Go(func() error {
				t.Run(name, func(t *testing.T) {
					sweepPoint(t, vpn, want, strings.ReplaceAll(write.Name, clean.name, "STACK"), nth, fault)
				})
				return nil
			})
			seen["points"]++
		}
	}
	_ = points.Wait()
	if seen["points"] < len(sampledPoints) {
		t.Errorf("only %d points were tried", seen["points"])
	}
}

var sampledPoints = []string{
	"POST /v2.1/servers server/vpn 1 killed-after",
	"POST /v2.0/floatingips server/vpn/port/wan/ip 1 reply-lost",
	"POST /v2.0/ports server/vpn/port/wan 1 killed-after",
}

func sweepPoint(t *testing.T, manifest string, want []string, write string, nth int, fault wire.Fault) {
	s, hit := newStack(t), false
	s.start(func(call wire.Call) wire.Fault {
		if strings.ReplaceAll(call.Name, s.name, "STACK") == write {
			if nth--; nth == 0 {
				hit = true
				return fault
			}
		}
		return wire.NoFault
	}, manifest, "apply", "--yes").wait()
	s.apply(manifest)
	if difference := rig.Difference(want, s.shape()); difference != "" || !hit {
		t.Errorf("the fault was injected: %v; the cloud differs from a run with no fault:\n%s", hit, difference)
	}
	s.destroyClean()
}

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

// point is a fault at the nth write of one name. The zero point is no fault.
type point struct {
	write string
	nth   int
	fault wire.Fault
}

func (p point) String() string { return fmt.Sprint(p.write, " ", p.nth, " ", p.fault) }

// sampledPoints are the points of an apply that CI tries: where a router gets its subnet and its route, and the boot.
var sampledPoints = []string{
	"PUT /v2.0/routers/ID/add_router_interface 1 killed-after",
	"PUT /v2.0/routers/ID/add_extraroutes 1 reply-lost",
	"POST /v2.1/servers server/vpn 1 killed-after",
}

const renewal = "PUT /v2.0/subnetpools/ID"

// nameOf returns what a write is called in every stack.
func (s *stack) nameOf(write wire.Call) string {
	return strings.ReplaceAll(write.Name, s.name, "STACK")
}

// points returns both faults at each write of a clean run.
func (s *stack) points(clean *process) (points []point) {
	seen := map[string]int{}
	for _, write := range clean.line.Writes() {
		name := s.nameOf(write)
		// How many renewals a run makes depends on its speed. A write that was refused changed nothing.
		if name == renewal && seen[name] > 0 || write.Status >= 400 {
			continue
		}
		seen[name]++
		points = append(points, point{name, seen[name], wire.KilledAfter}, point{name, seen[name], wire.ReplyLost})
	}
	return points
}

// TestKillSweep applies and destroys vpn.yaml without a fault, and then with one at each write in turn.
func TestKillSweep(t *testing.T) {
	t.Parallel()
	clean, vpn := newStack(t), rig.Example(t, "vpn")
	applying := clean.points(clean.apply(vpn))
	clean.wantRouteToWAN()
	want := clean.shape()
	destroying := clean.points(clean.destroyClean())
	if !thorough() {
		applying = slices.DeleteFunc(applying, func(p point) bool { return !slices.Contains(sampledPoints, p.String()) })
		rig.Equal(t, "the number of sampled points", len(applying), len(sampledPoints))
		destroying = nil
	}
	t.Logf("%d points of apply, and %d of destroy", len(applying), len(destroying))

	// One stack serves a point of each command. It mostly waits out leases, so several run at once.
	var running errgroup.Group
	running.SetLimit(8)
	rounds := max(len(applying), len(destroying))
	applying, destroying = append(applying, make([]point, rounds)...), append(destroying, make([]point, rounds)...)
	for i := range rounds {
		running.Go(func() error {
			t.Run(fmt.Sprint(applying[i]), func(t *testing.T) {
				s := newStack(t)
				s.interrupted(applying[i], vpn, "apply", "--yes")
				s.wantRouteToWAN()
				if difference := rig.Difference(want, s.shape()); difference != "" {
					t.Errorf("the cloud differs from a run with no fault:\n%s", difference)
				}
				s.run(vpn, "plan", "--detailed-exitcode")
				s.interrupted(destroying[i], "", "destroy", "--cloud", "lab", "--yes")
				rig.Equal(t, fmt.Sprint("what is left after ", destroying[i]), s.state(), rig.State{})
			})
			return nil
		})
	}
	_ = running.Wait()
}

// interrupted runs a command with a fault. A run that loses a reply must succeed by itself, and after a kill the next must.
func (s *stack) interrupted(at point, manifest string, args ...string) {
	s.t.Helper()
	seen := 0
	first := s.start(func(call wire.Call) wire.Fault {
		if s.nameOf(call) == at.write {
			if seen++; seen == at.nth {
				return at.fault
			}
		}
		return wire.NoFault
	}, manifest, args...)
	if first.wait().line.Dead() {
		s.run(manifest, args...)
	} else {
		s.succeeded(first)
	}
	// A run that is fast enough never renews its lease.
	if seen < at.nth && at.write != renewal {
		s.t.Errorf("%s never reached %v", args[0], at)
	}
}

//go:build e2e

package tofu

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// thorough asks for every kill point, round and cloud.
func thorough() bool { return os.Getenv("BERTH_SWEEP") == "all" }

// labStack is examples/terraform/vpn on the lab, in a project of its own.
type labStack struct {
	*workspace
	name       string
	cloudsYAML []byte
	user       *rig.Client
}

func onLab(t *testing.T) *labStack {
	s := &labStack{name: fmt.Sprintf("tofu%08x", rand.Uint32()), cloudsYAML: rig.LabProject(t).CloudsYAML}
	s.workspace = newWorkspace(t, "vpn", fmt.Sprintf("stack = %q\ncloud = \"lab\"", s.name))
	s.user = rig.NewClient(t, s.cloudsYAML, "lab", http.DefaultTransport)
	t.Cleanup(func() {
		if t.Failed() {
			s.connect(nil)
			_, _ = s.try("destroy", "-auto-approve")
		}
	})
	return s
}

// connect puts a new line between the provider and the lab.
func (s *labStack) connect(inject func(wire.Call) wire.Fault) *wire.Line {
	line := &wire.Line{Next: http.DefaultTransport, Inject: inject}
	s.env = []string{"OS_CLIENT_CONFIG_FILE=" + rig.Proxy(s.t, line, s.cloudsYAML)}
	return line
}

func (s *labStack) held() rig.State {
	var state rig.State
	for _, path := range []string{"networks", "subnets", "routers", "ports", "subnetpools", "servers/detail?name=" + s.name} {
		state = append(state, s.user.List(path)...)
	}
	// Nova lists a deleted server for a moment longer.
	return slices.DeleteFunc(state, func(r wire.Record) bool {
		return !strings.Contains(fmt.Sprint(r.Fields), s.name) || r.Fields["status"] == "DELETED"
	})
}

// wantWhole checks for one of everything, and for a route to the address of the server's port.
func (s *labStack) wantWhole() {
	s.t.Helper()
	state, counts := s.held(), map[string]int{}
	for _, record := range state {
		counts[record.Kind]++
	}
	if got, want := fmt.Sprint(counts), "map[network:1 port:2 router:1 server:1 subnet:1]"; got != want {
		s.t.Fatalf("the lab has %s, want %s", got, want)
	}
	port := state.Marked("port/vpn")[0]
	equal(s.t, "the port's server", port.Fields["device_id"], state.Kind("server")[0].ID)
	equal(s.t, "the routes", state.Kind("router")[0].Fields["routes"], fmt.Sprintf("[map[destination:10.3.4.0/24 nexthop:%s]]", firstAddress(port)))
}

func (s *labStack) destroyClean() {
	s.t.Helper()
	s.destroy()
	equal(s.t, "what destroy left", idsOf(s.held()), []string{})
}

// sideBySide runs subtests several at a time, as each mostly waits.
func sideBySide(t *testing.T, most int, tests map[string]func(*testing.T)) {
	var running errgroup.Group
	running.SetLimit(most)
	for name, test := range tests {
		running.Go(func() error {
			t.Run(name, test)
			return nil
		})
	}
	_ = running.Wait()
}

// delaySubnet holds back the subnet of the vpn example, and nothing else.
func (w *workspace) delaySubnet(seconds int) {
	w.write("delay.tf", fmt.Sprintf(`resource "terraform_data" "delay" {
		input = berth_network.lan.id
		provisioner "local-exec" {
			command = "sleep %d"
		}
	}`, seconds))
	w.write("override.tf", block("subnet", "lan", "network_id = terraform_data.delay.output"))
}

func TestLabAppliesInOneRun(t *testing.T) {
	t.Parallel()
	runs := map[string]func(*testing.T){}
	for i := range 10 {
		for _, delayed := range []bool{false, true} {
			if !thorough() && (i > 0 || !delayed) {
				continue
			}
			runs[fmt.Sprint("delayed=", delayed, " ", i)] = func(t *testing.T) {
				s := onLab(t)
				s.connect(nil)
				if delayed {
					s.delaySubnet(8)
				}
				s.apply()
				s.wantWhole()
				s.destroyClean()
			}
		}
	}
	sideBySide(t, 4, runs)
}

func TestLabReadsLittle(t *testing.T) {
	s := onLab(t)
	s.wantFewReads(func() *wire.Line { return s.connect(nil) })
	equal(t, "what destroy left", idsOf(s.held()), []string{})
}

// The key and tag of a router's interface hold a hash of its subnet's ID, and a route's tag one of its next hop.
var interfaceHash = regexp.MustCompile(`(/interface/|/ports/ID/tags/berth1\.STACK\.|/tags/b[ir]1\.STACK\.)\w+`)

// nameOf returns what a write is called in every run.
func (s *labStack) nameOf(write wire.Call) string {
	return interfaceHash.ReplaceAllString(strings.ReplaceAll(write.Name, s.name, "STACK"), "${1}HASH")
}

// TestLabLosesItsStateAndIsKilled applies without a fault, again without the state, and then with a kill at each write in turn.
func TestLabLosesItsStateAndIsKilled(t *testing.T) {
	t.Parallel()
	clean := onLab(t)
	line := clean.connect(nil)
	clean.apply()
	writes := line.Writes()
	clean.loseState()
	clean.recovering()
	line = clean.connect(nil)
	clean.apply()
	equal(t, "the writes of an apply without the state", line.Writes(), []wire.Call{})
	clean.wantWhole()
	clean.destroyClean()

	points, seen := map[string]func(*testing.T){}, map[string]int{}
	for _, write := range writes {
		name := clean.nameOf(write)
		seen[name]++
		// How often the lease is renewed, or given up and taken again, depends on the run's speed.
		if nth := seen[name]; (nth == 1 || !strings.Contains(name, "subnetpools")) && (thorough() || name == "POST /v2.0/ports port/vpn") {
			points[fmt.Sprint(name, " ", nth)] = func(t *testing.T) { killAt(t, name, nth) }
		}
	}
	if len(points) == 0 {
		t.Fatalf("there is no write to kill at among %v", seen)
	}
	sideBySide(t, 4, points)
}

func killAt(t *testing.T, write string, nth int) {
	s := onLab(t)
	line := s.connect(func(call wire.Call) wire.Fault {
		if s.nameOf(call) == write {
			if nth--; nth == 0 {
				return wire.KilledAfter
			}
		}
		return wire.NoFault
	})
	// A run that is fast enough never renews its lease.
	if output := s.applyUntilKilled(line); !line.Dead() && !strings.HasPrefix(write, "PUT /v2.0/subnetpools") {
		t.Errorf("the run never made that write:\n%s", output)
	}
	s.connect(nil)
	s.apply()
	s.wantWhole()
	s.destroyClean()
}

//go:build e2e

package lab

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/examples"
	"github.com/berth/berth/test/rig"
)

// exampleChecks holds what each OpenStack example promises once it is applied.
var exampleChecks = map[string]func(*stack){
	"control-plane": checkControlPlane,
	"database":      func(s *stack) { s.checkDatabase("volume/data", "server/db") },
	"fleet":         func(s *stack) { s.wantCounts(map[string]int{"server": fleetSize(), "floatingip": fleetSize()}) },
	"pool":          func(s *stack) { s.wantCounts(map[string]int{"server": 2, "trunk": 2}) },
	"vpn":           checkVPN,
}

// fleetSize is that of fleet.yaml under make lab-sweep. CI has no time for twenty servers.
func fleetSize() int {
	if thorough() {
		return 20
	}
	return 3
}

// eachExample runs a test for every OpenStack example of the folder, on a stack whose project has what the example expects.
func eachExample(t *testing.T, folder fs.FS, test func(s *stack, name, manifest string)) {
	files, err := fs.Glob(folder, "*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("there are no examples: %v", err)
	}
	for _, file := range files {
		manifest, err := fs.ReadFile(folder, file)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(file, ".yaml")
		// Only the OVN lab has Cinder.
		if !strings.Contains(string(manifest), "\nspec:\n  aws:\n") && (name != "database" || rig.Lab(t) == rig.OVNLab) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				p := newProject(t)
				if name == "pool" {
					network := providerNetwork(t, p.user)
					approvedPort(t, p.user, network)
					approvedPort(t, p.user, network)
				}
				test(p.newStack(), name, strings.Replace(string(manifest), "replicas: 20", fmt.Sprint("replicas: ", fleetSize()), 1))
			})
		}
	}
}

func TestExamples(t *testing.T) {
	t.Parallel()
	eachExample(t, examples.Files, func(s *stack, name, manifest string) {
		check := exampleChecks[name]
		if check == nil {
			s.t.Fatal("the example has no entry in exampleChecks")
		}
		s.apply(manifest)
		check(s)
		s.run(manifest, "plan", "--detailed-exitcode")
		s.destroyClean("--include-retained")
	})
}

// The Makefile builds the released version from the history, with its examples beside it.
func TestZedStacksOfTheReleasedVersion(t *testing.T) {
	t.Parallel()
	rig.NeedLab(t, rig.ZedLab)
	released, err := filepath.Abs("../../bin/released")
	if _, missing := os.Stat(released); err != nil || missing != nil {
		t.Fatal("run make bin/released/berth first: ", err, missing)
	}
	eachExample(t, os.DirFS(filepath.Join(released, "examples")), func(s *stack, _, manifest string) {
		s.binary = filepath.Join(released, "berth")
		s.apply(manifest)
		s.binary = binary
		s.wantQuiet(manifest)
		s.destroyClean("--include-retained")
	})
}

func (s *stack) wantCounts(want map[string]int) {
	s.t.Helper()
	state := s.state()
	for kind, count := range want {
		rig.Equal(s.t, "the number of "+kind+"s", len(state.Kind(kind)), count)
	}
}

// members returns the addresses behind the project's balancers, in order.
func (p *project) members() (addresses []string) {
	for _, pool := range p.user.List("lbaas/pools") {
		for _, member := range p.user.List("lbaas/pools/" + pool.ID + "/members") {
			addresses = append(addresses, member.Fields["address"].(string))
		}
	}
	return slices.Sorted(slices.Values(addresses))
}

// udpEcho stands in for WireGuard. It replies by the guest's own routes, as WireGuard would.
const udpEcho = `import socket
s = socket.socket(type=socket.SOCK_DGRAM)
s.bind(("", 51820))
while True: s.sendto(*s.recvfrom(1024))`

func checkVPN(s *stack) {
	s.wantRouteToWAN()
	if rig.Lab(s.t) != rig.OVNLab {
		return
	}
	state := s.state()
	server, public := s.guest(state, "server/vpn"), s.publicAddress(state, "server/vpn/port/wan/ip")
	// An answer proves nothing until both ports have their routes.
	settles(s.t, "the number of DHCP leases", "2", func() string { return server.run(s.t, "ls /run | grep -c ^lease || true") })
	server.run(s.t, "setsid -f python3 -c '%s' >/dev/null 2>&1", udpEcho)
	settles(s.t, "the public address's answer", "hello", func() string { return exchange(public+":51820", "hello") })
}

func checkControlPlane(s *stack) {
	rig.Equal(s.t, "the number of members", len(s.members()), 3)
	if rig.Lab(s.t) != rig.OVNLab {
		return
	}
	var names []string
	state := s.state()
	for _, server := range state.Kind("server") {
		g := s.guest(state, rig.KeyOf(server))
		g.run(s.t, "%s", webServer(6443, g.name))
		names = append(names, g.name)
	}
	front := fmt.Sprint(state.Kind("floatingip")[0].Fields["floating_ip_address"], ":6443")
	settles(s.t, "who answers", slices.Sorted(slices.Values(names)), func() []string { return answers(front) })
}

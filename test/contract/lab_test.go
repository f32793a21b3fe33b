//go:build e2e

package contract

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

// runAlone gives the test the lab.
func runAlone(t *testing.T, test func(*session)) {
	release := openstack.Release(rig.Lab(t))
	if !isFor(t, release) {
		t.Fatalf("this test is not for the %s lab; leave it out with -skip", release)
	}
	s := newSession(t, release, http.DefaultTransport, rig.LabCloudsYAML(t))
	s.installedRoutes = func(routerID string) (routes []string) {
		for line := range strings.Lines(rig.OnLab(t, "", "tool", "ovn-nbctl", "lr-route-list", "neutron-"+routerID)) {
			if fields := strings.Fields(line); slices.Contains(fields, "dst-ip") {
				routes = append(routes, fields[0]+" via "+fields[1])
			}
		}
		return slices.Sorted(slices.Values(routes))
	}
	test(s)
}

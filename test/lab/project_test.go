//go:build e2e

package lab

import (
	"net/http"
	"slices"
	"testing"

	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// project is one test's project. All that it holds is that test's doing, so even a leak without a mark shows.
type project struct {
	t          *testing.T
	cloudsYAML []byte
	user       *rig.Client
	id, userID string
	// login is the name of both the project and its user.
	login string
}

func newProject(t *testing.T) *project {
	made := rig.LabProject(t)
	return &project{t: t, cloudsYAML: made.CloudsYAML, id: made.ID, userID: made.UserID, login: made.Name, user: rig.NewClient(t, made.CloudsYAML, "lab", http.DefaultTransport)}
}

// client logs in to one of the clouds that the lab comes with.
func client(t *testing.T, cloud string) *rig.Client {
	return rig.NewClient(t, rig.LabCloudsYAML(t), cloud, http.DefaultTransport)
}

// contents leaves out what Neutron makes by itself: the default group, and the metadata port of each OVN network.
// It also leaves out a server that Nova has deleted, and lists for a moment longer.
func (p *project) contents() rig.State {
	var state rig.State
	for _, path := range []string{"networks", "subnets", "routers", "security-groups", "ports", "trunks", "floatingips", "subnetpools", "lbaas/loadbalancers"} {
		state = append(state, p.user.List(path+"?project_id="+p.id)...)
	}
	state = slices.Concat(state, p.user.List("servers/detail"), p.user.List("os-server-groups"))
	if rig.Lab(p.t) == rig.OVNLab {
		state = append(state, p.user.List("volumes/detail")...)
	}
	return slices.DeleteFunc(state, func(r wire.Record) bool {
		return r.Kind == "security_group" && r.Fields["name"] == "default" || r.Fields["device_owner"] == "network:distributed" || r.Fields["status"] == "DELETED"
	})
}

// openstack runs the lab's own client as the project's user, and returns the ID of what it made.
func (p *project) openstack(stdin string, args ...string) string {
	p.t.Helper()
	return rig.OnLab(p.t, stdin, slices.Concat(
		[]string{"tool", "openstack", "--os-username", p.login, "--os-project-name", p.login}, args, []string{"-f", "value", "-c", "id"})...)
}

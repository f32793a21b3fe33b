//go:build e2e

package lab

import (
	"net/http"
	"slices"
	"testing"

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

func (p *project) contents() rig.State { return p.user.Contents(p.id) }

// openstack runs the lab's own client as the project's user, and returns the ID of what it made.
func (p *project) openstack(stdin string, args ...string) string {
	p.t.Helper()
	return rig.OnLab(p.t, stdin, slices.Concat(
		[]string{"tool", "openstack", "--os-username", p.login, "--os-project-name", p.login}, args, []string{"-f", "value", "-c", "id"})...)
}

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
	return p.tool(stdin, slices.Concat([]string{"openstack"}, args, []string{"-f", "value", "-c", "id"})...)
}

// tool runs a program of the lab with the project's clouds.yaml, since Zed's client lets no flag override the user in that file.
func (p *project) tool(stdin string, command ...string) string {
	p.t.Helper()
	const withClouds = `file=$(mktemp --suffix .yaml) && trap 'rm "$file"' EXIT && printf %s "$0" >"$file" && OS_CLIENT_CONFIG_FILE=$file "$@"`
	return rig.OnLab(p.t, stdin, append([]string{"tool", "sh", "-c", withClouds, string(p.cloudsYAML)}, command...)...)
}

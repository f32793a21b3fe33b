package rig

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/projects"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/roles"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/users"
)

// The labs, as hack/lab/lab names them.
const (
	OVNLab = "ovn"
	ZedLab = "zed"
)

// Lab returns the lab that the test runs on.
func Lab(t T) string {
	t.Helper()
	lab := os.Getenv("BERTH_LAB")
	if lab != OVNLab && lab != ZedLab {
		t.Fatalf("BERTH_LAB is %q; run this under hack/lab/lab ovn|zed run, as make e2e does", lab)
	}
	return lab
}

// NeedLab fails a test that is run on the other lab. The Makefile picks such tests by their names.
func NeedLab(t T, lab string) {
	t.Helper()
	if Lab(t) != lab {
		t.Fatalf("this test needs the %s lab", lab)
	}
}

// LabCloudsYAML returns the credentials of the running lab, and refuses those of any other cloud.
func LabCloudsYAML(t T) []byte {
	t.Helper()
	data, err := os.ReadFile(os.Getenv("OS_CLIENT_CONFIG_FILE"))
	if err != nil {
		t.Fatalf("this needs a lab, which make e2e starts: %v", err)
	}
	if bytes.Count(data, []byte("auth_url:")) != bytes.Count(data, []byte("auth_url: http://127.0.0.1:")) {
		t.Fatalf("refusing to test against a cloud that is not the lab")
	}
	return data
}

// Project is a project on the lab, and a member of it. Both have the same name.
type Project struct {
	Name, ID, UserID string
	// CloudsYAML is the lab's, with the cloud "lab" leading to this project.
	CloudsYAML []byte
}

// LabProject makes an empty project. It lasts as long as the lab's data.
func LabProject(t T) Project {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("making a project: %v", err)
		}
	}
	ctx, original, name := context.Background(), LabCloudsYAML(t), fmt.Sprintf("test-%08x", rand.Uint32())
	admin, endpoints, _, err := clouds.Parse(clouds.WithCloudsYAML(bytes.NewReader(original)), clouds.WithCloudName("lab-admin"))
	must(err)
	provider, err := openstack.AuthenticatedClient(ctx, admin)
	must(err)
	keystone, err := openstack.NewIdentityV3(provider, endpoints)
	must(err)
	project, err := projects.Create(ctx, keystone, projects.CreateOpts{Name: name, DomainID: "default"}).Extract()
	must(err)
	// All of the lab's users have one password.
	user, err := users.Create(ctx, keystone, users.CreateOpts{Name: name, DomainID: "default", Password: admin.Password}).Extract()
	must(err)
	page, err := roles.List(keystone, nil).AllPages(ctx)
	must(err)
	all, err := roles.ExtractRoles(page)
	must(err)
	for _, role := range all {
		if role.Name == "member" || role.Name == "load-balancer_member" {
			must(roles.Assign(ctx, keystone, role.ID, roles.AssignOpts{UserID: user.ID, ProjectID: project.ID}).ExtractErr())
		}
	}
	return Project{Name: name, ID: project.ID, UserID: user.ID, CloudsYAML: bytes.ReplaceAll(original, []byte("name: demo\n"), []byte("name: "+name+"\n"))}
}

// OnLab runs a verb of hack/lab/lab, such as tool or guest, on the test's lab, and returns its output.
func OnLab(t T, stdin string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command(os.Getenv("BERTH_LAB_COMMAND"), append([]string{Lab(t)}, args...)...)
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("lab %v: %v\n%s%s", args, err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

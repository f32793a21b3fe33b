//go:build e2e

package lab

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/test/rig"
)

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !happened(); time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func remove(t *testing.T, c *rig.Client, path, id string) {
	t.Helper()
	eventually(t, path+"/"+id+" to go", func() bool {
		_, err := c.Try(http.MethodDelete, path+"/"+id, "")
		return err != nil && strings.Contains(err.Error(), "got 404")
	})
}

// openstack runs the real client as the lab's user, and returns the ID of what it made.
func openstack(t *testing.T, args ...string) string {
	t.Helper()
	rig.LabCloudsYAML(t) // The client reads the same file, which must be the lab's.
	output, err := exec.Command("openstack", append(append([]string{"--os-cloud", "lab"}, args...), "-f", "value", "-c", "id")...).Output()
	if err != nil {
		t.Fatalf("openstack %v: %v", args, err)
	}
	return strings.TrimSpace(string(output))
}

// providerNetwork makes a network that belongs to no stack.
func providerNetwork(t *testing.T, c *rig.Client) (name, id string) {
	name = "provider-" + strings.ToLower(t.Name()) + fmt.Sprint(time.Now().UnixNano())
	id = fixture(t, c, "networks", `{"network": {"name": %q}}`, name)
	c.Create("subnets", `{"subnet": {"network_id": %q, "cidr": "10.50.0.0/24", "ip_version": 4}}`, id)
	return name, id
}

func approvedPort(t *testing.T, c *rig.Client, network string) string {
	id := fixture(t, c, "ports", `{"port": {"network_id": %q, "name": "prepared", "description": "by the network team"}}`, network)
	c.Do(http.MethodPut, "ports/"+id+"/tags/approved", "")
	return id
}

//go:build e2e

package lab

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/test/rig"
)

// patience suits a lab on a busy machine.
const patience = 3 * time.Minute

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(time.Second) {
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

// fixture makes a resource by hand, and deletes it when the test ends.
func fixture(t *testing.T, c *rig.Client, path, body string, args ...any) string {
	t.Helper()
	id := c.Create(path, body, args...)
	t.Cleanup(func() { remove(t, c, path, id) })
	return id
}

// providerNetwork makes the network that pool.yaml expects, which belongs to no stack.
func providerNetwork(t *testing.T, c *rig.Client) string {
	id := fixture(t, c, "networks", `{"network": {"name": "provider"}}`)
	c.Create("subnets", `{"subnet": {"network_id": %q, "cidr": "10.50.0.0/24", "ip_version": 4}}`, id)
	return id
}

func approvedPort(t *testing.T, c *rig.Client, network string) string {
	id := fixture(t, c, "ports", `{"port": {"network_id": %q, "name": "prepared", "description": "by the network team"}}`, network)
	c.Do(http.MethodPut, "ports/"+id+"/tags/approved", "")
	return id
}

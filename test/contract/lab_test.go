//go:build e2e

package contract

import (
	"net/http"
	"os"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
)

// runAlone gives the test the lab.
func runAlone(t *testing.T, test func(*session)) {
	path := os.Getenv("OS_CLIENT_CONFIG_FILE")
	if path == "" {
		t.Fatal(`OS_CLIENT_CONFIG_FILE is not set: start the lab, then run eval "$(hack/lab/openstack-lab env)"`)
	}
	test(newSession(t, http.DefaultTransport, func() []clouds.ParseOption {
		return []clouds.ParseOption{clouds.WithLocations(path)}
	}))
}

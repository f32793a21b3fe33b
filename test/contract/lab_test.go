//go:build e2e

package contract

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"

	"github.com/berth/berth/test/rig"
)

// runAlone gives the test the lab.
func runAlone(t *testing.T, test func(*session)) {
	cloudsYAML := rig.LabCloudsYAML(t)
	test(newSession(t, http.DefaultTransport, func() []clouds.ParseOption {
		return []clouds.ParseOption{clouds.WithCloudsYAML(bytes.NewReader(cloudsYAML))}
	}))
}

//go:build !e2e

package contract

import (
	"bytes"
	"testing"
	"testing/synctest"

	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"

	"github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
)

// runAlone gives the test a sandbox of its own, set up as the lab is, on virtual time.
func runAlone(t *testing.T, test func(*session)) {
	synctest.Test(t, func(t *testing.T) {
		cloud := openstack.New(openstack.Options{Bare: true, NoDHCPPorts: true})
		test(newSession(t, wire.Direct(cloud), func() []clouds.ParseOption {
			return []clouds.ParseOption{clouds.WithCloudsYAML(bytes.NewReader(cloud.CloudsYAML("http://127.0.0.1")))}
		}))
	})
}

//go:build !e2e

package contract

import (
	"testing"
	"testing/synctest"

	"github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
)

// runAlone gives the test a sandbox of each release that it is for, set up as that lab is, on virtual time.
func runAlone(t *testing.T, test func(*session)) {
	for _, options := range []openstack.Options{
		{Release: openstack.OVN, Bare: true},
		{Release: openstack.Zed, Bare: true, NoDHCPPorts: true, MissingExtensions: []string{"dns-integration", "qos"}},
	} {
		if !isFor(t, options.Release) {
			continue
		}
		t.Run(string(options.Release), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cloud := openstack.New(options)
				s := newSession(t, options.Release, wire.Direct(cloud), cloud.CloudsYAML("http://127.0.0.1"))
				s.installedRoutes = cloud.InstalledRoutes
				test(s)
			})
		})
	}
}

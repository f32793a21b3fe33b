package sandbox

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/berth/berth/internal/sandbox/openstack"
)

// providers adds amphora beside ovn, as most such clouds do, so that every option of a balancer can be tried.
var providers = map[openstack.Release][]string{openstack.OVN: {"ovn", "amphora"}}

// OpenStack returns the folder's OpenStack. It fails if the stored state cannot be used.
func (s Sandbox) OpenStack() (http.Handler, error) {
	return s.open(openStackFile,
		// The store answers one request at a time, so none can overlap a slow one.
		func() simulation {
			return openstack.New(openstack.Options{RouteWriteTime: -1, Providers: providers[openstack.OVN]})
		},
		func(r *http.Request, _ []byte) bool { return r.Method != http.MethodGet && r.Method != http.MethodHead })
}

// ResetTo is Reset, after which the OpenStack is of the named release.
func (s Sandbox) ResetTo(release string) error {
	options := openstack.Options{Release: openstack.Release(release), Providers: providers[openstack.Release(release)]}
	if !slices.Contains(openstack.Releases, options.Release) {
		return fmt.Errorf("the sandbox has no OpenStack %q; choose %s or %s", release, openstack.OVN, openstack.Zed)
	}
	return s.locked(func() error {
		if err := s.removeClouds(); err != nil {
			return err
		}
		return (&store{path: s.path(openStackFile), cloud: openstack.New(options)}).save()
	})
}

// CloudsYAML returns the credentials of the OpenStack that answers at baseURL.
func CloudsYAML(baseURL string) []byte { return openstack.New(openstack.Options{}).CloudsYAML(baseURL) }

// CloudEntry returns the entry of CloudsYAML that stands in for the cloud with that name.
func CloudEntry(name string) string {
	if name == "lab-other" || name == "lab-admin" {
		return name
	}
	return "lab"
}

package openstack

import "cmp"

// Release is the kind of cloud that the sandbox imitates. Each has a lab of the same name in hack/lab.
type Release string

const (
	// OVN is OpenStack 2025.1 with ML2/OVN and Octavia's ovn provider.
	OVN Release = "ovn"
	// Zed is OpenStack Zed with Neutron's agents and Octavia's amphora provider.
	Zed Release = "zed"
)

// Releases are all that the sandbox knows, the default first.
var Releases = []Release{OVN, Zed}

func (o *Options) release() Release { return cmp.Or(o.Release, OVN) }

func (o *Options) isOVN() bool { return o.release() == OVN }

func (o *Options) maxMicroversion() int {
	if o.isOVN() {
		return cmp.Or(o.MaxMicroversion, 100)
	}
	return cmp.Or(o.MaxMicroversion, 93)
}

// providers are Octavia's, the default first.
func (o *Options) providers() []string {
	switch {
	case len(o.Providers) > 0:
		return o.Providers
	case o.isOVN():
		return []string{"ovn"}
	}
	return []string{"amphora", "octavia"}
}

// mtu is what Geneve or VXLAN leaves of 1500 bytes.
func (o *Options) mtu() int {
	if o.isOVN() {
		return 1442
	}
	return 1450
}

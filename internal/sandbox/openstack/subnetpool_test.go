package openstack_test

import (
	"testing"

	"github.com/berth/berth/internal/sandbox/openstack"
)

func TestASubnetPoolKeepsAChangedLength(t *testing.T) {
	play(t, openstack.Options{}, func(s scene) {
		pool := s.make(neutron+"subnetpools", "subnetpool", `"name": "ranges", "prefixes": ["10.8.0.0/16"], "default_prefixlen": 24`)
		path := neutron + "subnetpools/" + pool
		s.says(s.expect(200, "PUT", path, `{"subnetpool": {"default_prefixlen": 26}}`), `"default_prefixlen":26`, true)
		s.says(s.expect(200, "GET", path, ""), `"default_prefixlen":"26"`, true)
		network := s.make(neutron+"networks", "network", `"name": "lan"`)
		subnet := s.make(neutron+"subnets", "subnet", `"network_id": %q, "ip_version": 4, "subnetpool_id": %q`, network, pool)
		s.want("subnet", subnet, "cidr", "10.8.0.0/26")
	})
}

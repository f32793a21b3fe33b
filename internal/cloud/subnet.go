package cloud

import (
	"net/netip"

	"github.com/berth/berth/api/v1alpha1"
)

// TypeSubnetPool is a Neutron subnet pool or an IPAM pool. It is only ever selected.
const TypeSubnetPool Type = "subnet pool"

// RangeOf returns a subnet's range. One that a pool is to choose is not valid, but its Addr tells the family.
func RangeOf(subnet v1alpha1.Subnet) netip.Prefix {
	cidr, _ := netip.ParsePrefix(subnet.CIDR)
	switch {
	case subnet.CIDR != "" || subnet.SubnetPool == nil:
		return cidr
	case subnet.Family == v1alpha1.IPv6:
		return netip.PrefixFrom(netip.IPv6Unspecified(), -1)
	}
	return netip.PrefixFrom(netip.IPv4Unspecified(), -1)
}

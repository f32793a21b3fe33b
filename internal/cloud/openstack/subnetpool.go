package openstack

import (
	"net/netip"
	"slices"
	"strconv"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() {
	register(&kind{TypeInfo: cloud.TypeInfo{Type: cloud.TypeSubnetPool}, collection: subnetPools, referenced: true})
}

var subnetPools = collection{
	feature: extension("subnet_allocation"), path: "subnetpools", one: "subnetpool", many: "subnetpools",
	record: func() record { return new(subnetPoolRecord) },
}

const (
	fieldSubnetPool   = "subnetPool"
	fieldPrefixLength = "prefixLength"
)

type subnetPoolRecord struct {
	standard
	Prefixes  []netip.Prefix
	IsDefault bool `json:"is_default"`
	Version   int  `json:"ip_version"`
	// Neutron gives these as strings, and as numbers in the reply to an update.
	Shortest jsonv1.Number `json:"min_prefixlen"`
	Longest  jsonv1.Number `json:"max_prefixlen"`
}

func (p *subnetPoolRecord) resource(d *Driver) *cloud.Resource {
	p.Shared = p.Shared || p.IsDefault
	return p.describe(d, cloud.TypeSubnetPool)
}

// poolFields say where a subnet's range comes from.
func poolFields(v cloud.View, subnet v1alpha1.Subnet) []cloud.Field {
	if subnet.SubnetPool == nil {
		return nil
	}
	id := cloud.ValueOf(subnet.SubnetPool.ID)
	// The pool of a subnet that exists may no longer be shared with this project.
	if id.IsZero() || v.Live() == nil {
		pool := v.Resolve(cloud.TypeSubnetPool, *subnet.SubnetPool)
		if id = cloud.IDOf(pool); !pool.Placeholder && v.Live() == nil {
			checkPool(v, pool, subnet)
		}
	}
	if v.Live() == nil {
		v.RequestAddress(id.String(), subnet.CIDR != "")
	}
	fields := append(optional(fieldPrefixLength, cloud.Refused, "prefixlen", subnet.PrefixLength), setting(fieldSubnetPool, cloud.Refused, "subnetpool_id", id))
	if subnet.CIDR == "" {
		fields = append(fields, cloud.Field{Name: "family", Value: cloud.ValueOf(cloud.FamilyOf(cloud.RangeOf(subnet).Addr())), Change: cloud.Refused})
	}
	return fields
}

func checkPool(v cloud.View, pool *cloud.Resource, subnet v1alpha1.Subnet) {
	rec, cidr := recordOf[subnetPoolRecord](pool), cloud.RangeOf(subnet)
	length := int(valueOr(subnet.PrefixLength, int32(cidr.Bits())))
	shortest, _ := strconv.Atoi(rec.Shortest.String())
	longest, _ := strconv.Atoi(rec.Longest.String())
	switch {
	case rec.Version != ipVersion(cloud.FamilyOf(cidr.Addr())):
		v.Refuse("%s holds IPv%d ranges; choose another, or give the subnet that family", pool.Ref(), rec.Version)
	case length >= 0 && (length < shortest || length > longest):
		v.Refuse("%s gives ranges from /%d to /%d, not /%d", pool.Ref(), shortest, longest, length)
	case cidr.IsValid() && !slices.ContainsFunc(rec.Prefixes, func(p netip.Prefix) bool { return p.Contains(cidr.Addr()) && p.Bits() <= cidr.Bits() }):
		v.Refuse("%s is outside %s, which has %s; remove cidr to have a range chosen", cidr, pool.Ref(), setOf(rec.Prefixes))
	}
}

// checkPoolAffinity refuses what Neutron does: one family's subnets on a network come from pools, or none does.
func (s specPath) checkPoolAffinity(subnet v1alpha1.Subnet, earlier []v1alpha1.Subnet) {
	for _, other := range earlier {
		if cloud.RangeOf(other).Addr().Is4() == cloud.RangeOf(subnet).Addr().Is4() && (other.SubnetPool == nil) != (subnet.SubnetPool == nil) {
			s.refuse("only one of the subnets %s and %s has a subnetPool, which Neutron refuses; give both the same, or put one on another network", other.Name, subnet.Name)
			return
		}
	}
}

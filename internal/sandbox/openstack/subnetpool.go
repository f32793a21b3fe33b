package openstack

import (
	"net/http"
	"net/netip"
	"slices"
)

func subnetPools() *collection {
	length := field(writable, nil, between(0, 128))
	return &collection{
		kind: "subnetpool", title: "SubnetPool", missing: "Subnet pool %s could not be found.",
		extension: "subnet_allocation",
		fields: standard(schema{
			"name":              field(required|onUpdate, "", isLabel),
			"prefixes":          field(required|onUpdate|unfiltered, none, listOf(isCIDR)),
			"ip_version":        field(readOnly, 4, nil),
			"default_quota":     field(writable, nil, between(0, 1<<30)),
			"default_prefixlen": length,
			"min_prefixlen":     length,
			"max_prefixlen":     length,
			"address_scope_id":  field(writable, nil, nullOr(isUUID)),
			"shared":            field(onCreate|adminWrites, false, isBool),
			"is_default":        field(writable|adminWrites, false, isBool),
			"revision_number":   field(readOnly, 0, nil),
		}),
		public:   isShared,
		creating: createSubnetPool,
		view: func(c *call, stored, shown doc) {
			// Neutron reports the lengths as strings, except in the reply to an update.
			for _, name := range []string{"min_prefixlen", "default_prefixlen", "max_prefixlen"} {
				shown[name] = spell(stored[name])
				if c.request != nil && c.request.Method == http.MethodPut {
					shown[name] = stored.number(name)
				}
			}
		},
	}
}

func createSubnetPool(c *call, d, input doc) {
	if c.options.ForbidSubnetPools && !c.user.admin {
		forbid("create_subnetpool", "")
	}
	if len(d.texts("prefixes")) == 0 {
		refuseAs(http.StatusBadRequest, "EmptySubnetPoolPrefixList", "Illegal subnetpool prefixes: Empty subnet pool prefix list.")
	}
	start := prefix(d.texts("prefixes")[0]).Addr()
	d["ip_version"] = ipVersion(start)
	shortest := map[int]int{4: 8, 6: 64}[ipVersion(start)]
	if input.has("min_prefixlen") {
		shortest = input.number("min_prefixlen")
	}
	for name, length := range map[string]any{"min_prefixlen": shortest, "default_prefixlen": shortest, "max_prefixlen": start.BitLen()} {
		if input.has(name) {
			length = input[name]
		}
		d[name] = spell(length)
	}
}

// allocateRange gives a subnet the range that it names, or else the first free one of its pool.
func (c *call) allocateRange(subnet, input doc) {
	pool := c.find("subnetpool", subnet.text("subnetpool_id"))
	if pool.number("ip_version") != subnet.number("ip_version") {
		invalidInput("Cannot allocate IPv%d subnet from IPv%d subnet pool", subnet.number("ip_version"), pool.number("ip_version"))
	}
	isFree := func(cidr netip.Prefix) bool {
		return !slices.ContainsFunc(keep(c.all("subnet"), having("subnetpool_id", pool.id())), func(other doc) bool { return prefix(other.text("cidr")).Overlaps(cidr) })
	}
	length := pool.number("default_prefixlen")
	if input.has("prefixlen") {
		length = input.number("prefixlen")
	}
	for _, text := range pool.texts("prefixes") {
		whole := prefix(text)
		if named := prefix(input.text("cidr")); whole.Contains(named.Addr()) && isFree(named) {
			return
		}
		for cidr := netip.PrefixFrom(whole.Addr(), length); !input.has("cidr") && length >= whole.Bits() && whole.Contains(cidr.Addr()); {
			if isFree(cidr) {
				subnet["cidr"] = cidr.String()
				return
			}
			_, last := hostRange(cidr)
			if last.Is4() {
				last = last.Next()
			}
			cidr = netip.PrefixFrom(last.Next(), length)
		}
	}
	refuseAs(http.StatusInternalServerError, "SubnetAllocationError", "Failed to allocate subnet: Insufficient prefix space to allocate subnet size /%d.", length)
}

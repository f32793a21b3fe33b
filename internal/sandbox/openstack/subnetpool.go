package openstack

import "net/http"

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
	// Neutron reports the lengths as strings.
	for name, length := range map[string]any{"min_prefixlen": shortest, "default_prefixlen": shortest, "max_prefixlen": start.BitLen()} {
		if input.has(name) {
			length = input[name]
		}
		d[name] = spell(length)
	}
}

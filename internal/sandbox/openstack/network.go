package openstack

import (
	"cmp"
	"slices"
)

func networks() *collection {
	provider := field(onCreate|adminWrites|adminReads, nil, anything).from("provider")
	return &collection{
		kind: "network", title: "Network",
		fields: standard(schema{
			"name":                      nameField,
			"admin_state_up":            adminStateField,
			"status":                    field(readOnly, "ACTIVE", nil),
			"subnets":                   field(unfiltered, none, nil),
			"shared":                    field(writable|adminWrites, false, isBool),
			"router:external":           field(writable|adminWrites, false, isBool),
			"is_default":                field(writable|adminWrites, false, isBool),
			"mtu":                       field(writable, 0, between(0, 65535)).from("net-mtu"),
			"port_security_enabled":     field(writable, true, isBool).from("port-security"),
			"l2_adjacency":              field(unfiltered, true, nil).from("l2_adjacency"),
			"availability_zone_hints":   field(onCreate, none, listOf(isLabel)),
			"dns_domain":                field(writable, "", isLabel).from("dns-integration"),
			"qos_policy_id":             qosPolicyField,
			"provider:network_type":     provider,
			"provider:physical_network": provider,
			"provider:segmentation_id":  provider,
		}),
		public: func(_ *call, d doc) bool { return d.flag("shared") || d.flag("router:external") },
		creating: func(c *call, d, _ doc) {
			c.checkMTU(d)
			d["mtu"] = cmp.Or(d.number("mtu"), c.options.mtu())
		},
		created: addMetadataPort,
		updating: func(c *call, _, changes doc) {
			if c.checkMTU(changes); changes.has("mtu") && changes.number("mtu") == 0 {
				changes["mtu"] = c.options.mtu()
			}
		},
		deleting: deleteNetwork,
		view: func(c *call, stored, shown doc) {
			shown["subnets"] = plain(c.idsWhere("subnet", "network_id", stored.id()))
			shown["l2_adjacency"] = !c.isRouted(stored.id())
		},
	}
}

func (c *call) checkMTU(input doc) {
	if input.number("mtu") > c.options.mtu() {
		invalidInput("Requested MTU is too big, maximum is %d", c.options.mtu())
	}
}

func (c *call) isRouted(networkID string) bool {
	return slices.ContainsFunc(c.where("subnet", "network_id", networkID), lacking("segment_id", ""))
}

// deleteNetwork takes the subnets too, whoever made them.
func deleteNetwork(c *call, network doc) {
	attached := c.where("port", "network_id", network.id())
	if len(keep(attached, isDHCPPort)) < len(attached) {
		conflict("NetworkInUse", "Unable to complete operation on network %s. There are one or more ports still in use on the network.", network.id())
	}
	c.drop(attached...)
	c.drop(c.where("subnet", "network_id", network.id())...)
	c.drop(c.where("segment", "network_id", network.id())...)
}

// UnreachablePhysicalNetwork is the physical network that no compute host is on, as in the lab.
const UnreachablePhysicalNetwork = "physnet2"

func segments() *collection {
	return &collection{
		kind: "segment", title: "Segment", extension: "segment",
		fields: standard(schema{
			"name":             nameField,
			"network_id":       field(required|adminWrites, "", isUUID),
			"network_type":     field(required, "", oneOf("flat", "vlan", "vxlan", "geneve")),
			"physical_network": field(onCreate, nil, nullOr(isLabel)),
			"segmentation_id":  field(onCreate, nil, nullOr(between(1, 1<<24))),
		}),
		creating: func(c *call, d, _ doc) { c.find("network", d.text("network_id")) },
		deleting: func(c *call, d doc) {
			if slices.ContainsFunc(c.where("subnet", "network_id", d.text("network_id")), having("segment_id", d.id())) {
				conflict("SegmentInUse", "Segment '%s' cannot be deleted: The segment is still associated with subnet(s).", d.id())
			}
		},
	}
}

func (c *call) hostReaches(subnet doc) bool {
	return c.get("segment", subnet.text("segment_id")).text("physical_network") != UnreachablePhysicalNetwork
}

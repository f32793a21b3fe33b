package openstack

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
)

func securityGroups() *collection {
	return &collection{
		kind: "security_group", title: "SecurityGroup", missing: "Security group %s does not exist",
		extension: "security-group",
		fields: standard(schema{
			"name":                 nameField,
			"stateful":             field(writable, true, isBool).from("stateful-security-group"),
			"shared":               field(readOnly, false, nil),
			"security_group_rules": field(unfiltered, none, nil),
		}),
		public: isShared,
		creating: func(c *call, d, _ doc) {
			if strings.EqualFold(d.text("name"), "default") && c.count("security_group", "named", d.project()+"default") > 0 {
				conflict("SecurityGroupDefaultAlreadyExists", "Default security group already exists.")
			}
		},
		created: func(c *call, d, _ doc) {
			for _, family := range []string{"IPv4", "IPv6"} {
				rule := doc{"security_group_id": d.id(), "project_id": d.project(), "ethertype": family, "description": nil}
				c.create("security_group_rule", rule.with(doc{"direction": "egress"}))
				if d.text("name") == "default" {
					c.create("security_group_rule", rule.with(doc{"direction": "ingress", "remote_group_id": d.id()}))
				}
			}
			c.set(d, doc{"revision_number": 1})
		},
		updating: func(_ *call, old, changes doc) {
			if old.text("name") == "default" && changes.has("name") {
				conflict("SecurityGroupCannotUpdateDefault", "Updating default security group not allowed.")
			}
		},
		deleting: deleteSecurityGroup,
		view: func(c *call, stored, shown doc) {
			shown["security_group_rules"] = plain(collect(c.where("security_group_rule", "security_group_id", stored.id()), c.describe))
		},
	}
}

// deleteSecurityGroup also takes the rules of other groups that refer to this one.
func deleteSecurityGroup(c *call, group doc) {
	if c.count("port", "security_group_id", group.id()) > 0 {
		conflict("SecurityGroupInUse", "Security Group %s in use.", group.id())
	}
	if group.text("name") == "default" && !c.user.admin {
		conflict("SecurityGroupCannotRemoveDefault", "Insufficient rights for removing default security group.")
	}
	c.drop(c.where("security_group_rule", "security_group_id", group.id())...)
	c.drop(c.where("security_group_rule", "remote_group_id", group.id())...)
}

var protocolNumbers = map[string]string{
	"ah": "51", "dccp": "33", "egp": "8", "esp": "50", "gre": "47", "hopopt": "0", "icmp": "1", "igmp": "2",
	"ip": "0", "ipip": "4", "ipv6-encap": "41", "ipv6-frag": "44", "ipv6-icmp": "58", "icmpv6": "58",
	"ipv6-nonxt": "59", "ipv6-opts": "60", "ipv6-route": "43", "ospf": "89", "pgm": "113", "rsvp": "46",
	"sctp": "132", "tcp": "6", "udp": "17", "udplite": "136", "vrrp": "112",
}

func securityGroupRules() *collection {
	portField := field(onCreate, nil, nullOr(between(0, 65535)))
	return &collection{
		kind: "security_group_rule", title: "SecurityGroupRule", missing: "Security group rule %s does not exist",
		extension: "security-group",
		fields: standard(schema{
			"security_group_id":       field(required, "", isLabel),
			"direction":               field(required, "", oneOf("ingress", "egress")),
			"ethertype":               field(onCreate, "IPv4", oneOf("IPv4", "IPv6")),
			"protocol":                field(onCreate, nil, anything),
			"port_range_min":          portField,
			"port_range_max":          portField,
			"remote_ip_prefix":        field(onCreate, nil, nullOr(isAddressOrCIDR)),
			"remote_group_id":         field(onCreate, nil, nullOr(isLabel)),
			"remote_address_group_id": field(readOnly, nil, nil),
			"description":             field(onCreate, "", isLabel),
			"revision_number":         field(readOnly, 0, nil),
		}),
		public:   func(c *call, d doc) bool { return c.owns(c.get("security_group", d.text("security_group_id"))) },
		creating: createRule,
		deleting: func(c *call, d doc) { c.revise(c.get("security_group", d.text("security_group_id")), nil) },
	}
}

func createRule(c *call, rule, _ doc) {
	group := c.find("security_group", rule.text("security_group_id"))
	isIPv6 := rule.text("ethertype") == "IPv6"
	protocol := strings.ToLower(spell(rule["protocol"]))
	if isIPv6 && (protocol == "icmp" || protocol == "icmpv6") {
		protocol = "ipv6-icmp"
	}
	rule["protocol"] = orNull(protocol)
	checkRulePorts(rule)
	if remote := rule.text("remote_ip_prefix"); remote != "" {
		if ip := address(remote); ip.IsValid() {
			rule["remote_ip_prefix"] = netip.PrefixFrom(ip, ip.BitLen()).String()
		}
		if rule["remote_group_id"] != nil {
			refuseAs(http.StatusBadRequest, "SecurityGroupMultipleRemoteEntites", "Only one of remote_ip_prefix or remote_group_id or remote_address_group_id may be provided.")
		}
		if prefix(rule.text("remote_ip_prefix")).Addr().Is6() != isIPv6 {
			refuseAs(http.StatusBadRequest, "SecurityGroupRuleParameterConflict", "Conflicting value ethertype %s for CIDR %s", rule["ethertype"], remote)
		}
	}
	if remote := rule.text("remote_group_id"); remote != "" {
		c.find("security_group", remote)
	}
	meaning := ruleMeaning(rule)
	for _, other := range c.where("security_group_rule", "security_group_id", group.id()) {
		if ruleMeaning(other) == meaning {
			conflict("SecurityGroupRuleExists", "Security group rule already exists. Rule id is %s.", other.id())
		}
	}
	c.revise(group, nil)
}

func protocolNumber(rule doc) string {
	return cmp.Or(protocolNumbers[rule.text("protocol")], rule.text("protocol"))
}

func checkRulePorts(rule doc) {
	number := protocolNumber(rule)
	low, high := rule.number("port_range_min"), rule.number("port_range_max")
	hasLow, hasHigh := rule["port_range_min"] != nil, rule["port_range_max"] != nil
	invalid := func(class, format string, args ...any) {
		refuseAs(http.StatusBadRequest, "SecurityGroup"+class, format, args...)
	}
	switch {
	case number != "" && between(0, 255)(number) != "":
		invalid("RuleInvalidProtocol", "Security group rule protocol %s not supported.", rule["protocol"])
	case number == "58" && rule.text("ethertype") == "IPv4":
		invalid("EthertypeConflictWithProtocol", "Invalid ethertype IPv4 for protocol %s.", rule["protocol"])
	case !hasLow && !hasHigh:
	case number == "":
		invalid("ProtocolRequiredWithPorts", "Must also specify protocol if port range is given.")
	case number == "1" || number == "58":
		if low > 255 || high > 255 {
			invalid("InvalidIcmpValue", "Invalid value for ICMP type or code. It must be 0 to 255.")
		}
		if !hasLow {
			invalid("MissingIcmpType", "ICMP code (port-range-max) %d is provided but ICMP type (port-range-min) is missing.", high)
		}
	case oneOf("6", "17", "33", "132", "136")(number) != "":
		invalid("InvalidProtocolForPort", "Ports cannot be specified for protocol %s.", rule["protocol"])
	case low == 0 || high < low:
		invalid("InvalidPortRange", "For TCP/UDP protocols, port_range_min must be <= port_range_max")
	case low == 1 && high == 65535:
		// Neutron stores the whole range as no range.
		rule["port_range_min"], rule["port_range_max"] = nil, nil
	}
}

// ruleMeaning is equal for rules that Neutron takes for duplicates.
func ruleMeaning(rule doc) string {
	remote := rule.text("remote_ip_prefix")
	if strings.HasSuffix(remote, "/0") {
		remote = ""
	}
	return fmt.Sprintln(rule["direction"], rule["ethertype"], protocolNumber(rule),
		rule["port_range_min"], rule["port_range_max"], remote, rule["remote_group_id"])
}

package aws

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

type rule struct {
	resource
	ID    string `json:"securityGroupRuleId"`
	Group string `json:"groupId"`
	Owner string `json:"groupOwnerId"`
	traffic
	Description string `json:"description,omitempty"`
}

// traffic is what makes a rule unique in its group.
type traffic struct {
	Egress bool `json:"isEgress"`
	ports
	IPv4       netip.Prefix `json:"cidrIpv4,omitzero"`
	IPv6       netip.Prefix `json:"cidrIpv6,omitzero"`
	PrefixList string       `json:"prefixListId,omitempty"`
	Peer       peerGroup    `json:"referencedGroupInfo,omitzero"`
}

type ports struct {
	Protocol string `json:"ipProtocol"`
	From     int    `json:"fromPort"`
	To       int    `json:"toPort"`
}

type peerGroup struct {
	ID    string `json:"groupId"`
	Owner string `json:"userId"`
}

// permission is the older view of rules: all that share protocol and ports, together.
type permission struct {
	Protocol    string   `json:"ipProtocol"`
	From        *int     `json:"fromPort,omitempty"`
	To          *int     `json:"toPort,omitempty"`
	IPv4        []object `json:"ipRanges"`
	IPv6        []object `json:"ipv6Ranges"`
	PrefixLists []object `json:"prefixListIds"`
	Groups      []object `json:"groups"`
}

var (
	rules = newKind[rule](kindInfo{name: "security-group-rule", prefix: "sgr", parameter: "SecurityGroupRuleId", notFound: "InvalidSecurityGroupRuleId.NotFound"})

	everything = ports{"-1", -1, -1}
	anyIPv4    = netip.MustParsePrefix("0.0.0.0/0")
	anyIPv6    = netip.MustParsePrefix("::/0")
	// protocolNames has the protocols that have ports or types. EC2 reports these by name and all others by number.
	protocolNames = map[string]string{
		"6": "tcp", "17": "udp", "1": "icmp", "58": "icmpv6", "tcp": "tcp", "udp": "udp", "icmp": "icmp", "icmpv6": "icmpv6",
	}
)

func describeRules(c *call) object {
	return rules.describe(c, listing{set: "securityGroupRuleSet", maxResults: 1000, filters: map[string]string{
		"group-id": "groupId", "security-group-rule-id": "securityGroupRuleId",
	}})
}

func (g *securityGroup) rulesFor(c *call, egress bool) []*rule {
	var found []*rule
	for _, id := range g.Rules {
		if r := rules.peek(c, id); r.Egress == egress {
			found = append(found, r)
		}
	}
	return found
}

func (g *securityGroup) permissions(c *call, egress bool) []*permission {
	var all []*permission
	byPorts := map[ports]*permission{}
	for _, r := range g.rulesFor(c, egress) {
		p := byPorts[r.ports]
		if p == nil {
			p = &permission{Protocol: r.Protocol}
			if protocolNames[r.Protocol] != "" {
				p.From, p.To = &r.From, &r.To
			}
			all, byPorts[r.ports] = append(all, p), p
		}
		source := object{}
		if r.Description != "" {
			source["description"] = r.Description
		}
		switch {
		case r.IPv4.IsValid():
			source["cidrIp"], p.IPv4 = r.IPv4, append(p.IPv4, source)
		case r.IPv6.IsValid():
			source["cidrIpv6"], p.IPv6 = r.IPv6, append(p.IPv6, source)
		case r.PrefixList != "":
			source["prefixListId"], p.PrefixLists = r.PrefixList, append(p.PrefixLists, source)
		default:
			source["groupId"], source["userId"], p.Groups = r.Peer.ID, r.Peer.Owner, append(p.Groups, source)
		}
	}
	return all
}

func parsePorts(p *params) ports {
	protocol := strings.ToLower(p.required("IpProtocol"))
	parsed := ports{cmp.Or(protocolNames[protocol], protocol), p.number("FromPort", -1, -1, 65535), p.number("ToPort", -1, -1, 65535)}
	switch parsed.Protocol {
	case "tcp", "udp":
		if parsed.From < 0 || parsed.To < parsed.From {
			refuse("InvalidParameterValue", "Invalid value for portRange. Must specify both from and to ports with TCP/UDP.")
		}
	case "icmp", "icmpv6":
		if parsed.Protocol == "icmp" && (!p.given("FromPort") || !p.given("ToPort")) ||
			max(parsed.From, parsed.To) > 255 || parsed.From == -1 && parsed.To != -1 {
			refuse("InvalidParameterValue", "Invalid value for portRange. Must specify a valid ICMP type and code.")
		}
	default:
		if number, err := strconv.Atoi(protocol); err != nil || number < -1 || number > 255 {
			refuseValue("IpProtocol", protocol)
		}
		parsed.From, parsed.To = -1, -1
	}
	return parsed
}

// requestedRules splits the request's permissions into one rule for each source.
func requestedRules(c *call, egress bool) []*rule {
	var requested []*rule
	for _, p := range c.list("IpPermissions") {
		ports := parsePorts(p)
		add := func(source *params, t traffic) {
			t.Egress, t.ports = egress, ports
			requested = append(requested, &rule{traffic: t, Description: checkedGroupText("rule description", source.text("Description"))})
		}
		for _, source := range p.list("IpRanges") {
			add(source, traffic{IPv4: source.cidr("CidrIp", false)})
		}
		for _, source := range p.list("Ipv6Ranges") {
			add(source, traffic{IPv6: source.cidr("CidrIpv6", true)})
		}
		for _, source := range p.list("PrefixListIds") {
			add(source, traffic{PrefixList: source.required("PrefixListId")})
		}
		for _, source := range p.list("Groups") {
			add(source, traffic{Peer: peerGroup{source.required("GroupId"), source.textOr("UserId", AccountID)}})
		}
	}
	if len(requested) == 0 {
		refuse("MissingParameter", "The request must contain IpPermissions with a source")
	}
	return requested
}

func (g *securityGroup) ruleFor(c *call, t traffic) *rule {
	for _, r := range g.rulesFor(c, t.Egress) {
		if r.traffic == t {
			return rules.edit(c, r.ID)
		}
	}
	return nil
}

func (g *securityGroup) addRule(c *call, r *rule) {
	r.ID, r.Group, r.Owner, r.Created = c.newID("sgr"), g.ID, AccountID, c.now
	g.Rules = append(g.Rules, rules.add(c, r.ID, r).ID)
}

func authorize(egress bool) func(*call) object {
	return func(c *call) object {
		g, requested := securityGroups.requested(c), requestedRules(c, egress)
		for _, r := range requested {
			if r.Peer.ID != "" {
				groupInVPC(c, g.VPC, r.Peer.ID)
			}
			if g.ruleFor(c, r.traffic) != nil {
				refuse("InvalidPermission.Duplicate", "the specified rule already exists")
			}
			checkQuota(len(g.rulesFor(c, egress)), maxRulesPerDirection, "RulesPerSecurityGroupLimitExceeded")
			r.resource = rules.fresh(c)
			g.addRule(c, r)
		}
		return object{"return": true, "securityGroupRuleSet": requested}
	}
}

func (g *securityGroup) existingRule(c *call, t traffic) *rule {
	r := g.ruleFor(c, t)
	if r == nil {
		refuse("InvalidPermission.NotFound", "The specified rule does not exist in this security group.")
	}
	return r
}

func revoke(egress bool) func(*call) object {
	return func(c *call) object {
		g, ids := securityGroups.requested(c), c.texts("SecurityGroupRuleId")
		if c.exactlyOne("SecurityGroupRuleId", "IpPermissions") == "IpPermissions" {
			for _, r := range requestedRules(c, egress) {
				ids = append(ids, g.existingRule(c, r.traffic).ID)
			}
		}
		for _, id := range ids {
			if !slices.Contains(g.Rules, id) || rules.peek(c, id).Egress != egress {
				rules.refuseMissing(id)
			}
			g.Rules = without(g.Rules, id)
			rules.remove(c, id)
		}
		return succeeded()
	}
}

func updateRuleDescriptions(egress bool) func(*call) object {
	return func(c *call) object {
		g := securityGroups.requested(c)
		for _, r := range requestedRules(c, egress) {
			g.existingRule(c, r.traffic).Description = r.Description
		}
		return succeeded()
	}
}

package cloud

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
)

// ProtocolNumbers holds the IP protocols that Neutron knows by name, less those with ports or message types.
var ProtocolNumbers = map[string]string{
	"ah": "51", "dccp": "33", "egp": "8", "esp": "50", "gre": "47", "hopopt": "0", "igmp": "2", "ipip": "4",
	"ipv6-encap": "41", "ipv6-frag": "44", "ipv6-nonxt": "59", "ipv6-opts": "60", "ipv6-route": "43",
	"ospf": "89", "pgm": "113", "rsvp": "46", "udplite": "136", "vrrp": "112",
}

// PlacedRule is a rule and where the spec has it, as in ingress[0] or rules[2].
type PlacedRule struct {
	v1alpha1.Rule
	Path string
}

// RulesOf returns a group's rules of one direction, with and without a name.
func RulesOf(group v1alpha1.SecurityGroupSpec, direction v1alpha1.Direction) (rules []PlacedRule) {
	unnamed := group.Ingress
	if direction == v1alpha1.Egress {
		unnamed = OrZero(group.Egress)
	}
	for i, rule := range unnamed {
		rules = append(rules, PlacedRule{rule, fmt.Sprintf("%s[%d]", strings.ToLower(string(direction)), i)})
	}
	for i, rule := range group.Rules {
		if cmp.Or(rule.Direction, v1alpha1.Ingress) == direction {
			rules = append(rules, PlacedRule{rule.Rule, fmt.Sprintf("rules[%d]", i)})
		}
	}
	return rules
}

// AllRules returns the rules of both directions.
func AllRules(group v1alpha1.SecurityGroupSpec) []PlacedRule {
	return append(RulesOf(group, v1alpha1.Ingress), RulesOf(group, v1alpha1.Egress)...)
}

// PortRange returns the first and last port of a valid rule that has a portRange.
func PortRange(rule v1alpha1.Rule) (first, last int32) {
	if count, _ := fmt.Sscanf(rule.PortRange.String(), "%d-%d", &first, &last); count == 1 {
		last = first
	}
	return first, last
}

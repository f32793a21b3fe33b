package openstack

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// rule is one rule of a security group. For ICMP, Min and Max are the type and the code.
type rule struct {
	ID           string            `json:"id,omitempty"`
	Owner        string            `json:"security_group_id"`
	Direction    string            `json:"direction"`
	Family       v1alpha1.IPFamily `json:"ethertype"`
	Protocol     string            `json:"protocol,omitempty"`
	Min          *int32            `json:"port_range_min,omitempty"`
	Max          *int32            `json:"port_range_max,omitempty"`
	CIDR         string            `json:"remote_ip_prefix,omitempty"`
	Group        string            `json:"remote_group_id,omitempty"`
	AddressGroup string            `json:"remote_address_group_id,omitempty"`
	Description  string            `json:"description,omitempty"`
	// unknown is set while only an apply will tell the Group.
	unknown bool
}

func (r *rule) resource(*Driver) *cloud.Resource { return &cloud.Resource{ID: r.ID} }

const (
	icmp   = "icmp"
	icmpV6 = "ipv6-icmp"
)

// protocolSpellings gives one spelling for each protocol with ports or message types. The others go by number.
var protocolSpellings = map[string]string{"1": icmp, "6": "tcp", "17": "udp", "58": icmpV6, "icmpv6": icmpV6, "132": "sctp", "any": ""}

// canonical folds the spellings that Neutron takes for one rule.
func (r rule) canonical() rule {
	r.Protocol = strings.ToLower(r.Protocol)
	r.Protocol = cmp.Or(cloud.ProtocolNumbers[r.Protocol], r.Protocol)
	if spelling, known := protocolSpellings[r.Protocol]; known {
		r.Protocol = spelling
	}
	if r.Protocol == icmp && r.Family == v1alpha1.IPv6 {
		r.Protocol = icmpV6
	}
	if cloud.OrZero(r.Min) == 1 && cloud.OrZero(r.Max) == 65535 {
		r.Min, r.Max = nil, nil
	}
	cidr := parseRange(r.CIDR).Masked()
	if r.CIDR = ""; cidr.Bits() > 0 {
		r.CIDR = cidr.String()
	}
	return r
}

func (r rule) isICMP() bool { return r.Protocol == icmp || r.Protocol == icmpV6 }

func (r rule) opening() (cloud.Opening, bool) {
	r = r.canonical()
	if r.Protocol != "tcp" && r.Protocol != "udp" || r.Min == nil || valueOr(r.Max, *r.Min) != *r.Min || r.Group+r.AddressGroup != "" {
		return cloud.Opening{}, false
	}
	anyone := "0.0.0.0/0"
	if r.Family == v1alpha1.IPv6 {
		anyone = "::/0"
	}
	return cloud.Opening{Protocol: strings.ToUpper(r.Protocol), Port: *r.Min, Peer: parseRange(cmp.Or(r.CIDR, anyone))}, true
}

// traffic describes all of the rule but its description. Neutron takes two rules with the same traffic for duplicates.
func (r rule) traffic() string {
	r = r.canonical()
	text := string(r.Family) + " " + cmp.Or(r.Protocol, "all")
	switch {
	case r.Min == nil:
	case r.isICMP() && r.Max != nil:
		text += fmt.Sprintf(" type %d code %d", *r.Min, *r.Max)
	case r.isICMP():
		text += fmt.Sprintf(" type %d", *r.Min)
	default:
		text += " " + r.portRange()
	}
	preposition := " from "
	if r.Direction == egress {
		preposition = " to "
	}
	return text + preposition + cmp.Or(r.CIDR, r.Group, r.AddressGroup, "anyone")
}

func (r rule) portRange() string {
	if valueOr(r.Max, *r.Min) == *r.Min {
		return strconv.Itoa(int(*r.Min))
	}
	return fmt.Sprintf("%d-%d", *r.Min, *r.Max)
}

func (r rule) String() string {
	if r.Description == "" {
		return r.traffic()
	}
	return r.traffic() + " (" + r.Description + ")"
}

func rulesValue(rules []rule) cloud.Value {
	return cloud.Set(cloud.Each(rules, func(r rule) cloud.Value { return cloud.ValueOf(r.String()).UnknownIf(r.unknown) })...)
}

// rulesOf returns one rule for each family that a manifest's rule covers.
func rulesOf(v cloud.View, direction string, spec v1alpha1.Rule) []rule {
	r := rule{Direction: direction, Family: spec.Family, CIDR: spec.CIDR, Description: spec.Description, Min: spec.ICMPType, Max: spec.ICMPCode}
	if spec.Protocol != nil {
		r.Protocol = spec.Protocol.String()
	}
	if spec.PortRange != nil {
		first, last := cloud.PortRange(spec)
		r.Min, r.Max = &first, &last
	}
	if spec.SecurityGroup != nil {
		peer := v.Resolve(cloud.TypeSecurityGroup, *spec.SecurityGroup)
		r.Group, r.unknown = peer.ID, peer.Placeholder
	}
	if spec.CIDR != "" {
		r.Family = cloud.FamilyOf(parseRange(spec.CIDR).Addr())
	}
	r = r.canonical()
	families := []v1alpha1.IPFamily{v1alpha1.IPv4, v1alpha1.IPv6}
	switch {
	case r.Family != "":
		return []rule{r}
	case r.Protocol == icmp:
		families = families[:1]
	case r.Protocol == icmpV6:
		families = families[1:]
	}
	return cloud.Each(families, func(family v1alpha1.IPFamily) rule {
		r.Family = family
		return r
	})
}

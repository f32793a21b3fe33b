package aws

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// rule allows one protocol and range of ports for one peer.
type rule struct {
	protocol string
	// from and to are ports, or for ICMP the type and code.
	from, to int32
	// peer is a CIDR, or the ID of a group or prefix list.
	peer        string
	description string
	// unknown is set while only an apply will tell the peer.
	unknown bool
}

const (
	anyProtocol       = "-1"
	anyPort     int32 = -1
	lastPort    int32 = 65535
)

// protocolNames gives EC2's own word for each other way to write a protocol.
var protocolNames = map[string]string{"1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6", "sctp": "132"}

var ruleDescription = regexp.MustCompile(`^[a-zA-Z0-9 ._:/()#,@\[\]+=&;{}!$*-]{0,255}$`)

func protocolName(text string) string {
	text = strings.ToLower(text)
	return cmp.Or(protocolNames[text], text)
}

func allowAll(peer string) rule {
	return rule{protocol: anyProtocol, from: anyPort, to: anyPort, peer: peer}
}

func (r rule) hasPorts() bool  { return r.protocol == "tcp" || r.protocol == "udp" }
func (r rule) isICMP() bool    { return strings.HasPrefix(r.protocol, "icmp") }
func (r rule) isToGroup() bool { return strings.HasPrefix(r.peer, "sg-") }

// traffic is the same for two rules that allow the same.
func (r rule) traffic() rule {
	r.description = ""
	return r
}

func (r rule) String() string {
	text := r.protocol
	switch {
	case r.protocol == anyProtocol:
		text = "all"
	case r.isICMP() && r.from != anyPort:
		text += fmt.Sprintf(" type %d code %d", r.from, r.to)
	case r.hasPorts() && r.from == r.to:
		text += fmt.Sprintf(" %d", r.from)
	case r.hasPorts():
		text += fmt.Sprintf(" %d-%d", r.from, r.to)
	}
	if r.description != "" {
		return fmt.Sprintf("%s %s %q", text, r.peer, r.description)
	}
	return text + " " + r.peer
}

func openingsOf(rules []rule) (openings []cloud.Opening) {
	for _, r := range rules {
		if peer, err := netip.ParsePrefix(r.peer); err == nil && r.hasPorts() && r.from == r.to {
			openings = append(openings, cloud.Opening{Protocol: strings.ToUpper(r.protocol), Port: r.from, Peer: peer})
		}
	}
	return openings
}

func rulesValue(rules []rule) cloud.Value {
	return cloud.Set(cloud.Each(rules, func(r rule) cloud.Value { return cloud.ValueOf(r.String()).UnknownIf(r.unknown) })...)
}

// rulesField keeps the first of the rules that allow the same, since EC2 refuses a second.
func rulesField(direction string, rules []rule) cloud.Field {
	distinct := cloud.Distinct(rules, rule.traffic)
	field := inPlace(direction, rulesValue(distinct), distinct)
	field.Preset = direction == egress
	return field
}

// expandRules checks a group's rules, and returns what fills in their peers.
func (s specPath) expandRules(specs []cloud.PlacedRule) func(cloud.View) []rule {
	templates := make([]rule, len(specs))
	for i, spec := range specs {
		templates[i] = s.at("%s", spec.Path).ruleTemplate(spec.Rule)
	}
	return func(v cloud.View) (rules []rule) {
		for i, r := range templates {
			// EC2 takes such a rule, so an imported group may have one.
			if r.protocol == "icmp" && strings.Contains(specs[i].CIDR, ":") {
				v.Warn("on AWS, ICMP is IPv4's and lets nothing pass for %s; use ICMPv6", specs[i].CIDR)
			}
			for _, peer := range peersOf(v, specs[i].Rule, r.protocol).Members() {
				r.peer, r.unknown = peer.String(), !peer.Known()
				rules = append(rules, r)
			}
		}
		return rules
	}
}

func (s specPath) ruleTemplate(spec v1alpha1.Rule) rule {
	r := allowAll("")
	if r.description = spec.Description; !ruleDescription.MatchString(r.description) {
		s.refuse(fieldDescription, "EC2 takes up to 255 ASCII letters, digits, spaces and ._-:/()#,@[]+=&;{}!$* here")
	}
	if spec.SecurityGroup != nil && spec.Family != "" {
		s.refuse("family", "on AWS a rule for a group covers both families; remove family")
	}
	if spec.Protocol != nil {
		r.protocol = protocolName(spec.Protocol.String())
	}
	// As on Neutron, ICMP is that of the rule's family.
	if r.protocol == "icmp" && spec.Family == v1alpha1.IPv6 {
		r.protocol = "icmpv6"
	}
	switch {
	case spec.PortRange != nil && !r.hasPorts():
		s.refuse("portRange", "EC2 limits ports only for TCP and UDP, and would open them all; remove portRange to allow that")
	case spec.PortRange != nil:
		r.from, r.to = cloud.PortRange(spec)
	case r.hasPorts():
		r.from, r.to = 0, lastPort
	case r.isICMP():
		r.from, r.to = *cmp.Or(spec.ICMPType, new(anyPort)), *cmp.Or(spec.ICMPCode, new(anyPort))
	}
	return r
}

func peersOf(v cloud.View, spec v1alpha1.Rule, protocol string) cloud.Value {
	switch {
	case spec.SecurityGroup != nil:
		return cloud.IDOf(v.Resolve(cloud.TypeSecurityGroup, *spec.SecurityGroup))
	case spec.CIDR != "":
		return cloud.Set(canonicalCIDR(spec.CIDR))
	case spec.Family == v1alpha1.IPv4 || protocol == "icmp":
		return cloud.Set(anywhere)
	case spec.Family == v1alpha1.IPv6 || protocol == "icmpv6":
		return cloud.Set(anywhereIPv6)
	}
	return cloud.Set(anywhere, anywhereIPv6)
}

// canonicalCIDR writes a valid range as EC2 gives it back.
func canonicalCIDR(text string) string {
	prefix, _ := netip.ParsePrefix(text)
	return prefix.Masked().String()
}

func readRules(permissions []types.IpPermission) (rules []rule) {
	for _, p := range permissions {
		r := allowAll("")
		if r.protocol = protocolName(cloud.OrZero(p.IpProtocol)); r.hasPorts() || r.isICMP() {
			r.from, r.to = *cmp.Or(p.FromPort, new(anyPort)), *cmp.Or(p.ToPort, new(anyPort))
		}
		add := func(peer, description *string) {
			r.peer, r.description = cloud.OrZero(peer), cloud.OrZero(description)
			rules = append(rules, r)
		}
		for _, peer := range p.IpRanges {
			add(peer.CidrIp, peer.Description)
		}
		for _, peer := range p.Ipv6Ranges {
			add(peer.CidrIpv6, peer.Description)
		}
		for _, peer := range p.UserIdGroupPairs {
			add(peer.GroupId, peer.Description)
		}
		for _, peer := range p.PrefixListIds {
			add(peer.PrefixListId, peer.Description)
		}
	}
	slices.SortFunc(rules, func(a, b rule) int { return cmp.Compare(a.String(), b.String()) })
	return rules
}

func (r rule) permission() types.IpPermission {
	p, description := types.IpPermission{IpProtocol: &r.protocol}, optional(r.description)
	if r.hasPorts() || r.isICMP() {
		p.FromPort, p.ToPort = &r.from, &r.to
	}
	switch {
	case r.isToGroup():
		p.UserIdGroupPairs = []types.UserIdGroupPair{{GroupId: &r.peer, Description: description}}
	case strings.HasPrefix(r.peer, "pl-"):
		p.PrefixListIds = []types.PrefixListId{{PrefixListId: &r.peer, Description: description}}
	case strings.Contains(r.peer, ":"):
		p.Ipv6Ranges = []types.Ipv6Range{{CidrIpv6: &r.peer, Description: description}}
	default:
		p.IpRanges = []types.IpRange{{CidrIp: &r.peer, Description: description}}
	}
	return p
}

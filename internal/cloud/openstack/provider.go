package openstack

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// The Octavia providers whose limits are known.
const (
	providerOVN     = "ovn"
	providerAmphora = "amphora"
)

// providerFamily gives amphora's aliases its name.
func providerFamily(name string) string {
	if name == "octavia" || strings.HasPrefix(name, providerAmphora) {
		return providerAmphora
	}
	return name
}

// newProvider returns the provider that a new balancer will have, or "" where only the cloud can tell.
// Octavia does not say which is its default, so one is named if it alone can serve the listeners.
func (e *expansion) newProvider(v cloud.View, spec v1alpha1.LoadBalancerSpec) (provider string, named bool) {
	offered := capabilitiesOf(v, octavia).providers
	if name := cloud.OrZero(spec.OpenStack).Provider; name != "" {
		if len(offered) > 0 && !slices.Contains(offered, name) {
			v.Refuse("openstack.provider: this cloud has no provider %s; choose one of %s", name, cloud.Set(offered...))
		}
		return name, true
	}
	families := slices.Compact(slices.Sorted(slices.Values(cloud.Each(offered, providerFamily))))
	switch {
	case len(families) == 1:
		return families[0], false
	case !slices.Equal(families, []string{providerAmphora, providerOVN}):
		return "", false
	case len(e.balancerLimits(v, spec, providerOVN)) > 0:
		return offered[0], true
	case len(e.balancerLimits(v, spec, providerAmphora)) > 0:
		return providerOVN, true
	}
	return "", false
}

// providerFields refuses a new balancer whose listeners its provider cannot serve.
func (e *expansion) providerFields(v cloud.View, spec v1alpha1.LoadBalancerSpec) []cloud.Field {
	written := cloud.OrZero(spec.OpenStack).Provider
	provider, named := written, written != ""
	if v.Live() == nil {
		provider, named = e.newProvider(v, spec)
		for _, limit := range e.balancerLimits(v, spec, provider) {
			v.Refuse("%s", limit)
		}
		if provider == providerOVN {
			e.warnOfShutOutClients(v, spec)
		}
	}
	if !named {
		return nil
	}
	return []cloud.Field{setting(fieldProvider, cloud.Refused, "provider", provider)}
}

func (e *expansion) balancerLimits(v cloud.View, spec v1alpha1.LoadBalancerSpec, provider string) []limit {
	var limits []limit
	for i, listener := range spec.Listeners {
		f := frontend{Listener: listener, subnet: spec.Subnets[0]}
		for _, l := range slices.Concat(f.limits(provider), f.algorithmLimits(provider), f.memberLimits(v, provider)) {
			limits = append(limits, limit{fmt.Sprintf("listeners[%d].%s", i, l.field), l.reason})
		}
	}
	return limits
}

// limit is a field of a listener that a provider would refuse or ignore.
type limit struct{ field, reason string }

func (l limit) String() string { return l.field + ": " + l.reason }

// limits returns what the listener asks for and Octavia, with that provider, never has.
func (f frontend) limits(provider string) []limit {
	const (
		notOVN = "the ovn provider lacks this; remove it, or use openstack.provider: amphora"
		notUDP = "Octavia has this only for TCP listeners; remove it"
	)
	ovn, udp := provider == providerOVN, f.Protocol == v1alpha1.UDP
	check, proxied := cloud.OrZero(f.HealthCheck), cmp.Or(f.ProxyProtocol, v1alpha1.ProxyNone) != v1alpha1.ProxyNone
	var limits []limit
	for _, rule := range []struct {
		broken bool
		limit
	}{
		{ovn && len(f.AllowedCIDRs) > 0, limit{"allowedCIDRs", "the ovn provider lacks this, and keeps clients' addresses; limit them in the members' security groups instead"}},
		{ovn && (f.Algorithm == v1alpha1.RoundRobin || f.Algorithm == v1alpha1.LeastConnections), limit{"algorithm", notOVN}},
		{ovn && f.Protocol == v1alpha1.HTTP, limit{fieldProtocol, "the ovn provider carries only TCP and UDP; set TCP, or use openstack.provider: amphora"}},
		{f.Certificate != "" && f.Protocol != v1alpha1.HTTP, limit{fieldCertificate, "Octavia ends TLS only on an HTTP listener of the amphora provider; set protocol: HTTP, or remove this"}},
		{strings.HasPrefix(f.Certificate, "arn:"), limit{fieldCertificate, "an ARN is AWS's; give the address of a Barbican secret"}},
		{ovn && f.ConnectionLimit != nil, limit{"connectionLimit", notOVN}},
		{ovn && proxied, limit{"proxyProtocol", notOVN}},
		{ovn && f.IdleTimeout != nil, limit{"idleTimeout", notOVN}},
		{ovn && f.ConnectTimeout != nil, limit{"connectTimeout", notOVN}},
		{ovn && isHTTP(check.Protocol), limit{"healthCheck.protocol", notOVN}},
		{ovn && check.Port != nil, limit{"healthCheck.port", notOVN}},
		{udp && proxied, limit{"proxyProtocol", notUDP}},
		{udp && f.IdleTimeout != nil, limit{"idleTimeout", notUDP}},
		{udp && f.ConnectTimeout != nil, limit{"connectTimeout", notUDP}},
		{udp && check.Protocol == v1alpha1.CheckHTTPS, limit{"healthCheck.protocol", "Octavia checks a UDP listener's members by UDP, TCP or HTTP"}},
		{!udp && check.Protocol == v1alpha1.CheckUDP, limit{"healthCheck.protocol", "Octavia checks a TCP listener's members by TCP, HTTP or HTTPS"}},
	} {
		if rule.broken {
			limits = append(limits, rule.limit)
		}
	}
	// The ovn provider stores these, and ignores them.
	for i, member := range f.Members {
		if ovn && valueOr(member.Weight, defaultWeight) != defaultWeight {
			limits = append(limits, limit{fmt.Sprintf("members[%d].weight", i), notOVN})
		}
		if ovn && cloud.OrZero(member.Backup) {
			limits = append(limits, limit{fmt.Sprintf("members[%d].backup", i), notOVN})
		}
	}
	return limits
}

// algorithmLimits stand apart from the others, since a pool that has the algorithm shows that its provider takes it.
func (f frontend) algorithmLimits(provider string) []limit {
	switch {
	case provider == providerOVN && f.Algorithm == v1alpha1.SourceIP:
		return []limit{{"algorithm", "the ovn provider has only SourceIPPort; remove this, and set sessionPersistence: ClientIP to keep a client on one member"}}
	case providerFamily(provider) == providerAmphora && f.Algorithm == v1alpha1.SourceIPPort:
		return []limit{{"algorithm", "the amphora provider lacks SourceIPPort; choose another, or use openstack.provider: ovn"}}
	}
	return nil
}

// memberLimits checks literal addresses, which the ovn provider must be able to place.
func (f frontend) memberLimits(v cloud.View, provider string) []limit {
	var limits []limit
	for i, member := range f.Members {
		address, err := netip.ParseAddr(member.Address)
		if err != nil || provider != providerOVN {
			continue
		}
		switch cidr, field := v.Resolve(cloud.TypeSubnet, f.subnet).CIDR, fmt.Sprintf("members[%d]", i); {
		case !cidr.IsValid():
		case cidr.Addr().Is4() != address.Is4():
			limits = append(limits, limit{field, "the ovn provider takes only members of the balancer's own IP family"})
		case member.Subnet == nil && !cidr.Contains(address) && subnetHolding(v, address) == "":
			limits = append(limits, limit{field, "the ovn provider needs the subnet of an address outside the balancer's own; set subnet"})
		}
	}
	return limits
}

// subnetHolding returns the ID of the project's subnet that holds an address, if only one does.
func subnetHolding(index cloud.Index, address netip.Addr) string {
	found := slices.DeleteFunc(slices.Clone(index.OfType(cloud.TypeSubnet)), func(s *cloud.Resource) bool { return !s.CIDR.Contains(address) })
	if len(found) != 1 {
		return ""
	}
	return found[0].ID
}

// warnOfShutOutClients is for a public balancer that keeps its clients' addresses, which its members' groups must then admit.
func (e *expansion) warnOfShutOutClients(v cloud.View, spec v1alpha1.LoadBalancerSpec) {
	for _, listener := range spec.Listeners {
		for _, member := range listener.Members {
			server := e.objects.Server(cloud.OrZero(member.Server).Ref)
			if member.ServerSet != nil {
				server = e.objects.Server(member.ServerSet.Ref + "-0")
			}
			port := valueOr(member.TargetPort, listener.Port)
			if spec.PublicIP != nil && server != nil && !slices.ContainsFunc(server.Ports, func(p v1alpha1.ServerPort) bool { return e.mayAdmitOutsiders(server, p, port) }) {
				v.Warn("listener %s: the ovn provider keeps clients' addresses, and the security groups of %s admit none from outside the stack's subnets on port %d; add a rule for the clients",
					listener.Name, server.Key, port)
			}
		}
	}
}

// mayAdmitOutsiders reports false only if the manifest shows every group of the port, and none admits them.
func (e *expansion) mayAdmitOutsiders(server *cloud.Server, port v1alpha1.ServerPort, number int32) bool {
	groups := e.portOptions(server, port).SecurityGroups
	return len(cloud.OrZero(groups)) == 0 || slices.ContainsFunc(*groups, func(ref v1alpha1.Reference) bool {
		group := cloud.Lookup[*v1alpha1.SecurityGroup](e.objects, cloud.KindSecurityGroup, ref.Ref)
		return group == nil || slices.ContainsFunc(cloud.RulesOf(group.Spec, v1alpha1.Ingress), func(r cloud.PlacedRule) bool {
			return r.SecurityGroup == nil && coversPort(r.Rule, number) && !e.isOwnRange(parseRange(r.CIDR))
		})
	})
}

func coversPort(r v1alpha1.Rule, number int32) bool {
	if r.PortRange == nil {
		return true
	}
	low, high := cloud.PortRange(r)
	return low <= number && number <= high
}

// isOwnRange reports whether a range lies within one of the stack's subnets.
func (e *expansion) isOwnRange(cidr netip.Prefix) bool {
	for _, network := range cloud.All[*v1alpha1.Network](e.objects) {
		for _, subnet := range network.Spec.Subnets {
			if own := parseRange(subnet.CIDR); own.Contains(cidr.Addr()) && own.Bits() <= cidr.Bits() {
				return true
			}
		}
	}
	return false
}

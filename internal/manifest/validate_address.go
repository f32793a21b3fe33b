package manifest

import (
	"net/netip"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// subnet is one that the stack declares.
type subnet struct {
	ref, network string
	cidr         netip.Prefix
	// automatic is set when every port of the network gets an address on it unasked.
	automatic bool
	noGateway bool
}

func (v *validator) indexSubnets() {
	v.subnets, v.networks = map[string]*subnet{}, map[string][]*subnet{}
	for _, network := range cloud.All[*v1alpha1.Network](v.objects) {
		for _, spec := range network.Spec.Subnets {
			s := &subnet{ref: network.Name + "/" + spec.Name, network: network.Name, cidr: parseCIDR(spec.CIDR), noGateway: spec.Gateway == noGateway}
			if spec.CIDR == "" {
				s.cidr = cloud.RangeOf(spec)
			}
			s.automatic = spec.OpenStack != nil && (spec.OpenStack.IPv6Mode == v1alpha1.SLAAC || spec.OpenStack.IPv6Mode == v1alpha1.DHCPv6Stateless)
			v.networks[network.Name] = append(v.networks[network.Name], s)
			if v.subnets[s.ref] == nil {
				v.subnets[s.ref] = s
			}
		}
	}
}

func (v *validator) subnetOf(ref *v1alpha1.Reference) *subnet {
	if ref == nil {
		return nil
	}
	return v.subnets[ref.Ref]
}

// subnetsOf returns all the subnets of a network, or nil if they cannot be known. An adopted one may have more than it declares.
func (v *validator) subnetsOf(network *v1alpha1.Reference) []*subnet {
	if network == nil {
		return nil
	}
	object := cloud.Lookup[*v1alpha1.Network](v.objects, cloud.KindNetwork, network.Ref)
	if object == nil || object.Spec.Adopt != nil {
		return nil
	}
	return v.networks[network.Ref]
}

// mayHold reports whether the address is in the range, as it may be when either is unknown.
func (s *subnet) mayHold(address netip.Addr) bool {
	return !address.IsValid() || !s.cidr.IsValid() || s.cidr.Contains(address)
}

// addressNeed is what an address must be. Its zero value takes any.
type addressNeed struct {
	family v1alpha1.IPFamily
	subnet *subnet
}

func (n addressNeed) allows(address netip.Addr) bool {
	return n.family == "" || !address.IsValid() || n.family == familyOf(address)
}

func (n addressNeed) metBy(s *subnet) bool {
	return n.allows(s.cidr.Addr()) && (n.subnet == nil || n.subnet.ref == s.ref)
}

// portOptions returns what the manifests say of a server's port, wherever they say it.
func (v *validator) portOptions(port v1alpha1.ServerPort) v1alpha1.PortOptions {
	if port.From != nil && port.From.Port != nil {
		if object := cloud.Lookup[*v1alpha1.Port](v.objects, cloud.KindPort, port.From.Port.Ref); object != nil {
			return object.Spec.PortOptions
		}
	}
	if port.From != nil && port.From.Pool != nil {
		pool := cloud.Lookup[*v1alpha1.PortPool](v.objects, cloud.KindPortPool, port.From.Pool.Ref)
		if pool != nil && pool.Spec.Network != nil {
			return v1alpha1.PortOptions{Network: pool.Spec.Network}
		}
		if pool != nil && v.subnetOf(pool.Spec.Subnet) != nil {
			return v1alpha1.PortOptions{Network: &v1alpha1.Reference{Ref: v.subnetOf(pool.Spec.Subnet).network}}
		}
	}
	return port.PortOptions
}

func (v *validator) anyMayHave(ports []v1alpha1.ServerPort, need addressNeed) bool {
	return slices.ContainsFunc(ports, func(port v1alpha1.ServerPort) bool { return v.mayHave(v.portOptions(port), need) })
}

// mayHave is false only when the manifests prove that the port will have no such address.
func (v *validator) mayHave(port v1alpha1.PortOptions, need addressNeed) bool {
	addresses := []v1alpha1.PortAddress{{}}
	if port.Addresses != nil {
		addresses = *port.Addresses
	}
	return slices.ContainsFunc(addresses, func(request v1alpha1.PortAddress) bool {
		if named := v.subnetOf(request.Subnet); named != nil {
			return need.metBy(named) || slices.ContainsFunc(v.networks[named.network], func(s *subnet) bool { return s.automatic && need.metBy(s) })
		}
		subnets, address := v.subnetsOf(port.Network), parseAddress(request.Address)
		if request.Subnet != nil || subnets == nil {
			return true
		}
		return slices.ContainsFunc(subnets, func(s *subnet) bool { return need.metBy(s) && (s.automatic || s.mayHold(address)) })
	})
}

// onSubnet checks that a host can have the address, where the subnet is known.
func (c fieldCheck) onSubnet(text string, on *subnet) {
	address := parseAddress(text)
	switch {
	case on == nil || !address.IsValid() || !on.cidr.IsValid():
	case !on.cidr.Contains(address):
		c.fail("%s is outside subnet %s. Use an address in %s", address, on.ref, on.cidr)
	case address.Is4() && on.cidr.Bits() < 31 && (address == on.cidr.Addr() || !on.cidr.Contains(address.Next())):
		c.fail("%s is the network or broadcast address of %s. Use one between them", address, on.cidr)
	}
}

// fixedAddress checks an address that only this field may have on its network.
func (c fieldCheck) fixedAddress(text string, network, subnetRef *v1alpha1.Reference) {
	address := parseAddress(text)
	if !address.IsValid() {
		return
	}
	on := c.subnetOf(subnetRef)
	if subnets := c.subnetsOf(network); subnetRef == nil && subnets != nil {
		i := slices.IndexFunc(subnets, func(candidate *subnet) bool { return candidate.mayHold(address) })
		if i < 0 && len(subnets) > 1 {
			c.fail("%s is in no subnet of network %s. Use an address in one, such as %s", address, network.Ref, subnets[0].cidr)
			return
		}
		on = subnets[max(i, 0)]
	}
	c.onSubnet(text, on)
	if scope := c.networkScope(network, subnetRef); scope != "" {
		c.requireUnique(scope, "the address "+text, "Use another")
	}
}

// networkScope is the same for two things that are known to be on one network.
func (v *validator) networkScope(network, subnet *v1alpha1.Reference) string {
	switch named := v.subnetOf(subnet); {
	case named != nil:
		return describe(cloud.KindNetwork, v1alpha1.Reference{Ref: named.network})
	case network != nil:
		return describe(cloud.KindNetwork, *network)
	case subnet != nil:
		return describe(kindSubnet, *subnet)
	}
	return ""
}

// subnetOnNetwork checks a subnet's reference, and that it agrees with the network beside it.
func (c fieldCheck) subnetOnNetwork(ref *v1alpha1.Reference, network string) {
	c.reference(ref, kindSubnet)
	if named := c.subnetOf(ref); named != nil && c.objects.Has(cloud.KindNetwork.Key(network)) && named.network != network {
		c.fail("subnet %s is not on network %s. Use a subnet of that network", named.ref, network)
	}
}

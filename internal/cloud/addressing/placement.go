package addressing

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// Placement is where a port goes.
type Placement struct {
	Network    *cloud.Resource
	Addresses  []Request
	Allocation cloud.Allocation
	// Field compares the addresses with a live port's cloud.AddressSet.
	Field cloud.Field
}

// Request is an address to ask for. It has an IP when the manifest fixes it or the live port has it already.
type Request struct {
	IP netip.Addr
	// Subnet is an ID.
	Subnet cloud.Value
}

// Value is what a plan shows of it.
func (r Request) Value() cloud.Value {
	if r.IP.IsValid() {
		return cloud.ValueOf(r.IP.String())
	}
	return cloud.ValueOf("any on " + r.Subnet.String()).UnknownIf(!r.Subnet.Known())
}

// Place works out the network and the addresses of a port. Zone is the server's, if it has one.
func Place(of cloud.View, port v1alpha1.PortOptions, zone string) Placement {
	v := view{of}
	var have []Request
	if v.Live() != nil {
		have = cloud.Each(Ordered(v.Live().Addresses, ""), func(a cloud.Address) Request { return Request{a.IP, cloud.ValueOf(a.Subnet)} })
	}
	network, object := v.networkOf(port)
	placement := Placement{Network: network}
	routed := network.Allocation == cloud.Deferred
	switch {
	case port.Addresses != nil:
		placement.Addresses = v.namedAddresses(*port.Addresses, have, network, object)
		if len(*port.Addresses) == 0 {
			placement.Allocation = cloud.NoAllocation
		}
	case port.Network == nil:
		placement.Addresses = have
	case v.Live() == nil && routed || v.Live() != nil && v.Live().Allocation == cloud.Deferred:
		// Only the host that binds it can tell which segment's subnet will work.
		placement.Addresses, placement.Allocation = have, cloud.Deferred
	default:
		placement.Addresses = v.defaultAddresses(have, network, object, zone)
	}
	for _, address := range placement.Addresses {
		// Unlike other resources, a port can gain an address in place.
		if v.Live() == nil || !slices.ContainsFunc(v.Live().Addresses, func(a cloud.Address) bool { return a.IP == address.IP }) {
			v.RequestAddress(address.Subnet.String(), address.IP.IsValid())
		}
	}
	placement.Field = cloud.Field{
		Name: cloud.FieldAddresses, Value: cloud.Set(cloud.Each(placement.Addresses, Request.Value)...), Change: cloud.InPlace,
		Default: port.Addresses == nil, Native: placement.Addresses,
	}
	return placement
}

// networkOf returns the port's network and, if it is the stack's own, its object.
func (v view) networkOf(port v1alpha1.PortOptions) (*cloud.Resource, *v1alpha1.Network) {
	ref := port.Network
	for i := 0; ref == nil && port.Addresses != nil && i < len(*port.Addresses); i++ {
		switch subnet := (*port.Addresses)[i].Subnet; {
		case subnet == nil:
		case subnet.Ref != "":
			ref = &v1alpha1.Reference{Ref: cloud.SubnetKey(subnet.Ref).Name()}
		default:
			return NetworkOf(v, v.Resolve(cloud.TypeSubnet, *subnet)), nil
		}
	}
	switch {
	case ref != nil:
		return v.Resolve(cloud.TypeNetwork, *ref), cloud.Lookup[*v1alpha1.Network](v.Manifest(), cloud.KindNetwork, ref.Ref)
	case v.Live() != nil:
		return &cloud.Resource{Type: cloud.TypeNetwork, ID: v.Live().Network}, nil
	}
	// A borrowed port need not say where it is.
	return cloud.NewPlaceholder(cloud.TypeNetwork, "any network"), nil
}

// NetworkOf returns the network that a subnet is on.
func NetworkOf(v cloud.View, subnet *cloud.Resource) *cloud.Resource {
	if subnet.Network == "" {
		return v.Unknown(cloud.TypeNetwork, "network")
	}
	return v.Resolve(cloud.TypeNetwork, v1alpha1.Reference{ID: subnet.Network})
}

// subnetsOf waits for a network's subnets, and returns them in spec order or else by range.
func (v view) subnetsOf(network *cloud.Resource, object *v1alpha1.Network) (subnets []*cloud.Resource, known bool) {
	if object != nil && len(object.Spec.Subnets) > 0 {
		for _, subnet := range object.Spec.Subnets {
			subnets = append(subnets, v.Need(cloud.SubnetKey(object.Name+"/"+subnet.Name)))
		}
		return subnets, true
	}
	if network.Placeholder {
		return nil, false
	}
	subnets, known = v.Find(cloud.Selector{Type: cloud.TypeSubnet, Network: network.ID})
	return slices.SortedStableFunc(slices.Values(subnets), func(a, b *cloud.Resource) int { return a.CIDR.Compare(b.CIDR) }), known
}

// Growing returns a view in which a port that exists takes an address of each family from the networks that have
// gained a subnet, as it does from a Network of the manifest.
func Growing(v cloud.View, gained func(network string) bool) cloud.View {
	return growingNetworks{v, gained}
}

type growingNetworks struct {
	cloud.View
	gained func(network string) bool
}

// defaultAddresses gives a port one address of each family. This is also what repairs a port that has none.
func (v view) defaultAddresses(have []Request, network *cloud.Resource, object *v1alpha1.Network, zone string) []Request {
	if growing, ok := v.View.(growingNetworks); object == nil && len(have) > 0 && (!ok || !growing.gained(network.ID)) {
		return have
	}
	subnets, known := v.subnetsOf(network, object)
	if !known {
		return []Request{{Subnet: cloud.Placeholder("subnet of " + labelOf(network))}}
	}
	// An automatic address cannot be given up. It goes with its subnet.
	addresses := slices.DeleteFunc(have, func(a Request) bool {
		return v.Leaving(a.Subnet.String()) && !cloud.OrZero(v.ByID(a.Subnet.String())).Automatic
	})
	families := map[v1alpha1.IPFamily]bool{}
	for _, address := range addresses {
		families[cloud.FamilyOf(address.IP)] = true
	}
	for _, subnet := range subnets {
		family := cloud.FamilyOf(subnet.CIDR.Addr())
		if !families[family] && (zone == "" || subnet.Zone == "" || subnet.Zone == zone) {
			families[family] = true
			addresses = append(addresses, Request{Subnet: cloud.IDOf(subnet)})
		}
	}
	switch {
	case len(addresses) > 0:
	case len(subnets) > 0:
		v.Refuse("network %s has no subnet in zone %s", cmp.Or(network.Name, network.ID), zone)
	default:
		v.Wait("waiting for network %s to have a subnet", cmp.Or(network.Name, network.ID))
	}
	return addresses
}

// namedAddresses fills in the addresses that a spec lists, from those that the port has where they fit.
func (v view) namedAddresses(specs []v1alpha1.PortAddress, have []Request, network *cloud.Resource, object *v1alpha1.Network) []Request {
	addresses := make([]Request, len(specs))
	for i, spec := range specs {
		ip, _ := netip.ParseAddr(spec.Address)
		addresses[i] = Request{IP: ip, Subnet: v.subnetFor(spec, ip, network, object)}
		have = slices.DeleteFunc(have, func(a Request) bool { return a.IP == ip })
	}
	for i, address := range addresses {
		if j := slices.IndexFunc(have, func(a Request) bool { return a.Subnet.Equal(address.Subnet) }); j >= 0 && !address.IP.IsValid() {
			addresses[i] = have[j]
			have = slices.Delete(have, j, j+1)
		}
	}
	for _, extra := range have {
		if found, _ := v.Find(cloud.Selector{Type: cloud.TypeSubnet, ID: extra.Subnet.String()}); len(found) == 1 && found[0].Automatic {
			addresses = append(addresses, extra)
		}
	}
	return addresses
}

func (v view) subnetFor(spec v1alpha1.PortAddress, ip netip.Addr, network *cloud.Resource, object *v1alpha1.Network) cloud.Value {
	if spec.Subnet != nil {
		subnet := v.Resolve(cloud.TypeSubnet, *spec.Subnet)
		switch {
		case ip.IsValid() && subnet.CIDR.IsValid() && !subnet.CIDR.Contains(ip):
			v.Refuse("address %s is outside its subnet, %s", ip, subnet.CIDR)
		case !subnet.Placeholder && !network.Placeholder && subnet.Network != network.ID:
			v.Refuse("subnet %s is not on network %s", subnet.ID, network.ID)
		}
		return cloud.IDOf(subnet)
	}
	subnets, known := v.subnetsOf(network, object)
	if i := slices.IndexFunc(subnets, func(s *cloud.Resource) bool { return s.CIDR.Contains(ip) }); i >= 0 {
		return cloud.IDOf(subnets[i])
	}
	// A pool may yet choose a range that holds it.
	if known && !slices.ContainsFunc(subnets, func(s *cloud.Resource) bool { return s.Placeholder && !s.CIDR.IsValid() }) {
		v.Wait("waiting for network %s to have a subnet that holds %s", cmp.Or(network.Name, network.ID), ip)
	}
	return cloud.Placeholder("subnet of " + ip.String())
}

// PreviewSubnets gives each subnet that is yet to be made what its manifest tells, so that ports can be planned on it.
func PreviewSubnets(objects *cloud.Objects, expansion *cloud.Expansion) {
	for _, desired := range expansion.Resources {
		network := cloud.Lookup[*v1alpha1.Network](objects, desired.Key.Kind(), desired.Key.Name())
		if desired.Type != cloud.TypeSubnet || network == nil {
			continue
		}
		for _, subnet := range network.Spec.Subnets {
			if subnet.Name == desired.Key.Last() {
				desired.Preview = func(v cloud.View, r *cloud.Resource) {
					r.CIDR, r.Zone = cloud.RangeOf(subnet), subnet.Zone
					if network := v.Need(desired.Key.Object()); !network.Placeholder {
						r.Network = network.ID
					}
				}
			}
		}
	}
}

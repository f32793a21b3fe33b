package engine

import (
	"cmp"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// nic is one of a server's ports.
type nic struct {
	name    string
	primary bool
	// key and inlineKey are empty when the server's spec is not at hand.
	key, inlineKey cloud.Key
	// port is called only if the rule has to look at it. It returns nil while its addresses are not known.
	port func() *cloud.Resource
}

// addressQuery narrows the primary address rule. Its zero value asks for the primary address.
type addressQuery struct {
	family v1alpha1.IPFamily
	// subnet is an ID, and port a NIC's name.
	subnet, port string
}

// primaryAddress is the one rule that picks a server's address. It looks at the
// port marked primary, then at those on the primary subnet, then at the others in
// spec order, and takes the first that has an address that the query allows.
// Known is false when that turns on a port whose addresses cannot be told yet.
func primaryAddress(nics []nic, primarySubnet string, query addressQuery) (chosen cloud.Endpoint, known bool) {
	ranks := []func(nic) (bool, *cloud.Resource){
		func(n nic) (bool, *cloud.Resource) { return consider(n, n.primary, "") },
		func(n nic) (bool, *cloud.Resource) { return consider(n, primarySubnet != "", primarySubnet) },
		func(n nic) (bool, *cloud.Resource) { return consider(n, true, "") },
	}
	for _, rank := range ranks {
		for _, n := range nics {
			if query.port != "" && n.name != query.port {
				continue
			}
			inRank, port := rank(n)
			if inRank && port == nil {
				return cloud.Endpoint{}, false
			}
			if inRank {
				if endpoint := portAddress(port, primarySubnet, query); endpoint.IP.IsValid() {
					return endpoint, true
				}
			}
		}
	}
	return cloud.Endpoint{}, true
}

// consider returns a NIC's port if it may be of a rank, which for an unknown port it may.
func consider(n nic, eligible bool, subnet string) (bool, *cloud.Resource) {
	if !eligible {
		return false, nil
	}
	port := n.port()
	return port == nil || subnet == "" || onSubnet(port, subnet), port
}

func onSubnet(port *cloud.Resource, subnet string) bool {
	return slices.ContainsFunc(port.Addresses, func(a cloud.Address) bool { return a.Subnet == subnet })
}

// portAddress picks within a port: the named subnet, then IPv4 before IPv6, then the lowest address.
func portAddress(port *cloud.Resource, namedSubnet string, query addressQuery) cloud.Endpoint {
	for _, address := range orderedAddresses(port.Addresses, namedSubnet) {
		if (query.family == "" || cloud.FamilyOf(address.IP) == query.family) && (query.subnet == "" || address.Subnet == query.subnet) {
			return cloud.Endpoint{Address: address, Text: address.IP.String(), Port: port}
		}
	}
	return cloud.Endpoint{}
}

func orderedAddresses(addresses []cloud.Address, namedSubnet string) []cloud.Address {
	elsewhere := func(a cloud.Address) int {
		if namedSubnet != "" && a.Subnet == namedSubnet {
			return 0
		}
		return 1
	}
	return slices.SortedFunc(slices.Values(addresses), func(a, b cloud.Address) int {
		return cmp.Or(cmp.Compare(elsewhere(a), elsewhere(b)), a.IP.Compare(b.IP))
	})
}

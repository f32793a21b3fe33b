package addressing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// addressQuery narrows the primary address rule. Its zero value asks for the primary address.
type addressQuery struct {
	family v1alpha1.IPFamily
	// subnet is an ID, and port a NIC's name.
	subnet cloud.Value
	port   string
}

func (q addressQuery) String() string {
	text := strings.Join(strings.Fields("an "+string(q.family)+" address"), " ")
	if !q.subnet.IsZero() {
		text += " on subnet " + q.subnet.String()
	}
	if q.port != "" {
		text += " on its port " + q.port
	}
	return text
}

// Primary returns the primary address among the ports, which has no IP while that cannot be told.
func Primary(nics []NIC, primarySubnet string) cloud.Endpoint {
	chosen, _ := primaryAddress(nics, primarySubnet, addressQuery{})
	return chosen
}

// primaryAddress is the one rule that picks a server's address. It looks at the
// port marked primary, then at those on the primary subnet, then at the others in
// spec order, and takes the first that has an address that the query allows.
// Known is false when that turns on a port whose addresses cannot be told yet.
func primaryAddress(nics []NIC, primarySubnet string, query addressQuery) (chosen cloud.Endpoint, known bool) {
	ranks := []func(NIC) (bool, *cloud.Resource){
		func(n NIC) (bool, *cloud.Resource) { return consider(n, n.Primary, "") },
		func(n NIC) (bool, *cloud.Resource) { return consider(n, primarySubnet != "", primarySubnet) },
		func(n NIC) (bool, *cloud.Resource) { return consider(n, true, "") },
	}
	for _, rank := range ranks {
		for _, n := range nics {
			if query.port != "" && n.Name != query.port {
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
func consider(n NIC, eligible bool, subnet string) (bool, *cloud.Resource) {
	if !eligible {
		return false, nil
	}
	port := n.Port()
	return port == nil || subnet == "" || port.IsOn(subnet), port
}

// portAddress picks within a port: the named subnet, then IPv4 before IPv6, then the lowest address.
func portAddress(port *cloud.Resource, namedSubnet string, query addressQuery) cloud.Endpoint {
	for _, address := range Ordered(port.Addresses, namedSubnet) {
		if (query.family == "" || cloud.FamilyOf(address.IP) == query.family) && (query.subnet.IsZero() || address.Subnet == query.subnet.String()) {
			return cloud.Endpoint{Address: address, Value: cloud.ValueOf(address.IP.String()), Port: port}
		}
	}
	return cloud.Endpoint{}
}

// Ordered puts those of the named subnet first, then IPv4 before IPv6, then the lowest.
func Ordered(addresses []cloud.Address, namedSubnet string) []cloud.Address {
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

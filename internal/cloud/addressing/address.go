// Package addressing decides, for every cloud, which addresses a port gets and which one stands for a server.
package addressing

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// view adds this package's steps to a cloud.View.
type view struct{ cloud.View }

// Of follows the primary address rule. The family is used when the source names none.
func Of(of cloud.View, source v1alpha1.AddressSource, family v1alpha1.IPFamily) cloud.Endpoint {
	v := view{of}
	query := addressQuery{family: cmp.Or(source.Family, family)}
	if source.Subnet != nil {
		query.subnet = cloud.IDOf(v.Resolve(cloud.TypeSubnet, *source.Subnet))
	}
	switch {
	case source.Server != nil:
		if source.Port != nil {
			query.port = cmp.Or(source.Port.Name, source.Port.Ref)
		}
		return v.serverAddress(*source.Server, query)
	case source.Port != nil && source.Port.Ref != "":
		return v.keyedPortAddress(cloud.KindPort.Key(source.Port.Ref), query)
	case source.Port != nil:
		return v.addressOf(v.Resolve(cloud.TypePort, *source.Port), query)
	case source.PublicIP != nil:
		return v.addressOf(v.Resolve(cloud.TypePublicIP, *source.PublicIP), query)
	case source.LoadBalancer != nil:
		return v.addressOf(v.Resolve(cloud.TypeLoadBalancer, *source.LoadBalancer), query)
	}
	ip, _ := netip.ParseAddr(source.Address)
	literal := cloud.Endpoint{Address: cloud.Address{IP: ip}, Value: cloud.ValueOf(ip.String())}
	if query.subnet.Known() {
		literal.Subnet = query.subnet.String()
	}
	return literal
}

// OfPort picks an address of the port with that key, by the same rule.
func OfPort(v cloud.View, port cloud.Key, family v1alpha1.IPFamily) cloud.Endpoint {
	return view{v}.keyedPortAddress(port, addressQuery{family: family})
}

func (v view) keyedPortAddress(key cloud.Key, query addressQuery) cloud.Endpoint {
	if port := v.addressed(key); port != nil {
		return v.addressOf(port, query)
	}
	return v.unknownAddress(string(key), v.Need(key))
}

func (v view) addressOf(r *cloud.Resource, query addressQuery) cloud.Endpoint {
	if r.Placeholder || !query.subnet.Known() {
		return v.unknownAddress(labelOf(r), r)
	}
	endpoint := portAddress(r, "", query)
	if r.Type != cloud.TypePort {
		endpoint.Port = nil
	}
	switch {
	case endpoint.IP.IsValid():
	case r.DNSName != "":
		endpoint.Value = cloud.ValueOf(r.DNSName)
	default:
		v.Wait("waiting for %s to have %s", v.Describe(r), query)
		return v.unknownAddress(r.Ref(), r)
	}
	return endpoint
}

func (v view) unknownAddress(of string, port *cloud.Resource) cloud.Endpoint {
	return cloud.Endpoint{Value: cloud.IDOf(v.Unknown("", "address of "+of)), Port: port}
}

// labelOf names a resource within the label of a placeholder.
func labelOf(r *cloud.Resource) string { return strings.Trim(r.ID, "<>") }

// addressed returns the port with that key once its addresses are final, and nil until then.
func (v view) addressed(key cloud.Key) *cloud.Resource {
	port := v.Need(key)
	if port.Placeholder || v.Changing(key, cloud.FieldAddresses) {
		return nil
	}
	if port.Allocation != cloud.Deferred || len(port.Addresses) > 0 {
		return port
	}
	if server := v.serverOf(key); server != "" {
		if !v.Done(server) {
			return nil
		}
		if port = v.Need(key); len(port.Addresses) > 0 {
			return port
		}
	}
	v.Wait("waiting for %s, on a routed network, to get its address when a server binds it", key)
	return nil
}

// serverOf returns the key of the server that has the port, if one does.
func (v view) serverOf(port cloud.Key) cloud.Key {
	if port.Kind() == cloud.KindServer {
		return port.Object()
	}
	for _, server := range v.Manifest().Servers() {
		if slices.ContainsFunc(server.Ports, func(p v1alpha1.ServerPort) bool { return server.PortKey(p) == port }) {
			return server.Key
		}
	}
	return ""
}

func (v view) serverAddress(ref v1alpha1.Reference, query addressQuery) cloud.Endpoint {
	var nics []NIC
	var name, primarySubnet string
	if server := v.Manifest().Server(ref.Ref); server != nil {
		name, nics = string(server.Key), SpecNICs(server, func(key cloud.Key) *cloud.Resource {
			if port := v.StillServing(server.Key, key); port != nil {
				return port
			}
			return v.addressed(key)
		})
		if server.PrimarySubnet != nil {
			primarySubnet = v.Resolve(cloud.TypeSubnet, *server.PrimarySubnet).ID
		}
	} else {
		live := v.Resolve(cloud.TypeServer, ref)
		if live.Placeholder {
			return v.unknownAddress(labelOf(live), live)
		}
		name = live.Ref()
		nics, primarySubnet = LiveNICs(v, live)
	}
	endpoint, known := primaryAddress(nics, primarySubnet, query)
	if endpoint.IP.IsValid() {
		return endpoint
	}
	if known && query.subnet.Known() {
		v.Wait("waiting for %s to have %s", name, query)
	}
	return v.unknownAddress(name, v.Unknown(cloud.TypePort, "port of "+name))
}

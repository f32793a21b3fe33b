package engine

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func (v *view) Address(source v1alpha1.AddressSource, family v1alpha1.IPFamily) cloud.Endpoint {
	query := addressQuery{family: cmp.Or(source.Family, family)}
	if source.Subnet != nil {
		query.subnet = v.Resolve(cloud.TypeSubnet, *source.Subnet).ID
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
	return cloud.Endpoint{Address: cloud.Address{IP: ip, Subnet: query.subnet}, Text: ip.String()}
}

func (v *view) PortAddress(port cloud.Key, family v1alpha1.IPFamily) cloud.Endpoint {
	return v.keyedPortAddress(port, addressQuery{family: family})
}

func (v *view) keyedPortAddress(key cloud.Key, query addressQuery) cloud.Endpoint {
	if port := v.addressed(key); port != nil {
		return v.addressOf(port, query)
	}
	return v.unknownAddress(string(key), v.Need(key))
}

func (v *view) addressOf(r *cloud.Resource, query addressQuery) cloud.Endpoint {
	if cloud.IsPlaceholder(r.ID) || cloud.IsPlaceholder(query.subnet) {
		return v.unknownAddress(strings.Trim(r.ID, "<>"), r)
	}
	endpoint := portAddress(r, "", query)
	if r.Type != cloud.TypePort {
		endpoint.Port = nil
	}
	switch {
	case endpoint.IP.IsValid():
	case r.DNSName != "":
		endpoint.Text = r.DNSName
	default:
		v.Wait("waiting for %s to have %s", v.describe(r), query)
		return v.unknownAddress(r.Ref(), r)
	}
	return endpoint
}

func (q addressQuery) String() string {
	text := strings.Join(strings.Fields("an "+string(q.family)+" address"), " ")
	if q.subnet != "" {
		text += " on subnet " + q.subnet
	}
	if q.port != "" {
		text += " on its port " + q.port
	}
	return text
}

func (v *view) unknownAddress(of string, port *cloud.Resource) cloud.Endpoint {
	v.guessed = true
	return cloud.Endpoint{
		Address: cloud.Address{Subnet: cloud.Placeholder("subnet of " + of)},
		Text:    cloud.Placeholder("address of " + of), Port: port,
	}
}

// addressed returns the port with that key once its addresses are final, and nil until then.
func (v *view) addressed(key cloud.Key) *cloud.Resource {
	port, step := v.need(key)
	readdressing := slices.ContainsFunc(step.Changes, func(c Change) bool { return c.Field == cloud.FieldAddresses })
	if cloud.IsPlaceholder(port.ID) || readdressing && step.Outcome != Done {
		return nil
	}
	if port.Allocation != cloud.Deferred || len(port.Addresses) > 0 {
		return port
	}
	if server := v.serverOf(key); server != "" {
		if _, boot := v.need(server); boot.Outcome != Done {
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
func (v *view) serverOf(port cloud.Key) cloud.Key {
	if port.Kind() == cloud.KindServer {
		return port.Object()
	}
	for _, server := range v.objects.Servers() {
		if slices.ContainsFunc(server.Ports, func(p v1alpha1.ServerPort) bool { return server.PortKey(p) == port }) {
			return server.Key
		}
	}
	return ""
}

func (v *view) serverAddress(ref v1alpha1.Reference, query addressQuery) cloud.Endpoint {
	var nics []nic
	var name, primarySubnet string
	if server := v.objects.Server(ref.Ref); server != nil {
		name, nics = string(server.Key), specNICs(server, func(key cloud.Key) *cloud.Resource {
			if port := v.stillServing(server.Key, key); port != nil {
				return port
			}
			return v.addressed(key)
		})
		if server.PrimarySubnet != nil {
			primarySubnet = v.Resolve(cloud.TypeSubnet, *server.PrimarySubnet).ID
		}
	} else {
		live := v.Resolve(cloud.TypeServer, ref)
		if cloud.IsPlaceholder(live.ID) {
			return v.unknownAddress(strings.Trim(live.ID, "<>"), live)
		}
		name = live.Ref()
		nics, primarySubnet = v.liveNICs(live)
	}
	endpoint, known := primaryAddress(nics, primarySubnet, query)
	if endpoint.IP.IsValid() {
		return endpoint
	}
	if known && !cloud.IsPlaceholder(query.subnet) {
		v.Wait("waiting for %s to have %s", name, query)
	}
	return v.unknownAddress(name, v.placeholder(cloud.TypePort, "port of "+name))
}

// stillServing returns a member's port as it stands, if a change to it is stuck while the server has it.
// Waiting for that change would keep every other server from joining or leaving the same pool.
func (v *view) stillServing(server, key cloud.Key) *cloud.Resource {
	if !slices.Contains(v.serves, server) || v.byKey[key] == nil {
		return nil
	}
	step := v.progress.step(key)
	if step.proceeds() {
		return nil
	}
	port := v.ByID(step.ID)
	if live, _ := v.survivor(v.byKey[server]); live == nil || port == nil || port.Holder != live.ID || len(port.Addresses) == 0 {
		return nil
	}
	v.needs = append(v.needs, key)
	return port
}

func specNICs(server *cloud.Server, port func(cloud.Key) *cloud.Resource) []nic {
	nics := make([]nic, len(server.Ports))
	for i, spec := range server.Ports {
		key := server.PortKey(spec)
		nics[i] = nic{
			name: spec.Name, primary: cloud.OrZero(spec.Primary), key: key, inlineKey: server.InlineKey(spec),
			port: func() *cloud.Resource { return port(key) },
		}
	}
	return nics
}

// liveNICs returns a server's ports in the order that its notes give, and those that they lack by age.
func (x *index) liveNICs(server *cloud.Resource) (nics []nic, primarySubnet string) {
	var notes map[string]string
	if server.Mark != nil {
		notes = server.Mark.Notes
	}
	order := strings.Fields(notes[notePorts])
	position := func(port *cloud.Resource) int {
		for i, digest := range order {
			if port.Mark != nil && port.Mark.Digest == digest ||
				slices.ContainsFunc(port.Claims, func(c cloud.Mark) bool { return c.Digest == digest }) {
				return i
			}
		}
		return len(order)
	}
	ports := x.HeldBy(server.ID)
	slices.SortStableFunc(ports, func(a, b *cloud.Resource) int {
		return cmp.Or(cmp.Compare(position(a), position(b)), a.Created.Compare(b.Created))
	})
	for _, port := range ports {
		n := nic{name: cmp.Or(port.Name, port.ID), port: func() *cloud.Resource { return port }}
		if port.Mark != nil && port.Mark.Key != "" && len(port.Claims) == 0 {
			n.name = port.Mark.Key.Last()
		}
		n.primary = position(port) < len(order) && order[position(port)] == notes[notePrimaryPort]
		nics = append(nics, n)
	}
	return nics, notes[notePrimarySubnet]
}

package addressing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// NIC is one of a server's ports.
type NIC struct {
	Name    string
	Primary bool
	// InlineKey is empty when the server's spec is not at hand.
	InlineKey cloud.Key
	// Port is called only if the rule has to look at it. It returns nil while its addresses are not known.
	Port func() *cloud.Resource
}

// SpecNICs returns a server's ports in the order of its spec.
func SpecNICs(server *cloud.Server, port func(cloud.Key) *cloud.Resource) []NIC {
	nics := make([]NIC, len(server.Ports))
	for i, spec := range server.Ports {
		key := server.PortKey(spec)
		nics[i] = NIC{
			Name: spec.Name, Primary: cloud.OrZero(spec.Primary), InlineKey: server.InlineKey(spec),
			Port: func() *cloud.Resource { return port(key) },
		}
	}
	return nics
}

// LiveNICs returns a server's ports in the order that its notes give, and those that they lack by age.
func LiveNICs(x cloud.Index, server *cloud.Resource) (nics []NIC, primarySubnet string) {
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
		n := NIC{Name: cmp.Or(port.Name, port.ID), Port: func() *cloud.Resource { return port }}
		if port.Mark != nil && port.Mark.Key != "" && len(port.Claims) == 0 {
			n.Name = port.Mark.Key.Last()
		}
		n.Primary = position(port) < len(order) && order[position(port)] == notes[notePrimaryPort]
		nics = append(nics, n)
	}
	return nics, notes[notePrimarySubnet]
}

// Notes returns what LiveNICs needs to know of a server when its spec is not at hand.
func Notes(v cloud.View, server *cloud.Server) map[string]string {
	notes := map[string]string{}
	var digests []string
	for _, port := range server.Ports {
		digests = append(digests, server.PortKey(port).Digest())
		if cloud.OrZero(port.Primary) {
			notes[notePrimaryPort] = server.PortKey(port).Digest()
		}
	}
	notes[notePorts] = strings.Join(digests[:min(len(digests), cloud.MaxNote/(cloud.DigestLength+1))], " ")
	if server.PrimarySubnet != nil {
		subnet := v.Resolve(cloud.TypeSubnet, *server.PrimarySubnet)
		notes[notePrimarySubnet] = subnet.ID
		warnOfIdlePrimarySubnet(v, server, subnet)
	}
	return notes
}

// The notes on a server's mark. They are part of the stored format.
const (
	notePorts         = "ports"
	notePrimaryPort   = "primary-port"
	notePrimarySubnet = "primary-subnet"
)

func warnOfIdlePrimarySubnet(v cloud.View, server *cloud.Server, subnet *cloud.Resource) {
	for _, spec := range server.Ports {
		port := v.Need(server.PortKey(spec))
		if subnet.Placeholder || len(port.Addresses) == 0 && port.Allocation != cloud.NoAllocation || port.IsOn(subnet.ID) {
			return
		}
	}
	v.Warn("%s, so the first port gives the primary address", cloud.Diagnostic{Code: cloud.NoPortOnPrimarySubnet})
}

package clusterapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// longestHostname is what Nova cuts a server's name to, which would give two nodes one name.
const longestHostname = 63

// Machine is a BerthMachine with what its Machine and its cluster add.
type Machine struct {
	Name string
	Spec *infrav1.BerthMachineSpec
	// Zone is the Machine's failure domain, if it has one.
	Zone   string
	Subnet v1alpha1.Reference
	// PrimaryPort is the port that the engine last found the primary address on. A public address waits for it.
	PrimaryPort string
	// HasEndpoint gives it the cluster's public address.
	HasEndpoint bool
	// Bootstrap is nil when there is none, or when the server has come up.
	Bootstrap *Bootstrap
}

// place gives a port to a server that has none, and puts each port that does not say where it is on the cluster's subnet.
func place(server *v1alpha1.ServerTemplate, subnet v1alpha1.Reference) {
	if len(server.Ports) == 0 {
		server.Ports = []v1alpha1.ServerPort{{Name: "main"}}
	}
	for i := range server.Ports {
		if port := &server.Ports[i]; port.From == nil {
			placePort(&port.PortOptions, subnet)
		}
	}
}

func placePort(port *v1alpha1.PortOptions, subnet v1alpha1.Reference) {
	if port.Addresses == nil && port.Network == nil {
		port.Addresses = &[]v1alpha1.PortAddress{{}}
	}
	addresses := cloud.OrZero(port.Addresses)
	if port.Network == nil && !slices.ContainsFunc(addresses, func(a v1alpha1.PortAddress) bool { return a.Subnet != nil }) {
		for i := range addresses {
			addresses[i].Subnet = &subnet
		}
	}
}

// AddMachine adds a machine's server and, once it has a port to go on, its public address.
func (o Objects) AddMachine(m Machine) error {
	key, addressKey := MachineKeys(m.Name)
	server := &v1alpha1.Server{Spec: v1alpha1.ServerSpec{ServerTemplate: *m.Spec.ServerTemplate.DeepCopy()}}
	spec := &server.Spec.ServerTemplate
	// No later machine has this one's name, so a volume that stayed would be a leak.
	for i := range spec.DataVolumes {
		spec.DataVolumes[i].Retain = cmp.Or(spec.DataVolumes[i].Retain, new(false))
	}
	// The cloud controller manager on OpenStack finds a server by its Node's name.
	if spec.DisplayName = cmp.Or(spec.DisplayName, m.Name); len(m.Name) > longestHostname && m.Spec.DisplayName == "" {
		spec.DisplayName = key.Name()
	}
	spec.Zone, spec.PrimarySubnet = cmp.Or(m.Zone, spec.Zone), cmp.Or(spec.PrimarySubnet, &m.Subnet)
	place(spec, m.Subnet)

	spec.UserData = nil
	switch {
	case m.Spec.ProviderID != "":
		server.Annotations = map[string]string{onlyServer: serverID(m.Spec.ProviderID)}
	case m.Bootstrap == nil:
		server.Annotations = map[string]string{lacksBootstrap: "true"}
	default:
		spec.UserData = m.Bootstrap.userData(key)
	}

	if m.HasEndpoint && m.Spec.PublicIP != nil {
		return errors.New("publicIP: a control-plane machine takes the cluster's apiServer.publicIP. Remove one of them")
	} else if m.HasEndpoint {
		addressKey = AddressKey
	}
	if i := slices.IndexFunc(spec.Ports, func(p v1alpha1.ServerPort) bool { return p.Name == m.PrimaryPort }); i >= 0 && m.WantsAddress() {
		if spec.Ports[i].PublicIP != nil {
			return fmt.Errorf("ports[%d].publicIP: this port is primary, so it gets the machine's or the endpoint's address. Remove one of them", i)
		}
		spec.Ports[i].PublicIP = &v1alpha1.PublicIPRequest{From: &v1alpha1.PublicIPSource{PublicIP: &v1alpha1.Reference{Ref: addressKey.Name()}}}
		if m.Spec.PublicIP != nil {
			o.add(addressKey.Name(), &v1alpha1.PublicIP{Spec: v1alpha1.PublicIPSpec{PublicIPRequest: *m.Spec.PublicIP}})
		}
	}
	o.add(key.Name(), server)
	return nil
}

// WantsAddress reports whether a public address is to go on the primary port.
func (m Machine) WantsAddress() bool { return m.HasEndpoint || m.Spec.PublicIP != nil }

// Takes reports whether the server has the public address on a port. The
// engine would detach an address that no server asks for.
func (o Objects) Takes(server, address cloud.Key) bool {
	object, ok := o[server].(*v1alpha1.Server)
	return ok && slices.ContainsFunc(object.Spec.Ports, func(port v1alpha1.ServerPort) bool {
		return cloud.OrZero(cloud.OrZero(cloud.OrZero(port.PublicIP).From).PublicIP).Ref == address.Name()
	})
}

// PrimaryPort reads the engine's choice off its report. It is empty while that is not known.
func PrimaryPort(server v1alpha1.ServerStatus) string {
	for _, port := range server.Ports {
		if slices.ContainsFunc(port.Addresses, func(a v1alpha1.Address) bool { return a.Address == server.PrimaryAddress }) {
			return port.Name
		}
	}
	return ""
}

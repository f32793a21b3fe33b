package manifest

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func (c fieldCheck) portObject(spec v1alpha1.PortSpec) {
	c.ownPort(spec.PortOptions)
	c.attachments(spec.PortOptions, spec.PublicIP, spec.Trunk)
	if spec.Virtual {
		c.forbid("a virtual port is never attached, so it carries no VLANs. Remove trunk or virtual", choice{"trunk", spec.Trunk != nil})
	}
}

// ownPort checks a port that the stack makes or adopts.
func (c fieldCheck) ownPort(port v1alpha1.PortOptions) {
	if port.Network == nil && !slices.ContainsFunc(cloud.OrZero(port.Addresses), func(a v1alpha1.PortAddress) bool { return a.Subnet != nil }) {
		c.fail("the port has no network. Set network, or give an address its subnet")
	}
	c.portSettings(port)
}

func (c fieldCheck) portSettings(port v1alpha1.PortOptions) {
	c.ownership(port.Ownership)
	c.in("network").reference(port.Network, cloud.KindNetwork)
	network := port.Network
	for _, address := range cloud.OrZero(port.Addresses) {
		if named := c.subnetOf(address.Subnet); network == nil && named != nil {
			network = &v1alpha1.Reference{Ref: named.network}
		}
	}
	for i, address := range cloud.OrZero(port.Addresses) {
		at := c.item("addresses", i)
		if address.Subnet == nil && address.Address == "" {
			at.fail("it asks for nothing. Set subnet, address or both")
		}
		at.in("subnet").subnetOnNetwork(address.Subnet, refOf(network))
		at.in("address").fixedAddress(address.Address, network, address.Subnet)
	}
	c.references("securityGroups", cloud.OrZero(port.SecurityGroups), cloud.KindSecurityGroup)
	for i, pair := range port.AllowedAddressPairs {
		at := c.item("allowedAddressPairs", i)
		at.exactlyOne(choice{"address", pair.Address != ""}, choice{"port", pair.Port != nil})
		at.in("port").reference(pair.Port, cloud.KindPort)
	}
	if options := port.OpenStack; options != nil {
		c.in("openstack.qosPolicy").selector(options.QoSPolicy)
		if options.MAC != "" && network != nil {
			c.in("openstack.mac").requireUnique(c.networkScope(network, nil), "the MAC "+options.MAC, "Use another")
		}
		if options.PortSecurity != nil && !*options.PortSecurity {
			c.forbid("it needs port security, which openstack.portSecurity turns off. Remove one of them",
				choice{"securityGroups", len(cloud.OrZero(port.SecurityGroups)) > 0}, choice{"allowedAddressPairs", len(port.AllowedAddressPairs) > 0})
		}
	}
}

func refOf(ref *v1alpha1.Reference) string { return cloud.OrZero(ref).Ref }

// attachments checks the public address and the trunk of a port.
func (c fieldCheck) attachments(port v1alpha1.PortOptions, publicIP *v1alpha1.PublicIPRequest, trunk *v1alpha1.Trunk) {
	c.in("publicIP").publicIP(publicIP)
	if publicIP != nil && !c.mayHave(port, addressNeed{family: v1alpha1.IPv4}) {
		c.in("publicIP").fail("the port will have no IPv4 address for it to lead to. Give it one, or remove publicIP")
	}
	if trunk == nil {
		return
	}
	c.in("trunk").ownership(trunk.Ownership)
	names, vlans := distinct{}, distinct{}
	for i, subport := range trunk.Subports {
		at := c.item("trunk.subports", i)
		at.partName(subport.Name, names)
		at.in("vlan").between(&subport.VLAN, 1, 4094)
		if subport.VLAN != 0 {
			vlans.add(at.in("vlan"), "VLAN "+strconv.Itoa(int(subport.VLAN)))
		}
		at.ownPort(subport.PortOptions)
	}
}

func (c fieldCheck) serverPort(port v1alpha1.ServerPort) {
	c.attachments(c.portOptions(port), port.PublicIP, port.Trunk)
	from := port.From
	if from == nil {
		c.ownPort(port.PortOptions)
		return
	}
	if refOf(from.Port) == "" {
		c.atMostOne(choice{"from", true}, choice{"adopt", port.Adopt != nil})
		c.portSettings(port.PortOptions)
	}
	c.in("from").exactlyOne(choice{"port", from.Port != nil}, choice{"pool", from.Pool != nil})
	c.in("from.pool").ownReference(from.Pool, cloud.KindPortPool)
	switch at := c.in("from.port"); {
	case !at.reference(from.Port, cloud.KindPort):
	case from.Port.Ref == "":
		at.requireUniqueExisting(cloud.TypePort, *from.Port)
	default:
		c.requireUniquePort(port, cloud.Lookup[*v1alpha1.Port](c.objects, cloud.KindPort, from.Port.Ref))
	}
}

// requireUniquePort checks a server's use of a Port of the stack.
func (c fieldCheck) requireUniquePort(port v1alpha1.ServerPort, object *v1alpha1.Port) {
	key := string(cloud.KeyOf(object))
	if object.Spec.Virtual {
		c.in("from.port").fail("%s is virtual, so no server can have it. List it under allowedAddressPairs instead", key)
	} else {
		c.in("from.port").requireUnique("object", key, "A port has one server")
	}
	c.forbid(key+" has one already. Remove one of them",
		choice{"publicIP", port.PublicIP != nil && object.Spec.PublicIP != nil}, choice{"trunk", port.Trunk != nil && object.Spec.Trunk != nil})
	c.forbid(key+" has its own settings. Move this there", setFields(port.PortOptions)...)
}

func setFields(settings any) []choice {
	value := reflect.ValueOf(settings)
	return cloud.Each(fieldsOf(value.Type()), func(f field) choice { return choice{f.name, !value.FieldByIndex(f.index).IsZero()} })
}

// pairCycles refuses Ports whose address pairs each wait for the other's address.
//
// No other ref can close a cycle. Rules are added once their groups exist, and
// userData needs only ports and addresses, which are made before any server.
func (v *validator) pairCycles() {
	var trail []string
	onTrail, done := map[string]int{}, map[string]bool{}
	var visit func(port *v1alpha1.Port)
	visit = func(port *v1alpha1.Port) {
		if port == nil || done[port.Name] {
			return
		}
		onTrail[port.Name], trail = len(trail), append(trail, port.Name)
		for i, pair := range port.Spec.AllowedAddressPairs {
			if start, cyclic := onTrail[refOf(pair.Port)]; cyclic {
				fieldCheck{validator: v, object: cloud.KeyOf(port)}.item("allowedAddressPairs", i).in("port").fail(
					"the refs form a cycle: %s. Give one of these ports a fixed address, and list that instead", describeCycle(trail[start:]))
			} else {
				visit(cloud.Lookup[*v1alpha1.Port](v.objects, cloud.KindPort, refOf(pair.Port)))
			}
		}
		trail, done[port.Name] = trail[:len(trail)-1], true
		delete(onTrail, port.Name)
	}
	for _, port := range cloud.All[*v1alpha1.Port](v.objects) {
		visit(port)
	}
}

func describeCycle(ports []string) string {
	const shown = 8
	text := "port/" + strings.Join(ports[:min(len(ports), shown)], " -> port/")
	if len(ports) > shown {
		text += " -> ..."
	}
	return text + " -> port/" + ports[0]
}

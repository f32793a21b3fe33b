package terraform

import (
	"reflect"
	"slices"
	"sync"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// kind is one type of resource.
type kind struct {
	doc   string
	blank v1alpha1.Object
	// main is the type of its main resource. A pool or a set has none, and goes by its name.
	main cloud.Type
	// extras are the attributes that the API has no field for.
	extras []*attribute

	typeName   string
	attributes attributes
}

// The attributes that the provider itself reads or writes.
const (
	attrName     = "name"
	attrID       = "id"
	attrAdopt    = "adopt"
	attrDrift    = "drift"
	attrHandle   = "handle"
	attrPorts    = "ports"
	attrPublicIP = "public_ip"
	attrPortID   = "port_id"
	attrTimeouts = "timeouts"
)

var kinds = sync.OnceValue(func() []*kind {
	all := []*kind{
		{blank: &v1alpha1.Network{}, main: cloud.TypeNetwork, doc: "A Neutron network or a VPC.", extras: []*attribute{internetGateway()}},
		{blank: &Subnet{}, main: cloud.TypeSubnet, doc: "One address range of a network, whoever made the network."},
		{blank: &v1alpha1.Router{}, main: cloud.TypeRouter, doc: "A Neutron router or an AWS route table, with its gateway and subnets."},
		{blank: &v1alpha1.Route{}, main: cloud.TypeRoute, doc: "One static route on a router."},
		{blank: &v1alpha1.SecurityGroup{}, main: cloud.TypeSecurityGroup, doc: "A security group and all of its rules."},
		{blank: &v1alpha1.Port{}, main: cloud.TypePort, doc: "A Neutron port or a network interface. It is finished only when it has its address."},
		{blank: &v1alpha1.PortPool{}, doc: "A set of ports that servers claim one at a time."},
		{blank: &v1alpha1.PublicIP{}, main: cloud.TypePublicIP, doc: "A floating IP or an Elastic IP that outlives the port that it is on."},
		{blank: &v1alpha1.PublicIPPool{}, doc: "A set of public addresses to claim from, or a range to allocate from."},
		{blank: &v1alpha1.Server{}, main: cloud.TypeServer, doc: "A Nova server or an EC2 instance, with its ports."},
		{blank: &v1alpha1.ServerSet{}, doc: "A number of like servers, named NAME-0, NAME-1 and so on, which an update replaces a few at a time."},
		{blank: &v1alpha1.ServerGroup{}, main: cloud.TypeServerGroup, doc: "A Nova server group or an EC2 placement group."},
		{blank: &v1alpha1.LoadBalancer{}, main: cloud.TypeLoadBalancer, doc: "An Octavia load balancer or an AWS Network Load Balancer, with its listeners."},
	}
	for _, k := range all {
		k.derive()
	}
	return all
})

func (k *kind) derive() {
	k.typeName = typePrefix + "_" + snakeCase(cloud.KindName(k.blank))
	part := func(name string) reflect.Type { return reflect.ValueOf(k.blank).Elem().FieldByName(name).Type() }
	k.attributes = slices.Concat(attributes{
		{
			name: attrName, path: []string{"metadata", "name"}, input: true, required: true, change: cloud.Replace,
			doc: "Identifies it among the stack's resources of this type, in its mark: a lower-case DNS label.",
		},
		{
			name: attrDrift, shape: list, element: &attribute{}, output: true,
			doc: "How the cloud differs from what was applied. An apply repairs it.",
		},
	}, deriver{input: true, ofSet: k.isSet()}.fields(part("Spec")).below("spec"), k.extras)
	if k.isPool() {
		k.attributes = append(k.attributes, &attribute{name: attrHandle, output: true, doc: "What a pool attribute takes to draw from this pool."})
	}
	for _, output := range (deriver{}).fields(part("Status")).below("status") {
		if input := k.attributes.named(output.name); input != nil {
			input.output, input.reported = true, output.path
		} else {
			output.reported = output.path
			k.attributes = append(k.attributes, output)
		}
	}
}

func (k *kind) goesByName() bool { return k.main == "" }

func (k *kind) isPool() bool { return k.goesByName() && !k.isSet() }

func (k *kind) newObject() v1alpha1.Object { return k.blank.DeepCopyObject().(v1alpha1.Object) }

// key returns the key of the object that the values describe, or nothing while its name is not known.
func (k *kind) key(v values) cloud.Key {
	if v.text(attrName) == "" {
		return ""
	}
	return cloud.KeyOf(k.blank).Kind().Key(v.text(attrName))
}

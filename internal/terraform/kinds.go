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
	attrRetain   = "retain"
	attrDrift    = "drift"
	attrHandle   = "handle"
	attrPorts    = "ports"
	attrPublicIP = "public_ip"
	attrPortID   = "port_id"
	attrTimeouts = "timeouts"

	attrDataVolumes = "data_volumes"
	attrDisplayName = "display_name"
)

var kinds = sync.OnceValue(func() []*kind {
	var all []*kind
	for _, blank := range append(v1alpha1.MemberKinds(), &Subnet{}) {
		k := &kind{blank: blank, main: cloud.MainType(blank), doc: describeKind(cloud.KindName(blank))}
		if k.main == cloud.TypeNetwork {
			k.extras = []*attribute{internetGateway()}
		}
		k.derive()
		all = append(all, k)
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

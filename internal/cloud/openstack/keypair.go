package openstack

import (
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&keyPairKind) }

const typeKeyPair cloud.Type = "key pair"

var keyPairKind = kind{
	TypeInfo: cloud.TypeInfo{Type: typeKeyPair}, referenced: true,
	collection: collection{feature: feature{service: nova}, path: "os-keypairs", one: "keypair", many: "keypairs", record: func() record { return new(keyPairRecord) }},
}

// keyPairRecord has its name for an ID, as Nova's paths do.
type keyPairRecord struct{ Name string }

func (k *keyPairRecord) resource(*Driver) *cloud.Resource {
	return &cloud.Resource{Type: typeKeyPair, ID: k.Name, Name: k.Name}
}

// keyNameOf returns the name of a server's key pair. Only a new server needs it to exist.
func keyNameOf(v cloud.View, ref v1alpha1.Reference) string {
	if ref.Ref != "" {
		return v.Resolve(typeKeyPair, ref).Name
	}
	name := ref.Name + ref.ID
	if v.Live() == nil {
		if found, known := v.Find(cloud.Selector{Type: typeKeyPair, ID: name}); known && len(found) == 0 {
			v.Refuse("sshKey: this user has no key pair %s; correct the name, or import the key", name)
		}
	}
	return name
}

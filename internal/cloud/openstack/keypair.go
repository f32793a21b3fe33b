package openstack

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&keyPairKind) }

const typeKeyPair cloud.Type = "key pair"

const fieldPublicKey = "publicKey"

var keyPairs = collection{
	feature: feature{service: nova}, path: "os-keypairs", one: "keypair", many: "keypairs",
	record: func() record { return new(keyPairRecord) },
}

// A key pair has no tags, so its mark is the key's comment, which Nova cannot change. It belongs
// to a user and shows in all of that user's projects, so the mark names the project too.
var keyPairKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: typeKeyPair, FixedMark: true},
	collection: keyPairs,
	expand:     expandKeyPairs,
	filter:     unfiltered,
	list: func(d *Driver, ctx context.Context, _ string) ([]*cloud.Resource, error) {
		found, err := d.list(ctx, keyPairs, nil)
		return slices.DeleteFunc(found, func(r *cloud.Resource) bool { return r.Mark == nil }), err
	},
	create: (*Driver).createKeyPair,
	setMark: func(_ *Driver, _ context.Context, live *cloud.Resource, _ *cloud.Mark) (*cloud.Resource, error) {
		return nil, cloud.Errorf(cloud.Blocked, "the mark of %s is its key's comment, which Nova cannot change; keep it in the stack, or delete it", live.Ref())
	},
}

// keyPairRecord has its name for an ID, as Nova's paths do.
type keyPairRecord struct {
	Name      string
	PublicKey v1alpha1.PublicKey `json:"public_key"`
	// Listed is set in a list, which wraps each item once more.
	Listed *keyPairRecord `json:"keypair"`
}

func (k *keyPairRecord) resource(d *Driver) *cloud.Resource {
	k = cmp.Or(k.Listed, k)
	r := &cloud.Resource{Type: typeKeyPair, ID: k.Name, Name: k.Name, Fields: cloud.Fields{fieldPublicKey: cloud.ValueOf(k.PublicKey.Fingerprint())}}
	if words := strings.SplitN(strings.TrimSpace(string(k.PublicKey)), " ", 3); len(words) == 3 {
		if mark, project := cloud.ParseMark(words[2]); mark != nil && project == d.project.ID {
			r.Mark, mark.Manager = mark, ""
		}
	}
	return r
}

// newKeyPair is what a key pair is created from.
type newKeyPair struct {
	name string
	key  v1alpha1.PublicKey
}

func expandKeyPairs(e *expansion) {
	for key, pair := range cloud.All[*v1alpha1.KeyPair](e.objects) {
		spec := cloud.Spec{
			Fields: []cloud.Field{{Name: fieldPublicKey, Value: cloud.ValueOf(pair.Spec.PublicKey.Fingerprint()), Change: cloud.Replace}},
			Native: newKeyPair{e.objects.CloudName(key), pair.Spec.PublicKey},
		}
		e.in(key).declare(keyPairs, cloud.Desired{Key: key, Type: typeKeyPair, Spec: func(cloud.View) cloud.Spec { return spec }})
	}
}

// createKeyPair adds a hash to the name, which must differ between the user's projects, and between one key and the next.
func (d *Driver) createKeyPair(ctx context.Context, creation cloud.Creation) (*cloud.Resource, error) {
	pair, mark := creation.Spec.Native.(newKeyPair), creation.Mark
	return d.post(ctx, keyPairs, attributes{
		"name":       pair.name + "-" + cloud.Hash(cloud.DigestLength, d.project.ID, mark.Stack, string(pair.key)),
		"public_key": string(pair.key) + " " + cloud.NewMark(mark.Stack, mark.Manager, mark.Key).Describe(d.project.ID),
	})
}

// keyNameOf returns the name of a server's key pair. Only a new server needs it to exist.
func keyNameOf(v cloud.View, ref v1alpha1.Reference) cloud.Value {
	if ref.Ref != "" {
		return cloud.NameOf(v.Resolve(typeKeyPair, ref))
	}
	name := ref.Name + ref.ID
	if v.Live() == nil {
		if found, known := v.Find(cloud.Selector{Type: typeKeyPair, ID: name}); known && len(found) == 0 {
			v.Refuse("sshKey: this user has no key pair %s; correct the name, or import the key", name)
		}
	}
	return cloud.ValueOf(name)
}

package aws

import (
	"cmp"
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const typeKeyPair cloud.Type = "key pair"

const fieldPublicKey = "publicKey"

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: typeKeyPair},
		keys:     []string{"keypair/*"},
		expand:   expandKeyPairs,
		list:     (*Driver).listKeyPairs,
		create:   (*Driver).importKeyPair,
		delete:   (*Driver).deleteKeyPair,
	})
}

func expandKeyPairs(x *expander) {
	for key, pair := range cloud.All[*v1alpha1.KeyPair](x.Objects) {
		if algorithm, _, _ := strings.Cut(string(pair.Spec.PublicKey), " "); algorithm != "ssh-rsa" && algorithm != "ssh-ed25519" {
			x.in(key).refuse(fieldPublicKey, "EC2 takes no %s key; use an RSA or Ed25519 one", algorithm)
		}
		// EC2's own fingerprint depends on the key's algorithm, and on who made it.
		spec := specOf(x.in(key).labels(key, v1alpha1.Labelling{}, nil), recorded(replacing(fieldPublicKey, pair.Spec.PublicKey.Fingerprint())))
		spec.Native = pair.Spec.PublicKey
		x.declare(cloud.Desired{Key: key, Type: typeKeyPair, Spec: func(cloud.View) cloud.Spec { return spec }})
	}
}

func readKeyPair(id, name *string, t tags) *cloud.Resource {
	return resource(cloud.Resource{Type: typeKeyPair, ID: cloud.OrZero(cmp.Or(id, name)), Name: cloud.OrZero(name)}, nil, t)
}

func (d *Driver) listKeyPairs(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	reply, err := d.ec2.DescribeKeyPairs(ctx, &ec2.DescribeKeyPairsInput{Filters: filters(selector, "key-pair-id", "key-name")})
	return cloud.Each(cloud.OrZero(reply).KeyPairs, func(pair types.KeyPairInfo) *cloud.Resource {
		return readKeyPair(pair.KeyPairId, pair.KeyName, fromEC2(pair.Tags))
	}), err
}

// importKeyPair adds a hash to the name, so that an instance shows which key it was launched with.
func (d *Driver) importKeyPair(ctx context.Context, c creation) (*cloud.Resource, error) {
	key := string(c.Spec.Native.(v1alpha1.PublicKey))
	reply, err := d.ec2.ImportKeyPair(ctx, &ec2.ImportKeyPairInput{
		KeyName: new(uniqueName(c.Mark) + "." + cloud.Hash(cloud.DigestLength, key)), PublicKeyMaterial: []byte(key),
		TagSpecifications: c.tags.on(types.ResourceTypeKeyPair),
	})
	if err != nil {
		return nil, err
	}
	return readKeyPair(reply.KeyPairId, reply.KeyName, c.tags), nil
}

func (d *Driver) deleteKeyPair(ctx context.Context, live *cloud.Resource) error {
	_, err := d.ec2.DeleteKeyPair(ctx, &ec2.DeleteKeyPairInput{KeyPairId: &live.ID})
	return err
}

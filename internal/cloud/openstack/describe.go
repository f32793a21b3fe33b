package openstack

import (
	"cmp"
	"context"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// Describe is Import for one resource that a stack may have already. It takes a port that a server has, too.
func (d *Driver) Describe(ctx context.Context, r *cloud.Resource) (v1alpha1.Object, error) {
	if rec := recordOf[keyPairRecord](r); r.Type == typeKeyPair {
		// The key's comment is the mark.
		words := strings.Fields(string(cmp.Or(rec.Listed, rec).PublicKey))
		return &v1alpha1.KeyPair{Spec: v1alpha1.KeyPairSpec{PublicKey: v1alpha1.PublicKey(strings.Join(words[:min(2, len(words))], " "))}}, nil
	}
	im := d.newImporter(ctx, nil)
	im.Subject, im.TakesOwned = r, true
	for _, t := range describers {
		if t.Type != r.Type {
			continue
		}
		key := t.Kind().Key(im.Name(t.Kind(), r.Name))
		if hasKey(r.Mark) {
			key = t.Kind().Key(r.Mark.Key.Name())
		}
		im.Refs[r.ID] = key.Name()
		describe := t.describe
		if r.Type == cloud.TypePort && r.Holder != "" {
			describe = (*importer).boundPort
		}
		object := describe(im, r, key)
		im.Add(r, key.Name(), object)
		return object, cmp.Or(im.err, im.Refused())
	}
	return nil, cloud.Errorf(cloud.Blocked, "a %s cannot be described by itself", r.Type)
}

func (im *importer) boundPort(r *cloud.Resource, key cloud.Key) v1alpha1.Object {
	return &v1alpha1.Port{Spec: v1alpha1.PortSpec{
		PortOptions: im.portOptions(r, key), PublicIP: im.addressOn(r.ID, r.Addresses, key), Trunk: im.trunkOn(r, key),
	}}
}

package terraform

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// describe puts the inputs of an imported resource in its state, from which Terraform can generate a block.
func (r *objectResource) describe(ctx context.Context, state values, pending *imported) error {
	seen, err := r.engine.Status(ctx, nil)
	if err != nil {
		return err
	}
	var inputs values
	switch {
	case r.isSet():
		inputs, err = r.describeSet(ctx, seen, r.key(state))
	case r.isPool():
		inputs = describePool(seen, r.key(state))
	default:
		inputs, err = r.describeResource(ctx, seen, pending)
	}
	forgetAdopt(map[string]any(inputs))
	for name, value := range inputs {
		if state[name] == nil {
			state[name] = value
		}
	}
	return err
}

func (r *objectResource) describeResource(ctx context.Context, seen *engine.Plan, pending *imported) (values, error) {
	live, err := r.find(ctx, pending.ID)
	if err != nil || live == nil {
		return nil, err
	}
	if live.Mark == nil && r.attributes.named(attrAdopt) == nil {
		return nil, fmt.Errorf("only a %s that the stack made can be imported; have the servers refer to this one instead", r.main)
	}
	inputs, err := r.describeLive(ctx, live, pending.Moved)
	switch {
	case err != nil || inputs == nil:
	case live.Mark != nil:
		err = r.describeOwned(ctx, inputs, live, seen)
		// A route's mark has only the digest of its name, which then serves as the name.
		inputs[attrName] = cmp.Or(live.Mark.Key.Name(), live.Mark.Digest)
	case inputs[attrAdopt] != nil:
		if pending.Moved {
			// The other provider has a port's public address and trunk as resources of their own.
			delete(inputs, attrPublicIP)
			delete(inputs, "trunk")
		}
		pending.Adoption = inputs.clone()
	}
	return inputs, err
}

// describer returns the resource of another type, to describe a part with.
func (s *session) describer(t cloud.Type) *objectResource {
	return &objectResource{kinds()[slices.IndexFunc(kinds(), func(k *kind) bool { return k.main == t })], s}
}

// describeLive returns inputs that have an adopt wherever a resource can be adopted as described.
func (r *objectResource) describeLive(ctx context.Context, live *cloud.Resource, anyHolder bool) (values, error) {
	if live.Type == cloud.TypeSubnet {
		return r.describeSubnet(ctx, live)
	}
	if inputs := describeByFields(live); inputs != nil {
		inputs[attrName] = cloud.Names{}.For(live.Name, string(cloud.KeyOf(r.blank).Kind()), cloud.MaxObjectName)
		return inputs, nil
	}
	if live.Mark != nil || anyHolder {
		object, err := r.connected.Describe(ctx, live)
		if err != nil {
			return nil, err
		}
		return r.inputsOf(object)
	}
	imported, err := r.driver.Import(ctx, []cloud.Selector{{Type: r.main, ID: live.ID}})
	for _, object := range imported.Objects {
		if cloud.KindName(object) == cloud.KindName(r.blank) {
			return r.inputsOf(object)
		}
	}
	return nil, err
}

// describeByFields is for the types that the drivers describe only along with another, or not at all.
func describeByFields(live *cloud.Resource) values {
	switch live.Type {
	case cloud.TypeRoute:
		hop := "next_hop"
		if _, err := netip.ParseAddr(live.Text(cloud.FieldNextHop)); err != nil {
			hop = "next_hop_port_id"
		}
		return values{"router_id": live.Text("router"), "destination_cidr": live.Text("destination"), hop: live.Text(cloud.FieldNextHop)}
	case cloud.TypeServerGroup:
		strategies := map[string]v1alpha1.PlacementPolicy{"cluster": v1alpha1.Affinity, "spread": v1alpha1.AntiAffinity, "partition": v1alpha1.SoftAntiAffinity}
		return values{"policy": cmp.Or(live.Text("policy"), string(strategies[live.Text("strategy")]))}
	}
	return nil
}

// describeSubnet picks a subnet out of its network, as the drivers describe one only along with that.
func (r *objectResource) describeSubnet(ctx context.Context, live *cloud.Resource) (values, error) {
	network, err := r.connected.Get(ctx, cloud.TypeNetwork, live.Network)
	if err != nil {
		return nil, err
	}
	// What is wrong with the network, such as that it is another project's, does not count against the subnet.
	object, err := r.connected.Describe(ctx, network)
	if described, ok := object.(*v1alpha1.Network); ok {
		for _, part := range described.Spec.Subnets {
			if part.Adopt.ID == live.ID {
				subnet := &Subnet{Spec: SubnetSpec{Network: v1alpha1.Reference{ID: network.ID}, Subnet: part}}
				subnet.Name = cloud.Names{}.For(live.Name, "subnet", cloud.MaxObjectName)
				return r.inputsOf(subnet)
			}
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("%s cannot be described; it may be another project's, or have no IPv4 range on AWS", live.Ref()))
}

// ownedAs returns the resources whose key passes the test, in the order of their keys.
func ownedAs(seen *engine.Plan, test func(cloud.Key) bool) []*cloud.Resource {
	found := cloud.Where(seen.Owned(), func(r *cloud.Resource) bool { return r.Mark != nil && r.Mark.Stack == seen.Stack && test(r.Mark.Key) })
	slices.SortFunc(found, func(a, b *cloud.Resource) int { return cloud.CompareKeys(a.Mark.Key, b.Mark.Key) })
	return found
}

func forgetAdopt(value any) {
	if fieldsOf(fieldsOf(value)[attrAdopt]) != nil {
		delete(fieldsOf(value), attrAdopt)
	}
	for _, field := range fieldsOf(value) {
		forgetAdopt(field)
	}
	for _, item := range items(value) {
		forgetAdopt(item)
	}
}

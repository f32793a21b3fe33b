package terraform

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// A balancer is another block, which is updated only after the set. So that a roll can drain each server and wait for its
// health, the set's request takes in the member lists that have its servers, as the cloud shows them.

// behindBalancers adds a patch of each of the stack's pools that sends traffic to a server of the set.
func (r *objectResource) behindBalancers(set *v1alpha1.ServerSet, seen *engine.Plan) amendment {
	return func(expansion *cloud.Expansion) error {
		owned := seen.Owned()
		for i, pool := range owned {
			key := cloud.OrZero(pool.Mark).Key
			at := slices.IndexFunc(owned, func(other *cloud.Resource) bool { return key != "" && cloud.OrZero(other.Mark).Key == key.Object() })
			listener, serves := listenerOf(pool, set, seen.Observed())
			if at < 0 || !serves {
				continue
			}
			balancer := &v1alpha1.LoadBalancer{Spec: v1alpha1.LoadBalancerSpec{
				Subnets: []v1alpha1.Reference{{ID: firstSubnet(owned[at])}}, Listeners: []v1alpha1.Listener{listener},
			}}
			balancer.Name = key.Name()
			patch, err := expandOne(r.driver, r.stack, key.Part("members"), set, balancer)
			if err != nil {
				return err
			}
			// Under the set's key it is a part of what the request targets.
			patch.Key = cloud.KeyOf(set).Part("members", strconv.Itoa(i))
			expansion.Resources = append(expansion.Resources, patch, asItIs(pool))
			if withKey(expansion, key.Object()) == nil {
				expansion.Resources = append(expansion.Resources, asItIs(owned[at]))
			}
		}
		return nil
	}
}

func firstSubnet(balancer *cloud.Resource) string {
	return append(balancer.Fields["subnets"].Texts(), balancer.Text("subnet"))[0]
}

// listenerOf describes a pool's members, with a reference for each of the set's servers, and reports whether it has one.
func listenerOf(pool *cloud.Resource, set *v1alpha1.ServerSet, index cloud.Index) (listener v1alpha1.Listener, serves bool) {
	listener.Name = cloud.OrZero(pool.Mark).Key.Last()
	for _, member := range pool.Members {
		if listener.Port = int32(member.Address.Port()); member.CheckPort != nil {
			listener.HealthCheck = &v1alpha1.HealthCheck{Port: member.CheckPort}
		}
		spec := v1alpha1.Member{Address: member.Address.Addr().String(), TargetPort: new(listener.Port), Weight: member.Weight, Backup: member.Backup, Disabled: member.Disabled}
		server, subnet := serverAt(member, pool, index)
		of, number, _ := server.SetMember()
		if of == cloud.KeyOf(set) {
			serves, spec.Address, spec.Server, spec.Subnet = true, "", &v1alpha1.Reference{Ref: server.Name()}, &v1alpha1.Reference{ID: subnet}
		}
		if of != cloud.KeyOf(set) || number < cloud.Replicas(set) {
			listener.Members = append(listener.Members, spec)
		}
	}
	return listener, serves
}

// serverAt returns the key of the stack's server that has a member's address, and the subnet of that address.
func serverAt(member cloud.Member, pool *cloud.Resource, index cloud.Index) (server cloud.Key, subnet string) {
	for _, port := range index.AtAddress(member.Address.Addr()) {
		subnet = port.Addresses[slices.IndexFunc(port.Addresses, func(a cloud.Address) bool { return a.IP == member.Address.Addr() })].Subnet
		// Two networks may have the same address.
		if cmp.Or(member.Subnet, subnet) != subnet || cmp.Or(pool.Network, port.Network) != port.Network {
			continue
		}
		// A port tells its server even while that is being replaced.
		for _, mark := range []*cloud.Mark{cloud.OrZero(index.ByID(port.Holder)).Mark, port.Mark} {
			if mark != nil && mark.Stack == cloud.OrZero(pool.Mark).Stack && mark.Key.Kind() == cloud.KindServer {
				return mark.Key.Object(), subnet
			}
		}
	}
	return "", ""
}

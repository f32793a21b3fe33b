package controller

import (
	"context"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/engine"
)

// clusterRun is what an apply of a cluster and its machines came to.
type clusterRun struct {
	*applied
	sifted
	// own has the keys of the cluster's objects that took part, or were refused.
	own []cloud.Key
	// offSubnet has the servers that can have no port on the cluster's subnet.
	offSubnet map[cloud.Key]bool
	// serving has the servers that are to be the balancer's members.
	serving []cloud.Key
	stepOf  map[cloud.Key]*engine.Step
}

// converge applies the cluster with the machines that are admitted. What any other machine has stays as it is.
func (p *clusterPass) converge(ctx context.Context) (*clusterRun, error) {
	objects := p.ownObjects()
	known := map[cloud.Key]bool{}
	for key := range objects {
		known[key] = true
	}
	for _, m := range p.machines {
		if known[m.server], known[m.address] = true, true; !isDeleted(m) && !isPaused(m) {
			if err := p.admit(ctx, m); err != nil {
				return nil, err
			}
		}
	}
	var holder *machine
	if objects[clusterapi.AddressKey] != nil {
		holder = p.endpointHolder(ctx)
	}
	request := engine.Request{TakeOver: takesOver(p.infra)}
	for _, m := range p.machines {
		if m.mapped == nil {
			continue
		}
		if err := objects.AddMachine(*m.mapped); err != nil {
			m.ready, m.mapped = refusal([]error{err}, false), nil
		} else if m.Spec.PublicIP == nil {
			request.Absent = append(request.Absent, m.address)
		}
	}
	run := &clusterRun{offSubnet: p.dropIdleSubnets(ctx, objects), stepOf: map[cloud.Key]*engine.Step{}}
	first := p.siftNewcomersLast(ctx, objects)
	maps.DeleteFunc(objects, func(key cloud.Key, _ v1alpha1.Object) bool { return first.refused[key] != nil })
	p.dropUntakenAddresses(objects, holder)
	run.own = slices.DeleteFunc(p.ownObjects().Keys(), func(key cloud.Key) bool { return objects[key] == nil && first.refused[key] == nil })

	err := p.applyKeepingMembers(ctx, run, objects, request, func(key cloud.Key) bool { return known[key] })
	if err != nil {
		return nil, err
	}
	maps.Copy(run.refused, first.refused)
	for _, step := range run.steps {
		run.stepOf[step.Key] = step
	}
	return run, nil
}

// siftNewcomersLast blames a clash, as over an address, on the machine that has yet to come up. The sieve goes by name.
func (p *clusterPass) siftNewcomersLast(ctx context.Context, objects clusterapi.Objects) sifted {
	all := p.sieve.sift(ctx, objects)
	newcomers := slices.DeleteFunc(slices.Clone(p.machines), func(m *machine) bool { return m.mapped == nil || m.Spec.ProviderID != "" })
	if len(all.refused) == 0 || len(newcomers) == 0 {
		return all
	}
	established := maps.Clone(objects)
	for _, m := range newcomers {
		delete(established, m.server)
		delete(established, m.address)
	}
	alone := p.sieve.sift(ctx, established)
	harm := func(trial sifted) *metav1.Condition {
		for _, key := range established.Keys() {
			if trial.refused[key] != nil && alone.refused[key] == nil {
				return trial.refused[key]
			}
		}
		return nil
	}
	if harm(all) == nil {
		return all
	}
	for _, m := range newcomers {
		trial := maps.Clone(objects)
		maps.DeleteFunc(trial, func(key cloud.Key, _ v1alpha1.Object) bool {
			return established[key] == nil && key != m.server && key != m.address
		})
		if clash := harm(p.sieve.sift(ctx, trial)); clash != nil {
			m.ready, m.mapped = notReady(v1alpha1.ReasonInvalid, "it clashes with what was there first: %s", clash.Message), nil
			delete(objects, m.server)
			delete(objects, m.address)
		}
	}
	return p.sieve.sift(ctx, objects)
}

// dropIdleSubnets lets the primary address rule fall through where the cluster's subnet, as the default primarySubnet, would be refused.
func (p *clusterPass) dropIdleSubnets(ctx context.Context, objects clusterapi.Objects) map[cloud.Key]bool {
	idle, dropped := map[cloud.Key]bool{}, map[cloud.Key]bool{}
	if _, err := p.sieve.check(ctx, objects); err != nil {
		for _, fault := range cloud.Unjoin(err) {
			if spec, ok := errors.AsType[*cloud.SpecError](fault); ok && (spec.Field == "primarySubnet" || spec.Field == "primarySubnet.ref") {
				idle[spec.Object] = true
			}
		}
	}
	for _, m := range p.machines {
		if idle[m.server] && m.Spec.PrimarySubnet == nil {
			objects[m.server].(*v1alpha1.Server).Spec.PrimarySubnet, dropped[m.server] = nil, true
		}
	}
	return dropped
}

// dropUntakenAddresses leaves out each public address whose server takes no part, so that it stays where it is.
func (p *clusterPass) dropUntakenAddresses(objects clusterapi.Objects, holder *machine) {
	for _, m := range p.machines {
		if !objects.Takes(m.server, m.address) {
			delete(objects, m.address)
		}
	}
	// The endpoint's is needed before there is any machine.
	if p.infra.Spec.ControlPlaneEndpoint.Host != "" && (holder == nil || !objects.Takes(holder.server, clusterapi.AddressKey)) {
		delete(objects, clusterapi.AddressKey)
	}
}

// servingServers leaves out a Machine that is being deleted, whose API server fails once
// its etcd member has gone. It stays while no other can serve, as its Node has to be drained.
func (p *clusterPass) servingServers(objects clusterapi.Objects) (servers []cloud.Key) {
	relieved := slices.ContainsFunc(p.machines, func(m *machine) bool { return m.canServe() && objects[m.server] != nil })
	for _, m := range p.machines {
		if m.isControlPlane() && objects[m.server] != nil && (!relieved || !isDeleted(m.owner)) {
			servers = append(servers, m.server)
		}
	}
	return servers
}

// applyKeepingMembers leaves a server's place in the balancer as it is if its object is paused, invalid or
// still on its way here. So it does for one that is in trouble, which could hold up every change of members.
func (p *clusterPass) applyKeepingMembers(ctx context.Context, run *clusterRun, objects clusterapi.Objects, request engine.Request, known func(cloud.Key) bool) error {
	leaving := map[cloud.Key]bool{clusterapi.BastionKey: true}
	for _, m := range p.machines {
		leaving[m.server] = m.leaves()
	}
	run.serving = p.servingServers(objects)
	var asIs, found []cloud.Key
	request.Confirm = func(plan *engine.Plan) (bool, error) {
		for _, step := range plan.Steps {
			if step.Type == cloud.TypeServer && step.Action == engine.Orphan && !leaving[step.Key] && !slices.Contains(asIs, step.Key) && objects[clusterapi.BalancerKey] != nil {
				found = append(found, step.Key)
			}
		}
		return len(found) == 0, nil
	}
	var kept map[string][]v1alpha1.Member
	for {
		managed := slices.DeleteFunc(slices.Clone(run.serving), func(server cloud.Key) bool { return slices.Contains(asIs, server) })
		if objects[clusterapi.BalancerKey] != nil {
			objects.SetMembers(&p.infra.Spec, managed, kept)
		}
		if run.sifted = p.sieve.sift(ctx, objects); run.objects == nil {
			run.applied = &applied{overall: run.refused[""]}
			return nil
		}
		request.Objects, request.AllowReplace = run.objects, func(server cloud.Key) bool { return allowsReplace(run.objects, server) }
		var err error
		if run.applied, err = p.apply(ctx, p.session, request, known); err == nil && run.observed[clusterapi.BalancerKey] != nil && run.trouble(clusterapi.BalancerKey) != nil {
			found = slices.DeleteFunc(managed, func(server cloud.Key) bool { return run.trouble(server) == nil })
		}
		if len(found) == 0 {
			return err
		}
		present, err := p.session.present(ctx)
		if err != nil {
			run.applied = &applied{overall: p.conditionOf(err)}
			return nil
		}
		asIs, found = append(asIs, found...), nil
		kept = clusterapi.MembersOf(present, asIs)
	}
}

package controller

import (
	"context"
	"errors"
	"maps"
	"slices"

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
	stepOf    map[cloud.Key]*engine.Step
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
	first := p.sieve.sift(ctx, objects)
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

// dropIdleSubnets lets the primary address rule fall through where the cluster's subnet, as the default primarySubnet, would be refused.
func (p *clusterPass) dropIdleSubnets(ctx context.Context, objects clusterapi.Objects) map[cloud.Key]bool {
	idle, dropped := map[cloud.Key]bool{}, map[cloud.Key]bool{}
	if _, err := p.sieve.check(ctx, objects); err != nil {
		for _, fault := range leavesOf(err) {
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

// applyKeepingMembers takes no server out of the balancer for want of its object, which may be paused, invalid or still on its way here.
func (p *clusterPass) applyKeepingMembers(ctx context.Context, run *clusterRun, objects clusterapi.Objects, request engine.Request, known func(cloud.Key) bool) error {
	var controlPlane, unheardOf []cloud.Key
	leaving := map[cloud.Key]bool{clusterapi.BastionKey: true}
	for _, m := range p.machines {
		if leaving[m.server] = m.leaves(); m.isControlPlane() && objects[m.server] != nil {
			controlPlane = append(controlPlane, m.server)
		}
	}
	apply := func(kept map[string][]v1alpha1.Member) (err error) {
		if objects[clusterapi.BalancerKey] != nil {
			objects.SetMembers(&p.infra.Spec, controlPlane, kept)
		}
		if run.sifted = p.sieve.sift(ctx, objects); run.objects == nil {
			run.applied = &applied{overall: run.refused[""]}
			return nil
		}
		request.Objects, request.AllowReplace = run.objects, func(server cloud.Key) bool { return allowsReplace(run.objects, server) }
		run.applied, err = p.apply(ctx, p.session, request, known)
		return err
	}
	request.Confirm = func(plan *engine.Plan) (bool, error) {
		for _, step := range plan.Steps {
			if step.Type == cloud.TypeServer && step.Action == engine.Orphan && !leaving[step.Key] && objects[clusterapi.BalancerKey] != nil {
				unheardOf = append(unheardOf, step.Key)
			}
		}
		return len(unheardOf) == 0, nil
	}
	if err := apply(nil); len(unheardOf) == 0 {
		return err
	}
	present, err := p.session.present(ctx)
	if err != nil {
		run.applied = &applied{overall: p.conditionOf(err)}
		return nil
	}
	request.Confirm = nil
	return apply(clusterapi.MembersOf(present, unheardOf))
}

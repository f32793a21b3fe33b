package capi

import (
	"context"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/engine"
)

// applyResult is the result of applying a cluster and its machines.
type applyResult struct {
	*reconciler.Applied
	reconciler.Validated
	// own has the keys of the cluster's objects that took part, or were refused.
	own []cloud.Key
	// offSubnet has the servers that can have no port on the cluster's subnet.
	offSubnet map[cloud.Key]bool
	// serving has the servers that are to be the balancer's members.
	serving []cloud.Key
	stepOf  map[cloud.Key]*engine.Step
}

// converge applies the cluster with the machines that are admitted. What any other machine has stays as it is.
func (p *pass) converge(ctx context.Context) (*applyResult, error) {
	objects := p.ownObjects()
	known := map[cloud.Key]bool{}
	for key := range objects {
		known[key] = true
	}
	for _, m := range p.machines {
		if known[m.server], known[m.address] = true, true; !reconciler.IsDeleted(m) && !isPaused(m) {
			if err := p.admit(ctx, m); err != nil {
				return nil, err
			}
		}
	}
	var holder *machine
	if objects[clusterapi.AddressKey] != nil {
		holder = p.endpointHolder(ctx)
	}
	request := engine.Request{TakeOver: reconciler.TakesOver(p.infra)}
	for _, m := range p.machines {
		if m.mapped == nil {
			continue
		}
		if err := objects.AddMachine(*m.mapped); err != nil {
			m.ready, m.mapped = reconciler.InvalidCondition([]error{err}, false), nil
		} else if m.Spec.PublicIP == nil {
			request.Absent = append(request.Absent, m.address)
		}
	}
	run := &applyResult{offSubnet: p.dropUnusableSubnets(ctx, objects), stepOf: map[cloud.Key]*engine.Step{}}
	first := p.validateNewMachinesLast(ctx, objects)
	maps.DeleteFunc(objects, func(key cloud.Key, _ v1alpha1.Object) bool { return first.Invalid[key] != nil })
	p.dropUnattachedAddresses(objects, holder)
	run.own = slices.DeleteFunc(p.ownObjects().Keys(), func(key cloud.Key) bool { return objects[key] == nil && first.Invalid[key] == nil })

	err := p.applyKeepingMembers(ctx, run, objects, request, func(key cloud.Key) bool { return known[key] })
	if err != nil {
		return nil, err
	}
	maps.Copy(run.Invalid, first.Invalid)
	for _, step := range run.Steps {
		run.stepOf[step.Key] = step
	}
	return run, nil
}

// validateNewMachinesLast validates the objects, and blames a conflict, such as over an address, on the machine that
// has no server yet. The validator alone would choose by name, and might blame a running machine.
func (p *pass) validateNewMachinesLast(ctx context.Context, objects clusterapi.Objects) reconciler.Validated {
	all := p.validator.Validate(ctx, objects)
	newMachines := cloud.Where(p.machines, func(m *machine) bool { return m.mapped != nil && m.Spec.ProviderID == "" })
	if len(all.Invalid) == 0 || len(newMachines) == 0 {
		return all
	}
	existing := maps.Clone(objects)
	for _, m := range newMachines {
		delete(existing, m.server)
		delete(existing, m.address)
	}
	alone := p.validator.Validate(ctx, existing)
	conflictWith := func(trial reconciler.Validated) *metav1.Condition {
		for _, key := range existing.Keys() {
			if trial.Invalid[key] != nil && alone.Invalid[key] == nil {
				return trial.Invalid[key]
			}
		}
		return nil
	}
	if conflictWith(all) == nil {
		return all
	}
	for _, m := range newMachines {
		trial := maps.Clone(objects)
		maps.DeleteFunc(trial, func(key cloud.Key, _ v1alpha1.Object) bool {
			return existing[key] == nil && key != m.server && key != m.address
		})
		if conflict := conflictWith(p.validator.Validate(ctx, trial)); conflict != nil {
			m.ready, m.mapped = reconciler.NotReady(v1alpha1.ReasonInvalid, "it clashes with what was there first: %s", conflict.Message), nil
			delete(objects, m.server)
			delete(objects, m.address)
		}
	}
	return p.validator.Validate(ctx, objects)
}

// dropUnusableSubnets clears the default primarySubnet, which is the cluster's subnet, on each server that can
// have no port there. The first port then gives the primary address. It returns those servers.
func (p *pass) dropUnusableSubnets(ctx context.Context, objects clusterapi.Objects) map[cloud.Key]bool {
	unusable, dropped := map[cloud.Key]bool{}, map[cloud.Key]bool{}
	if _, err := p.validator.Check(ctx, objects); err != nil {
		for _, problem := range cloud.Unjoin(err) {
			if spec, ok := errors.AsType[*cloud.SpecError](problem); ok && (spec.Field == "primarySubnet" || spec.Field == "primarySubnet.ref") {
				unusable[spec.Object] = true
			}
		}
	}
	for _, m := range p.machines {
		if unusable[m.server] && m.Spec.PrimarySubnet == nil {
			objects[m.server].(*v1alpha1.Server).Spec.PrimarySubnet, dropped[m.server] = nil, true
		}
	}
	return dropped
}

// dropUnattachedAddresses leaves out each public address that no server in this run asks for, so that it is not detached.
func (p *pass) dropUnattachedAddresses(objects clusterapi.Objects, holder *machine) {
	for _, m := range p.machines {
		if !objects.Takes(m.server, m.address) {
			delete(objects, m.address)
		}
	}
	// The endpoint's address stays in until the endpoint is stored, because Cluster API needs it before it makes any machine.
	if p.infra.Spec.ControlPlaneEndpoint.Host != "" && (holder == nil || !objects.Takes(holder.server, clusterapi.AddressKey)) {
		delete(objects, clusterapi.AddressKey)
	}
}

// servingServers returns the control-plane servers that should be members of the balancer. A Machine
// that is being deleted is left out, because its API server fails once its etcd member is gone. It
// stays if no other can serve, because its Node has to be drained.
func (p *pass) servingServers(objects clusterapi.Objects) (servers []cloud.Key) {
	anotherServes := slices.ContainsFunc(p.machines, func(m *machine) bool { return m.canServe() && objects[m.server] != nil })
	for _, m := range p.machines {
		if m.isControlPlane() && objects[m.server] != nil && (!anotherServes || !reconciler.IsDeleted(m.owner)) {
			servers = append(servers, m.server)
		}
	}
	return servers
}

// applyKeepingMembers applies the objects. A server's membership of the balancer stays unchanged
// if its BerthMachine is paused, invalid or not moved here yet. It also stays if the server is not
// ready, which could otherwise hold up every change of members.
func (p *pass) applyKeepingMembers(ctx context.Context, run *applyResult, objects clusterapi.Objects, request engine.Request, known func(cloud.Key) bool) error {
	leaving := map[cloud.Key]bool{clusterapi.BastionKey: true}
	for _, m := range p.machines {
		leaving[m.server] = m.isBeingRemoved()
	}
	run.serving = p.servingServers(objects)
	var unchanged, found []cloud.Key
	request.Confirm = func(plan *engine.Plan) (bool, error) {
		for _, step := range plan.Steps {
			if step.Type == cloud.TypeServer && step.Action == engine.Orphan && !leaving[step.Key] && !slices.Contains(unchanged, step.Key) && objects[clusterapi.BalancerKey] != nil {
				found = append(found, step.Key)
			}
		}
		return len(found) == 0, nil
	}
	var kept map[string][]v1alpha1.Member
	for {
		managed := cloud.Without(run.serving, unchanged)
		if objects[clusterapi.BalancerKey] != nil {
			objects.SetMembers(&p.infra.Spec, managed, kept)
		}
		if run.Validated = p.validator.Validate(ctx, objects); run.Objects == nil {
			run.Applied = &reconciler.Applied{Overall: run.Invalid[""]}
			return nil
		}
		request.Objects, request.AllowReplace = run.Objects, func(server cloud.Key) bool { return reconciler.AllowsReplace(run.Objects, server) }
		var err error
		if run.Applied, err = p.Apply(ctx, p.session, request, known); err == nil && run.Observed[clusterapi.BalancerKey] != nil && run.problemOf(clusterapi.BalancerKey) != nil {
			found = slices.DeleteFunc(managed, func(server cloud.Key) bool { return run.problemOf(server) == nil })
		}
		if len(found) == 0 {
			return err
		}
		present, err := p.session.ObservedObjects(ctx)
		if err != nil {
			run.Applied = &reconciler.Applied{Overall: p.ConditionOf(err)}
			return nil
		}
		unchanged, found = append(unchanged, found...), nil
		kept = clusterapi.MembersOf(present, unchanged)
	}
}

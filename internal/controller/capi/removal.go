package capi

import (
	"cmp"
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/controller/service"
	"github.com/berth/berth/internal/engine"
)

// serviceStackAnnotation names the stack of the cluster's Services, where that is not the one that the status proposes.
const serviceStackAnnotation = "berth.dev/service-stack"

// objectsForRetain returns the objects whose retain settings a removal must honour.
// Invalid ones are left out, so that they hold up no deletion.
func (p *pass) objectsForRetain(ctx context.Context, machines []*machine) *cloud.Objects {
	objects := p.ownObjects()
	for _, m := range machines {
		if mapped, err := p.describe(m); err == nil {
			_ = objects.AddMachine(mapped)
		}
	}
	p.dropUnusableSubnets(ctx, objects)
	return p.validator.Validate(ctx, objects).Objects
}

// removeUnwanted removes the deleted machines, and what was dropped from the cluster's spec. It returns what the latter waits for.
func (p *pass) removeUnwanted(ctx context.Context, run *applyResult) (*metav1.Condition, error) {
	leaving := cloud.Where(p.machines, (*machine).isBeingRemoved)
	dropped := cloud.Where(run.Leftovers, func(key cloud.Key) bool { return !p.external() && !clusterapi.IsMachines(key) })
	if len(leaving)+len(dropped) == 0 {
		return nil, nil
	} else if p.Cached {
		return nil, reconciler.ErrCached
	}
	request := engine.Request{Objects: p.objectsForRetain(ctx, leaving), Targets: slices.Clone(dropped), TakeOver: reconciler.TakesOver(p.infra)}
	for _, m := range leaving {
		request.Targets = append(request.Targets, m.server, m.address)
	}
	removed := p.Remove(ctx, p.session, request)
	p.machines = slices.DeleteFunc(p.machines, func(m *machine) bool {
		if !m.isBeingRemoved() {
			return false
		} else if m.ready = removed.Pending(m.server, m.address); m.ready != nil {
			return false
		}
		m.ready = reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting to remove its finalizer")
		return p.Finalize(ctx, m.BerthMachine, removed)
	})
	// With the last machine gone, the cluster itself may be next.
	if !p.anyHasFinalizer() && (reconciler.IsDeleted(p.infra) || p.external()) {
		p.Requeue(reconciler.WhileWaiting)
	}
	if len(dropped) == 0 {
		return nil, nil
	}
	return removed.Pending(dropped...), nil
}

func (p *pass) serviceStack() string {
	return cmp.Or(p.infra.Annotations[serviceStackAnnotation], clusterapi.ServiceStack(p.session.Stack))
}

// removeServices deletes what a berth-controller inside the workload cluster made for
// Services. That controller went with the machines, so it cannot do so itself.
func (p *pass) removeServices(ctx context.Context) *metav1.Condition {
	name := p.serviceStack()
	if !cloud.IsLabel(name, cloud.MaxStackName) {
		return reconciler.NotReady(v1alpha1.ReasonInvalid, "the annotation %s is %.60q, which is no stack's name. Correct or remove it", serviceStackAnnotation, name)
	}
	services := p.session.ForStack(name)
	// If another manager has the cluster's stack, this BerthCluster is a copy, and the Services' stack is not its to delete either.
	reading, cancel := context.WithTimeout(ctx, reconciler.RunTimeout)
	defer cancel()
	_, err := p.session.Plan(reading, engine.Request{Destroy: true, TakeOver: reconciler.TakesOver(p.infra)})
	if _, foreign := errors.AsType[*engine.ManagerError](err); foreign {
		return nil
	} else if err != nil {
		return p.ConditionOf(err)
	}
	present, err := services.ObservedObjects(ctx)
	if err != nil {
		return p.ConditionOf(err)
	}
	for _, object := range present {
		if key := cloud.KeyOf(object); !service.IsKey(key) {
			return reconciler.NotReady(v1alpha1.ReasonBlocked, "the stack %s has %s, which was not made for a Service; correct the annotation %s", name, key, serviceStackAnnotation)
		}
	}
	return p.Remove(ctx, services, engine.Request{TakeOver: true}).Pending()
}

// destroy finalizes a cluster whose machines are gone, after deleting whatever else carries its mark.
func (p *pass) destroy(ctx context.Context) error {
	if p.external() {
		return p.removeFinalizers(ctx)
	}
	pending, removed := p.removeServices(ctx), &reconciler.Removal{}
	// Go on if the Services' stack is blocked, because the blocker may be the cluster's own, such as a bastion in the nodes' group.
	if pending == nil || reconciler.NeedsAction(pending) {
		removed = p.Remove(ctx, p.session, engine.Request{Objects: p.objectsForRetain(ctx, nil), TakeOver: reconciler.TakesOver(p.infra)})
		pending = cmp.Or(pending, removed.Pending())
	}
	if pending != nil {
		p.Requeue(reconciler.WhileBlocked)
		p.reportCluster(ctx, pending, nil)
		return nil
	}
	p.WarnIfLeftInPlace(p.infra, removed)
	return p.removeFinalizers(ctx)
}

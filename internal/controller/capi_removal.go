package controller

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/engine"
)

// serviceStackAnnotation names the stack of the cluster's Services, where that is not the one that the status proposes.
const serviceStackAnnotation = "berth.dev/service-stack"

// serviceKey matches every balancerKey.
var serviceKey = regexp.MustCompile(`^loadbalancer/.+-[a-z2-7]{16}$`)

// retaining returns the objects that tell a removal what to retain. A spec that is not valid holds up no deletion.
func (p *clusterPass) retaining(ctx context.Context, machines []*machine) *cloud.Objects {
	objects := p.ownObjects()
	for _, m := range machines {
		if mapped, err := p.describe(m); err == nil {
			_ = objects.AddMachine(mapped)
		}
	}
	p.dropIdleSubnets(ctx, objects)
	return p.sieve.sift(ctx, objects).objects
}

// removeUnwanted removes the deleted machines, and what was dropped from the cluster's spec. It returns what the latter waits for.
func (p *clusterPass) removeUnwanted(ctx context.Context, run *clusterRun) (*metav1.Condition, error) {
	leaving := slices.DeleteFunc(slices.Clone(p.machines), func(m *machine) bool { return !m.leaves() })
	dropped := slices.DeleteFunc(slices.Clone(run.leftovers), func(key cloud.Key) bool { return p.external() || clusterapi.IsMachines(key) })
	if len(leaving)+len(dropped) == 0 {
		return nil, nil
	} else if p.cached {
		return nil, errCached
	}
	request := engine.Request{Objects: p.retaining(ctx, leaving), Targets: slices.Clone(dropped), TakeOver: takesOver(p.infra)}
	for _, m := range leaving {
		request.Targets = append(request.Targets, m.server, m.address)
	}
	removed := p.remove(ctx, p.session, request, p.external() && len(leaving) == len(p.machines))
	p.machines = slices.DeleteFunc(p.machines, func(m *machine) bool {
		if !m.leaves() {
			return false
		} else if m.ready = removed.pending(m.server, m.address); m.ready != nil {
			return false
		}
		m.ready = notReady(v1alpha1.ReasonWaiting, "waiting to remove its finalizer")
		return p.finish(ctx, m.BerthMachine, removed)
	})
	// With the last machine gone, the cluster itself may be next.
	if !p.anyHeld() && (isDeleted(p.infra) || p.external()) {
		p.again(whileWaiting)
	}
	if len(dropped) == 0 {
		return nil, nil
	}
	return removed.pending(dropped...), nil
}

func (p *clusterPass) serviceStack() string {
	return cmp.Or(p.infra.Annotations[serviceStackAnnotation], clusterapi.ServiceStack(p.session.Stack))
}

// removeServices destroys what a berth-controller inside the cluster made for Services. That one has gone with the machines.
func (p *clusterPass) removeServices(ctx context.Context) *metav1.Condition {
	name := p.serviceStack()
	if !cloud.IsLabel(name, cloud.MaxStackName) {
		return notReady(v1alpha1.ReasonInvalid, "the annotation %s is %.60q, which is no stack's name. Correct or remove it", serviceStackAnnotation, name)
	}
	if p.session.services == nil || p.session.services.Stack != name {
		options := p.session.Options
		options.Stack = name
		p.session.services = newSession(p.session.driver, options)
	}
	// Only a copy of the BerthCluster finds its stack in other hands, and then the Services are not its own either.
	reading, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	if _, err := p.session.Plan(reading, engine.Request{Destroy: true, TakeOver: takesOver(p.infra)}); isForeign(err) {
		return nil
	} else if err != nil {
		return p.conditionOf(err)
	}
	present, err := p.session.services.present(ctx)
	if err != nil {
		return p.conditionOf(err)
	}
	for _, object := range present {
		if key := cloud.KeyOf(object); key != nodeGroupKey && !serviceKey.MatchString(string(key)) {
			return notReady(v1alpha1.ReasonBlocked, "the stack %s has %s, which was not made for a Service; correct the annotation %s", name, key, serviceStackAnnotation)
		}
	}
	return p.remove(ctx, p.session.services, engine.Request{TakeOver: true}, true).pending()
}

// destroy ends a cluster whose machines have gone, with whatever else carries its mark.
func (p *clusterPass) destroy(ctx context.Context) error {
	if p.external() {
		return p.letGo(ctx)
	}
	pending, removed := p.removeServices(ctx), &removal{}
	// What blocks the Services' stack may be the cluster's own, such as a bastion in the nodes' group.
	if pending == nil || needsAction(pending) {
		removed = p.remove(ctx, p.session, engine.Request{Objects: p.retaining(ctx, nil), TakeOver: takesOver(p.infra)}, true)
		pending = cmp.Or(pending, removed.pending())
	}
	if pending != nil {
		p.again(whileBlocked)
		p.reportCluster(ctx, pending, nil)
		return nil
	}
	if removed.manager != "" {
		p.event(p.infra, corev1.EventTypeWarning, "LeftInPlace", leftInPlace+removed.manager)
	}
	return p.letGo(ctx)
}

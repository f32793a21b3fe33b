package capi

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/engine"
)

const offSubnetWarning = "no port is on the cluster's subnet, so the first port gives the primary address"

// reportPausable stores an object's Paused condition and, unless it is paused, its Ready condition and an edit of its status.
func reportPausable[T v1alpha1.Object](ctx context.Context, p *pass, object T, ready *metav1.Condition, edit func(T)) T {
	if isAnnotated(object, deleteForMoveAnnotation) {
		return object
	}
	paused := metav1.Condition{Type: clusterv1.PausedCondition, Status: metav1.ConditionFalse, Reason: clusterv1.NotPausedReason}
	if p.paused() || isPaused(object) {
		paused.Status, paused.Reason, ready, edit = metav1.ConditionTrue, clusterv1.PausedReason, nil, nil
	}
	return reconciler.Report(ctx, p.Pass, object, ready, edit, paused)
}

func (p *pass) reportCluster(ctx context.Context, ready *metav1.Condition, edit func(*infrav1.BerthCluster)) {
	if p.infra != nil && !p.external() {
		p.infra = reportPausable(ctx, p, p.infra, ready, edit)
	}
}

// reportAll gives the cluster and every machine the condition that stops them all.
func (p *pass) reportAll(ctx context.Context, ready *metav1.Condition) {
	for _, m := range p.machines {
		reportPausable(ctx, p, m.BerthMachine, ready, nil)
	}
	p.reportCluster(ctx, ready, nil)
}

func converged() *metav1.Condition {
	return &metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonConverged}
}

// problemOf returns the condition that keeps an object from being ready. It returns nil
// if the object is ready, or was left out of a run that succeeded.
func (r *applyResult) problemOf(key cloud.Key) *metav1.Condition {
	if r.Observed != nil && r.Observed[key] == nil {
		return r.Invalid[key]
	}
	return reconciler.Worst(r.Invalid[key], r.Ready(key))
}

// awaitMembership returns a condition until a new control-plane machine is a member of the balancer.
// Were it reported as provisioned earlier, a rollout could delete the only member.
func (p *pass) awaitMembership(m *machine, run *applyResult, server v1alpha1.ServerStatus) *metav1.Condition {
	if cloud.OrZero(m.Status.Initialization.Provisioned) || !slices.Contains(run.own, clusterapi.BalancerKey) || !slices.Contains(run.serving, m.server) ||
		clusterapi.IsMember(&p.infra.Spec, run.Observed, server) {
		return nil
	}
	const outside = "it is not a member of the load balancer yet"
	if problem := run.problemOf(clusterapi.BalancerKey); problem != nil {
		return reconciler.NotReady(problem.Reason, "%s: %s", outside, problem.Message)
	}
	p.Requeue(reconciler.WhileWaiting)
	return reconciler.NotReady(v1alpha1.ReasonWaiting, outside)
}

func (p *pass) reportMachine(ctx context.Context, m *machine, run *applyResult) {
	if m.mapped == nil {
		reportPausable(ctx, p, m.BerthMachine, m.ready, nil)
		return
	}
	ready := reconciler.Worst(run.problemOf(m.address), run.problemOf(m.server))
	server, observed := run.Observed[m.server].(*v1alpha1.Server)
	if !observed {
		reportPausable(ctx, p, m.BerthMachine, ready, nil)
		return
	}
	step := run.stepOf[m.server]
	outside := p.awaitMembership(m, run, server.Status)
	ready = cmp.Or(reconciler.Worst(ready, p.record(ctx, m, server.Status, step.Outcome == engine.Done)), outside, converged())
	unusable := run.offSubnet[m.server] || m.Spec.PrimarySubnet == nil && slices.Contains(step.Codes, cloud.NoPortOnPrimarySubnet)
	marked := slices.ContainsFunc(m.Spec.Ports, func(port v1alpha1.ServerPort) bool { return cloud.OrZero(port.Primary) })
	if ready.Status == metav1.ConditionTrue && unusable && !marked {
		p.Warn(m.BerthMachine, ready, "PrimaryAddress", offSubnetWarning)
	}
	reportPausable(ctx, p, m.BerthMachine, ready, func(o *infrav1.BerthMachine) {
		o.Status.ServerStatus, o.Status.FailureDomain = server.Status, cmp.Or(server.Status.Zone, o.Status.FailureDomain)
		if o.Spec.ProviderID != "" && server.Status.ID != "" && outside == nil {
			o.Status.Initialization.Provisioned = new(true)
		}
	})
}

// storeEndpoint fills in the missing parts of controlPlaneEndpoint, and reports whether it is complete.
func (p *pass) storeEndpoint(ctx context.Context, addresses []string) (complete bool) {
	p.infra, complete = reconciler.StoreMetadata(ctx, p.Pass, p.infra, func(c *infrav1.BerthCluster) {
		endpoint := &c.Spec.ControlPlaneEndpoint
		if endpoint.Host == "" && len(addresses) > 0 {
			endpoint.Host = addresses[0]
		}
		if endpoint.Host != "" {
			endpoint.Port = clusterapi.EndpointPort(&c.Spec)
		}
	})
	return complete && (p.infra.Spec.APIServer == nil || p.infra.Spec.ControlPlaneEndpoint.IsValid())
}

// summarize reports the worst condition of the cluster's own objects. Each machine has a condition of its own.
func (p *pass) summarize(ctx context.Context, run *applyResult, removing *metav1.Condition) {
	var essential []*metav1.Condition
	if err := clusterapi.Check(&p.infra.Spec); err != nil {
		essential = append(essential, reconciler.InvalidCondition(cloud.Unjoin(err), false))
	}
	if run.Observed == nil {
		essential = append(essential, run.Overall)
	}
	for _, key := range run.own {
		if key != clusterapi.BastionKey {
			essential = append(essential, run.problemOf(key))
		}
	}
	addresses := clusterapi.EndpointAddresses(run.Observed)
	if !p.storeEndpoint(ctx, addresses) {
		essential = append(essential, reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting to store the controlPlaneEndpoint"))
	}
	lacking := reconciler.Worst(essential...)
	// After a move, a machine that has come up shows that the cluster once was provisioned.
	provisioned := lacking == nil || slices.ContainsFunc(p.machines, func(m *machine) bool { return reconciler.HasFinalizer(m) && m.Spec.ProviderID != "" })

	ready := cmp.Or(reconciler.Worst(lacking, run.problemOf(clusterapi.BastionKey), removing), converged())
	orphans := cloud.Where(run.Leftovers, clusterapi.IsMachines)
	host := p.infra.Spec.ControlPlaneEndpoint.Host
	switch {
	case reconciler.IsDeleted(p.infra):
		ready = reconciler.Worst(reconciler.NotReady(v1alpha1.ReasonWaiting, "it is deleted once its machines are"), ready)
	case ready.Status != metav1.ConditionTrue:
	case len(orphans) > 0:
		p.Warn(p.infra, ready, "Leftovers", fmt.Sprint("the cloud has resources of machines that are not here, which stay until the cluster is deleted: ", orphans))
	case clusterapi.LeadsElsewhere(host, addresses):
		p.Warn(p.infra, ready, "EndpointDiffers", fmt.Sprintf("the controlPlaneEndpoint is %s, and apiServer has %s", host, addresses[0]))
	}
	p.reportCluster(ctx, ready, func(c *infrav1.BerthCluster) {
		if provisioned {
			c.Status.Initialization.Provisioned = new(true)
		}
		c.Status.ServiceStack, c.Status.FailureDomains = p.serviceStack(), nil
		for _, domain := range c.Spec.FailureDomains {
			c.Status.FailureDomains = append(c.Status.FailureDomains, domain.FailureDomain)
		}
		if run.Observed != nil {
			run.describeIn(&c.Status)
		}
	})
}

func (r *applyResult) describeIn(status *infrav1.BerthClusterStatus) {
	status.IDs, status.BastionAddresses = map[string]string{}, nil
	for _, step := range r.Steps {
		if object := step.Key.Object(); step.ID != "" && !clusterapi.IsMachines(object) && (step.Key == object || step.Type == cloud.TypeSubnet) && object != "" {
			status.IDs[string(step.Key)] = step.ID
		}
	}
	if bastion, ok := r.Observed[clusterapi.BastionKey].(*v1alpha1.Server); ok {
		status.BastionAddresses = bastion.Status.Addresses
	}
}

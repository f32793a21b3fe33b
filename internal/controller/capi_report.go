package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/engine"
)

const offSubnetRemark = "no port is on the cluster's subnet, so the first port gives the primary address"

// reportPausable stores an object's Paused condition and, unless it is paused, its Ready condition and an edit of its status.
func reportPausable[T v1alpha1.Object](ctx context.Context, p *clusterPass, object T, ready *metav1.Condition, edit func(T)) T {
	if isAnnotated(object, deleteForMoveAnnotation) {
		return object
	}
	paused := metav1.Condition{Type: clusterv1.PausedCondition, Status: metav1.ConditionFalse, Reason: clusterv1.NotPausedReason}
	if p.paused() || isPaused(object) {
		paused.Status, paused.Reason, ready, edit = metav1.ConditionTrue, clusterv1.PausedReason, nil, nil
	}
	var news bool
	object, stored := storeStatus(ctx, p.pass, object, func(o T) {
		conditions := o.CommonStatus().Conditions
		if edit != nil {
			edit(o)
		}
		news = ready != nil && setCondition(&conditions, *ready, o)
		setCondition(&conditions, paused, o)
		o.CommonStatus().Conditions = conditions
	})
	if stored && news {
		p.announce(object, ready)
	}
	return object
}

func (p *clusterPass) reportCluster(ctx context.Context, ready *metav1.Condition, edit func(*infrav1.BerthCluster)) {
	if p.infra != nil && !p.external() {
		p.infra = reportPausable(ctx, p, p.infra, ready, edit)
	}
}

// reportAll gives the cluster and every machine the condition that stops them all.
func (p *clusterPass) reportAll(ctx context.Context, ready *metav1.Condition) {
	for _, m := range p.machines {
		reportPausable(ctx, p, m.BerthMachine, ready, nil)
	}
	p.reportCluster(ctx, ready, nil)
}

// worst returns the first that needs somebody to act, or else the first that is not true, or else nil.
func worst(conditions ...*metav1.Condition) *metav1.Condition {
	conditions = slices.DeleteFunc(conditions, func(c *metav1.Condition) bool { return c == nil || c.Status == metav1.ConditionTrue })
	if len(conditions) == 0 {
		return nil
	}
	return conditions[max(0, slices.IndexFunc(conditions, needsAction))]
}

func converged() *metav1.Condition {
	return &metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonConverged}
}

// trouble returns what keeps an object from being ready. It is nil, too, for one that took no part in a run that worked.
func (r *clusterRun) trouble(key cloud.Key) *metav1.Condition {
	if r.observed != nil && r.observed[key] == nil {
		return r.refused[key]
	}
	return worst(r.refused[key], r.ready(key))
}

// awaitMembership keeps a new control-plane machine from being provisioned, after which a rollout would delete one that is a member.
func (p *clusterPass) awaitMembership(m *machine, run *clusterRun, server v1alpha1.ServerStatus) *metav1.Condition {
	if cloud.OrZero(m.Status.Initialization.Provisioned) || !slices.Contains(run.own, clusterapi.BalancerKey) || !slices.Contains(run.serving, m.server) ||
		clusterapi.IsMember(&p.infra.Spec, run.observed, server) {
		return nil
	}
	const outside = "it is not a member of the load balancer yet"
	if trouble := run.trouble(clusterapi.BalancerKey); trouble != nil {
		return notReady(trouble.Reason, "%s: %s", outside, trouble.Message)
	}
	p.again(whileWaiting)
	return notReady(v1alpha1.ReasonWaiting, outside)
}

func (p *clusterPass) reportMachine(ctx context.Context, m *machine, run *clusterRun) {
	if m.mapped == nil {
		reportPausable(ctx, p, m.BerthMachine, m.ready, nil)
		return
	}
	ready := worst(run.trouble(m.address), run.trouble(m.server))
	server, observed := run.observed[m.server].(*v1alpha1.Server)
	if !observed {
		reportPausable(ctx, p, m.BerthMachine, ready, nil)
		return
	}
	step := run.stepOf[m.server]
	outside := p.awaitMembership(m, run, server.Status)
	ready = cmp.Or(worst(ready, p.record(ctx, m, server.Status, step.Outcome == engine.Done)), outside, converged())
	idle := run.offSubnet[m.server] || m.Spec.PrimarySubnet == nil && slices.ContainsFunc(step.Warnings, func(w string) bool { return strings.Contains(w, "primarySubnet") })
	marked := slices.ContainsFunc(m.Spec.Ports, func(port v1alpha1.ServerPort) bool { return cloud.OrZero(port.Primary) })
	if ready.Status == metav1.ConditionTrue && idle && !marked {
		p.warn(m.BerthMachine, ready, "PrimaryAddress", offSubnetRemark)
	}
	reportPausable(ctx, p, m.BerthMachine, ready, func(o *infrav1.BerthMachine) {
		o.Status.ServerStatus, o.Status.FailureDomain = server.Status, cmp.Or(server.Status.Zone, o.Status.FailureDomain)
		if o.Spec.ProviderID != "" && server.Status.ID != "" && outside == nil {
			o.Status.Initialization.Provisioned = new(true)
		}
	})
}

// storeEndpoint fills in what the spec leaves out, and reports whether nothing is left to fill in.
func (p *clusterPass) storeEndpoint(ctx context.Context, addresses []string) (complete bool) {
	p.infra, complete = storeMetadata(ctx, p.pass, p.infra, func(c *infrav1.BerthCluster) {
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

// summarize reports the worst of the cluster's own objects. Machines speak for themselves.
func (p *clusterPass) summarize(ctx context.Context, run *clusterRun, removing *metav1.Condition) {
	var essential []*metav1.Condition
	if err := clusterapi.Check(&p.infra.Spec); err != nil {
		essential = append(essential, refusal(cloud.Unjoin(err), false))
	}
	if run.observed == nil {
		essential = append(essential, run.overall)
	}
	for _, key := range run.own {
		if key != clusterapi.BastionKey {
			essential = append(essential, run.trouble(key))
		}
	}
	addresses := clusterapi.EndpointAddresses(run.observed)
	if !p.storeEndpoint(ctx, addresses) {
		essential = append(essential, notReady(v1alpha1.ReasonWaiting, "waiting to store the controlPlaneEndpoint"))
	}
	lacking := worst(essential...)
	// After a move, a machine that has come up shows that the cluster once was provisioned.
	provisioned := lacking == nil || slices.ContainsFunc(p.machines, func(m *machine) bool { return isHeld(m) && m.Spec.ProviderID != "" })

	ready := cmp.Or(worst(lacking, run.trouble(clusterapi.BastionKey), removing), converged())
	strays := slices.DeleteFunc(slices.Clone(run.leftovers), func(key cloud.Key) bool { return !clusterapi.IsMachines(key) })
	host := p.infra.Spec.ControlPlaneEndpoint.Host
	switch {
	case isDeleted(p.infra):
		ready = worst(notReady(v1alpha1.ReasonWaiting, "it is deleted once its machines are"), ready)
	case ready.Status != metav1.ConditionTrue:
	case len(strays) > 0:
		p.warn(p.infra, ready, "Leftovers", fmt.Sprint("the cloud has resources of machines that are not here, which stay until the cluster is deleted: ", strays))
	case clusterapi.LeadsElsewhere(host, addresses):
		p.warn(p.infra, ready, "EndpointDiffers", fmt.Sprintf("the controlPlaneEndpoint is %s, and apiServer has %s", host, addresses[0]))
	}
	p.reportCluster(ctx, ready, func(c *infrav1.BerthCluster) {
		if provisioned {
			c.Status.Initialization.Provisioned = new(true)
		}
		c.Status.ServiceStack, c.Status.FailureDomains = p.serviceStack(), nil
		for _, domain := range c.Spec.FailureDomains {
			c.Status.FailureDomains = append(c.Status.FailureDomains, domain.FailureDomain)
		}
		if run.observed != nil {
			run.describeIn(&c.Status)
		}
	})
}

func (r *clusterRun) describeIn(status *infrav1.BerthClusterStatus) {
	status.IDs, status.BastionAddresses = map[string]string{}, nil
	for _, step := range r.steps {
		if object := step.Key.Object(); step.ID != "" && !clusterapi.IsMachines(object) && (step.Key == object || step.Type == cloud.TypeSubnet) && object != "" {
			status.IDs[string(step.Key)] = step.ID
		}
	}
	if bastion, ok := r.observed[clusterapi.BastionKey].(*v1alpha1.Server); ok {
		status.BastionAddresses = bastion.Status.Addresses
	}
}

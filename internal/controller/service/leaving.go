package service

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/engine"
)

// removeLeaving finalizes each leaving Service once its balancers are deleted and its node ports are closed.
func (p *pass) removeLeaving(ctx context.Context, result *outcome) {
	if len(p.leaving) == 0 {
		return
	}
	var targets, retained, givenAway []cloud.Key
	retaining := map[cloud.Key]v1alpha1.Object{}
	for _, service := range p.leaving {
		targets = append(targets, balancerKeys(service)...)
		// The annotation or loadBalancerIP may have been added just before the deletion, so that the address's mark does not say to retain it yet.
		svc, _ := p.annotated(service)
		all, named := p.publicHoldings(service)
		if i := slices.IndexFunc(all, func(h holding) bool { return h.ip.String() == service.Annotations[reservedAnnotation] }); i >= 0 {
			named, svc.retain = all[i], false
		}
		if named.owned != "" {
			retained = append(retained, named.owned)
		}
		if svc.retain {
			p.pin(&svc)
			retaining[balancerKey(service, v1alpha1.IPv4)] = reconciler.Normalized(p.environment.balancer(svc, v1alpha1.IPv4, p.environment.subnetsFor(svc, v1alpha1.IPv4)))
		} else if named.owned != "" {
			givenAway = append(givenAway, named.owned.Object())
		}
	}
	request := engine.Request{Objects: p.validator.Validate(ctx, retaining).Objects, Targets: targets, Amend: retainAddresses(retained), TakeOver: p.options.TakeOver}
	removed := p.Remove(ctx, p.session, request)
	// A pinned address loses its mark, so that any Service can borrow it, and none releases it.
	givenAway = slices.DeleteFunc(givenAway, func(key cloud.Key) bool { return removed.Pending(key) != nil })
	disowned := &reconciler.Removal{}
	if len(givenAway) > 0 {
		disowned = p.Remove(ctx, p.session, engine.Request{Disown: true, Targets: givenAway, TakeOver: p.options.TakeOver})
	}
	// The node group outlives the Service, so a blocked group must not keep the Service from being deleted.
	var rulesPending *metav1.Condition
	if group := result.unready(nodeGroupKey); p.options.NodeGroup != "" && group != nil && !reconciler.NeedsAction(group) {
		rulesPending = group
	}
	p.leaving = slices.DeleteFunc(p.leaving, func(service *corev1.Service) bool {
		if pending := cmp.Or(removed.Pending(balancerKeys(service)...), disowned.Pending(balancerKeys(service)...), rulesPending); pending != nil {
			p.report(ctx, service, pending, nil)
			return false
		}
		// The API server itself drops the addresses when the type changes.
		service, stored := reconciler.StoreStatus(ctx, p.Pass, service, dropCondition)
		if stored {
			service, stored = reconciler.StoreMetadata(ctx, p.Pass, service, p.dropFormerFinalizer)
		}
		return stored && p.Finalize(ctx, service, removed)
	})
}

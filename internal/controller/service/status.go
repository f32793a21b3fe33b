package service

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/controller/reconciler"
)

// publish reports a Service's condition. It changes the addresses only when the
// balancers are ready, so that a short wait does not withdraw them.
func (p *pass) publish(ctx context.Context, svc *desiredService, result *outcome) {
	if svc.obstacle == takingOver {
		svc.obstacle = reconciler.Worst(takingOver, result.unready(svc.keys()...))
	}
	if p.environment.mayLackRules(svc) {
		svc.closed = cmp.Or(svc.closed, portsClosed)
	}
	obstacle := cmp.Or(svc.obstacle, reconciler.Worst(result.unready(svc.keys()...), svc.closed))
	if obstacle == nil {
		obstacle = p.awaitNodes(ctx, svc, result)
	}
	if obstacle != nil {
		if obstacle == portsClosed || obstacle == takingOver {
			p.Requeue(reconciler.WhileWaiting)
		}
		p.report(ctx, svc.Service, obstacle, nil)
		return
	}
	var ingress []corev1.LoadBalancerIngress
	for _, key := range svc.keys() {
		ingress = append(ingress, svc.ingress(result.Observed[key].(*v1alpha1.LoadBalancer))...)
	}
	if svc.hostname != "" {
		ingress = []corev1.LoadBalancerIngress{{Hostname: svc.hostname}}
	}
	ready := *cmp.Or(svc.misaddressed, result.Ready(svc.keys()[0]))
	ready.Type = conditionType
	if len(svc.ignored) > 0 && svc.misaddressed == nil {
		p.Warn(svc.Service, &ready, "IgnoredAnnotations", "these annotations have no effect: "+strings.Join(svc.ignored, ", "))
	}
	p.report(ctx, svc.Service, &ready, ingress)
}

// report stores a Service's condition and, unless they are nil, its addresses.
func (p *pass) report(ctx context.Context, service *corev1.Service, ready *metav1.Condition, ingress []corev1.LoadBalancerIngress) {
	condition := *ready
	condition.Type = conditionType
	reconciler.Report(ctx, p.Pass, service, &condition, func(s *corev1.Service) {
		if ingress != nil {
			s.Status.LoadBalancer.Ingress = ingress
		}
	})
}

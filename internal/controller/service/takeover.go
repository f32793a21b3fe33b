package service

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/controller/reconciler"
)

// awaitsAdoption reports whether there is an inherited balancer of which something still lacks its mark.
func (h *inheritance) awaitsAdoption() bool { return h != nil && h.described != nil }

// takeOver adopts the inherited balancer in place of those that the Service calls for.
// A balancer that could not follow its Service stays the former controller's, and the Service gets no finalizer.
func (p *pass) takeOver(ctx context.Context, svc *desiredService) {
	if svc.obstacle != nil {
		return
	}
	if err := svc.inherited.checkSameService(svc.balancers); err != nil {
		svc.block(invalid(fmt.Errorf("cannot take over %s: %w", svc.inherited.balancer.Ref(), err)))
		return
	}
	p.dropInvalid(ctx, svc)
	if svc.obstacle == nil && p.storeFinalizer(ctx, svc) {
		svc.adopt()
	}
}

// checkSameService refuses a balancer that following the Service would change for its clients. The former
// controller also took settings from a file of its own, which the Service has to state first.
func (h *inheritance) checkSameService(wanted []*v1alpha1.LoadBalancer) error {
	i := slices.IndexFunc(wanted, func(b *v1alpha1.LoadBalancer) bool { return b.Name == h.described.Name })
	if i < 0 {
		return fmt.Errorf("it is %s, which the Service is not served in. Change ipFamilies or the source ranges", h.family())
	}
	spec := wanted[i].Spec
	switch {
	case h.address == nil && spec.PublicIP != nil:
		return errors.New("it has no public address, and would get one. Annotate the Service with berth.dev/internal=true")
	case h.address == nil:
	case spec.PublicIP == nil:
		return fmt.Errorf("it would lose the public address %s. Remove the annotation that makes the Service internal", h.address.Name)
	}
	for _, live := range h.described.Spec.Listeners {
		if !slices.ContainsFunc(spec.Listeners, func(l v1alpha1.Listener) bool {
			return l.Name == live.Name && l.Certificate == live.Certificate && l.ProxyProtocol == live.ProxyProtocol
		}) {
			return fmt.Errorf("its listener %s is none that the Service asks for. Add the port, or the annotations for its TLS, HTTP or PROXY protocol", live.Name)
		}
	}
	return nil
}

var takingOver = reconciler.NotReady(v1alpha1.ReasonWaiting, "its balancer is being taken over")

// adopt has the pass write the marks, and nothing else.
func (svc *desiredService) adopt() {
	svc.obstacle, svc.balancers = takingOver, []*v1alpha1.LoadBalancer{reconciler.Normalized(svc.inherited.described)}
}

// keep edits the balancer that the Service calls for, so that what was not the Service's choice stays as it is.
func (h *inheritance) keep(spec *v1alpha1.LoadBalancerSpec) {
	spec.Adopt, spec.Description = &v1alpha1.Adoption{ID: h.balancer.ID}, ""
	if spec.PublicIP != nil && h.address != nil {
		if spec.PublicIP.Network = nil; spec.PublicIP.From == nil {
			spec.PublicIP.Adopt = &v1alpha1.Adoption{ID: h.address.ID}
		}
		// Only the mark is sure to remember that somebody reserved the address.
		if h.address.Mark != nil && h.address.Mark.Retain {
			spec.PublicIP.Retain = new(true)
		}
	}
	// An adopted listener keeps what its spec leaves out, even after the Service has dropped it.
	for i := range spec.Listeners {
		l := &spec.Listeners[i]
		if l.InsertHeaders == nil {
			l.InsertHeaders = []string{}
		}
		if len(l.AllowedCIDRs) == 0 && h.balancer.Text("provider") != providerOVN {
			l.AllowedCIDRs = []string{anywhere[h.family()]}
		}
	}
}

// noteOrigin is the edit that records where a served Service's balancer comes from.
func (p *pass) noteOrigin(service *corev1.Service) {
	p.dropFormerFinalizer(service)
	p.originOf(service).noteReservedAddress(service)
	if delete(service.Annotations, classlessAnnotation); service.Spec.LoadBalancerClass == nil {
		reconciler.Annotate(service, classlessAnnotation, "true")
	}
}

// dropFormerFinalizer is for a Service whose balancer is all Berth's, since nobody else would remove it.
func (p *pass) dropFormerFinalizer(service *corev1.Service) {
	if o, read := p.origins[client.ObjectKeyFromObject(service)]; read && o.obstacle == nil && !o.awaitsAdoption() {
		controllerutil.RemoveFinalizer(service, formerFinalizer)
	}
}

// holdBackLeaving keeps among the served each leaving Service that is not wholly taken over, and so could not be removed whole.
func (p *pass) holdBackLeaving(ctx context.Context) (held []*desiredService) {
	var leaving []*corev1.Service
	for _, service := range p.leaving {
		o := p.originOf(service)
		service, stored := reconciler.StoreMetadata(ctx, p.Pass, service, func(s *corev1.Service) {
			delete(s.Annotations, classlessAnnotation)
			o.noteReservedAddress(s)
		})
		svc := &desiredService{obstacle: takingOver}
		svc.annotatedService, _ = p.annotated(service)
		if obstacle := o.obstacle; obstacle != nil && hasFormerFinalizer(service) {
			if svc.obstacle = obstacle; reconciler.NeedsAction(obstacle) {
				svc.obstacle = reconciler.NotReady(obstacle.Reason, "%s. Or clean up by hand, and remove the finalizer %s", obstacle.Message, formerFinalizer)
			}
		} else if stored && svc.inherited.awaitsAdoption() {
			svc.adopt()
		} else if stored {
			leaving = append(leaving, service)
			continue
		}
		held, p.served = append(held, svc), append(p.served, service)
	}
	p.leaving = leaving
	return held
}

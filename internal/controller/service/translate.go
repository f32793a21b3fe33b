package service

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
)

// desiredService is a served Service with the balancers that it calls for.
type desiredService struct {
	annotatedService
	// balancers is empty if there is an obstacle. What the Service has in the cloud then stays as it is.
	balancers []*v1alpha1.LoadBalancer
	obstacle  *metav1.Condition
	// misaddressed says why loadBalancerIP is not true of it, and closed why its node ports are not open.
	misaddressed, closed *metav1.Condition
	// admission is set while its rules are being tried.
	admission *admission
}

func (svc *desiredService) keys() []cloud.Key {
	return cloud.Each(svc.balancers, func(balancer *v1alpha1.LoadBalancer) cloud.Key { return cloud.KeyOf(balancer) })
}

// block leaves the Service out of the run.
func (svc *desiredService) block(obstacle *metav1.Condition) {
	svc.obstacle, svc.balancers = obstacle, nil
}

// annotated returns all that it could read, even with an error.
func (p *pass) annotated(service *corev1.Service) (annotatedService, error) {
	settings, err := readSettings(service, p.environment.onAWS)
	svc := annotatedService{Service: service, settings: settings, provider: p.options.Provider}
	svc.inherit(p.originOf(service).inheritance)
	return svc, err
}

// desire decides what this pass is to do for a served Service.
func (p *pass) desire(ctx context.Context, service *corev1.Service) *desiredService {
	svc := p.translate(service)
	switch origin := p.originOf(service); {
	case service.Spec.LoadBalancerClass == nil && !p.options.WithoutClass:
		svc.block(reconciler.NotReady(v1alpha1.ReasonBlocked, "it has no class, so its balancer stays as it is; give the controller --service-without-class"))
	case origin.obstacle != nil:
		svc.block(origin.obstacle)
	case origin.awaitsAdoption():
		p.takeOver(ctx, svc)
	default:
		p.reserve(svc)
		p.storeFinalizer(ctx, svc)
	}
	return svc
}

// translate works out the balancers that a Service calls for. It writes nothing.
func (p *pass) translate(service *corev1.Service) *desiredService {
	annotated, err := p.annotated(service)
	svc := &desiredService{annotatedService: annotated}
	svc.misaddressed = p.pin(&svc.annotatedService)
	if err == nil {
		svc.balancers, err = p.environment.balancers(svc.annotatedService)
	}
	if err != nil {
		svc.block(invalid(err))
	}
	return svc
}

func invalid(err error) *metav1.Condition {
	return reconciler.InvalidCondition(cloud.Unjoin(err), false)
}

// storeFinalizer blocks the Service if it cannot.
func (p *pass) storeFinalizer(ctx context.Context, svc *desiredService) (stored bool) {
	svc.Service, stored = reconciler.StoreMetadata(ctx, p.Pass, svc.Service, func(s *corev1.Service) {
		controllerutil.AddFinalizer(s, reconciler.CloudFinalizer)
		p.noteOrigin(s)
	})
	if !stored {
		svc.block(reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting to store its finalizer"))
	}
	return stored
}

// objectsOf returns the Services' balancers, and the keys of those that they no longer call for.
func objectsOf(desired []*desiredService) (objects map[cloud.Key]v1alpha1.Object, absent []cloud.Key) {
	objects = map[cloud.Key]v1alpha1.Object{}
	for _, svc := range desired {
		for _, balancer := range svc.balancers {
			objects[cloud.KeyOf(balancer)] = balancer
		}
		if svc.obstacle == nil {
			absent = append(absent, cloud.Without(balancerKeys(svc.Service), svc.keys())...)
		}
	}
	return objects, absent
}

// dropInvalid gives an obstacle to each Service that calls for an invalid balancer.
func (p *pass) dropInvalid(ctx context.Context, desired ...*desiredService) {
	objects, _ := objectsOf(desired)
	checked := p.validator.Validate(ctx, objects)
	for _, svc := range desired {
		for _, key := range svc.keys() {
			if fault := checked.Invalid[key]; fault != nil {
				svc.block(fault)
			}
		}
	}
}

package service

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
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

// annotated returns all that it could read, even with an error.
func (p *pass) annotated(service *corev1.Service) (annotatedService, error) {
	settings, err := readSettings(service, p.environment.onAWS)
	svc := annotatedService{Service: service, settings: settings, provider: p.options.Provider, inherited: p.origins[client.ObjectKeyFromObject(service)].inheritance}
	if h := svc.inherited; h != nil {
		own, members := h.subnets()
		svc.subnets, svc.memberSubnet, svc.provider = []string{own}, cmp.Or(svc.memberSubnet, members), h.balancer.Fields["provider"]
	}
	return svc, err
}

// translate works out a Service's balancers, and stores its finalizer unless another controller's balancer is in the way.
func (p *pass) translate(ctx context.Context, validator reconciler.Validator, service *corev1.Service) *desiredService {
	annotated, err := p.annotated(service)
	svc := &desiredService{annotatedService: annotated, obstacle: p.origins[client.ObjectKeyFromObject(service)].obstacle}
	if service.Spec.LoadBalancerClass == nil && !p.options.WithoutClass {
		svc.obstacle = reconciler.NotReady(v1alpha1.ReasonBlocked, "it has no class, so its balancer stays as it is; give the controller --service-without-class")
	}
	if svc.obstacle != nil {
		return svc
	}
	svc.misaddressed = p.pin(&svc.annotatedService)
	var balancers []*v1alpha1.LoadBalancer
	if err == nil {
		balancers, err = p.environment.balancers(svc.annotatedService)
	}
	adopts := svc.inherited != nil && svc.inherited.described != nil
	if err == nil && adopts {
		if err = svc.inherited.checkSameService(balancers); err != nil {
			err = fmt.Errorf("cannot take over %s: %w", svc.inherited.balancer.Ref(), err)
		}
	} else if err == nil {
		err = p.reserve(svc.annotatedService)
	}
	wanted := cloud.Each(balancers, reconciler.Normalized[*v1alpha1.LoadBalancer])
	if err == nil && adopts {
		// A balancer that could not follow its Service stays the former controller's.
		svc.balancers = wanted
		if dropInvalid(ctx, validator, svc); svc.obstacle != nil {
			return svc
		}
		svc.balancers = nil
	}
	held := true
	if err == nil || !adopts {
		svc.Service, held = reconciler.StoreMetadata(ctx, p.Pass, service, func(s *corev1.Service) {
			controllerutil.AddFinalizer(s, reconciler.CloudFinalizer)
			p.dropFormerFinalizer(s)
			svc.inherited.noteReservedAddress(s)
			if delete(s.Annotations, classlessAnnotation); s.Spec.LoadBalancerClass == nil {
				reconciler.Annotate(s, classlessAnnotation, "true")
			}
		})
	}
	switch {
	case !held:
		svc.obstacle = reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting to store its finalizer")
	case err != nil:
		svc.obstacle = reconciler.InvalidCondition(cloud.Unjoin(err), false)
	case adopts:
		svc.adopt()
	default:
		svc.balancers = wanted
	}
	return svc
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
func dropInvalid(ctx context.Context, validator reconciler.Validator, desired ...*desiredService) {
	objects, _ := objectsOf(desired)
	checked := validator.Validate(ctx, objects)
	for _, svc := range desired {
		for _, key := range svc.keys() {
			if invalid := checked.Invalid[key]; invalid != nil {
				svc.obstacle, svc.balancers = invalid, nil
			}
		}
	}
}

package service

import (
	"cmp"
	"context"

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
		svc.subnets, svc.memberSubnet, svc.provider = []string{own}, cmp.Or(svc.memberSubnet, members), h.balancer.Text("provider")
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
	if svc.inherited.awaitsAdoption() {
		p.takeOver(ctx, validator, svc, balancers, err)
		return svc
	}
	if err == nil {
		err = p.reserve(svc.annotatedService)
	}
	switch {
	case !p.storeFinalizer(ctx, svc):
	case err != nil:
		svc.obstacle = invalid(err)
	default:
		svc.balancers = normalized(balancers)
	}
	return svc
}

func invalid(err error) *metav1.Condition {
	return reconciler.InvalidCondition(cloud.Unjoin(err), false)
}

func normalized(balancers []*v1alpha1.LoadBalancer) []*v1alpha1.LoadBalancer {
	return cloud.Each(balancers, reconciler.Normalized[*v1alpha1.LoadBalancer])
}

// storeFinalizer gives the Service an obstacle if it cannot.
func (p *pass) storeFinalizer(ctx context.Context, svc *desiredService) (stored bool) {
	svc.Service, stored = reconciler.StoreMetadata(ctx, p.Pass, svc.Service, func(s *corev1.Service) {
		controllerutil.AddFinalizer(s, reconciler.CloudFinalizer)
		p.dropFormerFinalizer(s)
		svc.inherited.noteReservedAddress(s)
		if delete(s.Annotations, classlessAnnotation); s.Spec.LoadBalancerClass == nil {
			reconciler.Annotate(s, classlessAnnotation, "true")
		}
	})
	if !stored {
		svc.obstacle = reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting to store its finalizer")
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
func dropInvalid(ctx context.Context, validator reconciler.Validator, desired ...*desiredService) {
	objects, _ := objectsOf(desired)
	checked := validator.Validate(ctx, objects)
	for _, svc := range desired {
		for _, key := range svc.keys() {
			if fault := checked.Invalid[key]; fault != nil {
				svc.obstacle, svc.balancers = fault, nil
			}
		}
	}
}

package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

const (
	// LoadBalancerClass is how a Service opts in.
	LoadBalancerClass = "berth.dev/lb"
	serviceCondition  = "berth.dev/Ready"
)

// servicesRequest is the one request for all Services, which share a stack.
var servicesRequest = reconcile.Request{NamespacedName: client.ObjectKey{Name: "services"}}

// ServiceOptions say where Services get their balancers.
type ServiceOptions struct {
	// Secret holds the credentials. With the key clouds.yaml the cloud is OpenStack, and otherwise AWS.
	Secret        client.ObjectKey
	Cloud, Region string
	// Stack is derived from the cluster's identity by default.
	Stack    string
	TakeOver bool
	// Subnets are IDs.
	Subnets []string
	// PublicNetwork is the ID of an external network.
	PublicNetwork string
	// Provider is Octavia's.
	Provider string
	// NodeGroup, if set, is the cloud's name for a security group that opens the node ports.
	NodeGroup string
}

type serviceReconciler struct{ *reconciler }

func newServiceReconciler(c cluster, options Options) *serviceReconciler {
	return &serviceReconciler{newReconciler(c, options, engine.Advice{TakeOver: "the controller's --service-take-over"})}
}

// servicePass is a pass over all Services.
type servicePass struct {
	*pass
	// served want a balancer, and leaving have had one.
	served, leaving []*corev1.Service
	session         *session
	stack           *v1alpha1.Stack
	site            site
}

func wantsBalancer(service *corev1.Service) bool {
	class := service.Spec.LoadBalancerClass
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer && class != nil && *class == LoadBalancerClass && !isDeleted(service)
}

func (r *serviceReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	return r.run(ctx, request, func(ctx context.Context, base *pass) error {
		p := &servicePass{pass: base, site: site{ServiceOptions: r.Services}}
		p.again(atResync)
		if err := p.read(ctx); err != nil {
			return err
		}
		obstacle, err := p.prepare(ctx)
		if err == nil && obstacle == nil {
			err = p.converge(ctx)
		} else if err == nil {
			log.FromContext(ctx).Info("Services cannot be served yet", "reason", obstacle.Message)
			for _, service := range slices.Concat(p.served, p.leaving) {
				p.reportService(ctx, service, obstacle, nil)
			}
		}
		if err != nil || len(p.served)+len(p.leaving) > 0 {
			return err
		}
		return p.releaseSecrets(ctx, r.Services.Secret.Namespace, servicesFinalizer, "")
	})
}

func (p *servicePass) read(ctx context.Context) error {
	var services corev1.ServiceList
	if err := p.reader.List(ctx, &services, client.InNamespace(p.Namespace)); err != nil {
		return fmt.Errorf("listing Services: %w", err)
	}
	for i := range services.Items {
		if service := &services.Items[i]; wantsBalancer(service) {
			p.served = append(p.served, service)
		} else if isHeld(service) {
			p.leaving = append(p.leaving, service)
		} else if conditionOfService(service) != nil {
			storeStatus(ctx, p.pass, service, dropCondition)
		}
	}
	moving := func(s *corev1.Service) bool {
		return !isHeld(s) || meta.IsStatusConditionFalse(s.Status.Conditions, serviceCondition) && conditionOfService(s).Reason == v1alpha1.ReasonWaiting
	}
	if p.cached && (len(p.leaving) > 0 || slices.ContainsFunc(p.served, moving)) {
		return errCached
	}
	var nodes corev1.NodeList
	if err := p.reader.List(ctx, &nodes); err != nil {
		return fmt.Errorf("listing Nodes: %w", err)
	}
	p.site.nodes = nodes.Items
	return nil
}

func conditionOfService(service *corev1.Service) *metav1.Condition {
	return meta.FindStatusCondition(service.Status.Conditions, serviceCondition)
}

func dropCondition(service *corev1.Service) {
	meta.RemoveStatusCondition(&service.Status.Conditions, serviceCondition)
}

// prepare logs in to a stack that no other cluster has by default, whatever the clusters are called.
func (p *servicePass) prepare(ctx context.Context) (*metav1.Condition, error) {
	options := p.Services
	secret, err := p.readSecret(ctx, options.Secret)
	if secret == nil {
		return missingSecret(options.Secret.String()), err
	}
	var system corev1.Namespace
	if err := p.api.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return nil, fmt.Errorf("reading the cluster's identity: %w", err)
	}
	manager := managerPrefix + cloud.Hash(managerLength, string(system.UID), p.Namespace)
	p.stack = &v1alpha1.Stack{ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(options.Stack, manager)}}
	_, onOpenStack := secret.Data[keyCloudsYAML]
	switch p.site.onAWS = !onOpenStack; {
	case onOpenStack:
		p.stack.Spec.OpenStack = &v1alpha1.OpenStackCloud{Cloud: options.Cloud, Region: options.Region}
	case options.Region == "":
		return notReady(v1alpha1.ReasonBlocked, "the Secret %s has no key %s; add it, or for AWS give the controller --service-region", options.Secret, keyCloudsYAML), nil
	default:
		p.stack.Spec.AWS = &v1alpha1.AWSCloud{Region: options.Region}
	}
	var obstacle *metav1.Condition
	if p.session, obstacle = p.open(ctx, p.stack, manager, secret); obstacle != nil {
		return obstacle, nil
	}
	if len(p.served)+len(p.leaving) > 0 {
		if obstacle = p.holdSecret(ctx, secret, servicesFinalizer, len(p.served) == 0); obstacle != nil {
			return obstacle, nil
		}
	}
	if err := p.findSubnets(ctx); err != nil {
		return p.conditionOf(err), nil
	}
	return nil, p.releaseSecrets(ctx, secret.Namespace, servicesFinalizer, secret.Name)
}

// findSubnets reads each subnet once, for its range and so its family.
func (p *servicePass) findSubnets(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	ids := slices.Clone(p.Services.Subnets)
	for _, service := range p.served {
		s, _ := readSettings(service)
		ids = append(ids, s.subnet, s.memberSubnet)
	}
	p.site.named = map[string]*cloud.Resource{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if !cloud.IsLabel(id, cloud.MaxObjectName) {
			continue
		}
		selector := cloud.Selector{Type: cloud.TypeSubnet, ID: id}
		found, err := p.session.driver.Find(ctx, selector)
		if err != nil && cloud.ClassOf(err) != cloud.NotFound {
			return fmt.Errorf("looking for %s: %w", selector, err)
		}
		if i := slices.IndexFunc(found, selector.Matches); i >= 0 {
			p.site.named[id] = found[i]
		}
	}
	for _, id := range p.Services.Subnets {
		if p.site.named[id] == nil {
			return fmt.Errorf("the cloud has no subnet with the ID %q; correct the controller's --service-subnets", id)
		}
		p.site.defaults = append(p.site.defaults, p.site.named[id])
	}
	return nil
}

// offer is what one served Service comes to.
type offer struct {
	frontage
	// keys are those of its balancers. With an obstacle there are none, and what it has in the cloud stays.
	keys     []cloud.Key
	obstacle *metav1.Condition
}

// translate stores each Service's finalizer, and returns the objects that the Services which have one call for.
func (p *servicePass) translate(ctx context.Context) (offers []offer, objects map[cloud.Key]v1alpha1.Object, absent []cloud.Key) {
	objects = map[cloud.Key]v1alpha1.Object{}
	var rules []v1alpha1.Rule
	for _, service := range p.served {
		service, held := storeMetadata(ctx, p.pass, service, func(s *corev1.Service) { controllerutil.AddFinalizer(s, cloudFinalizer) })
		settings, err := readSettings(service)
		o := offer{frontage: frontage{service, settings}}
		var balancers []*v1alpha1.LoadBalancer
		if err == nil {
			balancers, err = p.site.balancers(o.frontage)
		}
		if held {
			rules = append(rules, p.site.nodeRules(o.frontage)...)
		}
		switch {
		case !held:
			o.obstacle = notReady(v1alpha1.ReasonWaiting, "waiting to store its finalizer")
		case err != nil:
			o.obstacle = refusal(cloud.Unjoin(err), false)
		default:
			for _, balancer := range balancers {
				o.keys, objects[cloud.KeyOf(balancer)] = append(o.keys, cloud.KeyOf(balancer)), normalized(balancer)
			}
			absent = append(absent, slices.DeleteFunc(balancerKeys(service), func(key cloud.Key) bool { return objects[key] != nil })...)
		}
		offers = append(offers, o)
	}
	if p.Services.NodeGroup != "" {
		objects[nodeGroupKey] = normalized(p.site.nodeGroup(rules))
	}
	return offers, objects, absent
}

func (p *servicePass) converge(ctx context.Context) error {
	offers, objects, absent := p.translate(ctx)
	sieve := sieve{stack: normalized(p.stack), driver: p.session.driver}
	wanted := sieve.sift(ctx, objects)
	if wanted.objects == nil {
		return reconcile.TerminalError(fmt.Errorf("the options for Services are not valid: %s", wanted.refused[""].Message))
	}
	known := map[cloud.Key]bool{}
	for _, service := range slices.Concat(p.served, p.leaving) {
		for _, key := range balancerKeys(service) {
			known[key] = true
		}
	}
	request := engine.Request{Objects: wanted.objects, Absent: absent, TakeOver: p.Services.TakeOver}
	result, err := p.apply(ctx, p.session, request, func(key cloud.Key) bool { return known[key] })
	if err != nil {
		return err
	}
	if len(result.leftovers) > 0 {
		log.FromContext(ctx).Info(leftoverAdvice(result.leftovers), "stack", p.stack.Name)
	}
	unready := func(keys ...cloud.Key) *metav1.Condition {
		for _, key := range append(keys, nodeGroupKey) {
			if condition := cmp.Or(wanted.refused[key], result.ready(key)); objects[key] != nil && condition.Status != metav1.ConditionTrue {
				return condition
			}
		}
		return nil
	}
	for _, o := range offers {
		p.publish(ctx, o, result, cmp.Or(o.obstacle, unready(o.keys...)))
	}
	p.removeLeaving(ctx, sieve, unready())
	return nil
}

// publish changes a Service's addresses only when its balancers are ready, so that a passing wait unpublishes nothing.
func (p *servicePass) publish(ctx context.Context, o offer, result *applied, obstacle *metav1.Condition) {
	if obstacle != nil {
		p.reportService(ctx, o.Service, obstacle, nil)
		return
	}
	var ingress []corev1.LoadBalancerIngress
	for _, key := range o.keys {
		ingress = append(ingress, o.ingress(result.observed[key].(*v1alpha1.LoadBalancer))...)
	}
	if o.hostname != "" {
		ingress = []corev1.LoadBalancerIngress{{Hostname: o.hostname}}
	}
	ready := *result.ready(o.keys[0])
	if len(o.ignored) > 0 {
		ready.Message = "these annotations have no effect: " + strings.Join(o.ignored, ", ")
		if old := conditionOfService(o.Service); old == nil || old.Message != shorten(ready.Message, longestMessage) {
			p.event(o.Service, corev1.EventTypeWarning, "IgnoredAnnotations", ready.Message)
		}
	}
	p.reportService(ctx, o.Service, &ready, ingress)
}

func (p *servicePass) reportService(ctx context.Context, service *corev1.Service, ready *metav1.Condition, ingress []corev1.LoadBalancerIngress) {
	condition, news := *ready, false
	condition.Type = serviceCondition
	_, stored := storeStatus(ctx, p.pass, service, func(s *corev1.Service) {
		if news = setCondition(&s.Status.Conditions, condition, s); ingress != nil {
			s.Status.LoadBalancer.Ingress = ingress
		}
	})
	if stored && news {
		p.announce(service, &condition)
	}
}

// removeLeaving lets each Service go once its balancers have gone and, as rulesPending tells, its node ports are closed.
func (p *servicePass) removeLeaving(ctx context.Context, sieve sieve, rulesPending *metav1.Condition) {
	if len(p.leaving) == 0 {
		return
	}
	var targets []cloud.Key
	retaining := map[cloud.Key]v1alpha1.Object{}
	for _, service := range p.leaving {
		targets = append(targets, balancerKeys(service)...)
		// The annotation may have come too late to reach the address's mark.
		if settings, _ := readSettings(service); settings.retain {
			f := frontage{service, settings}
			retaining[balancerKey(service, v1alpha1.IPv4)] = normalized(p.site.balancer(f, v1alpha1.IPv4, p.site.subnetsFor(f, v1alpha1.IPv4)))
		}
	}
	request := engine.Request{Objects: sieve.sift(ctx, retaining).objects, Targets: targets, TakeOver: p.Services.TakeOver}
	removed := p.remove(ctx, p.session, request, len(p.served) == 0)
	// The group outlives the Service, so a fault of its own must not keep the Service for ever.
	if rulesPending != nil && needsAction(rulesPending) {
		rulesPending = nil
	}
	p.leaving = slices.DeleteFunc(p.leaving, func(service *corev1.Service) bool {
		if pending := cmp.Or(removed.pending(balancerKeys(service)...), rulesPending); pending != nil {
			p.reportService(ctx, service, pending, nil)
			return false
		}
		// The API server itself drops the addresses when the type changes.
		service, stored := storeStatus(ctx, p.pass, service, dropCondition)
		return stored && p.finish(ctx, service, removed)
	})
}

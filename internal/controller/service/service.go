// Package service gives load balancers to the Services of Berth's class. All of them share one stack.
package service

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
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/engine"
)

const (
	// LoadBalancerClass is how a Service opts in.
	LoadBalancerClass = "berth.dev/lb"
	conditionType     = "berth.dev/Ready"
	// secretFinalizer is on the Secret for as long as a Service has a balancer.
	secretFinalizer = "berth.dev/services"
)

// Request is the one request for all Services, which share a stack.
var Request = reconcile.Request{NamespacedName: client.ObjectKey{Name: "services"}}

// Options say where Services get their balancers.
type Options struct {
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

// Reconciler serves all Services in one request.
type Reconciler struct {
	*reconciler.Base
	options Options
}

// New returns the reconciler of Services.
func New(c reconciler.Clients, shared reconciler.Options, options Options) *Reconciler {
	return &Reconciler{reconciler.NewBase(c, shared, cloud.Wording{cloud.TakeOver: cloud.Words("the controller's --service-take-over")}), options}
}

// pass is a pass over all Services.
type pass struct {
	*reconciler.Pass
	options Options
	// served are the Services that want a balancer. leaving are those that have the finalizer and want none.
	served, leaving []*corev1.Service
	session         *reconciler.Session
	stack           *v1alpha1.Stack
	environment     environment
}

func wantsBalancer(service *corev1.Service) bool {
	class := service.Spec.LoadBalancerClass
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer && class != nil && *class == LoadBalancerClass && !reconciler.IsDeleted(service)
}

func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	return r.Run(ctx, request, func(ctx context.Context, base *reconciler.Pass) error {
		p := &pass{Pass: base, options: r.options, environment: environment{Options: r.options}}
		p.Requeue(reconciler.AtResync)
		if err := p.read(ctx); err != nil {
			return err
		}
		obstacle, err := p.prepare(ctx)
		if err == nil && obstacle == nil {
			err = p.converge(ctx)
		} else if err == nil {
			log.FromContext(ctx).Info("Services cannot be served yet", "reason", obstacle.Message)
			for _, service := range slices.Concat(p.served, p.leaving) {
				p.report(ctx, service, obstacle, nil)
			}
		}
		if err != nil || len(p.served)+len(p.leaving) > 0 {
			return err
		}
		return p.ReleaseSecrets(ctx, r.options.Secret.Namespace, secretFinalizer, "")
	})
}

func (p *pass) read(ctx context.Context) error {
	var services corev1.ServiceList
	if err := p.Reader.List(ctx, &services, client.InNamespace(p.Namespace)); err != nil {
		return fmt.Errorf("listing Services: %w", err)
	}
	for i := range services.Items {
		if service := &services.Items[i]; wantsBalancer(service) {
			p.served = append(p.served, service)
		} else if reconciler.HasFinalizer(service) {
			p.leaving = append(p.leaving, service)
		} else if ConditionOf(service) != nil {
			reconciler.StoreStatus(ctx, p.Pass, service, dropCondition)
		}
	}
	unsteady := func(s *corev1.Service) bool {
		return !reconciler.HasFinalizer(s) || meta.IsStatusConditionFalse(s.Status.Conditions, conditionType) && ConditionOf(s).Reason == v1alpha1.ReasonWaiting
	}
	if p.Cached && (len(p.leaving) > 0 || slices.ContainsFunc(p.served, unsteady)) {
		return reconciler.ErrCached
	}
	var nodes corev1.NodeList
	if err := p.Reader.List(ctx, &nodes); err != nil {
		return fmt.Errorf("listing Nodes: %w", err)
	}
	p.environment.nodes = nodes.Items
	return nil
}

// ConditionOf returns Berth's condition on a Service, or nil.
func ConditionOf(service *corev1.Service) *metav1.Condition {
	return meta.FindStatusCondition(service.Status.Conditions, conditionType)
}

func dropCondition(service *corev1.Service) {
	meta.RemoveStatusCondition(&service.Status.Conditions, conditionType)
}

// prepare logs in and finds the subnets. The default stack name comes from the UID of kube-system,
// so that two clusters never share a stack, even if they have the same name.
func (p *pass) prepare(ctx context.Context) (*metav1.Condition, error) {
	options := p.options
	secret, err := p.ReadSecret(ctx, options.Secret)
	if secret == nil {
		return reconciler.MissingSecret(options.Secret.String()), err
	}
	var system corev1.Namespace
	if err := p.API.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return nil, fmt.Errorf("reading the cluster's identity: %w", err)
	}
	manager := reconciler.ManagerPrefix + cloud.Hash(reconciler.ManagerLength, string(system.UID), p.Namespace)
	p.stack = &v1alpha1.Stack{ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(options.Stack, manager)}}
	_, onOpenStack := secret.Data[reconciler.KeyCloudsYAML]
	switch p.environment.onAWS = !onOpenStack; {
	case onOpenStack:
		p.stack.Spec.OpenStack = &v1alpha1.OpenStackCloud{Cloud: options.Cloud, Region: options.Region}
	case options.Region == "":
		return reconciler.NotReady(v1alpha1.ReasonBlocked, "the Secret %s has no key %s; add it, or for AWS give the controller --service-region", options.Secret, reconciler.KeyCloudsYAML), nil
	default:
		p.stack.Spec.AWS = &v1alpha1.AWSCloud{Region: options.Region}
	}
	var obstacle *metav1.Condition
	if p.session, obstacle = p.Open(ctx, p.stack, manager, secret); obstacle != nil {
		return obstacle, nil
	}
	if len(p.served)+len(p.leaving) > 0 {
		if obstacle, err = p.PinProject(ctx, p.session, secret, secretFinalizer); obstacle != nil || err != nil {
			return obstacle, err
		}
		if obstacle = p.ProtectSecret(ctx, secret, secretFinalizer, len(p.served) == 0); obstacle != nil {
			return obstacle, nil
		}
	}
	if err := p.findSubnets(ctx); err != nil {
		return p.ConditionOf(err), nil
	}
	return nil, p.ReleaseSecrets(ctx, secret.Namespace, secretFinalizer, secret.Name)
}

// findSubnets reads each subnet once, for its range and so its family.
func (p *pass) findSubnets(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, reconciler.RunTimeout)
	defer cancel()
	ids := slices.Clone(p.options.Subnets)
	for _, service := range p.served {
		s, _ := readSettings(service)
		ids = append(ids, s.subnet, s.memberSubnet)
	}
	p.environment.named = map[string]*cloud.Resource{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if !cloud.IsLabel(id, cloud.MaxObjectName) {
			continue
		}
		selector := cloud.Selector{Type: cloud.TypeSubnet, ID: id}
		found, err := p.session.Driver.Find(ctx, selector)
		if err != nil && cloud.ClassOf(err) != cloud.NotFound {
			return fmt.Errorf("looking for %s: %w", selector, err)
		}
		if i := slices.IndexFunc(found, selector.Matches); i >= 0 {
			p.environment.named[id] = found[i]
		}
	}
	for _, id := range p.options.Subnets {
		if p.environment.named[id] == nil {
			return fmt.Errorf("the cloud has no subnet with the ID %q; correct the controller's --service-subnets", id)
		}
		p.environment.defaults = append(p.environment.defaults, p.environment.named[id])
	}
	return nil
}

// desiredService is a served Service with the keys of the balancers that it calls for.
type desiredService struct {
	annotatedService
	// keys is empty if there is an obstacle. What the Service has in the cloud then stays as it is.
	keys     []cloud.Key
	obstacle *metav1.Condition
}

// translate stores each Service's finalizer, and returns the objects for the Services that have it.
func (p *pass) translate(ctx context.Context) (desired []desiredService, objects map[cloud.Key]v1alpha1.Object, absent []cloud.Key) {
	objects = map[cloud.Key]v1alpha1.Object{}
	var rules []v1alpha1.Rule
	for _, service := range p.served {
		service, held := reconciler.StoreMetadata(ctx, p.Pass, service, func(s *corev1.Service) { controllerutil.AddFinalizer(s, reconciler.CloudFinalizer) })
		settings, err := readSettings(service)
		svc := desiredService{annotatedService: annotatedService{service, settings}}
		var balancers []*v1alpha1.LoadBalancer
		if err == nil {
			balancers, err = p.environment.balancers(svc.annotatedService)
		}
		if held {
			rules = append(rules, p.environment.nodeRules(svc.annotatedService)...)
		}
		switch {
		case !held:
			svc.obstacle = reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting to store its finalizer")
		case err != nil:
			svc.obstacle = reconciler.InvalidCondition(cloud.Unjoin(err), false)
		default:
			for _, balancer := range balancers {
				svc.keys, objects[cloud.KeyOf(balancer)] = append(svc.keys, cloud.KeyOf(balancer)), reconciler.Normalized(balancer)
			}
			absent = append(absent, slices.DeleteFunc(balancerKeys(service), func(key cloud.Key) bool { return objects[key] != nil })...)
		}
		desired = append(desired, svc)
	}
	if p.options.NodeGroup != "" {
		objects[nodeGroupKey] = reconciler.Normalized(p.environment.nodeGroup(rules))
	}
	return desired, objects, absent
}

func (p *pass) converge(ctx context.Context) error {
	desired, objects, absent := p.translate(ctx)
	validator := reconciler.Validator{Stack: reconciler.Normalized(p.stack), Driver: p.session.Driver}
	wanted := validator.Validate(ctx, objects)
	if wanted.Objects == nil {
		return reconcile.TerminalError(fmt.Errorf("the options for Services are not valid: %s", wanted.Invalid[""].Message))
	}
	known := map[cloud.Key]bool{}
	for _, service := range slices.Concat(p.served, p.leaving) {
		for _, key := range balancerKeys(service) {
			known[key] = true
		}
	}
	request := engine.Request{Objects: wanted.Objects, Absent: absent, TakeOver: p.options.TakeOver}
	result, err := p.Apply(ctx, p.session, request, func(key cloud.Key) bool { return known[key] })
	if err != nil {
		return err
	}
	if len(result.Leftovers) > 0 {
		log.FromContext(ctx).Info(reconciler.LeftoverAdvice(result.Leftovers), "stack", p.stack.Name)
	}
	unready := func(keys ...cloud.Key) *metav1.Condition {
		for _, key := range append(keys, nodeGroupKey) {
			if condition := cmp.Or(wanted.Invalid[key], result.Ready(key)); objects[key] != nil && condition.Status != metav1.ConditionTrue {
				return condition
			}
		}
		return nil
	}
	for _, svc := range desired {
		p.publish(ctx, svc, result, cmp.Or(svc.obstacle, unready(svc.keys...)))
	}
	p.removeLeaving(ctx, validator, unready())
	return nil
}

// publish reports a Service's condition. It changes the addresses only when the
// balancers are ready, so that a short wait does not withdraw them.
func (p *pass) publish(ctx context.Context, svc desiredService, result *reconciler.Applied, obstacle *metav1.Condition) {
	if obstacle != nil {
		p.report(ctx, svc.Service, obstacle, nil)
		return
	}
	var ingress []corev1.LoadBalancerIngress
	for _, key := range svc.keys {
		ingress = append(ingress, svc.ingress(result.Observed[key].(*v1alpha1.LoadBalancer))...)
	}
	if svc.hostname != "" {
		ingress = []corev1.LoadBalancerIngress{{Hostname: svc.hostname}}
	}
	ready := *result.Ready(svc.keys[0])
	if len(svc.ignored) > 0 {
		ready.Message = "these annotations have no effect: " + strings.Join(svc.ignored, ", ")
		if old := ConditionOf(svc.Service); old == nil || old.Message != reconciler.Shorten(ready.Message, reconciler.LongestMessage) {
			p.Event(svc.Service, corev1.EventTypeWarning, "IgnoredAnnotations", ready.Message)
		}
	}
	p.report(ctx, svc.Service, &ready, ingress)
}

func (p *pass) report(ctx context.Context, service *corev1.Service, ready *metav1.Condition, ingress []corev1.LoadBalancerIngress) {
	condition, changed := *ready, false
	condition.Type = conditionType
	_, stored := reconciler.StoreStatus(ctx, p.Pass, service, func(s *corev1.Service) {
		if changed = reconciler.SetCondition(&s.Status.Conditions, condition, s); ingress != nil {
			s.Status.LoadBalancer.Ingress = ingress
		}
	})
	if stored && changed {
		p.RecordCondition(service, &condition)
	}
}

// removeLeaving finalizes each leaving Service once its balancers are deleted and its node ports are
// closed. rulesPending is the node group's condition while that is not ready.
func (p *pass) removeLeaving(ctx context.Context, validator reconciler.Validator, rulesPending *metav1.Condition) {
	if len(p.leaving) == 0 {
		return
	}
	var targets []cloud.Key
	retaining := map[cloud.Key]v1alpha1.Object{}
	for _, service := range p.leaving {
		targets = append(targets, balancerKeys(service)...)
		// The annotation may have been added just before the deletion, so that the address's mark does not say to retain it yet.
		if settings, _ := readSettings(service); settings.retain {
			svc := annotatedService{service, settings}
			retaining[balancerKey(service, v1alpha1.IPv4)] = reconciler.Normalized(p.environment.balancer(svc, v1alpha1.IPv4, p.environment.subnetsFor(svc, v1alpha1.IPv4)))
		}
	}
	request := engine.Request{Objects: validator.Validate(ctx, retaining).Objects, Targets: targets, TakeOver: p.options.TakeOver}
	removed := p.Remove(ctx, p.session, request)
	// The node group outlives the Service, so a blocked group must not keep the Service from being deleted.
	if rulesPending != nil && reconciler.NeedsAction(rulesPending) {
		rulesPending = nil
	}
	p.leaving = slices.DeleteFunc(p.leaving, func(service *corev1.Service) bool {
		if pending := cmp.Or(removed.Pending(balancerKeys(service)...), rulesPending); pending != nil {
			p.report(ctx, service, pending, nil)
			return false
		}
		// The API server itself drops the addresses when the type changes.
		service, stored := reconciler.StoreStatus(ctx, p.Pass, service, dropCondition)
		return stored && p.Finalize(ctx, service, removed)
	})
}

// Package service gives load balancers to the Services of Berth's class. All of them share one stack.
package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
	// classlessAnnotation tells a Service that was served without a class from one that has lost its class.
	classlessAnnotation = "berth.dev/served-without-class"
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
	// WithoutClass serves the Services that have no class too.
	WithoutClass bool
	// InheritFrom is cloud-provider-openstack's name for the cluster, if its balancers are to be taken over.
	InheritFrom string
}

// Reconciler serves all Services in one request.
type Reconciler struct {
	*reconciler.Base
	options Options
	memory  memory
}

// memory is what one pass leaves for the next. A restart that loses it costs only another try.
type memory struct {
	admissions map[client.ObjectKey]*admission
	unbuilt    sets.Set[client.ObjectKey]
}

// keepOnly forgets every other Service.
func (m *memory) keepOnly(services []*corev1.Service) {
	keys := sets.New[client.ObjectKey]()
	for _, service := range services {
		keys.Insert(client.ObjectKeyFromObject(service))
	}
	maps.DeleteFunc(m.admissions, func(key client.ObjectKey, _ *admission) bool { return !keys.Has(key) })
	m.unbuilt = m.unbuilt.Intersection(keys)
}

// New returns the reconciler of Services.
func New(c reconciler.Clients, shared reconciler.Options, options Options) *Reconciler {
	return &Reconciler{Base: reconciler.NewBase(c, shared, cloud.Wording{cloud.TakeOver: cloud.Words("the controller's --service-take-over")}), options: options}
}

// pass is a pass over all Services.
type pass struct {
	*reconciler.Pass
	options Options
	// served are the Services that want a balancer. leaving are those that may have one and want none.
	served, leaving []*corev1.Service
	session         *reconciler.Session
	stack           *v1alpha1.Stack
	manager         string
	validator       reconciler.Validator
	environment     environment
	memory          *memory
	// holdings are read only if a Service has a loadBalancerIP or a reserved address. promised are those that this pass has granted.
	holdings, promised []holding
	liveRules          rules
	// ports holds those that have been listed, by their network's ID.
	ports map[string][]*cloud.Resource
	// origins has an entry for each Service without a class, if those are served.
	origins map[client.ObjectKey]origin
}

// wantsBalancer holds for a Service without a class that was served once, so that dropping a flag deletes no balancer.
func (o Options) wantsBalancer(service *corev1.Service) bool {
	class := service.Spec.LoadBalancerClass
	ours := cloud.OrZero(class) == LoadBalancerClass || class == nil && (o.WithoutClass || reconciler.HasFinalizer(service) && service.Annotations[classlessAnnotation] != "")
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer && ours && !reconciler.IsDeleted(service)
}

// mustCleanUp also holds for a Service that the former controller left, since nobody else would remove its balancer.
func (o Options) mustCleanUp(service *corev1.Service) bool {
	return reconciler.HasFinalizer(service) || o.WithoutClass && o.InheritFrom != "" && service.Spec.LoadBalancerClass == nil && hasFormerFinalizer(service)
}

func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	return r.Run(ctx, request, func(ctx context.Context, base *reconciler.Pass) error {
		p := &pass{Pass: base, options: r.options, memory: &r.memory, environment: environment{Options: r.options}, ports: map[string][]*cloud.Resource{}}
		p.Requeue(reconciler.AtResync)
		if err := p.read(ctx); err != nil {
			return err
		}
		r.memory.keepOnly(p.served)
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
		if service := &services.Items[i]; p.options.wantsBalancer(service) {
			p.served = append(p.served, service)
		} else if p.options.mustCleanUp(service) {
			p.leaving = append(p.leaving, service)
		} else if ConditionOf(service) != nil {
			reconciler.StoreStatus(ctx, p.Pass, service, dropCondition)
		}
	}
	// Of two that ask for one free address, the older gets it.
	slices.SortStableFunc(p.served, func(a, b *corev1.Service) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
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
	if err != nil {
		return nil, err
	} else if secret == nil {
		return p.AwaitSecret(options.Secret.String()), nil
	}
	var system corev1.Namespace
	if err := p.API.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return nil, fmt.Errorf("reading the cluster's identity: %w", err)
	}
	p.manager = reconciler.ManagerPrefix + cloud.Hash(reconciler.ManagerLength, string(system.UID), p.Namespace)
	p.stack = &v1alpha1.Stack{ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(options.Stack, p.manager)}}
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
	if p.session, obstacle = p.Open(ctx, p.stack, p.manager, secret); obstacle != nil {
		return obstacle, nil
	}
	p.validator = reconciler.Validator{Stack: reconciler.Normalized(p.stack), Driver: p.session.Driver}
	if len(p.served)+len(p.leaving) > 0 {
		if obstacle, err = p.PinProject(ctx, p.session, secret, secretFinalizer); obstacle != nil || err != nil {
			return obstacle, err
		}
		if obstacle = p.ProtectSecret(ctx, secret, secretFinalizer, len(p.served) == 0); obstacle != nil {
			return obstacle, nil
		}
	}
	reading, cancel := context.WithTimeout(ctx, reconciler.RunTimeout)
	defer cancel()
	for _, read := range []func(context.Context) error{p.readOrigins, p.readProviders, p.findSubnets, p.readHoldings, p.readRules} {
		if err := read(reading); err != nil {
			return p.ConditionOf(err), nil
		}
	}
	return nil, p.ReleaseSecrets(ctx, secret.Namespace, secretFinalizer, secret.Name)
}

// outcome is a run on the cloud, with the objects that were left out of it.
type outcome struct {
	*reconciler.Applied
	invalid map[cloud.Key]*metav1.Condition
}

// unready returns the worst condition of the objects, or nil if they are ready.
func (o *outcome) unready(keys ...cloud.Key) *metav1.Condition {
	return reconciler.Worst(cloud.Each(keys, func(key cloud.Key) *metav1.Condition { return cmp.Or(o.invalid[key], o.Ready(key)) })...)
}

// apply brings the balancers to their specs, and the node group, if there is one, to these rules.
func (p *pass) apply(ctx context.Context, desired []*desiredService, ingress rules) (*outcome, error) {
	objects, absent := objectsOf(desired)
	if p.options.NodeGroup != "" {
		objects[nodeGroupKey] = reconciler.Normalized(p.environment.nodeGroup(ingress))
	}
	wanted := p.validator.Validate(ctx, objects)
	if wanted.Objects == nil {
		return nil, reconcile.TerminalError(fmt.Errorf("the options for Services are not valid: %s", wanted.Invalid[""].Message))
	}
	known := sets.New[cloud.Key]()
	for _, service := range slices.Concat(p.served, p.leaving) {
		known.Insert(balancerKeys(service)...)
	}
	applied, err := p.Apply(ctx, p.session, engine.Request{Objects: wanted.Objects, Absent: absent, Amend: cloud.AdoptAsFound, TakeOver: p.options.TakeOver}, known.Has)
	return &outcome{applied, wanted.Invalid}, err
}

func (p *pass) converge(ctx context.Context) (err error) {
	desired := cloud.Each(p.served, func(service *corev1.Service) *desiredService { return p.desire(ctx, service) })
	desired = append(desired, p.holdBackLeaving(ctx)...)
	var result *outcome
	if p.options.NodeGroup == "" {
		result, err = p.apply(ctx, desired, nil)
	} else {
		result, err = p.applyWithRules(ctx, desired)
	}
	if err != nil {
		return err
	}
	p.noteUnbuilt(desired, result)
	if len(result.Leftovers) > 0 {
		log.FromContext(ctx).Info(reconciler.LeftoverAdvice(result.Leftovers), "stack", p.stack.Name)
	}
	for _, svc := range desired {
		p.publish(ctx, svc, result)
	}
	p.removeLeaving(ctx, result)
	return nil
}

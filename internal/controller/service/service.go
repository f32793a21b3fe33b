// Package service gives load balancers to the Services of Berth's class. All of them share one stack.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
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
	environment     environment
	memory          *memory
	// holdings are read only if a Service has a loadBalancerIP or a reserved address. promised are those that this pass has granted.
	holdings, promised []holding
	liveRules          rules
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
		p := &pass{Pass: base, options: r.options, memory: &r.memory, environment: environment{Options: r.options}}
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
	if secret == nil {
		return reconciler.MissingSecret(options.Secret.String()), err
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
	if len(p.served)+len(p.leaving) > 0 {
		if obstacle, err = p.PinProject(ctx, p.session, secret, secretFinalizer); obstacle != nil || err != nil {
			return obstacle, err
		}
		if obstacle = p.ProtectSecret(ctx, secret, secretFinalizer, len(p.served) == 0); obstacle != nil {
			return obstacle, nil
		}
	}
	for _, read := range []func(context.Context) error{p.readOrigins, p.readProviders, p.findSubnets, p.readHoldings, p.readRules} {
		if err := read(ctx); err != nil {
			return p.ConditionOf(err), nil
		}
	}
	return nil, p.ReleaseSecrets(ctx, secret.Namespace, secretFinalizer, secret.Name)
}

var errNoSubnet = errors.New("the cloud has none with that ID or name")

// findSubnets reads each subnet once, for its range and so its family. One that only an annotation names holds up only that Service.
func (p *pass) findSubnets(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, reconciler.RunTimeout)
	defer cancel()
	names := slices.Clone(p.options.Subnets)
	for _, service := range p.served {
		svc, _ := p.annotated(service)
		names = append(names, svc.namedSubnets()...)
	}
	p.environment.named, p.environment.unfound = map[string]*cloud.Resource{}, map[string]error{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		subnet, err := p.findSubnet(ctx, name)
		p.environment.named[name], p.environment.unfound[name] = subnet, err
		if cloud.ClassOf(err) == cloud.Retry {
			p.Requeue(reconciler.WhileWaiting)
		}
	}
	for _, id := range p.options.Subnets {
		if err := p.environment.unfound[id]; errors.Is(err, errNoSubnet) {
			return fmt.Errorf("the cloud has no subnet with the ID %q; correct the controller's --service-subnets", id)
		} else if err != nil {
			return err
		}
		p.environment.defaults = append(p.environment.defaults, p.environment.named[id])
	}
	return nil
}

func (p *pass) findSubnet(ctx context.Context, name string) (*cloud.Resource, error) {
	selectors := []cloud.Selector{{Type: cloud.TypeSubnet, Name: name}}
	if cloud.IsLabel(name, cloud.MaxObjectName) {
		selectors = slices.Insert(selectors, 0, cloud.Selector{Type: cloud.TypeSubnet, ID: name})
	}
	for _, selector := range selectors {
		switch found, err := p.session.Driver.Find(ctx, selector); {
		case err != nil && cloud.ClassOf(err) != cloud.NotFound:
			return nil, fmt.Errorf("looking for %s: %w", selector, err)
		case len(found) > 1:
			return nil, fmt.Errorf("the cloud has %d of that name; give an ID", len(found))
		case len(found) == 1:
			return found[0], nil
		}
	}
	return nil, errNoSubnet
}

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
func (p *pass) apply(ctx context.Context, validator reconciler.Validator, desired []*desiredService, ingress rules) (*outcome, error) {
	objects, absent := objectsOf(desired)
	if p.options.NodeGroup != "" {
		objects[nodeGroupKey] = reconciler.Normalized(p.environment.nodeGroup(ingress))
	}
	wanted := validator.Validate(ctx, objects)
	if wanted.Objects == nil {
		return nil, reconcile.TerminalError(fmt.Errorf("the options for Services are not valid: %s", wanted.Invalid[""].Message))
	}
	known := sets.New[cloud.Key]()
	for _, service := range slices.Concat(p.served, p.leaving) {
		known.Insert(balancerKeys(service)...)
	}
	applied, err := p.Apply(ctx, p.session, engine.Request{Objects: wanted.Objects, Absent: absent, TakeOver: p.options.TakeOver}, known.Has)
	return &outcome{applied, wanted.Invalid}, err
}

func (p *pass) converge(ctx context.Context) (err error) {
	validator := reconciler.Validator{Stack: reconciler.Normalized(p.stack), Driver: p.session.Driver}
	desired := cloud.Each(p.served, func(service *corev1.Service) *desiredService { return p.translate(ctx, validator, service) })
	desired = append(desired, p.holdBackLeaving(ctx)...)
	apply := func(ingress rules) (*outcome, error) { return p.apply(ctx, validator, desired, ingress) }
	var result *outcome
	var rulesPending *metav1.Condition
	if p.options.NodeGroup == "" {
		if result, err = apply(nil); err != nil {
			return err
		}
	} else {
		// Only valid Services get rules, so the balancers are validated first.
		dropInvalid(ctx, validator, desired...)
		if result, err = p.applyWithRules(desired, apply); err != nil {
			return err
		}
		p.noteUnbuilt(desired, result)
		rulesPending = result.unready(nodeGroupKey)
	}
	if len(result.Leftovers) > 0 {
		log.FromContext(ctx).Info(reconciler.LeftoverAdvice(result.Leftovers), "stack", p.stack.Name)
	}
	for _, svc := range desired {
		p.publish(ctx, svc, result)
	}
	p.removeLeaving(ctx, validator, rulesPending)
	return nil
}

// publish reports a Service's condition. It changes the addresses only when the
// balancers are ready, so that a short wait does not withdraw them.
func (p *pass) publish(ctx context.Context, svc *desiredService, result *outcome) {
	if svc.obstacle == takingOver {
		svc.obstacle = reconciler.Worst(takingOver, result.unready(svc.keys()...))
	}
	if p.environment.mayLackRules(svc) {
		svc.closed = cmp.Or(svc.closed, portsClosed)
	}
	if obstacle := cmp.Or(svc.obstacle, reconciler.Worst(result.unready(svc.keys()...), svc.closed)); obstacle != nil {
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
	if len(svc.ignored) > 0 && svc.misaddressed == nil {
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
	request := engine.Request{Objects: validator.Validate(ctx, retaining).Objects, Targets: targets, Amend: retainAddresses(retained), TakeOver: p.options.TakeOver}
	removed := p.Remove(ctx, p.session, request)
	// A pinned address loses its mark, so that any Service can borrow it, and none releases it.
	givenAway = slices.DeleteFunc(givenAway, func(key cloud.Key) bool { return removed.Pending(key) != nil })
	disowned := &reconciler.Removal{}
	if len(givenAway) > 0 {
		disowned = p.Remove(ctx, p.session, engine.Request{Disown: true, Targets: givenAway, TakeOver: p.options.TakeOver})
	}
	// The node group outlives the Service, so a blocked group must not keep the Service from being deleted.
	if rulesPending != nil && reconciler.NeedsAction(rulesPending) {
		rulesPending = nil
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

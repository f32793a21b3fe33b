package controller

import (
	"cmp"
	"context"
	"crypto/rand"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
)

const (
	managerPrefix = "k8s-"
	managerLength = 12
)

var managerPattern = regexp.MustCompile(`^k8s-[a-z0-9]{1,12}$`)

// stackReconciler takes a request for each Stack, and one without a name for the objects whose Stack cannot be told.
type stackReconciler struct{ *reconciler }

func newStackReconciler(c cluster, options Options) *stackReconciler {
	return &stackReconciler{newReconciler(c, options, engine.Advice{
		TakeOver:     "the annotation " + takeOverAnnotation + "=true on the Stack",
		AllowReplace: func(server cloud.Key) string { return "replacePolicy: Allow for " + string(server) },
		Replace: func(server cloud.Key) string {
			return "a higher generation and replacePolicy: Allow for " + string(server)
		},
	})}
}

// stackPass is a pass over one Stack.
type stackPass struct {
	*pass
	*snapshot
	session *session
}

func (r *stackReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	return r.run(ctx, request, func(ctx context.Context, p *pass) error {
		s, err := p.readStack(ctx)
		switch {
		case err != nil:
			return err
		case p.cached && !s.atRest():
			return errCached
		case s.stack == nil:
			return (&stackPass{pass: p, snapshot: s}).withoutStack(ctx)
		}
		p.again(atResync)
		return (&stackPass{pass: p, snapshot: s}).reconcile(ctx)
	})
}

func (p *stackPass) secretFinalizer() string { return stackFinalizerPrefix + p.request.Name }

func credentialsOf(stack *v1alpha1.Stack) string {
	if ref := stack.Spec.CredentialsRef; ref != nil {
		return ref.Name
	}
	return stack.Name
}

func (p *stackPass) withoutStack(ctx context.Context) error {
	name := p.request.Name
	for _, member := range p.members {
		condition := notReady(v1alpha1.ReasonWaiting, "waiting for the Stack %s", name)
		if name == "" {
			condition.Message = "waiting for a Stack; unless the namespace has exactly one, set spec.stack"
		} else if isHeld(member) {
			condition = notReady(v1alpha1.ReasonBlocked, "the Stack %s is gone, and only it can reach the cloud; create it again, annotated %s=true", name, takeOverAnnotation)
		}
		p.report(ctx, member, nil, condition)
	}
	if p.any(func(member v1alpha1.Object) bool { return isHeld(member) }) {
		return nil
	}
	return p.releaseSecrets(ctx, p.request.Namespace, p.secretFinalizer(), "")
}

// reportAll gives the Stack and every member the condition that stops them all.
func (p *stackPass) reportAll(ctx context.Context, condition *metav1.Condition) {
	for _, key := range p.keys() {
		p.report(ctx, p.members[key], nil, condition)
	}
	p.report(ctx, p.stack, nil, condition)
}

// managerOf returns the ID that an object has, or else a new one.
func managerOf(object v1alpha1.Object) (string, *metav1.Condition) {
	manager := cmp.Or(object.GetAnnotations()[managerAnnotation], managerPrefix+strings.ToLower(rand.Text()[:managerLength]))
	if !managerPattern.MatchString(manager) {
		return "", notReady(v1alpha1.ReasonInvalid, "the annotation %s is %.40q, which is no %s's ID. Restore it, or remove it and set %s=true",
			managerAnnotation, manager, cloud.KindName(object), takeOverAnnotation)
	}
	return manager, nil
}

// prepare logs in, and stores all that must outlive the first cloud write. A Stack that
// never logged in gets no finalizer, so wrong credentials do not keep it from being deleted.
func (p *stackPass) prepare(ctx context.Context) (*metav1.Condition, error) {
	bare := normalized(p.stack)
	bare.Spec.Defaults = nil
	if err := manifest.Validate(cloud.NewObjects(bare)); err != nil {
		return refusal(cloud.Unjoin(err), false), nil
	}
	name := credentialsOf(p.stack)
	secret, obstacle, err := p.readCredentials(ctx, "stack credentialsRef.name", name)
	if secret == nil {
		return obstacle, err
	}
	manager, obstacle := managerOf(p.stack)
	if obstacle != nil {
		return obstacle, nil
	}
	if p.session, obstacle = p.open(ctx, bare, manager, secret); obstacle == nil {
		obstacle = p.holdSecret(ctx, secret, p.secretFinalizer(), isDeleted(p.stack))
	}
	if obstacle != nil {
		return obstacle, nil
	}
	var stored bool
	if p.stack, stored = hold(ctx, p.pass, p.stack, map[string]string{managerAnnotation: manager}); !stored {
		return notReady(v1alpha1.ReasonWaiting, "waiting to store the Stack's finalizer"), nil
	}
	return nil, p.releaseSecrets(ctx, p.stack.Namespace, p.secretFinalizer(), name)
}

// holdMembers returns those that may be written to the cloud, and notes why the others may not.
func (p *stackPass) holdMembers(ctx context.Context, conditions map[cloud.Key]*metav1.Condition) map[cloud.Key]v1alpha1.Object {
	held := map[cloud.Key]v1alpha1.Object{}
	for _, key := range p.keys() {
		member, stored := hold(ctx, p.pass, p.members[key], map[string]string{stackAnnotation: p.stack.Name})
		p.members[key] = member
		switch declared := declaredStack(member); {
		case !stored:
			conditions[key] = notReady(v1alpha1.ReasonWaiting, "waiting to store its finalizer")
		case declared != "" && declared != p.stack.Name:
			conditions[key] = notReady(v1alpha1.ReasonInvalid, "%s stack: it is in the stack %s, and cannot move to %s. Change it back", key, p.stack.Name, declared)
		default:
			held[key] = normalized(member)
		}
	}
	return held
}

func (p *stackPass) newSieve(ctx context.Context) (sieve, error) {
	s := sieve{stack: normalized(p.stack), driver: p.session.driver, secrets: map[string]map[string][]byte{}}
	if isDeleted(p.stack) && !p.any(func(member v1alpha1.Object) bool { return !isDeleted(member) }) {
		// The Stack goes last, so its reference to a pool must not keep that pool.
		s.stack.Spec.Defaults = nil
	}
	for _, name := range p.userDataSecrets() {
		secret, err := p.readSecret(ctx, client.ObjectKey{Namespace: p.stack.Namespace, Name: name})
		if err != nil {
			return s, err
		} else if secret != nil {
			s.secrets[name] = secret.Data
		}
	}
	return s, nil
}

func takesOver(object client.Object) bool {
	return object.GetAnnotations()[takeOverAnnotation] == "true"
}

func (p *stackPass) reconcile(ctx context.Context) error {
	obstacle, err := p.prepare(ctx)
	if err != nil {
		return err
	} else if obstacle != nil {
		p.reportAll(ctx, obstacle)
		return nil
	}
	conditions := map[cloud.Key]*metav1.Condition{}
	held := p.holdMembers(ctx, conditions)
	sieve, err := p.newSieve(ctx)
	if err != nil {
		return err
	}
	all, wanted, neededBy := sieve.siftDeleted(ctx, held)
	if wanted.objects == nil {
		p.reportAll(ctx, wanted.refused[""])
		return nil
	}
	result, err := p.apply(ctx, p.session, p.requestFor(wanted.objects), p.knows)
	if err != nil {
		return err
	}
	for key, member := range p.members {
		if neededBy[key] != "" {
			conditions[key] = notReady(v1alpha1.ReasonWaiting, "it is deleted once %s no longer refers to it", neededBy[key])
		} else if !isDeleted(member) {
			conditions[key] = cmp.Or(conditions[key], wanted.refused[key], result.ready(key))
		}
	}
	p.removeMembers(ctx, all.objects, wanted.objects, conditions)
	for _, key := range p.keys() {
		p.report(ctx, p.members[key], result.observed[key], conditions[key])
	}
	if isDeleted(p.stack) && len(p.members) == 0 {
		return p.destroy(ctx, sieve.stack)
	}
	p.summarize(ctx, result, conditions)
	return nil
}

// requestFor takes a lowered count of replicas as consent, but only from a set that is valid.
func (p *stackPass) requestFor(objects *cloud.Objects) engine.Request {
	request := engine.Request{
		Objects: objects, TakeOver: takesOver(p.stack),
		AllowReplace: func(server cloud.Key) bool { return allowsReplace(objects, server) },
	}
	for set := range cloud.All[*v1alpha1.ServerSet](objects) {
		if p.namesake(set, objects) == "" {
			request.Absent = append(request.Absent, set)
		}
	}
	return request
}

// removeMembers removes the deleted members that have no condition yet, and gives one to each that stays.
func (p *stackPass) removeMembers(ctx context.Context, all, wanted *cloud.Objects, conditions map[cloud.Key]*metav1.Condition) {
	request := engine.Request{Objects: all, TakeOver: takesOver(p.stack)}
	for _, key := range p.keys() {
		if !isDeleted(p.members[key]) || conditions[key] != nil && conditions[key].Reason == v1alpha1.ReasonWaiting {
			continue
		}
		conditions[key] = notReady(v1alpha1.ReasonWaiting, "waiting to remove its finalizer")
		switch namesake := p.namesake(key, all); {
		case namesake != "":
			conditions[key] = notReady(v1alpha1.ReasonBlocked, "%s is not valid, and would be taken for a server of this set; mend or delete it", namesake)
		case !wanted.Has(key) && !p.isOfSet(key):
			request.Targets = append(request.Targets, key)
		case release(ctx, p.pass, p.members[key]):
			delete(p.members, key)
		}
	}
	if len(request.Targets) == 0 {
		return
	}
	removed := p.remove(ctx, p.session, request, false)
	for _, key := range request.Targets {
		if pending := removed.pending(key); pending != nil {
			conditions[key] = pending
		} else if p.finish(ctx, p.members[key], removed) {
			delete(p.members, key)
		}
	}
}

// destroy ends a Stack whose members have gone, with whatever else carries its mark.
func (p *stackPass) destroy(ctx context.Context, stack *v1alpha1.Stack) error {
	removed := p.remove(ctx, p.session, engine.Request{Objects: cloud.NewObjects(stack), TakeOver: takesOver(p.stack)}, true)
	if pending := removed.pending(); pending != nil {
		p.report(ctx, p.stack, nil, pending)
		return nil
	}
	if !p.finish(ctx, p.stack, removed) {
		return nil
	}
	p.pace = never
	return p.releaseSecrets(ctx, p.stack.Namespace, p.secretFinalizer(), "")
}

// summarize reports the worst of the members on the Stack.
func (p *stackPass) summarize(ctx context.Context, result *applied, conditions map[cloud.Key]*metav1.Condition) {
	overall := *result.overall
	if takesOver(p.stack) && overall.Status == metav1.ConditionTrue {
		// Left in place, it would take the stack back from the next manager.
		p.stack, _ = storeMetadata(ctx, p.pass, p.stack, func(stack *v1alpha1.Stack) { delete(stack.Annotations, takeOverAnnotation) })
	}
	for _, key := range p.keys() {
		condition := conditions[key]
		if condition.Status != metav1.ConditionTrue && (overall.Status == metav1.ConditionTrue || needsAction(condition) && !needsAction(&overall)) {
			overall = *notReady(condition.Reason, "%s is not ready: %s", key, condition.Message)
		}
	}
	switch {
	case overall.Status != metav1.ConditionTrue:
	case isDeleted(p.stack):
		overall = *notReady(v1alpha1.ReasonWaiting, "it is deleted once its %d objects are, such as %s", len(p.members), p.keys()[0])
	case len(result.leftovers) > 0:
		p.warn(p.stack, &overall, "Leftovers", leftoverAdvice(result.leftovers))
	}
	p.report(ctx, p.stack, nil, &overall)
}

func leftoverAdvice(keys []cloud.Key) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = string(key)
	}
	return "the cloud has resources whose objects are gone; create each again to keep or delete it: " + strings.Join(names, ", ")
}

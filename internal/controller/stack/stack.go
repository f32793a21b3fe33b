// Package stack reconciles a Stack and all the objects that belong to it, which it calls members, in one run of the engine.
package stack

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
)

// secretFinalizerPrefix, followed by a Stack's name, is the finalizer on the Secret that the Stack logs in with.
const secretFinalizerPrefix = "berth.dev/stack-"

// Reconciler handles one request for each Stack. A request without a name is for the objects whose Stack cannot be told.
type Reconciler struct{ *reconciler.Base }

// New returns the reconciler of Stacks.
func New(c reconciler.Clients, options reconciler.Options) *Reconciler {
	return &Reconciler{reconciler.NewBase(c, options, cloud.Wording{
		cloud.TakeOver:         cloud.Words("the annotation " + reconciler.TakeOverAnnotation + "=true on the Stack"),
		cloud.AllowReplacement: func(server string) string { return "replacePolicy: Allow for " + server },
		cloud.ForceReplacement: func(server string) string { return "a higher generation and replacePolicy: Allow for " + server },
	})}
}

// pass is a pass over one Stack.
type pass struct {
	*reconciler.Pass
	*snapshot
	session *reconciler.Session
}

func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	return r.Run(ctx, request, func(ctx context.Context, p *reconciler.Pass) error {
		s, err := readSnapshot(ctx, p)
		switch {
		case err != nil:
			return err
		case p.Cached && !s.isSteady():
			return reconciler.ErrCached
		case s.stack == nil:
			return (&pass{Pass: p, snapshot: s}).withoutStack(ctx)
		}
		p.Requeue(reconciler.AtResync)
		return (&pass{Pass: p, snapshot: s}).reconcile(ctx)
	})
}

func (p *pass) secretFinalizer() string { return secretFinalizerPrefix + p.Request.Name }

// CredentialsOf names the Secret that a Stack logs in with.
func CredentialsOf(stack *v1alpha1.Stack) string {
	if ref := stack.Spec.CredentialsRef; ref != nil {
		return ref.Name
	}
	return stack.Name
}

func (p *pass) withoutStack(ctx context.Context) error {
	name := p.Request.Name
	for _, member := range p.members {
		condition := reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting for the Stack %s", name)
		if name == "" {
			condition.Message = "waiting for a Stack; unless the namespace has exactly one, set spec.stack"
		} else if reconciler.HasFinalizer(member) {
			condition = reconciler.NotReady(v1alpha1.ReasonBlocked, "the Stack %s is gone, and only it can reach the cloud; create it again, annotated %s=true", name, reconciler.TakeOverAnnotation)
		}
		p.report(ctx, member, nil, condition)
	}
	if p.any(func(member v1alpha1.Object) bool { return reconciler.HasFinalizer(member) }) {
		return nil
	}
	return p.ReleaseSecrets(ctx, p.Request.Namespace, p.secretFinalizer(), "")
}

// prepare logs in, and stores the finalizers and the manager ID, which must exist before the first cloud write. A Stack
// that never logged in gets no finalizer, so wrong credentials do not keep it from being deleted.
func (p *pass) prepare(ctx context.Context) (*metav1.Condition, error) {
	bare := reconciler.Normalized(p.stack)
	bare.Spec.Defaults = nil
	if err := manifest.Validate(cloud.NewObjects(bare)); err != nil {
		return reconciler.InvalidCondition(cloud.Unjoin(err), false), nil
	}
	name := CredentialsOf(p.stack)
	secret, obstacle, err := p.ReadCredentials(ctx, "stack credentialsRef.name", name)
	if secret == nil {
		return obstacle, err
	}
	manager, obstacle := reconciler.ManagerOf(p.stack)
	if obstacle != nil {
		return obstacle, nil
	}
	if p.session, obstacle = p.Open(ctx, bare, manager, secret); obstacle == nil {
		obstacle = p.CheckProject(p.session, p.stack, reconciler.CloudFinalizer)
	}
	if obstacle == nil {
		obstacle = p.ProtectSecret(ctx, secret, p.secretFinalizer(), reconciler.IsDeleted(p.stack))
	}
	if obstacle != nil {
		return obstacle, nil
	}
	var stored bool
	annotations := map[string]string{reconciler.ManagerAnnotation: manager, reconciler.ProjectAnnotation: p.session.Project()}
	if p.stack, stored = reconciler.AddFinalizer(ctx, p.Pass, p.stack, annotations); !stored {
		return reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting to store the Stack's finalizer"), nil
	}
	return nil, p.ReleaseSecrets(ctx, p.stack.Namespace, p.secretFinalizer(), name)
}

// addMemberFinalizers returns the members that have the finalizer and so may be
// written to the cloud. Each of the others gets a condition.
func (p *pass) addMemberFinalizers(ctx context.Context, conditions map[cloud.Key]*metav1.Condition) map[cloud.Key]v1alpha1.Object {
	held := map[cloud.Key]v1alpha1.Object{}
	for _, key := range p.keys() {
		member, stored := reconciler.AddFinalizer(ctx, p.Pass, p.members[key], map[string]string{reconciler.StackAnnotation: p.stack.Name})
		p.members[key] = member
		switch declared := declaredStack(member); {
		case !stored:
			conditions[key] = reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting to store its finalizer")
		case declared != "" && declared != p.stack.Name:
			conditions[key] = reconciler.NotReady(v1alpha1.ReasonInvalid, "%s stack: it is in the stack %s, and cannot move to %s. Change it back", key, p.stack.Name, declared)
		default:
			held[key] = reconciler.Normalized(member)
		}
	}
	return held
}

func (p *pass) newValidator(ctx context.Context) (reconciler.Validator, error) {
	s := reconciler.Validator{Stack: reconciler.Normalized(p.stack), Driver: p.session.Driver, Secrets: map[string]map[string][]byte{}}
	s.Limit = manifest.Limit{Resources: manifest.MaxControllerResources, Bytes: manifest.MaxControllerBytes}
	if reconciler.IsDeleted(p.stack) && !p.any(func(member v1alpha1.Object) bool { return !reconciler.IsDeleted(member) }) {
		// The Stack goes last, so its reference to a pool must not keep that pool.
		s.Stack.Spec.Defaults = nil
	}
	for _, name := range p.userDataSecrets() {
		secret, err := p.ReadSecret(ctx, client.ObjectKey{Namespace: p.stack.Namespace, Name: name})
		if err != nil {
			return s, err
		} else if secret != nil {
			s.Secrets[name] = secret.Data
		}
	}
	return s, nil
}

func (p *pass) reconcile(ctx context.Context) error {
	obstacle, err := p.prepare(ctx)
	if err != nil {
		return err
	} else if obstacle != nil {
		p.reportAll(ctx, obstacle)
		return nil
	}
	conditions := map[cloud.Key]*metav1.Condition{}
	held := p.addMemberFinalizers(ctx, conditions)
	validator, err := p.newValidator(ctx)
	if err != nil {
		return err
	}
	all, wanted, neededBy := validator.ValidateWithoutDeleted(ctx, held)
	if wanted.Objects == nil {
		p.reportAll(ctx, wanted.Invalid[""])
		return nil
	}
	result, err := p.Apply(ctx, p.session, p.requestFor(wanted.Objects), p.knows)
	if err != nil {
		return err
	}
	for key, member := range p.members {
		if neededBy[key] != "" {
			conditions[key] = reconciler.NotReady(v1alpha1.ReasonWaiting, "it is deleted once %s no longer refers to it", neededBy[key])
		} else if !reconciler.IsDeleted(member) {
			conditions[key] = cmp.Or(conditions[key], wanted.Invalid[key], result.Ready(key))
		}
	}
	p.holdRenamed(conditions)
	p.removeMembers(ctx, all.Objects, wanted.Objects, conditions)
	for _, key := range p.keys() {
		p.report(ctx, p.members[key], result.Observed[key], conditions[key])
	}
	if reconciler.IsDeleted(p.stack) && len(p.members) == 0 {
		return p.destroy(ctx, validator.Stack)
	}
	p.summarize(ctx, result, conditions)
	return nil
}

// requestFor builds the engine's request. Lowering a set's replicas is consent to delete its
// spare servers, unless an invalid Server could be mistaken for one of them.
func (p *pass) requestFor(objects *cloud.Objects) engine.Request {
	request := engine.Request{
		Objects: objects, TakeOver: reconciler.TakesOver(p.stack),
		AllowReplace: func(server cloud.Key) bool { return reconciler.AllowsReplace(objects, server) },
	}
	for set := range cloud.All[*v1alpha1.ServerSet](objects) {
		if p.conflictingServer(set, objects) == "" {
			request.Absent = append(request.Absent, set)
		}
	}
	return request
}

// removeMembers removes the deleted members that have no condition yet, and gives one to each that stays.
func (p *pass) removeMembers(ctx context.Context, all, wanted *cloud.Objects, conditions map[cloud.Key]*metav1.Condition) {
	request := engine.Request{Objects: all, TakeOver: reconciler.TakesOver(p.stack)}
	for _, key := range p.keys() {
		if !reconciler.IsDeleted(p.members[key]) || conditions[key] != nil && conditions[key].Reason == v1alpha1.ReasonWaiting {
			continue
		}
		conditions[key] = reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting to remove its finalizer")
		switch conflict := p.conflictingServer(key, all); {
		case conflict != "":
			conditions[key] = reconciler.NotReady(v1alpha1.ReasonBlocked, "%s is not valid, and would be taken for a server of this set; mend or delete it", conflict)
		case !wanted.Has(key) && !p.nameBelongsToSet(key):
			request.Targets = append(request.Targets, key)
		case reconciler.RemoveFinalizer(ctx, p.Pass, p.members[key]):
			delete(p.members, key)
		}
	}
	if len(request.Targets) == 0 {
		return
	}
	removed := p.Remove(ctx, p.session, request)
	for _, key := range request.Targets {
		if pending := removed.Pending(key); pending != nil {
			conditions[key] = pending
		} else if p.Finalize(ctx, p.members[key], removed) {
			delete(p.members, key)
		}
	}
}

// destroy finalizes a Stack whose members are gone, after deleting whatever else carries its mark.
func (p *pass) destroy(ctx context.Context, stack *v1alpha1.Stack) error {
	removed := p.Remove(ctx, p.session, engine.Request{Objects: cloud.NewObjects(stack), TakeOver: reconciler.TakesOver(p.stack)})
	if pending := removed.Pending(); pending != nil {
		p.report(ctx, p.stack, nil, pending)
		return nil
	}
	if !p.Finalize(ctx, p.stack, removed) {
		return nil
	}
	p.StopRequeueing()
	return p.ReleaseSecrets(ctx, p.stack.Namespace, p.secretFinalizer(), "")
}

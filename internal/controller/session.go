package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// session is the engine of one stack, for as long as its credentials and settings stay the same.
type session struct {
	*engine.Engine
	driver cloud.Driver
	basis  []any
	// settled is when the last writes of an earlier process, or of a run that was cut short, will show.
	settled time.Time
	// services is that of a cluster's Services, once the cluster is being deleted.
	services *session
}

func newSession(driver cloud.Driver, options engine.Options) *session {
	s := &session{Engine: engine.New(driver, options), driver: driver}
	s.settled = time.Now().Add(s.SettleTime)
	return s
}

// open returns the request's session, or the condition that says why there is none.
func (p *pass) open(ctx context.Context, stack *v1alpha1.Stack, manager string, secret *corev1.Secret) (*session, *metav1.Condition) {
	spec := *stack.Spec.DeepCopy()
	basis := []any{stack.Name, manager, spec.OpenStack, spec.AWS, spec.SettleTime, cloud.Hash(32, fmt.Sprintf("%q", secret.Data))}
	if s, found := p.sessions.Load(p.request); found && equality.Semantic.DeepEqual(s.(*session).basis, basis) {
		return s.(*session), nil
	}
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	driver, err := p.connect(ctx, spec, secret)
	if err != nil {
		return nil, p.conditionOf(fmt.Errorf("logging in with the Secret %s: %w", secret.Name, err))
	}
	if p.decorate != nil {
		driver = p.decorate(driver)
	}
	options := engine.Options{
		Stack: stack.Name, Manager: manager, Holder: p.Holder, Advice: p.advice,
		NoLease: spec.OpenStack != nil && spec.OpenStack.Lease == v1alpha1.LeaseNone,
	}
	if spec.SettleTime != nil {
		options.SettleTime = spec.SettleTime.Duration
	}
	s := newSession(driver, options)
	s.basis = basis
	p.sessions.Store(p.request, s)
	return s, nil
}

// conditionOf turns what stopped a whole run into a condition, and sets the pace for it.
func (p *pass) conditionOf(err error) *metav1.Condition {
	_, leased := errors.AsType[*engine.LeaseError](err)
	if leased || cloud.ClassOf(err) == cloud.Retry || errors.Is(err, context.DeadlineExceeded) {
		p.again(whileWaiting)
		return notReady(v1alpha1.ReasonWaiting, "%v", err)
	}
	p.again(whileBlocked)
	return notReady(v1alpha1.ReasonBlocked, "%v", err)
}

// execute runs the engine. Its error is nil whenever the plan tells how things stand.
func (p *pass) execute(ctx context.Context, s *session, request engine.Request) (*engine.Plan, error) {
	confirm := request.Confirm
	request.Confirm = func(plan *engine.Plan) (bool, error) {
		if confirm != nil {
			if yes, err := confirm(plan); !yes {
				return false, err
			}
		}
		return !p.cached, nil
	}
	logger := log.FromContext(ctx)
	request.Observe = func(event engine.Event) {
		level := 1
		if event.Outcome == engine.Done {
			level = 0
		}
		logger.V(level).Info(string(event.Outcome), "action", event.Action, "key", event.Key, "type", event.Type, "id", event.ID, "message", event.Message)
	}
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	plan, err := s.Apply(ctx, request)
	incomplete, isIncomplete := errors.AsType[*engine.IncompleteError](err)
	switch {
	case errors.Is(err, engine.ErrDeclined):
		return nil, errCached
	case isIncomplete && incomplete.Cause != nil:
		s.settled = time.Now().Add(s.SettleTime)
		return nil, err
	case err != nil && !isIncomplete:
		return nil, err
	case err == nil:
	case len(incomplete.Obstacles) > 0 && !slices.ContainsFunc(incomplete.Obstacles, func(s *engine.Step) bool { return s.Outcome == engine.Waiting }):
		p.again(whileBlocked)
	default:
		p.again(whileWaiting)
	}
	return plan, nil
}

// applied is how the objects that must exist stand.
type applied struct {
	// overall is the condition of the whole stack.
	overall *metav1.Condition
	// observed is empty when the run failed as a whole.
	observed map[cloud.Key]v1alpha1.Object
	// leftovers are the objects that the cloud has marks of and Kubernetes knows nothing about.
	leftovers []cloud.Key
	steps     []*engine.Step
}

func (a *applied) ready(key cloud.Key) *metav1.Condition {
	if object := a.observed[key]; object != nil {
		return readyOf(object)
	}
	return a.overall
}

// apply fails only with errCached, as it also does when the request's own Confirm declines.
// Known tells the objects that exist in Kubernetes, whatever their state.
func (p *pass) apply(ctx context.Context, s *session, request engine.Request, known func(cloud.Key) bool) (*applied, error) {
	request.NoWait = true
	plan, err := p.execute(ctx, s, request)
	if errors.Is(err, errCached) {
		return nil, err
	} else if err != nil {
		return &applied{overall: p.conditionOf(err)}, nil
	}
	objects := plan.Objects()
	result := &applied{overall: readyOf(objects[0]), observed: map[cloud.Key]v1alpha1.Object{}, steps: plan.Steps}
	for _, object := range objects[1:] {
		result.observed[cloud.KeyOf(object)] = object
	}
	for _, step := range plan.Steps {
		if object := step.Key.Object(); step.Action == engine.Orphan && object != "" && !known(object) {
			result.leftovers = append(result.leftovers, object)
		}
	}
	result.leftovers = slices.Compact(result.leftovers)
	recordMetrics(p.metricsName(p.request), plan, len(result.leftovers))
	return result, nil
}

// removal is how the objects that must go stand.
type removal struct {
	// obstacle holds up them all.
	obstacle *metav1.Condition
	// unfinished holds the step that each object waits for. What has no key may belong to any.
	unfinished map[cloud.Key]*engine.Step
	// manager is set when the stack is somebody else's, so that there is nothing to remove.
	manager string
}

// remove destroys the request's targets, or without any the whole stack. Its objects say what to retain.
// After the last removal the credentials may go, so that one also outwaits a dead writer's lease.
func (p *pass) remove(ctx context.Context, s *session, request engine.Request, last bool) *removal {
	if time.Now().Before(s.settled) {
		p.again(whileWaiting)
		return &removal{obstacle: notReady(v1alpha1.ReasonWaiting, "waiting for the cloud to show recent writes")}
	}
	request.Destroy, request.NoWait = true, true
	plan, err := p.execute(ctx, s, request)
	if err == nil && last && plan.Converged() {
		request.NoWait = false
		plan, err = p.execute(ctx, s, request)
	}
	if foreign, ok := errors.AsType[*engine.ManagerError](err); ok {
		return &removal{manager: foreign.Manager}
	} else if err != nil {
		return &removal{obstacle: p.conditionOf(err)}
	}
	result := &removal{unfinished: map[cloud.Key]*engine.Step{}}
	for _, step := range plan.Steps {
		owners := []cloud.Key{step.Key.Object()}
		if set, _, ok := step.Key.SetMember(); ok {
			owners = append(owners, set)
		}
		if len(request.Targets) == 0 {
			owners = []cloud.Key{""}
		}
		for _, owner := range owners {
			if first := result.unfinished[owner]; step.Outcome != engine.Done && (first == nil || first.HeldUp || step.Outcome == engine.Blocked) {
				result.unfinished[owner] = step
			}
		}
	}
	return result
}

// pending says what the removal of the objects still waits for. It is nil once they are gone.
func (r *removal) pending(keys ...cloud.Key) *metav1.Condition {
	var waits []*metav1.Condition
	for _, key := range append(keys, "") {
		if step := r.unfinished[key]; step != nil {
			reason := v1alpha1.ReasonWaiting
			if step.Outcome == engine.Blocked {
				reason = v1alpha1.ReasonBlocked
			}
			waits = append(waits, notReady(reason, "deleting %s: %s", step.Subject(), cmp.Or(step.Message, step.Why)))
		}
	}
	return cmp.Or(worst(waits...), r.obstacle)
}

const leftInPlace = "nothing was deleted from the cloud, as the stack is managed by "

func isForeign(err error) bool {
	_, foreign := errors.AsType[*engine.ManagerError](err)
	return foreign
}

// finish releases an object whose removal is over.
func (p *pass) finish(ctx context.Context, object client.Object, r *removal) bool {
	released := release(ctx, p, object)
	if released && r.manager != "" {
		p.event(object, corev1.EventTypeWarning, "LeftInPlace", leftInPlace+r.manager)
	}
	return released
}

// present returns the objects that the stack's marks tell of, whoever manages it.
func (s *session) present(ctx context.Context) ([]v1alpha1.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	plan, err := s.Status(ctx, nil)
	if err != nil {
		return nil, err
	}
	return plan.Objects()[1:], nil
}

package reconciler

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/report"
)

// AllowsReplace reports whether a server, or the set that it belongs to, has replacePolicy: Allow.
func AllowsReplace(objects *cloud.Objects, server cloud.Key) bool {
	if own := cloud.Lookup[*v1alpha1.Server](objects, cloud.KindServer, server.Name()); own != nil {
		return own.Spec.ReplacePolicy == v1alpha1.ReplaceAllow
	}
	key, _, _ := server.SetMember()
	set := cloud.Lookup[*v1alpha1.ServerSet](objects, cloud.KindServerSet, key.Name())
	return set != nil && set.Spec.ReplacePolicy == v1alpha1.ReplaceAllow
}

// ConditionOf turns an error that stopped a whole run into a condition, and requeues the request to suit it.
func (p *Pass) ConditionOf(err error) *metav1.Condition {
	_, leased := errors.AsType[*engine.LeaseError](err)
	if leased || cloud.ClassOf(err) == cloud.Retry || errors.Is(err, context.DeadlineExceeded) {
		p.Requeue(WhileWaiting)
		return NotReady(v1alpha1.ReasonWaiting, "%v", err)
	}
	p.Requeue(WhileBlocked)
	return NotReady(v1alpha1.ReasonBlocked, "%v", err)
}

// execute runs the engine. A run that is only waiting or blocked is no error, since its plan says so.
func (p *Pass) execute(ctx context.Context, s *Session, request engine.Request) (*engine.Plan, error) {
	confirm := request.Confirm
	request.Confirm = func(plan *engine.Plan) (bool, error) {
		if confirm != nil {
			if yes, err := confirm(plan); !yes {
				return false, err
			}
		}
		return !p.Cached, nil
	}
	request.Observe = s.progress.observer(log.FromContext(ctx))
	ctx, cancel := context.WithTimeout(ctx, RunTimeout)
	defer cancel()
	request.NoWait = true
	plan, err := s.Apply(ctx, request)
	incomplete, isIncomplete := errors.AsType[*engine.IncompleteError](err)
	switch {
	case errors.Is(err, engine.ErrDeclined):
		return nil, ErrCached
	case isIncomplete && incomplete.Cause != nil:
		s.settled = time.Now().Add(s.SettleTime)
		return nil, err
	case err != nil && !isIncomplete:
		return nil, err
	case err != nil && len(plan.Obstacles()) == 0:
		p.Requeue(WhileWaiting)
	}
	p.noteWaits(s, plan, request.Destroy)
	return plan, nil
}

// Applied is the result of Apply.
type Applied struct {
	// Overall is the condition of the whole stack.
	Overall *metav1.Condition
	// Observed has each object with its status. It is empty if the run failed as a whole.
	Observed map[cloud.Key]v1alpha1.Object
	// Leftovers are the objects that still have resources in the cloud, but are gone from Kubernetes.
	Leftovers []cloud.Key
	Steps     []*engine.Step
}

// Ready returns an object's Ready condition, or the overall one if the run did not observe the object.
func (a *Applied) Ready(key cloud.Key) *metav1.Condition {
	if object := a.Observed[key]; object != nil {
		return ReadyOf(object)
	}
	return a.Overall
}

// Apply creates and updates the request's objects. Failures become conditions, so the only error is ErrCached, which it also
// returns when the request's own Confirm declines. known reports whether an object exists in Kubernetes.
func (p *Pass) Apply(ctx context.Context, s *Session, request engine.Request, known func(cloud.Key) bool) (*Applied, error) {
	plan, err := p.execute(ctx, s, request)
	if errors.Is(err, ErrCached) {
		return nil, err
	} else if err != nil {
		return &Applied{Overall: p.ConditionOf(err)}, nil
	}
	objects := report.Objects(plan)
	result := &Applied{Overall: ReadyOf(objects[0]), Observed: map[cloud.Key]v1alpha1.Object{}, Steps: plan.Steps}
	for _, object := range objects[1:] {
		result.Observed[cloud.KeyOf(object)] = object
	}
	for _, step := range plan.Steps {
		if object := step.Key.Object(); step.Action == engine.Orphan && object != "" && !known(object) {
			result.Leftovers = append(result.Leftovers, object)
		}
	}
	result.Leftovers = slices.Compact(result.Leftovers)
	recordMetrics(p.metricsName(p.Request), plan, len(result.Leftovers))
	return result, nil
}

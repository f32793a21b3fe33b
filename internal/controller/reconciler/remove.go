package reconciler

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// Removal is the result of Remove.
type Removal struct {
	// obstacle is set when the whole removal failed or has to wait.
	obstacle *metav1.Condition
	// unfinished holds the step that each object waits for. A step under the empty key holds up every object.
	unfinished map[cloud.Key]*engine.Step
	// manager is set when the stack is somebody else's, so that there is nothing to remove.
	manager string
}

var unsettled = NotReady(v1alpha1.ReasonWaiting, "waiting for the cloud to show recent writes")

// Remove deletes the request's targets, or the whole stack if it has none. The request's objects say what to retain.
// It is not over while a dead writer's lease stands, since the credentials may be deleted afterwards.
func (p *Pass) Remove(ctx context.Context, s *Session, request engine.Request) *Removal {
	if time.Now().Before(s.settled) {
		p.Requeue(WhileWaiting)
		return &Removal{obstacle: unsettled}
	}
	request.Destroy = true
	plan, err := p.execute(ctx, s, request)
	if foreign, ok := errors.AsType[*engine.ManagerError](err); ok {
		return &Removal{manager: foreign.Manager}
	} else if err != nil {
		return &Removal{obstacle: p.ConditionOf(err)}
	}
	result := &Removal{unfinished: map[cloud.Key]*engine.Step{}}
	if !plan.SettlesAt.IsZero() {
		result.obstacle = unsettled
	}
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

// Pending says what the removal of the objects still waits for. It is nil once they are gone.
func (r *Removal) Pending(keys ...cloud.Key) *metav1.Condition {
	var waits []*metav1.Condition
	for _, key := range append(keys, "") {
		if step := r.unfinished[key]; step != nil {
			reason := v1alpha1.ReasonWaiting
			if step.Outcome == engine.Blocked {
				reason = v1alpha1.ReasonBlocked
			}
			waits = append(waits, NotReady(reason, "deleting %s: %s", step.Subject(), cmp.Or(step.Message, step.Why)))
		}
	}
	return cmp.Or(Worst(waits...), r.obstacle)
}

// Finalize removes the finalizer of an object whose removal is over, and reports whether that was stored.
func (p *Pass) Finalize(ctx context.Context, object client.Object, r *Removal) bool {
	released := RemoveFinalizer(ctx, p, object)
	if released {
		p.WarnIfLeftInPlace(object, r)
	}
	return released
}

// WarnIfLeftInPlace records an Event for an object that goes while its resources stay.
func (p *Pass) WarnIfLeftInPlace(object client.Object, r *Removal) {
	if r.manager != "" {
		p.Event(object, corev1.EventTypeWarning, "LeftInPlace", "nothing was deleted from the cloud, as the stack is managed by "+r.manager)
	}
}

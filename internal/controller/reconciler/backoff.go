package reconciler

import (
	"fmt"
	"maps"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// backoffKey keeps the backoff of a blocked request from slowing its later waits.
type backoffKey struct {
	request reconcile.Request
	policy  RequeuePolicy
}

// standstillKey is an object that is being applied or removed.
type standstillKey struct {
	object  cloud.Key
	removal bool
}

// stretch is a state and the time since which it has lasted.
type stretch struct {
	state string
	since time.Time
}

func (s *stretch) note(state string, now time.Time) (changed bool) {
	if changed = s.state != state; changed {
		*s = stretch{state, now}
	}
	return changed
}

// standstill is how long an object has had the same unfinished steps, and how long those have had the same outcomes.
// A step may wait before each try that is refused, so a change of outcome alone does not end a blocked object's backoff.
type standstill struct {
	steps, outcomes stretch
	seen            time.Time
}

// noteWaits takes from a plan when to come back. Each object backs off by how long it has stood still, so
// its pace owes nothing to the others, nor to the number of passes that they cause.
func (p *Pass) noteWaits(s *Session, plan *engine.Plan, removal bool) {
	now, steps, outcomes := time.Now(), map[cloud.Key]string{}, map[cloud.Key]string{}
	for _, step := range plan.Steps {
		object, text := step.Key.Object(), ""
		if step.Outcome != engine.Done {
			text = fmt.Sprintln(step.Key, step.ID, step.Action)
			outcomes[object] += fmt.Sprintln(text, step.Outcome, step.HeldUp)
		}
		steps[object] += text
	}
	for object := range steps {
		key := standstillKey{object, removal}
		last := s.standstills[key]
		if last.steps.note(steps[object], now); last.outcomes.note(outcomes[object], now) {
			p.backoff.Forget(backoffKey{p.Request, WhileWaiting})
		}
		last.seen = now
		s.standstills[key] = last
	}
	maps.DeleteFunc(s.standstills, func(_ standstillKey, last standstill) bool {
		return last.steps.state == "" || now.Sub(last.seen) > 2*p.Resync
	})

	for _, step := range plan.Obstacles() {
		last := s.standstills[standstillKey{step.Key.Object(), removal}]
		pause := min(now.Sub(last.steps.since), p.Resync)
		if step.Outcome == engine.Waiting {
			pause = min(now.Sub(last.outcomes.since)/2, maxWaitBackoff)
		}
		pause = max(pause, initialBackoff)
		if left := step.Wait.Until.Sub(now); left > 0 {
			pause = min(pause, left)
		}
		p.retryIn(pause)
	}
	if plan.SettlesAt.After(p.settlesAt) {
		p.settlesAt = plan.SettlesAt
	}
}

// retryIn asks for another reconcile after at most that pause.
func (p *Pass) retryIn(pause time.Duration) {
	if p.pause == 0 || pause < p.pause {
		p.pause = pause
	}
}

// backOff adds the pause for what holds up the request as a whole.
func (p *Pass) backOff() {
	for policy, longest := range map[RequeuePolicy]time.Duration{WhileWaiting: maxWaitBackoff, WhileBlocked: p.Resync} {
		if policy == p.requeue {
			p.retryIn(min(p.backoff.When(backoffKey{p.Request, policy}), longest))
		} else {
			p.backoff.Forget(backoffKey{p.Request, policy})
		}
	}
}

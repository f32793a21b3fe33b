package terraform

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// session is what the resources of one configured provider share: one engine, and so one lease and one view of the cloud.
type session struct {
	stack    *v1alpha1.Stack
	driver   driver
	engine   *engine.Engine
	takeOver bool
	ledger   *ledger

	mu sync.Mutex
	// running counts the applies under way, and succeeded those that have converged.
	running, succeeded int
}

func newSession(connected driver, stack *v1alpha1.Stack, options engine.Options, takeOver bool) *session {
	d := piecemeal{connected}
	return &session{stack: stack, driver: d, engine: engine.New(d, options), takeOver: takeOver, ledger: &ledger{}}
}

// request returns the request for one object.
func (s *session) request(key cloud.Key, objects *cloud.Objects) engine.Request {
	return engine.Request{Objects: objects, Targets: []cloud.Key{key}, TakeOver: s.takeOver, AllOrNothing: objects != nil}
}

const (
	// patience is how long the provider must have been idle before an obstacle is taken to be there for good.
	patience = 10 * time.Second
	glance   = 250 * time.Millisecond
)

// apply tries again while other resources of the run may yet clear the way. Terraform does not know that a port
// which names only its network stands on the subnet, or that a public address needs the router.
func (s *session) apply(ctx context.Context, request engine.Request) (*engine.Plan, error) {
	request.Observe = func(e engine.Event) {
		tflog.Info(ctx, e.Message, map[string]any{"key": e.Key, "id": e.ID, "action": e.Action, "outcome": e.Outcome})
	}
	for last := false; ; {
		_, before := s.count(1, 0)
		plan, err := s.engine.Apply(ctx, request)
		if err == nil {
			s.count(-1, 1)
			return plan, nil
		}
		s.count(-1, 0)
		if last || !mayClear(request, err) {
			return plan, err
		}
		if last = !s.awaitProgress(ctx, before); ctx.Err() != nil {
			return plan, err
		}
	}
}

func (s *session) count(started, converged int) (running, succeeded int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running += started
	s.succeeded += converged
	return s.running, s.succeeded
}

func mayClear(request engine.Request, err error) bool {
	incomplete, ok := errors.AsType[*engine.IncompleteError](err)
	return ok && incomplete.Cause == nil && (request.Destroy || !slices.ContainsFunc(incomplete.Obstacles, func(step *engine.Step) bool {
		return step.Type != cloud.TypePublicIP
	}))
}

// awaitProgress reports whether another apply has converged, before the provider fell idle.
func (s *session) awaitProgress(ctx context.Context, before int) bool {
	for idle := time.Duration(0); idle < patience; idle += glance {
		running, succeeded := s.count(0, 0)
		if succeeded > before {
			return true
		}
		if running > 0 {
			idle = 0
		}
		select {
		case <-time.After(glance):
		case <-ctx.Done():
			return false
		}
	}
	return false
}

// stepsOf returns the steps of one object, and among them that of its main resource, which is blank if there is none.
func stepsOf(plan *engine.Plan, key cloud.Key) (steps []*engine.Step, main *engine.Step) {
	main = &engine.Step{}
	for _, step := range plan.Steps {
		// A mark that holds only a digest gives no key, and a plan for one target has no other object's leftovers.
		if step.Key.Object() == key || step.Key == "" {
			steps = append(steps, step)
		}
		if step.Key == key && (main.Key == "" || step.Action != engine.Delete) {
			main = step
		}
	}
	return steps, main
}

// exists reports whether the stack has anything of an object.
func exists(plan *engine.Plan, key cloud.Key) bool {
	steps, _ := stepsOf(plan, key)
	return slices.ContainsFunc(steps, func(step *engine.Step) bool {
		return step.ID != "" && step.Action != engine.Claim && step.Action != engine.Adopt
	})
}

// needsAnother reports whether the object, as it is, cannot be brought to its spec.
func needsAnother(plan *engine.Plan, key cloud.Key) bool {
	steps, main := stepsOf(plan, key)
	return main.Action == engine.Replace || slices.ContainsFunc(steps, func(step *engine.Step) bool {
		return step.Action == engine.Update && slices.ContainsFunc(step.Changes, func(c engine.Change) bool { return c.Behaviour == cloud.Refused })
	})
}

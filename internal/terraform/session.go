package terraform

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// session is what the resources of one configured provider share: one engine, and so one lease and one view of the cloud.
type session struct {
	stack    *v1alpha1.Stack
	driver   *snapshot
	engine   *engine.Engine
	takeOver bool
	ledger   *ledger
	slots    *slots
	marks    marks
}

func newSession(connected driver, stack *v1alpha1.Stack, options engine.Options, takeOver bool) *session {
	d := &snapshot{driver: singleObjectDriver{connected}}
	return &session{
		stack: stack, driver: d, engine: engine.New(d, options), takeOver: takeOver,
		ledger: &ledger{entries: map[cloud.Key]*entry{}}, slots: &slots{taken: map[*slot]bool{}},
	}
}

// request returns the request for one object.
func (s *session) request(key cloud.Key, objects *cloud.Objects) engine.Request {
	return engine.Request{Objects: objects, Targets: []cloud.Key{key}, TakeOver: s.takeOver, AllOrNothing: objects != nil}
}

var (
	errJammed = errors.New("every slot of the run was waiting, so this one made room")
	errNoSlot = errors.New("a resource that waits holds one of the run's slots, so what it waits for may have been unable to start. " +
		"Apply again to finish. To avoid this, name the subnet in fixed_ips, add depends_on, or raise -parallelism above the number that wait")
)

// apply tries again while other resources of the run may yet clear the way.
func (s *session) apply(ctx context.Context, request engine.Request) (plan *engine.Plan, err error) {
	s.driver.end()
	own := s.slots.take()
	defer func() { own.leave(err == nil) }()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	request.Observe = func(e engine.Event) {
		tflog.Info(ctx, e.Message, map[string]any{"key": e.Key, "id": e.ID, "action": e.Action, "outcome": e.Outcome})
		if own.mustMakeRoom(e) {
			stop(errJammed)
		}
	}
	for last := false; ; {
		_, before := own.become(working)
		plan, err = s.engine.Apply(ctx, request)
		if was, _ := own.become(resting); err != nil && was != working && ctx.Err() != nil && !errors.Is(err, context.Canceled) {
			return plan, errors.Join(err, errNoSlot)
		}
		if last || !mayClear(request, err) {
			return plan, err
		}
		if last = !s.slots.awaitProgress(ctx, before); ctx.Err() != nil {
			return plan, err
		}
	}
}

func mayClear(request engine.Request, err error) bool {
	obstacles := obstaclesOf(err)
	return obstacles != nil && (request.Destroy || !slices.ContainsFunc(obstacles, func(step *engine.Step) bool { return step.Type != cloud.TypePublicIP }))
}

// obstaclesOf returns nil unless an apply went as far as it could, and so ended with a fresh look at the cloud.
func obstaclesOf(err error) []*engine.Step {
	if incomplete, ok := errors.AsType[*engine.IncompleteError](err); ok && incomplete.Cause == nil {
		return incomplete.Obstacles
	}
	return nil
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
	"github.com/berth/berth/internal/cloud/compute"
	"github.com/berth/berth/internal/engine/apply"
	"github.com/berth/berth/internal/engine/lease"
	"github.com/berth/berth/internal/engine/plan"
	"github.com/berth/berth/internal/engine/snapshot"
	"github.com/berth/berth/internal/pace"
)

// ErrDeclined says that Request.Confirm turned a plan down.
var ErrDeclined = errors.New("the plan was not confirmed")

// mostRounds ends a run in which something keeps undoing the writes.
const mostRounds = 20

// run is one call of Plan or Apply.
type run struct {
	*Engine
	request    Request
	desired    *plan.DesiredState
	history    *plan.History
	lookups    *snapshot.Lookups
	anyManager bool

	held *lease.Held
	// approved holds the IDs that the user has seen go. It is nil until the first confirmation.
	approved map[string]bool
	// settled is when the writes made before or by this run will all show.
	settled    time.Time
	observedAt time.Time
	// rounds counts those that wrote.
	rounds int
}

func (e *Engine) start(ctx context.Context, request Request) (*run, error) {
	desired, err := plan.NewDesiredState(plan.Request{
		Objects: request.Objects, Absent: request.Absent, Targets: request.Targets, Replace: request.Replace,
		Prune: request.Prune, Destroy: request.Destroy, Disown: request.Disown, IncludeRetained: request.IncludeRetained,
		TakeOver: request.TakeOver, DetachFrom: request.DetachFrom, AllowReplace: request.AllowReplace, AllowRestart: request.AllowRestart,
		Review: request.Review,
	}, func(objects *cloud.Objects) (*cloud.Expansion, error) { return e.expand(ctx, objects, request) })
	if err != nil {
		return nil, err
	}
	history := plan.NewHistory(nil, nil)
	if request.NoWait {
		history = plan.NewHistory(e.boots.recent())
	}
	return &run{
		Engine: e, request: request, desired: desired, history: history,
		lookups: snapshot.NewLookups(e.executor.Driver), settled: e.executor.Unsettled.SettledAt(),
	}, nil
}

// expand adds to the driver's resources what is the same on every cloud, and has the driver check them.
func (e *Engine) expand(ctx context.Context, objects *cloud.Objects, request Request) (*cloud.Expansion, error) {
	expansion, err := e.executor.Driver.Expand(objects)
	if err != nil {
		return nil, err
	}
	addressing.PreviewSubnets(objects, expansion)
	compute.Complete(objects, expansion)
	if request.Amend != nil {
		err = request.Amend(expansion)
	}
	if err == nil && request.Objects != nil && !request.Destroy {
		err = pace.Retry(ctx, func() error { return e.executor.Driver.Check(ctx, objects, expansion) })
	}
	return expansion, err
}

// observe reads the cloud and plans. Planning is pure, so it is repeated until it has no selector left to ask.
func (r *run) observe(ctx context.Context) (*Plan, error) {
	return r.observeBy(ctx, r.executor.Observer.Observe)
}

func (r *run) observeBy(ctx context.Context, read func(context.Context) error) (*Plan, error) {
	r.observedAt = time.Now()
	if err := read(ctx); err != nil {
		return nil, err
	}
	r.history.NoteObservation(r.executor.Observer.Current())
	// Much of what was asked before the writes no longer matters after them, such as a new server's image.
	r.lookups.Forget(r.rounds == 0)
	var planned *Plan
	for {
		if asked, err := r.lookups.Fetch(ctx); err != nil || planned != nil && !asked {
			return planned, err
		}
		planned = r.plan(r.lookups.WhenToAbandon())
	}
}

func (r *run) plan(abandon func(decided int) bool) *Plan {
	in := plan.Input{
		Desired: r.desired, Observed: r.executor.Observer.Snapshot(), Lookups: r.lookups, History: r.history,
		Traits: r.executor.Traits, Manager: r.Manager, Wording: r.Wording, Abandon: abandon,
	}
	if r.anyManager {
		for _, resource := range in.Observed.Ours() {
			if in.Observed.Marked(resource) && resource.Mark.Manager != "" {
				in.Manager = resource.Mark.Manager
			}
		}
	}
	planned := plan.Make(in)
	if planned == nil {
		return nil
	}
	return &Plan{Stack: r.Stack, Project: in.Traits.Project, Steps: planned.Steps, planned: planned, lookups: r.lookups}
}

// Apply brings the cloud to what the request says, and returns a plan made from
// a fresh observation after its last write. If that plan has not converged, the
// error is an *IncompleteError. The plan is nil only if the cloud was never read.
//
// When ctx ends, the writes in flight finish, and the lease is released. In a series, only
// the types that it wrote to are read afresh, and the lease is released a moment later.
func (e *Engine) Apply(ctx context.Context, request Request) (*Plan, error) {
	ctx = cloud.WithLastError(ctx)
	if request.NoWait {
		ctx = cloud.WithoutPauses(ctx)
	}
	r, err := e.start(ctx, request)
	if err != nil {
		return nil, err
	}
	planned, err := r.converge(ctx)
	if planned != nil && request.NoWait {
		e.boots.record(r.history, planned.planned)
	}
	if err == nil && request.Destroy && request.TakeOver && len(request.Targets) == 0 && r.lease != nil {
		err = r.lease.RemoveJournal(ctx)
	}
	r.linger()
	e.executor.Unsettled.Lag(e.executor.Observer.LagsUntil())
	if releaseErr := r.releaseLease(ctx); releaseErr != nil {
		if err == nil && request.NoWait && request.Destroy {
			// There may be no next run.
			return planned, &lease.HeldError{Stack: e.Stack, Cause: releaseErr}
		}
		r.waiting(fmt.Sprintf("the lease stays until the next run removes it: %v", releaseErr))
	}
	switch {
	case planned == nil:
	case err != nil && ctx.Err() != nil:
		err = &IncompleteError{Obstacles: planned.Obstacles(), Cause: cloud.WhyEnded(ctx)}
	case err == nil && (!planned.Converged() || !planned.SettlesAt.IsZero()):
		err = &IncompleteError{Obstacles: planned.Obstacles()}
	}
	return planned, err
}

// converge observes, plans and acts until a plan has nothing left that can be done.
func (r *run) converge(ctx context.Context) (*Plan, error) {
	var planned, worked *Plan
	var last *apply.Result
	for idle, refused := 0, ""; ; {
		next, err := r.observeForApply(ctx, worked)
		if err != nil {
			return planned, err
		}
		planned, worked = next, nil
		r.executor.ForgetFinished(planned.Steps)
		if err := planned.planned.CheckStack(); err != nil {
			return planned, err
		}
		if refusals := planned.Refusals(); r.request.AllOrNothing && r.rounds == 0 && len(refusals) > 0 {
			// While another run writes, one list can show a subnet whose network an earlier list lacks. So look twice.
			err := &IncompleteError{Obstacles: refusals}
			if err.Error() == refused || len(planned.planned.Ours()) == 0 {
				return planned, err
			}
			refused = err.Error()
			continue
		}
		if last != nil && (r.request.NoWait && last.Waited() || !last.Wrote) {
			last.Explain(planned.Steps)
			if r.request.NoWait && !last.Wrote {
				return planned, nil
			}
		}
		last = nil

		again, err := r.prepare(ctx, planned)
		switch {
		case errors.Is(err, errUnsettled):
			return planned.postponed(r.settled), nil
		case err != nil:
			return planned, err
		case again:
			continue
		case planned.Count(Planned) > 0:
			if r.rounds == mostRounds {
				return planned, fmt.Errorf("stack %s still differs after %d rounds of writes; something else keeps changing it", r.Stack, mostRounds)
			}
			if before := r.request.BeforeWriting; before != nil {
				if r.request.BeforeWriting, err = nil, before(planned); err != nil {
					return planned, err
				}
			}
			worked = planned
			if last, err = r.act(ctx, planned); err != nil {
				planned = r.plan(nil)
				if last.Explain(planned.Steps); errors.Is(err, errUnsettled) {
					return planned.postponed(r.settled), nil
				}
				return planned, err
			}
			continue
		}
		waits := slices.DeleteFunc(planned.Obstacles(), func(s *Step) bool { return s.Outcome != Waiting })
		if len(waits) == 0 || r.request.NoWait {
			return planned, nil
		}
		for _, step := range waits {
			r.emit(apply.EventOf(step))
		}
		idle, worked = idle+1, planned
		if err := pace.Sleep(ctx, pace.BackOff(idle+1)); err != nil {
			return planned, err
		}
	}
}

// act runs one round, and returns when its writes will show.
func (r *run) act(ctx context.Context, planned *Plan) (*apply.Result, error) {
	result := r.executor.Run(ctx, apply.Round{
		Plan: planned.planned, Lookups: r.lookups, History: r.history, Lease: r.held, NoWait: r.request.NoWait, Emit: r.emit,
	})
	if result.Removed {
		// What was refused may have been in the way of what has now gone.
		r.history.ForgetRefusals()
	}
	if result.Wrote {
		r.rounds++
	} else if r.request.NoWait {
		// A run that got nowhere is not worth coming back to when its refused writes have settled.
		return result, ctx.Err()
	} else if err := pace.Sleep(ctx, pace.BackOff(0)); err != nil {
		return result, err
	}
	r.settled = r.executor.Unsettled.SettledAt()
	return result, r.settle(ctx)
}

// errUnsettled ends a run that may not wait for the settle time.
var errUnsettled = errors.New("waiting for the cloud to show recent writes")

func (r *run) settle(ctx context.Context) error {
	if r.settled.After(time.Now()) && ctx.Err() == nil {
		if r.request.NoWait {
			return errUnsettled
		}
		r.waiting(errUnsettled.Error())
	}
	return pace.Sleep(ctx, time.Until(r.settled))
}

// prepare gets what a write needs: consent, the lease, and an observation that
// misses no earlier write. It reports whether the cloud must be observed again first.
func (r *run) prepare(ctx context.Context, planned *Plan) (again bool, err error) {
	writes := planned.Count(Planned) > 0
	if writes {
		if err := r.confirm(planned); err != nil {
			return false, err
		}
	}
	switch {
	case (writes || r.request.Destroy) && r.observedAt.Before(r.settled):
		return true, r.settle(ctx)
	case r.lease == nil || r.held != nil && (!writes || r.held.Check() == nil):
		return false, nil
	case !writes:
		if again, err = r.lease.Reap(ctx, r.request.Destroy, r.waiting); again {
			r.series.noteLease(nil)
		}
		return again, err
	}
	if err := r.releaseLease(ctx); err != nil {
		return false, err
	}
	r.held, err = r.lease.Acquire(ctx, r.waiting)
	r.series.noteLease(r.held)
	return true, err
}

func (r *run) confirm(planned *Plan) error {
	// Consent to a replacement that can be undone does not cover one that cannot.
	seenAs := func(resource *cloud.Resource) string {
		return fmt.Sprint(resource.ID, planned.planned.DeletesFirst(resource))
	}
	unseen := slices.DeleteFunc(planned.planned.Destructive(), func(resource *cloud.Resource) bool {
		// Somebody may rely on what has run or is attached, however new it is.
		reliedOn := resource.HasRun() || resource.Holder != "" || resource.Port != ""
		return r.approved[seenAs(resource)] || !r.history.Predates(resource) && !reliedOn
	})
	if r.request.Confirm == nil || r.approved != nil && len(unseen) == 0 {
		return nil
	}
	if yes, err := r.request.Confirm(planned); err != nil || !yes {
		return errors.Join(ErrDeclined, err)
	}
	if r.approved == nil {
		r.approved = map[string]bool{}
	}
	for _, resource := range unseen {
		r.approved[seenAs(resource)], r.approved[fmt.Sprint(resource.ID, false)] = true, true
	}
	return nil
}

func (r *run) releaseLease(ctx context.Context) error {
	if r.held == nil {
		return nil
	}
	held := r.held
	r.held = nil
	return r.lease.Release(context.WithoutCancel(ctx), held)
}

func (r *run) emit(event Event) {
	if r.request.Observe != nil {
		r.request.Observe(event)
	}
}

// waiting tells of a wait of the run as a whole.
func (r *run) waiting(message string) { r.emit(Event{Outcome: Waiting, Message: message}) }

package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
)

// ErrDeclined says that Request.Confirm turned a plan down.
var ErrDeclined = errors.New("the plan was not confirmed")

// mostPasses ends a run in which something keeps undoing the writes.
const mostPasses = 20

// run is one call of Plan or Apply.
type run struct {
	*Engine
	desired    *desired
	memory     *memory
	lookups    *lookups
	anyManager bool

	held *heldLease
	// approved holds the IDs that the user has seen go. It is nil until the first confirmation.
	approved map[string]bool
	// settled is when the writes made before or by this run will all show.
	settled    time.Time
	observedAt time.Time
	// passes counts those that wrote.
	passes int
}

func (e *Engine) start(ctx context.Context, request Request) (*run, error) {
	d, err := e.expand(request)
	if err != nil {
		return nil, err
	}
	if request.Objects != nil && !request.Destroy {
		if _, err := read(ctx, e, func() (any, error) { return nil, e.driver.Check(ctx, d.objects) }); err != nil {
			return nil, err
		}
	}
	return &run{Engine: e, desired: d, memory: newMemory(), lookups: newLookups(), settled: e.unsure.settledAt()}, nil
}

// observe reads the cloud and plans. Planning is pure, so it is repeated until it has no selector left to ask.
func (r *run) observe(ctx context.Context) (*planner, error) {
	r.observedAt = r.Clock.Now()
	if err := r.world.observe(ctx); err != nil {
		return nil, err
	}
	if r.memory.first == nil {
		r.memory.first = map[string]bool{}
		for _, resource := range r.world.ours() {
			r.memory.first[resource.ID] = true
		}
	}
	r.lookups.forgetAnswers()
	var planned *planner
	for {
		if asked, err := r.lookups.fetch(ctx, r.Engine); err != nil || planned != nil && !asked {
			return planned, err
		}
		planned = r.plan(r.lookups.whenToAbandon())
	}
}

func (r *run) plan(abandon func(decided int) bool) *planner {
	s := &scope{desired: r.desired, index: r.world.index, manager: r.Manager, advice: r.Advice, types: r.types, memory: r.memory}
	if r.anyManager {
		for _, resource := range s.ours() {
			if s.marked(resource) && resource.Mark.Manager != "" {
				s.manager, s.TakeOver = resource.Mark.Manager, true
			}
		}
	}
	return makePlan(s, r.lookups, abandon)
}

// Apply brings the cloud to what the request says, and returns a plan made from
// a fresh observation after its last write. If that plan has not converged, the
// error is an *IncompleteError. The plan is nil only if the cloud was never read.
//
// When ctx ends, the writes in flight finish, and the lease is released.
func (e *Engine) Apply(ctx context.Context, request Request) (*Plan, error) {
	r, err := e.start(ctx, request)
	if err != nil {
		return nil, err
	}
	planned, err := r.converge(ctx)
	if releaseErr := r.releaseLease(ctx); releaseErr != nil {
		r.desired.emit(Event{Outcome: Waiting, Message: fmt.Sprintf("the lease stays until the next run removes it: %v", releaseErr)})
	}
	if planned == nil {
		return nil, err
	}
	if err != nil && ctx.Err() != nil {
		return planned.Plan, &IncompleteError{Obstacles: planned.Obstacles(), Cause: context.Cause(ctx)}
	}
	if err == nil && !planned.Converged() {
		err = &IncompleteError{Obstacles: planned.Obstacles()}
	}
	return planned.Plan, err
}

// converge observes, plans and acts until a plan has nothing left that can be done.
func (r *run) converge(ctx context.Context) (*planner, error) {
	var planned *planner
	var last *pass
	for idle := 0; ; {
		next, err := r.observe(ctx)
		if err != nil {
			return planned, err
		}
		planned = next
		if err := planned.checkStack(); err != nil {
			return planned, err
		}
		if refusals := planned.refusals(); r.desired.AllOrNothing && r.passes == 0 && len(refusals) > 0 {
			return planned, &IncompleteError{Obstacles: refusals}
		}
		if last != nil && (r.desired.NoWait && last.waited() || !last.wrote.Load()) {
			last.explain(planned)
		}
		last = nil

		again, err := r.prepare(ctx, planned)
		switch {
		case err != nil:
			return planned, err
		case again:
			continue
		case planned.Count(Planned) > 0:
			if r.passes == mostPasses {
				return planned, fmt.Errorf("stack %s still differs after %d rounds of writes; something else keeps changing it", r.Stack, mostPasses)
			}
			if last, err = r.act(ctx, planned); err != nil {
				planned = r.plan(nil)
				last.explain(planned)
				return planned, err
			}
			continue
		}
		waits := slices.DeleteFunc(planned.Obstacles(), func(s *Step) bool { return s.Outcome != Waiting })
		if len(waits) == 0 || r.desired.NoWait {
			return planned, nil
		}
		for _, step := range waits {
			r.desired.emit(step.event())
		}
		idle++
		if err := r.sleep(ctx, r.backOff(idle+1)); err != nil {
			return planned, err
		}
	}
}

// act runs one pass, and returns when its writes will show.
func (r *run) act(ctx context.Context, planned *planner) (*pass, error) {
	p := newPass(ctx, r, planned)
	p.runAll()
	if p.removed.Load() {
		// What was refused may have been in the way of what has now gone.
		r.memory.forgetRefusals()
	}
	if p.wrote.Load() {
		r.passes++
	} else if err := r.sleep(ctx, r.backOff(0)); err != nil {
		return p, err
	}
	r.settled = r.unsure.settledAt()
	return p, r.settle(ctx)
}

func (r *run) settle(ctx context.Context) error {
	if r.settled.After(r.Clock.Now()) && ctx.Err() == nil {
		r.desired.emit(Event{Outcome: Waiting, Message: "waiting for the cloud to show recent writes"})
	}
	return r.sleepUntil(ctx, r.settled)
}

// prepare gets what a write needs: consent, the lease, and an observation that
// misses no earlier write. It reports whether the cloud must be observed again first.
func (r *run) prepare(ctx context.Context, planned *planner) (again bool, err error) {
	writes := planned.Count(Planned) > 0
	if writes {
		if err := r.confirm(planned); err != nil {
			return false, err
		}
	}
	switch {
	case (writes || r.desired.Destroy) && r.observedAt.Before(r.settled):
		return true, r.settle(ctx)
	case r.lease == nil || r.held != nil && (!writes || r.held.check() == nil):
		return false, nil
	case !writes:
		return r.lease.reap(ctx, r.desired.Request)
	}
	if err := r.releaseLease(ctx); err != nil {
		return false, err
	}
	r.held, err = r.lease.acquire(ctx, r.desired.Request)
	return true, err
}

func (r *run) confirm(planned *planner) error {
	unseen := slices.DeleteFunc(planned.destructive(), func(id string) bool {
		resource := r.world.ByID(id)
		return r.approved[id] || resource == nil || !r.memory.predates(resource) && !mayBeReliedOn(resource)
	})
	if r.desired.Confirm == nil || r.approved != nil && len(unseen) == 0 {
		return nil
	}
	if yes, err := r.desired.Confirm(planned.Plan); err != nil || !yes {
		return errors.Join(ErrDeclined, err)
	}
	if r.approved == nil {
		r.approved = map[string]bool{}
	}
	for _, id := range unseen {
		r.approved[id] = true
	}
	return nil
}

// mayBeReliedOn reports whether somebody may depend on a resource, however new it is.
func mayBeReliedOn(resource *cloud.Resource) bool {
	return resource.Type == cloud.TypeServer && !resource.NeverServed || resource.Holder != "" || resource.Port != ""
}

func (r *run) releaseLease(ctx context.Context) error {
	if r.held == nil {
		return nil
	}
	held := r.held
	r.held = nil
	return r.lease.release(context.WithoutCancel(ctx), held)
}

// Package apply carries out a plan. It knows retries, unknown outcomes and the order of writes, and no kind of resource.
// For each next operation it asks the plan's rules again, with what the cloud shows by then.
package apply

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/lease"
	"github.com/berth/berth/internal/engine/plan"
	"github.com/berth/berth/internal/engine/snapshot"
	"github.com/berth/berth/internal/pace"
)

// Executor carries out the plans of one stack. Its rounds may run side by side.
type Executor struct {
	Driver     cloud.Driver
	Traits     cloud.Traits
	Observer   *snapshot.Observer
	Workers    *pace.Workers
	Unsettled  *pace.Unsettled
	SettleTime time.Duration

	locks     pace.NamedLocks
	batches   batches
	suspended suspended
}

// Round is one plan to carry out.
type Round struct {
	Plan    *plan.Plan
	Lookups *snapshot.Lookups
	History *plan.History
	// Lease is nil where writes need none.
	Lease *lease.Held
	// NoWait ends a step where it would sleep. A later round goes on with it.
	NoWait bool
	// Emit is told of progress. It is called concurrently.
	Emit func(Event)
}

// Run returns when every step is done, or can get no further from this plan.
func (e *Executor) Run(ctx context.Context, options Round) *Result {
	r := &round{
		Executor: e, Round: options, ctx: ctx, scope: options.Plan.On(e.Observer.Current()), needed: options.Plan.Needed(),
		resources: map[cloud.Key]*task{}, removals: map[*plan.Leftover]*task{},
		after: map[cloud.Key][]*task{}, back: map[*cloud.Roll]int{}, wasReady: map[cloud.Key]string{}, gathering: map[string][]*queuedCreation{},
		reserved: options.Plan.Reserved(), drained: map[cloud.Key]bool{}, stopped: map[*cloud.Roll]*plan.Step{},
	}
	r.runAll()
	return &Result{Wrote: r.wrote.Load(), Removed: r.removed.Load(), unfinished: r.unfinished(), cancelled: ctx.Err() != nil}
}

// Result is how a round ended.
type Result struct {
	// Wrote and Removed say whether any write, and any removal, succeeded.
	Wrote, Removed bool

	unfinished []*plan.Step
	cancelled  bool
}

// Waited reports whether a step had to wait for a reason of its own.
func (r *Result) Waited() bool {
	return slices.ContainsFunc(r.unfinished, func(s *plan.Step) bool { return s.Outcome == plan.Waiting && !s.HeldUp })
}

// Explain gives a later plan's steps the reasons for which this round did not get to them.
func (r *Result) Explain(later plan.Steps) {
	unfinished := map[string]*plan.Step{}
	for _, step := range r.unfinished {
		unfinished[step.Subject()] = step
	}
	for _, step := range later {
		if earlier := unfinished[step.Subject()]; earlier != nil && step.Outcome == plan.Planned {
			step.Outcome, step.Message, step.HeldUp, step.Wait = earlier.Outcome, earlier.Message, earlier.HeldUp, earlier.Wait
		}
	}
	if len(later.Obstacles()) == 0 && !r.cancelled {
		// The steps held each other up, which another look may undo.
		for _, step := range later {
			step.HeldUp = false
		}
	}
}

// Event is progress on one resource or, without a key and type, on the run as a whole.
type Event struct {
	Key    cloud.Key
	Type   cloud.Type
	ID     string
	Action plan.Action
	// Outcome is Planned when the action starts.
	Outcome plan.Outcome
	Message string
	Wait    plan.Wait
}

// EventOf tells how a step stands.
func EventOf(s *plan.Step) Event {
	return Event{Key: s.Key, Type: s.Type, ID: s.ID, Action: s.Action, Outcome: s.Outcome, Message: s.Message, Wait: s.Wait}
}

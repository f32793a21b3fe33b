package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/plan"
	"github.com/berth/berth/internal/engine/snapshot"
)

// Plan is what an apply would do, or after an apply what is left to do.
type Plan struct {
	Stack      string        `json:"stack"`
	Project    cloud.Project `json:"-"`
	plan.Steps `json:"steps"`
	// SettlesAt is set when a run that may not wait ended before the cloud had to show all recent writes.
	// Nothing is written before then, and only a run after it can tell that nothing is left.
	SettlesAt time.Time `json:"-"`

	planned *plan.Plan
	lookups *snapshot.Lookups
}

// Plan observes the cloud and returns what Apply would do. It writes nothing.
func (e *Engine) Plan(ctx context.Context, request Request) (*Plan, error) {
	return e.planOnce(ctx, request, false)
}

// Status is Plan for a reader, whoever manages the stack.
func (e *Engine) Status(ctx context.Context, objects *cloud.Objects) (*Plan, error) {
	return e.planOnce(ctx, Request{Objects: objects, TakeOver: true}, true)
}

func (e *Engine) planOnce(ctx context.Context, request Request, anyManager bool) (*Plan, error) {
	r, err := e.start(ctx, request)
	if err != nil {
		return nil, err
	}
	r.anyManager = anyManager
	p, err := r.observe(ctx)
	if err != nil {
		return nil, err
	}
	return p, p.planned.CheckStack()
}

// postponed turns what is left to write into a wait for the settle time.
func (p *Plan) postponed(until time.Time) *Plan {
	p.SettlesAt = until
	for _, step := range p.Steps {
		if step.Outcome == Planned {
			step.Outcome, step.Message, step.Wait = Waiting, errUnsettled.Error(), Wait{Until: until}
		}
	}
	return p
}

// NameOf returns the cloud's name for a resource that the plan has seen, or "".
func (p *Plan) NameOf(id string) string {
	return cloud.OrZero(cmp.Or(p.planned.ByID(id), p.lookups.ByID(id))).Name
}

// Details returns what the steps were worked out from.
func (p *Plan) Details() *plan.Plan { return p.planned }

// IncompleteError says that an apply ended short of its request.
type IncompleteError struct {
	// Obstacles are the steps that stood in the way.
	Obstacles []*Step
	// Cause is set when the run was cut short, as by its deadline.
	Cause error
}

func (e *IncompleteError) Unwrap() error { return e.Cause }

func (e *IncompleteError) Error() string {
	var lines []string
	if e.Cause != nil {
		lines = append(lines, fmt.Sprintf("stopped before the end, and safe to run again: %v", e.Cause))
	}
	for _, step := range e.Obstacles {
		lines = append(lines, step.Subject()+": "+step.Message)
	}
	return strings.Join(lines, "\n")
}

package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// Action is what is to happen to a resource.
type Action string

// The actions.
const (
	None    Action = "none"
	Create  Action = "create"
	Adopt   Action = "adopt"
	Claim   Action = "claim"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	// Release gives back what was borrowed.
	Release Action = "release"
	// Disown takes the mark off, and leaves the resource as it is.
	Disown Action = "disown"
	// Retain keeps what would otherwise go.
	Retain Action = "retain"
	// Orphan is for what has left the objects, and stays until a prune.
	Orphan Action = "orphan"
)

// Outcome is how a step stands.
type Outcome string

// The outcomes.
const (
	// Done: there is nothing to do.
	Done Outcome = "done"
	// Planned: there is something to write.
	Planned Outcome = "planned"
	// Waiting: it needs the cloud, another step or somebody else to get further first.
	Waiting Outcome = "waiting"
	// Blocked: the user has to act.
	Blocked Outcome = "blocked"
)

// Step is the plan for one resource.
type Step struct {
	// Key is empty when the resource's mark holds only a digest.
	Key  cloud.Key  `json:"key,omitempty"`
	Type cloud.Type `json:"type"`
	ID   string     `json:"id,omitempty"`
	// Name is the resource's name in the cloud.
	Name    string  `json:"name,omitempty"`
	Action  Action  `json:"action"`
	Outcome Outcome `json:"outcome"`
	// Why is the reason for the action.
	Why string `json:"why,omitempty"`
	// Message says what it waits for or what blocks it.
	Message string `json:"message,omitempty"`
	// HeldUp is set when it waits only for another step that is waiting or blocked.
	HeldUp   bool        `json:"heldUp,omitempty"`
	Changes  []Change    `json:"changes,omitempty"`
	Warnings []string    `json:"warnings,omitempty"`
	Needs    []cloud.Key `json:"needs,omitempty"`

	// resource is what exists or will be taken, and nil when one is to be made.
	resource *cloud.Resource
	// refused is set when the manifest is at fault.
	refused bool
	// underWay is set when the wait is for a change that the cloud has begun.
	underWay bool
}

// Change is one field that differs.
type Change struct {
	Field     string          `json:"field"`
	Old       string          `json:"old"`
	New       string          `json:"new"`
	Behaviour cloud.Behaviour `json:"behaviour"`
}

// Subject names the step's resource in a message.
func (s *Step) Subject() string {
	return cmp.Or(string(s.Key), strings.TrimSpace(string(s.Type)+" "+cmp.Or(s.Name, s.ID)))
}

// proceeds reports whether what depends on the step can go ahead.
func (s *Step) proceeds() bool { return s.Outcome == Done || s.Outcome == Planned || s.underWay }

// Plan is what an apply would do, or after an apply what is left to do.
type Plan struct {
	Stack string `json:"stack"`
	// Steps has one entry for each resource, in key order, those with nothing to do included.
	Steps []*Step `json:"steps"`

	planner *planner
}

// NameOf returns the cloud's name for a resource that the plan has seen, or "".
func (p *Plan) NameOf(id string) string {
	if r := cmp.Or(p.planner.ByID(id), p.planner.lookups.byID(id)); r != nil {
		return r.Name
	}
	return ""
}

// Objects returns the Stack and its objects with their status. Without objects
// in the request, it returns those that the marks tell of, with empty specs.
func (p *Plan) Objects() []v1alpha1.Object { return p.planner.report() }

// Count returns the number of steps with that outcome.
func (p *Plan) Count(outcome Outcome) int {
	count := 0
	for _, step := range p.Steps {
		if step.Outcome == outcome {
			count++
		}
	}
	return count
}

// Converged reports whether there is nothing to do or wait for.
func (p *Plan) Converged() bool { return p.Count(Done) == len(p.Steps) }

// Obstacles returns the steps that wait or are blocked for a reason of their own.
func (p *Plan) Obstacles() []*Step {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s *Step) bool {
		return s.HeldUp || s.Outcome != Waiting && s.Outcome != Blocked
	})
}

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

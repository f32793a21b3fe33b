package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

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

	// Part is set when the step is about a part of its resource, such as a group's rules.
	Part string `json:"-"`
	// Rule is the rule that blocks it, or that the manifest breaks.
	Rule Rule `json:"-"`
	// Codes name what some of its messages and warnings say, for a front end that acts on that.
	Codes []cloud.Code `json:"-"`
	// Wait is set when it waits for the cloud or for time to pass.
	Wait Wait `json:"-"`

	// resource is what exists or will be taken, and nil when one is to be made.
	resource *cloud.Resource
	// refused is set when the manifest is at fault.
	refused bool
}

// Wait says what a step waits for. Its zero value is for any other reason, which the message gives.
type Wait struct {
	// ID is that of a resource that the cloud has begun to change. Going says that it is being deleted.
	ID    string
	Going bool
	// To is set when it is to do something else than come up or go.
	To string
	// Until is set when there is no point in looking again sooner.
	Until time.Time
}

// Verb says what the resource with the ID is to do.
func (w Wait) Verb() string {
	if w.Going {
		return "go"
	}
	return cmp.Or(w.To, "come up")
}

// Change is one field that differs.
type Change struct {
	Field     string          `json:"field"`
	Old       cloud.Value     `json:"old"`
	New       cloud.Value     `json:"new"`
	Behaviour cloud.Behaviour `json:"behaviour"`
}

// Subject names the step's resource in a message.
func (s *Step) Subject() string {
	return cmp.Or(string(s.Key), strings.TrimSpace(string(s.Type)+" "+cmp.Or(s.Name, s.ID)))
}

// proceeds reports whether what depends on the step can go ahead.
func (s *Step) proceeds() bool { return s.Outcome == Done || s.Outcome == Planned || s.Wait.ID != "" }

// Refused reports whether the manifest is at fault.
func (s *Step) Refused() bool { return s.refused }

// Steps has one entry for each resource, in key order, those with nothing to do included.
type Steps []*Step

// Count returns the number of steps with that outcome.
func (steps Steps) Count(outcome Outcome) int {
	count := 0
	for _, step := range steps {
		if step.Outcome == outcome {
			count++
		}
	}
	return count
}

// Converged reports whether there is nothing to do or wait for.
func (steps Steps) Converged() bool { return steps.Count(Done) == len(steps) }

// Obstacles returns the steps that wait or are blocked for a reason of their own.
func (steps Steps) Obstacles() []*Step {
	return slices.DeleteFunc(slices.Clone(steps), func(s *Step) bool {
		return s.HeldUp || s.Outcome != Waiting && s.Outcome != Blocked
	})
}

// Refusals returns the steps that the manifest is at fault for.
func (steps Steps) Refusals() []*Step {
	return slices.DeleteFunc(slices.Clone(steps), func(s *Step) bool { return !s.refused })
}

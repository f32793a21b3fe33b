package engine

import (
	"github.com/berth/berth/internal/engine/apply"
	"github.com/berth/berth/internal/engine/lease"
	"github.com/berth/berth/internal/engine/plan"
)

// The types that front ends meet, so that they import this package alone.
type (
	Step         = plan.Step
	Change       = plan.Change
	Wait         = plan.Wait
	Review       = plan.Review
	Action       = plan.Action
	Outcome      = plan.Outcome
	ManagerError = plan.ManagerError
	Event        = apply.Event
	LeaseError   = lease.HeldError
)

// The actions and outcomes of a step.
const (
	None    = plan.None
	Create  = plan.Create
	Adopt   = plan.Adopt
	Claim   = plan.Claim
	Update  = plan.Update
	Replace = plan.Replace
	Delete  = plan.Delete
	Release = plan.Release
	Disown  = plan.Disown
	Retain  = plan.Retain
	Orphan  = plan.Orphan

	Done    = plan.Done
	Planned = plan.Planned
	Waiting = plan.Waiting
	Blocked = plan.Blocked
)

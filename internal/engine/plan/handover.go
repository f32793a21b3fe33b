package plan

import (
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// StandbyOf returns the server that is kept until the desired one is up, or nil.
func (s *Scope) StandbyOf(desired *cloud.Desired) *cloud.Resource {
	for _, r := range s.MarkedAs(desired.Key.Digest()) {
		if r.Standby != nil && s.desiredFor(r, *r.Mark) == desired {
			return r
		}
	}
	return nil
}

// decideHandover goes on with a replacement whose old server stands by, or undoes it. It decides from the cloud
// alone, so a run that was killed at any point is resumed. Successor is nil until there is one.
func (s *Scope) decideHandover(d *Decision, desired *cloud.Desired, old, successor *cloud.Resource, p Progress) {
	d.about(old)
	d.Action, d.Handover, d.resource = Replace, true, successor
	switch {
	case old.State == cloud.Deleting:
		d.await(old)
	case successor != nil:
		s.decideSuccessor(d, desired, successor, p)
	case !s.goesOn(d, desired, old, p):
		*d = Decision{Step: Step{Key: d.Key, Type: d.Type, Needs: d.Needs}, Handover: true}
		s.decideRestore(d, old)
	default:
		s.decideStandBy(d, old)
	}
}

// stillCalledFor says why the spec calls for replacing a server, if it does.
func (s *Scope) stillCalledFor(desired *cloud.Desired, server *cloud.Resource, p Progress) string {
	trial := &Decision{}
	s.evaluate(trial, desired, server, p)
	return s.whyReplace(trial, desired, server, trial.compare(server, false)[cloud.Replace])
}

// goesOn works out the successor, and reports whether it is still wanted, allowed and possible.
func (s *Scope) goesOn(d *Decision, desired *cloud.Desired, old *cloud.Resource, p Progress) bool {
	d.Why = s.stillCalledFor(desired, old, p)
	return d.Why != "" && s.consents(desired) && s.evaluateSuccessor(d, desired, p) && s.history.failure(d) == ""
}

// decideSuccessor needs no consent: the old server stands by only because that was given.
func (s *Scope) decideSuccessor(d *Decision, desired *cloud.Desired, successor *cloud.Resource, p Progress) {
	old := d.Target
	switch {
	case successor.State == cloud.Ready:
		d.plan(Replace, OpRetire, "its successor is up%s", diskFate(old.KeepsDisk))
	case successor.State == cloud.Failed && successor.HasRun():
		d.Block(RuleRollback, "its successor, %s, has run and is in state %s; repair that, or delete it to get %s back", successor.Ref(), successor.Status, old.Ref())
	case successor.State == cloud.Failed:
		d.Fails = s.evaluateSuccessor(d, desired, p)
		d.about(successor)
		d.plan(Replace, OpRetire, "its successor failed before it ever came up")
		d.resource = nil
	case successor.State == cloud.Pending && !successor.HasRun() && s.stillCalledFor(desired, successor, p) != "":
		d.about(successor)
		d.plan(Replace, OpRetire, "its successor is not up yet, and the spec has changed")
		d.resource = nil
	default:
		d.ID = successor.ID
		d.await(successor)
	}
}

// decideStandBy stops the old server, frees what its successor needs, and creates that.
func (s *Scope) decideStandBy(d *Decision, old *cloud.Resource) {
	held := s.HeldBy(old.ID)
	unrecorded := slices.ContainsFunc(held, func(port *cloud.Resource) bool { return !slices.Contains(old.Standby.Ports, port.ID) })
	switch d.Undoable = true; {
	case old.State == cloud.Pending:
		d.await(old)
	case old.Down && !unrecorded && len(held) > 0:
		d.plan(Replace, OpDetach, "%s", d.Why).Other = held[0]
	case !old.Down || unrecorded || !old.Standby.Bare:
		d.plan(Replace, OpStandBy, "%s", d.Why)
	default:
		s.planCreate(d, Replace, d.Why)
	}
}

// decideRestore gives the old server its ports, but for those that are gone or somebody else's by now, and starts it.
func (s *Scope) decideRestore(d *Decision, old *cloud.Resource) {
	const why = "its replacement is being undone"
	d.about(old)
	if d.Action = Update; old.State == cloud.Pending {
		d.await(old)
		return
	}
	for _, id := range old.Standby.Ports {
		port := s.ByID(id)
		if port == nil || s.going(id) != nil || !s.Owns(port) && len(port.Claims) > 0 {
			continue
		}
		switch holder := s.ByID(port.Holder); {
		case port.Holder == "":
			d.plan(Update, OpAttach, why).Other = port
		case holder == nil:
			d.plan(Update, OpUnbind, why).Other = port
		default:
			continue
		}
		// A port that the cloud will not attach must not keep the server from starting.
		if s.history.refusal(d) == "" {
			return
		}
	}
	d.plan(Update, OpRestore, why).Other = nil
}

package plan

import (
	"slices"
	"strconv"

	"github.com/berth/berth/internal/cloud"
)

// StandbyOf returns the server that is kept until the desired one is up, or nil.
func (s *Scope) StandbyOf(desired *cloud.Desired) *cloud.Resource {
	for _, r := range s.linkedTo(desired, s.MarkedAs) {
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
	switch asItIs := s.trial(desired, old, p); {
	case old.State == cloud.Deleting:
		d.await(old)
	case desired.KeepsDisk && len(asItIs.First()) > 0 && old.State == cloud.Ready:
		d.Changed, d.Changes = asItIs.First(), asItIs.Changes
		d.plan(Replace, OpUpdate, "its disk is to be retained")
	case successor != nil:
		s.decideSuccessor(d, desired, successor, p)
	case !s.goesOn(d, desired, asItIs.Why, p):
		*d = Decision{Step: Step{Key: d.Key, Type: d.Type, Needs: d.Needs}}
		s.decideRestore(d, old)
	default:
		s.decideStandBy(d, old)
	}
}

// trial compares a server with the spec, whatever else stands in the way. Its Why says why that calls for a replacement, if it does.
func (s *Scope) trial(desired *cloud.Desired, server *cloud.Resource, p Progress) *Decision {
	d := &Decision{}
	s.evaluate(d, desired, server, p)
	d.Why = s.whyReplace(d, desired, server, d.compare(server, false)[cloud.Replace])
	return d
}

// goesOn works out the successor, and reports whether it is still wanted, allowed and possible.
func (s *Scope) goesOn(d *Decision, desired *cloud.Desired, why string, p Progress) bool {
	d.Why = why
	return why != "" && s.consents(desired) && s.evaluateSuccessor(d, desired, p) && s.history.failure(d) == ""
}

// unwanted reports whether the spec has gone back on a successor, to what the old server is.
func (s *Scope) unwanted(desired *cloud.Desired, old, successor *cloud.Resource, p Progress) bool {
	generation, _ := strconv.ParseInt(successor.Mark.Notes[noteGeneration], 10, 64)
	taken := generation > cloud.OrZero(desired.Generation) && successor.Mark.Notes[noteGeneration] != old.Mark.Notes[noteGeneration]
	return (taken || s.trial(desired, successor, p).Why != "") && s.trial(desired, old, p).Why == ""
}

// decideSuccessor needs no consent to finish what the spec still calls for: the old server stands by only because that was given.
func (s *Scope) decideSuccessor(d *Decision, desired *cloud.Desired, successor *cloud.Resource, p Progress) {
	old := d.Target
	retire := func(why string) {
		d.about(successor)
		s.planRetire(d, desired, why, p)
		d.resource = nil
	}
	switch unwanted := s.unwanted(desired, old, successor, p); {
	case successor.State == cloud.Failed && !successor.HasRun():
		next := &Decision{Target: old}
		d.Fails = s.evaluateSuccessor(next, desired, p)
		d.attempt = next.attempt
		retire("its successor failed before it ever came up")
	case successor.State == cloud.Pending && !successor.HasRun() && (unwanted || s.trial(desired, successor, p).Why != ""):
		retire("its successor is not up yet, and the spec has changed")
	case successor.State == cloud.Pending || successor.State == cloud.Deleting:
		d.ID = successor.ID
		d.await(successor)
	case unwanted && s.consents(desired):
		retire("the spec has gone back to the old server" + diskFate(successor.KeepsDisk))
	case unwanted:
		d.Block(RuleConsent, "the spec has gone back to %s, and its successor has run; delete %s, or allow that%s",
			old.Ref(), successor.Ref(), s.with(cloud.AllowReplacement, string(desired.Key)))
	case successor.State == cloud.Failed:
		d.Block(RuleRollback, "its successor, %s, has run and is in state %s; repair that, or delete it to get %s back", successor.Ref(), successor.Status, old.Ref())
	case desired.NeverReplace:
		d.Block(RuleConsent, "%s stands by for %s, and its replacePolicy is Never; change that, or delete the one that you do not need", old.Ref(), successor.Ref())
	default:
		s.planRetire(d, desired, "its successor is up"+diskFate(old.KeepsDisk), p)
	}
}

// planRetire deletes one of a replacement's two servers, once all that was attached to it by hand is noted for the other.
func (s *Scope) planRetire(d *Decision, desired *cloud.Desired, why string, p Progress) {
	d.plan(Replace, OpRetire, "%s", why)
	if !d.Target.HasRun() {
		return
	}
	// The other server exists, so it does not matter if the spec could no longer boot one, as when its image has gone.
	other := &Decision{Target: d.Target}
	s.evaluateSuccessor(other, desired, p)
	if s.warnOfMoves(d, other.Spec, "the server that stays"); s.hasUnnotedMoves(other.Spec) {
		d.Op, d.Spec = OpNoteMoves, other.Spec
	}
}

// hasUnnotedMoves reports whether something was attached by hand after the replacement began.
func (s *Scope) hasUnnotedMoves(spec cloud.Spec) bool {
	if len(spec.Moves) == 0 || s.traits.Mover == nil {
		return false
	}
	return len(cloud.Without(spec.Moves, cloud.OrZero(s.ByID(spec.Holds[0])).Moves)) > 0
}

// decideStandBy stops the old server, frees what its successor needs, and creates that.
func (s *Scope) decideStandBy(d *Decision, old *cloud.Resource) {
	held := s.HeldBy(old.ID)
	unrecorded := slices.ContainsFunc(held, func(port *cloud.Resource) bool { return !slices.Contains(old.Standby.Ports, port.ID) })
	switch d.Undoable = true; {
	case old.State == cloud.Pending:
		d.await(old)
	case s.hasUnnotedMoves(d.Spec):
		d.plan(Replace, OpNoteMoves, "%s", d.Why)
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
	if d.Action, d.Handover = Update, true; old.State == cloud.Pending {
		d.await(old)
		return
	}
	for _, id := range old.Standby.Ports {
		port := s.ByID(id)
		if port == nil || !s.Owns(port) && len(port.Claims) > 0 {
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
	// Nor must a volume. The record then stays, so that the next run tries again.
	if d.plan(Update, OpRestore, why).Other = nil; s.history.refusal(d) != "" && old.Down && old.Standby.Ran {
		d.Op = OpStart
	}
}

// decideAbandoned is for a server that stands by and is to be left as it is, which must not be stopped and without its ports.
func (s *Scope) decideAbandoned(d *Decision, old *cloud.Resource) {
	if len(s.MarkedAs(old.Mark.Digest)) > 1 {
		d.Block(RuleRollback, "%s stands by for its successor; finish that by applying its manifest, or delete one of the two", old.Ref())
		return
	}
	s.decideRestore(d, old)
}

// standbyFor returns the ID of the server that must get a port back if its successor fails, or "".
func (s *Scope) standbyFor(port string) string {
	for _, server := range s.StandingBy() {
		if slices.Contains(server.Standby.Ports, port) {
			return server.ID
		}
	}
	return ""
}

package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// decideDisturbance deals with the changes that replace or restart a resource, and reports whether that ends the decision.
func (s *Scope) decideDisturbance(d *Decision, desired *cloud.Desired, live *cloud.Resource, differing map[cloud.Behaviour][]string, p Progress) bool {
	why := s.whyReplace(d, desired, live, differing[cloud.Replace])
	first := d.First()
	restarts := slices.ContainsFunc(d.Changed, func(f cloud.Field) bool { return f.Change == cloud.Restart || f.Impossible != "" })
	switch {
	case why == "" && !restarts:
		return false
	case live.HasRun() && !s.targeted(desired.Key.Object()) && !s.names(s.Replace, desired.Key):
		// A target needs only its addresses, which it has as it is.
		d.Warnings, d.Changes, d.Changed = append(d.Warnings, "it differs from the spec, and stays as it is because it is no target"), nil, nil
		if live.State == cloud.Pending {
			d.await(live)
		}
	case why != "":
		s.decideReplace(d, desired, live, why, p)
	default:
		s.decideRestart(d, desired, live, p)
	}
	// What keeps a disk must not wait for a change that may never be allowed.
	if len(first) > 0 && live.State == cloud.Ready && !d.refused && d.Op == OpNone && !d.HeldUp {
		if d.Message != "" {
			d.Warnings = append(d.Warnings, "the rest is blocked: "+d.Message)
		}
		d.Changed, d.Message, d.Rule, d.resource = first, "", "", live
		s.decideUpdate(d, live)
	}
	return true
}

// whyReplace says why a live resource has to be made anew, if it has to.
func (s *Scope) whyReplace(d *Decision, desired *cloud.Desired, live *cloud.Resource, fields []string) string {
	if desired.Generation != nil {
		stored, _ := strconv.ParseInt(d.Mark.Notes[noteGeneration], 10, 64)
		if *desired.Generation > stored {
			fields = append(fields, noteGeneration)
			d.Changes = append(d.Changes, newChange(noteGeneration, stored, *desired.Generation, cloud.Replace))
		}
	}
	switch {
	case live.State == cloud.Failed && live.NeverServed:
		return "it failed before it ever came up"
	case len(fields) > 0:
		return strings.Join(fields, " and ") + " cannot change in place"
	case desired.Type.Traits().HoldsData && s.names(s.Replace, desired.Key) && s.history.askedFor(live, s.digestsOf(desired)) && s.review.meant(desired.Key, live):
		return "it was asked for"
	}
	return ""
}

func (s *Scope) consents(desired *cloud.Desired) bool {
	allowed := s.AllowReplace != nil && s.AllowReplace(desired.Key) && s.targeted(desired.Key.Object())
	return !desired.NeverReplace && (allowed || s.names(s.Replace, desired.Key))
}

// mayDisturb blocks the decision unless the server may be taken out of service. What names that, as in "replaced".
func (s *Scope) mayDisturb(d *Decision, desired *cloud.Desired, consented bool, what string, p Progress) bool {
	d.disturbs = true
	switch {
	case desired.NeverReplace:
		d.Block(RuleConsent, "%s, so the server has to be %s, and its replacePolicy is Never; change that, or change it back", d.Why, what)
	case !consented:
		d.Codes = append(d.Codes, cloud.AllowReplacement)
		d.Block(RuleConsent, "%s, so the server has to be %s; allow that%s", d.Why, what, s.with(cloud.AllowReplacement, string(desired.Key)))
	default:
		return s.checkLock(d, d.Target, p)
	}
	return false
}

// decideRestart makes a change that keeps the disk, and restarts the server.
func (s *Scope) decideRestart(d *Decision, desired *cloud.Desired, live *cloud.Resource, p Progress) {
	d.Action, d.disturbs = Update, true
	if i := slices.IndexFunc(d.Changed, func(f cloud.Field) bool { return f.Impossible != "" }); i >= 0 {
		d.Block(RuleKeepDisk, "%s cannot change in place, as %s; %s", d.Changed[i].Name, d.Changed[i].Impossible, s.orReplace(desired))
		return
	}
	d.Changed = slices.DeleteFunc(d.Changed, func(f cloud.Field) bool { return f.Change != cloud.Restart })
	d.Why = strings.Join(cloud.Each(d.Changed, func(f cloud.Field) string { return f.Name }), " and ") + " changes"
	d.attempt = specFingerprint(cloud.Spec{Fields: d.Changed})
	switch {
	case live.State == cloud.Pending:
		d.await(live)
	case live.State == cloud.Failed:
		d.Block(RuleConsent, "%s is in state %s%s", live.Ref(), live.Status, s.failureAdvice(live))
	case !s.mayDisturb(d, desired, s.AllowRestart || s.consents(desired), "restarted", p):
	case s.history.failure(d) != "":
		d.Block(RuleKeepDisk, "%s; %s", s.history.failure(d), s.orReplace(desired))
	default:
		d.plan(Update, OpRestart, "%s, which restarts it and keeps its disk", d.Why)
	}
}

func (s *Scope) orReplace(desired *cloud.Desired) string {
	return "change it back, or give up its disk and replace the server" + s.with(cloud.ForceReplacement, string(desired.Key))
}

// decideReplace works out the successor before anything is deleted.
func (s *Scope) decideReplace(d *Decision, desired *cloud.Desired, live *cloud.Resource, why string, p Progress) {
	d.Action, d.Why = Replace, why
	current := d.Mark
	if !s.evaluateSuccessor(d, desired, p) {
		return
	}
	neverCameUp := live.State == cloud.Failed && live.NeverServed
	switch loss := s.lossWith(live, current); {
	case neverCameUp && s.history.madeFrom(desired.Key, d.Spec):
		d.Block(RuleBootOnce, "%s failed to come up: %s. %s", live.Ref(), live.Fault, s.wording.Of(cloud.Diagnostic{Code: cloud.TryAgain}))
	case desired.Type.Traits().HoldsData && !neverCameUp && !s.mayDisturb(d, desired, s.consents(desired), "replaced", p):
	case s.history.failure(d) != "":
		d.Block(RuleRollback, "%s is back as it was, because its replacement failed: %s. %s",
			live.Ref(), s.history.failure(d), s.wording.Of(cloud.Diagnostic{Code: cloud.ReplaceAgain}))
	case len(loss) > 0:
		d.Block(RuleAdoptedLoss, "%s", s.lossAdvice(loss))
	case desired.Adopt != nil && !s.acceptsLoss(desired) && isAdopted(desired, live):
		d.Block(RuleAdoptedLoss, "%s, and its successor cannot be the one that adopt names; remove adopt, or apply it%s", why, s.with(cloud.AcceptLoss, ""))
	case live.State == cloud.Pending && (!desired.Type.Traits().DeletableWhilePending || live.HasRun() && s.traits.Keeper != nil):
		d.await(live)
	default:
		d.plan(Replace, OpReplace, "%s", why)
		if d.resource = nil; live.HasRun() {
			s.chooseOrder(d, desired, live)
		}
	}
}

// evaluateSuccessor works out the spec of what is to follow the decision's target, with all that moves to it.
func (s *Scope) evaluateSuccessor(d *Decision, desired *cloud.Desired, p Progress) bool {
	_, ok := s.evaluate(d, desired, nil, p)
	d.attempt = specFingerprint(d.Spec) + d.Mark.Notes[noteGeneration]
	if d.Target.HasRun() {
		d.Spec.Moves = append(d.Spec.Moves, cloud.Each(s.portsToMove(d.Target, d.Spec), (*cloud.Resource).Ref)...)
	}
	return ok
}

// chooseOrder keeps a server until its successor is up wherever that can be, and says what the replacement costs.
func (s *Scope) chooseOrder(d *Decision, desired *cloud.Desired, live *cloud.Resource) {
	d.Why += diskFate(live.KeepsDisk || desired.KeepsDisk && len(d.First()) > 0)
	reason := d.Spec.DeletesFirst
	switch {
	case s.traits.Keeper == nil:
		reason = "this cloud frees its first port only then"
	case live.Mark.Notes[noteAdopted] != "":
		reason = "the cloud may delete an adopted server's ports when they are detached"
	case reason != "":
	case d.Spec.Room == 0 && len(s.StandingBy()) == 0:
		reason = "the quota has no room for one more"
	case d.Spec.Room == 0:
		d.Stop(Waiting, "waiting for another replacement to free its quota")
		return
	default:
		d.Op = OpSupersede
	}
	if reason != "" {
		d.Warnings = append(d.Warnings, "this replacement deletes first and cannot be undone, as "+reason)
	}
	s.warnOfMoves(d, d.Spec, "the successor")
}

// warnOfMoves says what the decision's target passes on to the server of a spec.
func (s *Scope) warnOfMoves(d *Decision, spec cloud.Spec, to string) {
	for _, port := range s.portsToMove(d.Target, spec) {
		if port.Ephemeral {
			d.Warnings = append(d.Warnings, port.Ref()+" is lost, with its address, if the cloud made it for this server")
		}
	}
	if len(spec.Moves) > 0 {
		d.Warnings = append(d.Warnings, "what was attached by hand moves to "+to+": "+summarise(spec.Moves, ", "))
	}
}

// portsToMove returns the ports that were attached to a server by hand.
func (s *Scope) portsToMove(server *cloud.Resource, successor cloud.Spec) []*cloud.Resource {
	return cloud.Where(s.HeldBy(server.ID), func(port *cloud.Resource) bool { return !s.Owns(port) && !slices.Contains(successor.Holds, port.ID) })
}

// diskFate ends the reason for deleting or replacing a server.
func diskFate(kept bool) string {
	if kept {
		return "; its disk is retained"
	}
	return "; its disk is lost"
}

// decideMove gives a server what was attached to its predecessor by hand, and reports whether there is any.
func (s *Scope) decideMove(d *Decision, server *cloud.Resource) bool {
	for _, id := range d.Spec.Holds {
		if port := s.ByID(id); port != nil && len(port.Moves) > 0 && server.State == cloud.Ready {
			d.plan(Update, OpMove, "it is yet to get %s", summarise(port.Moves, ", ")).Other = port
			return true
		}
	}
	return false
}

package plan

import (
	"cmp"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// DecideLeftover returns what to do next for something that the stack has and does not want.
func (s *Scope) DecideLeftover(l *Leftover, p Progress) *Decision {
	d := &Decision{Step: Step{Key: l.mark.Key, Type: l.Resource.Type, Action: l.action, Outcome: Done, Why: l.why}, Mark: l.mark}
	if d.Key == "" && l.object.Digest() == l.mark.Digest {
		d.Key = l.object
	}
	d.about(l.Resource)
	r := s.ByID(l.Resource.ID)
	if r == nil || !slices.ContainsFunc(s.Marks(r), func(m cloud.Mark) bool { return m.Digest == l.mark.Digest }) {
		return d
	}
	d.about(r)
	switch {
	case l.goes():
		s.decideRemoval(d, l, p)
		s.suggestRename(d, l)
	case r.Standby != nil:
		s.decideAbandoned(d, r)
	case l.action == Disown && l.claim != nil:
		d.plan(Disown, OpWithdraw, "%s", l.why)
	case l.action == Disown:
		d.plan(Disown, OpUnmark, "%s", l.why)
	default:
		s.decideKept(d, l)
	}
	return s.checkReviewedRemoval(s.history.recall(d), l)
}

// decideKept detaches what is retained, and keeps the stack-wide parts of its mark true.
func (s *Scope) decideKept(d *Decision, l *Leftover) {
	r := d.Target
	for _, use := range s.UsesOf(r.ID) {
		if used := s.ByID(use.ID); l.due && use.Loose && use.Optional && !use.Draining && s.servesStack(used) && s.strangersPort(r) == nil && !s.isRetained(use.ID) {
			d.plan(l.action, OpDetach, "%s, and is detached from %s", l.why, s.Describe(used)).Other = used
			return
		}
	}
	// A retain that only a destroy's manifest says must outlast that manifest.
	lateRetain := s.retained[l.mark.Digest]
	if s.Objects == nil || s.Destroy && !s.TakeOver && !lateRetain || s.traits.Info(r.Type).FixedMark || l.mark.Key.IsRootDisk() {
		return
	}
	stored, op := *cmp.Or(r.Mark, l.claim), OpMark
	if l.claim != nil {
		claims := s.Claims(r)
		stored, op = claims[slices.IndexFunc(claims, func(m cloud.Mark) bool { return m.Digest == l.mark.Digest })], OpClaim
	}
	d.Mark, d.Mark.Protect = stored, s.objects.Stack.Spec.DeletionProtection
	d.Mark.Retain = stored.Retain || lateRetain
	if key := s.keyAfterRenames(stored.Key, l.object); key != stored.Key && !s.Destroy {
		d.Mark.Key, d.Mark.Digest = key, key.Digest()
	}
	if stored.Manager != "" {
		d.Mark.Manager = s.manager
	}
	if d.Changes = markChanges(stored, d.Mark); len(d.Changes) > 0 {
		d.plan(l.action, op, "%s; only its mark changes", l.why)
	}
}

func (s *Scope) decideRemoval(d *Decision, l *Leftover, p Progress) {
	if r := d.Target; r.State == cloud.Deleting || r.State == cloud.Pending && !r.Type.Traits().DeletableWhilePending {
		d.await(r)
		return
	}
	d.plan(l.action, OpDelete, "%s", l.why)
	if l.claim != nil {
		d.Op = OpWithdraw
	} else if d.Target.HasRun() && !l.replacing {
		d.Why += diskFate(d.Target.KeepsDisk)
	} else if d.Type.Traits().Stores {
		d.Why += "; its data is lost"
	}
	final := d.Op
	// Each check may wait for other steps, so each starts from what is known then.
	for _, check := range []func(*Decision, *Leftover, Progress){
		s.checkProtection, s.checkDisk, s.checkSpare, s.checkLoss, s.checkNeeded, s.checkClaims, s.checkHolders, s.checkUsers, s.checkDraining, s.checkAttachment,
	} {
		r := s.ByID(l.Resource.ID)
		if r == nil {
			d.Outcome, d.Op = Done, OpNone
			return
		}
		d.about(r)
		if check(d, l, p); d.Op != final || d.Target.ID != r.ID {
			return
		}
	}
}

func (s *Scope) checkProtection(d *Decision, l *Leftover, p Progress) {
	if l.pruned && s.isProtected() {
		d.Block(RuleProtection, "the stack has deletionProtection; apply it with deletionProtection: false first")
	} else if l.claim == nil {
		s.checkLock(d, d.Target, p)
	}
}

// checkDisk keeps a disk that only the manifest of a destroy says to retain, and a volume that somebody has set to go with its server.
func (s *Scope) checkDisk(d *Decision, l *Leftover, _ Progress) {
	for _, use := range s.UsesOf(d.ID) {
		if volume := s.ByID(use.ID); s.Owns(volume) && slices.Contains(d.Target.Takes, volume.Ref()) && !volume.Mark.Key.IsRootDisk() && s.going(use.ID) == nil {
			d.Block(RuleKeepDisk, "the cloud would delete %s along with %s; turn off its delete on termination, or detach it", s.Describe(volume), d.Target.Ref())
		}
	}
	if s.keepsDisk[l.mark.Digest] && d.Target.HasRun() && !d.Target.KeepsDisk && !s.IncludeRetained {
		d.Block(RuleKeepDisk, "rootVolume.retain has not been applied to %s, so its disk would be lost; apply it first, or remove it", d.Target.Ref())
	}
}

func (s *Scope) checkLoss(d *Decision, l *Leftover, _ Progress) {
	if loss := s.lossWith(d.Target, l.mark); len(loss) > 0 && !l.replacing {
		d.Block(RuleAdoptedLoss, "%s", s.lossAdvice(loss))
	}
}

// checkClaims keeps a pool's member while somebody has a claim on it.
func (s *Scope) checkClaims(d *Decision, l *Leftover, p Progress) {
	for _, claim := range d.Target.Claims {
		if l.claim != nil {
			return
		}
		i := slices.IndexFunc(s.leftovers[d.ID], func(other *Leftover) bool {
			return other.claim != nil && other.goes() && other.claim.Stack == claim.Stack && other.claim.Digest == claim.Digest
		})
		if i < 0 {
			d.Block(RuleClaims, "stack %s still claims %s", claim.Stack, d.Target.Ref())
			return
		}
		if step := p.Removal(s.leftovers[d.ID][i]); !step.proceeds() {
			d.HoldFor(step)
			return
		}
	}
}

// checkHolders waits for a port to be unbound. What stands on a bound port, as a
// trunk does, waits too if the server is going, since some clouds refuse it sooner.
func (s *Scope) checkHolders(d *Decision, l *Leftover, p Progress) {
	ports := []string{d.ID}
	for _, use := range s.UsesOf(d.ID) {
		if !use.Loose && !l.replacing {
			ports = append(ports, use.ID)
		}
	}
	for _, id := range ports {
		if server := s.ByID(s.standbyFor(id)); server != nil && !l.replacing && !s.awaitUser(d, server, p) {
			return
		}
		port := s.ByID(id)
		if port == nil || port.Holder == "" {
			continue
		}
		holder := s.ByID(port.Holder)
		if s.Owns(holder) && (id == d.ID || s.going(holder.ID) != nil) {
			if settled := s.awaitUser(d, holder, p); !settled {
				return
			}
			if port = s.ByID(id); port == nil || port.Holder == "" {
				continue
			}
			holder = s.ByID(port.Holder)
		}
		switch {
		case holder == nil && s.Owns(port):
			d.Op, d.Other = OpUnbind, port
		case holder == nil || id != d.ID || l.claim != nil && !s.Owns(holder):
			continue
		case holder.State == cloud.Deleting:
			d.await(holder)
		case s.going(holder.ID) != nil:
			d.Stop(Waiting, "waiting for %s to go", s.Describe(holder))
		default:
			d.Block(RuleAttached, "%s is attached to %s; detach it there", port.Ref(), s.Describe(holder))
		}
		return
	}
}

// awaitUser lets the steps of one of the stack's resources go first. It reports
// whether they are over, so that the cloud shows what they came to.
func (s *Scope) awaitUser(d *Decision, user *cloud.Resource, p Progress) (settled bool) {
	var steps []*Step
	for _, l := range s.leftovers[user.ID] {
		steps = append(steps, p.Removal(l))
	}
	for _, desired := range s.desiredOf(user) {
		steps = append(steps, p.Step(desired.Key))
	}
	settled = true
	for _, step := range steps {
		if !step.proceeds() {
			d.HoldFor(step)
		}
		settled = settled && step.Outcome == Done
	}
	return settled
}

// checkUsers lets the stack's own users go first, and is blocked by anybody else's.
func (s *Scope) checkUsers(d *Decision, l *Leftover, p Progress) {
	r := d.Target
	if r.Type.Traits().HoldsData && l.replacing {
		return
	}
	var blockers []string
	var first *cloud.Resource
	for _, user := range s.UsersOf(r.ID) {
		if s.goesAfter(user, l) {
			continue
		}
		use, _ := s.Use(user.ID, r.ID)
		// Two groups' rules may refer to each other, so neither can wait for the other.
		mutual := use.Loose && user.Type == r.Type && s.going(user.ID) != nil
		ours := s.Marked(user) || s.Owns(user) && use.Loose
		if ours && !mutual && !l.replacing && !s.awaitUser(d, user, p) {
			continue
		}
		use, used := s.Use(user.ID, r.ID)
		switch user = s.ByID(user.ID); {
		case !used || user == nil || use.Draining:
		case ours && r.Automatic && user.Type.Traits().HeldBy != "":
		case !ours && (l.claim != nil || r.Type.Traits().HoldsData):
		case ours && (l.replacing && (use.Loose || s.traits.Info(user.Type).Incidental) || use.Loose && len(s.desiredOf(user)) == 0):
			first = cmp.Or(first, user)
		case ours && s.traits.Info(user.Type).Incidental && user.Mark != nil && user.Mark.Key != "" && user.Mark.Key.Kind() == s.DetachFrom:
			first = cmp.Or(first, user)
		default:
			blockers = append(blockers, s.Describe(user))
		}
	}
	switch {
	case len(blockers) > 0:
		d.HeldUp = false
		d.Block(RuleInUse, "%s is still used by %s, which this run may not remove; remove or detach that first", r.Ref(), summarise(blockers, ", "))
	case d.HeldUp || first == nil:
	default:
		d.Target, d.Op = first, OpDelete
		if use, _ := s.Use(first.ID, r.ID); use.Loose {
			d.Op, d.Other = OpDetach, r
		} else if first.State != cloud.Ready && first.State != cloud.Failed {
			d.await(first)
		}
	}
}

// checkDraining keeps a server until the pools that have dropped it have no connections to it left.
func (s *Scope) checkDraining(d *Decision, _ *Leftover, _ Progress) {
	if pool := s.DrainingFrom(d.ID); pool != nil {
		d.await(pool).Message = "waiting for its connections from " + s.Describe(pool) + " to drain"
	}
}

// DrainingFrom returns a pool that has dropped a server and still has connections to it, or nil.
func (s *Scope) DrainingFrom(server string) *cloud.Resource {
	for _, user := range s.UsersOf(server) {
		if use, _ := s.Use(user.ID, server); use.Draining {
			return user
		}
	}
	return nil
}

// checkAttachment takes a borrowed address off the stack's port, and leaves one on a stranger's port alone.
func (s *Scope) checkAttachment(d *Decision, l *Leftover, _ Progress) {
	for _, use := range s.UsesOf(d.ID) {
		if used := s.ByID(use.ID); l.claim != nil && use.Loose && used != nil && s.servesStack(s.ByID(d.Target.Port)) {
			d.Op, d.Other = OpDetach, used
			return
		}
	}
	switch port, device := s.strangersPort(d.Target), d.Target.AttachedTo; {
	case l.claim != nil:
	case len(l.after) > 0 && d.Target.Port == l.Resource.Port:
		// The port has just gone with its balancer.
	case port != nil:
		d.Block(RuleAttached, "%s is attached to %s; detach it there", d.Target.Ref(), s.Describe(port))
	case d.Type.Traits().Stores && s.Owns(s.ByID(device)):
		// The stack's own server has had its turn in checkUsers.
	case device != "" && len(s.leftovers[device]) == 0:
		d.Block(RuleAttached, "%s is attached to %s; detach it there", d.Target.Ref(), device)
	}
}

// strangersPort returns the port that a public address is on, if that port is nothing to the stack.
func (s *Scope) strangersPort(r *cloud.Resource) *cloud.Resource {
	port := s.ByID(r.Port)
	if !r.Type.Traits().Floats || port == nil || s.servesStack(port) {
		return nil
	}
	return port
}

package engine

import (
	"cmp"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// decideLeftover returns what to do next for something that the stack has and does not want.
func (s *scope) decideLeftover(l *leftover, p progress) *decision {
	d := &decision{Step: Step{Key: l.mark.Key, Type: l.resource.Type, Action: l.action, Outcome: Done, Why: l.why}, mark: l.mark}
	if d.Key == "" && l.object.Digest() == l.mark.Digest {
		d.Key = l.object
	}
	d.about(l.resource)
	r := s.ByID(l.resource.ID)
	if r == nil || !slices.ContainsFunc(s.marks(r), func(m cloud.Mark) bool { return m.Digest == l.mark.Digest }) {
		return d
	}
	d.about(r)
	switch {
	case l.goes():
		s.decideRemoval(d, l, p)
	case l.action == Disown && l.claim != nil:
		d.plan(Disown, opWithdraw, "%s", l.why)
	case l.action == Disown:
		d.plan(Disown, opUnmark, "%s", l.why)
	default:
		s.decideKept(d, l)
	}
	return s.memory.recall(d)
}

// decideKept detaches what is retained, and keeps the stack-wide parts of its mark true.
func (s *scope) decideKept(d *decision, l *leftover) {
	r := d.target
	for _, use := range s.usesOf(r.ID) {
		if used := s.ByID(use.ID); l.due && use.Loose && use.Optional && s.servesStack(used) && s.strangersPort(r) == nil && !s.isRetained(use.ID) {
			d.plan(l.action, opDetach, "%s, and is detached from %s", l.why, s.describe(used)).other = used
			return
		}
	}
	// A retain that only a destroy's manifest says must outlast that manifest.
	lateRetain := s.retained[l.mark.Digest]
	if s.Objects == nil || s.Destroy && !s.TakeOver && !lateRetain || s.types[r.Type].FixedMark {
		return
	}
	stored, op := *cmp.Or(r.Mark, l.claim), opMark
	if l.claim != nil {
		claims := s.claims(r)
		stored, op = claims[slices.IndexFunc(claims, func(m cloud.Mark) bool { return m.Digest == l.mark.Digest })], opClaim
	}
	d.mark, d.mark.Protect = stored, s.objects.Stack.Spec.DeletionProtection
	d.mark.Retain = stored.Retain || lateRetain
	if stored.Manager != "" {
		d.mark.Manager = s.manager
	}
	if d.Changes = markChanges(stored, d.mark); len(d.Changes) > 0 {
		d.plan(l.action, op, "%s; only its mark changes", l.why)
	}
}

func (s *scope) decideRemoval(d *decision, l *leftover, p progress) {
	if r := d.target; r.State == cloud.Deleting || r.State == cloud.Pending && r.Type != cloud.TypeServer {
		d.await(r)
		return
	}
	d.plan(l.action, opDelete, "%s", l.why)
	if l.claim != nil {
		d.op = opWithdraw
	}
	final := d.op
	// Each check may wait for other steps, so each starts from what is known then.
	for _, check := range []func(*decision, *leftover, progress){s.checkSpare, s.checkLoss, s.checkClaims, s.checkHolders, s.checkUsers, s.checkAttachment} {
		r := s.ByID(l.resource.ID)
		if r == nil {
			d.Outcome, d.op = Done, opNone
			return
		}
		d.about(r)
		if check(d, l, p); d.op != final || d.target.ID != r.ID {
			return
		}
	}
}

// checkSpare makes sure that a duplicate is still the spare one.
func (s *scope) checkSpare(d *decision, l *leftover, _ progress) {
	if l.spareOf == nil {
		return
	}
	if live, _ := s.survivor(l.spareOf); live == nil || live.ID == d.ID || s.whyNotSpare(d.target) != "" {
		d.stop(Waiting, "waiting to look again at the resources that share its mark")
	}
}

func (s *scope) checkLoss(d *decision, l *leftover, _ progress) {
	if loss := s.lossWith(d.target, l.mark); len(loss) > 0 && !l.replacing {
		d.block("%s", lossAdvice(loss))
	}
}

// checkClaims keeps a pool's member while somebody has a claim on it.
func (s *scope) checkClaims(d *decision, l *leftover, p progress) {
	for _, claim := range d.target.Claims {
		if l.claim != nil {
			return
		}
		i := slices.IndexFunc(s.leftovers[d.ID], func(other *leftover) bool {
			return other.claim != nil && other.goes() && other.claim.Stack == claim.Stack && other.claim.Digest == claim.Digest
		})
		if i < 0 {
			d.block("stack %s still claims %s", claim.Stack, d.target.Ref())
			return
		}
		if step := p.removal(s.leftovers[d.ID][i]); !step.proceeds() {
			d.holdFor(step)
			return
		}
	}
}

// checkHolders waits for a port to be unbound. What stands on a bound port, as a
// trunk does, waits too if the server is going, since some clouds refuse it sooner.
func (s *scope) checkHolders(d *decision, l *leftover, p progress) {
	ports := []string{d.ID}
	for _, use := range s.usesOf(d.ID) {
		if !use.Loose && !l.replacing {
			ports = append(ports, use.ID)
		}
	}
	for _, id := range ports {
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
			d.op, d.other = opUnbind, port
		case holder == nil || id != d.ID || l.claim != nil && !s.Owns(holder):
			continue
		case holder.State == cloud.Deleting:
			d.await(holder)
		case s.going(holder.ID) != nil:
			d.stop(Waiting, "waiting for %s to go", s.describe(holder))
		default:
			d.block("%s is attached to %s; detach it there", port.Ref(), s.describe(holder))
		}
		return
	}
}

// awaitUser lets the steps of one of the stack's resources go first. It reports
// whether they are over, so that the cloud shows what they came to.
func (s *scope) awaitUser(d *decision, user *cloud.Resource, p progress) (settled bool) {
	var steps []*Step
	for _, l := range s.leftovers[user.ID] {
		steps = append(steps, p.removal(l))
	}
	for _, want := range s.wantsOf(user) {
		steps = append(steps, p.step(want.Key))
	}
	settled = true
	for _, step := range steps {
		if !step.proceeds() {
			d.holdFor(step)
		}
		settled = settled && step.Outcome == Done
	}
	return settled
}

// checkUsers lets the stack's own users go first, and is blocked by anybody else's.
func (s *scope) checkUsers(d *decision, l *leftover, p progress) {
	r := d.target
	if r.Type == cloud.TypeServer && l.replacing {
		return
	}
	var blockers []string
	var first *cloud.Resource
	for _, user := range s.find(usersOf, r.ID) {
		use, _ := s.use(user.ID, r.ID)
		// Two groups' rules may refer to each other, so neither can wait for the other.
		mutual := use.Loose && user.Type == r.Type && s.going(user.ID) != nil
		ours := s.marked(user) || s.Owns(user) && use.Loose
		if ours && !mutual && !l.replacing && !s.awaitUser(d, user, p) {
			continue
		}
		use, used := s.use(user.ID, r.ID)
		switch user = s.ByID(user.ID); {
		case !used || user == nil:
		case ours && r.Automatic && user.Type == cloud.TypePort:
		case !ours && (l.claim != nil || r.Type == cloud.TypeServer):
		case ours && (l.replacing && (use.Loose || s.types[user.Type].Incidental) || use.Loose && len(s.wantsOf(user)) == 0):
			first = cmp.Or(first, user)
		case ours && s.LeaveRouters && r.Type == cloud.TypeSubnet && s.types[user.Type].Incidental && user.Mark != nil && user.Mark.Key.Kind() == cloud.KindRouter:
			first = cmp.Or(first, user)
		default:
			blockers = append(blockers, s.describe(user))
		}
	}
	switch {
	case len(blockers) > 0:
		d.HeldUp = false
		d.block("%s is still used by %s, which this run may not remove; remove or detach that first", r.Ref(), summarise(blockers, ", "))
	case d.HeldUp || first == nil:
	default:
		d.target, d.op = first, opDelete
		if use, _ := s.use(first.ID, r.ID); use.Loose {
			d.op, d.other = opDetach, r
		} else if first.State != cloud.Ready && first.State != cloud.Failed {
			d.await(first)
		}
	}
}

// checkAttachment takes a borrowed address off the stack's port, and leaves one on a stranger's port alone.
func (s *scope) checkAttachment(d *decision, l *leftover, _ progress) {
	for _, use := range s.usesOf(d.ID) {
		if used := s.ByID(use.ID); l.claim != nil && use.Loose && used != nil && s.servesStack(s.ByID(d.target.Port)) {
			d.op, d.other = opDetach, used
			return
		}
	}
	if port := s.strangersPort(d.target); port != nil && l.claim == nil {
		d.block("%s is attached to %s; detach it there", d.target.Ref(), s.describe(port))
	}
}

// strangersPort returns the port that a public address is on, if that port is nothing to the stack.
func (s *scope) strangersPort(r *cloud.Resource) *cloud.Resource {
	port := s.ByID(r.Port)
	if r.Type != cloud.TypePublicIP || port == nil || s.servesStack(port) {
		return nil
	}
	return port
}

// servesStack reports whether a resource is the stack's, or a port that the cloud made for the stack's balancer or gateway.
func (x *index) servesStack(r *cloud.Resource) bool {
	return r != nil && (x.Owns(r) || slices.ContainsFunc(x.find(onPort, r.ID), func(other *cloud.Resource) bool {
		return other.Type != cloud.TypePublicIP && x.marked(other)
	}))
}

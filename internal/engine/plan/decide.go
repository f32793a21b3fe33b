package plan

import (
	"cmp"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// Decide returns what to do next for a desired resource. It reads only the scope and progress.
func (s *Scope) Decide(desired *cloud.Desired, p Progress) *Decision {
	d := &Decision{Step: Step{Key: desired.Key, Type: desired.Type, Action: None, Outcome: Done}}
	if err := s.Unreadable(desired.Type); err != nil {
		return d.refuse(RuleUnreadable, "whether it exists cannot be told: %v", err)
	}
	if desired.Of != "" {
		return s.checkReview(s.history.recall(s.decidePatch(d, desired, p)))
	}
	live, spares := s.Survivor(desired)
	for _, spare := range spares {
		if reason := s.whyNotSpare(spare); reason != "" {
			d.about(live)
			return d.Block(RuleDuplicates, "%s and %s carry the same mark, and the second %s; delete the one that you do not need", live.Ref(), spare.Ref(), reason)
		}
		if l := s.going(spare.ID); l != nil && l.spareOf == desired {
			if step := p.Removal(l); !step.proceeds() {
				return d.HoldFor(step)
			}
		}
	}
	switch standby := s.StandbyOf(desired); {
	case standby != nil:
		s.decideHandover(d, desired, standby, live, p)
	case live != nil && len(s.claimsFor(desired, live)) > 0:
		s.decideClaimed(d, desired, live, p)
	case live != nil:
		s.decideOwned(d, desired, live, p)
	case desired.Borrow != nil:
		s.decideBorrow(d, desired, p)
	case desired.Adopt != nil:
		s.decideAdopt(d, desired, p)
	default:
		s.decideCreate(d, desired, p)
	}
	if s.history.recall(d).Rule == RuleCloudRefusal && d.Action == Update && slices.ContainsFunc(d.Changed, func(f cloud.Field) bool { return f.OrReplace }) {
		d.Block(RuleKeepDisk, "%s; %s", d.Message, s.orReplace(desired))
	}
	return s.checkReview(d)
}

// evaluate works out the desired resource's spec and mark, for the live resource or else a new one.
func (s *Scope) evaluate(d *Decision, desired *cloud.Desired, live *cloud.Resource, p Progress) (v *view, ok bool) {
	v = s.newView(p, live)
	v.adopts = desired.Adopt != nil || s.adoptedWithObject(desired)
	if live == nil {
		v.replacing = d.Target
	}
	d.Spec = desired.Spec(v)
	var stored *cloud.Mark
	if earlier := cmp.Or(live, v.replacing); earlier != nil && s.Marked(earlier) {
		stored = earlier.Mark
	}
	d.Mark = s.markFor(desired, stored)
	d.Mark.Notes = v.notes(desired)
	return v, !v.stops(d)
}

func (s *Scope) decideCreate(d *Decision, desired *cloud.Desired, p Progress) {
	d.Action = Create
	if _, ok := s.evaluate(d, desired, nil, p); !ok {
		return
	}
	for _, other := range s.WithIdentity(d.Spec.Identity) {
		if other.Mark == nil && s.adoptedWithObject(desired) {
			s.decideAdopting(d, desired, other, p)
			return
		}
		if l := s.going(other.ID); l == nil {
			d.Block(RuleIdentity, "%s is there already and is not this object's; remove it, or take it over%s", s.Describe(other), s.with(cloud.AdoptByID, other.ID))
			return
		} else if step := p.Removal(l); !step.proceeds() {
			d.HoldFor(step)
			return
		}
	}
	s.planCreate(d, Create, "it does not exist")
}

func (s *Scope) planCreate(d *Decision, action Action, why string) {
	d.plan(action, OpCreate, "%s", why)
	for _, field := range d.Spec.Fields {
		if !field.Default && !field.Quiet && !field.Value.IsZero() {
			d.Changes = append(d.Changes, changeOf(field, cloud.Value{}))
		}
	}
	for _, id := range d.Spec.Holds {
		if port := s.ByID(id); port != nil && port.Holder != "" && d.Op == OpCreate {
			s.decideFreeing(d, port)
		}
	}
}

func (s *Scope) decideOwned(d *Decision, desired *cloud.Desired, live *cloud.Resource, p Progress) {
	d.about(live)
	if live.State == cloud.Deleting {
		d.Action, d.resource = Create, nil
		d.await(live)
		return
	}
	if _, ok := s.evaluate(d, desired, live, p); !ok {
		return
	}
	if desired.Borrow != nil {
		d.Warnings = append(d.Warnings, "the stack made this "+string(desired.Type)+", so its source applies at the next creation")
	}
	differing := d.compare(live, isAdopted(desired, live) || s.adoptedWithObject(desired))
	if i := slices.IndexFunc(d.Changes, func(c Change) bool { return c.Behaviour == cloud.Refused }); i >= 0 {
		d.Action = Update
		d.refuse(RuleFixedFields, "%s cannot change from %q to %q; change it back, or give the %s a new name to have another made",
			d.Changes[i].Field, d.Changes[i].Old, d.Changes[i].New, desired.Type)
		return
	}
	if live.Mark.Digest != d.Mark.Digest && s.traits.Info(desired.Type).FixedMark {
		d.Action = Update
		d.refuse(RuleFixedFields, "this cloud cannot rewrite the mark of %s; keep its old name, or remove renamedFrom to have another made", live.Ref())
		return
	}
	if s.decideMove(d, live) || s.decideDisturbance(d, desired, live, differing, p) {
		return
	}
	stale := !s.traits.Info(desired.Type).FixedMark && (live.MarkIncomplete || live.Mark.Digest != d.Mark.Digest || !live.Mark.Covers(d.Mark))
	if stale {
		d.Changes = append(d.Changes, markChanges(s.withFormerKey(*live.Mark), d.Mark)...)
	}
	switch {
	case live.State == cloud.Pending:
		d.await(live)
	case len(d.First()) > 0 && live.State == cloud.Ready:
		d.Changed = d.First()
		s.decideUpdate(d, live)
	case live.Mark.Digest != d.Mark.Digest:
		d.plan(Update, OpMark, "it has a new name")
	case stale && len(d.Changed) == 0:
		d.plan(Update, OpMark, "its mark is missing a part or out of date")
	case stale:
		d.plan(Update, OpMark, "%s", whyUpdate(d, live))
	case live.State == cloud.Failed:
		d.Block(RuleConsent, "%s is in state %s%s", live.Ref(), live.Status, s.failureAdvice(live))
	case len(d.Changed) > 0:
		s.decideUpdate(d, live)
	}
	if live.State == cloud.Ready {
		s.decideBinding(d, live)
	}
}

func (s *Scope) failureAdvice(r *cloud.Resource) string {
	advice := ""
	if r.Fault != "" {
		advice = " (" + r.Fault + ")"
	}
	if r.Type.Traits().HoldsData {
		return advice + ". It has run, so it stays: repair it, or replace it" + s.with(cloud.ForceReplacement, string(r.Mark.Key))
	}
	return advice + ". Repair it, or delete it to have another made"
}

func whyUpdate(d *Decision, live *cloud.Resource) string {
	if len(live.Addresses) == 0 && !d.Spec.Field(cloud.FieldAddresses).Value.IsZero() {
		return "it has no address, and is repaired in place"
	}
	return "it differs from the spec"
}

func (s *Scope) decidePatch(d *Decision, desired *cloud.Desired, p Progress) *Decision {
	d.Part = desired.Key.Last()
	v := s.newView(p, nil)
	owner, ownerStep := v.need(desired.Of)
	if !owner.Placeholder {
		v.live = owner
		d.about(owner)
	}
	d.Spec = desired.Spec(v)
	if v.stops(d) {
		return d
	}
	d.compare(owner, isAdopted(s.byKey[desired.Of], v.live))
	switch {
	case len(d.Changed) == 0:
		return d
	case ownerStep.Action == Adopt && ownerStep.Outcome == Planned && desired.Key.Object() == desired.Of.Object():
		return d.refuse(RuleAdoption, "cannot adopt %s: %s", owner.Ref(), mismatches(d.Spec, owner))
	case owner.State == cloud.Pending:
		return d.await(owner)
	}
	if v.live == nil {
		return d.plan(Create, OpUpdate, "the %s is new", desired.Type)
	}
	return s.decideUpdate(d, owner)
}

func (s *Scope) decideUpdate(d *Decision, live *cloud.Resource) *Decision {
	d.plan(Update, OpUpdate, "%s", whyUpdate(d, live))
	// Clouds move an attached address without complaint, and the stranger would lose it.
	if port := s.strangersPort(live); port != nil && slices.ContainsFunc(d.Changed, func(f cloud.Field) bool { return f.Name == cloud.FieldPort }) {
		d.Block(RuleAttached, "%s is attached to %s; detach it there", live.Ref(), s.Describe(port))
	}
	return d
}

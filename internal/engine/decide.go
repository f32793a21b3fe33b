package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// decide returns what to do next for a want. It reads only the scope and progress.
func (s *scope) decide(want *cloud.Want, p progress) *decision {
	d := &decision{Step: Step{Key: want.Key, Type: want.Type, Action: None, Outcome: Done}}
	if want.Of != "" {
		return s.memory.recall(s.decideFacet(d, want, p))
	}
	live, spares := s.survivor(want)
	for _, spare := range spares {
		if reason := s.whyNotSpare(spare); reason != "" {
			d.about(live)
			return d.block("%s and %s carry the same mark, and the second %s; delete the one that you do not need", live.Ref(), spare.Ref(), reason)
		}
		if l := s.going(spare.ID); l != nil && l.spareOf == want {
			if step := p.removal(l); !step.proceeds() {
				return d.holdFor(step)
			}
		}
	}
	switch {
	case live != nil && s.claimFor(want, live) != nil:
		s.decideClaimed(d, want, live, p)
	case live != nil:
		s.decideOwned(d, want, live, p)
	case want.Borrow != nil:
		s.decideBorrow(d, want, p)
	case want.Adopt != nil:
		s.decideAdopt(d, want, p)
	default:
		s.decideCreate(d, want, p)
	}
	return s.memory.recall(d)
}

// evaluate works out the want's spec and mark, for the live resource or else a new one.
func (s *scope) evaluate(d *decision, want *cloud.Want, live *cloud.Resource, p progress) (v *view, ok bool) {
	v = s.newView(p, live)
	d.spec = want.Spec(v)
	var stored *cloud.Mark
	if live != nil && s.marked(live) {
		stored = live.Mark
	}
	d.mark = s.markFor(want, stored)
	d.mark.Notes = v.serverNotes(want)
	return v, !v.stops(d)
}

func (s *scope) decideCreate(d *decision, want *cloud.Want, p progress) {
	d.Action = Create
	if _, ok := s.evaluate(d, want, nil, p); !ok {
		return
	}
	for _, other := range s.find(withIdentity, d.spec.Identity) {
		if other.Mark == nil && s.adoptedWithObject(want) {
			s.decideAdopting(d, want, other, p)
			return
		}
		if l := s.going(other.ID); l == nil {
			d.block("%s is there already and is not this object's; remove it, or take it over with adopt: {id: %q}", s.describe(other), other.ID)
			return
		} else if step := p.removal(l); !step.proceeds() {
			d.holdFor(step)
			return
		}
	}
	d.plan(Create, opCreate, "it does not exist")
	for _, field := range d.spec.Fields {
		if !field.Default && field.Value != "" {
			d.Changes = append(d.Changes, changeOf(field, ""))
		}
	}
	for _, id := range d.spec.Holds {
		if port := s.ByID(id); port != nil && port.Holder != "" && d.op == opCreate {
			s.decideFreeing(d, port)
		}
	}
}

func (s *scope) decideAdopt(d *decision, want *cloud.Want, p progress) {
	d.Action = Adopt
	found, known := s.newView(p, nil).Find(cloud.Selector{Type: want.Type, ID: want.Adopt.ID})
	switch {
	case !known:
		d.plan(Adopt, opNone, "adopt names it")
		return
	case len(found) == 0 && s.acceptsLoss(want):
		s.decideCreate(d, want, p)
		return
	case len(found) == 0:
		d.refuse("there is no %s %s to adopt; correct the ID, or remove adopt to have a new one made", want.Type, want.Adopt.ID)
		return
	}
	s.decideAdopting(d, want, found[0], p)
}

func (s *scope) decideAdopting(d *decision, want *cloud.Want, candidate *cloud.Resource, p progress) {
	d.Action = Adopt
	d.about(candidate)
	if _, ok := s.evaluate(d, want, candidate, p); !ok {
		return
	}
	switch mismatch := mismatches(d.spec, candidate); {
	case candidate.Mark != nil:
		d.refuse("cannot adopt %s: stack %s owns it; disown it there first", s.describe(candidate), candidate.Mark.Stack)
	case len(candidate.Claims) > 0:
		d.refuse("cannot adopt %s: stack %s claims it", candidate.Ref(), candidate.Claims[0].Stack)
	case mismatch != "":
		d.refuse("cannot adopt %s: %s", candidate.Ref(), mismatch)
	case candidate.State == cloud.Deleting || candidate.State == cloud.Failed:
		d.refuse("cannot adopt %s: it is in state %s", candidate.Ref(), candidate.Status)
	default:
		d.plan(Adopt, opMark, "it exists and matches the spec, so only the mark is written")
	}
}

// adoptedWithObject reports whether the want is a part that has no ID of its own to adopt by, of an adopted object.
func (s *scope) adoptedWithObject(want *cloud.Want) bool {
	object := s.byKey[want.Key.Object()]
	return s.types[want.Type].Incidental && object != nil && object != want && object.Adopt != nil
}

// mismatches says where a resource differs from the fields that the manifest writes.
func mismatches(spec cloud.Spec, r *cloud.Resource) string {
	var lines []string
	for _, field := range spec.Fields {
		if !field.Default && field.Change != cloud.NextCreation && field.Value != r.Fields[field.Name] {
			change := changeOf(field, r.Fields[field.Name])
			lines = append(lines, fmt.Sprintf("its %s is %q, and the spec says %q", field.Name, change.Old, change.New))
		}
	}
	return strings.Join(lines, "; ")
}

func changeOf(field cloud.Field, old string) Change {
	change := Change{Field: field.Name, Old: old, New: field.Value, Behaviour: field.Change}
	if field.Sensitive {
		change.New = "(hidden)"
		if old != "" {
			change.Old = "(hidden)"
		}
	}
	return change
}

// compare fills in the changes, and returns the names of the differing fields by behaviour.
func (d *decision) compare(live *cloud.Resource, skipDefaults bool) map[cloud.Behaviour][]string {
	differing := map[cloud.Behaviour][]string{}
	for _, field := range d.spec.Fields {
		if field.Value == live.Fields[field.Name] || field.Default && skipDefaults {
			continue
		}
		differing[field.Change] = append(differing[field.Change], field.Name)
		if field.Change == cloud.NextCreation {
			d.Warnings = append(d.Warnings, field.Name+" differs, and applies at the next creation")
			continue
		}
		d.Changes = append(d.Changes, changeOf(field, live.Fields[field.Name]))
		d.changed = append(d.changed, field)
	}
	return differing
}

func (s *scope) decideOwned(d *decision, want *cloud.Want, live *cloud.Resource, p progress) {
	d.about(live)
	if live.State == cloud.Deleting {
		d.Action, d.resource = Create, nil
		d.await(live)
		return
	}
	if _, ok := s.evaluate(d, want, live, p); !ok {
		return
	}
	if want.Borrow != nil {
		d.Warnings = append(d.Warnings, "the stack made this "+string(want.Type)+", so its source applies at the next creation")
	}
	differing := d.compare(live, isAdopted(want, live) || s.adoptedWithObject(want))
	if i := slices.IndexFunc(d.Changes, func(c Change) bool { return c.Behaviour == cloud.Refused }); i >= 0 {
		d.Action = Update
		d.refuse("%s cannot change from %q to %q; change it back, or give the %s a new name to have another made",
			d.Changes[i].Field, d.Changes[i].Old, d.Changes[i].New, want.Type)
		return
	}
	if why := s.whyReplace(d, want, live, differing[cloud.Replace]); why != "" {
		s.decideReplace(d, want, live, why, p)
		return
	}
	stale := !s.types[want.Type].FixedMark && (live.MarkIncomplete || !live.Mark.Covers(d.mark))
	if stale {
		d.Changes = append(d.Changes, markChanges(*live.Mark, d.mark)...)
	}
	switch {
	case live.State == cloud.Pending:
		d.await(live)
	case stale && len(d.changed) == 0:
		d.plan(Update, opMark, "its mark is missing a part or out of date")
	case stale:
		d.plan(Update, opMark, "%s", whyUpdate(d, live))
	case live.State == cloud.Failed:
		d.block("%s is in state %s%s", live.Ref(), live.Status, s.failureAdvice(live))
	case len(d.changed) > 0:
		s.decideUpdate(d, live)
	}
	if live.State == cloud.Ready {
		s.decideBinding(d, live)
	}
}

func (s *scope) failureAdvice(r *cloud.Resource) string {
	advice := ""
	if r.Fault != "" {
		advice = " (" + r.Fault + ")"
	}
	if r.Type == cloud.TypeServer {
		return advice + ". It has run, so it stays: repair it, or replace it" + withFor(s.advice.Replace, r.Mark.Key)
	}
	return advice + ". Repair it, or delete it to have another made"
}

func whyUpdate(d *decision, live *cloud.Resource) string {
	if live.Type == cloud.TypePort && len(live.Addresses) == 0 && d.spec.Field(cloud.FieldAddresses).Value != "" {
		return "it has no address, and is repaired in place"
	}
	return "it differs from the spec"
}

func (s *scope) decideFacet(d *decision, want *cloud.Want, p progress) *decision {
	v := s.newView(p, nil)
	owner, ownerStep := v.need(want.Of)
	if !cloud.IsPlaceholder(owner.ID) {
		v.live = owner
		d.about(owner)
	}
	d.spec = want.Spec(v)
	if v.stops(d) {
		return d
	}
	d.compare(owner, isAdopted(s.byKey[want.Of], v.live))
	switch {
	case len(d.changed) == 0:
		return d
	case ownerStep.Action == Adopt && ownerStep.Outcome == Planned && want.Key.Object() == want.Of.Object():
		return d.refuse("cannot adopt %s: %s", owner.Ref(), mismatches(d.spec, owner))
	case owner.State == cloud.Pending:
		return d.await(owner)
	}
	if v.live == nil {
		return d.plan(Create, opUpdate, "it does not exist")
	}
	return s.decideUpdate(d, owner)
}

func (s *scope) decideUpdate(d *decision, live *cloud.Resource) *decision {
	d.plan(Update, opUpdate, "%s", whyUpdate(d, live))
	// Clouds move an attached address without complaint, and the stranger would lose it.
	if port := s.strangersPort(live); port != nil && slices.ContainsFunc(d.changed, func(f cloud.Field) bool { return f.Name == cloud.FieldPort }) {
		d.block("%s is attached to %s; detach it there", live.Ref(), s.describe(port))
	}
	return d
}

// survivor returns the one resource that answers to a want, and any others with its mark.
// It keeps the one in use, then the oldest, then the lowest ID.
func (s *scope) survivor(want *cloud.Want) (live *cloud.Resource, spares []*cloud.Resource) {
	digest := want.Key.Digest()
	all := slices.DeleteFunc(s.find(markedAs, digest), func(r *cloud.Resource) bool { return s.wantFor(r, *r.Mark) != want })
	all = append(all, slices.DeleteFunc(s.find(claimedAs, digest), func(r *cloud.Resource) bool { return r.Type != want.Type })...)
	if len(all) == 0 {
		return nil, nil
	}
	rank := func(r *cloud.Resource) int {
		return slices.Index([]bool{r.State != cloud.Deleting && s.inUse(r), r.State == cloud.Ready || r.State == cloud.Pending, true}, true)
	}
	slices.SortFunc(all, func(a, b *cloud.Resource) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Created.Compare(b.Created), cloud.CompareIDs(a, b))
	})
	return all[0], all[1:]
}

func (s *scope) inUse(r *cloud.Resource) bool {
	if r.Type == cloud.TypeServer {
		return !r.NeverServed
	}
	return r.Holder != "" || r.Type == cloud.TypePublicIP && r.Port != "" || len(s.find(usersOf, r.ID)) > 0
}

// whyNotSpare says why a duplicate must not be removed, if it must not.
func (s *scope) whyNotSpare(r *cloud.Resource) string {
	switch {
	case r.State == cloud.Deleting || !s.marked(r):
		return ""
	case r.Type == cloud.TypeServer && !r.NeverServed:
		return "has launched"
	case s.inUse(r):
		return "is in use too"
	case r.Mark.Retain && s.memory.predates(r) && !r.Pristine:
		return "is retained and may have been used"
	}
	return ""
}

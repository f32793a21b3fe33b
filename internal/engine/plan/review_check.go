package plan

import (
	"fmt"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// reviewIndex finds the steps of a Review. It is nil in a run that has none.
type reviewIndex struct {
	byKey    map[cloud.Key]*ReviewedStep
	removals map[reviewedRemoval]*ReviewedStep
	objects  map[cloud.Key]bool
	blocked  map[string]bool
}

type reviewedRemoval struct {
	id     string
	action Action
}

func (r *Review) index() *reviewIndex {
	if r == nil {
		return nil
	}
	index := &reviewIndex{map[cloud.Key]*ReviewedStep{}, map[reviewedRemoval]*ReviewedStep{}, map[cloud.Key]bool{}, map[string]bool{}}
	for i := range r.Steps {
		step := &r.Steps[i]
		index.removals[reviewedRemoval{step.ID, step.Action}], index.objects[step.Key.Object()] = step, true
		if step.Action == None || step.Action == Update || step.yieldsResource() {
			index.byKey[step.Key] = step
		}
	}
	for _, subject := range r.Blocked {
		index.blocked[subject] = true
	}
	return index
}

// yieldsResource reports whether the step gives its key another resource than it had.
func (r *ReviewedStep) yieldsResource() bool {
	return r != nil && slices.Contains([]Action{Create, Adopt, Claim, Replace}, r.Action)
}

func (r *ReviewedStep) restarts() bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Behaviour == cloud.Restart })
}

// meant reports whether a request to replace a server by its key was reviewed for this one, and not for its predecessor.
func (index *reviewIndex) meant(key cloud.Key, server *cloud.Resource) bool {
	return index == nil || index.byKey[key] == nil || index.byKey[key].ID == server.ID
}

// applies reports whether a decision is to be held against the review. One that is newly blocked stops the whole run.
func (index *reviewIndex) applies(d *Decision) bool {
	if index != nil && d.Outcome == Blocked && !index.blocked[d.Subject()] {
		d.refused = true
	}
	return index != nil && d.Outcome == Planned
}

func (d *Decision) refuseUnreviewed() *Decision {
	return d.refuse(RuleReview, "the reviewed plan does not %s this %s (%s); make a new plan", d.Action, d.Type, d.Why)
}

// checkReview refuses a decision that carries out no reviewed step. A step that a killed run left half done still counts.
func (s *Scope) checkReview(d *Decision) *Decision {
	if !s.review.applies(d) {
		return d
	}
	reviewed := s.review.byKey[d.Key]
	// Nobody else can have come to rely on what this run has made, or on what never came up.
	fresh := d.Target == nil || !s.history.Predates(d.Target) && d.ID != cloud.OrZero(reviewed).ID || d.Target.State == cloud.Failed && d.Target.NeverServed
	switch {
	case d.Op == OpMark && len(d.Changes) == 0 && s.review.objects[d.Key.Object()]:
		// A step can leave a record on its object's main resource, as an interface does on its router.
		return d
	case reviewed == nil || !reviewed.allows(d, fresh):
		return d.refuseUnreviewed()
	case d.Op == OpReplace && d.Disturbs() && !reviewed.DeletesFirst:
		return d.refuse(RuleReview, "the reviewed replacement could be undone, and this one deletes first; make a new plan")
	}
	for _, change := range withUnchanged(d) {
		if difference := reviewed.difference(d, change, fresh); difference != "" {
			return d.refuse(RuleReview, "%s; make a new plan", difference)
		}
	}
	return d
}

// checkReviewedRemoval is checkReview for what goes. What a reviewed step has to clear away is part of that step.
func (s *Scope) checkReviewedRemoval(d *Decision, l *Leftover) *Decision {
	if !s.review.applies(d) || l.replacing || l.spareOf != nil && s.review.byKey[l.spareOf.Key].yieldsResource() {
		return d
	}
	switch reviewed := s.review.removals[reviewedRemoval{d.ID, d.Action}]; {
	case reviewed == nil:
		return d.refuseUnreviewed()
	case reviewed.KeepsDisk && !cloud.OrZero(s.ByID(d.ID)).KeepsDisk:
		return d.refuse(RuleReview, "the reviewed plan retains its disk, which would now be lost; make a new plan")
	}
	return d
}

// allows compares the actions, and the resource that they are on.
func (r *ReviewedStep) allows(d *Decision, fresh bool) bool {
	switch {
	case d.Disturbs():
		return r.ID == d.ID && r.Action == d.Action && (d.Action == Replace || r.restarts())
	case d.Action == Adopt || r.Action == Adopt:
		return r.Action == Adopt && r.ID == d.ID && d.Action != Replace
	case d.Action == Replace:
		return r.Action == Replace && (r.ID == d.ID || d.Handover) || r.yieldsResource() && fresh
	}
	return r.yieldsResource() || r.Follows || r.Action == d.Action && r.ID == d.ID
}

// difference says how a change goes beyond the reviewed step, or returns "".
func (r *ReviewedStep) difference(d *Decision, change Change, fresh bool) string {
	field := d.Spec.Field(change.Field)
	now := reviewedValueOf(change)
	seen, found := r.Values[change.Field]
	comes := cloud.Without(now.New, slices.Concat(now.Old, seen.New))
	lacks := cloud.Without(seen.New, now.New)
	goes := cloud.Without(now.Old, slices.Concat(now.New, seen.Old, seen.New))

	// A create sends whole values. What follows it sets what the create could not, in place of the cloud's own values.
	whole := d.Op == OpCreate || d.Op == OpReplace || d.Op == OpSupersede
	completes := r.yieldsResource() && (d.ID != r.ID || r.Action != Replace || d.Handover)
	switch {
	case !found && change.Old.Equal(change.New):
	case !found && r.restarts() && field.First && field.Value.IsZero():
		// It clears the record of a restart that is under way.
	case !found && !completes:
		return "the reviewed plan does not change " + change.Field
	case found && len(comes) > 0 && seen.Unknown == 0 && (whole || !r.Follows),
		whole && len(lacks) > 0 && now.Unknown == 0:
		return fmt.Sprintf("the reviewed plan sets %s to %q, and it would now be %q", change.Field, cloud.Set(seen.New...), change.New)
	case completes && (fresh || field.Preset || found && len(now.Old) == 1 && len(change.New.Members()) == 1):
	case found && field.First:
		// It takes several writes, and shows a value of its own between them.
	case len(goes) > 0:
		return fmt.Sprintf("%s has got %q since the reviewed plan, and would lose it", change.Field, summarise(goes, ", "))
	}
	return ""
}

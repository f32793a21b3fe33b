package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// Review holds the steps of a plan that somebody has read. A run that is given one takes no other step.
type Review struct {
	Steps []ReviewedStep `json:"steps"`
}

// ReviewedStep is a step, with what else tells whether a later decision carries it out.
type ReviewedStep struct {
	Step
	// DeletesFirst is set on a server's replacement that cannot be undone.
	DeletesFirst bool `json:"deletesFirst,omitempty"`
	// Follows is set when it needs something that is replaced or restarted, as a pool needs its servers.
	// It then lets go of that for a while, so its changes also list the fields that end as they began.
	Follows bool `json:"follows,omitempty"`
}

// Review returns the plan's steps, for a later run to keep to.
func (p *Plan) Review() *Review {
	review := &Review{Steps: []ReviewedStep{}}
	for _, step := range p.Steps {
		reviewed := ReviewedStep{Step: *step}
		if d := p.decisions[step.Key]; d != nil && &d.Step == step {
			reviewed.DeletesFirst = d.Op == OpReplace && d.Disturbs()
			if reviewed.Follows = step.proceeds() && slices.ContainsFunc(d.Needs, p.interrupts); reviewed.Follows {
				reviewed.Changes = withUnchanged(d)
			}
		}
		// A step that waits is not shown by its action, so it counts only if it can take nothing away.
		if step.Outcome == Planned || step.Outcome == Waiting && step.Action == Create || reviewed.Follows {
			review.Steps = append(review.Steps, reviewed)
		}
	}
	return review
}

// interrupts reports whether the plan replaces or restarts the resource with that key.
func (p *Plan) interrupts(key cloud.Key) bool {
	d := p.decisions[key]
	return d != nil && d.Outcome == Planned && (d.Action == Replace || d.Handover || d.Disturbs())
}

func withUnchanged(d *Decision) []Change {
	changes := slices.Clone(d.Changes)
	for _, field := range d.Spec.Fields {
		if _, changed := changeTo(changes, field.Name); !changed && !field.Quiet {
			changes = append(changes, changeOf(field, field.Value))
		}
	}
	return changes
}

func changeTo(changes []Change, field string) (Change, bool) {
	if i := slices.IndexFunc(changes, func(c Change) bool { return c.Field == field }); i >= 0 {
		return changes[i], true
	}
	return Change{}, false
}

// reviewIndex finds the steps of a Review. It is nil in a run that has none.
type reviewIndex struct {
	byKey    map[cloud.Key]*ReviewedStep
	removals map[reviewedRemoval]bool
	objects  map[cloud.Key]bool
}

type reviewedRemoval struct {
	id     string
	action Action
}

func (r *Review) index() *reviewIndex {
	if r == nil {
		return nil
	}
	index := &reviewIndex{map[cloud.Key]*ReviewedStep{}, map[reviewedRemoval]bool{}, map[cloud.Key]bool{}}
	for i, step := range r.Steps {
		index.removals[reviewedRemoval{step.ID, step.Action}], index.objects[step.Key.Object()] = true, true
		if step.Action == None || step.Action == Update || step.yieldsResource() {
			index.byKey[step.Key] = &r.Steps[i]
		}
	}
	return index
}

// yieldsResource reports whether the step gives its key another resource than it had.
func (r *ReviewedStep) yieldsResource() bool {
	return r != nil && slices.Contains([]Action{Create, Adopt, Claim, Replace}, r.Action)
}

func (r *ReviewedStep) restarts() bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Behaviour == cloud.Restart && c.Old != c.New })
}

// meant reports whether a request to replace a server by its key was reviewed for this one, and not for its predecessor.
func (index *reviewIndex) meant(key cloud.Key, server *cloud.Resource) bool {
	return index == nil || index.byKey[key] == nil || index.byKey[key].ID == server.ID
}

const notReviewed = "the reviewed plan does not %s this %s (%s); make a new plan"

// check refuses a decision that carries out no reviewed step. A step that a killed run left half done still counts.
func (index *reviewIndex) check(d *Decision) *Decision {
	if index == nil || d.Outcome != Planned {
		return d
	}
	reviewed := index.byKey[d.Key]
	switch {
	case d.Op == OpMark && len(d.Changes) == 0 && index.objects[d.Key.Object()]:
		// A step can leave a record on its object's main resource, as an interface does on its router.
	case reviewed == nil || !reviewed.allows(d):
		return d.refuse(RuleReview, notReviewed, d.Action, d.Type, d.Why)
	case d.Op == OpReplace && d.Disturbs() && !reviewed.DeletesFirst:
		return d.refuse(RuleReview, "the reviewed replacement could be undone, and this one deletes first; make a new plan")
	}
	for _, change := range d.Changes {
		if difference := reviewed.difference(change, d.Op == OpCreate); difference != "" {
			return d.refuse(RuleReview, "%s; make a new plan", difference)
		}
	}
	return d
}

// checkLeftover is check for what goes. What a reviewed step has to clear away is part of that step.
func (index *reviewIndex) checkLeftover(d *Decision, l *Leftover) *Decision {
	if index == nil || d.Outcome != Planned || l.replacing || index.removals[reviewedRemoval{d.ID, d.Action}] ||
		l.spareOf != nil && index.byKey[l.spareOf.Key].yieldsResource() {
		return d
	}
	return d.refuse(RuleReview, notReviewed, d.Action, d.Type, d.Why)
}

// allows compares the actions, and the resource that they are on.
func (r *ReviewedStep) allows(d *Decision) bool {
	switch {
	case d.Disturbs():
		return r.ID == d.ID && r.Action == d.Action && (d.Action == Replace || r.restarts())
	case d.Action == Adopt:
		return r.Action == Adopt && r.ID == d.ID
	case r.Action == Adopt:
		return d.Action == Update && r.ID == d.ID
	}
	return r.yieldsResource() || r.Follows && d.Action != Replace || r.Action == d.Action && r.ID == d.ID
}

// difference says how a change goes beyond the reviewed step, or returns "". Whole is set when all of the value is sent at once.
func (r *ReviewedStep) difference(change Change, whole bool) string {
	seen, found := changeTo(r.Changes, change.Field)
	if !found {
		// What is made, taken or restarted passes through states that no plan shows.
		if r.yieldsResource() || r.restarts() {
			return ""
		}
		return "the reviewed plan does not change " + change.Field
	}
	before, after := cloud.SetMembers(change.Old), cloud.SetMembers(change.New)
	seenBefore, seenAfter := cloud.SetMembers(seen.Old), cloud.SetMembers(seen.New)
	unknown := func(member string) bool { return strings.Contains(member, "<") }
	comes := slices.DeleteFunc(cloud.Without(after, slices.Concat(before, seenAfter)), unknown)
	lacks := slices.DeleteFunc(cloud.Without(seenAfter, after), unknown)
	goes := cloud.Without(before, slices.Concat(after, seenBefore, seenAfter))
	// One value that is to be overwritten may have begun to change.
	overwritten := len(before) == 1 && len(seenBefore) == 1 && len(seenAfter) == 1 && seen.Old != seen.New
	switch {
	case len(comes) > 0 && !slices.ContainsFunc(seenAfter, unknown) && (!r.Follows || r.yieldsResource() && whole),
		len(lacks) > 0 && whole && !slices.ContainsFunc(after, unknown):
		return fmt.Sprintf("the reviewed plan sets %s to %q, and it would now be %q", change.Field, seen.New, change.New)
	case len(goes) > 0 && !r.yieldsResource() && !overwritten:
		return fmt.Sprintf("%s has got %q since the reviewed plan, and would lose it", change.Field, summarise(goes, ", "))
	}
	return ""
}

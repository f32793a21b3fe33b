package plan

import (
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// Review holds the steps of a plan that somebody has read. A run that is given one takes no other step.
type Review struct {
	Steps []ReviewedStep `json:"steps"`
	// Blocked names the steps that were blocked. Nothing of them is allowed, but they come as no surprise.
	Blocked []string `json:"blocked,omitempty"`
}

// ReviewedStep is a step, with what else tells whether a later decision carries it out.
type ReviewedStep struct {
	Step
	// DeletesFirst is set on a server's replacement that cannot be undone.
	DeletesFirst bool `json:"deletesFirst,omitempty"`
	// KeepsDisk is set when the server's disk was to outlive it.
	KeepsDisk bool `json:"keepsDisk,omitempty"`
	// Follows is set when it needs something that is replaced or restarted, as a pool needs its servers.
	// It then lets go of that for a while.
	Follows bool `json:"follows,omitempty"`
	// Values holds the changes by field. For a replacement, or a step that follows one, it also has the fields that end as they began.
	Values map[string]ReviewedValue `json:"values,omitempty"`
}

// ReviewedValue is a change member by member, which its text does not tell.
type ReviewedValue struct {
	Old []string `json:"old,omitempty"`
	New []string `json:"new,omitempty"`
	// Unknown counts the new members that were not known yet. New leaves them out.
	Unknown int `json:"unknown,omitempty"`
}

func reviewedValueOf(change Change) (value ReviewedValue) {
	value.Old = cloud.Each(change.Old.Members(), func(member cloud.Value) string { return member.WithoutStatus().String() })
	for _, member := range change.New.Members() {
		if member.Known() {
			value.New = append(value.New, member.String())
		} else {
			value.Unknown++
		}
	}
	return value
}

// Review returns the plan's steps, for a later run to keep to.
func (p *Plan) Review() *Review {
	review := &Review{Steps: []ReviewedStep{}}
	for _, step := range p.Steps {
		if step.Outcome == Blocked {
			review.Blocked = append(review.Blocked, step.Subject())
		}
		reviewed, changes := ReviewedStep{Step: *step, KeepsDisk: cloud.OrZero(p.ByID(step.ID)).KeepsDisk, Values: map[string]ReviewedValue{}}, step.Changes
		if d := p.decisions[step.Key]; d != nil && &d.Step == step {
			reviewed.DeletesFirst = d.Op == OpReplace && d.Disturbs()
			if reviewed.Follows = step.proceeds() && slices.ContainsFunc(d.Needs, p.interrupts); reviewed.Follows || d.Action == Replace {
				changes = withUnchanged(d)
			}
		}
		for _, change := range slices.Backward(changes) {
			reviewed.Values[change.Field] = reviewedValueOf(change)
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
		if !field.Quiet && !slices.ContainsFunc(changes, func(c Change) bool { return c.Field == field.Name }) {
			same := changeOf(field, cloud.Value{})
			same.Old = same.New
			changes = append(changes, same)
		}
	}
	return changes
}

package plan

import (
	"slices"

	"github.com/berth/berth/internal/cloud"
)

func (s *Scope) decideAdopt(d *Decision, desired *cloud.Desired, p Progress) {
	d.Action = Adopt
	found, known := s.newView(p, nil).Find(cloud.Selector{Type: desired.Type, ID: desired.Adopt.ID})
	switch {
	case !known:
		d.plan(Adopt, OpNone, "adopt names it")
		return
	case len(found) == 0 && s.acceptsLoss(desired):
		s.decideCreate(d, desired, p)
		return
	case len(found) == 0:
		d.refuse(RuleAdoption, "there is no %s %s to adopt; correct the ID, or remove adopt to have a new one made", desired.Type, desired.Adopt.ID)
		return
	}
	s.decideAdopting(d, desired, found[0], p)
}

func (s *Scope) decideAdopting(d *Decision, desired *cloud.Desired, candidate *cloud.Resource, p Progress) {
	d.Action = Adopt
	d.about(candidate)
	if _, ok := s.evaluate(d, desired, candidate, p); !ok {
		return
	}
	switch mismatch := mismatches(d.Spec, candidate); {
	case candidate.Mark != nil:
		d.refuse(RuleAdoption, "cannot adopt %s: stack %s owns it; disown it there first", s.Describe(candidate), candidate.Mark.Stack)
	case len(candidate.Claims) > 0:
		d.refuse(RuleAdoption, "cannot adopt %s: stack %s claims it", candidate.Ref(), candidate.Claims[0].Stack)
	case mismatch != "":
		d.refuse(RuleAdoption, "cannot adopt %s: %s", candidate.Ref(), mismatch)
	case candidate.State == cloud.Deleting || candidate.State == cloud.Failed:
		d.refuse(RuleAdoption, "cannot adopt %s: it is in state %s", candidate.Ref(), candidate.Status)
	default:
		d.Mark.Records = d.Spec.Records
		d.plan(Adopt, OpMark, "it exists and matches the spec, so only marks are written")
	}
}

// adoptedWithObject reports whether the desired resource is a part that has no ID of its own to adopt by, of an adopted object.
func (s *Scope) adoptedWithObject(desired *cloud.Desired) bool {
	object := s.byKey[desired.Key.Object()]
	return s.traits.Info(desired.Type).Incidental && object != nil && object != desired && object.Adopt != nil
}

func isAdopted(desired *cloud.Desired, live *cloud.Resource) bool {
	return desired.Adopt != nil && live != nil && desired.Adopt.ID == live.ID
}

// lossWith names what the cloud may delete along with an adopted server, which Berth did not see being made.
func (s *Scope) lossWith(server *cloud.Resource, mark cloud.Mark) []string {
	if mark.Notes[noteAdopted] != adoptedGuarded {
		return nil
	}
	loss := slices.Clone(server.Takes)
	for _, port := range s.HeldBy(server.ID) {
		if l := s.going(port.ID); l == nil || l.claim != nil {
			loss = append(loss, port.Ref())
		}
	}
	return loss
}

func (s *Scope) lossAdvice(loss []string) string {
	return "the server was adopted, and the cloud may delete " + summarise(loss, ", ") +
		" with it; apply it" + s.with(cloud.AcceptLoss, "") + " to accept that"
}

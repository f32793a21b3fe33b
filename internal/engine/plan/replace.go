package plan

import (
	"strconv"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// whyReplace says why a live resource has to be made anew, if it has to.
func (s *Scope) whyReplace(d *Decision, desired *cloud.Desired, live *cloud.Resource, fields []string) string {
	if desired.Generation != nil {
		stored, _ := strconv.ParseInt(d.Mark.Notes[noteGeneration], 10, 64)
		if *desired.Generation > stored {
			fields = append(fields, noteGeneration)
			d.Changes = append(d.Changes, Change{
				Field: noteGeneration, Old: strconv.FormatInt(stored, 10), New: strconv.FormatInt(*desired.Generation, 10), Behaviour: cloud.Replace,
			})
		}
	}
	switch {
	case live.State == cloud.Failed && live.NeverServed:
		return "it failed before it ever came up"
	case len(fields) > 0:
		return strings.Join(fields, " and ") + " cannot change in place"
	case desired.Type.Traits().HoldsData && s.names(s.Replace, desired.Key) && s.history.Predates(live):
		return "it was asked for"
	}
	return ""
}

// decideReplace works out the successor before anything is deleted.
func (s *Scope) decideReplace(d *Decision, desired *cloud.Desired, live *cloud.Resource, why string, p Progress) {
	d.Action, d.Why = Replace, why
	current := d.Mark
	if _, ok := s.evaluate(d, desired, nil, p); !ok {
		return
	}
	d.Mark.Retain = current.Retain
	neverCameUp := live.State == cloud.Failed && live.NeverServed
	consented := s.names(s.Replace, desired.Key) || s.AllowReplace != nil && s.AllowReplace(desired.Key)
	switch loss := s.lossWith(live, current); {
	case neverCameUp && s.history.madeFrom(desired.Key, d.Spec):
		d.Block(RuleBootOnce, "%s failed to come up: %s. %s", live.Ref(), live.Fault, s.wording.Of(cloud.Diagnostic{Code: cloud.TryAgain}))
	case desired.Type.Traits().HoldsData && !neverCameUp && !consented:
		d.Block(RuleConsent, "%s, so the server has to be replaced; allow that%s", why, s.with(cloud.AllowReplacement, string(desired.Key)))
	case len(loss) > 0:
		d.Block(RuleAdoptedLoss, "%s", s.lossAdvice(loss))
	case desired.Adopt != nil && !s.acceptsLoss(desired) && isAdopted(desired, live):
		d.Block(RuleAdoptedLoss, "%s, and its successor cannot be the one that adopt names; remove adopt, or apply it%s", why, s.with(cloud.AcceptLoss, ""))
	case live.State == cloud.Pending && !desired.Type.Traits().DeletableWhilePending:
		d.await(live)
	default:
		d.plan(Replace, OpReplace, "%s", why)
		d.resource = nil
	}
}

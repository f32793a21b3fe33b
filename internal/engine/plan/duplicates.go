package plan

import (
	"cmp"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// Survivor returns the one resource that answers to a desired resource, and any others with its mark.
// It keeps the one in use, then the oldest, then the lowest ID. One that stands by is neither.
func (s *Scope) Survivor(desired *cloud.Desired) (live *cloud.Resource, spares []*cloud.Resource) {
	all := slices.DeleteFunc(s.linkedTo(desired, s.MarkedAs), func(r *cloud.Resource) bool { return s.desiredFor(r, *r.Mark) != desired || r.Standby != nil })
	if r := s.ByID(s.renamedFrom[desired.Key]); r != nil && len(all) == 0 {
		return r, nil
	}
	all = append(all, slices.DeleteFunc(s.linkedTo(desired, s.ClaimedAs), func(r *cloud.Resource) bool { return r.Type != desired.Type })...)
	switch len(all) {
	case 0:
		return nil, nil
	case 1:
		return all[0], nil
	}
	rank := func(r *cloud.Resource) int {
		return slices.Index([]bool{r.State != cloud.Deleting && s.inUse(r), r.State == cloud.Ready || r.State == cloud.Pending, true}, true)
	}
	slices.SortFunc(all, func(a, b *cloud.Resource) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Created.Compare(b.Created), cloud.CompareIDs(a, b))
	})
	return all[0], all[1:]
}

func (s *Scope) inUse(r *cloud.Resource) bool {
	if r.Type.Traits().HoldsData {
		return !r.NeverServed
	}
	return r.Holder != "" || r.Type.Traits().Stores && r.AttachedTo != "" || r.Type.Traits().Floats && r.Port != "" || len(s.UsersOf(r.ID)) > 0
}

func (s *Scope) isSpare(desired *cloud.Desired, r *cloud.Resource) bool {
	_, spares := s.Survivor(desired)
	return slices.Contains(spares, r) && s.whyNotSpare(r) == ""
}

// whyNotSpare says why a duplicate must not be removed, if it must not.
func (s *Scope) whyNotSpare(r *cloud.Resource) string {
	if r.State == cloud.Deleting || !s.Marked(r) {
		return ""
	}
	switch desired := s.desiredFor(r, *r.Mark); {
	case desired != nil && s.sharesKeyByRename(desired):
		return "would go only because of renamedFrom"
	case r.HasRun():
		return "has launched"
	case s.inUse(r):
		return "is in use too"
	case r.Mark.Retain && s.history.Predates(r) && !r.Pristine:
		return "is retained and may have been used"
	case r.Type.Traits().Stores && s.history.Predates(r):
		return "may hold data"
	}
	return ""
}

// sharesKeyByRename reports whether two resources answer to a desired one under different names. No lost reply leads to that.
func (s *Scope) sharesKeyByRename(desired *cloud.Desired) bool {
	marked := s.linkedTo(desired, s.MarkedAs)
	return slices.ContainsFunc(marked, func(r *cloud.Resource) bool { return r.Mark.Digest != marked[0].Mark.Digest })
}

// checkSpare makes sure that a duplicate is still the spare one.
func (s *Scope) checkSpare(d *Decision, l *Leftover, _ Progress) {
	if l.spareOf == nil {
		return
	}
	if live, _ := s.Survivor(l.spareOf); live == nil || live.ID == d.ID || s.whyNotSpare(d.Target) != "" {
		d.Stop(Waiting, "waiting to look again at the resources that share its mark")
	}
}

package plan

import (
	"cmp"
	"maps"
	"strconv"

	"github.com/berth/berth/internal/cloud"
)

// The notes on a server's mark that the rules read. They are part of the stored format.
const (
	noteGeneration = "generation"
	noteAdopted    = "adopted"
	noteSelector   = "selector."

	adoptedGuarded    = "guarded"
	adoptedAcceptLoss = "accept-loss"
)

// markFor returns the mark that a desired resource's resource must carry, given the one that it has, if any.
func (s *Scope) markFor(desired *cloud.Desired, stored *cloud.Mark) cloud.Mark {
	mark := cloud.NewMark(s.Stack(), s.manager, desired.Key)
	mark.Protect = s.objects.Stack.Spec.DeletionProtection
	if retain := s.retain(desired); retain != nil {
		mark.Retain = *retain
	} else if stored != nil {
		mark.Retain = stored.Retain
	}
	return mark
}

// notes returns what must be known of a resource without its spec, or of the spec that it was made from.
func (v *view) notes(desired *cloud.Desired) map[string]string {
	if desired.Notes == nil {
		return nil
	}
	notes := desired.Notes(v)
	if desired.Generation != nil {
		notes[noteGeneration] = strconv.FormatInt(*desired.Generation, 10)
	}
	if v.live != nil && v.Marked(v.live) && v.live.Mark.Key != "" {
		notes[noteGeneration], notes[noteAdopted] = v.live.Mark.Notes[noteGeneration], v.live.Mark.Notes[noteAdopted]
	}
	if notes[noteAdopted] != "" && desired.Adopt != nil || isAdopted(desired, v.live) {
		notes[noteAdopted] = adoptedGuarded
		if desired.Adopt.AcceptLoss {
			notes[noteAdopted] = adoptedAcceptLoss
		}
	}
	for field, hash := range v.selectors {
		notes[noteSelector+field] = hash
	}
	maps.DeleteFunc(notes, func(_, value string) bool { return value == "" })
	return notes
}

// markChanges lists the differences that a user would care to see.
func markChanges(stored, wanted cloud.Mark) []Change {
	return cloud.Where([]Change{
		newChange("key", cmp.Or(stored.Key, wanted.Key), wanted.Key, cloud.InPlace),
		newChange("retain", stored.Retain, wanted.Retain, cloud.InPlace),
		newChange("deletionProtection", stored.Protect, wanted.Protect, cloud.InPlace),
		newChange("manager", cmp.Or(stored.Manager, wanted.Manager), wanted.Manager, cloud.InPlace),
	}, func(change Change) bool { return !change.Old.Equal(change.New) })
}

package audit

import (
	"slices"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/inventory"
)

// withTwins adds what follows from several resources having one of Berth's marks.
func (p *project) withTwins(item *inventory.Item, alone *judgement) *judgement {
	if item.Mark == nil {
		return alone
	}
	twins := cloud.Where(p.twins[markID{item.Mark.Stack, item.Mark.Digest}], func(twin *inventory.Item) bool {
		return twin != item && twin.Type == item.Type && twin.State != cloud.Deleting
	})
	if len(twins) == 0 {
		return alone
	}
	observed, serving := twins[0].Ref()+" has the same mark", slices.IndexFunc(twins, p.serves)
	switch {
	case p.serves(item):
		return judged(SharedMark, Kept, observed, "this one is in use")
	case alone == nil:
		return judged(SharedMark, Suspect, observed, "nothing stands on this one; `berth apply` removes a spare")
	case alone.verdict == Kept || alone.problem == StaleClaim:
		alone.evidence = append(alone.evidence, observed)
		return alone
	case serving >= 0 && len(p.users[item.ID]) == 0 && item.Port == "" && !item.Active && (item.Type == cloud.TypePort || item.Type == cloud.TypePublicIP):
		return judged(SharedMark, Leaked, alone.evidence[0], "the stack uses "+twins[serving].Ref()+", which has the same mark")
	}
	return judged(SharedMark, Suspect, alone.evidence[0], observed, "`berth apply` removes a spare")
}

func (p *project) serves(item *inventory.Item) bool {
	if slices.Contains(removalOrder, item.Type) {
		return p.judgeAlone(item) == nil
	}
	return item.Type == cloud.TypeServer || len(p.users[item.ID]) > 0
}

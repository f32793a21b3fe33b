package apply

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/plan"
	"github.com/berth/berth/internal/pace"
)

// mostReadAlone is how many claims of a round are each read back by ID. More share a list.
const mostReadAlone = 20

// claim reads back, since a rival's claim shows only in a read that follows ours. The next decision withdraws unless ours is alone.
// Where reads lag they prove nothing, and the attach decides between rivals.
func (t *task) claim(d *plan.Decision) error {
	r := d.Target
	err := t.change(r, func(ctx context.Context) (*cloud.Resource, error) { return t.Driver.SetClaim(ctx, r, d.Mark, true) })
	if err != nil || t.Traits.ReadsLag {
		return err
	}
	if written := t.scope.ByID(r.ID); t.Plan.Borrowings() > mostReadAlone {
		// A list that shows our claim shows every earlier one.
		_, t.failure = t.Observer.Poll(t.ctx, r.Type)
		listed := t.scope.ByID(r.ID)
		if t.failure != nil || listed != nil && listed != written && slices.ContainsFunc(t.scope.Claims(listed), func(m cloud.Mark) bool { return m.Digest == d.Mark.Digest }) {
			return nil
		}
	}
	_, t.failure = t.Observer.Get(t.ctx, r.Type, r.ID)
	return nil
}

func (t *task) withdraw(d *plan.Decision) error {
	err := t.change(d.Target, func(ctx context.Context) (*cloud.Resource, error) {
		return t.Driver.SetClaim(ctx, d.Target, d.Mark, false)
	})
	if err != nil {
		return err
	}
	if d.Action != plan.Claim {
		t.removed.Store(true)
		return nil
	}
	// Rivals withdraw together, and jitter lets one of them come back first. A slow cloud needs a longer pause for that.
	t.attempts.withdrawals++
	pause := pace.BackOff(t.attempts.withdrawals + 1)
	if t.NoWait {
		return waitingFor("a rival claim to be withdrawn", time.Now().Add(pause))
	}
	if pace.Sleep(t.ctx, pause) == nil {
		t.failure = t.Observer.Refresh(t.ctx, d.Type)
	}
	return nil
}

package apply

import (
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/plan"
	"github.com/berth/berth/internal/pace"
)

// How often one operation is tried in a round, by the class of its error.
var mostAttempts = map[cloud.Class]int{cloud.Retry: 8, cloud.Unknown: 3, cloud.Stale: 4, cloud.NotFound: 4}

// afterFailure does what an error's class calls for.
func (t *task) afterFailure(c *attempts, d *plan.Decision, err error) bool {
	class, fingerprint := cloud.ClassOf(err), d.Fingerprint()
	c.failed[failure{fingerprint, class}]++
	count := c.failed[failure{fingerprint, class}]
	exhausted := count >= mostAttempts[class]
	if missing, ok := errors.AsType[*cloud.Error](err); ok && missing.MayBeLag {
		if !time.Now().Before(c.deadline("lag of "+fingerprint+missing.Code, max(t.SettleTime, missing.LongestLag))) {
			return t.giveUp(d, err.Error()+". If it is only slow to show, apply again")
		}
		exhausted, err = false, errors.New("the cloud does not show all that it needs yet")
	}
	if class == cloud.Unknown {
		until := time.Now().Add(t.SettleTime)
		if d.Op == plan.OpCreate && d.Spec.Bulk != "" {
			until = until.Add(bulkAllowance)
		}
		c.unconfirmed = &unconfirmedWrite{d.Op, d.ID, fingerprint, until, t.Unsettled.Add(until)}
	}
	switch {
	case class == cloud.Retry && (exhausted || t.NoWait || t.gate() != nil):
		d.Stop(plan.Waiting, "waiting to try again: %v", err)
		return false
	case exhausted:
		return t.giveUp(d, err.Error())
	case class == cloud.Unknown:
		t.announce(c, d, "waiting to see whether the request took effect: "+err.Error())
		if t.NoWait {
			t.failure = t.Observer.Refresh(t.ctx, touches(d)...)
		}
		return true
	case t.NoWait && count > 1:
		return postpone(d, time.Now().Add(pace.BackOff(count-1)), "waiting to try again: "+err.Error())
	case class == cloud.Retry:
		t.announce(c, d, "waiting to try again: "+err.Error())
	}
	if t.NoWait || pace.Sleep(t.ctx, pace.BackOff(count-1)) == nil {
		t.failure = t.Observer.Refresh(t.ctx, touches(d)...)
	}
	return true
}

// watch looks for the effect of an unknown write. Only a list that began after the settle time rules it out.
func (t *task) watch(c *attempts, d *plan.Decision) {
	over := true
	for _, touched := range touches(d) {
		began, err := t.Observer.Poll(t.ctx, touched)
		t.failure = errors.Join(t.failure, err)
		over = over && err == nil && !began.Before(c.unconfirmed.until)
	}
	if over {
		c.unconfirmed.seen()
		c.unconfirmed = nil
	}
}

// postpone ends a step that may not wait, and says when to come back to it.
func postpone(d *plan.Decision, until time.Time, message string) bool {
	d.Stop(plan.Waiting, "%s", message).Wait.Until = until
	return false
}

// giveUp reports whether to decide again, as it must for what the plan's rules undo or explain.
func (t *task) giveUp(d *plan.Decision, message string) bool {
	if d.Undoable || d.Op == plan.OpRestart {
		t.History.NoteFailure(d, message)
		return true
	}
	t.History.NoteRefusal(d.Subject(), d.Fingerprint(), message)
	d.Block(plan.RuleCloudRefusal, "%s", message)
	return false
}

// touches returns the types whose lists show the operation's effect.
func touches(d *plan.Decision) []cloud.Type {
	types := []cloud.Type{d.Type}
	if d.Target != nil {
		types = append(types, d.Target.Type)
	}
	if held := d.Type.Traits().Holds; held != "" {
		types = append(types, held)
	} else if d.Op == plan.OpUnbind {
		types = append(types, d.Other.Type)
	}
	return slices.Compact(types)
}

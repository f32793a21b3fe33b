package apply

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/plan"
	"github.com/berth/berth/internal/pace"
)

// mostRepeats is how often an operation may succeed without the cloud showing it.
const mostRepeats = 2

// converge brings one desired resource to its spec.
func (t *task) converge(desired *cloud.Desired) *plan.Step {
	created, rebound, retained := false, false, false
	next := func() *plan.Decision {
		d := t.scope.Decide(desired, t)
		// A successor inherits the retain that only its predecessor's mark said.
		retained = retained || d.Op == plan.OpReplace && d.Mark.Retain
		d.Mark.Retain = d.Mark.Retain || retained && d.Op == plan.OpCreate
		created = created || d.Op == plan.OpCreate
		// The ports have changed hands since they were last read.
		rebound = rebound && d.Op != plan.OpCreate
		if d.Op != plan.OpAttach && d.Op != plan.OpDetach || rebound {
			return d
		}
		// A server was just given its ports, and the closing observation checks that. Only a deferred one has news.
		if created && !d.Handover && !slices.ContainsFunc(d.Spec.Holds, t.isDeferred) {
			d.Outcome, d.Op = plan.Done, plan.OpNone
			return d
		}
		rebound = true
		t.failure = errors.Join(t.failure, t.Observer.Refresh(t.ctx, desired.Type.Traits().Holds))
		return t.scope.Decide(desired, t)
	}
	// Wait for dependencies before taking the lock, or two resources could wait for each other.
	if d := t.scope.Decide(desired, t); d.Op == plan.OpNone && d.Outcome != plan.Planned && t.failure == nil {
		return &d.Step
	}
	step := t.driveLocked(desired, next)
	return t.returnToService(desired, step)
}

func (t *task) isDeferred(port string) bool {
	r := t.scope.ByID(port)
	return r != nil && r.Allocation == cloud.Deferred && len(r.Addresses) == 0
}

// remove carries out what the plan says of one leftover.
func (t *task) remove(l *plan.Leftover) *plan.Step {
	reread := false
	next := func() *plan.Decision {
		d := t.scope.DecideLeftover(l, t)
		types := t.Traits.Info(l.Resource.Type).Cascades
		if l.IsDuplicate() {
			types = append([]cloud.Type{l.Resource.Type}, types...)
		}
		if d.Op != plan.OpDelete || reread || len(types) == 0 {
			return d
		}
		reread = true
		t.failure = errors.Join(t.failure, t.Observer.Refresh(t.ctx, types...))
		return t.scope.DecideLeftover(l, t)
	}
	return t.drive("removal of "+l.Resource.ID, next)
}

// driveLocked keeps two runs of this process from working on one resource at once.
func (t *task) driveLocked(desired *cloud.Desired, next func() *plan.Decision) *plan.Step {
	release, err := t.locks.Take(t.ctx, string(desired.Key))
	if err != nil {
		return &plan.Step{Key: desired.Key, Type: desired.Type, Outcome: plan.Waiting, Message: "waiting for another run of this process"}
	}
	defer release()
	return t.drive(string(desired.Key), next)
}

// drive decides and acts until there is nothing more to do in this round.
func (t *task) drive(name string, next func() *plan.Decision) *plan.Step {
	c := t.suspended.take(name)
	// A replacement drives other steps from within its own.
	defer func(outer *attempts) { t.attempts = outer }(t.attempts)
	t.attempts = c
	for {
		d := next()
		if d.Op == plan.OpAwait && d.Target.State == cloud.Pending && !d.NeedsAddresses() {
			// A balancer has its address minutes before it is up.
			t.noteAddressed()
		}
		if c.unconfirmed != nil && t.failure == nil && c.unconfirmed.resolvedBy(d) {
			c.unconfirmed.seen()
			c.unconfirmed = nil
			t.wrote.Store(true)
		}
		switch {
		case t.ctx.Err() != nil && d.Op != plan.OpNone:
			if d.Op != plan.OpAwait {
				d.HeldUp, d.Message = true, "not started"
			}
			return &d.Stop(plan.Waiting, "%s", d.Message).Step
		case t.failure != nil:
			d.Stop(plan.Waiting, "waiting for the cloud to answer: %v", t.failure)
		case d.Op == plan.OpNone && d.Outcome == plan.Planned:
			d.Stop(plan.Waiting, "waiting to look at it again")
		case d.Unknown() != "":
			d.Stop(plan.Waiting, "waiting for its %s to be known", d.Unknown())
		case d.Op != plan.OpNone:
			if t.advance(c, d) {
				continue
			}
		}
		switch {
		case d.Outcome != plan.Waiting:
		case t.NoWait:
			t.suspended.put(name, c)
		case d.Action == plan.Update:
			// The next round must not repeat its writes without end. The rest starts afresh.
			clear(c.failed)
			c.unconfirmed, c.showsBy = nil, time.Time{}
			t.suspended.put(name, c)
		}
		if c.action != "" {
			event := EventOf(&d.Step)
			event.Action = c.action
			t.Emit(event)
		}
		return &d.Step
	}
}

// advance does one operation or wait. It reports whether to decide again; if not, it has ended the decision.
func (t *task) advance(c *attempts, d *plan.Decision) bool {
	if c.action == "" {
		c.action = d.Action
		t.Emit(Event{Key: d.Key, Type: d.Type, ID: d.ID, Action: d.Action, Outcome: plan.Planned, Message: d.Why})
	}
	switch {
	case d.Op == plan.OpAwait && t.NoWait:
		d.Stop(plan.Waiting, "%s", d.Message)
		return false
	case c.unconfirmed != nil && t.NoWait && time.Now().Before(c.unconfirmed.until):
		return postpone(d, c.unconfirmed.until, "waiting to see whether the request took effect")
	case d.Op == plan.OpAwait:
		t.announce(c, d, d.Message)
		_, t.failure = t.Observer.PollAfter(t.ctx, d.Target.Type, time.Since(c.deadline(d.Message, 0)))
		return true
	case c.unconfirmed != nil:
		t.watch(c, d)
		return true
	}
	fingerprint := d.Fingerprint()
	// What takes several writes is making progress as long as the old values move.
	stepwise := true
	switch d.Op {
	case plan.OpUpdate:
		fingerprint += fmt.Sprint(d.Changes)
	case plan.OpReplace, plan.OpSupersede:
		stepwise = len(d.First()) > 0
	case plan.OpRestart, plan.OpStandBy, plan.OpRestore, plan.OpStart:
		fingerprint += fmt.Sprint(d.Target.Status, d.Target.Fields, cloud.OrZero(d.Target.Standby))
	default:
		stepwise = false
	}
	if c.succeeded[fingerprint] > 0 && stepwise && time.Now().Before(c.showsBy) {
		// A cloud may carry an update out after it has replied, and sending it again would only disturb that.
		if t.NoWait {
			return postpone(d, time.Now().Add(pace.PollInterval), "waiting for the cloud to show the change")
		}
		_, t.failure = t.Observer.Poll(t.ctx, d.Target.Type)
		return true
	}
	if c.succeeded[fingerprint] >= mostRepeats {
		return t.giveUp(d, "the cloud accepts the change but does not show it: "+describeChanges(d))
	}
	err := t.perform(d)
	if ended, ok := errors.AsType[*stepError](err); ok {
		if ended.Outcome == plan.Blocked {
			return t.giveUp(d, ended.Message)
		}
		d.Stop(plan.Waiting, "%s", ended.Message)
		d.HeldUp, d.Wait = ended.HeldUp, ended.Wait
		return false
	}
	if err == nil {
		if d.Action == plan.Claim {
			// A claim and its withdrawal each prove that the other has shown, and rivals may collide any number of times.
			c.succeeded = map[string]int{fingerprint: c.succeeded[fingerprint]}
		}
		c.succeeded[fingerprint]++
		c.showsBy = time.Now().Add(t.SettleTime)
		return true
	}
	return t.afterFailure(c, d, err)
}

func (t *task) announce(c *attempts, d *plan.Decision, message string) {
	if c.announced != message {
		c.announced = message
		t.Emit(Event{Key: d.Key, Type: d.Type, ID: d.ID, Action: c.action, Outcome: plan.Waiting, Message: message, Wait: d.Wait})
	}
}

func describeChanges(d *plan.Decision) string {
	lines := []string{d.Why}
	for _, change := range d.Changes {
		lines = append(lines, fmt.Sprintf("%s is %s, not %s", change.Field, change.Old, change.New))
	}
	return strings.Join(lines, "; ")
}

// stepError ends an operation that is made of other steps, with the outcome of one of them.
type stepError struct{ *plan.Step }

func (e *stepError) Error() string { return e.Message }

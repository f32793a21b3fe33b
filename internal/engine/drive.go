package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
)

// How often one operation is tried in a pass, by the class of its error.
var mostAttempts = map[cloud.Class]int{cloud.Retry: 8, cloud.Unknown: 3, cloud.Stale: 4, cloud.NotFound: 4}

// mostRepeats is how often an operation may succeed without the cloud showing it.
const mostRepeats = 2

// course is the history of one task's operations.
type course struct {
	// succeeded counts each operation by the state that it started from, and showsBy is when the last must show.
	succeeded map[string]int
	showsBy   time.Time
	failed    map[failure]int
	// action is the first that the task set out on, and announced the last wait that it told of.
	action    Action
	announced string
	// doubt is an operation whose outcome is unknown.
	doubt *doubt
}

type failure struct {
	fingerprint string
	class       cloud.Class
}

type doubt struct {
	op          operation
	fingerprint string
	until       time.Time
	seen        func()
}

// resolvedBy reports whether a later decision shows the operation's effect. Of a create, only the resource itself does.
func (u *doubt) resolvedBy(d *decision) bool {
	if u.op == opCreate {
		return d.ID != ""
	}
	return d.fingerprint() != u.fingerprint
}

// converge brings one want to its spec.
func (t *task) converge(want *cloud.Want) *Step {
	created, rebound, retained := false, false, false
	next := func() *decision {
		d := t.scope.decide(want, t)
		// A successor inherits the retain that only its predecessor's mark said.
		retained = retained || d.op == opReplace && d.mark.Retain
		d.mark.Retain = d.mark.Retain || retained && d.op == opCreate
		created = created || d.op == opCreate
		if d.op != opAttach && d.op != opDetach || rebound {
			return d
		}
		// A server was just given its ports, and the closing observation checks that. Only a deferred one has news.
		if created && !slices.ContainsFunc(d.spec.Holds, t.isDeferred) {
			d.Outcome, d.op = Done, opNone
			return d
		}
		rebound = true
		t.failure = errors.Join(t.failure, t.world.refresh(t.ctx, cloud.TypePort))
		return t.scope.decide(want, t)
	}
	// The first decision waits for what the want needs, which must not happen in its turn.
	if d := t.scope.decide(want, t); d.op == opNone && d.Outcome != Planned && t.failure == nil {
		return &d.Step
	}
	step := t.inTurn(string(want.Key), &Step{Key: want.Key, Type: want.Type}, next)
	return t.returnToService(want, step)
}

func (t *task) isDeferred(port string) bool {
	r := t.world.ByID(port)
	return r != nil && r.Allocation == cloud.Deferred && len(r.Addresses) == 0
}

// remove carries out the fate of one leftover.
func (t *task) remove(l *leftover) *Step {
	reread := false
	next := func() *decision {
		d := t.scope.decideLeftover(l, t)
		types := t.types[l.resource.Type].Cascades
		if l.spareOf != nil {
			types = append([]cloud.Type{l.resource.Type}, types...)
		}
		if d.op != opDelete || reread || len(types) == 0 {
			return d
		}
		reread = true
		t.failure = errors.Join(t.failure, t.world.refresh(t.ctx, types...))
		return t.scope.decideLeftover(l, t)
	}
	return t.drive(next)
}

func (t *task) inTurn(name string, step *Step, next func() *decision) *Step {
	turn := t.turnAt(name)
	if err := turn.take(t.ctx); err != nil {
		return &(&decision{Step: *step}).stop(Waiting, "waiting for another run of this process").Step
	}
	defer turn.give()
	return t.drive(next)
}

// drive decides and acts until there is nothing more to do in this pass.
func (t *task) drive(next func() *decision) *Step {
	c := &course{failed: map[failure]int{}}
	for {
		d := next()
		if c.succeeded == nil {
			c.succeeded = t.memory.resume(d.Subject())
		}
		if d.op == opAwait && d.target.State == cloud.Pending && len(d.draws) == 0 {
			// A balancer has its address minutes before it is up.
			t.noteDrawn()
		}
		if c.doubt != nil && t.failure == nil && c.doubt.resolvedBy(d) {
			c.doubt.seen()
			c.doubt = nil
			t.wrote.Store(true)
		}
		switch {
		case t.ctx.Err() != nil && d.op != opNone:
			if d.op != opAwait {
				d.HeldUp, d.Message = true, "not started"
			}
			return &d.stop(Waiting, "%s", d.Message).Step
		case t.failure != nil:
			d.stop(Waiting, "waiting for the cloud to answer: %v", t.failure)
		case d.op == opNone && d.Outcome == Planned:
			d.stop(Waiting, "waiting to look at it again")
		case d.op != opNone:
			if t.advance(c, d) {
				continue
			}
		}
		if d.Outcome == Waiting && d.Action == Update {
			t.memory.suspend(d.Subject(), c.succeeded)
		}
		if c.action != "" {
			event := d.event()
			event.Action = c.action
			t.desired.emit(event)
		}
		return &d.Step
	}
}

// advance does one operation or wait. It reports whether to decide again; if not, it has ended the decision.
func (t *task) advance(c *course, d *decision) bool {
	if c.action == "" {
		c.action = d.Action
		t.desired.emit(Event{Key: d.Key, Type: d.Type, ID: d.ID, Action: d.Action, Outcome: Planned, Message: d.Why})
	}
	switch {
	case d.op == opAwait && t.desired.NoWait:
		d.stop(Waiting, "%s", d.Message)
		return false
	case d.op == opAwait:
		t.announce(c, d, d.Message)
		_, t.failure = t.world.poll(t.ctx, d.target.Type)
		return true
	case c.doubt != nil:
		t.watch(c, d)
		return true
	}
	fingerprint := d.fingerprint()
	if d.op == opUpdate {
		// An update that takes several writes is making progress as long as the old values move.
		fingerprint += fmt.Sprint(d.Changes)
	}
	if c.succeeded[fingerprint] > 0 && d.op == opUpdate && t.Clock.Now().Before(c.showsBy) {
		// A cloud may carry an update out after it has replied, and sending it again would only disturb that.
		_, t.failure = t.world.poll(t.ctx, d.target.Type)
		return true
	}
	if c.succeeded[fingerprint] >= mostRepeats {
		return t.giveUp(d, "the cloud accepts the change but does not show it: "+describeChanges(d))
	}
	err := t.perform(d)
	if ended, ok := errors.AsType[*stepError](err); ok {
		if ended.Outcome == Blocked {
			return t.giveUp(d, ended.Message)
		}
		d.HeldUp = ended.HeldUp
		d.stop(Waiting, "%s", ended.Message)
		return false
	}
	if err == nil {
		c.succeeded[fingerprint]++
		c.showsBy = t.Clock.Now().Add(t.SettleTime)
		return true
	}
	return t.recover(c, d, err)
}

// recover does what an error's class calls for.
func (t *task) recover(c *course, d *decision, err error) bool {
	class, fingerprint := cloud.ClassOf(err), d.fingerprint()
	c.failed[failure{fingerprint, class}]++
	attempts := c.failed[failure{fingerprint, class}]
	exhausted := attempts >= mostAttempts[class]
	if class == cloud.Unknown {
		until := t.Clock.Now().Add(t.SettleTime)
		c.doubt = &doubt{d.op, fingerprint, until, t.unsure.add(until)}
	}
	switch {
	case class == cloud.Retry && (exhausted || t.desired.NoWait && attempts > 2 || t.gate() != nil):
		d.stop(Waiting, "waiting to try again: %v", err)
		return false
	case exhausted:
		return t.giveUp(d, err.Error())
	case class == cloud.Unknown:
		t.announce(c, d, "waiting to see whether the request took effect: "+err.Error())
		return true
	case class == cloud.Retry:
		t.announce(c, d, "waiting to try again: "+err.Error())
	}
	if t.sleep(t.ctx, t.backOff(attempts-1)) == nil {
		t.failure = t.world.refresh(t.ctx, d.touches()...)
	}
	return true
}

// watch looks for the effect of an unknown write. Only a list that began after the settle time rules it out.
func (t *task) watch(c *course, d *decision) {
	over := true
	for _, touched := range d.touches() {
		began, err := t.world.poll(t.ctx, touched)
		t.failure = errors.Join(t.failure, err)
		over = over && err == nil && !began.Before(c.doubt.until)
	}
	if over {
		c.doubt.seen()
		c.doubt = nil
	}
}

func (t *task) giveUp(d *decision, message string) bool {
	t.memory.noteRefusal(d.Subject(), d.fingerprint(), message)
	d.block("%s", message)
	return false
}

func (t *task) announce(c *course, d *decision, message string) {
	if c.announced != message {
		c.announced = message
		t.desired.emit(Event{Key: d.Key, Type: d.Type, ID: d.ID, Action: c.action, Outcome: Waiting, Message: message})
	}
}

// touches returns the types whose lists show the operation's effect.
func (d *decision) touches() []cloud.Type {
	types := []cloud.Type{d.Type}
	if d.target != nil {
		types = append(types, d.target.Type)
	}
	if d.Type == cloud.TypeServer || d.op == opUnbind {
		types = append(types, cloud.TypePort)
	}
	return slices.Compact(types)
}

func describeChanges(d *decision) string {
	lines := []string{d.Why}
	for _, change := range d.Changes {
		lines = append(lines, change.Field+" is "+change.Old+", not "+change.New)
	}
	return summarise(lines, "; ")
}

// stepError ends an operation that is made of other steps, with the outcome of one of them.
type stepError struct{ *Step }

func (e *stepError) Error() string { return e.Message }

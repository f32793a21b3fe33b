package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/plan"
	"github.com/berth/berth/internal/pace"
)

// bindPatience is how long an attach or detach may take before the round moves on without it.
const bindPatience = 2 * time.Minute

// perform carries out a decision's operation, and records its effect in the snapshot.
func (t *task) perform(d *plan.Decision) error {
	driver, r := t.Driver, d.Target
	t.kind, t.queue = pace.WriteKind{Type: d.Type, Operation: int(d.Op)}, t.queueOf(d)
	if (d.Op == plan.OpUpdate || d.Op == plan.OpDelete) && t.Traits.Info(r.Type).Batched {
		return t.writeInBatch(d)
	}
	switch d.Op {
	case plan.OpCreate:
		return t.create(d)
	case plan.OpUpdate:
		if err := t.pause(d, "joining of "+d.Fingerprint(), d.Spec.Delay, "its new members to start"); err != nil {
			return err
		}
		if slices.ContainsFunc(d.Changed, func(f cloud.Field) bool { return f.Stops }) {
			if err := t.drain(d); err != nil {
				return err
			}
		}
		return t.update(r, d.Changed)
	case plan.OpMark:
		return t.change(r, func(ctx context.Context) (*cloud.Resource, error) { return driver.SetMark(ctx, r, &d.Mark) })
	case plan.OpUnmark:
		return t.change(r, func(ctx context.Context) (*cloud.Resource, error) { return driver.SetMark(ctx, r, nil) })
	case plan.OpClaim:
		return t.claim(d)
	case plan.OpWithdraw:
		return t.withdraw(d)
	case plan.OpAttach:
		return t.bind(d, func(ctx context.Context) error { return driver.Attach(ctx, r, d.Other) })
	case plan.OpDetach:
		return t.detach(d)
	case plan.OpUnbind:
		return t.unbind(d.Other)
	case plan.OpDelete:
		return t.delete(r)
	case plan.OpReplace, plan.OpSupersede, plan.OpRestart:
		return t.disturb(d)
	case plan.OpStandBy:
		return t.standBy(r)
	case plan.OpNoteMoves:
		return t.noteMoves(d)
	case plan.OpRestore:
		return t.change(r, func(ctx context.Context) (*cloud.Resource, error) { return nil, t.Traits.Keeper.Restore(ctx, r) })
	case plan.OpStart:
		return t.change(r, func(ctx context.Context) (*cloud.Resource, error) { return nil, t.Traits.Keeper.Start(ctx, r) })
	case plan.OpRetire:
		return t.retire(d)
	case plan.OpMove:
		return t.move(d)
	}
	panic(fmt.Sprint("no such operation: ", d.Op))
}

// queueOf names what takes the operation's writes one at a time, if anything does.
func (t *task) queueOf(d *plan.Decision) string {
	switch {
	case t.Traits.Info(d.Type).OneAtATime:
		return string(d.Key.Object())
	case d.Op == plan.OpCreate:
		return d.Spec.Queue
	case d.Target != nil:
		return d.Target.Queue
	}
	return ""
}

// gate refuses a write once the run is cancelled or its lease has run out.
func (t *task) gate() error {
	if err := t.ctx.Err(); err != nil || t.Lease == nil {
		return err
	}
	return t.Lease.Check()
}

// write is the one way to change the cloud.
func (t *task) write(call func(context.Context) error) error {
	notSent := func(err error) error { return &cloud.Error{Class: cloud.Retry, Message: err.Error(), Cause: err} }
	if t.queue != "" {
		release, err := t.locks.Take(t.ctx, "writes of "+t.queue)
		if err != nil {
			return notSent(err)
		}
		defer release()
	}
	// Whoever holds a queue's turn keeps others waiting.
	done, err := t.Workers.Take(t.ctx, t.kind, t.last && t.queue == "")
	if err != nil {
		return notSent(err)
	}
	began := time.Now()
	defer func() { done(time.Since(began)) }()
	if err := t.gate(); err != nil {
		return notSent(err)
	}
	err = call(cloud.WithGate(t.ctx, t.gate))
	if err == nil {
		t.wrote.Store(true)
	}
	if t.Traits.ReadsLag {
		t.Unsettled.Lag(time.Now().Add(t.SettleTime))
	}
	return err
}

func (t *task) create(d *plan.Decision) error {
	creation := cloud.Creation{Type: d.Type, Mark: d.Mark, Spec: d.Spec, Predecessors: cloud.IDs(t.scope.EndedAs(d.Mark.Digest))}
	t.History.NoteMade(d.Key, d.Spec)
	if d.Spec.Bulk != "" {
		if sent, err := t.createInBulk(creation); sent {
			return err
		}
	}
	return t.write(func(ctx context.Context) error { return t.createOne(ctx, creation) })
}

func (t *task) createOne(ctx context.Context, creation cloud.Creation) error {
	made, err := t.Driver.Create(ctx, creation)
	if err != nil {
		return err
	}
	return t.noteMade(made)
}

func (t *task) noteMade(made *cloud.Resource) error {
	t.Observer.Wrote(made.ID, made)
	if !t.scope.Marked(made) {
		return &cloud.Error{Class: cloud.Blocked, Message: fmt.Sprintf("the cloud made %s but dropped its mark, so Berth cannot own it; delete it by hand", made.Ref())}
	}
	return nil
}

func (t *task) change(r *cloud.Resource, call func(context.Context) (*cloud.Resource, error)) error {
	var changed *cloud.Resource
	err := t.write(func(ctx context.Context) (err error) {
		changed, err = call(ctx)
		return err
	})
	switch {
	case err != nil:
		return err
	case changed == nil:
		_, t.failure = t.Observer.Get(t.ctx, r.Type, r.ID)
	default:
		t.Observer.Wrote(r.ID, changed)
	}
	return nil
}

func (t *task) update(r *cloud.Resource, changed []cloud.Field) error {
	err := t.change(r, func(ctx context.Context) (*cloud.Resource, error) { return t.Driver.Update(ctx, r, changed) })
	for _, field := range changed {
		if field.On != nil && t.failure == nil {
			_, t.failure = t.Observer.Get(t.ctx, field.On.Type, field.On.ID)
		}
	}
	return err
}

func (t *task) delete(r *cloud.Resource) error {
	err := t.write(func(ctx context.Context) error { return t.Driver.Delete(ctx, r) })
	switch {
	case err != nil && cloud.ClassOf(err) != cloud.NotFound:
		return err
	case err == nil && t.Traits.Info(r.Type).SlowDelete:
		going := *r
		going.State = cloud.Deleting
		t.Observer.Wrote(r.ID, &going)
	default:
		t.Observer.Wrote(r.ID, nil)
	}
	t.wrote.Store(true)
	t.removed.Store(true)
	return nil
}

func (t *task) detach(d *plan.Decision) error {
	call := func(ctx context.Context) error { return t.Driver.Detach(ctx, d.Target, d.Other) }
	if d.Target.Type.Traits().Holds == d.Other.Type {
		return t.bind(d, call)
	}
	attached := func() bool {
		use, used := t.scope.Use(d.Target.ID, d.Other.ID)
		return used && !use.Draining
	}
	// Two removals may both need the same user out of their way.
	release, err := t.locks.Take(t.ctx, d.Target.ID)
	if err != nil {
		return nil
	}
	defer release()
	if !attached() {
		return nil
	}
	return t.writeAndExpect(call, d.Target.Type, d.Target.Ref()+" to be detached from "+d.Other.ID, func() bool { return !attached() })
}

// bind attaches or detaches a port, and waits until the port shows it.
func (t *task) bind(d *plan.Decision, call func(context.Context) error) error {
	what := d.Other.Ref() + " to be attached to " + d.Target.Ref()
	if d.Op == plan.OpDetach {
		what = d.Other.Ref() + " to be detached from " + d.Target.Ref()
	}
	return t.writeAndExpect(call, d.Other.Type, what, func() bool {
		port := t.scope.ByID(d.Other.ID)
		return port == nil || port.Holder != d.Other.Holder
	})
}

// unbind frees a port whose server is not listed. Only the server's own ID can tell that it is gone.
func (t *task) unbind(port *cloud.Resource) error {
	freed := func() bool {
		now := t.scope.ByID(port.ID)
		return now == nil || now.Holder != port.Holder
	}
	if _, t.failure = t.Observer.Poll(t.ctx, port.Type); t.failure != nil || freed() {
		return nil
	}
	server, err := t.Observer.Get(t.ctx, port.Type.Traits().HeldBy, port.Holder)
	if t.failure = err; err != nil || server != nil {
		return nil
	}
	// The cloud usually does it by itself, a moment after the server has gone.
	byItself, forced := port.Ref()+" to be unbound from a server that is gone", port.Ref()+" to be unbound"
	if t.attempts.deadlines[forced].IsZero() {
		if err := t.expect(port.Type, 3*t.SettleTime, byItself, freed); err == nil || !t.attempts.deadlines[byItself].IsZero() {
			return err
		}
	}
	gone := &cloud.Resource{Type: port.Type.Traits().HeldBy, ID: port.Holder, State: cloud.Gone}
	return t.writeAndExpect(func(ctx context.Context) error { return t.Driver.Detach(ctx, gone, port) }, port.Type, forced, freed)
}

// writeAndExpect makes a write that takes a while to show, unless an earlier round made it and its wait is not over.
func (t *task) writeAndExpect(call func(context.Context) error, listed cloud.Type, what string, shown func() bool) error {
	if t.attempts.deadlines[what].IsZero() {
		if err := t.write(call); err != nil {
			return err
		}
	}
	return t.expect(listed, bindPatience, what, shown)
}

// expect polls until the cloud shows something, and ends the step as waiting if it does not in time.
// A step that may not wait looks once, and keeps the deadline for a later round.
func (t *task) expect(listed cloud.Type, patience time.Duration, what string, shown func() bool) error {
	deadline := t.attempts.deadline(what, patience)
	err := t.Observer.Refresh(t.ctx, listed)
	for err == nil && !shown() && time.Now().Before(deadline) && !t.NoWait {
		_, err = t.Observer.Poll(t.ctx, listed)
	}
	if shown() || !t.NoWait || !time.Now().Before(deadline) {
		delete(t.attempts.deadlines, what)
	}
	if shown() {
		return nil
	}
	return waitingFor(what, time.Time{})
}

// pause returns once some time has passed since the step first asked for the pause of that name. The cloud does not
// say since when something has been so, and so a new process waits anew.
func (t *task) pause(d *plan.Decision, name string, length time.Duration, what string) error {
	if length == 0 {
		return nil
	}
	waiting := waitingFor(what, t.attempts.deadline(name, length))
	if time.Now().Before(waiting.Wait.Until) {
		if t.NoWait {
			return waiting
		}
		t.Emit(Event{Key: d.Key, Type: d.Type, ID: d.ID, Action: d.Action, Outcome: plan.Waiting, Message: waiting.Message, Wait: waiting.Wait})
	}
	if pace.Sleep(t.ctx, time.Until(waiting.Wait.Until)) != nil {
		return waiting
	}
	return nil
}

func waitingFor(what string, until time.Time) *stepError {
	return &stepError{&plan.Step{Outcome: plan.Waiting, Message: "waiting for " + what, Wait: plan.Wait{Until: until}}}
}

package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
)

// bindPatience is how long an attach or detach may take before the pass moves on without it.
const bindPatience = 2 * time.Minute

// perform carries out a decision's operation, and records its effect in the world.
func (t *task) perform(d *decision) error {
	driver, r := t.driver, d.target
	t.kind = writeKind{d.Type, d.op}
	if t.queue = nil; t.queueOf(d) != "" {
		t.queue = t.turnAt("writes of " + t.queueOf(d))
	}
	if (d.op == opUpdate || d.op == opDelete) && t.types[r.Type].Batched {
		return t.writeInBatch(d)
	}
	switch d.op {
	case opCreate:
		return t.create(d)
	case opUpdate:
		return t.change(r, func(ctx context.Context) (*cloud.Resource, error) { return driver.Update(ctx, r, d.changed) })
	case opMark:
		return t.change(r, func(ctx context.Context) (*cloud.Resource, error) { return driver.SetMark(ctx, r, &d.mark) })
	case opUnmark:
		return t.change(r, func(ctx context.Context) (*cloud.Resource, error) { return driver.SetMark(ctx, r, nil) })
	case opClaim:
		// The driver reads back, and the next decision withdraws unless ours is the only claim.
		return t.change(r, func(ctx context.Context) (*cloud.Resource, error) { return driver.SetClaim(ctx, r, d.mark, true) })
	case opWithdraw:
		return t.withdraw(d)
	case opAttach:
		return t.bind(d, func(ctx context.Context) error { return driver.Attach(ctx, r, d.other) })
	case opDetach:
		return t.detach(d)
	case opUnbind:
		return t.unbind(d.other)
	case opDelete:
		return t.delete(r)
	case opReplace:
		return t.replace(d)
	}
	panic(fmt.Sprint("no such operation: ", d.op))
}

// queueOf names what takes the operation's writes one at a time, if anything does.
func (t *task) queueOf(d *decision) string {
	switch {
	case t.types[d.Type].OneAtATime:
		return string(d.Key.Object())
	case d.op == opCreate:
		return d.spec.Queue
	case d.target != nil:
		return d.target.Queue
	}
	return ""
}

// gate refuses a write once the run is cancelled or its lease has run out.
func (t *task) gate() error {
	if err := t.ctx.Err(); err != nil || t.held == nil {
		return err
	}
	return t.held.check()
}

// write is the one way to change the cloud.
func (t *task) write(call func(context.Context) error) error {
	notSent := func(err error) error { return &cloud.Error{Class: cloud.Retry, Message: err.Error(), Cause: err} }
	if t.queue != nil {
		if err := t.queue.take(t.ctx); err != nil {
			return notSent(err)
		}
		defer t.queue.give()
	}
	done, err := t.workers.take(t.ctx, t.kind)
	if err != nil {
		return notSent(err)
	}
	began := t.Clock.Now()
	defer func() { done(t.Clock.Now().Sub(began)) }()
	if err := t.gate(); err != nil {
		return notSent(err)
	}
	err = call(cloud.WithGate(t.ctx, t.gate))
	if err == nil {
		t.wrote.Store(true)
	}
	if t.traits.ReadsLag {
		t.unsure.lag(t.Clock.Now().Add(t.SettleTime))
	}
	return err
}

func (t *task) create(d *decision) error {
	creation := cloud.Creation{Type: d.Type, Mark: d.mark, Spec: d.spec, Predecessors: idsOf(t.world.find(endedAs, d.mark.Digest))}
	t.memory.noteMade(d.Key, d.spec)
	return t.write(func(ctx context.Context) error {
		made, err := t.driver.Create(ctx, creation)
		if err != nil {
			return err
		}
		t.world.wrote(made.ID, made)
		if !t.world.marked(made) {
			return &cloud.Error{Class: cloud.Blocked, Message: fmt.Sprintf("the cloud made %s but dropped its mark, so Berth cannot own it; delete it by hand", made.Ref())}
		}
		return nil
	})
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
		_, t.failure = t.world.get(t.ctx, r.Type, r.ID)
	default:
		t.world.wrote(r.ID, changed)
	}
	return nil
}

func (t *task) withdraw(d *decision) error {
	err := t.change(d.target, func(ctx context.Context) (*cloud.Resource, error) {
		return t.driver.SetClaim(ctx, d.target, d.mark, false)
	})
	if err != nil {
		return err
	}
	if d.Action != Claim {
		t.removed.Store(true)
		return nil
	}
	// Rivals withdraw together, and jitter lets one of them come back first.
	if t.sleep(t.ctx, t.backOff(2)) == nil {
		t.failure = t.world.refresh(t.ctx, d.Type)
	}
	return nil
}

func (t *task) delete(r *cloud.Resource) error {
	err := t.write(func(ctx context.Context) error { return t.driver.Delete(ctx, r) })
	switch {
	case err != nil && cloud.ClassOf(err) != cloud.NotFound:
		return err
	case err == nil && t.types[r.Type].SlowDelete:
		going := *r
		going.State = cloud.Deleting
		t.world.wrote(r.ID, &going)
	default:
		t.world.wrote(r.ID, nil)
	}
	t.wrote.Store(true)
	t.removed.Store(true)
	return nil
}

func (t *task) detach(d *decision) error {
	call := func(ctx context.Context) error { return t.driver.Detach(ctx, d.target, d.other) }
	if d.target.Type == cloud.TypeServer && d.other.Type == cloud.TypePort {
		return t.bind(d, call)
	}
	attached := func() bool {
		_, used := t.world.use(d.target.ID, d.other.ID)
		return used
	}
	// Two removals may both need the same user out of their way.
	turn := t.turnAt(d.target.ID)
	if err := turn.take(t.ctx); err != nil {
		return nil
	}
	defer turn.give()
	if !attached() {
		return nil
	}
	if err := t.write(call); err != nil {
		return err
	}
	return t.expect(d.target.Type, bindPatience, d.target.Ref()+" to be detached", func() bool { return !attached() })
}

// bind attaches or detaches a port, and waits until the port shows it.
func (t *task) bind(d *decision, call func(context.Context) error) error {
	if err := t.write(call); err != nil {
		return err
	}
	return t.expect(cloud.TypePort, bindPatience, d.other.Ref()+" to show the change", func() bool {
		port := t.world.ByID(d.other.ID)
		return port == nil || port.Holder != d.other.Holder
	})
}

// unbind frees a port whose server is not listed. Only the server's own ID can tell that it is gone.
func (t *task) unbind(port *cloud.Resource) error {
	freed := func() bool {
		now := t.world.ByID(port.ID)
		return now == nil || now.Holder != port.Holder
	}
	if _, t.failure = t.world.poll(t.ctx, cloud.TypePort); t.failure != nil || freed() {
		return nil
	}
	server, err := t.world.get(t.ctx, cloud.TypeServer, port.Holder)
	if t.failure = err; err != nil || server != nil {
		return nil
	}
	what := port.Ref() + " to be unbound from a server that is gone"
	if t.expect(cloud.TypePort, 3*t.SettleTime, what, freed) == nil {
		return nil
	}
	gone := &cloud.Resource{Type: cloud.TypeServer, ID: port.Holder, State: cloud.Gone}
	if err := t.write(func(ctx context.Context) error { return t.driver.Detach(ctx, gone, port) }); err != nil {
		return err
	}
	return t.expect(cloud.TypePort, bindPatience, what, freed)
}

// expect polls until the cloud shows something, and ends the step as waiting if it does not in time.
func (t *task) expect(listed cloud.Type, patience time.Duration, what string, shown func() bool) error {
	deadline := t.Clock.Now().Add(patience)
	err := t.world.refresh(t.ctx, listed)
	for err == nil && !shown() && t.Clock.Now().Before(deadline) {
		_, err = t.world.poll(t.ctx, listed)
	}
	if shown() {
		return nil
	}
	return &stepError{&Step{Outcome: Waiting, Message: "waiting for " + what}}
}

// replace removes a resource, once its successor is known to be possible. The next decision creates that.
func (t *task) replace(d *decision) error {
	live := d.target
	if live.Type == cloud.TypeServer && (live.State != cloud.Failed || !live.NeverServed) {
		if planned := t.planned.decisions[d.Key]; planned == nil || planned.op != opReplace || planned.ID != live.ID {
			return &stepError{&Step{Outcome: Waiting, Message: "waiting for a plan that shows this replacement"}}
		}
		if err := t.awaitRollTurn(d); err != nil {
			return err
		}
	}
	if _, err := read(t.ctx, t.Engine, func() (any, error) { return nil, t.driver.CheckReplacement(t.ctx, live, d.spec) }); err != nil {
		return &stepError{&Step{Outcome: Blocked, Message: fmt.Sprintf("%s stays, because its replacement would fail: %v", live.Ref(), err)}}
	}
	if err := t.takeOutOfService(d.Key); err != nil {
		return err
	}
	step := t.remove(&leftover{resource: live, mark: *live.Mark, action: Delete, why: d.Why, replacing: true})
	if step.Outcome != Done {
		return &stepError{step}
	}
	return nil
}

// servedBy returns the wants that send traffic to a server.
func (p *planner) servedBy(server cloud.Key) []*cloud.Want {
	return slices.DeleteFunc(slices.Clone(p.order), func(want *cloud.Want) bool {
		return !slices.Contains(p.decisions[want.Key].serves, server)
	})
}

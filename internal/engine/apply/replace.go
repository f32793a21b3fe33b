package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
	"github.com/berth/berth/internal/engine/plan"
	"github.com/berth/berth/internal/pace"
)

// How long a server waits for others to free their quota, and for its connections to end, before the round moves on.
const roomPatience, drainPatience = 10 * time.Minute, time.Hour

// disturb takes a resource out of service in its turn, and begins its replacement or restart. The next decisions go on with that.
func (t *task) disturb(d *plan.Decision) error {
	live := d.Target
	if d.Disturbs() {
		if planned := t.Plan.DecisionFor(d.Key); planned == nil || planned.Op != d.Op || planned.ID != live.ID {
			return waitingFor("a plan that shows this change", time.Time{})
		}
		if first := d.First(); len(first) > 0 {
			return t.update(live, first)
		}
		// Taking another turn would put a server that is draining back into its pools.
		if t.attempts.outOfService != live.ID {
			if err := t.awaitRollTurn(d); err != nil {
				return err
			}
		}
	}
	if d.Op == plan.OpSupersede {
		release, err := t.takeRoom(d)
		if err != nil {
			return err
		}
		defer release()
	}
	if d.Op != plan.OpRestart {
		if err := pace.Retry(t.ctx, func() error { return t.Driver.CheckReplacement(t.ctx, live, d.Spec) }); err != nil {
			err = fmt.Errorf("%s stays, because its replacement would fail: %w", live.Ref(), err)
			if refusal, ok := errors.AsType[*cloud.Error](err); ok && refusal.MayBeLag {
				return err
			}
			return &stepError{&plan.Step{Outcome: plan.Blocked, Message: err.Error()}}
		}
	}
	t.attempts.outOfService = live.ID
	if err := t.drain(d); err != nil {
		return err
	}
	if err := t.noteMoves(d); err != nil {
		return err
	}
	switch d.Op {
	case plan.OpRestart:
		return t.update(live, d.Changed)
	case plan.OpSupersede:
		return t.standBy(live)
	}
	return t.retire(d)
}

// drain takes a server out of its pools, and waits for its connections to end. A removal has a rule of its own for that wait.
func (t *task) drain(d *plan.Decision) error {
	if err := t.takeOutOfService(d.Key); err != nil {
		return err
	}
	pool := t.scope.DrainingFrom(d.ID)
	if pool == nil || d.Op == plan.OpReplace {
		return nil
	}
	return t.expect(pool.Type, drainPatience, "its connections from "+t.scope.Describe(pool)+" to drain", func() bool { return t.scope.DrainingFrom(d.ID) == nil })
}

// takeRoom waits until the quota has room for one more successor. The caller has the server stand by before it releases the room.
func (t *task) takeRoom(d *plan.Decision) (release func(), err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for fits := func() bool { return len(t.scope.StandingBy())+t.takingRoom < d.Spec.Room }; !fits(); {
		t.mu.Unlock()
		err = t.expect(d.Type, roomPatience, "another replacement to free its quota", func() bool {
			t.mu.Lock()
			defer t.mu.Unlock()
			return fits()
		})
		if t.mu.Lock(); err != nil {
			return nil, err
		}
	}
	t.takingRoom++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.takingRoom--
	}, nil
}

// standBy records the ports in the order in which the server must get them back.
func (t *task) standBy(server *cloud.Resource) error {
	var ports []string
	nics, _ := addressing.LiveNICs(t.scope, server)
	for _, port := range append(cloud.Each(nics, func(n addressing.NIC) *cloud.Resource { return n.Port() }), t.scope.HeldBy(server.ID)...) {
		if port != nil && !slices.Contains(ports, port.ID) {
			ports = append(ports, port.ID)
		}
	}
	return t.change(server, func(ctx context.Context) (*cloud.Resource, error) {
		return nil, t.Traits.Keeper.StandBy(ctx, server, ports)
	})
}

// retire removes the decision's target, by the rules of any other removal.
func (t *task) retire(d *plan.Decision) error {
	if d.Fails {
		// A list can show the failure before it shows the reason.
		failed, _ := t.Observer.Get(t.ctx, d.Type, d.ID)
		t.History.NoteFailure(d, "its successor did not come up ("+cmp.Or(cloud.OrZero(failed).Fault, d.Target.Fault, d.Target.Status)+")")
	}
	if step := t.remove(plan.Predecessor(d)); step.Outcome != plan.Done {
		return &stepError{step}
	}
	return nil
}

func (t *task) noteMoves(d *plan.Decision) error {
	if len(d.Spec.Moves) == 0 || t.Traits.Mover == nil {
		return nil
	}
	port := t.scope.ByID(d.Spec.Holds[0])
	if port == nil {
		return waitingFor("the successor's first port", time.Time{})
	}
	return t.change(port, func(ctx context.Context) (*cloud.Resource, error) {
		return t.Traits.Mover.NoteMoves(ctx, d.Target, port, d.Spec)
	})
}

func (t *task) move(d *plan.Decision) error {
	return t.change(d.Other, func(ctx context.Context) (*cloud.Resource, error) { return t.Traits.Mover.Move(ctx, d.Target, d.Other) })
}

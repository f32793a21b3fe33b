package apply

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/pace"
	"github.com/berth/berth/internal/engine/plan"
)

// healthPatience is how long a new server may take to pass its health checks before the round moves on.
const healthPatience = 10 * time.Minute

// awaitRollTurn returns when a set can spare the server.
func (t *task) awaitRollTurn(d *plan.Decision) error {
	position := t.Plan.RollPosition(d.Key)
	if position == nil {
		return nil
	}
	for _, key := range position.After {
		if step := t.Step(key); step.Outcome != plan.Done {
			return heldBy(step)
		}
	}
	// The cloud does not say since when a server has been ready, so a resumed roll waits as well.
	if len(position.After) > 0 || slices.ContainsFunc(position.Servers, t.stays) {
		if err := t.awaitReadiness(d, position); err != nil {
			return err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if failed := t.stopped[position.Roll]; failed != nil {
		return heldBy(failed)
	}
	return nil
}

func heldBy(other *plan.Step) error { return &stepError{&new(plan.Decision).HoldFor(other).Step} }

// stays reports whether the plan leaves a server out of its set's roll.
func (t *task) stays(server cloud.Key) bool { return t.Plan.RollPosition(server) == nil }

// awaitReadiness gives the servers that were replaced before d the time to fail.
func (t *task) awaitReadiness(d *plan.Decision, position *plan.RollPosition) error {
	back := slices.Clone(position.After)
	for _, sibling := range position.Servers {
		if planned := t.Plan.DecisionFor(sibling); t.stays(sibling) && planned != nil && planned.Outcome == plan.Done {
			back = append(back, sibling)
		}
	}
	if position.WaitForHealthy {
		if err := t.awaitHealth(d.Key, back); err != nil {
			return err
		}
	}
	if position.MinReady == 0 {
		return nil
	}
	// The cloud does not tell, so the wait begins when this process first sees exactly these servers ready.
	ids, _ := t.readyIDs(back)
	waiting := &plan.Step{
		Key: d.Key, Type: d.Type, Action: plan.Replace, Outcome: plan.Waiting,
		Wait:    plan.Wait{Until: t.attempts.deadline("readiness of "+cloud.Set(ids...), position.MinReady)},
		Message: fmt.Sprintf("waiting for the set to stay ready for %.0f s", position.MinReady.Seconds()),
	}
	if time.Now().Before(waiting.Wait.Until) {
		if t.NoWait {
			return &stepError{waiting}
		}
		t.Emit(EventOf(waiting))
	}
	if pace.Sleep(t.ctx, time.Until(waiting.Wait.Until)) != nil || t.Observer.Refresh(t.ctx, d.Type) != nil {
		return &stepError{waiting}
	}
	if _, down := t.readyIDs(back); down != "" {
		return &stepError{&plan.Step{Outcome: plan.Blocked, Message: fmt.Sprintf("the roll stopped because %s did not stay ready", down)}}
	}
	return nil
}

// readyIDs returns the IDs of those servers that are ready, and the key of one that is not.
func (t *task) readyIDs(servers []cloud.Key) (ids []string, down cloud.Key) {
	for _, key := range servers {
		if live, _ := t.scope.Survivor(t.scope.ByKey(key)); live != nil && live.State == cloud.Ready {
			ids = append(ids, live.ID)
		} else {
			down = cmp.Or(down, key)
		}
	}
	return ids, down
}

func (t *task) awaitHealth(next cloud.Key, servers []cloud.Key) error {
	if err := t.convergePools(next); err != nil {
		return err
	}
	for _, desired := range t.Plan.ServedBy(next) {
		owner := desired
		if desired.Of != "" {
			owner = t.scope.ByKey(desired.Of)
		}
		err := t.expect(desired.Type, healthPatience, "the members of "+string(desired.Key)+" to be healthy", func() bool {
			pool, _ := t.scope.Survivor(owner)
			return pool != nil && !slices.ContainsFunc(pool.Members, func(m cloud.Member) bool { return m.Unhealthy && t.isOneOf(m, servers) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *task) isOneOf(member cloud.Member, servers []cloud.Key) bool {
	return slices.ContainsFunc(t.scope.AtAddress(member.Address.Addr()), func(port *cloud.Resource) bool {
		return slices.ContainsFunc(t.scope.Marks(port), func(mark cloud.Mark) bool {
			holder := t.scope.ByID(port.Holder)
			return slices.Contains(servers, mark.Key.Object()) || holder != nil && holder.Mark != nil && slices.Contains(servers, holder.Mark.Key)
		})
	})
}

func (t *task) noteRollFailure(desired *cloud.Desired, step *plan.Step) {
	position := t.Plan.RollPosition(desired.Key)
	if position == nil || step.Outcome != plan.Blocked || step.Action == plan.Update {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopped[position.Roll] = cmp.Or(t.stopped[position.Roll], step)
}

// takeOutOfService has a server's pools drop it before it is deleted.
func (t *task) takeOutOfService(server cloud.Key) error {
	t.mu.Lock()
	t.drained[server] = true
	t.mu.Unlock()
	return t.convergePools(server)
}

// returnToService puts a replaced server back into its pools before the next one goes.
func (t *task) returnToService(desired *cloud.Desired, step *plan.Step) *plan.Step {
	t.mu.Lock()
	drained := t.drained[desired.Key]
	if step.Outcome != plan.Waiting {
		delete(t.drained, desired.Key)
	}
	t.mu.Unlock()
	if drained && step.Outcome == plan.Done {
		if err := t.convergePools(desired.Key); err != nil {
			return &(&plan.Decision{Step: *step}).Stop(plan.Waiting, "waiting to be put back into service: %v", err).Step
		}
	}
	return step
}

func (t *task) convergePools(server cloud.Key) error {
	t.midRoll = true
	defer func() { t.midRoll = false }()
	for _, desired := range t.Plan.ServedBy(server) {
		if step := t.converge(desired); step.Outcome != plan.Done {
			return &stepError{&plan.Step{Outcome: step.Outcome, HeldUp: step.HeldUp, Message: step.Subject() + ": " + step.Message}}
		}
	}
	return nil
}

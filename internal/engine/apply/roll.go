package apply

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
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
	// A server that was stopped stays so through a resize, and only a new plan can tell whether the set can spare another.
	if _, down := t.readyIDs(position.After); down != "" {
		return waitingFor("a plan that knows that "+string(down)+" is down", time.Time{})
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
		if planned := t.Plan.DecisionFor(sibling); t.stays(sibling) && planned != nil && planned.Outcome == plan.Done && t.wasUp(sibling) {
			back = append(back, sibling)
		}
	}
	ids, _ := t.readyIDs(back)
	if position.WaitForHealthy {
		if err := t.awaitHealth(d, back, cloud.Set(ids...)); err != nil {
			return err
		}
	}
	if position.MinReady == 0 {
		return nil
	}
	what := fmt.Sprintf("the set to stay ready for %.0f s", position.MinReady.Seconds())
	if err := t.pause(d, "readiness of "+cloud.Set(ids...), position.MinReady, what); err != nil {
		return err
	}
	if t.Observer.Refresh(t.ctx, d.Type) != nil {
		return waitingFor(what, time.Time{})
	}
	if _, down := t.readyIDs(back); down != "" {
		return &stepError{&plan.Step{Outcome: plan.Blocked, Message: fmt.Sprintf("the roll stopped because %s did not stay ready", down)}}
	}
	return nil
}

// readyIDs returns the IDs of those servers that are ready, and the key of one that is not.
func (t *task) readyIDs(servers []cloud.Key) (ids []string, down cloud.Key) {
	for _, key := range servers {
		if live, _ := t.scope.Survivor(t.scope.ByKey(key)); live != nil && live.State == cloud.Ready && !live.Down {
			ids = append(ids, live.ID)
		} else {
			down = cmp.Or(down, key)
		}
	}
	return ids, down
}

// wasUp goes by the plan, since a server that has failed since must stop the roll.
func (t *task) wasUp(server cloud.Key) bool {
	live, _ := t.Plan.Survivor(t.Plan.ByKey(server))
	return live != nil && !live.Down
}

// awaitHealth returns when the balancers of d's server call the other servers healthy. IDs tells one such wait from the next.
func (t *task) awaitHealth(d *plan.Decision, servers []cloud.Key, ids string) error {
	if err := t.convergePools(d.Key); err != nil || len(servers) == 0 {
		return err
	}
	for _, desired := range t.Plan.ServedBy(d.Key) {
		if err := t.pause(d, "checks of "+ids, t.Plan.DecisionFor(desired.Key).Spec.ProofTime, "the health checks of "+string(desired.Key)); err != nil {
			return err
		}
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
	if position == nil || step.Outcome != plan.Blocked {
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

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
	if step := t.awaitPredecessors(position); step != nil {
		return heldBy(step)
	}
	// A server that was stopped stays so through a resize, and only a new plan can tell whether the set can spare another.
	if down := t.firstDown(position.After); down != "" {
		return waitingFor("a plan that knows that "+string(down)+" is down", time.Time{})
	}
	// The cloud does not say since when a server has been ready, so a resumed roll waits as well.
	if len(position.After)+len(position.Steady) > 0 {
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

// awaitPredecessors returns the step of a server before this one that did not come back, if any. All share one queue, so none is looked at twice.
func (t *task) awaitPredecessors(position *plan.RollPosition) *plan.Step {
	if len(position.After) > 0 {
		// The last ends last, so this saves waking for each of the others.
		t.Step(position.After[len(position.After)-1])
	}
	t.mu.Lock()
	back := min(t.back[position.Roll], len(position.After))
	t.mu.Unlock()
	for _, key := range position.After[back:] {
		if step := t.Step(key); step.Outcome != plan.Done {
			return step
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.back[position.Roll] = max(t.back[position.Roll], len(position.After))
	return nil
}

// awaitReadiness gives the servers that were replaced before d the time to fail.
func (t *task) awaitReadiness(d *plan.Decision, position *plan.RollPosition) error {
	checksHealth := position.WaitForHealthy && len(t.Plan.ServedBy(d.Key)) > 0
	if !checksHealth && position.MinReady == 0 {
		return nil
	}
	back := slices.Concat(position.After, position.Steady)
	ids := cloud.Hash(cloud.DigestLength, cloud.Set(cloud.Each(back, t.readyID)...).String())
	if checksHealth {
		if err := t.awaitHealth(d, back, ids); err != nil {
			return err
		}
	}
	if position.MinReady == 0 {
		return nil
	}
	what := fmt.Sprintf("the set to stay ready for %.0f s", position.MinReady.Seconds())
	if err := t.pause(d, "readiness of "+ids, position.MinReady, what); err != nil {
		return err
	}
	if t.Observer.Refresh(t.ctx, d.Type) != nil {
		return waitingFor(what, time.Time{})
	}
	if down := t.firstDown(back); down != "" {
		return &stepError{&plan.Step{Outcome: plan.Blocked, Message: fmt.Sprintf("the roll stopped because %s did not stay ready", down)}}
	}
	return nil
}

func isUp(server *cloud.Resource) bool {
	return server != nil && server.State == cloud.Ready && !server.Down
}

// readyID returns "" for a server that is not ready.
func (t *task) readyID(server cloud.Key) string {
	t.mu.Lock()
	id := t.wasReady[server]
	t.mu.Unlock()
	// Every server of a roll asks about all before it, so the usual answer has to be quick.
	if isUp(t.scope.ByID(id)) {
		return id
	}
	live, _ := t.scope.Survivor(t.scope.ByKey(server))
	if !isUp(live) {
		return ""
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.wasReady[server] = live.ID
	return live.ID
}

func (t *task) firstDown(servers []cloud.Key) cloud.Key {
	if i := slices.IndexFunc(servers, func(server cloud.Key) bool { return t.readyID(server) == "" }); i >= 0 {
		return servers[i]
	}
	return ""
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

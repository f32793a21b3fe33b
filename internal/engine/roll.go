package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// healthPatience is how long a new server may take to pass its health checks before the pass moves on.
const healthPatience = 10 * time.Minute

func pace(set *v1alpha1.ServerSet) (update v1alpha1.RollingUpdate, maxUnavailable int) {
	if set.Spec.Update != nil {
		update = *set.Spec.Update
	}
	if update.MaxUnavailable == nil {
		return update, 1
	}
	return update, max(1, int(*update.MaxUnavailable))
}

// planRolls queues each set's replacements. Servers that are down already go
// first, which is all that resuming an interrupted roll takes. A server may go
// once all but the last maxUnavailable-1 before it are back.
func (p *planner) planRolls() {
	if p.Destroy {
		return
	}
	for _, set := range cloud.All[*v1alpha1.ServerSet](p.objects) {
		var queue, rolling []cloud.Key
		var failed *Step
		for _, server := range p.objects.SetServers(set.Name) {
			live, _ := p.survivor(p.byKey[server.Key])
			switch d := p.decisions[server.Key]; {
			case d == nil:
			case live == nil || live.State != cloud.Ready:
				queue = append(queue, server.Key)
				if failed == nil && !d.proceeds() {
					failed = &d.Step
				}
			case d.op == opReplace:
				rolling = append(rolling, server.Key)
			}
		}
		_, maxUnavailable := pace(set)
		for _, key := range rolling {
			if failed != nil {
				p.decisions[key].holdFor(failed)
			}
			p.rolls[key] = queue[:max(0, len(queue)+1-maxUnavailable)]
			queue = append(queue, key)
		}
	}
}

// awaitRollTurn returns when a set can spare the server.
func (t *task) awaitRollTurn(d *decision) error {
	server := t.desired.objects.Server(d.Key.Name())
	before, rolling := t.planned.rolls[d.Key]
	if !rolling {
		return nil
	}
	for _, key := range before {
		if step := t.step(key); step.Outcome != Done {
			return &stepError{&(&decision{}).holdFor(step).Step}
		}
	}
	siblings := t.desired.objects.SetServers(server.Set.Name)
	// The cloud does not say since when a server has been ready, so a resumed roll waits as well.
	if len(before) > 0 || slices.ContainsFunc(siblings, t.isSpared) {
		if err := t.awaitReadiness(d, server.Set); err != nil {
			return err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if failed := t.stopped[server.Set.Name]; failed != nil {
		return &stepError{&(&decision{}).holdFor(failed).Step}
	}
	return nil
}

func (t *task) isSpared(server *cloud.Server) bool {
	_, rolling := t.planned.rolls[server.Key]
	return !rolling
}

// awaitReadiness gives the servers that were replaced before d the time to fail.
func (t *task) awaitReadiness(d *decision, set *v1alpha1.ServerSet) error {
	update, _ := pace(set)
	back := slices.Clone(t.planned.rolls[d.Key])
	for _, sibling := range t.desired.objects.SetServers(set.Name) {
		if planned := t.planned.decisions[sibling.Key]; t.isSpared(sibling) && planned != nil && planned.Outcome == Done {
			back = append(back, sibling.Key)
		}
	}
	if update.WaitForHealthy {
		if err := t.awaitHealth(d.Key, back); err != nil {
			return err
		}
	}
	if update.MinReadySeconds == 0 {
		return nil
	}
	waiting := &Step{Key: d.Key, Type: d.Type, Action: Replace, Outcome: Waiting, Message: fmt.Sprintf("waiting for the set to stay ready for %d s", update.MinReadySeconds)}
	t.desired.emit(waiting.event())
	if t.sleep(t.ctx, time.Duration(update.MinReadySeconds)*time.Second) != nil || t.world.refresh(t.ctx, cloud.TypeServer) != nil {
		return &stepError{waiting}
	}
	for _, key := range back {
		if live, _ := t.scope.survivor(t.desired.byKey[key]); live == nil || live.State != cloud.Ready {
			return &stepError{&Step{Outcome: Blocked, Message: fmt.Sprintf("the roll stopped because %s did not stay ready", key)}}
		}
	}
	return nil
}

func (t *task) awaitHealth(next cloud.Key, servers []cloud.Key) error {
	if err := t.convergePools(next); err != nil {
		return err
	}
	for _, want := range t.planned.servedBy(next) {
		owner := want
		if want.Of != "" {
			owner = t.desired.byKey[want.Of]
		}
		err := t.expect(want.Type, healthPatience, "the members of "+string(want.Key)+" to be healthy", func() bool {
			pool, _ := t.scope.survivor(owner)
			return pool != nil && !slices.ContainsFunc(pool.Members, func(m cloud.Member) bool { return m.Unhealthy && t.isOneOf(m, servers) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *task) isOneOf(member cloud.Member, servers []cloud.Key) bool {
	return slices.ContainsFunc(t.world.AtAddress(member.Address.Addr()), func(port *cloud.Resource) bool {
		return slices.ContainsFunc(t.world.marks(port), func(mark cloud.Mark) bool {
			holder := t.world.ByID(port.Holder)
			return slices.Contains(servers, mark.Key.Object()) || holder != nil && holder.Mark != nil && slices.Contains(servers, holder.Mark.Key)
		})
	})
}

func (t *task) noteRollFailure(want *cloud.Want, step *Step) {
	server := t.desired.objects.Server(want.Key.Name())
	if want.Type != cloud.TypeServer || server == nil || server.Set == nil || step.Outcome != Blocked || step.Action == Update {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, rolling := t.planned.rolls[want.Key]; rolling && t.stopped[server.Set.Name] == nil {
		t.stopped[server.Set.Name] = step
	}
}

// takeOutOfService has a server's pools drop it before it is deleted.
func (t *task) takeOutOfService(server cloud.Key) error {
	t.mu.Lock()
	t.drained[server] = true
	t.mu.Unlock()
	return t.convergePools(server)
}

// returnToService puts a replaced server back into its pools before the next one goes.
func (t *task) returnToService(want *cloud.Want, step *Step) *Step {
	t.mu.Lock()
	drained := t.drained[want.Key]
	delete(t.drained, want.Key)
	t.mu.Unlock()
	if drained && step.Outcome == Done {
		if err := t.convergePools(want.Key); err != nil {
			return &(&decision{Step: *step}).stop(Waiting, "waiting to be put back into service: %v", err).Step
		}
	}
	return step
}

func (t *task) convergePools(server cloud.Key) error {
	t.midRoll = true
	defer func() { t.midRoll = false }()
	for _, want := range t.planned.servedBy(server) {
		if step := t.converge(want); step.Outcome != Done {
			return &stepError{&Step{Outcome: step.Outcome, HeldUp: step.HeldUp, Message: step.Subject() + ": " + step.Message}}
		}
	}
	return nil
}

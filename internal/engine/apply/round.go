package apply

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/plan"
	"github.com/berth/berth/internal/pace"
)

// round has a goroutine for every step, which waits for what it needs and decides
// again from what is then known. Only a write holds a worker.
type round struct {
	*Executor
	Round
	ctx   context.Context
	scope *plan.Scope
	// needed has the steps that others wait for.
	needed map[cloud.Key]bool

	running        sync.WaitGroup
	wrote, removed atomic.Bool

	mu        sync.Mutex
	resources map[cloud.Key]*task
	removals  map[*plan.Leftover]*task
	reserved  map[string]cloud.Key
	// after holds the tasks that each must wait for, beside what it needs.
	after map[cloud.Key][]*task
	// gathering holds each group's new resources that wait for a bulk request.
	gathering map[string][]*queuedCreation
	// drained holds the servers that are out of service for their replacement.
	drained map[cloud.Key]bool
	// takingRoom counts the servers that are about to stand by.
	takingRoom int
	// back counts the servers at the head of each roll's queue that are known to be done.
	back map[*cloud.Roll]int
	// wasReady holds the ID that each server last had when it was ready.
	wasReady map[cloud.Key]string
	// stopped holds the step that ended each roll.
	stopped map[*cloud.Roll]*plan.Step
}

// task is one step under way. It implements plan.Progress for its own decisions.
type task struct {
	*round
	done   chan struct{}
	result *plan.Step
	// addressed is closed, by noteAddressed, once the task has taken its addresses or has ended.
	addressed     chan struct{}
	noteAddressed func()
	// waitsFor lets a cycle be seen. The round's lock guards it.
	waitsFor *task
	// last is set when nothing waits for the step, so that its writes can be sent while servers boot.
	last bool
	// midRoll makes inService answer at once, for a pool that is converged between two servers.
	midRoll bool
	// kind is that of the operation under way, and queue, if set, names the lock that each of its writes takes.
	kind  pace.WriteKind
	queue string
	// attempts are those of the step that it is driving.
	attempts *attempts
	// failure is a read that failed while a decision was being made.
	failure error
}

// mostTasks bounds the steps under way, each of which holds a goroutine and a decision. A step that another waits for starts regardless.
const mostTasks = 2048

func (r *round) runAll() {
	r.orderAddresses()
	slots := pace.Lock(make(chan struct{}, mostTasks))
	admit := func(start func() *task) {
		slots <- struct{}{}
		t := start()
		r.running.Go(func() {
			<-t.done
			slots.Release()
		})
	}
	// Removals go first, since a step may wait for the quota or the address that one frees.
	for _, l := range r.Plan.Leftovers() {
		admit(func() *task { return r.removalOf(l) })
	}
	for _, desired := range r.Plan.Order() {
		admit(func() *task { return r.taskOf(desired.Key) })
	}
	r.running.Wait()
}

// orderAddresses notes what each step must wait for, so that the cloud does not hand it an address that another names.
func (r *round) orderAddresses() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, addresses := range r.Plan.AddressOrder() {
		barrier := r.launch(func(t *task) *plan.Step {
			for _, other := range cloud.Each(addresses.Named, t.taskOf) {
				t.awaitSignal(other, other.addressed)
			}
			return nil
		})
		for _, key := range addresses.Others {
			r.after[key] = append(r.after[key], barrier)
		}
	}
}

// taskOf returns a desired resource's task, and starts it if need be.
func (r *round) taskOf(key cloud.Key) *task {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.resources[key] == nil {
		desired, after := r.scope.ByKey(key), r.after[key]
		r.resources[key] = r.launch(func(t *task) *plan.Step {
			for _, other := range after {
				t.await(other)
			}
			// A refusal stands for the whole round: it may rest on what other steps would have done.
			if planned := r.Plan.DecisionFor(key); planned != nil && (planned.Refused() || planned.Action == plan.Adopt && planned.HeldUp) {
				return &planned.Step
			}
			t.last = !r.needed[key] && !desired.Type.Traits().Serves
			step := t.converge(desired)
			t.noteRollFailure(desired, step)
			return step
		})
	}
	return r.resources[key]
}

func (r *round) removalOf(l *plan.Leftover) *task {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.removals[l] == nil {
		r.removals[l] = r.launch(func(t *task) *plan.Step { return t.remove(l) })
	}
	return r.removals[l]
}

func (r *round) launch(work func(*task) *plan.Step) *task {
	t := &task{round: r, done: make(chan struct{}), addressed: make(chan struct{})}
	t.noteAddressed = sync.OnceFunc(func() { close(t.addressed) })
	r.running.Go(func() {
		defer t.noteAddressed()
		defer close(t.done)
		// The step alone is kept, and not the decision that it is a part of.
		t.result, t.attempts = new(cloud.OrZero(work(t))), nil
	})
	return t
}

// await returns another task's result, unless that task is waiting for this one.
func (t *task) await(other *task) *plan.Step {
	if !t.awaitSignal(other, other.done) {
		return &plan.Step{Type: "another step", Outcome: plan.Waiting}
	}
	return other.result
}

// awaitSignal waits for one of another task's channels, and reports false if that would close a cycle.
func (t *task) awaitSignal(other *task, signal <-chan struct{}) bool {
	t.mu.Lock()
	for next := other; next != nil; next = next.waitsFor {
		if next == t {
			t.mu.Unlock()
			return false
		}
	}
	t.waitsFor = other
	t.mu.Unlock()
	<-signal
	t.mu.Lock()
	t.waitsFor = nil
	t.mu.Unlock()
	return true
}

func (t *task) Step(key cloud.Key) *plan.Step { return t.await(t.taskOf(key)) }

func (t *task) Removal(l *plan.Leftover) *plan.Step { return t.await(t.removalOf(l)) }

func (t *task) InService(server cloud.Key) *plan.Step {
	var step *plan.Step
	if !t.midRoll {
		step = t.Step(server)
	}
	t.mu.Lock()
	drained := t.drained[server]
	t.mu.Unlock()
	// What an earlier round took out of service is told by the cloud.
	desired := t.scope.ByKey(server)
	live, _ := t.scope.Survivor(desired)
	switch now := cloud.OrZero(live); {
	case drained, now.Doing != "", t.scope.StandbyOf(desired) != nil && (live == nil || live.State != cloud.Ready):
	case step != nil:
		return step
	case live != nil:
		return &plan.Step{ID: live.ID, Outcome: plan.Done}
	}
	return &plan.Step{Outcome: plan.Waiting}
}

func (t *task) Lookup(selector cloud.Selector) ([]*cloud.Resource, bool) {
	if found, known := t.Lookups.Find(selector); known {
		return found, true
	}
	if _, err := t.Lookups.Fetch(t.ctx); err != nil {
		t.failure = err
	}
	return t.Lookups.Find(selector)
}

func (t *task) Offer(desired *cloud.Desired) string { return t.Plan.Given(desired) }

func (t *task) Reserve(desired *cloud.Desired, candidate string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	// The plan knew a new member only by its key.
	member := cloud.OrZero(cloud.OrZero(t.scope.ByID(candidate)).Mark).Key
	t.reserved[candidate] = cmp.Or(t.reserved[candidate], t.reserved[string(member)], desired.Key)
	return t.reserved[candidate] == desired.Key
}

// unfinished leaves out what is done, which would keep every resource of the round in memory during the next observation.
func (r *round) unfinished() []*plan.Step {
	var steps []*plan.Step
	for _, t := range r.resources {
		steps = append(steps, t.result)
	}
	for _, t := range r.removals {
		steps = append(steps, t.result)
	}
	return slices.DeleteFunc(steps, func(s *plan.Step) bool { return s.Outcome == plan.Done })
}

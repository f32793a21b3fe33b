package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/berth/berth/internal/cloud"
)

// pass carries out one plan. Every step has a goroutine, which waits for what it
// needs and decides again from what is then known. Only a write holds a worker.
type pass struct {
	*run
	ctx     context.Context
	planned *planner
	scope   *scope

	running sync.WaitGroup
	// wrote and removed say whether any write, and any removal, succeeded.
	wrote, removed atomic.Bool

	mu       sync.Mutex
	wants    map[cloud.Key]*task
	removals map[*leftover]*task
	reserved map[string]cloud.Key
	// drained holds the servers that are out of service for their replacement.
	drained map[cloud.Key]bool
	// stopped holds, for each set, the step that ended its roll.
	stopped map[string]*Step
}

// task is one step under way. It implements progress for its own decisions.
type task struct {
	*pass
	done   chan struct{}
	result *Step
	// drawn is closed, by noteDrawn, once the task has taken its addresses or has ended.
	drawn     chan struct{}
	noteDrawn func()
	// waitsFor lets a cycle be seen. The pass's lock guards it.
	waitsFor *task
	// midRoll makes inService answer at once, for a pool that is converged between two servers.
	midRoll bool
	// kind is that of the operation under way, and queue, if set, is taken for each of its writes.
	kind  writeKind
	queue turn
	// failure is a read that failed while a decision was being made.
	failure error
}

func newPass(ctx context.Context, r *run, planned *planner) *pass {
	return &pass{
		run: r, ctx: ctx, planned: planned, scope: planned.scope,
		wants: map[cloud.Key]*task{}, removals: map[*leftover]*task{},
		reserved: map[string]cloud.Key{}, drained: map[cloud.Key]bool{}, stopped: map[string]*Step{},
	}
}

func (p *pass) runAll() {
	p.mu.Lock()
	// The wants of one pool take turns in the plan's order, so that each gets what the plan showed.
	lastOfPool := map[cloud.Key]*task{}
	after := p.orderDraws()
	for _, want := range p.planned.order {
		var pool cloud.Key
		if want.Borrow != nil {
			pool = want.Borrow.Pool
		}
		if last := lastOfPool[pool]; last != nil {
			after[want.Key] = append(after[want.Key], last)
		}
		if t := p.startWant(want, after[want.Key]); pool != "" {
			lastOfPool[pool] = t
		}
	}
	for l := range p.planned.removals {
		p.removals[l] = p.launch(func(t *task) *Step { return t.remove(l) })
	}
	p.mu.Unlock()
	p.running.Wait()
}

func (p *pass) startWant(want *cloud.Want, after []*task) *task {
	p.wants[want.Key] = p.launch(func(t *task) *Step {
		for _, other := range after {
			t.await(other)
		}
		// A refusal stands for the whole pass: it may rest on what other steps would have done.
		if planned := p.planned.decisions[want.Key]; planned != nil && (planned.refused || planned.Action == Adopt && planned.HeldUp) {
			return &planned.Step
		}
		step := t.converge(want)
		t.noteRollFailure(want, step)
		return step
	})
	return p.wants[want.Key]
}

func (p *pass) launch(work func(*task) *Step) *task {
	t := &task{pass: p, done: make(chan struct{}), drawn: make(chan struct{})}
	t.noteDrawn = sync.OnceFunc(func() { close(t.drawn) })
	p.running.Go(func() {
		defer t.noteDrawn()
		defer close(t.done)
		t.result = work(t)
	})
	return t
}

// await returns another task's result, unless that task is waiting for this one.
func (t *task) await(other *task) *Step {
	if !t.awaitSignal(other, other.done) {
		return &Step{Type: "another step", Outcome: Waiting}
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

func (t *task) step(key cloud.Key) *Step { return t.await(t.taskOf(key)) }

func (p *pass) taskOf(key cloud.Key) *task {
	p.mu.Lock()
	defer p.mu.Unlock()
	if other := p.wants[key]; other != nil {
		return other
	}
	return p.startWant(p.desired.byKey[key], nil)
}

func (t *task) removal(l *leftover) *Step {
	t.mu.Lock()
	other := t.removals[l]
	t.mu.Unlock()
	return t.await(other)
}

func (t *task) inService(server cloud.Key) *Step {
	if !t.midRoll {
		return t.step(server)
	}
	t.mu.Lock()
	drained := t.drained[server]
	t.mu.Unlock()
	if live, _ := t.scope.survivor(t.desired.byKey[server]); live != nil && !drained {
		return &Step{ID: live.ID, Outcome: Done}
	}
	return &Step{Outcome: Waiting}
}

func (t *task) lookup(selector cloud.Selector) ([]*cloud.Resource, bool) {
	if found, known := t.lookups.find(selector); known {
		return found, true
	}
	if _, err := t.lookups.fetch(t.ctx, t.Engine); err != nil {
		t.failure = err
	}
	return t.lookups.find(selector)
}

func (t *task) reserve(want *cloud.Want, candidate string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.reserved[candidate] == "" {
		t.reserved[candidate] = want.Key
	}
	return t.reserved[candidate] == want.Key
}

func (p *pass) results() []*Step {
	var steps []*Step
	for _, t := range p.wants {
		steps = append(steps, t.result)
	}
	for _, t := range p.removals {
		steps = append(steps, t.result)
	}
	return steps
}

func (p *pass) waited() bool {
	return slices.ContainsFunc(p.results(), func(s *Step) bool { return s.Outcome == Waiting && !s.HeldUp })
}

// explain gives a later plan's steps the reasons for which this pass did not get to them.
func (p *pass) explain(later *planner) {
	unfinished := map[string]*Step{}
	for _, step := range p.results() {
		if step.Outcome != Done {
			unfinished[step.Subject()] = step
		}
	}
	for _, step := range later.Steps {
		if earlier := unfinished[step.Subject()]; earlier != nil && step.Outcome == Planned {
			step.Outcome, step.Message, step.HeldUp = earlier.Outcome, earlier.Message, earlier.HeldUp
		}
	}
	if len(later.Obstacles()) == 0 && p.ctx.Err() == nil {
		// The steps held each other up, which another look may undo.
		for _, step := range later.Steps {
			step.HeldUp = false
		}
	}
}

func (s *Step) event() Event {
	return Event{Key: s.Key, Type: s.Type, ID: s.ID, Action: s.Action, Outcome: s.Outcome, Message: s.Message}
}

package apply

import (
	"maps"
	"sync"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/plan"
)

// attempts is the history of one step's operations.
type attempts struct {
	// succeeded counts each operation by the state that it started from, and showsBy is when the last must show.
	succeeded map[string]int
	showsBy   time.Time
	failed    map[failure]int
	// withdrawals counts the claims that were lost to a rival.
	withdrawals int
	// deadlines holds the end of each wait that has begun, by what it is for.
	deadlines map[string]time.Time
	// action is the first that the step set out on, and announced the last wait that it told of.
	action      plan.Action
	announced   string
	unconfirmed *unconfirmedWrite
	suspendedAt time.Time
	// outOfService is the ID of the predecessor that the step has begun to take out of its pools.
	outOfService string
}

type failure struct {
	fingerprint string
	class       cloud.Class
}

// unconfirmedWrite is an operation whose outcome is unknown.
type unconfirmedWrite struct {
	op plan.Operation
	// id is that of the server that stands by, if a create is of its successor.
	id          string
	fingerprint string
	until       time.Time
	seen        func()
}

// resolvedBy reports whether a later decision shows the operation's effect. Of a create, only the resource itself does.
func (u *unconfirmedWrite) resolvedBy(d *plan.Decision) bool {
	if u.op == plan.OpCreate {
		return d.ID != u.id || d.Op == plan.OpRetire
	}
	return d.Fingerprint() != u.fingerprint
}

// deadline returns the end of a wait, which begins at the first call.
func (c *attempts) deadline(what string, patience time.Duration) time.Time {
	if c.deadlines[what].IsZero() {
		c.deadlines[what] = time.Now().Add(patience)
	}
	return c.deadlines[what]
}

// suspendedLife is how long the attempts of a step are kept that no run has come back to.
const suspendedLife = time.Hour

// suspended holds the attempts of the steps that had to wait, so that a later round or run goes on where they stopped.
type suspended struct {
	mu    sync.Mutex
	steps map[string]*attempts
}

func (s *suspended) put(step string, c *attempts) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.steps == nil {
		s.steps = map[string]*attempts{}
	}
	s.steps[step], c.suspendedAt = c, time.Now()
}

// take returns a step's attempts, which are new unless it was suspended.
func (s *suspended) take(step string) *attempts {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.steps[step]
	if c == nil {
		return &attempts{succeeded: map[string]int{}, failed: map[failure]int{}, deadlines: map[string]time.Time{}}
	}
	delete(s.steps, step)
	c.action, c.announced = "", ""
	return c
}

// ForgetFinished drops what is remembered of the steps that are done, blocked or long abandoned.
func (e *Executor) ForgetFinished(steps plan.Steps) {
	s := &e.suspended
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, step := range steps {
		if step.Outcome == plan.Done || step.Outcome == plan.Blocked {
			delete(s.steps, string(step.Key))
		}
	}
	maps.DeleteFunc(s.steps, func(_ string, c *attempts) bool { return time.Since(c.suspendedAt) > suspendedLife })
}

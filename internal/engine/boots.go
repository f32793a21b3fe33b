package engine

import (
	"maps"
	"sync"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/plan"
)

// The pause before what failed to come up is made again from the same spec. It grows fourfold each time.
const firstBootPause, longestBootPause = time.Minute, time.Hour

// boots carries the rule "boot once" from run to run, for a caller that starts a run whenever one ends.
type boots struct {
	mu      sync.Mutex
	pending map[cloud.Key]boot
	// undone holds the replacements that failed. Each try stops a server that works, so only another spec earns one.
	undone map[cloud.Key]plan.Failure
	// restartsAt is when the restarts among those may be tried again, since a host or quota may have come free.
	restartsAt time.Time
}

// boot is a creation that has not been seen to come up.
type boot struct {
	spec    string
	pause   time.Duration
	retryAt time.Time
}

// recent returns the spec of each creation that must not be repeated yet, and the replacements that must not.
func (b *boots) recent() (map[cloud.Key]string, map[cloud.Key]plan.Failure) {
	b.mu.Lock()
	defer b.mu.Unlock()
	made := map[cloud.Key]string{}
	for key, boot := range b.pending {
		if time.Now().Before(boot.retryAt) {
			made[key] = boot.spec
		}
	}
	if time.Now().After(b.restartsAt) {
		maps.DeleteFunc(b.undone, func(_ cloud.Key, f plan.Failure) bool { return f.Restart })
	}
	return made, maps.Clone(b.undone)
}

// record notes what a run made, and forgets what has come up, is no longer tried or has gone.
func (b *boots) record(history *plan.History, planned *plan.Plan) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pending == nil {
		b.pending = map[cloud.Key]boot{}
	}
	failures := history.Failures()
	for key, failure := range failures {
		if failure.Restart && b.undone[key] != failure {
			b.restartsAt = time.Now().Add(longestBootPause)
		}
	}
	b.undone = failures
	for key, spec := range history.Made() {
		pause := firstBootPause
		if last := b.pending[key]; last.spec == spec {
			pause = min(4*last.pause, longestBootPause)
		}
		b.pending[key] = boot{spec, pause, time.Now().Add(pause)}
	}
	for _, step := range planned.Steps {
		if step.Outcome == Done || step.Action == Delete {
			delete(b.pending, step.Key)
			delete(b.undone, step.Key)
		}
	}
	maps.DeleteFunc(b.undone, func(key cloud.Key, _ plan.Failure) bool {
		return planned.ByKey(key) == nil && len(planned.MarkedAs(key.Digest())) == 0
	})
	maps.DeleteFunc(b.pending, func(_ cloud.Key, b boot) bool { return time.Since(b.retryAt) > 2*longestBootPause })
}

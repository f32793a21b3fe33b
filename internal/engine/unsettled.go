package engine

import (
	"sync"
	"time"
)

// unsettled tracks the writes that a read may not show yet.
type unsettled struct {
	mu    sync.Mutex
	until map[*time.Time]struct{}
	// lagUntil covers the writes that succeeded on a cloud whose reads lag.
	lagUntil time.Time
}

// add notes a write of unknown outcome. Calling seen says that its effect has shown.
func (u *unsettled) add(until time.Time) (seen func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.until[&until] = struct{}{}
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.until, &until)
	}
}

func (u *unsettled) lag(until time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.lagUntil = until
}

// settledAt returns the time from which a read shows all that was written.
func (u *unsettled) settledAt() time.Time {
	u.mu.Lock()
	defer u.mu.Unlock()
	latest := u.lagUntil
	for until := range u.until {
		if until.After(latest) {
			latest = *until
		}
	}
	return latest
}

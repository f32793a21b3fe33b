package pace

import (
	"sync"
	"time"
)

// Unsettled tracks the writes that a read may not show yet.
type Unsettled struct {
	mu    sync.Mutex
	until map[*time.Time]struct{}
	// lagUntil covers the writes that succeeded on a cloud whose reads lag.
	lagUntil time.Time
}

// Add notes a write of unknown outcome. Calling seen says that its effect has shown.
func (u *Unsettled) Add(until time.Time) (seen func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.until == nil {
		u.until = map[*time.Time]struct{}{}
	}
	u.until[&until] = struct{}{}
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.until, &until)
	}
}

// Lag notes a write that succeeded, and that reads may miss until then.
func (u *Unsettled) Lag(until time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if until.After(u.lagUntil) {
		u.lagUntil = until
	}
}

// SettledAt returns the time from which a read shows all that was written.
func (u *Unsettled) SettledAt() time.Time {
	u.mu.Lock()
	defer u.mu.Unlock()
	latest := u.lagUntil
	for until := range u.until {
		if until.After(latest) {
			latest = *until
		}
		// A time that has passed is folded in, so that the map holds only what is to come.
		if until.Before(time.Now()) {
			if delete(u.until, until); until.After(u.lagUntil) {
				u.lagUntil = *until
			}
		}
	}
	return latest
}

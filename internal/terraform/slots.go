package terraform

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

const (
	// defaultSlots is how many operations Terraform runs at once unless it is told otherwise. It does not tell a provider.
	defaultSlots = 10
	// patience is how long nothing must have moved before an obstacle is taken to be there for good.
	patience = 10 * time.Second
	glance   = 250 * time.Millisecond
)

// slots follows the operations under way. Terraform does not know that a port which names only its
// network stands on the subnet, or that a public address needs the router, so one may wait for another.
type slots struct {
	mu    sync.Mutex
	taken map[*slot]bool
	// most is how many have been taken at once, and succeeded how many operations have converged.
	most, succeeded int
	// jammedSince is when every slot was first found stuck, and zero if anything has moved since.
	jammedSince time.Time
}

// slot is one operation. The lock of its slots guards it.
type slot struct {
	*slots
	state slotState
	// started holds the resources that the engine has set to work on.
	started map[cloud.Key]bool
}

type slotState int

const (
	working slotState = iota
	// stuck is waiting for something that is not under way, such as a subnet.
	stuck
	// resting is between two attempts, or on the way out.
	resting
)

func (s *slots) take() *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := &slot{slots: s, started: map[cloud.Key]bool{}}
	s.taken[own] = true
	s.most = max(s.most, len(s.taken))
	return own
}

func (s *slot) leave(converged bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.taken, s); converged {
		s.succeeded, s.jammedSince = s.succeeded+1, time.Time{}
	}
}

func (s *slots) count(state slotState) (count int) {
	for other := range s.taken {
		if other.state == state {
			count++
		}
	}
	return count
}

// become returns the state before, and how many operations have converged.
func (s *slot) become(state slotState) (was slotState, succeeded int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	was, s.state = s.state, state
	return was, s.succeeded
}

// mustMakeRoom takes in an event, and reports whether the operation has to end so that what all wait for can start.
func (s *slot) mustMakeRoom(e engine.Event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.Outcome == engine.Planned {
		s.started[e.Key], s.state, s.jammedSince = true, working, time.Time{}
	}
	if e.Outcome != engine.Waiting || e.Key == "" || e.ID != "" || s.started[e.Key] || s.state == resting {
		return false
	}
	if s.state = stuck; s.most > defaultSlots || s.count(stuck) < defaultSlots {
		return false
	}
	if s.jammedSince.IsZero() {
		s.jammedSince = time.Now()
	}
	if time.Since(s.jammedSince) < patience {
		return false
	}
	s.state = resting
	return true
}

// awaitProgress reports whether another operation has converged, before all fell idle.
func (s *slots) awaitProgress(ctx context.Context, before int) bool {
	for idle := time.Duration(0); idle < patience; idle += glance {
		s.mu.Lock()
		busy, succeeded := s.count(working) > 0, s.succeeded
		s.mu.Unlock()
		if succeeded > before {
			return true
		}
		if busy {
			idle = 0
		}
		select {
		case <-time.After(glance):
		case <-ctx.Done():
			return false
		}
	}
	return false
}

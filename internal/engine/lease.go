package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/internal/cloud"
)

// The lease's timing. Every writer of a stack must agree on it.
const (
	leaseRenewal = 10 * time.Second
	// leaseValidity is how long after a good renewal was sent a write may still be.
	leaseValidity = 20 * time.Second
	// leaseStale is how long a revision must stand still before its writer counts as dead.
	leaseStale = 30 * time.Second
	leasePoll  = 2 * time.Second
)

var errLeaseLost = errors.New("the stack's lease could not be renewed in time")

// sharedLease is the one lease that all runs of an engine hold together.
type sharedLease struct {
	engine *Engine
	store  cloud.Leaser
	// turn guards the fields below.
	turn turn
	held *heldLease
	// watched holds since when each of the others' leases has had its revision.
	watched map[cloud.Lease]time.Time
}

// heldLease is a lease that this process won.
type heldLease struct {
	cloud.Lease
	clock Clock
	users int
	stop  func()

	mu         sync.Mutex
	validUntil time.Time
}

func newSharedLease(e *Engine) *sharedLease {
	return &sharedLease{engine: e, store: e.traits.Leaser, turn: make(turn, 1), watched: map[cloud.Lease]time.Time{}}
}

// check refuses a write once the lease has run out. It never comes back, as somebody may have taken over.
func (h *heldLease) check() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.clock.Now().Before(h.validUntil) {
		return errLeaseLost
	}
	return nil
}

func (h *heldLease) extend(until time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.clock.Now().Before(h.validUntil) {
		h.validUntil = until
	}
}

// acquire waits until this process is the stack's one writer.
func (s *sharedLease) acquire(ctx context.Context, request *Request) (*heldLease, error) {
	if err := s.turn.take(ctx); err != nil {
		return nil, err
	}
	defer s.turn.give()
	for attempt, failures := 0, 0; s.held == nil || s.held.check() != nil; attempt++ {
		others, _, err := s.survey(ctx, request)
		pause := leasePoll
		if err == nil && len(others) == 0 {
			s.held, err = s.contend(ctx)
			pause = s.engine.backOff(min(attempt, 3))
		} else if err == nil && request.NoWait {
			return nil, &LeaseError{Stack: s.engine.Stack, Holder: holderOf(others[0])}
		}
		if err != nil {
			if failures++; failures == readAttempts || cloud.ClassOf(err) == cloud.Blocked || ctx.Err() != nil {
				return nil, fmt.Errorf("taking the lease of stack %s: %w", s.engine.Stack, err)
			}
		}
		if s.held == nil || s.held.check() != nil {
			if err := s.engine.sleep(ctx, pause); err != nil {
				return nil, err
			}
		}
	}
	s.held.mu.Lock()
	defer s.held.mu.Unlock()
	s.held.users++
	return s.held, nil
}

// LeaseError says that a run that may not wait found another writer.
type LeaseError struct{ Stack, Holder string }

func (e *LeaseError) Error() string {
	return fmt.Sprintf("waiting for the lease of stack %s, which %s holds", e.Stack, e.Holder)
}

// holderOf drops the nonce that tells two runs of one holder apart.
func holderOf(lease cloud.Lease) string {
	_, holder, _ := strings.Cut(lease.Holder, " ")
	return holder
}

func (s *sharedLease) list(ctx context.Context) ([]cloud.Lease, error) {
	return read(ctx, s.engine, func() ([]cloud.Lease, error) { return s.store.Leases(ctx, s.engine.Stack) })
}

// survey returns the leases that stand, after deleting those of dead writers. A
// dead writer's last writes are unknown, so its lease stays for the settle time
// more: whoever comes next then finds them all.
func (s *sharedLease) survey(ctx context.Context, request *Request) (standing []cloud.Lease, reaped bool, err error) {
	began := s.engine.Clock.Now()
	leases, err := s.list(ctx)
	if err != nil {
		return nil, false, err
	}
	watched := map[cloud.Lease]time.Time{}
	for _, lease := range leases {
		since, seen := s.watched[lease]
		if !seen {
			since = s.engine.Clock.Now()
			request.emit(Event{Outcome: Waiting, Message: (&LeaseError{s.engine.Stack, holderOf(lease)}).Error()})
		}
		watched[lease] = since
		if began.Sub(since) >= leaseStale+s.engine.SettleTime {
			err := s.store.DeleteLease(ctx, lease, true)
			if err == nil || cloud.ClassOf(err) == cloud.NotFound {
				reaped = true
				continue
			}
			if cloud.ClassOf(err) == cloud.Blocked {
				return nil, false, fmt.Errorf("removing a dead writer's lease: %w", err)
			}
		}
		standing = append(standing, lease)
	}
	s.watched = watched
	return standing, reaped, nil
}

// contend creates a lease, and keeps it only if it is alone. It returns nil if it is not.
func (s *sharedLease) contend(ctx context.Context) (*heldLease, error) {
	e := s.engine
	holder := strconv.FormatUint(e.Random()|1<<63, 36) + " " + e.Holder
	sent := e.Clock.Now()
	mine, err := s.store.CreateLease(ctx, e.Stack, holder)
	if err != nil && cloud.ClassOf(err) != cloud.Unknown {
		return nil, err
	}
	// From here on, a lease of ours may exist, and must not be left behind.
	detached := context.WithoutCancel(ctx)
	settled := e.Clock.Now().Add(e.SettleTime)
	var leases []cloud.Lease
	for {
		began := e.Clock.Now()
		var listErr error
		leases, listErr = s.list(detached)
		if i := slices.IndexFunc(leases, func(l cloud.Lease) bool { return l.Holder == holder }); i >= 0 {
			mine, err = leases[i], nil
		}
		if mine.ID != "" {
			break
		}
		if listErr != nil || !began.Before(settled) {
			return nil, err
		}
		_ = e.sleep(detached, pollInterval)
	}
	held := &heldLease{Lease: mine, clock: e.Clock, validUntil: sent.Add(leaseValidity)}
	if len(leases) != 1 || leases[0].ID != mine.ID || ctx.Err() != nil || held.check() != nil {
		return nil, s.remove(detached, mine)
	}
	renewing, cancel := context.WithCancel(detached)
	var renewer sync.WaitGroup
	renewer.Go(func() { s.renew(renewing, held, sent) })
	held.stop = func() {
		cancel()
		renewer.Wait()
	}
	return held, nil
}

func (s *sharedLease) renew(ctx context.Context, held *heldLease, sent time.Time) {
	e := s.engine
	for due := sent.Add(leaseRenewal); e.sleepUntil(ctx, due) == nil && held.check() == nil; {
		sent = e.Clock.Now()
		switch err := s.store.RenewLease(ctx, held.Lease); {
		case err == nil:
			held.extend(sent.Add(leaseValidity))
			due = sent.Add(leaseRenewal)
		case cloud.ClassOf(err) == cloud.NotFound:
			held.extend(time.Time{})
		default:
			due = e.Clock.Now().Add(time.Second)
		}
	}
}

// release gives the lease up when its last user is done and no write is unknown.
func (s *sharedLease) release(ctx context.Context, held *heldLease) error {
	// A run that is acquiring holds the turn while it waits for this very lease, if it has run out.
	if held.check() == nil {
		if err := s.turn.take(ctx); err != nil {
			return err
		}
		defer s.turn.give()
	}
	held.mu.Lock()
	held.users--
	last := held.users == 0
	held.mu.Unlock()
	if !last {
		return nil
	}
	_ = s.engine.sleepUntil(ctx, s.engine.unsure.settledAt())
	held.extend(time.Time{})
	held.stop()
	return s.remove(ctx, held.Lease)
}

func (s *sharedLease) remove(ctx context.Context, lease cloud.Lease) error {
	_, err := read(ctx, s.engine, func() (any, error) { return nil, s.store.DeleteLease(ctx, lease, false) })
	if err != nil && cloud.ClassOf(err) == cloud.NotFound {
		return nil
	}
	return err
}

// reap removes dead writers' leases for a run that has nothing to write, and
// reports whether a writer has ended meanwhile. It leaves a live writer alone.
func (s *sharedLease) reap(ctx context.Context, request *Request) (bool, error) {
	if err := s.turn.take(ctx); err != nil {
		return false, err
	}
	defer s.turn.give()
	if s.held != nil && s.held.check() == nil {
		return false, nil
	}
	first, reaped, err := s.survey(ctx, request)
	for standing := first; err == nil && len(standing) > 0 && !request.NoWait; {
		if !slices.ContainsFunc(standing, func(l cloud.Lease) bool { return slices.Contains(first, l) }) && !request.Destroy {
			return false, nil
		}
		if err = s.engine.sleep(ctx, leasePoll); err == nil {
			standing, _, err = s.survey(ctx, request)
			reaped = len(standing) == 0
		}
	}
	return reaped, err
}

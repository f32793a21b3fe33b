// Package lease gives a stack one writer at a time, on a cloud that has no compare-and-swap.
package lease

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/pace"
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

// Options configure a Shared lease.
type Options struct {
	Stack string
	// Holder tells other writers who has the lease.
	Holder     string
	SettleTime time.Duration
	// Unsettled holds the writes that must show before the lease is released.
	Unsettled *pace.Unsettled
}

// Shared is the one lease that all runs of an engine hold together.
type Shared struct {
	Options
	store cloud.Leaser
	// lock guards the fields below.
	lock pace.Lock
	held *Held
	// watched holds since when each of the others' leases has had its revision.
	watched map[cloud.Lease]time.Time
}

// New makes no call.
func New(store cloud.Leaser, options Options) *Shared {
	return &Shared{Options: options, store: store, lock: pace.NewLock()}
}

// Held is a lease that this process won.
type Held struct {
	cloud.Lease
	users int
	stop  func()

	mu         sync.Mutex
	validUntil time.Time
}

// Check refuses a write once the lease has run out. It never comes back, as somebody may have taken over.
func (h *Held) Check() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !time.Now().Before(h.validUntil) {
		return errLeaseLost
	}
	return nil
}

func (h *Held) extend(until time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().Before(h.validUntil) {
		h.validUntil = until
	}
}

// Acquire waits until this process is the stack's one writer. If it may not pause, it fails with a *HeldError instead.
func (s *Shared) Acquire(ctx context.Context, waiting func(message string)) (*Held, error) {
	if err := s.lock.Take(ctx); err != nil {
		return nil, err
	}
	defer s.lock.Release()
	for attempt, failures := 0, 0; s.held == nil || s.held.Check() != nil; attempt++ {
		others, _, err := s.survey(ctx, waiting)
		pause := leasePoll
		if err == nil && len(others) == 0 {
			s.held, err = s.contend(ctx)
			pause = pace.BackOff(min(attempt, 3))
		} else if err == nil && !cloud.MayPause(ctx) {
			return nil, &HeldError{Stack: s.Stack, Holder: holderOf(others[0])}
		}
		if !cloud.MayPause(ctx) && cloud.ClassOf(err) != cloud.Blocked && (s.held == nil || s.held.Check() != nil) {
			return nil, &HeldError{Stack: s.Stack, Holder: "another writer", Cause: err}
		}
		if err != nil {
			if failures++; failures == pace.ReadAttempts || cloud.ClassOf(err) == cloud.Blocked || ctx.Err() != nil {
				return nil, fmt.Errorf("taking the lease of stack %s: %w", s.Stack, err)
			}
		}
		if s.held == nil || s.held.Check() != nil {
			if err := pace.Sleep(ctx, pause); err != nil {
				return nil, err
			}
		}
	}
	s.held.mu.Lock()
	defer s.held.mu.Unlock()
	s.held.users++
	return s.held, nil
}

// HeldError says that a run that may not wait found another writer.
type HeldError struct {
	Stack, Holder string
	// Cause is set when the cloud did not tell who has the lease.
	Cause error
}

func (e *HeldError) Error() string {
	if e.Cause != nil {
		return fmt.Sprintf("waiting for the lease of stack %s: %v", e.Stack, e.Cause)
	}
	return fmt.Sprintf("waiting for the lease of stack %s, which %s holds", e.Stack, e.Holder)
}

// holderOf drops the nonce that tells two runs of one holder apart.
func holderOf(lease cloud.Lease) string {
	_, holder, _ := strings.Cut(lease.Holder, " ")
	return holder
}

func (s *Shared) list(ctx context.Context) ([]cloud.Lease, error) {
	return pace.Read(ctx, func() ([]cloud.Lease, error) { return s.store.Leases(ctx, s.Stack) })
}

// survey returns the leases that stand, after deleting those of dead writers. A
// dead writer's last writes are unknown, so its lease stays for the settle time
// more: whoever comes next then finds them all.
func (s *Shared) survey(ctx context.Context, waiting func(string)) (standing []cloud.Lease, reaped bool, err error) {
	began := time.Now()
	leases, err := s.list(ctx)
	if err != nil {
		return nil, false, err
	}
	watched := map[cloud.Lease]time.Time{}
	for _, lease := range leases {
		since, seen := s.watched[lease]
		if !seen {
			since = time.Now()
			waiting((&HeldError{Stack: s.Stack, Holder: holderOf(lease)}).Error())
		}
		watched[lease] = since
		if began.Sub(since) >= leaseStale+s.SettleTime {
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
func (s *Shared) contend(ctx context.Context) (*Held, error) {
	holder := strconv.FormatUint(rand.Uint64()|1<<63, 36) + " " + s.Holder
	sent := time.Now()
	mine, err := s.store.CreateLease(ctx, s.Stack, holder)
	if err != nil && cloud.ClassOf(err) != cloud.Unknown {
		return nil, err
	}
	// From here on, a lease of ours may exist, and must not be left behind.
	detached := context.WithoutCancel(ctx)
	settled := time.Now().Add(s.SettleTime)
	var leases []cloud.Lease
	for {
		began := time.Now()
		var listErr error
		leases, listErr = s.list(detached)
		if i := slices.IndexFunc(leases, func(l cloud.Lease) bool { return l.Holder == holder }); i >= 0 {
			mine, err = leases[i], nil
		}
		if mine.ID != "" {
			break
		}
		if listErr != nil || !began.Before(settled) || !cloud.MayPause(ctx) {
			return nil, err
		}
		_ = pace.Sleep(detached, pace.PollInterval)
	}
	held := &Held{Lease: mine, validUntil: sent.Add(leaseValidity)}
	if len(leases) != 1 || leases[0].ID != mine.ID || ctx.Err() != nil || held.Check() != nil {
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

func (s *Shared) renew(ctx context.Context, held *Held, sent time.Time) {
	for due := sent.Add(leaseRenewal); pace.Sleep(ctx, time.Until(due)) == nil && held.Check() == nil; {
		sent = time.Now()
		switch err := s.store.RenewLease(ctx, held.Lease); {
		case err == nil:
			held.extend(sent.Add(leaseValidity))
			due = sent.Add(leaseRenewal)
		case cloud.ClassOf(err) == cloud.NotFound:
			held.extend(time.Time{})
		default:
			due = time.Now().Add(time.Second)
		}
	}
}

// Release gives the lease up when its last user is done and no write is unknown.
// A run that may not pause leaves that wait to a timer, and a later run shares the lease meanwhile.
func (s *Shared) Release(ctx context.Context, held *Held) error {
	if pause := time.Until(s.Unsettled.SettledAt()); pause > 0 && !cloud.MayPause(ctx) {
		// If this fails, a later run removes the lease as a dead writer's.
		time.AfterFunc(pause, func() { _ = s.Release(ctx, held) })
		return nil
	}
	// A run that is acquiring holds the lock while it waits for this very lease, if it has run out.
	if held.Check() == nil {
		if err := s.lock.Take(ctx); err != nil {
			return err
		}
		defer s.lock.Release()
	}
	held.mu.Lock()
	held.users--
	last := held.users == 0
	held.mu.Unlock()
	if !last {
		return nil
	}
	_ = pace.Sleep(ctx, time.Until(s.Unsettled.SettledAt()))
	held.extend(time.Time{})
	held.stop()
	return s.remove(ctx, held.Lease)
}

func (s *Shared) remove(ctx context.Context, lease cloud.Lease) error {
	err := pace.Retry(ctx, func() error { return s.store.DeleteLease(ctx, lease, false) })
	if err != nil && cloud.ClassOf(err) == cloud.NotFound {
		return nil
	}
	return err
}

// Reap removes dead writers' leases for a run that has nothing to write, and
// reports whether a writer has ended meanwhile. Only with outwait does it wait for a live writer,
// or if it may not pause, fail with a *HeldError while any lease stands.
func (s *Shared) Reap(ctx context.Context, outwait bool, waiting func(message string)) (bool, error) {
	if err := s.lock.Take(ctx); err != nil {
		return false, err
	}
	defer s.lock.Release()
	if s.held != nil && s.held.Check() == nil && (cloud.MayPause(ctx) || !outwait) {
		return false, nil
	}
	first, reaped, err := s.survey(ctx, waiting)
	if len(first) > 0 && outwait && !cloud.MayPause(ctx) {
		return false, &HeldError{Stack: s.Stack, Holder: holderOf(first[0])}
	}
	for standing := first; err == nil && len(standing) > 0 && cloud.MayPause(ctx); {
		if !slices.ContainsFunc(standing, func(l cloud.Lease) bool { return slices.Contains(first, l) }) && !outwait {
			return false, nil
		}
		if err = pace.Sleep(ctx, leasePoll); err == nil {
			standing, _, err = s.survey(ctx, waiting)
			reaped = len(standing) == 0
		}
	}
	return reaped, err
}

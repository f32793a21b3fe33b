package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/lease"
	"github.com/berth/berth/internal/pace"
)

const (
	// oldestList is how long a list serves the applies of a series, and oldestWhileWaiting one that waits for an outsider.
	oldestList         = 2 * time.Minute
	oldestWhileWaiting = 5 * time.Second
	// leaseLinger is how long the lease is kept for the next apply of a series.
	leaseLinger = 10 * time.Second
	// serverPoll is slower than other polls, since a series boots its servers a few at a time, and so for longer.
	serverPoll = 2 * time.Second
)

// series makes many small applies cost what one does. Like the steps of one round, they decide from one snapshot that follows
// their writes. Each lists again only the types that it wrote to, and is never refused or blocked but on a whole fresh observation.
type series struct {
	mu sync.Mutex
	// from is when another writer was last ruled out. No older list counts.
	from time.Time
	held *lease.Held

	ended     context.Context
	end       context.CancelFunc
	lingering sync.WaitGroup
}

func newSeries() *series {
	s := &series{}
	s.ended, s.end = context.WithCancel(context.Background())
	return s
}

// Close ends a series, and returns when its lease is released.
func (e *Engine) Close() {
	if e.series != nil {
		e.series.end()
		e.series.lingering.Wait()
	}
}

// noteLease discards the lists from before a lease was won or, with nil, from before another writer ended.
func (s *series) noteLease(held *lease.Held) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if held == nil || held != s.held {
		s.from, s.held = time.Now(), held
	}
}

// validFrom returns when a list must have begun to serve.
func (s *series) validFrom(oldest time.Duration, settled time.Time) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.from.IsZero() {
		s.from = time.Now()
	}
	return slices.MaxFunc([]time.Time{s.from, settled, time.Now().Add(-oldest)}, time.Time.Compare)
}

// linger leaves the run's hold on the lease for a moment, so that the next run finds the lease won and the lists valid.
func (r *run) linger() {
	if held := r.held; r.series != nil && held != nil {
		r.held = nil
		r.series.lingering.Go(func() {
			_ = pace.Sleep(r.series.ended, leaseLinger)
			// A lease that stays is removed by the next run.
			_ = r.lease.Release(context.Background(), held)
		})
	}
}

// observeForApply is observe, from as few new lists as a series allows. Worked is the plan that the run last acted or waited on.
func (r *run) observeForApply(ctx context.Context, worked *Plan) (*Plan, error) {
	if r.series == nil {
		return r.observe(ctx)
	}
	oldest := oldestList
	var changed []cloud.Type
	for _, step := range cloud.OrZero(worked).Steps {
		if step.Outcome != Done {
			changed = append(changed, step.Type, step.Type.Traits().Holds)
		}
	}
	if worked != nil && worked.Count(Planned) == 0 {
		oldest = oldestWhileWaiting
	}
	planned, err := r.observeBy(ctx, func(ctx context.Context) error {
		return r.executor.Observer.CatchUp(ctx, r.series.validFrom(oldest, r.settled), changed)
	})
	if err == nil && planned.Count(Blocked) > 0 {
		return r.observe(ctx)
	}
	return planned, err
}

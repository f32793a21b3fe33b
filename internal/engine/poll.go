package engine

import (
	"context"
	"time"

	"github.com/berth/berth/internal/cloud"
)

const (
	pollInterval = time.Second
	// pollDuty keeps polling to a fraction of a slow cloud's time.
	pollDuty = 3
	// longestPause is how long queued writes may put off a poll.
	longestPause = 30 * time.Second
)

// poll is refresh at a polite pace. It returns when the list began.
func (w *world) poll(ctx context.Context, t cloud.Type) (time.Time, error) {
	since, l := w.ticks.Add(1), w.listingOf(t)
	// One waiter keeps the time, and the others find its list when their turn comes.
	if err := l.pacing.take(ctx); err != nil {
		return time.Time{}, err
	}
	defer l.pacing.give()
	for last := l.last.Load(); last.tick < since; last = l.last.Load() {
		pause := w.pauseAfter(last)
		if pause <= 0 {
			break
		}
		if err := w.engine.sleep(ctx, min(pause, pollInterval/4)); err != nil {
			return time.Time{}, err
		}
	}
	return w.list(ctx, l, since)
}

// pauseAfter returns how long the next poll must wait. While writes are queued,
// whatever it found could only join the queue, and the list would slow them.
func (w *world) pauseAfter(last *listed) time.Duration {
	pause := max(pollInterval, pollDuty*min(last.took, last.tookBefore))
	if w.engine.workers.queued.Load() > 0 {
		pause = longestPause
	}
	return last.began.Add(min(pause, longestPause)).Sub(w.engine.Clock.Now())
}

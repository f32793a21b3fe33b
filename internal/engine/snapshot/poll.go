package snapshot

import (
	"context"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/pace"
)

const (
	// pollDuty keeps polling to a fraction of a slow cloud's time.
	pollDuty = 3
	// longestPause is how long queued writes may put off a poll.
	longestPause = 30 * time.Second
	// A run ends with its last step, so while many resources are awaited the next poll can wait: pausePerWaiter for each,
	// but never so long that a wait grows by more than one part in waitShare.
	pausePerWaiter = 500 * time.Millisecond
	waitShare      = 8
)

// Poll is refresh at a polite pace. It returns when the list began.
func (o *Observer) Poll(ctx context.Context, t cloud.Type) (time.Time, error) {
	return o.PollAfter(ctx, t, 0)
}

// PollAfter is Poll for a caller that has waited that long already.
func (o *Observer) PollAfter(ctx context.Context, t cloud.Type, waited time.Duration) (time.Time, error) {
	since, l := o.ticks.Add(1), o.listingOf(t)
	l.waiters.Add(1)
	defer l.waiters.Add(-1)
	// One waiter keeps the time, and the others find its list when their turn comes.
	if err := l.pacing.Take(ctx); err != nil {
		return time.Time{}, err
	}
	defer l.pacing.Release()
	for last := l.last.Load(); last.tick < since; last = l.last.Load() {
		pause := o.pauseAfter(last, min(waited/waitShare, time.Duration(l.waiters.Load())*pausePerWaiter))
		if l.of.Traits().HoldsData {
			pause = max(pause, time.Until(last.began.Add(o.ServerPoll)))
		}
		if pause <= 0 || !cloud.MayPause(ctx) {
			break
		}
		if err := pace.Sleep(ctx, min(pause, pace.PollInterval/4)); err != nil {
			return time.Time{}, err
		}
	}
	return o.list(ctx, l, since)
}

// pauseAfter returns how long the next poll must wait. While writes are queued,
// whatever it found could only join the queue, and the list would slow them.
func (o *Observer) pauseAfter(last *listed, least time.Duration) time.Duration {
	pause := max(least, pace.PollInterval, pollDuty*min(last.took, last.tookBefore))
	if o.writesQueued() {
		pause = longestPause
	}
	return time.Until(last.began.Add(min(pause, longestPause)))
}

// Package pace says when Berth may call the cloud: pauses, retries, locks and the bound on writes in flight.
package pace

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/berth/berth/internal/cloud"
)

// ReadAttempts is how often a call that changes nothing is tried.
const ReadAttempts = 6

// PollInterval is the shortest time between two looks at the same thing.
const PollInterval = time.Second

// Sleep returns early, with its error, if the context ends.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// BackOff returns a jittered pause that doubles with each attempt, from a quarter of a second to about ten.
func BackOff(attempt int) time.Duration {
	pause := 250 * time.Millisecond << min(attempt, 5)
	return pause/2 + rand.N(pause)
}

// Read repeats a call that changes nothing until it has a definite answer. A run that may not pause tries only once more, at once.
func Read[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		result, err := call()
		if err == nil || attempt == ReadAttempts || attempt == 2 && !cloud.MayPause(ctx) {
			return result, err
		}
		if class := cloud.ClassOf(err); class == cloud.Blocked || class == cloud.NotFound {
			return result, err
		}
		if !cloud.MayPause(ctx) {
			continue
		}
		if err := Sleep(ctx, BackOff(attempt-1)); err != nil {
			return result, err
		}
	}
}

// Retry is Read for a call that has no result.
func Retry(ctx context.Context, call func() error) error {
	_, err := Read(ctx, func() (any, error) { return nil, call() })
	return err
}

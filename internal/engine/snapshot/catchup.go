package snapshot

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
)

// CatchUp is Observe for one of many runs at once. It polls the types that changed, and keeps any other list that began after validFrom.
func (o *Observer) CatchUp(ctx context.Context, validFrom time.Time, changed []cloud.Type) error {
	return o.observeBy(ctx, func(ctx context.Context, l *listing, _ int64) (time.Time, error) {
		if slices.ContainsFunc(changed, func(t cloud.Type) bool { return o.listingOf(t) == l }) {
			return o.Poll(ctx, l.of)
		}
		// A list that is under way may do.
		if err := l.lock.Take(ctx); err != nil {
			return time.Time{}, err
		}
		last := l.last.Load()
		l.lock.Release()
		if last.began.After(validFrom) {
			return last.began, nil
		}
		return o.list(ctx, l, last.tick)
	})
}

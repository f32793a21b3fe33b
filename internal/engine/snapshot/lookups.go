package snapshot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/pace"
)

// mostLookups is how many selectors are asked at once.
const mostLookups = 8

// Lookups holds what selectors matched. They are asked once for each observation.
type Lookups struct {
	mu       sync.Mutex
	asked    map[string]cloud.Selector
	answered map[string][]*cloud.Resource
	fetching pace.Lock
	driver   cloud.Driver
}

// NewLookups makes no call.
func NewLookups(driver cloud.Driver) *Lookups {
	return &Lookups{driver: driver, asked: map[string]cloud.Selector{}, answered: map[string][]*cloud.Resource{}, fetching: pace.NewLock()}
}

// Find returns a selector's matches, or notes it for the next fetch.
func (l *Lookups) Find(selector cloud.Selector) ([]*cloud.Resource, bool) {
	name := selector.String()
	l.mu.Lock()
	defer l.mu.Unlock()
	found, known := l.answered[name]
	if !known {
		l.asked[name] = selector
	}
	return found, known
}

// WhenToAbandon returns a test for giving up a plan. One with an open question is made again, so it is worth going on
// with only while it raises new ones. The patience doubles, so all that are given up cost no more than two whole plans.
func (l *Lookups) WhenToAbandon() func(decided int) bool {
	open, lastNew := 0, 0
	return func(decided int) bool {
		if now := l.open(); now > open {
			open, lastNew = now, decided
		}
		return open > 0 && decided > 2*lastNew+100
	}
}

// open counts the questions that have no answer.
func (l *Lookups) open() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.asked) - len(l.answered)
}

// ByID returns a resource that a selector matched, or nil.
func (l *Lookups) ByID(id string) *cloud.Resource {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, found := range l.answered {
		if i := slices.IndexFunc(found, func(r *cloud.Resource) bool { return r.ID == id }); i >= 0 {
			return found[i]
		}
	}
	return nil
}

// Forget drops the answers. With keepQuestions, the next fetch asks them all again before any plan does.
func (l *Lookups) Forget(keepQuestions bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if clear(l.answered); !keepQuestions {
		clear(l.asked)
	}
}

// Fetch answers every open question, and reports whether there was one.
func (l *Lookups) Fetch(ctx context.Context) (bool, error) {
	if err := l.fetching.Take(ctx); err != nil {
		return false, err
	}
	defer l.fetching.Release()
	l.mu.Lock()
	open := maps.Clone(l.asked)
	for name := range l.answered {
		delete(open, name)
	}
	l.mu.Unlock()

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(mostLookups)
	for name, selector := range open {
		group.Go(func() error {
			found, err := pace.Read(ctx, func() ([]*cloud.Resource, error) { return l.driver.Find(ctx, selector) })
			if err != nil && cloud.ClassOf(err) != cloud.NotFound {
				return fmt.Errorf("looking for %s: %w", selector, err)
			}
			found = slices.DeleteFunc(found, func(r *cloud.Resource) bool { return r.State == cloud.Gone || !selector.Matches(r) })
			slices.SortFunc(found, cloud.CompareIDs)
			l.mu.Lock()
			defer l.mu.Unlock()
			l.answered[name] = found
			return nil
		})
	}
	return len(open) > 0, group.Wait()
}

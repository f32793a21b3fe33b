package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/internal/cloud"
)

const readAttempts = 6

// world keeps the index true to the cloud, with as few lists as it can.
type world struct {
	*index
	engine *Engine
	lists  map[cloud.Type]*listing
	// ticks order lists and writes where a clock could tie.
	ticks atomic.Int64
	// newer holds what is known better than an older list knows it. The index's lock guards it.
	newer map[string]knowledge
}

type knowledge struct {
	tick int64
	// lagUntil is when lists will have caught up with it.
	lagUntil time.Time
}

// listing is one list call, which all who wait on its types share.
type listing struct {
	of           cloud.Type
	types        []cloud.Type
	turn, pacing turn
	last         atomic.Pointer[listed]
}

// listed is a list call that succeeded.
type listed struct {
	tick  int64
	began time.Time
	// tookBefore is the time of the call before, so that one slow reply does not set the pace.
	took, tookBefore time.Duration
}

func newWorld(e *Engine) *world {
	w := &world{index: newIndex(e.Stack), engine: e, lists: map[cloud.Type]*listing{}, newer: map[string]knowledge{}}
	for _, info := range e.traits.Types {
		t := cmp.Or(info.ListedWith, info.Type)
		if w.lists[t] == nil {
			w.lists[t] = &listing{of: t, turn: make(turn, 1), pacing: make(turn, 1)}
			w.lists[t].last.Store(&listed{})
		}
		w.lists[t].types = append(w.lists[t].types, info.Type)
	}
	return w
}

// read repeats a call that changes nothing until it has a definite answer.
func read[T any](ctx context.Context, e *Engine, call func() (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		result, err := call()
		if err == nil || attempt == readAttempts {
			return result, err
		}
		if class := cloud.ClassOf(err); class == cloud.Blocked || class == cloud.NotFound {
			return result, err
		}
		if err := e.sleep(ctx, e.backOff(attempt-1)); err != nil {
			return result, err
		}
	}
}

// observe reads everything afresh.
func (w *world) observe(ctx context.Context) error {
	since := w.ticks.Add(1)
	group, groupCtx := errgroup.WithContext(ctx)
	for _, l := range w.lists {
		group.Go(func() error {
			_, err := w.list(groupCtx, l, since)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// A port's holder proves a server until the server's own ID says otherwise: lists omit some.
	asked := map[string]bool{"": true}
	for _, r := range w.ours() {
		if !asked[r.Holder] && w.ByID(r.Holder) == nil {
			asked[r.Holder] = true
			if _, err := w.get(ctx, cloud.TypeServer, r.Holder); err != nil {
				return err
			}
		}
	}
	for _, info := range w.engine.traits.Types {
		w.relate(w.OfType(info.Type)...)
	}
	return nil
}

// refresh returns once a list of each type has begun after the call did.
func (w *world) refresh(ctx context.Context, types ...cloud.Type) error {
	since := w.ticks.Add(1)
	for _, t := range types {
		if _, err := w.list(ctx, w.listingOf(t), since); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) listingOf(t cloud.Type) *listing {
	return w.lists[cmp.Or(w.engine.types[t].ListedWith, t)]
}

// list makes the call unless one has begun since the tick, and returns when that began.
func (w *world) list(ctx context.Context, l *listing, since int64) (time.Time, error) {
	e := w.engine
	if err := l.turn.take(ctx); err != nil {
		return time.Time{}, err
	}
	defer l.turn.give()
	last := l.last.Load()
	if last.tick > since {
		return last.began, nil
	}
	next := &listed{tookBefore: last.took}
	found, err := read(ctx, e, func() ([]*cloud.Resource, error) {
		next.tick, next.began = w.ticks.Add(1), e.Clock.Now()
		return e.driver.List(ctx, l.of, e.Stack)
	})
	if err != nil {
		return next.began, fmt.Errorf("listing each %s: %w", l.of, err)
	}
	next.took = e.Clock.Now().Sub(next.began)
	for _, server := range w.merge(l.types, found, next.tick, next.began) {
		if _, err := w.get(ctx, server.Type, server.ID); err != nil {
			return next.began, err
		}
	}
	w.relate(found...)
	l.last.Store(next)
	return next.began, nil
}

// merge takes in a list, except where a write or a later read knows better. It
// returns the servers of ours that the list lacks, since that proves nothing.
func (w *world) merge(types []cloud.Type, listed []*cloud.Resource, tick int64, began time.Time) (missed []*cloud.Resource) {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := make(map[string]bool, len(listed))
	for _, r := range listed {
		seen[r.ID] = true
		if w.believes(r.ID, r, tick, began) {
			w.set(r.ID, r)
		}
	}
	for _, t := range types {
		for _, old := range append(w.collect(link{ofType, string(t)}), w.collect(link{endedAs, string(t)})...) {
			switch {
			case seen[old.ID] || !w.believes(old.ID, nil, tick, began):
			case t == cloud.TypeServer && w.marked(old) && old.State != cloud.Deleting && old.State != cloud.Gone:
				missed = append(missed, old)
			default:
				w.set(old.ID, nil)
			}
		}
	}
	return missed
}

// believes reports whether a list's word on a resource, nil if it lacks it, stands over what is known.
func (w *world) believes(id string, listed *cloud.Resource, tick int64, began time.Time) bool {
	known, current := w.newer[id], w.byID[id]
	switch {
	case known.tick > tick:
		return false
	case !began.Before(known.lagUntil):
		delete(w.newer, id)
		return true
	case current == nil:
		return listed != nil && listed.State == cloud.Gone
	case current.State == cloud.Deleting:
		return listed == nil || listed.State == cloud.Gone
	}
	return current.State == cloud.Pending && listed != nil
}

// get reads one resource into the index, and returns nil if it is gone.
func (w *world) get(ctx context.Context, t cloud.Type, id string) (*cloud.Resource, error) {
	r, err := read(ctx, w.engine, func() (*cloud.Resource, error) { return w.engine.driver.Get(ctx, t, id) })
	if err != nil && cloud.ClassOf(err) != cloud.NotFound {
		return nil, fmt.Errorf("reading %s %s: %w", t, id, err)
	}
	if err != nil {
		r = nil
	}
	w.learn(id, r, time.Time{})
	return w.ByID(id), nil
}

// wrote records a write's result: the resource, or nil if it is gone.
func (w *world) wrote(id string, r *cloud.Resource) {
	var lagUntil time.Time
	if w.engine.traits.ReadsLag {
		lagUntil = w.engine.Clock.Now().Add(w.engine.SettleTime)
	}
	w.learn(id, r, lagUntil)
}

func (w *world) learn(id string, r *cloud.Resource, lagUntil time.Time) {
	w.mu.Lock()
	if !lagUntil.IsZero() || !w.engine.Clock.Now().Before(w.newer[id].lagUntil) {
		w.newer[id] = knowledge{w.ticks.Add(1), lagUntil}
		w.set(id, r)
	}
	w.mu.Unlock()
	if r != nil {
		w.relate(r)
	}
}

func (w *world) relate(resources ...*cloud.Resource) {
	for _, r := range resources {
		w.setUses(r, w.engine.driver.Uses(r, w.index))
	}
}

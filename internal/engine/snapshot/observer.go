package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/pace"
)

// Observer keeps a snapshot true to the cloud. It is safe for concurrent use.
type Observer struct {
	// ServerPoll, if set before any call, is the shortest time between two polls of the servers.
	ServerPoll time.Duration

	driver     cloud.Driver
	traits     cloud.Traits
	settleTime time.Duration
	// writesQueued reports whether writes are waiting to be sent.
	writesQueued func() bool

	current *Snapshot
	lists   map[cloud.Type]*listing
	// ticks order lists and writes where a clock could tie.
	ticks atomic.Int64
	// newer holds what is known better than an older list knows it. The snapshot's lock guards it.
	newer map[string]knowledge
	// recent holds when lists ought to show each write that the cloud has acknowledged. The same lock guards it.
	recent map[string]time.Time
	// lagsUntil is when lists that were seen to lag will have caught up.
	lagsUntil time.Time
}

// knowledge says when a write or a read by ID told of a resource.
type knowledge struct {
	tick int64
	// lagUntil is when lists will have caught up with it.
	lagUntil time.Time
}

// listing is one list call, which all who wait on its types share.
type listing struct {
	of           cloud.Type
	types        []cloud.Type
	lock, pacing pace.Lock
	last         atomic.Pointer[listed]
	waiters      atomic.Int64
}

// listed is a list call that succeeded.
type listed struct {
	tick  int64
	began time.Time
	// tookBefore is the time of the call before, so that one slow reply does not set the pace.
	took, tookBefore time.Duration
}

// NewObserver makes no call.
func NewObserver(driver cloud.Driver, stack string, settleTime time.Duration, writesQueued func() bool) *Observer {
	o := &Observer{
		driver: driver, traits: driver.Traits(), settleTime: settleTime, writesQueued: writesQueued,
		current: New(stack, Contents{}), lists: map[cloud.Type]*listing{}, newer: map[string]knowledge{}, recent: map[string]time.Time{},
	}
	for _, info := range o.traits.Types {
		t := cmp.Or(info.ListedWith, info.Type)
		if o.lists[t] == nil {
			o.lists[t] = &listing{of: t, lock: pace.NewLock(), pacing: pace.NewLock()}
			o.lists[t].last.Store(&listed{})
		}
		o.lists[t].types = append(o.lists[t].types, info.Type)
	}
	return o
}

// Snapshot returns what is known now. It never changes afterwards.
func (o *Observer) Snapshot() *Snapshot { return o.current.freeze() }

// Current returns the snapshot that follows every list and write.
func (o *Observer) Current() *Snapshot { return o.current }

// Observe reads everything afresh. It fails if any list does, unless the driver says that a stack can do without that one.
func (o *Observer) Observe(ctx context.Context) error { return o.observeBy(ctx, o.list) }

func (o *Observer) observeBy(ctx context.Context, list func(context.Context, *listing, int64) (time.Time, error)) error {
	since, began := o.ticks.Add(1), time.Now()
	group, groupCtx := errgroup.WithContext(ctx)
	for _, l := range o.lists {
		group.Go(func() error {
			_, err := list(groupCtx, l, since)
			if errors.Is(err, cloud.ErrListForbidden) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// A port's holder proves a server until the server's own ID says otherwise: lists omit some.
	asked := map[string]bool{"": true}
	for _, r := range o.current.Ours() {
		if !asked[r.Holder] && o.current.ByID(r.Holder) == nil {
			asked[r.Holder] = true
			if _, err := o.Get(ctx, r.Type.Traits().HeldBy, r.Holder); err != nil {
				return err
			}
		}
	}
	o.relate(o.current.all()...)
	// Every list that was older than these has now ended, so there is nothing left for them to overrule.
	o.current.mu.Lock()
	defer o.current.mu.Unlock()
	maps.DeleteFunc(o.newer, func(_ string, known knowledge) bool { return known.tick < since && !began.Before(known.lagUntil) })
	maps.DeleteFunc(o.recent, func(id string, showsBy time.Time) bool { return o.current.byID[id] == nil && began.After(showsBy) })
	return nil
}

// Refresh returns once a list of each type has begun after the call did.
func (o *Observer) Refresh(ctx context.Context, types ...cloud.Type) error {
	since := o.ticks.Add(1)
	for _, t := range types {
		if _, err := o.list(ctx, o.listingOf(t), since); err != nil {
			return err
		}
	}
	return nil
}

func (o *Observer) listingOf(t cloud.Type) *listing {
	return o.lists[cmp.Or(o.traits.Info(t).ListedWith, t)]
}

// list makes the call unless one has begun since the tick, and returns when that began.
func (o *Observer) list(ctx context.Context, l *listing, since int64) (time.Time, error) {
	if err := l.lock.Take(ctx); err != nil {
		return time.Time{}, err
	}
	defer l.lock.Release()
	last := l.last.Load()
	if last.tick > since {
		return last.began, nil
	}
	next := &listed{tookBefore: last.took}
	found, err := pace.Read(ctx, func() ([]*cloud.Resource, error) {
		next.tick, next.began = o.ticks.Add(1), time.Now()
		return o.driver.List(ctx, l.of, o.current.stack)
	})
	o.noteUnreadable(l.types, err)
	if err != nil {
		return next.began, fmt.Errorf("listing each %s: %w", l.of, err)
	}
	next.took = time.Since(next.began)
	for _, missed := range o.merge(l.types, found, next.tick, next.began) {
		if _, err := o.Get(ctx, missed.Type, missed.ID); err != nil {
			return next.began, err
		}
	}
	o.relate(found...)
	l.last.Store(next)
	return next.began, nil
}

func (o *Observer) noteUnreadable(types []cloud.Type, err error) {
	o.current.mu.Lock()
	defer o.current.mu.Unlock()
	for _, t := range types {
		if err == nil || errors.Is(err, cloud.ErrListForbidden) {
			o.current.unreadable[t] = err
		}
	}
}

// merge takes in a list, except where a write or a later read knows better. It
// returns what only a read by ID can tell: what a list may omit, and what it shows otherwise than a reply to our own write did.
func (o *Observer) merge(types []cloud.Type, listed []*cloud.Resource, tick int64, began time.Time) (missed []*cloud.Resource) {
	o.current.mu.Lock()
	defer o.current.mu.Unlock()
	seen := make(map[string]bool, len(listed))
	for _, r := range listed {
		seen[r.ID] = true
		switch showsBy := o.recent[r.ID]; {
		case !o.believes(r.ID, r, tick, began):
		case o.current.byID[r.ID] == nil && began.Before(showsBy):
			missed = append(missed, o.noteLag(r))
		default:
			if o.current.set(r.ID, r); !began.Before(showsBy) {
				delete(o.recent, r.ID)
			}
		}
	}
	for _, t := range types {
		for _, old := range append(o.current.linked[ofType].items(string(t)), o.current.linked[endedAs].items(string(t))...) {
			switch {
			case seen[old.ID] || !o.believes(old.ID, nil, tick, began):
			case old.Standby != nil && old.State != cloud.Gone:
				// It has no port that would lead to it if the cloud kept it for a while, unlisted.
				missed = append(missed, old)
			case old.State == cloud.Deleting || old.State == cloud.Gone:
				o.current.set(old.ID, nil)
			case !o.recent[old.ID].IsZero():
				missed = append(missed, o.noteLag(old))
			case t.Traits().ListMayOmit && o.current.Marked(old):
				missed = append(missed, old)
			default:
				o.current.set(old.ID, nil)
			}
		}
	}
	slices.SortFunc(missed, cloud.CompareIDs)
	return missed
}

func (o *Observer) noteLag(r *cloud.Resource) *cloud.Resource {
	if o.recent[r.ID].After(o.lagsUntil) {
		o.lagsUntil = o.recent[r.ID]
	}
	return r
}

// LagsUntil returns when lists that were seen to lag will show this process's writes, as the next writer needs them to.
func (o *Observer) LagsUntil() time.Time {
	o.current.mu.RLock()
	defer o.current.mu.RUnlock()
	return o.lagsUntil
}

// believes reports whether a list's word on a resource, nil if it lacks it, stands over what is known.
func (o *Observer) believes(id string, listed *cloud.Resource, tick int64, began time.Time) bool {
	known, current := o.newer[id], o.current.byID[id]
	switch {
	case known.tick > tick:
		return false
	case !began.Before(known.lagUntil):
		delete(o.newer, id)
		return true
	case current == nil:
		return listed != nil && listed.State == cloud.Gone
	case current.State == cloud.Deleting:
		return listed == nil || listed.State == cloud.Gone
	}
	return current.State == cloud.Pending && listed != nil
}

// Get reads one resource into the snapshot, and returns nil if it is gone.
func (o *Observer) Get(ctx context.Context, t cloud.Type, id string) (*cloud.Resource, error) {
	r, err := pace.Read(ctx, func() (*cloud.Resource, error) { return o.driver.Get(ctx, t, id) })
	if err != nil && cloud.ClassOf(err) != cloud.NotFound {
		return nil, fmt.Errorf("reading %s %s: %w", t, id, err)
	}
	if err != nil {
		r = nil
	}
	o.learn(id, r, time.Time{})
	return o.current.ByID(id), nil
}

// Wrote records a write's result: the resource, or nil if it is gone.
func (o *Observer) Wrote(id string, r *cloud.Resource) {
	var lagUntil time.Time
	if o.traits.ReadsLag {
		lagUntil = time.Now().Add(o.settleTime)
	}
	o.current.mu.Lock()
	o.recent[id] = time.Now().Add(o.settleTime)
	o.current.mu.Unlock()
	o.learn(id, r, lagUntil)
}

func (o *Observer) learn(id string, r *cloud.Resource, lagUntil time.Time) {
	o.current.mu.Lock()
	if !lagUntil.IsZero() || !time.Now().Before(o.newer[id].lagUntil) {
		o.newer[id] = knowledge{o.ticks.Add(1), lagUntil}
		o.current.set(id, r)
	}
	o.current.mu.Unlock()
	if r != nil {
		o.relate(r)
	}
}

func (o *Observer) relate(resources ...*cloud.Resource) {
	for _, r := range resources {
		o.current.setUses(r, o.driver.Uses(r, o.current))
	}
}

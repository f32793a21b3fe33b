package pace

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/internal/cloud"
)

const (
	fewestWorkers = 2
	// A cloud is saturated if half as many writes at once take at most this share of the time each.
	saturatedShare = 0.65
	// shortestRest and longestRest bound the rounds between two trials.
	shortestRest, longestRest = 4, 64
)

// Workers bounds the writes in flight. A saturated cloud gets less done when it is sent more, so it starts with few. While
// writes are queued it now and then tries twice or half as many for a round, and keeps the fewest that are as fast.
type Workers struct {
	slots Lock
	// yielding lets only one of the writes that can go last queue for a slot, so that others pass the rest.
	yielding Lock
	// queued counts the writes that wait for a worker.
	queued atomic.Int64

	mu sync.Mutex
	// parked counts the slots that are withheld to come down to the limit.
	limit, parked int
	round         *round
	// beforeTrial is the last round at the earlier limit, and nil unless this round is a trial.
	beforeTrial    *round
	raising        bool
	rest, nextRest int
}

// WriteKind tells apart writes whose times cannot be compared.
type WriteKind struct {
	cloud.Type
	Operation int
}

// round lasts until its first limit writes have ended, so that fast ones do not speak for slow ones.
type round struct {
	limit, started, ended int
	times                 map[WriteKind]tally
}

type tally struct {
	count int
	total time.Duration
}

// NewWorkers takes the most writes that may ever be in flight.
func NewWorkers(most int) *Workers {
	w := &Workers{slots: make(Lock, most), yielding: NewLock(), raising: true, nextRest: shortestRest}
	w.beginRound(min(most, fewestWorkers))
	for ; w.parked < most-w.limit; w.parked++ {
		w.slots <- struct{}{}
	}
	return w
}

// Take waits for a worker, and with last lets other writes go first. Done gives it back, with the time that the write took.
func (w *Workers) Take(ctx context.Context, kind WriteKind, last bool) (done func(took time.Duration), err error) {
	w.queued.Add(1)
	err = w.takeSlot(ctx, last)
	if w.queued.Add(-1); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	r := w.round
	r.started++
	isFirst := r.started <= r.limit
	return func(took time.Duration) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if r == w.round {
			w.record(kind, took, isFirst)
		}
		for w.parked++; w.parked > cap(w.slots)-w.limit; w.parked-- {
			w.slots.Release()
		}
	}, nil
}

func (w *Workers) takeSlot(ctx context.Context, last bool) error {
	if last {
		if err := w.yielding.Take(ctx); err != nil {
			return err
		}
		defer w.yielding.Release()
	}
	return w.slots.Take(ctx)
}

// Busy reports whether writes are waiting for a worker.
func (w *Workers) Busy() bool { return w.queued.Load() > 0 }

func (w *Workers) record(kind WriteKind, took time.Duration, isFirst bool) {
	r := w.round
	if w.queued.Load() == 0 {
		// With nothing queued, the limit is not what sets the pace.
		w.beginRound(w.limit)
		return
	}
	r.times[kind] = tally{r.times[kind].count + 1, r.times[kind].total + took}
	if isFirst {
		r.ended++
	}
	if r.ended == r.limit {
		w.beginRound(w.nextLimit())
	}
}

func (w *Workers) beginRound(limit int) {
	w.limit, w.round = limit, &round{limit: limit, times: map[WriteKind]tally{}}
}

// nextLimit goes on in a direction for as long as its trials succeed. Then it rests, and turns round.
func (w *Workers) nextLimit() int {
	earlier := w.beforeTrial
	w.beforeTrial = nil
	if earlier != nil && !w.round.sharesAKindWith(earlier) {
		// The trial shows nothing, so it is made again after a round.
		return earlier.limit
	}
	if earlier != nil && !w.round.isBetterThan(earlier) {
		w.turnRound()
		return earlier.limit
	}
	if w.rest > 0 {
		w.rest--
		return w.limit
	}
	if w.step() == w.limit {
		if earlier != nil {
			w.turnRound()
			return w.limit
		}
		w.raising = !w.raising
	}
	if w.step() != w.limit {
		w.beforeTrial = w.round
	}
	return w.step()
}

func (w *Workers) step() int {
	if w.raising {
		return min(2*w.limit, cap(w.slots))
	}
	return min(max(w.limit/2, fewestWorkers), w.limit)
}

func (w *Workers) turnRound() {
	w.raising, w.rest, w.nextRest = !w.raising, w.nextRest, min(2*w.nextRest, longestRest)
}

func (r *round) sharesAKindWith(other *round) bool {
	for kind := range r.times {
		if other.times[kind].count > 0 {
			return true
		}
	}
	return false
}

// isBetterThan prefers more writes at once, unless the kinds that both rounds had show the cloud saturated.
func (r *round) isBetterThan(other *round) bool {
	if r.limit > other.limit {
		return !other.isBetterThan(r)
	}
	var own, others time.Duration
	for kind, t := range r.times {
		if o := other.times[kind]; o.count > 0 {
			own, others = own+t.total, others+o.total*time.Duration(t.count)/time.Duration(o.count)
		}
	}
	// The share is for a halving. A smaller step, as from 3 to 2, is asked for as much throughput.
	return others > 0 && float64(own)/float64(others) <= saturatedShare*2*float64(r.limit)/float64(other.limit)
}

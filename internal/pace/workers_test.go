package pace

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// send makes that many writes, each of which takes as long as the cloud says for the number in flight. It returns the mean of those numbers.
func send(t *testing.T, w *Workers, writes int, cloud func(inFlight int) time.Duration) float64 {
	var inFlight, sum atomic.Int64
	var all sync.WaitGroup
	for range writes {
		all.Go(func() {
			done, err := w.Take(t.Context(), WriteKind{}, false)
			if err != nil {
				t.Error(err)
				return
			}
			inFlight.Add(1)
			time.Sleep(time.Nanosecond)
			now := inFlight.Load()
			if sum.Add(now); now > int64(cap(w.slots)) {
				t.Errorf("%d writes are in flight", now)
			}
			took := cloud(int(now))
			time.Sleep(took)
			inFlight.Add(-1)
			done(took)
		})
	}
	all.Wait()
	return float64(sum.Load()) / float64(writes)
}

// withThreads is a cloud that serves that many writes at once, each in about a second.
func withThreads(threads int, seed uint64) func(int) time.Duration {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return func(inFlight int) time.Duration {
		mu.Lock()
		defer mu.Unlock()
		return time.Duration(max(1, float64(inFlight)/float64(threads)) * (0.7 + 0.6*random.Float64()) * float64(time.Second))
	}
}

func TestWorkersFindWhatTheCloudCanTake(t *testing.T) {
	for _, c := range []struct {
		most, threads int
		least, limit  float64
	}{{8, 1, 1.9, 3.5}, {8, 4, 3.5, 6}, {8, 50, 7, 8}, {3, 50, 2, 3}, {1, 50, 0.9, 1.1}} {
		synctest.Test(t, func(t *testing.T) {
			var mean float64
			for seed := range uint64(20) {
				mean += send(t, NewWorkers(c.most), 400, withThreads(c.threads, seed)) / 20
			}
			if mean < c.least || mean > c.limit {
				t.Errorf("with at most %d on %d threads, %.1f writes were in flight; want %.1f to %.1f", c.most, c.threads, mean, c.least, c.limit)
			}
		})
	}
}

func TestAShortRunDoesNotFloodASmallCloud(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		steady := func(inFlight int) time.Duration { return time.Duration(inFlight) * time.Second }
		if mean := send(t, NewWorkers(8), 20, steady); mean > 3 {
			t.Errorf("%.1f writes were in flight", mean)
		}
	})
}

func TestATrialOfOtherWritesIsMadeAgain(t *testing.T) {
	w := NewWorkers(8)
	for i, c := range []struct {
		Operation int
		next      int
	}{{1, 4}, {2, 2}, {2, 4}, {2, 8}} {
		w.round.times[WriteKind{Operation: c.Operation}] = tally{1, time.Second}
		if w.beginRound(w.nextLimit()); w.limit != c.next {
			t.Fatalf("after round %d the limit is %d, not %d", i+1, w.limit, c.next)
		}
	}
}

func TestWorkersComeBackWhenTheCloudRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := NewWorkers(8)
		send(t, w, 100, withThreads(1, 1))
		send(t, w, 400, withThreads(50, 1))
		if mean := send(t, w, 400, withThreads(50, 2)); mean < 7 {
			t.Errorf("%.1f writes were in flight", mean)
		}
	})
}

package sandbox

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// Faults make a served sandbox unreliable. The zero value injects none.
type Faults struct {
	// Latency delays every request.
	Latency time.Duration
	// ErrorRate is the share of requests that get a 503 and have no effect.
	ErrorRate float64
	// DropRate is the share of the others that take effect and lose their reply.
	DropRate float64
	// Seed decides which requests, by order of arrival.
	Seed uint64
}

func (f Faults) inject(next http.Handler) http.Handler {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(f.Seed, 0))
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		mu.Lock()
		fail, drop := random.Float64() < f.ErrorRate, random.Float64() < f.DropRate
		mu.Unlock()
		time.Sleep(f.Latency)
		switch {
		case fail:
			http.Error(w, "The sandbox injected this error.", http.StatusServiceUnavailable)
		case drop:
			next.ServeHTTP(httptest.NewRecorder(), request)
			panic(http.ErrAbortHandler)
		default:
			next.ServeHTTP(w, request)
		}
	})
}

package cloud

import (
	"context"
	"fmt"
	"sync"
)

type failuresKey struct{}

// failures holds the requests of one run that failed, and have not succeeded since.
type failures struct {
	mu        sync.Mutex
	count     int
	byRequest map[string]failure
}

type failure struct {
	number int
	text   string
}

// WithLastError returns a context that remembers how its requests failed, for WhyEnded.
// Whatever retries or waits gives up with only the context's error when time runs out.
func WithLastError(ctx context.Context) context.Context {
	if ctx.Value(failuresKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, failuresKey{}, &failures{byRequest: map[string]failure{}})
}

// noteOutcome records how a request failed or, without a fault, that it no longer does.
func noteOutcome(ctx context.Context, request, fault string) {
	f, wanted := ctx.Value(failuresKey{}).(*failures)
	if !wanted || ctx.Err() != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if fault == "" {
		delete(f.byRequest, request)
		return
	}
	f.count++
	f.byRequest[request] = failure{f.count, request + ": " + fault}
}

// WhyEnded returns the cause of a context that has ended, with the cloud's last error if one still stands.
func WhyEnded(ctx context.Context) error {
	var last failure
	if f, kept := ctx.Value(failuresKey{}).(*failures); kept {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, candidate := range f.byRequest {
			if candidate.number > last.number {
				last = candidate
			}
		}
	}
	if last.text == "" {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w (the cloud's last error was %s)", context.Cause(ctx), last.text)
}

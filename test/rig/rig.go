// Package rig runs the engine and the real drivers against the sandbox, in memory, for the test suites.
// Its callers run inside a synctest bubble, so that every wait is on virtual time.
package rig

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	"github.com/berth/berth/internal/sandbox/wire"
)

// T is what the rig needs of a testing.T or a rapid.T.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// baseURL is never dialled: requests go to the handler in memory.
const baseURL = "http://127.0.0.1:1"

// Simulation is a sandbox cloud.
type Simulation interface {
	http.Handler
	json.Marshaler
	json.Unmarshaler
	Records() []wire.Record
}

// Cloud is a simulated cloud and the way to connect to it.
type Cloud struct {
	Simulation
	T       T
	Connect func(context.Context, http.RoundTripper) (cloud.Driver, error)
}

// Job is one run of Berth, as one process would make it.
type Job struct {
	// Manifest fills in the request's objects. Without it, Stack is required.
	Manifest string
	Stack    string
	engine.Request
	Options engine.Options
	// PlanOnly plans instead of applying.
	PlanOnly bool
	// Timeout is half an hour by default.
	Timeout time.Duration
	Inject  func(wire.Call) wire.Fault
	// Latency is added to every call. Lateness, if set, takes the place of the constant.
	Latency, Lateness time.Duration
	// Wrap, if set, stands between the line and the cloud.
	Wrap func(http.RoundTripper) http.RoundTripper
}

// Lateness is how late a late write is applied: within the default settle time, but not by much.
const Lateness = 7 * time.Second

// Result is how a job ended.
type Result struct {
	Plan   *engine.Plan
	Err    error
	Line   *wire.Line
	Events []engine.Event
}

// Start runs a job in the background. Ended is closed when it has returned, or
// when a fault has killed it: the next process does not wait for a dead one.
func (c *Cloud) Start(job Job) (ended <-chan struct{}, wait func() *Result) {
	c.T.Helper()
	if job.Manifest != "" {
		objects, err := manifest.Parse("stack.yaml", []byte(job.Manifest), manifest.Options{Stack: job.Stack})
		if err != nil {
			c.T.Fatalf("the manifest is not valid: %v", err)
		}
		job.Objects, job.Stack = objects, objects.Stack.Name
	}
	job.Options.Stack, job.Options.Manager = job.Stack, cmp.Or(job.Options.Manager, cloud.ManagerCLI)
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(job.Timeout, 30*time.Minute))
	over := make(chan struct{})
	end := sync.OnceFunc(func() {
		cancel()
		close(over)
	})
	result := &Result{Line: &wire.Line{Next: wire.Direct(c), Inject: job.Inject, Killed: end, Latency: job.Latency, Lateness: cmp.Or(job.Lateness, Lateness)}}
	if job.Wrap != nil {
		result.Line.Next = job.Wrap(result.Line.Next)
	}
	var mu sync.Mutex
	job.Observe = func(event engine.Event) {
		mu.Lock()
		defer mu.Unlock()
		result.Events = append(result.Events, event)
	}
	var running sync.WaitGroup
	running.Go(func() {
		defer end()
		driver, err := c.Connect(ctx, result.Line)
		switch {
		case err != nil:
			result.Err = err
		case job.PlanOnly:
			result.Plan, result.Err = engine.New(driver, job.Options).Plan(ctx, job.Request)
		default:
			result.Plan, result.Err = engine.New(driver, job.Options).Apply(ctx, job.Request)
		}
	})
	return over, func() *Result {
		running.Wait()
		result.Line.Drain()
		return result
	}
}

// Run runs a job to its end.
func (c *Cloud) Run(job Job) *Result {
	c.T.Helper()
	_, wait := c.Start(job)
	return wait()
}

// Must runs a job that has to succeed.
func (c *Cloud) Must(job Job) *Result {
	c.T.Helper()
	result := c.Run(job)
	if result.Err != nil {
		c.T.Fatalf("the run failed: %v", result.Err)
	}
	return result
}

// Apply applies a manifest, which has to succeed.
func (c *Cloud) Apply(manifest string) *Result {
	c.T.Helper()
	return c.Must(Job{Manifest: manifest})
}

// Destroy returns the job that destroys a stack by its name alone.
func Destroy(stack string) Job { return Job{Stack: stack, Request: engine.Request{Destroy: true}} }

// AllowAll consents to every replacement.
func AllowAll(cloud.Key) bool { return true }

// MustBeQuiet fails unless applying again succeeds without a write.
func (c *Cloud) MustBeQuiet(job Job) {
	c.T.Helper()
	if writes := c.Must(job).Line.Writes(); len(writes) > 0 {
		c.T.Fatalf("a converged stack was written to: %s %s", writes[0].Name, writes[0].Body)
	}
}

// Named returns the calls whose name is the given one.
func Named(calls []wire.Call, name string) []wire.Call {
	return slices.DeleteFunc(slices.Clone(calls), func(call wire.Call) bool { return call.Name != name })
}

// Package engine brings a cloud to what a stack's objects say: observe, plan,
// act, report. Every safety rule lives here, once. It knows no cloud and no front end.
package engine

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/berth/berth/internal/cloud"
)

// The defaults of Options.
const (
	DefaultSettleTime  = 10 * time.Second
	DefaultParallelism = 8
)

// Options configure an Engine. Stack and Manager are required.
type Options struct {
	Stack   string
	Manager string
	// Holder tells other writers who has the lease, as in "ana@laptop".
	Holder string
	// SettleTime is how long a write may take to show in the cloud.
	SettleTime time.Duration
	// Parallelism is the most writes that may be in flight. A saturated cloud gets fewer.
	Parallelism int
	// NoLease writes without a lease on a cloud that has them.
	NoLease bool
	Advice  Advice
	Clock   Clock
	// Random returns random bits. It is called concurrently.
	Random func() uint64
}

// Clock is monotonic time.
type Clock interface {
	Now() time.Time
	After(time.Duration) <-chan time.Time
}

type systemClock struct{}

func (systemClock) Now() time.Time                         { return time.Now() }
func (systemClock) After(d time.Duration) <-chan time.Time { return time.After(d) }

// Engine works on one stack in one cloud project. Its methods may run side by
// side: they share one lease and their observations, and take turns at each key.
type Engine struct {
	Options
	driver cloud.Driver
	traits cloud.Traits
	types  map[cloud.Type]cloud.TypeInfo

	world    *world
	lease    *sharedLease
	unsure   *unsettled
	workers  *workers
	batches  batches
	keyLocks sync.Map
}

// New returns an engine. It makes no call.
func New(driver cloud.Driver, options Options) *Engine {
	options.SettleTime = cmp.Or(options.SettleTime, DefaultSettleTime)
	options.Parallelism = cmp.Or(options.Parallelism, DefaultParallelism)
	options.Holder = cmp.Or(options.Holder, options.Manager)
	if options.Clock == nil {
		options.Clock = systemClock{}
	}
	if options.Random == nil {
		options.Random = rand.Uint64
	}
	e := &Engine{
		Options: options, driver: driver, traits: driver.Traits(),
		types:   map[cloud.Type]cloud.TypeInfo{},
		unsure:  &unsettled{until: map[*time.Time]struct{}{}},
		workers: newWorkers(options.Parallelism),
	}
	for _, info := range e.traits.Types {
		e.types[info.Type] = info
	}
	e.world = newWorld(e)
	if e.traits.Leaser != nil && !options.NoLease {
		e.lease = newSharedLease(e)
	} else {
		// Without a lease nothing shows that an earlier run died, so its last writes are always unknown.
		e.unsure.add(e.Clock.Now().Add(e.SettleTime))
	}
	return e
}

// Request says what the stack must come to.
type Request struct {
	// Objects must exist. In a destroy they may be nil, and only say what to retain or protect.
	Objects *cloud.Objects
	// Absent holds the keys of objects that must not exist. A set's key stands for those of its servers that are not wanted.
	Absent []cloud.Key
	// Prune makes absent every object of the stack that is not among Objects.
	Prune bool
	// Destroy makes every object absent.
	Destroy bool
	// Disown takes the marks and claims off the Targets, and changes nothing else. Objects is nil.
	Disown bool
	// Targets limit the work to these objects and what they need.
	Targets []cloud.Key

	// IncludeRetained removes retained resources too.
	IncludeRetained bool
	// LeaveRouters lets a subnet that goes be taken off the stack's routers first, for a caller that edits those only afterwards.
	LeaveRouters bool
	// AllowReplace reports whether a server that has run may be replaced when its spec calls for that. Nil is no.
	AllowReplace func(server cloud.Key) bool
	// Replace names servers, or sets, to replace whatever their spec says.
	Replace []cloud.Key
	// TakeOver makes this the stack's manager.
	TakeOver bool

	// AllOrNothing writes nothing if any want is refused, such as by a selector that matches nothing.
	AllOrNothing bool
	// NoWait returns when all that is left is to wait.
	NoWait bool
	// Confirm, if set, must approve the plan before the first write, and any later
	// plan that removes or replaces something that it has not seen go.
	Confirm func(*Plan) (bool, error)
	// Observe is told of progress. It is called concurrently.
	Observe func(Event)
}

// Event is progress on one resource or, without a key and type, on the run as a whole.
type Event struct {
	Key    cloud.Key
	Type   cloud.Type
	ID     string
	Action Action
	// Outcome is Planned when the action starts.
	Outcome Outcome
	Message string
}

func (r *Request) emit(event Event) {
	if r.Observe != nil {
		r.Observe(event)
	}
}

func (e *Engine) sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-e.Clock.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (e *Engine) sleepUntil(ctx context.Context, t time.Time) error {
	return e.sleep(ctx, t.Sub(e.Clock.Now()))
}

// backOff returns a jittered pause that doubles with each attempt, from a quarter of a second to about ten.
func (e *Engine) backOff(attempt int) time.Duration {
	pause := 250 * time.Millisecond << min(attempt, 5)
	return pause/2 + time.Duration(e.Random()%uint64(pause))
}

// turn is a lock, or with more room a semaphore, that a cancelled context stops waiting for.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) give() { <-t }

func (e *Engine) turnAt(name string) turn {
	t, _ := e.keyLocks.LoadOrStore(name, make(turn, 1))
	return t.(turn)
}

// Package engine brings a cloud to what a stack's objects say: observe, plan
// and apply. Each of those is a package below this one. None knows a cloud or a front end.
package engine

import (
	"cmp"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/apply"
	"github.com/berth/berth/internal/engine/lease"
	"github.com/berth/berth/internal/engine/snapshot"
	"github.com/berth/berth/internal/pace"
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
	// Series is for a caller that applies a stack as many small requests, which then share their lists. It must call Close.
	Series bool
	// NoLease writes without a lease on a cloud that has them.
	NoLease bool
	// Wording words the ways out that messages offer.
	Wording cloud.Wording
}

// Engine works on one stack in one cloud project. Its methods may run side by
// side: they share one lease and their observations, and take turns at each key.
type Engine struct {
	Options
	executor *apply.Executor
	// lease is nil where writes need none.
	lease *lease.Shared
	boots boots
	// series is nil unless the options ask for one.
	series *series
}

// New returns an engine. It makes no call.
func New(driver cloud.Driver, options Options) *Engine {
	options.SettleTime = cmp.Or(options.SettleTime, DefaultSettleTime)
	options.Parallelism = cmp.Or(options.Parallelism, DefaultParallelism)
	options.Holder = cmp.Or(options.Holder, options.Manager)
	traits, workers, unsettled := driver.Traits(), pace.NewWorkers(options.Parallelism), &pace.Unsettled{}
	e := &Engine{Options: options, executor: &apply.Executor{
		Driver: driver, Traits: traits, Workers: workers, Unsettled: unsettled, SettleTime: options.SettleTime,
		Observer: snapshot.NewObserver(driver, options.Stack, options.SettleTime, workers.Busy),
	}}
	if options.Series {
		e.series, e.executor.Observer.ServerPoll = newSeries(), serverPoll
	}
	if traits.Leaser != nil && !options.NoLease {
		e.lease = lease.New(traits.Leaser, lease.Options{Stack: e.Stack, Holder: e.Holder, SettleTime: e.SettleTime, Unsettled: unsettled})
	} else {
		// Without a lease nothing shows that an earlier run died, so its last writes are always unknown.
		unsettled.Add(time.Now().Add(e.SettleTime))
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
	// Disown takes the marks and claims off the Targets, or without any off the whole stack, and changes nothing else. Objects is nil.
	Disown bool
	// Targets limit the work to these objects and what they need.
	Targets []cloud.Key
	// Amend, if set, edits what the Objects expand to, for a caller that knows more of the stack than they say.
	Amend func(*cloud.Expansion) error

	// IncludeRetained removes retained resources too.
	IncludeRetained bool
	// DetachFrom lets what goes be taken off the stack's objects of this kind first, for a caller that edits those only afterwards.
	DetachFrom cloud.Kind
	// AllowReplace reports whether a server that has run may be replaced when its spec calls for that. Nil is no.
	AllowReplace func(server cloud.Key) bool
	// AllowRestart lets a server be restarted for a change that keeps its disk, as AllowReplace does too.
	AllowRestart bool
	// Replace names servers, or sets, to replace whatever their spec says.
	Replace []cloud.Key
	// TakeOver makes this the stack's manager.
	TakeOver bool
	// Review, if set, has every step refused that is not one of its own.
	Review *Review

	// AllOrNothing writes nothing if any desired resource is refused, such as by a selector that matches nothing.
	AllOrNothing bool
	// NoWait returns where the run would sleep. The plan says when to look again, and the next run goes on from there.
	NoWait bool
	// Confirm, if set, must approve the plan before the first write, and any later
	// plan that removes or replaces something that it has not seen go.
	Confirm func(*Plan) (bool, error)
	// BeforeWriting, if set, is called once, with the lease held and the plan that the first write follows from. Its error ends the run.
	BeforeWriting func(*Plan) error
	// Observe is told of progress. It is called concurrently.
	Observe func(Event)
}

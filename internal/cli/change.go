package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// change is a command that writes: it shows the plan, asks, shows progress and reports.
type change struct {
	*app
	question string
	// conclude reports a run that converged.
	conclude func(*display.Screen, *engine.Plan) error

	selection selection
	request   engine.Request
	options   engine.Options
	format    string
	timeout   time.Duration
	yes       bool
	// saved is set when the run carries out a saved plan.
	saved *savedPlan
	// timeoutGiven is false for the default, which starts again with each finished step, so that a long roll can end.
	timeoutGiven func() bool

	stack    *v1alpha1.Stack
	screen   *display.Screen
	progress *display.Progress
	deadline *time.Timer
	// confirmed is set once a plan was approved. Until then nothing is written.
	confirmed atomic.Bool
	// declined says why the last plan was not approved.
	declined error
}

func (c *change) addFlags(cmd *cobra.Command) {
	c.selection.addFlags(cmd)
	outputFlag(cmd, &c.format)
	timeoutFlag(cmd, &c.timeout, changeTimeout)
	c.timeoutGiven = func() bool { return cmd.Flags().Changed("timeout") }
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask for confirmation")
	cmd.Flags().BoolVar(&c.options.NoLease, "no-lease", false, "write without the stack's lease, so that nothing keeps two writers apart")
	c.options.Parallelism = engine.DefaultParallelism
	countFlag(cmd, &c.options.Parallelism, "parallelism", "the most writes that may be in flight")
}

const changeGCPercent = 30

func (c *change) run(ctx context.Context, stack *v1alpha1.Stack) error {
	// A change waits for the cloud, so it can spare the time to collect more often, which a large stack's memory needs.
	defer debug.SetGCPercent(debug.SetGCPercent(changeGCPercent))
	c.stack, c.screen = stack, c.outScreen
	if c.format != formatText {
		c.screen = c.errScreen
	}
	plan, err := c.apply(ctx)
	if err == nil {
		err = c.conclude(c.screen, plan)
	}
	if plan != nil && c.format != formatText {
		err = errors.Join(err, encoders[c.format](c.stdout, display.NewList(plan)))
	}
	return err
}

func (c *change) apply(ctx context.Context) (*engine.Plan, error) {
	// Debug records would break into a live display.
	c.progress = c.screen.Progress(!c.debug)
	ctx, stopListening := untilInterrupted(ctx, func() {
		if c.confirmed.Load() {
			c.progress.Note("stopping: the writes in flight are finishing (interrupt again to quit at once)")
		}
	})
	defer stopListening()
	ctx, cancel := context.WithCancelCause(cloud.WithLastError(ctx))
	defer cancel(nil)
	c.deadline = time.AfterFunc(c.timeout, func() { cancel(timedOut(c.timeout)) })
	defer c.deadline.Stop()

	var plan *engine.Plan
	d, err := c.connect(ctx, c.stack)
	if err == nil && c.saved != nil {
		err = c.saved.checkProject(d.Traits().Project)
	}
	if err == nil {
		c.progress.Pause(func() { c.introduce(c.screen, c.stack, d.Traits().Project) })
		c.options.Holder = engine.ThisProcess()
		c.request.Observe = func(event engine.Event) {
			if c.progress.Observe(event); event.Outcome == engine.Done && !c.timeoutGiven() {
				c.deadline.Reset(c.timeout)
			}
		}
		c.request.Confirm = func(plan *engine.Plan) (bool, error) { return c.confirm(ctx, plan), nil }
		plan, err = newEngine(d, c.stack, c.options).Apply(ctx, c.request)
	}
	c.progress.Close()
	return plan, c.explain(ctx, plan, err)
}

func (c *change) confirm(ctx context.Context, plan *engine.Plan) bool {
	c.progress.Pause(func() {
		if c.confirmed.Load() {
			c.screen.Say("")
			c.screen.Heading("The cloud has changed, and now more has to be removed or replaced:")
		}
		c.screen.Plan(plan)
		if c.saved != nil {
			c.declined = c.saved.checkManifests(c.request.Objects)
		} else if !c.yes {
			c.declined = c.askAbout(ctx, plan)
		}
		c.screen.Say("")
	})
	if c.declined != nil {
		return false
	}
	c.confirmed.Store(true)
	c.progress.Expect(plan)
	return true
}

// askAbout returns nil if the user says yes. The time that they take does not count towards --timeout.
func (c *change) askAbout(ctx context.Context, plan *engine.Plan) error {
	c.deadline.Stop()
	defer c.deadline.Reset(c.timeout)
	// A plan that went to a file has not been seen.
	if c.screen == c.outScreen && term.IsTerminal(c.stdin.Fd()) && !term.IsTerminal(c.stdout.Fd()) {
		c.errScreen.Summary(plan)
	}
	return c.ask(ctx, c.question)
}

// explain says how far a run that failed got, and what stood in its way.
func (c *change) explain(ctx context.Context, plan *engine.Plan, err error) error {
	incomplete, isIncomplete := errors.AsType[*engine.IncompleteError](err)
	switch {
	case c.declined != nil && c.confirmed.Load():
		return fmt.Errorf("stack %s is partly changed: %w", c.stack.Name, c.declined)
	case c.declined != nil:
		return fmt.Errorf("nothing was changed: %w", c.declined)
	case !isIncomplete:
		return withCause(ctx, err)
	case incomplete.Cause != nil:
		c.errScreen.Waits(incomplete.Obstacles)
		return display.Shortfall(fmt.Sprintf("stack %s stopped with %s left, and is safe to run again: %v", c.stack.Name, stepsLeft(plan), incomplete.Cause), incomplete.Obstacles)
	case !c.confirmed.Load():
		c.screen.Plan(plan)
		return display.Shortfall(fmt.Sprintf("nothing was changed, because stack %s is blocked", c.stack.Name), incomplete.Obstacles)
	}
	c.screen.Leftovers(plan)
	c.screen.Waits(incomplete.Obstacles)
	return display.Shortfall(fmt.Sprintf("stack %s is blocked, with %s left; run again once this is put right",
		c.stack.Name, stepsLeft(plan)), incomplete.Obstacles)
}

func stepsLeft(plan *engine.Plan) string {
	return display.Count(len(plan.Steps)-plan.Count(engine.Done), "step")
}

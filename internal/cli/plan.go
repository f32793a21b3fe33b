package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/engine"
)

// requestFlags are those that plan and apply share, so that the one foretells the other.
type requestFlags struct {
	Targets         []cloud.Key `json:"targets,omitempty"`
	Prune           bool        `json:"prune,omitempty"`
	IncludeRetained bool        `json:"includeRetained,omitempty"`
	AllowReplace    bool        `json:"allowReplace,omitempty"`
	Replace         []cloud.Key `json:"replace,omitempty"`
	TakeOver        bool        `json:"takeOver,omitempty"`
}

func (f *requestFlags) add(cmd *cobra.Command) {
	keysFlag(cmd, &f.Targets, "target", "work only on this object and what it needs")
	cmd.Flags().BoolVar(&f.Prune, "prune", false, "remove objects that have left the files, and servers beyond replicas")
	cmd.Flags().BoolVar(&f.IncludeRetained, "include-retained", false, "let what is removed include retained resources")
	cmd.Flags().BoolVar(&f.AllowReplace, "allow-replace", false, "replace or resize servers whose spec calls for it")
	keysFlag(cmd, &f.Replace, "replace", "replace this server or server set, whatever its spec says")
	addTakeOverFlag(cmd, &f.TakeOver)
}

func addTakeOverFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "take-over", false, "take the stack from the controller or Terraform")
}

// readRequest returns what the files and the flags ask for.
func (a *app) readRequest(s selection, f requestFlags) (engine.Request, error) {
	s.prunes = f.Prune
	objects, err := a.readFiles(s)
	return engine.Request{
		Objects: objects, Targets: f.Targets, Prune: f.Prune, IncludeRetained: f.IncludeRetained,
		AllowReplace: func(cloud.Key) bool { return f.AllowReplace }, Replace: f.Replace, TakeOver: f.TakeOver,
	}, err
}

func (a *app) planCommand() *cobra.Command {
	var (
		s        selection
		flags    requestFlags
		format   string
		out      string
		timeout  time.Duration
		detailed bool
	)
	cmd := &cobra.Command{
		Use:     "plan -f FILE",
		Short:   "Show what apply would change, and why",
		Example: "  berth plan -f stack.yaml --detailed-exitcode --out stack.plan\n  berth plan -f stack.yaml -o dot | dot -Tsvg > plan.svg",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := removeOldPlan(out); err != nil {
				return err
			}
			request, err := a.readRequest(s, flags)
			if err != nil {
				return err
			}
			stack := request.Objects.Stack
			var plan *engine.Plan
			if err := a.inspect(cmd.Context(), stack, timeout, func(ctx context.Context, d connect.Driver) (err error) {
				plan, err = newEngine(d, stack, engine.Options{}).Plan(ctx, request)
				return err
			}); err != nil {
				return err
			}
			switch err = a.writePlan(stack, plan, format); {
			case err != nil:
			case slices.ContainsFunc(plan.Steps, isFailure):
				err = blockedPlan(plan, format)
			case out != "":
				err = a.savePlan(out, s, flags, request.Objects, plan)
			}
			if err == nil && detailed && !plan.Converged() {
				return errFound
			}
			return err
		},
	}
	s.addFlags(cmd)
	flags.add(cmd)
	textFlag(cmd, &out, "out", "FILE", "save the plan, so that apply FILE takes these steps and no others")
	_ = cmd.MarkFlagFilename("out")
	outputFlag(cmd, &format, formatDot, formatMermaid)
	timeoutFlag(cmd, &timeout, readTimeout)
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit 2 if there is anything to do")
	return cmd
}

// isFailure is false for a replacement or restart that only waits for consent, which is a change like any other.
func isFailure(step *engine.Step) bool {
	return step.Outcome == engine.Blocked && !slices.Contains(step.Codes, cloud.AllowReplacement)
}

func (a *app) writePlan(stack *v1alpha1.Stack, plan *engine.Plan, format string) error {
	switch format {
	case formatText:
		screen := a.outScreen
		a.introduce(screen, stack, plan.Project)
		screen.Plan(plan)
		return nil
	case formatDot:
		return display.Dot(a.stdout, plan)
	case formatMermaid:
		return display.Mermaid(a.stdout, plan)
	}
	list := display.NewList(plan)
	list.Plan = plan
	return encoders[format](a.stdout, list)
}

// introduce says which stack, and where, the lines that follow are about.
func (a *app) introduce(screen *display.Screen, stack *v1alpha1.Stack, project cloud.Project) {
	screen.Heading("Stack %s on %s", stack.Name, a.whereExactly(stack, project))
	screen.Say("")
}

// whereExactly names the project too, since one cloud's name can mean any.
func (a *app) whereExactly(stack *v1alpha1.Stack, project cloud.Project) string {
	if stack.Spec.AWS != nil && !a.sandbox {
		// The place has the region already.
		project.Region = ""
	}
	return a.place(stack) + ", " + project.String()
}

// blockedPlan gives the reasons too, unless a person has just read them.
func blockedPlan(plan *engine.Plan, format string) error {
	headline := fmt.Sprintf("the plan of stack %s has %s", plan.Stack, display.Count(plan.Count(engine.Blocked), "blocked step"))
	if format == formatText {
		return display.Shortfall(headline, nil)
	}
	return display.Shortfall(headline, plan.Obstacles())
}

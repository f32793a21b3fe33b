package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/engine"
)

// addRequestFlags adds the flags that plan and apply share, so that the one foretells the other.
func addRequestFlags(cmd *cobra.Command, request *engine.Request) {
	keysFlag(cmd, &request.Targets, "target", "work only on this object and what it needs")
	cmd.Flags().BoolVar(&request.Prune, "prune", false, "remove objects that have left the files, and servers beyond replicas")
	cmd.Flags().BoolVar(&request.IncludeRetained, "include-retained", false, "let what is removed include retained resources")
	allowed := cmd.Flags().Bool("allow-replace", false, "replace or resize servers whose spec calls for it")
	request.AllowReplace = func(cloud.Key) bool { return *allowed }
	keysFlag(cmd, &request.Replace, "replace", "replace this server or server set, whatever its spec says")
	addTakeOverFlag(cmd, request)
}

func addTakeOverFlag(cmd *cobra.Command, request *engine.Request) {
	cmd.Flags().BoolVar(&request.TakeOver, "take-over", false, "take the stack from the controller or Terraform")
}

func (a *app) planCommand() *cobra.Command {
	var (
		s        selection
		request  engine.Request
		format   string
		timeout  time.Duration
		detailed bool
	)
	cmd := &cobra.Command{
		Use:     "plan -f FILE",
		Short:   "Show what apply would change, and why",
		Example: "  berth plan -f stack.yaml --detailed-exitcode\n  berth plan -f stack.yaml -o dot | dot -Tsvg > plan.svg",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			s.prunes = request.Prune
			if request.Objects, err = a.readFiles(s); err != nil {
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
			switch err := a.writePlan(stack, plan, format); {
			case err != nil:
				return err
			case plan.Count(engine.Blocked) > 0:
				return blockedPlan(plan, format)
			case detailed && !plan.Converged():
				return errFound
			}
			return nil
		},
	}
	s.addFlags(cmd)
	addRequestFlags(cmd, &request)
	outputFlag(cmd, &format, formatDot, formatMermaid)
	timeoutFlag(cmd, &timeout, readTimeout)
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit 2 if there is anything to do")
	return cmd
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

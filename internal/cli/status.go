package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/report"
)

func (a *app) statusCommand() *cobra.Command {
	var (
		s       selection
		format  string
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:     "status (-f FILE | --stack NAME)",
		Short:   "Show a stack's objects and their addresses",
		Example: "  berth status --stack office-vpn --cloud lab\n  berth status -f stack.yaml -o ansible > inventory.yaml",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stack, objects, err := a.findStack(s)
			if err != nil {
				return err
			}
			return a.inspect(cmd.Context(), stack, timeout, func(ctx context.Context, d connect.Driver) error {
				plan, err := newEngine(d, stack, engine.Options{}).Status(ctx, objects)
				if err != nil {
					return err
				}
				return a.writeStatus(stack, plan, format, s)
			})
		},
	}
	s.addFlags(cmd)
	outputFlag(cmd, &format, formatWide, formatAnsible)
	timeoutFlag(cmd, &timeout, readTimeout)
	return cmd
}

func (a *app) writeStatus(stack *v1alpha1.Stack, plan *engine.Plan, format string, s selection) error {
	hasFiles := len(s.files) > 0
	if encode := encoders[format]; encode != nil {
		return encode(a.stdout, display.NewList(plan))
	}
	if format == formatAnsible {
		return display.Ansible(a.stdout, stack.Name, report.Objects(plan), !hasFiles)
	}
	screen := a.outScreen
	if len(plan.Steps) == 0 && !hasFiles {
		screen.Say("Stack %s has nothing on %s. `berth stacks%s` lists those that do.", stack.Name, a.whereExactly(stack, plan.Project), a.projectFlags(stack))
		a.hintAtAWS(screen, s)
		return nil
	}
	a.introduce(screen, stack, plan.Project)
	if hasFiles {
		screen.Warnings(plan)
		screen.Leftovers(plan)
	} else {
		screen.RetainedDisks(plan)
	}
	screen.Status(report.Objects(plan), format == formatWide)
	return nil
}

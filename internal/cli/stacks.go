package cli

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/engine"
)

func (a *app) stacksCommand() *cobra.Command {
	var (
		s       selection
		format  string
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:     "stacks (--cloud NAME | --region NAME)",
		Short:   "List the stacks in a cloud project",
		Example: "  berth stacks --cloud prod\n  berth stacks --region eu-west-1 -o json",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			project, err := a.stackFromFlags(s)
			if err != nil {
				return err
			}
			return a.inspect(cmd.Context(), project, timeout, func(ctx context.Context, d connect.Driver) error {
				stacks, err := engine.Stacks(ctx, d)
				if err != nil {
					return err
				}
				return a.writeStacks(stacks, a.place(project), format, s)
			})
		},
	}
	s.addProjectFlags(cmd)
	outputFlag(cmd, &format)
	timeoutFlag(cmd, &timeout, readTimeout)
	return cmd
}

func (a *app) writeStacks(stacks []engine.StackSummary, place, format string, s selection) error {
	if encode := encoders[format]; encode != nil {
		return encode(a.stdout, map[string]any{"stacks": stacks})
	}
	screen := a.outScreen
	if len(stacks) == 0 {
		screen.Say("There are no stacks on %s.", place)
		a.hintAtAWS(screen, s)
		return nil
	}
	var rows [][]string
	for _, stack := range stacks {
		rows = append(rows, []string{
			stack.Name, stack.Manager, strconv.Itoa(stack.Resources), strconv.Itoa(stack.Servers),
			strconv.Itoa(stack.Borrowed), strconv.Itoa(stack.Retained), strconv.FormatBool(stack.Protected),
		})
	}
	screen.Table([]string{"NAME", "MANAGER", "RESOURCES", "SERVERS", "BORROWED", "RETAINED", "PROTECTED"}, rows)
	return nil
}

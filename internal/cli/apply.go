package cli

import (
	"fmt"
	"slices"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/report"
)

func (a *app) applyCommand() *cobra.Command {
	c := &change{app: a, question: "Apply this plan?"}
	var flags requestFlags
	c.conclude = func(screen *display.Screen, plan *engine.Plan) error {
		switch {
		case !c.confirmed.Load():
			screen.Plan(plan)
		case len(c.request.Targets) > 0:
			screen.Heading("The targets in stack %s are up to date.", plan.Stack)
		default:
			screen.Heading("Stack %s is up to date.", plan.Stack)
		}
		screen.Addresses(report.Objects(plan))
		return nil
	}
	cmd := &cobra.Command{
		Use:     "apply {-f FILE | SAVED-PLAN}",
		Short:   "Bring the cloud to what the manifests say",
		Example: "  berth apply -f stack.yaml\n  berth apply -f manifests/ --stack shop-dev --cloud dev --prune --yes\n  berth apply stack.plan",
		Args:    arguments(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 1 {
				if err := c.loadPlan(cmd, args[0]); err != nil {
					return err
				}
				flags = c.saved.Flags
			}
			if c.request, err = a.readRequest(c.selection, flags); err != nil && c.saved != nil {
				return fmt.Errorf("%s needs its manifests again, from where the plan read them or from -f:\n%w", args[0], err)
			} else if err != nil {
				return err
			}
			if c.request.AllOrNothing = true; c.saved != nil {
				c.request.Review = &c.saved.Review
			}
			return c.run(cmd.Context(), c.request.Objects.Stack)
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	}
	c.addFlags(cmd)
	flags.add(cmd)
	return cmd
}

// loadPlan takes the files and the cloud from a saved plan. Only -f may differ, for manifests that have moved.
func (c *change) loadPlan(cmd *cobra.Command, path string) (err error) {
	if c.saved, err = readSavedPlan(path); err != nil {
		return err
	}
	for _, name := range []string{"stack", "cloud", "region", "target", "prune", "include-retained", "allow-replace", "replace", "take-over"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s cannot change a saved plan; give it to `berth plan --out`", name)
		}
	}
	c.selection.stack, c.selection.cloud, c.selection.region = c.saved.Stack, c.saved.Cloud, c.saved.Region
	if len(c.selection.files) == 0 {
		c.selection.files = c.saved.Files
	}
	if slices.Contains(c.selection.files, "-") && term.IsTerminal(c.stdin.Fd()) {
		return fmt.Errorf("%s was made from stdin; pipe the same manifests in again, or name them with -f", path)
	}
	c.sandbox = c.sandbox || c.saved.Sandbox
	c.options.Wording = cloud.Wording{}
	for code, flag := range wording {
		c.options.Wording[code] = func(subject string) string { return flag(subject) + ", in a new plan" }
	}
	return nil
}

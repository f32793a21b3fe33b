package cli

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/report"
)

func (a *app) applyCommand() *cobra.Command {
	c := &change{app: a, question: "Apply this plan?", request: engine.Request{AllOrNothing: true}}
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
		Use:     "apply -f FILE",
		Short:   "Bring the cloud to what the manifests say",
		Example: "  berth apply -f stack.yaml\n  berth apply -f manifests/ --stack shop-dev --cloud dev --prune --yes",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			c.selection.prunes = c.request.Prune
			if c.request.Objects, err = a.readFiles(c.selection); err != nil {
				return err
			}
			return c.run(cmd.Context(), c.request.Objects.Stack)
		},
	}
	c.addFlags(cmd)
	addRequestFlags(cmd, &c.request)
	return cmd
}

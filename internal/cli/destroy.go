package cli

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/engine"
)

func (a *app) destroyCommand() *cobra.Command {
	c := &change{app: a, question: "Destroy these resources?", request: engine.Request{Destroy: true}}
	c.conclude = func(screen *display.Screen, plan *engine.Plan) error {
		screen.Leftovers(plan)
		subject, listing := "Stack "+plan.Stack, "`berth stacks"+a.projectFlags(c.stack)+"` lists the stacks there."
		if len(c.request.Targets) > 0 {
			subject = "The targeted part of stack " + plan.Stack
			listing = "`berth status --stack " + plan.Stack + a.projectFlags(c.stack) + "` lists what it has."
		}
		switch {
		case !c.confirmed.Load():
			screen.Heading("%s has nothing to destroy on %s.", subject, a.place(c.stack))
			screen.Say("%s", listing)
			a.hintAtAWS(screen, c.selection)
		case len(plan.Steps) > 0:
			screen.Heading("%s is destroyed, but for %s.", subject, display.Count(len(plan.Steps), "retained resource"))
		default:
			screen.Heading("%s is destroyed. Nothing is left.", subject)
		}
		return nil
	}
	cmd := &cobra.Command{
		Use:     "destroy (-f FILE | --stack NAME)",
		Short:   "Remove all that a stack made, and give back what it borrowed",
		Example: "  berth destroy -f stack.yaml\n  berth destroy --stack office-vpn --cloud lab --yes\n  berth destroy --stack shop --region eu-west-1",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stack, objects, err := a.findStack(c.selection)
			if err != nil {
				return err
			}
			c.request.Objects = objects
			return c.run(cmd.Context(), stack)
		},
	}
	c.addFlags(cmd)
	keysFlag(cmd, &c.request.Targets, "target", "destroy only this object")
	cmd.Flags().BoolVar(&c.request.IncludeRetained, "include-retained", false, "remove retained resources too")
	addTakeOverFlag(cmd, &c.request.TakeOver)
	return cmd
}

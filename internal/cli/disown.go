package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

func (a *app) disownCommand() *cobra.Command {
	c := &change{app: a, question: "Disown these resources?", request: engine.Request{Disown: true}}
	c.conclude = func(screen *display.Screen, plan *engine.Plan) error {
		key := c.request.Targets[0]
		if !c.confirmed.Load() {
			return fmt.Errorf("stack %s has no %s on %s; `berth status --stack %[1]s%[4]s` lists what it has",
				plan.Stack, key, a.place(c.stack), a.projectFlags(c.stack))
		}
		screen.Heading("Stack %s no longer owns %s. Take it out of the files, or the next apply makes another.", plan.Stack, key)
		return nil
	}
	cmd := &cobra.Command{
		Use:     "disown KIND/NAME --stack NAME",
		Short:   "Take the stack's mark off an object, and leave it in the cloud",
		Example: "  berth disown server/db --stack shop --cloud prod",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			key, err := cloud.ParseObjectKey(args[0])
			if err != nil {
				return err
			}
			stack, _, err := a.findStack(c.selection)
			if err != nil {
				return err
			}
			c.request.Targets = []cloud.Key{key}
			return c.run(cmd.Context(), stack)
		},
	}
	c.addFlags(cmd)
	addTakeOverFlag(cmd, &c.request.TakeOver)
	return cmd
}

package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

func (a *app) disownCommand() *cobra.Command {
	c := &change{app: a, question: "Disown these resources?", request: engine.Request{Disown: true}}
	c.conclude = func(screen *display.Screen, plan *engine.Plan) error {
		if len(c.request.Targets) == 0 {
			return c.concludeDisowning(screen, plan)
		}
		key := c.request.Targets[0]
		if !c.confirmed.Load() {
			return fmt.Errorf("stack %s has no %s on %s; `berth status --stack %[1]s%[4]s` lists what it has",
				plan.Stack, key, a.place(c.stack), a.projectFlags(c.stack))
		}
		screen.Heading("Stack %s no longer owns %s. Take it out of the files, or the next apply makes another.", plan.Stack, key)
		return nil
	}
	var all bool
	cmd := &cobra.Command{
		Use:     "disown (KIND/NAME | --all) --stack NAME",
		Short:   "Take the stack's mark off an object, or off everything, and leave it in the cloud",
		Example: "  berth disown server/db --stack shop --cloud prod\n  berth disown --all --stack shop --cloud prod",
		Args:    arguments(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if all == (len(args) > 0) {
				return errors.New("say what to disown: one object as KIND/NAME, or the whole stack with --all")
			}
			for _, text := range args {
				key, err := cloud.ParseObjectKey(text)
				if err != nil {
					return err
				}
				c.request.Targets = append(c.request.Targets, key)
			}
			stack, _, err := a.findStack(c.selection)
			if err != nil {
				return err
			}
			return c.run(cmd.Context(), stack)
		},
	}
	c.addFlags(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "disown the whole stack")
	addTakeOverFlag(cmd, &c.request.TakeOver)
	return cmd
}

func (c *change) concludeDisowning(screen *display.Screen, plan *engine.Plan) error {
	screen.Leftovers(plan)
	switch {
	case len(plan.Steps) > 0:
		screen.Heading("Stack %s now owns only %s.", plan.Stack, display.Count(len(plan.Steps), "retained resource"))
	case !c.confirmed.Load():
		return fmt.Errorf("stack %s has nothing on %s; `berth stacks%s` lists the stacks there", plan.Stack, c.place(c.stack), c.projectFlags(c.stack))
	default:
		screen.Heading("Stack %s no longer owns anything. Applying its files would make or adopt everything again.", plan.Stack)
	}
	return nil
}

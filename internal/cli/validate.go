package cli

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/cli/display"
)

func (a *app) validateCommand() *cobra.Command {
	var s selection
	cmd := &cobra.Command{
		Use:     "validate -f FILE",
		Short:   "Check manifests, without a cloud or credentials",
		Example: "  berth validate -f manifests/",
		Args:    noArguments,
		RunE: func(*cobra.Command, []string) error {
			objects, err := a.readFiles(s)
			if err != nil {
				return err
			}
			a.outScreen.Say("Stack %s is valid: %s, %s.", objects.Stack.Name,
				display.Count(objects.Len(), "object"), display.Count(len(objects.Servers()), "server"))
			return nil
		},
	}
	s.addFlags(cmd)
	return cmd
}

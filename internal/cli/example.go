package cli

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/examples"
)

func (a *app) exampleCommand() *cobra.Command {
	names, _ := fs.Glob(examples.Files, "*.yaml")
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	return &cobra.Command{
		Use:       "example [NAME]",
		Short:     "List the example manifests, or print one",
		Example:   "  berth example vpn | berth apply -f - --sandbox --yes",
		Args:      arguments(1),
		ValidArgs: names,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.listExamples(names)
			}
			data, err := examples.Files.ReadFile(strings.TrimSuffix(args[0], ".yaml") + ".yaml")
			if err != nil {
				return fmt.Errorf("there is no example %q; the examples are %s", args[0], strings.Join(names, ", "))
			}
			_, err = a.stdout.Write(data)
			return err
		},
	}
}

func (a *app) listExamples(names []string) error {
	var rows [][]string
	for _, name := range names {
		data, err := examples.Files.ReadFile(name + ".yaml")
		if err != nil {
			return err
		}
		comment, _, _ := strings.Cut(string(data), "\n")
		rows = append(rows, []string{name, strings.TrimPrefix(comment, "# ")})
	}
	a.outScreen.Table([]string{"NAME", "SHOWS"}, rows)
	return nil
}

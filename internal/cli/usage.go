package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// alsoCalled holds what other tools call a command or a flag.
var alsoCalled = map[string]string{
	"create": "apply", "up": "apply", "diff": "plan", "delete": "destroy", "down": "destroy", "get": "status", "show": "status",
	"list": "stacks", "ls": "stacks", "lint": "validate", "check": "validate", "init": "example",
	"auto-approve": "yes", "file": "filename", "format": "output", "verbose": "debug",
}

// wordMistakes has every mistake on a command line end in an error of one form, which names the way out.
func wordMistakes(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	root.SetFlagErrorFunc(flagError)
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		switch {
		case cmd.HasSubCommands():
			// Cobra answers a mistyped subcommand with help and success, unless its parent can run.
			cmd.Args, cmd.RunE = noSubcommand, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
			if cmd.Name() == "completion" {
				for _, shell := range cmd.Commands() {
					shell.Args = noArguments
				}
			}
		case cmd.Name() == "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				topic, rest, _ := root.Find(args)
				return noSubcommand(topic, rest)
			}
		}
	}
}

// meant returns the name that a word is another tool's word for, or a slip for.
func meant(word string, names []string) (best string) {
	word, limit := strings.ToLower(word), min(2, len(word)/3)
	for _, name := range names {
		if name == alsoCalled[word] {
			return name
		}
		if distance := levenshtein.Distance(word, name, nil); distance <= limit {
			best, limit = name, distance-1
		}
	}
	return best
}

func noSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	if name := meant(args[0], names); name != "" {
		return fmt.Errorf("unknown command %q; did you mean `%s %s`?", args[0], cmd.CommandPath(), name)
	}
	return seeHelp(cmd, fmt.Errorf("unknown command %q", args[0]))
}

func flagError(cmd *cobra.Command, err error) error {
	// The flags of a mistyped command are unknown too, but they are not the mistake.
	if cmd.HasSubCommands() && cmd.Flags().NArg() > 0 {
		return noSubcommand(cmd, cmd.Flags().Args())
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		cause := invalid.Unwrap()
		if _, ok := errors.AsType[*strconv.NumError](cause); ok {
			cause = errors.New("it must be true or false")
		}
		// A cause that begins with the value need not say it twice.
		reason := cause.Error()
		if rest, repeats := strings.CutPrefix(reason, strconv.Quote(invalid.GetValue())); repeats {
			reason = "it" + rest
		}
		err = fmt.Errorf("--%s cannot be %q: %s", invalid.GetFlag().Name, invalid.GetValue(), reason)
	}
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		err = fmt.Errorf("--%s needs a value", missing.GetFlag().Name)
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		word := unknown.GetSpecifiedName()
		if letters := unknown.GetSpecifiedShortnames(); letters != "" {
			word, _, _ = strings.Cut(letters, "=")
			err = fmt.Errorf("unknown flag: -%s", word)
		}
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if name := meant(word, names); name != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, name)
		}
		switch {
		case word != "dry-run":
		case cmd.Name() == "apply":
			return fmt.Errorf("%w; did you mean `berth plan`?", err)
		case cmd.Flags().Lookup("yes") != nil:
			return fmt.Errorf("%w; without --yes, `%s` shows what it would change and asks first", err, cmd.CommandPath())
		}
	}
	return seeHelp(cmd, err)
}

func seeHelp(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// arguments shows the usage to those who expect a file or a stack to be an argument.
func arguments(most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		usage := strings.TrimSuffix(cmd.UseLine(), " [flags]")
		switch {
		case len(args) > most && cmd.Flags().Changed("filename") && isFile(args[most]):
			// The shell has expanded -f *.yaml.
			return fmt.Errorf("unexpected argument %q; put -f before each file, or give their folder", args[most])
		case len(args) > most:
			return fmt.Errorf("unexpected argument %q; the usage is `%s`", args[most], usage)
		}
		return nil
	}
}

var noArguments = arguments(0)

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

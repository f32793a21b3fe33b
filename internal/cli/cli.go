// Package cli is the berth command: a thin front end to the engine.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/cli/display"
)

// The exit codes.
const (
	exitSuccess = 0
	exitFailure = 1
	exitFound   = 2
)

// errFound ends a command that was given --detailed-exitcode and found something.
var errFound = errors.New("there is something to do")

// app is what every command shares.
type app struct {
	stdin, stdout, stderr *os.File
	sandbox, debug        bool
}

// Main runs the command line of this process, and returns its exit code.
func Main() (code int) {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	// Go exits with 2 after a panic, which a pipeline would take for exitFound.
	defer func() {
		if cause := recover(); cause != nil {
			display.NewScreen(a.stderr).Error(fmt.Errorf("this is a bug in Berth: %v\n%s", cause, debug.Stack()))
			code = exitFailure
		}
	}()
	switch err := a.rootCommand().ExecuteContext(context.Background()); {
	case err == nil:
		return exitSuccess
	case errors.Is(err, errFound):
		return exitFound
	default:
		display.NewScreen(a.stderr).Error(err)
		return exitFailure
	}
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "berth",
		Short: "Give cloud servers their networks, ports and addresses, and take them away again",
		Long: `Berth gives servers on OpenStack and AWS their networks, ports, public addresses,
routes and load balancers. It keeps no state file, and is safe to interrupt.`,
		Example: `  berth example vpn > vpn.yaml
  berth apply -f vpn.yaml --sandbox
  berth destroy --stack office-vpn --sandbox`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("berth {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.PersistentFlags().BoolVar(&a.sandbox, "sandbox", false, "use the embedded cloud, and no real credential")
	root.PersistentFlags().BoolVar(&a.debug, "debug", false, "log each request and its request ID to stderr")

	cobra.EnableCommandSorting = false
	addGroup(root, "Work on a stack:", a.validateCommand(), a.planCommand(), a.applyCommand(), a.statusCommand(), a.destroyCommand())
	addGroup(root, "Work with what a cloud project has:", a.auditCommand(), a.stacksCommand(), a.importCommand(), a.disownCommand())
	addGroup(root, "Try it out:", a.exampleCommand(), a.sandboxCommand())
	root.AddCommand(a.versionCommand())
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.HasSubCommands() {
			// Cobra answers a mistyped subcommand with help and success, unless its parent can run.
			cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

func (a *app) log() *slog.Logger {
	if !a.debug {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

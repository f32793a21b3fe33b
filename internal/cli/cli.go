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
	// outScreen and errScreen write for people, to stdout and stderr.
	outScreen, errScreen *display.Screen
	sandbox, debug       bool
}

// Main runs the command line of this process, and returns its exit code.
func Main() (code int) {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	a.outScreen, a.errScreen = display.NewScreen(a.stdout), display.NewScreen(a.stderr)
	// Go exits with 2 after a panic, which a pipeline would take for exitFound.
	defer func() {
		if cause := recover(); cause != nil {
			a.errScreen.Error(fmt.Errorf("this is a bug in Berth: %v\n%s", cause, debug.Stack()))
			code = exitFailure
		}
	}()
	cmd, err := a.rootCommand().ExecuteContextC(context.Background())
	if err == nil && cmd.HasSubCommands() {
		// With --help, Cobra checks no argument.
		err = noSubcommand(cmd, cmd.Flags().Args())
	}
	if lost := a.outScreen.Err(); lost != nil && (err == nil || errors.Is(err, errFound)) {
		err = fmt.Errorf("the command ran, but its output is lost: %w", lost)
	}
	switch {
	case err == nil:
		return exitSuccess
	case errors.Is(err, errFound):
		return exitFound
	default:
		a.errScreen.Error(err)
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
	root.PersistentFlags().BoolVar(&a.sandbox, "sandbox", false, "use the embedded cloud, and no real credential")
	root.PersistentFlags().BoolVar(&a.debug, "debug", false, "log each request and its request ID to stderr")

	cobra.EnableCommandSorting = false
	addGroup(root, "Work on a stack:", a.validateCommand(), a.planCommand(), a.applyCommand(), a.statusCommand(), a.destroyCommand())
	addGroup(root, "Work with what a cloud project has:", a.auditCommand(), a.stacksCommand(), a.importCommand(), a.disownCommand())
	addGroup(root, "Try it out:", a.exampleCommand(), a.sandboxCommand())
	root.AddCommand(a.versionCommand())
	wordMistakes(root)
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

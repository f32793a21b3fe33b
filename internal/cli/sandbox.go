package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/internal/cli/display"
	"github.com/berth/berth/internal/sandbox"
)

func (a *app) sandboxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Serve or reset the embedded clouds",
		Long: `The sandbox is a simulated OpenStack and AWS, which --sandbox makes any command use.
It is kept in ` + sandbox.DirVariable + `, by default in your cache folder.`,
	}
	cmd.AddCommand(a.serveCommand(), a.resetCommand())
	return cmd
}

func (a *app) resetCommand() *cobra.Command {
	var release string
	cmd := &cobra.Command{
		Use:   "reset",
		Short: "Return the embedded clouds to how they began",
		Args:  noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			box, err := sandbox.Locate()
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("openstack") {
				err = box.ResetTo(release)
			} else {
				err = box.Reset()
			}
			if err == nil {
				a.outScreen.Say("The sandbox in %s is reset.", box.Dir)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&release, "openstack", "ovn", "the OpenStack `RELEASE` to imitate: ovn (2025.1 with OVN) or zed (Zed with amphora)")
	return cmd
}

func (a *app) serveCommand() *cobra.Command {
	var (
		address string
		faults  sandbox.Faults
	)
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Offer the embedded clouds to other programs, on loopback",
		Example: "  berth sandbox serve --latency 50ms --drop-rate 0.1 --seed 7",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilInterrupted(cmd.Context(), func() {})
			defer stop()
			box, err := sandbox.Locate()
			if err != nil {
				return err
			}
			server, err := box.Listen(address, faults)
			if err != nil {
				return err
			}
			writeClientSettings(a.outScreen, server)
			return server.Serve(ctx)
		},
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:8770", "the loopback `ADDRESS:PORT`; port 0 takes a free one")
	durationFlag(cmd, &faults.Latency, "latency", "delay every request by this long")
	shareFlag(cmd, &faults.ErrorRate, "error-rate", "the share of requests that get a 503 and have no effect")
	shareFlag(cmd, &faults.DropRate, "drop-rate", "the share of requests that take effect and lose their reply")
	cmd.Flags().Var(checked[uint64]{&faults.Seed, "NUMBER", func(text string) (uint64, error) {
		if seed, err := strconv.ParseUint(text, 0, 64); err == nil {
			return seed, nil
		}
		return 0, errors.New("it must be a whole number, 0 or more")
	}}, "seed", "decides which requests fail")
	return cmd
}

// writeClientSettings prints lines that a shell can run as they are.
func writeClientSettings(screen *display.Screen, server *sandbox.Server) {
	screen.Heading("# The sandbox listens on %s until Ctrl-C. To point a client at it:", server.URL)
	for _, variable := range [][2]string{
		{"OS_CLIENT_CONFIG_FILE", server.CloudsYAMLPath},
		{"OS_CLOUD", sandbox.CloudEntry("")},
		{"AWS_ENDPOINT_URL", server.URL},
		{"AWS_ACCESS_KEY_ID", sandbox.AWSAccessKeyID},
		{"AWS_SECRET_ACCESS_KEY", sandbox.AWSSecretAccessKey},
		{"AWS_REGION", "eu-west-1"},
		{"AWS_EC2_METADATA_DISABLED", "true"},
	} {
		screen.Say("export %s='%s'", variable[0], strings.ReplaceAll(variable[1], "'", `'\''`))
	}
}

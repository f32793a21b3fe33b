package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/audit"
	"github.com/berth/berth/internal/audit/kube"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/sandbox"
	"github.com/berth/berth/internal/sandbox/mess"
)

const (
	formatCSV  = "csv"
	formatHTML = "html"
)

var auditFormats = []string{formatText, formatJSON, formatCSV, formatHTML}

// auditRun is one use of the audit command.
type auditRun struct {
	*app
	selection                   selection
	options                     audit.Options
	kubeconfigs, clusters       []string
	format                      string
	timeout                     time.Duration
	detailed, delete, yes, mess bool

	project *v1alpha1.Stack
}

func (a *app) auditCommand() *cobra.Command {
	r := &auditRun{app: a, format: formatText, options: audit.Options{MinAge: audit.DefaultMinAge, AddressPrice: audit.DefaultAddressPrice}}
	cmd := &cobra.Command{
		Use:   "audit (--cloud NAME | --region NAME) [--delete [ID...]]",
		Short: "Find what any tool has leaked, and say who made it",
		Long: `Find what any tool has leaked, and say who made it.

Audit needs no manifest, and changes nothing without --delete. Each finding is
leaked (its owner is proved gone), suspect (idle, but not proved) or kept (it
looks idle and is not).`,
		Example: "  berth audit --sandbox --mess\n  berth audit --cloud prod --kubeconfig prod.kubeconfig -o html > audit.html",
		RunE: func(cmd *cobra.Command, ids []string) error {
			switch {
			case !r.delete && len(ids) > 0:
				return noArguments(cmd, ids)
			case r.mess && (!r.sandbox || sandbox.CloudEntry(r.selection.cloud) != sandbox.CloudEntry("")):
				return errors.New("--mess fills only the sandbox's own project; give --sandbox, and no --cloud")
			case r.mess && !cmd.Flags().Changed("min-age"):
				r.options.MinAge = 0
			}
			return r.run(cmd.Context(), ids)
		},
	}
	flags := cmd.Flags()
	r.selection.addProjectFlags(cmd)
	durationFlag(cmd, &r.options.MinAge, "min-age", "hide what was made or changed more recently")
	flags.Var(checked[float64]{&r.options.AddressPrice, "PRICE", func(text string) (float64, error) {
		if price, err := strconv.ParseFloat(text, 64); err == nil && price >= 0 && price <= math.MaxInt32 {
			return price, nil
		}
		return 0, errors.New("it must be a price, such as 3.65")
	}}, "address-price", "what one public address costs in a month")
	listFlag(cmd, &r.kubeconfigs, "kubeconfig", "", "FILE", "look for owners in this file's cluster")
	_ = cmd.RegisterFlagCompletionFunc("kubeconfig", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault))
	listFlag(cmd, &r.clusters, "cluster", "", "NAME[=CONTEXT]", "look for the owners of the cluster that marks call NAME in this context")
	listFlag(cmd, &r.options.KeepTags, "keep-tag", "", "TAG", "what has this tag is idle on purpose")
	flags.BoolVar(&r.delete, "delete", false, "delete the leaked findings, or only those whose IDs follow")
	flags.BoolVarP(&r.yes, "yes", "y", false, "do not ask for confirmation")
	flags.BoolVar(&r.detailed, "detailed-exitcode", false, "exit 2 if anything is leaked or suspect")
	flags.BoolVar(&r.mess, "mess", false, "first fill the sandbox with leaks, and show them whatever their age")
	formatFlag(cmd, &r.format, auditFormats)
	timeoutFlag(cmd, &r.timeout, changeTimeout)
	return cmd
}

func (r *auditRun) run(ctx context.Context, ids []string) (err error) {
	if r.project, err = r.stackFromFlags(r.selection); err != nil {
		return err
	}
	if r.options.Clusters, err = kube.Clusters(r.kubeconfigs, r.clusters); err != nil {
		return err
	}
	var report *audit.Report
	if err := r.inspect(ctx, r.project, r.timeout, func(ctx context.Context, d connect.Driver) (err error) {
		if r.mess {
			if err := r.plantMess(ctx); err != nil {
				return fmt.Errorf("filling the sandbox: %w; `berth sandbox reset` starts afresh", err)
			}
		}
		report, err = audit.Run(ctx, d.(audit.Driver), r.options)
		return err
	}); err != nil {
		return err
	}
	if err := r.write(report); err != nil {
		return err
	}
	left := report.Counts[audit.Leaked] + report.Counts[audit.Suspect]
	if r.delete {
		removed, err := r.remove(ctx, report, ids)
		if left -= removed; err != nil {
			return err
		}
	}
	switch {
	case len(report.Gaps) > 0:
		return fmt.Errorf("the audit is incomplete: %s", report.Gaps[0])
	case r.detailed && left > 0:
		return errFound
	}
	return nil
}

func (r *auditRun) plantMess(ctx context.Context) error {
	box, err := sandbox.Locate()
	if err != nil {
		return err
	}
	if r.project.Spec.AWS != nil {
		handler, err := box.AWS()
		if err == nil {
			_, err = mess.AWS(ctx, handler)
		}
		return err
	}
	handler, err := box.OpenStack()
	if err == nil {
		_, err = mess.OpenStack(ctx, mess.InSandbox(handler))
	}
	return err
}

func (r *auditRun) remove(ctx context.Context, report *audit.Report, ids []string) (removed int, err error) {
	screen := r.errScreen
	if r.format == formatText {
		screen = r.outScreen
	}
	chosen, err := report.Choose(ids)
	if err != nil {
		return 0, fmt.Errorf("nothing was deleted: %w", err)
	}
	if screen.Say(""); len(chosen) == 0 {
		screen.Say("Nothing is proved leaked, so nothing is deleted. To delete a suspect, give its ID after --delete.")
		return 0, nil
	}
	screen.Heading("To delete from %s:", r.place(r.project))
	for _, f := range chosen {
		screen.Say("  - %s (%s)", subjectOf(f), f.Verdict)
	}
	ctx, stop := untilInterrupted(ctx, func() {})
	defer stop()
	if !r.yes {
		if err := r.ask(ctx, "Delete these?"); err != nil {
			return 0, fmt.Errorf("nothing was deleted: %w", err)
		}
	}
	err = r.inspect(ctx, r.project, r.timeout, func(ctx context.Context, d connect.Driver) error {
		return audit.Remove(ctx, d.(audit.Driver), r.options, chosen, func(f *audit.Finding, err error) {
			if err != nil {
				screen.Say("Not deleted: %s: %v", subjectOf(f), err)
				return
			}
			removed++
			screen.Say("Deleted %s", subjectOf(f))
		})
	})
	if removed < len(chosen) {
		err = errors.Join(fmt.Errorf("%d of %d were deleted", removed, len(chosen)), err)
	}
	return removed, err
}

func subjectOf(f *audit.Finding) string {
	subject := string(f.Kind) + " " + f.ID
	if f.Name != "" {
		subject += " " + strconv.Quote(f.Name)
	}
	if f.Problem == audit.StaleClaim {
		return "the claim on " + subject
	}
	return subject
}

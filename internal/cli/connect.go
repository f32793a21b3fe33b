package cli

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/sandbox"
)

// The defaults of --timeout.
const (
	readTimeout   = 5 * time.Minute
	changeTimeout = 30 * time.Minute
)

type driver interface {
	cloud.Driver
	cloud.Importer
}

// provider is one sort of cloud, with a Stack's settings for it.
type provider interface {
	expand(*cloud.Objects) (*cloud.Expansion, error)
	connect(context.Context, *slog.Logger) (driver, error)
	// connectSandbox reads no credential, file of settings or variable.
	connectSandbox(context.Context, *slog.Logger, sandbox.Sandbox) (driver, error)
	// place names the cloud in a sentence.
	place(inSandbox bool) string
}

func (a *app) providerOf(stack *v1alpha1.Stack) provider {
	if stack.Spec.AWS != nil {
		return awsProvider{stack.Spec.AWS, a.askMFACode}
	}
	return openStackProvider{stack.Spec.OpenStack}
}

func (a *app) place(stack *v1alpha1.Stack) string { return a.providerOf(stack).place(a.sandbox) }

func (a *app) connect(ctx context.Context, stack *v1alpha1.Stack) (driver, error) {
	if !a.sandbox {
		return a.providerOf(stack).connect(ctx, a.log())
	}
	box, err := sandbox.Locate()
	if err != nil {
		return nil, err
	}
	return a.providerOf(stack).connectSandbox(ctx, a.log(), box)
}

// inspect runs a command that only reads a cloud project, within its timeout.
func (a *app) inspect(ctx context.Context, stack *v1alpha1.Stack, timeout time.Duration, read func(context.Context, driver) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, timedOut(timeout))
	defer cancel()
	d, err := a.connect(ctx, stack)
	if err == nil {
		err = read(ctx, d)
	}
	return withCause(ctx, err)
}

func timedOut(timeout time.Duration) error {
	return fmt.Errorf("the --timeout of %s has passed", short(timeout))
}

// withCause says why a call was cut short, which its own error does not.
func withCause(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil {
		return err
	}
	return fmt.Errorf("%w: %w", context.Cause(ctx), err)
}

var wording = cloud.Wording{
	cloud.TakeOver:         cloud.Words("--take-over"),
	cloud.AllowReplacement: func(server string) string { return "--allow-replace or --replace " + server },
	cloud.ForceReplacement: func(server string) string { return "--replace " + server },
}

// newEngine adds what the Stack says to the options.
func newEngine(d driver, stack *v1alpha1.Stack, options engine.Options) *engine.Engine {
	options.Stack, options.Manager, options.Wording = stack.Name, cloud.ManagerCLI, wording
	if stack.Spec.SettleTime != nil {
		options.SettleTime = stack.Spec.SettleTime.Duration
	}
	if stack.Spec.OpenStack != nil && stack.Spec.OpenStack.Lease == v1alpha1.LeaseNone {
		options.NoLease = true
	}
	return engine.New(d, options)
}

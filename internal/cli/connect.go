package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/sandbox"
	"github.com/berth/berth/internal/sandbox/wire"
)

// The defaults of --timeout.
const (
	readTimeout   = 5 * time.Minute
	changeTimeout = 30 * time.Minute
)

// place names a Stack's cloud in a sentence.
func (a *app) place(stack *v1alpha1.Stack) string {
	switch account, name := stack.Spec.AWS, cmp.Or(cloud.OrZero(stack.Spec.OpenStack).Cloud, os.Getenv("OS_CLOUD")); {
	case a.sandbox && account != nil:
		return "the sandbox's AWS"
	case a.sandbox:
		return "the sandbox's OpenStack"
	case account != nil:
		return "AWS region " + account.Region
	case name != "":
		return "OpenStack cloud " + name
	}
	return "the OpenStack of the OS_* variables"
}

func (a *app) connect(ctx context.Context, stack *v1alpha1.Stack) (connect.Driver, error) {
	if a.sandbox {
		return a.connectSandbox(ctx, stack.Spec)
	}
	access := connect.Access{Log: a.log()}
	access.AWS.MFACode = func(device string) (string, error) { return a.askMFACode(ctx, device) }
	return connect.Open(ctx, stack.Spec, access)
}

// connectSandbox reads no credential, file of settings or variable.
func (a *app) connectSandbox(ctx context.Context, spec v1alpha1.StackSpec) (connect.Driver, error) {
	box, err := sandbox.Locate()
	if err != nil {
		return nil, err
	}
	access := connect.Access{Log: a.log()}
	var handler http.Handler
	if spec.AWS != nil {
		access.AWS.AccessKeyID, access.AWS.SecretAccessKey, access.AWS.Endpoint = sandbox.AWSAccessKeyID, sandbox.AWSSecretAccessKey, sandbox.BaseURL
		handler, err = box.AWS()
	} else {
		spec.OpenStack = &v1alpha1.OpenStackCloud{Cloud: sandbox.CloudEntry(spec.OpenStack.Cloud), ProjectID: spec.OpenStack.ProjectID}
		access.OpenStack.CloudsYAML = sandbox.CloudsYAML(sandbox.BaseURL)
		handler, err = box.OpenStack()
	}
	if err != nil {
		return nil, err
	}
	access.Transport = localSandbox{wire.Direct(handler)}
	return connect.Open(ctx, spec, access)
}

// localSandbox reports trouble with the sandbox's own file as that, and not as a cloud's error that is worth retrying.
type localSandbox struct{ next http.RoundTripper }

func (l localSandbox) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err == nil && response.Header.Get(sandbox.FailureHeader) != "" {
		return nil, cloud.Errorf(cloud.Blocked, "%s", response.Header.Get(sandbox.FailureHeader))
	}
	return response, err
}

// inspect runs a command that only reads a cloud project, within its timeout.
func (a *app) inspect(ctx context.Context, stack *v1alpha1.Stack, timeout time.Duration, read func(context.Context, connect.Driver) error) error {
	ctx, cancel := context.WithTimeoutCause(cloud.WithLastError(ctx), timeout, timedOut(timeout))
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
	return fmt.Errorf("%w: %w", cloud.WhyEnded(ctx), err)
}

var wording = cloud.Wording{
	cloud.TakeOver:         cloud.Words("--take-over"),
	cloud.AllowReplacement: func(server string) string { return "--allow-replace or --replace " + server },
	cloud.ForceReplacement: func(server string) string { return "--replace " + server },
}

func newEngine(d connect.Driver, stack *v1alpha1.Stack, options engine.Options) *engine.Engine {
	if options.Manager = cloud.ManagerCLI; options.Wording == nil {
		options.Wording = wording
	}
	return engine.New(d, connect.Options(stack, options))
}

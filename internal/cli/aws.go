package cli

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/charmbracelet/x/term"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	"github.com/berth/berth/internal/sandbox"
	"github.com/berth/berth/internal/sandbox/wire"
)

type awsProvider struct {
	*v1alpha1.AWSCloud
	askMFACode func(ctx context.Context, device string) (string, error)
}

func (p awsProvider) config(log *slog.Logger) aws.Config {
	return aws.Config{Region: p.Region, AccountID: p.AccountID, RoleARN: p.RoleARN, ExternalID: p.ExternalID, Log: log}
}

func (awsProvider) expand(objects *cloud.Objects) (*cloud.Expansion, error) {
	return aws.Expand(objects)
}

func (p awsProvider) connect(ctx context.Context, log *slog.Logger) (driver, error) {
	config := p.config(log)
	config.MFACode = func(device string) (string, error) { return p.askMFACode(ctx, device) }
	return aws.Connect(ctx, config)
}

func (p awsProvider) connectSandbox(ctx context.Context, log *slog.Logger, box sandbox.Sandbox) (driver, error) {
	handler, err := box.AWS()
	if err != nil {
		return nil, err
	}
	config := p.config(log)
	config.AccessKeyID, config.SecretAccessKey = sandbox.AWSAccessKeyID, sandbox.AWSSecretAccessKey
	config.Endpoint, config.Transport = sandbox.BaseURL, wire.Direct(handler)
	return aws.Connect(ctx, config)
}

func (p awsProvider) place(inSandbox bool) string {
	if inSandbox {
		return "the sandbox's AWS"
	}
	return "AWS region " + p.Region
}

// askMFACode reads from a pipe as well as from a terminal, and no further than its line.
func (a *app) askMFACode(ctx context.Context, device string) (string, error) {
	if term.IsTerminal(a.stdin.Fd()) {
		a.errScreen.Ask("MFA code for " + device + ":")
	}
	answer := make(chan string, 1)
	go func() {
		var code string
		_, _ = fmt.Fscanln(a.stdin, &code) // Without a code, the driver says what to do.
		answer <- code
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case code := <-answer:
		return code, nil
	}
}

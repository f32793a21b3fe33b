package cli

import (
	"context"
	"log/slog"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	"github.com/berth/berth/internal/sandbox"
	"github.com/berth/berth/internal/sandbox/wire"
)

type awsProvider struct{ *v1alpha1.AWSCloud }

func (awsProvider) expand(objects *cloud.Objects) (*cloud.Expansion, error) {
	return aws.Expand(objects)
}

func (p awsProvider) connect(ctx context.Context, log *slog.Logger) (driver, error) {
	return aws.Connect(ctx, aws.Config{Region: p.Region, AccountID: p.AccountID, Log: log})
}

func (p awsProvider) connectSandbox(ctx context.Context, log *slog.Logger, box sandbox.Sandbox) (driver, error) {
	handler, err := box.AWS()
	if err != nil {
		return nil, err
	}
	return aws.Connect(ctx, aws.Config{
		Region: p.Region, AccountID: p.AccountID, Log: log,
		AccessKeyID: sandbox.AWSAccessKeyID, SecretAccessKey: sandbox.AWSSecretAccessKey,
		Endpoint: sandbox.BaseURL, Transport: wire.Direct(handler),
	})
}

func (p awsProvider) place(inSandbox bool) string {
	if inSandbox {
		return "the sandbox's AWS"
	}
	return "AWS region " + p.Region
}

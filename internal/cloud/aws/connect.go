package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/middleware"

	"github.com/berth/berth/internal/cloud"
)

// Config says which account and region to connect to.
type Config struct {
	Region string
	// AccountID, when set, refuses credentials for any other account.
	AccountID string
	// Endpoint is the base URL of every service, in place of AWS's own.
	Endpoint string
	// With these keys set, no file or environment variable is read. Without them, the SDK's chain applies.
	AccessKeyID, SecretAccessKey, SessionToken string
	// RoleARN, when set, is assumed with those credentials. SessionName shows in CloudTrail.
	RoleARN, ExternalID, SessionName string
	// MFACode asks for the code of the device that a profile names. Without it, such a profile is refused.
	MFACode func(device string) (string, error)

	Transport http.RoundTripper
	Log       *slog.Logger
	// APIOptions add middleware to every call of EC2 and Elastic Load Balancing.
	APIOptions []func(*middleware.Stack) error
}

// Connect checks the credentials, and returns a driver for their account.
func Connect(ctx context.Context, c Config) (*Driver, error) {
	loaded, err := c.load(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the AWS configuration: %w", err)
	}
	if loaded.Region == "" {
		return nil, errors.New("no AWS region is set; set aws.region in the Stack, or pass --region")
	}
	if own, ok := loaded.HTTPClient.(*awshttp.BuildableClient); ok && c.Transport == nil {
		// It holds the CA bundle that the user's configuration names.
		c.Transport = own.GetTransport()
	}

	loaded.HTTPClient = c.client(&limits{})
	// The chain keeps the original, to renew its credentials with.
	base := loaded.Copy()
	if err := c.logIn(ctx, &base); err != nil {
		return nil, err
	}
	identity, err := sts.NewFromConfig(base).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return nil, fmt.Errorf("checking the AWS credentials: %w", classify(err))
	}
	account := cloud.OrZero(identity.Account)
	if c.AccountID != "" && c.AccountID != account {
		return nil, cloud.Errorf(cloud.Blocked,
			"the credentials are for AWS account %s, and the Stack's accountID is %s; use that account's credentials", account, c.AccountID)
	}

	base.HTTPClient = c.client(limitsOf(cloud.OrZero(base.BaseEndpoint), account, base.Region))
	// The SDK would resend a create that has no token. The engine retries by class instead.
	base.Retryer, base.RetryMaxAttempts = noRetries, 0
	base.APIOptions = append(base.APIOptions, c.APIOptions...)
	return &Driver{ec2: ec2.NewFromConfig(base), elb: elb.NewFromConfig(base), account: account, region: base.Region}, nil
}

func (c Config) client(l *limits) *http.Client {
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: ownReplies{&cloud.Transport{
			Base:      cmp.Or(c.Transport, http.DefaultTransport),
			Log:       cmp.Or(c.Log, slog.New(slog.DiscardHandler)),
			Limiter:   l.limiter,
			IsWrite:   func(r *http.Request) bool { return !isRead(actionOf(r)) },
			Describe:  actionOf,
			ReadFault: readFault,
		}},
	}
}

package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	"github.com/berth/berth/internal/cloud"
)

// roleSession is the longest that every role allows. The SDK's 15 minutes would end in the middle of a roll.
const roleSession = time.Hour

// load reads the configuration, and sends nothing.
func (c Config) load(ctx context.Context) (*sdk.Config, error) {
	// The SDK sleeps between the tries of a login, and of each renewal.
	var retryer func() sdk.Retryer
	if !cloud.MayPause(ctx) {
		retryer = noRetries
	}
	if c.AccessKeyID != "" || c.SecretAccessKey != "" {
		return &sdk.Config{
			Region: c.Region, BaseEndpoint: optional(c.Endpoint), Retryer: retryer,
			Credentials: credentials.NewStaticCredentialsProvider(c.AccessKeyID, c.SecretAccessKey, c.SessionToken),
		}, nil
	}
	var base sdk.Config
	base, err := config.LoadDefaultConfig(ctx, config.WithRegion(c.Region), config.WithRetryer(retryer),
		config.WithAssumeRoleCredentialOptions(func(options *stscreds.AssumeRoleOptions) {
			if made, ok := options.Client.(*sts.Client); ok {
				options.Client = chainClient{&base, made.Options().Credentials}
			}
			c.askForCode(options)
		}),
		config.WithWebIdentityRoleCredentialOptions(func(options *stscreds.WebIdentityRoleOptions) {
			options.Client = chainClient{base: &base}
		}))
	base.BaseEndpoint = cmp.Or(optional(c.Endpoint), base.BaseEndpoint)
	return &base, err
}

func noRetries() sdk.Retryer { return sdk.NopRetryer{} }

// chainClient assumes the roles of the SDK's chain. The SDK makes its own STS clients before it has read
// the endpoint, so they would go to AWS whatever is configured. This one is made at the time of the call.
type chainClient struct {
	base *sdk.Config
	// source signs the call.
	source sdk.CredentialsProvider
}

func (c chainClient) client() *sts.Client {
	return sts.NewFromConfig(*c.base, func(o *sts.Options) { o.Credentials = c.source })
}

func (c chainClient) AssumeRole(ctx context.Context, input *sts.AssumeRoleInput, options ...func(*sts.Options)) (*sts.AssumeRoleOutput, error) {
	return c.client().AssumeRole(ctx, input, options...)
}

func (c chainClient) AssumeRoleWithWebIdentity(
	ctx context.Context, input *sts.AssumeRoleWithWebIdentityInput, options ...func(*sts.Options),
) (*sts.AssumeRoleWithWebIdentityOutput, error) {
	return c.client().AssumeRoleWithWebIdentity(ctx, input, options...)
}

// askForCode completes the options of a profile that has mfa_serial.
func (c Config) askForCode(options *stscreds.AssumeRoleOptions) {
	device := cloud.OrZero(options.SerialNumber)
	if device == "" {
		return
	}
	options.Duration = cmp.Or(options.Duration, roleSession)
	options.TokenProvider = func() (code string, err error) {
		if c.MFACode != nil {
			code, err = c.MFACode(device)
		}
		if code == "" || err != nil {
			return "", &cloud.Error{Class: cloud.Blocked, Cause: err, Message: "the AWS profile needs a code from the MFA device " + device +
				`, and none was given; log in first with: eval "$(aws configure export-credentials --format env)"`}
		}
		return code, nil
	}
}

// logIn gets the credentials ahead of the first call, so that a refusal is not taken for that call's.
func (c Config) logIn(ctx context.Context, base *sdk.Config) error {
	if _, err := base.Credentials.Retrieve(ctx); err != nil {
		return fmt.Errorf("getting AWS credentials: %w", loginFailure(err))
	}
	if c.RoleARN == "" {
		return nil
	}
	base.Credentials = sdk.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(*base), c.RoleARN, func(options *stscreds.AssumeRoleOptions) {
		options.RoleSessionName, options.ExternalID, options.Duration = cmp.Or(c.SessionName, "berth"), optional(c.ExternalID), roleSession
	}), func(options *sdk.CredentialsCacheOptions) { options.ExpiryWindow = time.Minute })
	if _, err := base.Credentials.Retrieve(ctx); err != nil {
		return fmt.Errorf("assuming the role %s: %w", c.RoleARN, loginFailure(err))
	}
	return nil
}

// loginFailure does not send the user to Berth's policy, which has no say in who may assume a role.
func loginFailure(err error) error {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && refusal.ErrorCode() == "AccessDenied" {
		return cloud.Errorf(cloud.Blocked, "AccessDenied: %s. Check the role's trust policy, and any external ID or MFA code", refusal.ErrorMessage())
	}
	if err = classify(err); cloud.ClassOf(err) == cloud.Unknown {
		// A login makes nothing, so it can always be sent again.
		return reclassify(err, cloud.Retry)
	}
	return err
}

// Package connect turns a Stack into its driver and its engine's options, for every front end.
package connect

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	"github.com/berth/berth/internal/cloud/openstack"
	"github.com/berth/berth/internal/engine"
)

// Driver is what every cloud's driver can do.
type Driver interface {
	cloud.Driver
	cloud.Importer
}

// Access is how a front end reaches a cloud. With the zero value, credentials come from where the cloud's own client finds them.
type Access struct {
	// Open fills in the rest of these from the Stack, and from the fields below.
	OpenStack openstack.Config
	AWS       aws.Config

	Transport http.RoundTripper
	Log       *slog.Logger
}

// Open logs in to the project or account that a Stack names.
func Open(ctx context.Context, spec v1alpha1.StackSpec, access Access) (Driver, error) {
	if account, config := spec.AWS, access.AWS; account != nil {
		config.Region, config.AccountID, config.RoleARN = account.Region, account.AccountID, account.RoleARN
		config.ExternalID, config.Transport, config.Log = cmp.Or(config.ExternalID, account.ExternalID), access.Transport, access.Log
		return aws.Connect(ctx, config)
	}
	project, config := spec.OpenStack, access.OpenStack
	config.Cloud, config.Region, config.ProjectID = project.Cloud, project.Region, project.ProjectID
	config.Transport, config.Log = access.Transport, access.Log
	return openstack.Connect(ctx, config)
}

// Check refuses valid objects that their Stack's cloud can never have. It needs no login.
func Check(objects *cloud.Objects) error {
	expand := openstack.Expand
	if objects.Stack.Spec.AWS != nil {
		expand = aws.Expand
	}
	_, err := expand(objects)
	return err
}

// Options adds what a Stack says to a front end's options.
func Options(stack *v1alpha1.Stack, options engine.Options) engine.Options {
	options.Stack = stack.Name
	options.NoLease = options.NoLease || cloud.OrZero(stack.Spec.OpenStack).Lease == v1alpha1.LeaseNone
	if stack.Spec.SettleTime != nil {
		options.SettleTime = stack.Spec.SettleTime.Duration
	}
	return options
}

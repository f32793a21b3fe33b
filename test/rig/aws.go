package rig

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
)

// AWS is a simulated AWS.
type AWS struct {
	*Cloud
	Sandbox *sandbox.Cloud
}

// NewAWS returns a fresh one.
func NewAWS(t T, options sandbox.Options) *AWS {
	simulation := sandbox.New(options)
	return &AWS{Sandbox: simulation, Cloud: &Cloud{
		T: t, Simulation: simulation,
		Connect: func(ctx context.Context, transport http.RoundTripper) (cloud.Driver, error) {
			return aws.Connect(ctx, aws.Config{
				Region: sandbox.Region, Endpoint: baseURL, Transport: transport,
				AccessKeyID: sandbox.AccessKeyID, SecretAccessKey: sandbox.SecretAccessKey,
			})
		},
	}}
}

// Do calls EC2 as another user of the account, and waits until the effect shows. Parameters are names and values in turn.
func (a *AWS) Do(action string, parameters ...string) {
	a.T.Helper()
	query := url.Values{}
	for pair := range slices.Chunk(parameters, 2) {
		query.Set(pair[0], pair[1])
	}
	if status, body := sandbox.Call(a.Sandbox, action, query); status != http.StatusOK {
		a.T.Fatalf("%s: %s", action, body)
	}
	time.Sleep(time.Minute)
}

// IPAMPool gives the VPC of the Network lan a pool, named ranges, for its subnets.
func (a *AWS) IPAMPool(cidr string) {
	a.T.Helper()
	before := a.State()
	a.Do("CreateIpamPool", "IpamScopeId", "ipam-scope-0123456789abcdef0", "AddressFamily", "ipv4",
		"SourceResource.ResourceId", before.Marked("network/lan")[0].ID, "AllocationDefaultNetmaskLength", "24",
		"TagSpecification.1.ResourceType", "ipam-pool", "TagSpecification.1.Tag.1.Key", "Name", "TagSpecification.1.Tag.1.Value", "ranges")
	a.Do("ProvisionIpamPoolCidr", "IpamPoolId", a.State().Without(before).Kind("ipam-pool")[0].ID, "Cidr", cidr)
}

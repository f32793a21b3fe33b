package rig

import (
	"context"
	"net/http"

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
				Region: "eu-west-1", Endpoint: baseURL, Transport: transport,
				AccessKeyID: sandbox.AccessKeyID, SecretAccessKey: sandbox.SecretAccessKey,
			})
		},
	}}
}

package rig

import (
	"context"
	"net/http"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/openstack"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
)

// OpenStack is a simulated OpenStack.
type OpenStack struct {
	*Cloud
	Sandbox *sandbox.Cloud
}

// NewOpenStack returns a fresh one.
func NewOpenStack(t T, options sandbox.Options) *OpenStack {
	simulation := sandbox.New(options)
	return &OpenStack{Sandbox: simulation, Cloud: &Cloud{
		T: t, Simulation: simulation,
		Connect: func(ctx context.Context, transport http.RoundTripper) (cloud.Driver, error) {
			return openstack.Connect(ctx, openstack.Config{Cloud: "lab", CloudsYAML: simulation.CloudsYAML(baseURL), Transport: transport})
		},
	}}
}

// Client logs in as somebody who is not Berth: cloud is lab, lab-other or lab-admin.
func (o *OpenStack) Client(cloud string) *Client {
	o.T.Helper()
	return NewClient(o.T, o.Sandbox.CloudsYAML(baseURL), cloud, wire.Direct(o.Sandbox))
}

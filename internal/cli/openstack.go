package cli

import (
	"cmp"
	"context"
	"log/slog"
	"os"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/openstack"
	"github.com/berth/berth/internal/sandbox"
	"github.com/berth/berth/internal/sandbox/wire"
)

type openStackProvider struct{ *v1alpha1.OpenStackCloud }

func (openStackProvider) expand(objects *cloud.Objects) (*cloud.Expansion, error) {
	return openstack.Expand(objects)
}

func (p openStackProvider) connect(ctx context.Context, log *slog.Logger) (driver, error) {
	return openstack.Connect(ctx, openstack.Config{Cloud: p.Cloud, Region: p.Region, ProjectID: p.ProjectID, Log: log})
}

func (p openStackProvider) connectSandbox(ctx context.Context, log *slog.Logger, box sandbox.Sandbox) (driver, error) {
	handler, err := box.OpenStack()
	if err != nil {
		return nil, err
	}
	return openstack.Connect(ctx, openstack.Config{
		Cloud: sandbox.CloudEntry(p.Cloud), ProjectID: p.ProjectID, Log: log,
		CloudsYAML: sandbox.CloudsYAML(sandbox.BaseURL), Transport: wire.Direct(handler),
	})
}

func (p openStackProvider) place(inSandbox bool) string {
	if inSandbox {
		return "the sandbox's OpenStack"
	}
	if name := cmp.Or(p.Cloud, os.Getenv("OS_CLOUD")); name != "" {
		return "OpenStack cloud " + name
	}
	return "the OpenStack of the OS_* variables"
}

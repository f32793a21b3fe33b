package openstack

import (
	"cmp"
	"context"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/compute"
)

// startActions holds what runs a server that has each status. One that somebody is rescuing is left to them.
var startActions = map[string]string{
	statusStopped: "os-start", "PAUSED": "unpause", "SUSPENDED": "resume", "SHELVED": "unshelve", "SHELVED_OFFLOADED": "unshelve",
}

func powerText(status string) string {
	return cmp.Or(map[string]string{statusActive: string(v1alpha1.PowerRunning), statusStopped: string(v1alpha1.PowerStopped)}[status], status)
}

func powerFields(live *cloud.Resource, server *cloud.Server) []cloud.Field {
	if live != nil && live.Status != statusActive && startActions[live.Status] == "" {
		return nil
	}
	return compute.PowerFields(live, server)
}

func (d *Driver) setPower(ctx context.Context, live *cloud.Resource, wanted v1alpha1.PowerState) error {
	if wanted == v1alpha1.PowerStopped {
		return d.act(ctx, live, "os-stop", nil)
	}
	return d.act(ctx, live, startActions[live.Status], nil)
}

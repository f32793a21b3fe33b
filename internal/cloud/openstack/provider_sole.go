package openstack

import (
	"context"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// SoleProvider returns the provider of every new balancer, or "" if Octavia has several. It does not say which is its default.
func (d *Driver) SoleProvider(ctx context.Context) (string, error) {
	found, err := d.getCapability(ctx, string(octavia))
	if err != nil {
		return "", err
	}
	if families := slices.Compact(cloud.Each(recordOf[capabilities](found).providers, providerFamily)); len(families) == 1 {
		return families[0], nil
	}
	return "", nil
}

package audit

import (
	"context"

	"github.com/berth/berth/internal/cloud/inventory"
	"github.com/berth/berth/internal/pace"
)

// ManagedByOthers says, by ID, which other controller each resource has the marks of.
func ManagedByOthers(ctx context.Context, d Driver) (map[string]string, error) {
	survey, err := pace.Read(ctx, func() (*inventory.Survey, error) { return d.Survey(ctx) })
	if err != nil {
		return nil, err
	}
	managed := map[string]string{}
	for _, item := range survey.Items {
		if maker := originOf(item).maker; maker != Berth && maker != Unknown {
			managed[item.ID] = maker.Title() + " manages it"
		} else if name := persistentVolumeOf(item); name != "" {
			managed[item.ID] = "it is PersistentVolume " + name
		}
	}
	return managed, nil
}

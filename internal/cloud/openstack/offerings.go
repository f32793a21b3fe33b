package openstack

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

func init() { register(&offeringKind) }

// The names that a server or volume may ask for are selected like a resource, so that only a plan that makes one reads them.
var offeringKind = kind{
	TypeInfo: cloud.TypeInfo{Type: typeOffering}, referenced: true, collection: servers,
	get: (*Driver).getOffering,
}

const (
	typeOffering cloud.Type = "list"

	offeredZones       = "zones"
	offeredVolumeTypes = "volume types"
	offeredVolumeZones = "zones for volumes"
)

func (d *Driver) getOffering(ctx context.Context, id string) (*cloud.Resource, error) {
	var reply struct {
		AvailabilityZoneInfo []struct {
			ZoneName  string
			ZoneState struct{ Available bool }
		}
		Types []struct{ ID, Name string } `json:"volume_types"`
	}
	r := request{service: nova, method: http.MethodGet, path: "os-availability-zone", into: &reply}
	switch id {
	case offeredVolumeTypes:
		r.service, r.path = cinder, "types"
	case offeredVolumeZones:
		r.service = cinder
	}
	err := d.send(ctx, r)
	offering := &cloud.Resource{Type: typeOffering, ID: id, Fields: cloud.Fields{}}
	for _, zone := range reply.AvailabilityZoneInfo {
		if zone.ZoneState.Available {
			cloud.SetField(offering, zone.ZoneName, zone.ZoneName)
		}
	}
	for _, volumeType := range reply.Types {
		cloud.SetField(offering, volumeType.Name, volumeType.Name)
		cloud.SetField(offering, volumeType.ID, volumeType.Name)
	}
	return offering, unlessHidden(err)
}

// checkOffered refuses a name that the cloud does not have, unless it hides the list. It turns an ID into its name.
func checkOffered(v cloud.View, field, name, list string) string {
	if name == "" {
		return ""
	}
	found, _ := v.Find(cloud.Selector{Type: typeOffering, ID: list})
	offering := cmp.Or(found...)
	if names := cloud.OrZero(offering).Fields; len(names) > 0 && offering.Text(name) == "" {
		v.Refuse("%s: this cloud has no %q; its %s are %s", field, name, list, cloud.Set(slices.Collect(maps.Values(names))...))
	}
	return cmp.Or(offering.Text(name), name)
}

package compute

import (
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// FieldPower is Running, Stopped, or the cloud's word for another way of being down.
const FieldPower = "powerState"

// PowerFields returns nothing unless the spec has a powerState. A server that is down in any way counts as stopped.
func PowerFields(live *cloud.Resource, server *cloud.Server) []cloud.Field {
	stops := server.PowerState == v1alpha1.PowerStopped
	if server.PowerState == "" || stops && cloud.OrZero(live).Down {
		return nil
	}
	return []cloud.Field{{Name: FieldPower, Value: cloud.ValueOf(server.PowerState), Change: cloud.InPlace, Preset: true, Stops: stops, Native: server.PowerState}}
}

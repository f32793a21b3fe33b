package openstack

import (
	"context"
	"maps"
	"math"
	"net/http"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&limitsKind) }

// Limits are selected like a resource, by their service, so that only a plan that replaces a server reads them.
var limitsKind = kind{
	TypeInfo: cloud.TypeInfo{Type: typeLimits}, referenced: true, collection: servers,
	get: func(d *Driver, ctx context.Context, id string) (*cloud.Resource, error) {
		found, err := d.readLimits(ctx, service(id))
		return &cloud.Resource{Type: typeLimits, ID: id, Native: &found}, unlessHidden(err)
	},
}

const typeLimits cloud.Type = "limits of a service"

// limits holds quotas and usage, by Nova's and Cinder's names.
type limits map[string]int

func (d *Driver) readLimits(ctx context.Context, s service) (limits, error) {
	var reply struct{ Limits struct{ Absolute limits } }
	err := d.send(ctx, request{service: s, method: http.MethodGet, path: "limits", into: &reply})
	return reply.Limits.Absolute, err
}

func limitsOf(v cloud.View, cinderToo bool) limits {
	all, services := limits{}, []service{nova}
	if cinderToo {
		services = append(services, cinder)
	}
	for _, s := range services {
		if found, _ := v.Find(cloud.Selector{Type: typeLimits, ID: string(s)}); len(found) == 1 {
			maps.Copy(all, *recordOf[limits](found[0]))
		}
	}
	return all
}

// demand is what one server takes of one quota.
type demand struct {
	name, limit, used string
	amount            int
}

func demandsOf(flavor *flavorRecord, root *v1alpha1.RootVolume) []demand {
	demands := []demand{
		{"instances", "maxTotalInstances", "totalInstancesUsed", 1},
		{"cores", "maxTotalCores", "totalCoresUsed", flavor.VCPUs},
		{"MiB of memory", "maxTotalRAMSize", "totalRAMUsed", flavor.RAM},
	}
	if root != nil {
		demands = append(demands,
			demand{"volumes", "maxTotalVolumes", "totalVolumesUsed", 1},
			demand{"GiB of volumes", "maxTotalVolumeGigabytes", "totalGigabytesUsed", int(root.SizeGiB)})
	}
	return demands
}

// isSet is false for 0, which is how a limit that is not set reads under unified limits.
// A true 0 could not hold the server that is being replaced.
func (l limits) isSet(name string) bool { return l[name] > 0 }

// roomFor returns how many more such servers fit.
func (l limits) roomFor(flavor *flavorRecord, root *v1alpha1.RootVolume) int {
	room := math.MaxInt
	for _, d := range demandsOf(flavor, root) {
		if l.isSet(d.limit) && d.amount > 0 {
			room = min(room, max(0, l[d.limit]-l[d.used])/d.amount)
		}
	}
	return room
}

// CheckReplacement implements cloud.Driver.
func (d *Driver) CheckReplacement(ctx context.Context, live *cloud.Resource, spec cloud.Spec) error {
	b, ok := spec.Native.(*boot)
	if !ok {
		return nil
	}
	found, err := d.readLimits(ctx, nova)
	if err != nil {
		return err
	}
	var freedRoot *v1alpha1.RootVolume
	if b.root != nil {
		ofVolumes, err := d.readLimits(ctx, cinder)
		if unlessHidden(err) != nil {
			return err
		}
		if maps.Copy(found, ofVolumes); !live.KeepsDisk {
			freedRoot = recordedRoot(live)
		}
	}
	// Earlier replacements may have taken the room that the plan saw for a server to stand by.
	if spec.Room == 0 || spec.DeletesFirst != "" {
		for _, freed := range demandsOf(&recordOf[serverRecord](live).Flavor, freedRoot) {
			found[freed.used] -= freed.amount
		}
	}
	for _, needed := range demandsOf(recordOf[flavorRecord](b.flavor), b.root) {
		if total := found[needed.used] + needed.amount; found.isSet(needed.limit) && total > found[needed.limit] {
			return cloud.Errorf(cloud.Blocked, "the project would use %d %s, and its quota is %d; %s", total, needed.name, found[needed.limit], quotaAdvice)
		}
	}
	return nil
}

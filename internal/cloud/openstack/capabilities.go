package openstack

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/berth/berth/internal/cloud"
)

func init() { register(&capabilityKind) }

// A capability is selected like a resource, by its service, so that only a plan that depends on it reads it.
var capabilityKind = kind{
	TypeInfo: cloud.TypeInfo{Type: typeCapability}, referenced: true,
	collection: collection{feature: feature{service: neutron}},
	get:        (*Driver).getCapability,
}

const typeCapability cloud.Type = "capabilities of a service"

// capabilities are what one service offers. What it does not tell stays zero.
type capabilities struct {
	// microversion is the number after "2." in Nova's highest.
	microversion int
	// providers are Octavia's.
	providers []string
}

// capabilityCache holds each service's answer for the life of the driver.
type capabilityCache struct {
	mu    sync.Mutex
	known map[service]*capabilities
}

// capabilitiesOf returns zero values until the service has been asked.
func capabilitiesOf(v cloud.View, s service) capabilities {
	if found, _ := v.Find(cloud.Selector{Type: typeCapability, ID: string(s)}); len(found) == 1 {
		return *recordOf[capabilities](found[0])
	}
	return capabilities{}
}

func (d *Driver) getCapability(ctx context.Context, id string) (*cloud.Resource, error) {
	d.capabilities.mu.Lock()
	known := d.capabilities.known[service(id)]
	d.capabilities.mu.Unlock()
	if known == nil {
		read := map[service]func(context.Context) (capabilities, error){nova: d.readMicroversion, octavia: d.readProviders}[service(id)]
		answer, err := read(ctx)
		if unlessHidden(err) != nil && d.endpoints[service(id)] != "" {
			return nil, err
		}
		known = &answer
		d.capabilities.mu.Lock()
		d.capabilities.known[service(id)] = known
		d.capabilities.mu.Unlock()
	}
	return &cloud.Resource{Type: typeCapability, ID: id, Native: known}, nil
}

func (d *Driver) readMicroversion(ctx context.Context) (capabilities, error) {
	var reply struct{ Version struct{ Version string } }
	err := d.send(ctx, request{service: nova, method: http.MethodGet, atRoot: true, into: &reply})
	minor, _ := strconv.Atoi(strings.TrimPrefix(reply.Version.Version, "2."))
	return capabilities{microversion: minor}, err
}

func (d *Driver) readProviders(ctx context.Context) (capabilities, error) {
	var reply struct{ Providers []struct{ Name string } }
	err := d.send(ctx, request{service: octavia, method: http.MethodGet, path: "lbaas/providers", into: &reply})
	var names []string
	for _, provider := range reply.Providers {
		names = append(names, provider.Name)
	}
	slices.Sort(names)
	return capabilities{providers: names}, err
}

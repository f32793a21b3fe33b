package openstack

import (
	"net/url"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

func init() {
	register(&imageKind, &flavorKind, &qosPolicyKind, &balancerFlavorKind)
}

// These kinds are selected, and never made or written.
var (
	imageKind = kind{
		TypeInfo: cloud.TypeInfo{Type: cloud.TypeImage}, referenced: true,
		collection: collection{feature: feature{service: glance}, path: "images", many: "images", record: func() record { return new(imageRecord) }},
		filter: func(selector cloud.Selector) url.Values {
			query := byName(selector)
			// Glance reads what stands before a colon as an operator.
			if strings.Contains(selector.Name, ":") {
				query.Set("name", "eq:"+selector.Name)
			}
			query["tag"] = selector.Tags
			return query
		},
	}
	flavorKind = kind{
		TypeInfo: cloud.TypeInfo{Type: cloud.TypeFlavor}, referenced: true, filter: unfiltered,
		collection: collection{
			feature: feature{service: nova}, path: "flavors", listPath: "flavors/detail", one: "flavor", many: "flavors",
			record: func() record { return new(flavorRecord) },
		},
	}
	qosPolicyKind = kind{
		TypeInfo: cloud.TypeInfo{Type: typeQoSPolicy}, referenced: true,
		collection: collection{feature: extension("qos"), path: "qos/policies", one: "policy", many: "policies", record: func() record { return new(qosPolicyRecord) }},
	}
	balancerFlavorKind = kind{
		TypeInfo: cloud.TypeInfo{Type: typeBalancerFlavor}, referenced: true, filter: byName,
		collection: collection{feature: feature{service: octavia}, path: "lbaas/flavors", one: "flavor", many: "flavors", record: func() record { return new(balancerFlavorRecord) }},
	}
)

const (
	typeBalancerFlavor cloud.Type = "load balancer flavor"
	typeQoSPolicy      cloud.Type = "QoS policy"
)

func unfiltered(cloud.Selector) url.Values { return nil }

func byName(selector cloud.Selector) url.Values {
	return neutronFilter(cloud.Selector{Name: selector.Name})
}

type imageRecord struct {
	ID, Name, Status string
	Tags             []string
	MinDisk          int `json:"min_disk"`
	MinRAM           int `json:"min_ram"`
	// The sizes are in bytes.
	Size        int64
	VirtualSize int64 `json:"virtual_size"`
}

func (i *imageRecord) resource(*Driver) *cloud.Resource {
	return &cloud.Resource{Type: cloud.TypeImage, ID: i.ID, Name: i.Name, Tags: i.Tags, Status: i.Status}
}

type flavorRecord struct {
	ID, Name         string
	VCPUs, RAM, Disk int
	// OriginalName takes the place of ID and Name in a server.
	OriginalName string `json:"original_name"`
}

func (f *flavorRecord) resource(*Driver) *cloud.Resource {
	return &cloud.Resource{Type: cloud.TypeFlavor, ID: f.ID, Name: f.Name, Hardware: &cloud.Hardware{CPUs: int64(f.VCPUs), MemoryMiB: int64(f.RAM), DiskGiB: int64(f.Disk)}}
}

type qosPolicyRecord struct{ standard }

func (q *qosPolicyRecord) resource(d *Driver) *cloud.Resource { return q.describe(d, typeQoSPolicy) }

type balancerFlavorRecord struct{ ID, Name string }

func (f *balancerFlavorRecord) resource(*Driver) *cloud.Resource {
	return &cloud.Resource{Type: typeBalancerFlavor, ID: f.ID, Name: f.Name}
}

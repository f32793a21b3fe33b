package openstack

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// ImportProject implements cloud.Importer.
func (d *Driver) ImportProject(ctx context.Context, except map[string]string) (cloud.Imported, error) {
	im := d.newImporter(ctx, except)
	im.Whole = true
	var all []*cloud.Resource
	for _, c := range []collection{networks, subnets, routers, securityGroups, volumes, servers, balancers, ports, floatingIPs, serverGroups, subnetPools} {
		found, err := d.listProject(ctx, c)
		if statusOf(err) == http.StatusForbidden && (c.service == cinder || c.service == octavia) {
			im.Omissions = append(im.Omissions, "all "+c.many+", which these credentials may not list")
		} else if err != nil {
			return cloud.Imported{}, err
		}
		all = append(all, slices.SortedFunc(slices.Values(found), oldestFirst)...)
	}
	roots := map[string]bool{}
	for _, r := range all {
		if r.Type == cloud.TypeServer {
			roots[im.rootOf(r)] = true
		}
	}
	im.describeAll(slices.DeleteFunc(slices.Clone(all), func(r *cloud.Resource) bool { return !im.IsFree(r) || roots[r.ID] || !standsAlone(r) }))
	im.OmitRest(all, func(r *cloud.Resource) string {
		if roots[r.ID] {
			return ""
		}
		return whyNotImported(r)
	})
	im.Omissions = append(im.Omissions, "key pairs, images, snapshots, QoS and sharing policies, and whatever else Berth has no kind for")
	return im.Imported, im.err
}

func (d *Driver) listProject(ctx context.Context, c collection) ([]*cloud.Resource, error) {
	switch {
	case d.lacks(c.feature) != "":
		return nil, nil
	case c.service == nova || c.service == cinder:
		return d.list(ctx, c, nil)
	}
	return d.listOwn(ctx, c)
}

// standsAlone is false for what is only ever a part of something else, or the cloud's own.
func standsAlone(r *cloud.Resource) bool {
	if port := recordOf[portRecord](r); r.Type == cloud.TypePort {
		return r.Holder == "" && (r.Reserved == "" || port.DeviceOwner == virtualOwner)
	}
	return r.Type != cloud.TypeSecurityGroup || r.Name != "default"
}

func whyNotImported(r *cloud.Resource) string {
	switch port := recordOf[portRecord](r); {
	case r.Type == cloud.TypeSecurityGroup:
		return "Neutron keeps the default group for itself"
	case r.Type == cloud.TypeServerGroup:
		return "Nova has nowhere to put a mark on it"
	case r.Type == cloud.TypeSubnetPool:
		return "Berth only draws from subnet pools"
	case r.Type == cloud.TypeSubnet:
		return "its network is not imported"
	case r.Holder != "":
		return "its server is not imported"
	case port.isVIP() || strings.HasPrefix(port.DeviceOwner, "network:") || strings.HasPrefix(port.DeviceOwner, "ovn-lb-hm:"):
		return ""
	}
	return "it " + r.Reserved
}

package openstack

import (
	"context"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&networkKind) }

var networks = collection{
	feature: feature{service: neutron}, path: "networks", one: "network", many: "networks",
	record: func() record { return new(networkRecord) },
}

var networkKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: cloud.TypeNetwork, Cascades: []cloud.Type{cloud.TypeSubnet, cloud.TypePort}},
	collection: networks,
	expand:     expandNetworks,
	delete:     (*Driver).deleteNetwork,
}

const fieldPortSecurity = "portSecurity"

type networkRecord struct {
	standard
	MTU          int32
	Subnets      []string
	External     bool  `json:"router:external"`
	PortSecurity *bool `json:"port_security_enabled"`
	L2Adjacency  *bool `json:"l2_adjacency"`
}

func (n *networkRecord) resource(d *Driver) *cloud.Resource {
	r := n.describe(d, cloud.TypeNetwork)
	cloud.SetField(r, "mtu", n.MTU)
	cloud.SetField(r, fieldPortSecurity, valueOr(n.PortSecurity, true))
	if !valueOr(n.L2Adjacency, true) {
		r.Allocation = cloud.Deferred
	}
	return r
}

func isExternal(r *cloud.Resource) bool { return recordOf[networkRecord](r).External }

func expandNetworks(e *expansion) {
	for key, network := range cloud.All[*v1alpha1.Network](e.objects) {
		s, options := e.in(key), cloud.OrZero(network.Spec.OpenStack)
		s.checkLabels(key, network.Spec.Labelling)
		s.refuseAWS("aws", network.Spec.AWS != nil)
		s.needFor("openstack.mtu", options.MTU != nil, "net-mtu-writable")
		s.needFor("openstack.portSecurity", options.PortSecurity != nil, "port-security")
		s.declare(networks, cloud.Desired{Key: key, Type: cloud.TypeNetwork, Ownership: network.Spec.Ownership, Spec: func(v cloud.View) cloud.Spec {
			return cloud.Spec{Fields: slices.Concat(
				labelFields(v, network.Spec.Labelling, e.objects.CloudName(key)),
				optional("mtu", cloud.InPlace, "mtu", options.MTU),
				optional(fieldPortSecurity, cloud.InPlace, "port_security_enabled", options.PortSecurity),
			)}
		}})
	}
}

// deleteNetwork looks for another project's subnets, which no list of ours shows and Neutron would delete too.
func (d *Driver) deleteNetwork(ctx context.Context, live *cloud.Resource) error {
	fresh, err := d.read(ctx, networks, live.ID)
	if err != nil {
		return err
	}
	if left := recordOf[networkRecord](fresh).Subnets; len(left) > 0 {
		return cloud.Errorf(cloud.Stale, "%s still has subnet %s, which this run may not remove", live.Ref(), cloud.Set(left...))
	}
	return d.remove(ctx, networks, live.ID)
}

// soleExternalNetwork serves where the manifest names none.
func soleExternalNetwork(v cloud.View, field string) cloud.Value {
	found, known := v.Find(cloud.Selector{Type: cloud.TypeNetwork, External: true})
	switch {
	case len(found) == 1:
		return cloud.IDOf(found[0])
	case known:
		names := cloud.Each(found, func(r *cloud.Resource) string { return r.Name })
		v.Refuse("the cloud has %d external networks %q, not one; choose with %s", len(found), names, field)
	}
	return cloud.Placeholder("external network")
}

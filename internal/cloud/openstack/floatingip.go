package openstack

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

func init() { register(&floatingIPKind) }

var floatingIPs = collection{
	feature: routers.feature, path: "floatingips", one: "floatingip", many: "floatingips",
	record: func() record { return new(floatingIPRecord) },
}

var floatingIPKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: cloud.TypePublicIP},
	collection: floatingIPs,
	expand:     expandPublicIPs,
	uses:       floatingIPUses,
	list:       (*Driver).listFloatingIPs,
	filter: func(selector cloud.Selector) url.Values {
		query := neutronFilter(cloud.Selector{Tags: selector.Tags})
		if selector.Name != "" {
			query.Set("floating_ip_address", selector.Name)
		}
		return query
	},
	update: (*Driver).updateFloatingIP,
	detach: func(d *Driver, ctx context.Context, address, _ *cloud.Resource) error {
		_, err := d.associate(ctx, address, attributes{"port_id": nil})
		return err
	},
	delete: func(d *Driver, ctx context.Context, live *cloud.Resource) error {
		return adviseIfForbidden(d.remove(ctx, floatingIPs, live.ID), "set retain: true on it, to have it detached and kept")
	},
}

const fieldFixedAddress = "fixedAddress"

type floatingIPRecord struct {
	standard
	Address      string       `json:"floating_ip_address"`
	NetworkID    string       `json:"floating_network_id"`
	PortID       string       `json:"port_id"`
	FixedAddress string       `json:"fixed_ip_address"`
	RouterID     string       `json:"router_id"`
	Forwardings  []forwarding `json:"port_forwardings"`
}

func (f *floatingIPRecord) resource(d *Driver) *cloud.Resource {
	r := f.describe(d, cloud.TypePublicIP)
	r.Name, r.Network, r.Port = f.Address, f.NetworkID, f.PortID
	if ip, err := netip.ParseAddr(f.Address); err == nil {
		r.Addresses = []cloud.Address{{IP: ip, Source: f.NetworkID}}
	}
	if f.PortID != "" {
		r.Identity = associationIdentity(f.PortID, f.FixedAddress)
	}
	if len(f.Forwardings) > 0 {
		r.Reserved = "has port forwardings"
	}
	if f.Status == "ERROR" {
		r.State = cloud.Failed
	}
	cloud.SetField(r, fieldNetwork, f.NetworkID)
	cloud.SetField(r, "address", f.Address)
	cloud.SetField(r, cloud.FieldPort, f.PortID)
	cloud.SetField(r, fieldFixedAddress, f.FixedAddress)
	return r
}

func associationIdentity(port, fixedAddress string) string {
	return "public address of " + port + " " + fixedAddress
}

func floatingIPUses(r *cloud.Resource, index cloud.Index) []cloud.Use {
	f := recordOf[floatingIPRecord](r)
	if f.PortID == "" {
		return hardUses(f.NetworkID)
	}
	uses := append(hardUses(f.NetworkID), attachedTo(f.PortID), attachedTo(f.RouterID))
	fixed, _ := netip.ParseAddr(f.FixedAddress)
	for _, attached := range index.OfType(typeInterface) {
		if attached.Text(fieldRouter) == f.RouterID && mayReach(index, attached, fixed) {
			uses = append(uses, attachedTo(attached.ID))
		}
	}
	if balancer := balancerOn(index, f.PortID); balancer != nil {
		uses = append(uses, attachedTo(balancer.ID))
	}
	return uses
}

// balancerOn returns the balancer whose VIP a port is, or nil.
func balancerOn(index cloud.Index, port string) *cloud.Resource {
	all := index.OfType(cloud.TypeLoadBalancer)
	if i := slices.IndexFunc(all, func(r *cloud.Resource) bool { return r.Port == port }); i >= 0 {
		return all[i]
	}
	return nil
}

func (d *Driver) updateFloatingIP(ctx context.Context, live *cloud.Resource, changed []cloud.Field) (*cloud.Resource, error) {
	moves := slices.DeleteFunc(slices.Clone(changed), func(f cloud.Field) bool { return f.Name != cloud.FieldPort && f.Name != fieldFixedAddress })
	if len(moves) == 0 {
		return d.updateNeutron(ctx, live, changed)
	}
	return d.associate(ctx, live, attributesOf(moves))
}

// associate moves an address only from where it was seen, since Neutron would take it from anybody.
func (d *Driver) associate(ctx context.Context, live *cloud.Resource, a attributes) (*cloud.Resource, error) {
	return d.putIfStill(ctx, floatingIPs, live, a, func(fresh *cloud.Resource) bool { return fresh.Port == live.Port })
}

// putIfStill reads a resource again, and writes it only if it passes the test and stays as read.
func (d *Driver) putIfStill(ctx context.Context, c collection, live *cloud.Resource, a attributes, test func(*cloud.Resource) bool) (*cloud.Resource, error) {
	fresh, err := d.read(ctx, c, live.ID)
	if err != nil {
		return nil, err
	}
	if !test(fresh) {
		return nil, cloud.Errorf(cloud.Stale, "%s was attached or detached meanwhile", live.Ref())
	}
	r := c.at(http.MethodPut, live.ID).with(attributes{c.one: a})
	if d.lacks(extension("revision-if-match")) == "" {
		r.revision = &standardOf(fresh).Revision
	}
	return d.exchange(ctx, c, r)
}

package openstack

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

func init() { register(&forwardingKind) }

const typeForwarding cloud.Type = "port forwarding"

var forwardingExtension = extension("expose-port-forwarding-in-fip")

// Berth makes no port forwarding. It lists them because Neutron deletes one along with its public address or its port.
var forwardingKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: typeForwarding, ListedWith: cloud.TypePublicIP},
	collection: floatingIPs,
	uses:       forwardingUses,
}

type forwarding struct {
	Protocol string
	// ExternalPort is null for a range of ports.
	ExternalPort int    `json:"external_port"`
	Address      string `json:"internal_ip_address"`
	// PortID is left out by older releases.
	PortID string `json:"internal_port_id"`

	of *floatingIPRecord
}

func (d *Driver) listFloatingIPs(ctx context.Context, _ string) ([]*cloud.Resource, error) {
	found, err := d.listOwn(ctx, floatingIPs)
	for _, address := range found {
		rec := recordOf[floatingIPRecord](address)
		for _, f := range rec.Forwardings {
			f.of = rec
			id := fmt.Sprintf("%s:%d/%s to %s", rec.Address, f.ExternalPort, f.Protocol, f.Address)
			found = append(found, &cloud.Resource{Type: typeForwarding, ID: id, Native: &f})
		}
	}
	return found, err
}

func forwardingUses(r *cloud.Resource, index cloud.Index) []cloud.Use {
	f := recordOf[forwarding](r)
	address, _ := netip.ParseAddr(f.Address)
	uses := hardUses(f.of.ID, f.PortID)
	for _, attached := range index.OfType(typeInterface) {
		if attached.Text(fieldRouter) != f.of.RouterID || !mayReach(index, attached, address) {
			continue
		}
		uses = append(uses, hardUses(attached.ID)...)
		for _, port := range index.AtAddress(address) {
			if f.PortID == "" && port.Network == attached.Network {
				uses = append(uses, hardUses(port.ID)...)
			}
		}
	}
	return uses
}

// withForwardings has forwardings read afresh before a delete that would take one along, on a cloud that has them.
func (d *Driver) withForwardings(info cloud.TypeInfo) cloud.TypeInfo {
	if d.lacks(forwardingExtension) == "" && (info.Type == cloud.TypePublicIP || info.Type == cloud.TypePort) {
		info.Cascades = append(slices.Clone(info.Cascades), typeForwarding)
	}
	return info
}

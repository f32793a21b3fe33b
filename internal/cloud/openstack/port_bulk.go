package openstack

import (
	"context"
	"encoding/json"
	"math/big"
	"net/http"
	"net/netip"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
)

// bulkGroup returns "" unless a new port is plain and sure to get its addresses. Zed drops the address pairs
// and DHCP options of a bulk request, and loses the addresses of one that runs out.
func (e *expansion) bulkGroup(v cloud.View, port portRequest, placement addressing.Placement) string {
	plain := len(port.AllowedAddressPairs) == 0 && port.OpenStack == nil
	if v.Live() != nil || !plain || isForeign(placement.Network) || isShared(placement.Network) || len(placement.Addresses) == 0 {
		return ""
	}
	for _, address := range placement.Addresses {
		if address.IP.IsValid() || !recordOf[subnetRecord](v.ByID(address.Subnet.String())).holds(e.ports+v.Count(cloud.TypePort)+v.Count(typeInterface)) {
			return ""
		}
	}
	return placement.Network.ID
}

// holds reports whether the allocation pools have at least that many addresses.
func (s *subnetRecord) holds(count int) bool {
	number := func(text string) *big.Int {
		address, _ := netip.ParseAddr(text)
		return new(big.Int).SetBytes(address.AsSlice())
	}
	size := big.NewInt(int64(len(s.Pools)))
	for _, pool := range s.Pools {
		size.Sub(size.Add(size, number(pool.End)), number(pool.Start))
	}
	return size.Cmp(big.NewInt(int64(count))) >= 0
}

// CreateBulk implements cloud.Batcher. Neutron takes tags here, and stores them if it has the extension tag_ports_during_bulk_creation.
// OVN does not list that, so only the reply tells whether they have to follow.
func (d *Driver) CreateBulk(ctx context.Context, creations []cloud.Creation) ([]*cloud.Resource, error) {
	bodies := cloud.Each(creations, func(creation cloud.Creation) attributes {
		a := markedAttributes(creation)
		if d.hasTags() {
			a["tags"] = append(creationTags(creation.Spec), ownerTag(creation.Mark))
		}
		return a
	})
	var reply struct{ Ports []json.RawMessage }
	err := d.send(ctx, request{service: neutron, method: http.MethodPost, path: ports.path, body: attributes{ports.many: bodies}, into: &reply})
	if err == nil && len(reply.Ports) != len(creations) {
		err = cloud.Errorf(cloud.Unknown, "the reply to a request for %d ports has %d", len(creations), len(reply.Ports))
	}
	var made []*cloud.Resource
	for i := 0; i < len(reply.Ports) && err == nil; i++ {
		var port *cloud.Resource
		if port, err = d.decode(ports, reply.Ports[i]); err == nil {
			made = append(made, port)
		}
	}
	return made, err
}

package aws

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const getsAmazonAddress = "would get an Amazon public address at launch; turn off its auto-assign public IP setting"

// borrowing selects at least all the interfaces that a pool or a server's port may borrow.
type borrowing struct {
	selector  cloud.Selector
	addresses []string
}

func (d *Driver) noteBorrowings(objects *cloud.Objects) {
	note := func(b borrowing) { d.borrowings.store(fmt.Sprint(b.selector, b.addresses), b) }
	for _, pool := range cloud.All[*v1alpha1.PortPool](objects) {
		if match := pool.Spec.Match; match != nil {
			note(borrowing{cloud.Selector{Type: cloud.TypePort, Name: match.Name, Tags: match.Tags}, match.Addresses})
		}
	}
	for _, server := range objects.Servers() {
		for _, port := range server.Ports {
			if borrow := cloud.PortBorrow(port); borrow != nil && borrow.Pool == "" {
				note(borrowing{selector: borrow.Selector})
			}
		}
	}
}

func (d *Driver) mayBorrow(port *cloud.Resource) bool {
	for _, b := range d.borrowings.values() {
		listed := func(a cloud.Address) bool { return slices.Contains(b.addresses, a.IP.String()) }
		if b.selector.Matches(port) && (len(b.addresses) == 0 || slices.ContainsFunc(port.Addresses, listed)) {
			return true
		}
	}
	return false
}

// reserveAutoAssigning keeps from being lent the interfaces that would get an Amazon
// address, which Berth may not turn off on what it borrows. No list shows that
// setting, so it is read only for idle interfaces that objects would borrow, on subnets
// that assign addresses. The launch checks again.
func (d *Driver) reserveAutoAssigning(ctx context.Context, ports []*cloud.Resource) error {
	idle := slices.DeleteFunc(slices.Clone(ports), func(r *cloud.Resource) bool {
		return r.Mark != nil || r.Holder != "" || r.Reserved != "" || !d.mayBorrow(r)
	})
	if len(idle) == 0 {
		return nil
	}
	subnets, err := d.listSubnets(ctx, cloud.Selector{})
	if err != nil {
		return err
	}
	assigning := map[string]bool{}
	for _, subnet := range subnets {
		assigning[subnet.ID] = assignsAddresses(subnet)
	}
	for _, port := range idle {
		if !assigning[port.Text(fieldSubnet)] {
			continue
		}
		assigns, err := d.autoAssigns(ctx, port.ID, true)
		if unlessMissing(err) != nil {
			return err
		}
		if assigns {
			port.Reserved = getsAmazonAddress
		}
	}
	return nil
}

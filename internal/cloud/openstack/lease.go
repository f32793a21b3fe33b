package openstack

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/berth/berth/internal/cloud"
)

// A lease is a subnet pool: it costs no quota, and has a description and a revision.
const (
	leaseName     = "berth-lease"
	noLeaseAdvice = "run without a lease (openstack.lease: None, or --no-lease), and see to it that the stack has one writer"
)

func leasePrefix(stack string) string {
	return fmt.Sprintf("%s/%d %s ", leaseName, cloud.MarkVersion, stack)
}

// Leases implements cloud.Leaser.
func (d *Driver) Leases(ctx context.Context, stack string) ([]cloud.Lease, error) {
	if d.lacks(subnetPools.feature) != "" {
		return nil, nil
	}
	pools, err := d.listOwn(ctx, subnetPools)
	var leases []cloud.Lease
	for _, pool := range pools {
		rec := recordOf[subnetPoolRecord](pool)
		if holder, ok := strings.CutPrefix(rec.Description, leasePrefix(stack)); ok {
			leases = append(leases, cloud.Lease{ID: rec.ID, Holder: holder, Revision: rec.Revision})
		}
	}
	return leases, adviseIfForbidden(err, noLeaseAdvice)
}

// CreateLease implements cloud.Leaser.
func (d *Driver) CreateLease(ctx context.Context, stack, holder string) (cloud.Lease, error) {
	for _, needed := range []feature{subnetPools.feature, extension("standard-attr-revisions")} {
		if lack := d.lacks(needed); lack != "" {
			return cloud.Lease{}, cloud.Errorf(cloud.Blocked, "this cloud lacks %s, which a lease needs; %s", lack, noLeaseAdvice)
		}
	}
	pool, err := d.post(ctx, subnetPools, attributes{
		"name": leaseName, "description": fmt.Sprintf("%.*s", longestText, leasePrefix(stack)+holder),
		// Nothing is ever allocated from it, and the range is one set aside for documentation.
		"prefixes": []string{"192.0.2.0/24"},
	})
	if err != nil {
		return cloud.Lease{}, adviseIfForbidden(err, noLeaseAdvice)
	}
	return cloud.Lease{ID: pool.ID, Holder: holder, Revision: recordOf[subnetPoolRecord](pool).Revision}, nil
}

// RenewLease implements cloud.Leaser. The name changes, since not every release counts a write that changes nothing.
func (d *Driver) RenewLease(ctx context.Context, lease cloud.Lease) error {
	_, err := d.put(ctx, subnetPools, lease.ID, attributes{"name": leaseName + " " + time.Now().UTC().Format(time.RFC3339)})
	return err
}

// DeleteLease implements cloud.Leaser.
func (d *Driver) DeleteLease(ctx context.Context, lease cloud.Lease, ifUnchanged bool) error {
	r := subnetPools.at(http.MethodDelete, lease.ID)
	if ifUnchanged {
		r.revision = &lease.Revision
	}
	return d.send(ctx, r)
}

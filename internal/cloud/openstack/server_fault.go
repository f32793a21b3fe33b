package openstack

import (
	"context"
	"sync"

	"github.com/berth/berth/internal/cloud"
)

// bootFaults holds, by ID, why each server that is still listed failed to come up. That never changes, so each is read once.
type bootFaults struct {
	mu   sync.Mutex
	byID map[string]string
}

// readBootFaults completes a list, in which Nova leaves out the fault of a server that no host took.
func (d *Driver) readBootFaults(ctx context.Context, listed []*cloud.Resource) {
	d.bootFaults.mu.Lock()
	defer d.bootFaults.mu.Unlock()
	faults := map[string]string{}
	for _, server := range listed {
		if server.State != cloud.Failed || !server.NeverServed || server.Fault != "" {
			continue
		}
		// A read that fails costs only the words, and the next list tries again.
		if server.Fault = d.bootFaults.byID[server.ID]; server.Fault == "" {
			read, _ := d.read(ctx, servers, server.ID)
			server.Fault = cloud.OrZero(read).Fault
		}
		faults[server.ID] = server.Fault
	}
	d.bootFaults.byID = faults
}

package terraform

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/pace"
)

const (
	attrNetworkID = "network_id"
	attrFixedIPs  = "fixed_ips"
	// subnetGrace is how long after one subnet the next of its network may take to start.
	subnetGrace = 500 * time.Millisecond
)

// newSubnets follows the subnets that an apply makes. Terraform does not order a port that names only its network after
// them, so a port waits for those that are under way, and one that comes later gives addresses to the ports that missed it.
type newSubnets struct {
	mu sync.Mutex
	// underWay counts the creates on each network, and madeAt is when its last one ended.
	underWay map[string]int
	madeAt   map[string]time.Time
	// made holds the objects that this apply has created, by the networks that they name.
	made map[string]map[cloud.Key]engine.Request
	// empty holds the ID of each port that gave up its slot without an address.
	empty map[cloud.Key]string
}

func newNewSubnets() *newSubnets {
	return &newSubnets{underWay: map[string]int{}, madeAt: map[string]time.Time{}, made: map[string]map[cloud.Key]engine.Request{}, empty: map[cloud.Key]string{}}
}

func (n *newSubnets) begin(network string) (end func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.underWay[network]++
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.underWay[network]--
		n.madeAt[network] = time.Now()
	}
}

// awaitQuiet returns when no subnet of the network is under way, and tells when the last was made.
func (n *newSubnets) awaitQuiet(ctx context.Context, network string) (madeAt time.Time, err error) {
	for ; err == nil; err = pace.Sleep(ctx, gathering) {
		n.mu.Lock()
		busy, last := n.underWay[network] > 0, n.madeAt[network]
		n.mu.Unlock()
		if !busy && time.Since(last) >= subnetGrace {
			return last, nil
		}
	}
	return madeAt, err
}

func (n *newSubnets) gained(network string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return !n.madeAt[network].IsZero()
}

// growing has ports that exist take addresses from the subnets that this apply has made.
func (n *newSubnets) growing() amendment {
	return eachSpec(func(_ *cloud.Desired, of func(cloud.View) cloud.Spec, v cloud.View) cloud.Spec {
		return of(addressing.Growing(v, n.gained))
	})
}

// noteMade reports false if a subnet has come since the time, which the object may have missed.
func (n *newSubnets) noteMade(key cloud.Key, request engine.Request, networks []string, since time.Time) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if slices.ContainsFunc(networks, func(network string) bool { return n.madeAt[network].After(since) }) {
		return false
	}
	for _, network := range networks {
		if n.made[network] == nil {
			n.made[network] = map[cloud.Key]engine.Request{}
		}
		n.made[network][key] = request
	}
	return true
}

func (n *newSubnets) noteEmpty(key cloud.Key, id string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.empty[key] = id; id == "" {
		delete(n.empty, key)
	}
}

// isWaitedFor reports whether one of the IDs is that of a port that has yet to be given its address.
func (n *newSubnets) isWaitedFor(ids []string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(n.empty)), func(id string) bool { return slices.Contains(ids, id) })
}

// earlier returns what this apply has made on a network: all of it, or only the ports without an address.
func (n *newSubnets) earlier(network string, all bool) map[cloud.Key]engine.Request {
	n.mu.Lock()
	defer n.mu.Unlock()
	found := maps.Clone(n.made[network])
	maps.DeleteFunc(found, func(key cloud.Key, _ engine.Request) bool { return !all && n.empty[key] == "" })
	return found
}

// giveAddresses brings objects that Terraform is done with to their configuration again.
func (s *session) giveAddresses(ctx context.Context, requests map[cloud.Key]engine.Request) error {
	var running sync.WaitGroup
	faults := make([]error, len(requests))
	for i, key := range slices.Sorted(maps.Keys(requests)) {
		running.Go(func() {
			request := requests[key]
			// One that names an address waits for the subnet that holds it, which may be yet to start.
			request.NoWait, request.Confirm, request.BeforeWriting = true, nil, nil
			plan, err := s.engine.Apply(beginning(ctx), request)
			switch {
			case err == nil:
				s.subnets.noteEmpty(key, "")
			case obstaclesOf(err) == nil || plan.Count(engine.Blocked) > 0:
				faults[i] = fmt.Errorf("giving %s its address: %w", key, err)
			}
		})
	}
	running.Wait()
	return errors.Join(faults...)
}

// withoutAddress returns a port's configuration for a create that cannot keep its slot, or nil if there can be no such port.
func (r *objectResource) withoutAddress(config values) values {
	if r.main != cloud.TypePort || r.onAWS() || config[attrNetworkID] == nil || config[attrPublicIP] != nil || config["trunk"] != nil {
		return nil
	}
	bare := config.clone()
	bare[attrFixedIPs] = []any{}
	return bare
}

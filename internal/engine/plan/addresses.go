package plan

import (
	"cmp"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// addressRequest is an address that a resource has yet to take from a range. Unless it is named, the cloud chooses it.
type addressRequest struct {
	from  string
	named bool
}

// AddressRange says in which order resources take their addresses from one range.
type AddressRange struct {
	// Named go first, so that the cloud does not give their addresses to the Others.
	Named, Others []cloud.Key
}

// AddressOrder returns the ranges in which some resource is to take a named address.
// What a named one needs is not among the others, since it cannot wait.
func (p *Plan) AddressOrder() map[string]*AddressRange {
	ranges, first := map[string]*AddressRange{}, map[string]map[cloud.Key]bool{}
	for _, desired := range p.order {
		for _, request := range p.decisions[desired.Key].pendingAddresses() {
			if request.named {
				ranges[request.from] = cmp.Or(ranges[request.from], &AddressRange{})
				ranges[request.from].Named = append(ranges[request.from].Named, desired.Key)
			}
		}
	}
	for from, r := range ranges {
		first[from] = p.withNeeds(r.Named)
	}
	for _, desired := range p.order {
		for _, request := range p.decisions[desired.Key].pendingAddresses() {
			if r := ranges[request.from]; r != nil && !first[request.from][desired.Key] {
				r.Others = append(r.Others, desired.Key)
			}
		}
	}
	return ranges
}

// NeedsAddresses reports whether the resource has yet to take any.
func (d *Decision) NeedsAddresses() bool { return len(d.addresses) > 0 }

func (d *Decision) pendingAddresses() []addressRequest {
	if d.Outcome == Done || d.Outcome == Blocked || d.Action == Claim {
		return nil
	}
	return d.addresses
}

// withNeeds returns the desired resources and all that they need.
func (p *Plan) withNeeds(keys []cloud.Key) map[cloud.Key]bool {
	found := map[cloud.Key]bool{}
	for queue := slices.Clone(keys); len(queue) > 0; queue = queue[1:] {
		if d := p.decisions[queue[0]]; d != nil && !found[queue[0]] {
			found[queue[0]] = true
			queue = append(queue, d.Needs...)
		}
	}
	return found
}

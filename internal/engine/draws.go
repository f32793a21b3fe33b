package engine

import (
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// draw is an address that a want has yet to take from a range. Unless it is named, the cloud chooses it.
type draw struct {
	from  string
	named bool
}

func (v *view) Draw(from string, named bool) {
	if v.live == nil {
		v.draws = append(v.draws, draw{from, named})
	}
}

// drawForPort notes the addresses that a port lacks. Unlike other resources, it can gain them in place.
func (v *view) drawForPort(addresses []cloud.Address) {
	for _, address := range addresses {
		if v.live == nil || !slices.ContainsFunc(v.live.Addresses, func(a cloud.Address) bool { return a.IP == address.IP }) {
			v.draws = append(v.draws, draw{address.Subnet, address.IP.IsValid()})
		}
	}
}

// namedDraws returns, for each range, the wants that are to take a named address from it.
func (p *planner) namedDraws() map[string][]cloud.Key {
	named := map[string][]cloud.Key{}
	for _, want := range p.order {
		for _, draw := range p.decisions[want.Key].pendingDraws() {
			if draw.named {
				named[draw.from] = append(named[draw.from], want.Key)
			}
		}
	}
	return named
}

func (d *decision) pendingDraws() []draw {
	if d.Outcome == Done || d.Outcome == Blocked || d.Action == Claim {
		return nil
	}
	return d.draws
}

// withNeeds returns the wants and all that they need.
func (p *planner) withNeeds(keys []cloud.Key) map[cloud.Key]bool {
	found := map[cloud.Key]bool{}
	for queue := slices.Clone(keys); len(queue) > 0; queue = queue[1:] {
		if d := p.decisions[queue[0]]; d != nil && !found[queue[0]] {
			found[queue[0]] = true
			queue = append(queue, d.Needs...)
		}
	}
	return found
}

// orderDraws returns what each want must wait for, lest the cloud hand it an address that another want names.
// A want that a named address needs cannot wait for it. The caller holds the pass's lock until every want has started.
func (p *pass) orderDraws() map[cloud.Key][]*task {
	barriers, first := map[string]*task{}, map[string]map[cloud.Key]bool{}
	for from, keys := range p.planned.namedDraws() {
		first[from] = p.planned.withNeeds(keys)
		barriers[from] = p.launch(func(t *task) *Step {
			for _, key := range keys {
				other := t.taskOf(key)
				t.awaitSignal(other, other.drawn)
			}
			return nil
		})
	}
	after := map[cloud.Key][]*task{}
	for key, d := range p.planned.decisions {
		for _, draw := range d.pendingDraws() {
			if barrier := barriers[draw.from]; barrier != nil && !first[draw.from][key] {
				after[key] = append(after[key], barrier)
			}
		}
	}
	return after
}

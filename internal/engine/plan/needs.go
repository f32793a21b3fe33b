package plan

import (
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// lockOf says what keeps the cloud from deleting a resource, if anything does.
func (s *Scope) lockOf(r *cloud.Resource, p Progress) string {
	if lookup := s.traits.Info(r.Type).LockLookup; lookup != "" && r.State != cloud.Deleting {
		if found, _ := p.Lookup(cloud.Selector{Type: lookup, ID: r.ID}); len(found) == 1 {
			return found[0].Lock
		}
	}
	return r.Lock
}

// checkLock blocks the decision, and reports false, if the resource is locked.
func (s *Scope) checkLock(d *Decision, r *cloud.Resource, p Progress) bool {
	lock := s.lockOf(r, p)
	if lock != "" {
		d.Block(RuleLocked, "%s %s; lift that first", r.Ref(), lock)
	}
	return lock == ""
}

// orderRemovals has what a server or balancer needs go after it, and stay if it does. The cloud keeps
// a port or subnet that is in use by itself, but would let a public address, a router or a route go.
func (p *Plan) orderRemovals(leftovers []*Leftover) {
	supporters, parts := map[string][]*cloud.Resource{}, map[cloud.Key][]*cloud.Resource{}
	for _, l := range leftovers {
		parts[l.object] = append(parts[l.object], l.Resource)
		if p.traits.Info(l.Resource.Type).Supports {
			for _, use := range p.UsesOf(l.Resource.ID) {
				supporters[use.ID] = append(supporters[use.ID], l.Resource)
			}
		}
	}
	for _, l := range leftovers {
		r := l.Resource
		if !r.Type.Traits().Serves || l.spareOf != nil || !l.due {
			continue
		}
		from, locked := []*cloud.Resource{r}, l.goes() && p.lockOf(r, p) != ""
		if locked && l.object != "" {
			from = parts[l.object]
		}
		for _, needed := range p.neededBy(from, supporters, locked) {
			// What stands on it has to go first, unless it is not going to go. A public address can be left behind.
			_, standsOnIt := p.Use(needed.ID, r.ID)
			for _, other := range p.leftovers[needed.ID] {
				switch {
				case other == l || !other.goes() || other.spareOf != nil:
				case l.action == Retain && !p.wanted(other.object):
					other.action, other.why = Retain, "the retained "+p.Describe(r)+" needs it"
				case l.goes() && (locked || needed.Type.Traits().Floats || !standsOnIt && p.traits.Info(needed.Type).Supports):
					other.after = append(other.after, l)
				}
			}
		}
	}
}

// neededBy returns the resources with all that they stand on, and all that works for any of those.
func (s *Scope) neededBy(resources []*cloud.Resource, supporters map[string][]*cloud.Resource, optionalToo bool) []*cloud.Resource {
	var needed []*cloud.Resource
	seen := map[string]bool{}
	add := func(more ...*cloud.Resource) {
		for _, r := range more {
			if r != nil && !seen[r.ID] {
				seen[r.ID], needed = true, append(needed, r)
			}
		}
	}
	add(resources...)
	for i := 0; i < len(needed); i++ {
		r := needed[i]
		add(slices.Concat(s.HeldBy(r.ID), s.OnPort(r.ID), supporters[r.ID])...)
		add(cloud.Each(cloud.OrZero(r.Standby).Ports, s.ByID)...)
		for _, use := range s.UsesOf(r.ID) {
			if !use.Optional || optionalToo || s.traits.Info(r.Type).Supports {
				add(s.ByID(use.ID))
			}
		}
	}
	return needed
}

// goesAfter reports whether a resource's removal waits for that of a server or balancer.
func (s *Scope) goesAfter(r *cloud.Resource, needer *Leftover) bool {
	return slices.ContainsFunc(s.leftovers[r.ID], func(l *Leftover) bool { return slices.Contains(l.after, needer) })
}

// checkNeeded waits for the servers and balancers that need a leftover to go.
func (s *Scope) checkNeeded(d *Decision, l *Leftover, p Progress) {
	for _, needer := range l.after {
		if step := p.Removal(needer); !step.proceeds() {
			d.HoldFor(step)
			return
		}
	}
}

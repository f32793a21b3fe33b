package snapshot

import "slices"

// mostListed is how many IDs a set keeps in a list. Nearly all sets have one or two, and a map for each would take most of a snapshot's memory.
const mostListed = 8

// idSet is a set of IDs. Its list is never changed in place, so two snapshots can share it.
type idSet struct {
	list   []string
	mapped map[string]struct{}
}

func (s idSet) len() int { return len(s.list) + len(s.mapped) }

func (s idSet) with(id string) idSet {
	switch {
	case s.mapped != nil:
	case slices.Contains(s.list, id):
		return s
	case len(s.list) < mostListed:
		return idSet{list: slices.Concat(s.list, []string{id})}
	default:
		s.mapped = map[string]struct{}{}
		for _, listed := range s.list {
			s.mapped[listed] = struct{}{}
		}
	}
	s.mapped[id] = struct{}{}
	return idSet{mapped: s.mapped}
}

func (s idSet) without(id string) idSet {
	delete(s.mapped, id)
	return idSet{slices.DeleteFunc(slices.Clone(s.list), func(other string) bool { return other == id }), s.mapped}
}

package engine

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/berth/berth/internal/cloud"
)

// leftover is a mark or claim of the stack that no want answers to.
type leftover struct {
	resource *cloud.Resource
	mark     cloud.Mark
	// claim is nil when the stack owns the resource.
	claim *cloud.Mark
	// object is empty when the mark does not tell it.
	object cloud.Key
	action Action
	why    string
	// due is set when it would go were it not retained.
	due bool
	// spareOf is the want whose duplicate it is.
	spareOf *cloud.Want
	// replacing is set when a successor waits for it to go.
	replacing bool
}

func (l *leftover) goes() bool { return l.action == Delete || l.action == Release }

// going returns the removal that ends the stack's hold on a resource, or nil.
func (s *scope) going(id string) *leftover {
	// A pool member's deletion comes after the release of its claims.
	for _, l := range slices.Backward(s.leftovers[id]) {
		if l.goes() {
			return l
		}
	}
	return nil
}

// findLeftovers decides the fate of all that the stack has and does not want.
func (s *scope) findLeftovers() []*leftover {
	s.leftovers = map[string][]*leftover{}
	var all []*leftover
	objects := s.objectsByDigest()
	for _, r := range s.ours() {
		marks := s.marks(r)
		for i, mark := range marks {
			l := &leftover{resource: r, mark: mark, action: Delete, object: cmp.Or(mark.Key.Object(), objects[mark.ObjectDigest], objects[mark.Digest])}
			if !s.marked(r) || i < len(marks)-1 {
				l.claim, l.action = &mark, Release
			}
			if want := s.wantFor(r, mark); want == nil {
				s.judge(l)
			} else if _, spares := s.survivor(want); slices.Contains(spares, r) && s.whyNotSpare(r) == "" {
				l.spareOf, l.object, l.why = want, want.Key.Object(), "another with the same mark is kept"
			} else {
				continue
			}
			if s.targeted(l.object) || l.spareOf != nil {
				all = append(all, l)
				s.leftovers[r.ID] = append(s.leftovers[r.ID], l)
			}
		}
	}
	for _, l := range all {
		if l.action == Retain {
			s.retainNeeds(l.resource)
		}
	}
	return all
}

// objectsByDigest tells the object from a mark that has no key, wherever the object's name is known.
func (s *scope) objectsByDigest() map[string]cloud.Key {
	objects := map[string]cloud.Key{}
	ours := s.ours()
	if !slices.ContainsFunc(ours, func(r *cloud.Resource) bool { return r.Mark == nil || r.Mark.Key == "" || len(r.Claims) > 0 }) {
		return objects
	}
	var keys []cloud.Key
	for _, r := range ours {
		if s.marked(r) && r.Mark.Key != "" {
			keys = append(keys, r.Mark.Key.Object())
		}
	}
	for _, key := range slices.Concat(s.Absent, s.Targets) {
		keys = append(keys, key)
		if key.Kind() == cloud.KindRoute {
			// A status without objects names a route by its digest.
			objects[key.Name()] = key
		}
		for i := 0; key.Kind() == cloud.KindServerSet && i < len(ours); i++ {
			keys = append(keys, cloud.KindServer.Key(key.Name()+"-"+strconv.Itoa(i)))
		}
	}
	for _, server := range s.objects.Servers() {
		keys = append(keys, server.Key)
	}
	for _, key := range append(keys, s.objects.Keys()...) {
		objects[key.Digest()], objects[key.ObjectDigest()] = key, key
	}
	return objects
}

func (s *scope) judge(l *leftover) {
	dropped := s.wanted(l.object)
	switch {
	case s.Disown:
		l.action, l.why = Disown, "it stays as it is, without its mark"
		return
	case s.Destroy:
		l.why = "the stack is being destroyed"
	case dropped:
		l.why = "it was dropped from the spec of " + string(l.object)
	case s.Prune || s.names(s.Absent, l.object):
		l.why = "its object is gone"
	default:
		l.action, l.why = Orphan, "its object is not among those given; a prune removes it"
	}
	l.due = l.goes()
	retained := l.mark.Retain || s.retained[l.mark.Digest]
	if retained && (!l.due || !s.IncludeRetained) && (!dropped || !s.types[l.resource.Type].Incidental) {
		l.action, l.why = Retain, "it is retained"
	}
}

// retainNeeds extends retain to all that a resource needs.
func (s *scope) retainNeeds(r *cloud.Resource) {
	needed := idsOf(s.HeldBy(r.ID))
	for _, use := range s.usesOf(r.ID) {
		if !use.Optional {
			needed = append(needed, use.ID)
		}
	}
	// A pool's member is needed by a claim on it.
	if len(s.leftovers[r.ID]) > 1 && s.leftovers[r.ID][0].action == Retain {
		needed = append(needed, r.ID)
	}
	for _, id := range needed {
		for _, l := range s.leftovers[id] {
			if l.goes() && l.spareOf == nil {
				l.action, l.why = Retain, "the retained "+s.describe(r)+" needs it"
				s.retainNeeds(l.resource)
			}
		}
	}
}

func (s *scope) isRetained(id string) bool {
	return slices.ContainsFunc(s.leftovers[id], func(l *leftover) bool { return l.action == Retain })
}

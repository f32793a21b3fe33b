package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// Leftover is a mark or claim of the stack that no desired resource answers to.
type Leftover struct {
	Resource *cloud.Resource
	mark     cloud.Mark
	// claim is nil when the stack owns the resource.
	claim *cloud.Mark
	// object is empty when the mark does not tell it.
	object cloud.Key
	action Action
	why    string
	// due is set when it would go were it not retained.
	due bool
	// pruned is set when its object has left a stack that stays.
	pruned bool
	// spareOf is the desired resource whose duplicate it is.
	spareOf *cloud.Desired
	// replacing is set when a successor waits for it to go.
	replacing bool
	// after holds the servers and balancers that need it.
	after []*Leftover
}

// Predecessor returns the leftover that a resource becomes when its successor waits for it to go.
func Predecessor(d *Decision) *Leftover {
	l := &Leftover{Resource: d.Target, mark: *d.Target.Mark, action: Delete, why: d.Why, replacing: true}
	if d.Handover && d.Target.Standby == nil {
		// It is a successor that failed, which nobody must take for the server that the key stands for.
		l.mark.Key = ""
	}
	return l
}

// IsDuplicate reports whether another resource with the same mark is kept.
func (l *Leftover) IsDuplicate() bool { return l.spareOf != nil }

func (l *Leftover) goes() bool { return l.action == Delete || l.action == Release }

// going returns the removal that ends the stack's hold on a resource, or nil.
func (s *Scope) going(id string) *Leftover {
	// A pool member's deletion comes after the release of its claims.
	for _, l := range slices.Backward(s.leftovers[id]) {
		if l.goes() {
			return l
		}
	}
	return nil
}

// findLeftovers decides the fate of all that the stack has and does not want.
func (s *Scope) findLeftovers() []*Leftover {
	s.leftovers = map[string][]*Leftover{}
	var all []*Leftover
	objects := s.objectsByDigest()
	for _, r := range s.Ours() {
		marks := s.Marks(r)
		for i, mark := range marks {
			desired := s.desiredFor(r, mark)
			if desired != nil && !s.isSpare(desired, r) {
				continue
			}
			l := &Leftover{Resource: r, mark: mark, action: Delete, object: cmp.Or(mark.Key.Object(), objects[mark.ObjectDigest], objects[mark.Digest])}
			l.object = s.heirOf(l.object)
			if !s.Marked(r) || i < len(marks)-1 {
				l.claim, l.action = new(mark), Release
			}
			if desired == nil {
				s.judge(l)
			} else {
				l.spareOf, l.object, l.why = desired, desired.Key.Object(), "another with the same mark is kept"
			}
			if s.targeted(l.object) || l.spareOf != nil {
				all = append(all, l)
				s.leftovers[r.ID] = append(s.leftovers[r.ID], l)
			}
		}
	}
	// A root volume is part of its server for as long as that stays.
	all = slices.DeleteFunc(all, func(l *Leftover) bool {
		server := s.ByID(l.Resource.AttachedTo)
		stays := server != nil && l.mark.Key.IsRootDisk() && s.Marked(server) && !s.Disown && s.going(server.ID) == nil
		if stays {
			delete(s.leftovers, l.Resource.ID)
		}
		return stays
	})
	for _, l := range all {
		if l.action == Retain {
			s.retainNeeds(l.Resource)
		}
	}
	return all
}

// objectsByDigest tells the object from a mark that has no key, wherever the object's name is known.
func (s *Scope) objectsByDigest() map[string]cloud.Key {
	objects := map[string]cloud.Key{}
	ours := s.Ours()
	if !slices.ContainsFunc(ours, func(r *cloud.Resource) bool { return r.Mark == nil || r.Mark.Key == "" || len(r.Claims) > 0 }) {
		return objects
	}
	var keys []cloud.Key
	for _, r := range ours {
		if s.Marked(r) && r.Mark.Key != "" {
			keys = append(keys, r.Mark.Key.Object())
		}
	}
	for _, key := range slices.Concat(s.Absent, s.Targets) {
		keys = append(keys, key)
		// A status without objects names an object by its digest if its mark has no key.
		objects[key.Name()] = key
		keys = append(keys, key.Replicas(len(ours))...)
	}
	for _, server := range s.objects.Servers() {
		keys = append(keys, server.Key)
	}
	for _, key := range slices.AppendSeq(append(keys, s.objects.Keys()...), maps.Keys(s.heirs)) {
		objects[key.Digest()], objects[key.ObjectDigest()] = key, key
	}
	return objects
}

// judge says why something is no longer desired, and whether it goes, stays as an orphan or is retained.
func (s *Scope) judge(l *Leftover) {
	dropped := s.wanted(l.object)
	switch {
	case s.Disown && len(s.Targets) == 0 && s.traits.Info(l.Resource.Type).FixedMark:
		l.action, l.why = Retain, "the cloud cannot take its mark off"
		return
	case s.Disown:
		l.action, l.why = Disown, "it stays as it is, without its mark"
		return
	case s.Destroy:
		l.why = "the stack is being destroyed"
	case dropped:
		l.why = "it was dropped from the spec of " + string(l.object)
	case s.Prune || s.names(s.Absent, l.object):
		l.why, l.pruned = cmp.Or(s.whySurplus(l.object), "its object is gone"), true
	default:
		l.action, l.why = Orphan, cmp.Or(s.whySurplus(l.object), "its object is not among those given")+"; a prune removes it"
	}
	l.due = l.goes()
	retained := l.mark.Retain || s.retained[l.mark.Digest]
	if retained && (!l.due || !s.IncludeRetained) && (!dropped || !s.traits.Info(l.Resource.Type).Incidental) {
		l.action, l.why = Retain, "it is retained"
	}
}

// whySurplus returns "" unless the object is a server that its set has scaled in.
func (s *Scope) whySurplus(object cloud.Key) string {
	if set, _, ok := object.SetMember(); ok && s.objects.Has(set) {
		return string(object) + " is beyond the replicas of " + string(set)
	}
	return ""
}

// retainNeeds extends retain to all that a resource needs.
func (s *Scope) retainNeeds(r *cloud.Resource) {
	needed := cloud.IDs(s.HeldBy(r.ID))
	for _, use := range s.UsesOf(r.ID) {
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
				l.action, l.why = Retain, "the retained "+s.Describe(r)+" needs it"
				s.retainNeeds(l.Resource)
			}
		}
	}
}

func (s *Scope) isRetained(id string) bool {
	return slices.ContainsFunc(s.leftovers[id], func(l *Leftover) bool { return l.action == Retain })
}

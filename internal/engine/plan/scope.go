package plan

import (
	"slices"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/snapshot"
)

// Scope is all that a decision is a function of, beside the progress of other steps.
type Scope struct {
	*DesiredState
	*snapshot.Snapshot
	manager string
	wording cloud.Wording
	traits  cloud.Traits
	history *History
	// leftovers holds what the stack has and does not desire, by the ID of its resource.
	leftovers map[string][]*Leftover
	// renamed holds the key that a resource is to be marked with, by its ID, and renamedFrom the same backwards.
	renamed     map[string]cloud.Key
	renamedFrom map[cloud.Key]string
}

// Progress tells a decision how other steps stand. A plan answers with what they
// will do. The executor waits for them, and answers with what they did.
type Progress interface {
	Step(key cloud.Key) *Step
	Removal(l *Leftover) *Step
	Lookup(selector cloud.Selector) (found []*cloud.Resource, known bool)
	InService(server cloud.Key) *Step
	// Offer returns the ID of the pool's member to try first, or its key if it is yet to be made, or "".
	Offer(desired *cloud.Desired) string
	// Reserve reports whether the desired resource may have the candidate, which no other then gets.
	Reserve(desired *cloud.Desired, candidate string) bool
}

// Describe names a resource by its key too, where that is known.
func (s *Scope) Describe(r *cloud.Resource) string {
	switch {
	case r.Mark == nil || r.Mark.Key == "":
		return r.Ref()
	case s.Marked(r):
		return string(r.Mark.Key) + " (" + r.ID + ")"
	}
	return r.Ref() + " of stack " + r.Mark.Stack
}

// with words a way out to follow a verb, or returns "" if the front end does not have it.
func (s *Scope) with(code cloud.Code, subject string) string {
	if means := s.wording.Of(cloud.Diagnostic{Code: code, Subject: subject}); means != "" {
		return " with " + means
	}
	return ""
}

// desiredOf returns the desired resources, patches included, that the resource answers to.
func (s *Scope) desiredOf(r *cloud.Resource) []*cloud.Desired {
	var resources []*cloud.Desired
	for _, mark := range s.Marks(r) {
		if desired := s.desiredFor(r, mark); desired != nil {
			resources = append(append(resources, desired), s.patches[desired.Key]...)
		}
	}
	return resources
}

func (s *Scope) desiredFor(r *cloud.Resource, mark cloud.Mark) *cloud.Desired {
	desired := s.byDigest[mark.Digest]
	if key := s.renamed[r.ID]; desired == nil && key != "" {
		return s.byKey[key]
	}
	if desired == nil || desired.Of != "" || desired.Type != r.Type || mark.Key != "" && mark.Key != desired.Key && mark.Key != s.formerKeys[mark.Digest] {
		return nil
	}
	return desired
}

// servesStack reports whether a resource is the stack's, or a port that the cloud made for the stack's balancer or gateway.
func (s *Scope) servesStack(r *cloud.Resource) bool {
	return r != nil && (s.Owns(r) || slices.ContainsFunc(s.OnPort(r.ID), func(other *cloud.Resource) bool {
		return !other.Type.Traits().Floats && s.Marked(other)
	}))
}

package engine

import (
	"maps"
	"sync"

	"github.com/berth/berth/internal/cloud"
)

// scope is all that a decision is a function of.
type scope struct {
	*desired
	*index
	manager string
	advice  Advice
	types   map[cloud.Type]cloud.TypeInfo
	memory  *memory
	// leftovers holds what the stack has and no want asks for, by the ID of its resource.
	leftovers map[string][]*leftover
}

// progress tells a decision how other steps stand. A plan answers with what they
// will do. A pass waits for them, and answers with what they did.
type progress interface {
	step(key cloud.Key) *Step
	removal(l *leftover) *Step
	lookup(selector cloud.Selector) (found []*cloud.Resource, known bool)
	inService(server cloud.Key) *Step
	// reserve reports whether the want may have the candidate, which no other want then gets.
	reserve(want *cloud.Want, candidate string) bool
}

// memory is what one run has learnt that the cloud does not show.
type memory struct {
	mu sync.Mutex
	// refusals holds the operations that the cloud refused, by subject and fingerprint.
	refusals map[string]string
	// made holds the spec that each key was last created from.
	made map[cloud.Key]string
	// unfinished holds, by subject, the writes that succeeded for a step that then had to wait.
	unfinished map[string]map[string]int
	// first holds the IDs of the stack's resources at the first observation.
	first map[string]bool
}

func newMemory() *memory {
	return &memory{refusals: map[string]string{}, made: map[cloud.Key]string{}, unfinished: map[string]map[string]int{}}
}

func (m *memory) noteRefusal(subject, fingerprint, message string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refusals[subject+" "+fingerprint] = message
}

// recall blocks a decision that the cloud has refused already.
func (m *memory) recall(d *decision) *decision {
	m.mu.Lock()
	defer m.mu.Unlock()
	if d.op != opNone && len(m.refusals) > 0 {
		if message, refused := m.refusals[d.Subject()+" "+d.fingerprint()]; refused {
			return d.block("%s", message)
		}
	}
	return d
}

func (m *memory) forgetRefusals() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.refusals)
}

func (m *memory) noteMade(key cloud.Key, spec cloud.Spec) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.made[key] = specFingerprint(spec)
}

func (m *memory) madeFrom(key cloud.Key, spec cloud.Spec) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.made[key] == specFingerprint(spec)
}

// suspend keeps a waiting step's count of writes, so that the next pass does not repeat them without end.
func (m *memory) suspend(subject string, succeeded map[string]int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unfinished[subject] = succeeded
}

// resume returns the count that suspend kept, or a new one.
func (m *memory) resume(subject string) map[string]int {
	m.mu.Lock()
	defer m.mu.Unlock()
	succeeded := map[string]int{}
	maps.Copy(succeeded, m.unfinished[subject])
	delete(m.unfinished, subject)
	return succeeded
}

// predates reports whether a resource was there before the run began.
func (m *memory) predates(r *cloud.Resource) bool { return m.first[r.ID] }

// describe names a resource by its key too, where that is known.
func (s *scope) describe(r *cloud.Resource) string {
	switch {
	case r.Mark == nil || r.Mark.Key == "":
		return r.Ref()
	case s.marked(r):
		return string(r.Mark.Key) + " (" + r.ID + ")"
	}
	return r.Ref() + " of stack " + r.Mark.Stack
}

// wantsOf returns the wants, facets included, that the resource answers to.
func (s *scope) wantsOf(r *cloud.Resource) []*cloud.Want {
	var wants []*cloud.Want
	for _, mark := range s.marks(r) {
		if want := s.wantFor(r, mark); want != nil {
			wants = append(append(wants, want), s.facets[want.Key]...)
		}
	}
	return wants
}

func (s *scope) wantFor(r *cloud.Resource, mark cloud.Mark) *cloud.Want {
	want := s.byDigest[mark.Digest]
	if want == nil || want.Of != "" || want.Type != r.Type || mark.Key != "" && mark.Key != want.Key {
		return nil
	}
	return want
}

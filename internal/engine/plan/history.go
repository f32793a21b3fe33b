package plan

import (
	"maps"
	"sync"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/snapshot"
)

// History is what one run has learnt that the cloud does not show.
type History struct {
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

// NewHistory returns that of a run that has just begun.
func NewHistory() *History {
	return &History{refusals: map[string]string{}, made: map[cloud.Key]string{}, unfinished: map[string]map[string]int{}}
}

// NoteRefusal records an operation that the cloud refused, so that the run does not send it again.
func (h *History) NoteRefusal(subject, fingerprint, message string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.refusals[subject+" "+fingerprint] = message
}

// recall blocks a decision that the cloud has refused already.
func (h *History) recall(d *Decision) *Decision {
	h.mu.Lock()
	defer h.mu.Unlock()
	if d.Op != OpNone && len(h.refusals) > 0 {
		if message, refused := h.refusals[d.Subject()+" "+d.Fingerprint()]; refused {
			return d.Block(RuleCloudRefusal, "%s", message)
		}
	}
	return d
}

// ForgetRefusals is for when something has gone that may have been in the way.
func (h *History) ForgetRefusals() {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.refusals)
}

// NoteMade records the spec that a key is being created from.
func (h *History) NoteMade(key cloud.Key, spec cloud.Spec) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.made[key] = specFingerprint(spec)
}

func (h *History) madeFrom(key cloud.Key, spec cloud.Spec) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.made[key] == specFingerprint(spec)
}

// Suspend keeps a waiting step's count of writes, so that the next pass does not repeat them without end.
func (h *History) Suspend(subject string, succeeded map[string]int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unfinished[subject] = succeeded
}

// Resume returns the count that suspend kept, or a new one.
func (h *History) Resume(subject string) map[string]int {
	h.mu.Lock()
	defer h.mu.Unlock()
	succeeded := map[string]int{}
	maps.Copy(succeeded, h.unfinished[subject])
	delete(h.unfinished, subject)
	return succeeded
}

// NoteObservation records what the stack had when the run began. Only the first call counts.
func (h *History) NoteObservation(observed *snapshot.Snapshot) {
	if h.first != nil {
		return
	}
	h.first = map[string]bool{}
	for _, r := range observed.Ours() {
		h.first[r.ID] = true
	}
}

// Predates reports whether a resource was there before the run began.
func (h *History) Predates(r *cloud.Resource) bool { return h.first[r.ID] }

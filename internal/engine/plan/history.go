package plan

import (
	"cmp"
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
	// made holds the spec that each key was last created from, and madeBefore the same of earlier runs.
	made, madeBefore map[cloud.Key]string
	// first holds the IDs of the stack's resources at the first observation.
	first map[string]bool
}

// NewHistory returns that of a run that has just begun. It takes what Made returned in earlier runs, if that is to count.
func NewHistory(madeBefore map[cloud.Key]string) *History {
	return &History{refusals: map[string]string{}, made: map[cloud.Key]string{}, madeBefore: madeBefore}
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

// Made returns a hash of the spec of each key that this run has created.
func (h *History) Made() map[cloud.Key]string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.made)
}

func (h *History) madeFrom(key cloud.Key, spec cloud.Spec) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return cmp.Or(h.made[key], h.madeBefore[key]) == specFingerprint(spec)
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

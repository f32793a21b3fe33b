package plan

import (
	"cmp"
	"maps"
	"slices"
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
	// failures holds the replacements that had to be undone.
	failures map[cloud.Key]Failure
	// first holds the IDs of the stack's resources at the first observation, and resumed, by digest, of those that stood by.
	first   map[string]bool
	resumed map[string]string
	// protected is set when a mark had deletionProtection at the first observation.
	protected bool
}

// Failure is a replacement that was undone, or a restart that changed nothing.
type Failure struct {
	attempt, reason string
	Restart         bool
}

// NewHistory returns that of a run that has just begun. It takes what Made and Failures returned in earlier runs, if that is to count.
func NewHistory(madeBefore map[cloud.Key]string, failedBefore map[cloud.Key]Failure) *History {
	h := &History{refusals: map[string]string{}, made: map[cloud.Key]string{}, madeBefore: madeBefore, failures: map[cloud.Key]Failure{}}
	maps.Copy(h.failures, failedBefore)
	return h
}

// NoteRefusal records an operation that the cloud refused, so that the run does not send it again.
func (h *History) NoteRefusal(subject, fingerprint, message string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.refusals[subject+" "+fingerprint] = message
}

// recall blocks a decision that the cloud has refused already.
func (h *History) recall(d *Decision) *Decision {
	if message := h.refusal(d); message != "" {
		return d.Block(RuleCloudRefusal, "%s", message)
	}
	return d
}

func (h *History) refusal(d *Decision) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if d.Op == OpNone || len(h.refusals) == 0 {
		return ""
	}
	return h.refusals[d.Subject()+" "+d.Fingerprint()]
}

// NoteFailure records why the decision's replacement has to be undone, or its restart failed.
func (h *History) NoteFailure(d *Decision, reason string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failures[d.Key] = Failure{d.attempt, reason, d.Op == OpRestart}
}

// Failures returns the replacements that were undone.
func (h *History) Failures() map[cloud.Key]Failure {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.failures)
}

// failure says why an attempt like the decision's has failed, if one has.
func (h *History) failure(d *Decision) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if failed := h.failures[d.Key]; failed.attempt == d.attempt {
		return failed.reason
	}
	return ""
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
	h.first, h.resumed = make(map[string]bool, len(observed.Ours())), map[string]string{}
	for _, r := range observed.Ours() {
		h.first[r.ID] = true
		for _, mark := range observed.Marks(r) {
			h.protected = h.protected || mark.Protect
			if r.Standby != nil {
				h.resumed[mark.Digest] = r.ID
			}
		}
	}
}

// askedFor reports whether a request to replace a server means this one, and not the one that it is the successor of.
func (h *History) askedFor(r *cloud.Resource, digests []string) bool {
	return h.Predates(r) && !slices.ContainsFunc(digests, func(digest string) bool { return cmp.Or(h.resumed[digest], r.ID) != r.ID })
}

// Predates reports whether a resource was there before the run began.
func (h *History) Predates(r *cloud.Resource) bool { return h.first[r.ID] }

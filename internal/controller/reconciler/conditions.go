package reconciler

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// Worst returns the first condition that needs somebody to act, or else the first that is not true, or else nil.
func Worst(conditions ...*metav1.Condition) *metav1.Condition {
	conditions = slices.DeleteFunc(conditions, func(c *metav1.Condition) bool { return c == nil || c.Status == metav1.ConditionTrue })
	if len(conditions) == 0 {
		return nil
	}
	return conditions[max(0, slices.IndexFunc(conditions, NeedsAction))]
}

// LeftoverAdvice tells the user what to do about resources whose objects are gone.
func LeftoverAdvice(keys []cloud.Key) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = string(key)
	}
	return "the cloud has resources whose objects are gone; create each again to keep or delete it: " + strings.Join(names, ", ")
}

// LongestMessage is a length in bytes that fits the note of an Event.
const LongestMessage = 1000

// NotReady returns a Ready condition that is false.
func NotReady(reason, format string, args ...any) *metav1.Condition {
	return &metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// ReadyOf returns an object's Ready condition, or nil.
func ReadyOf(object v1alpha1.Object) *metav1.Condition {
	return meta.FindStatusCondition(object.CommonStatus().Conditions, v1alpha1.ConditionReady)
}

// IsCurrent reports whether a condition is true of the object's present spec.
func IsCurrent(condition *metav1.Condition, object client.Object) bool {
	return condition != nil && condition.Status == metav1.ConditionTrue && condition.ObservedGeneration == object.GetGeneration()
}

// Shorten cuts a text to at most limit bytes, without splitting a character.
func Shorten(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// SetCondition sets a condition, and keeps its transition time unless its status
// changes. It reports whether the change deserves an Event.
func SetCondition(conditions *[]metav1.Condition, condition metav1.Condition, object client.Object) (changed bool) {
	condition.ObservedGeneration, condition.LastTransitionTime = object.GetGeneration(), metav1.Time{}
	condition.Message = Shorten(condition.Message, LongestMessage)
	old := meta.FindStatusCondition(*conditions, condition.Type)
	changed = old == nil || old.Reason != condition.Reason || NeedsAction(&condition) && old.Message != condition.Message
	meta.SetStatusCondition(conditions, condition)
	return changed
}

// NeedsAction reports whether somebody has to act before the condition can become true.
func NeedsAction(condition *metav1.Condition) bool {
	return condition.Reason == v1alpha1.ReasonBlocked || condition.Reason == v1alpha1.ReasonInvalid
}

// RecordCondition records a condition as an Event, which is a warning only if somebody has to act.
func (p *Pass) RecordCondition(object client.Object, condition *metav1.Condition) {
	kind, note := corev1.EventTypeNormal, condition.Message
	if NeedsAction(condition) {
		kind = corev1.EventTypeWarning
	}
	if note == "" {
		note = "the cloud matches the spec"
	}
	p.Event(object, kind, condition.Reason, note)
}

// Event records an Event on an object.
func (p *Pass) Event(object client.Object, kind, reason, note string) {
	p.Events.Eventf(object, nil, kind, reason, "Reconcile", "%s", Shorten(note, LongestMessage))
}

// Warn puts a warning into a Ready condition that is true, and records an Event the first time.
func (p *Pass) Warn(object v1alpha1.Object, ready *metav1.Condition, reason, warning string) {
	ready.Message = warning
	if old := ReadyOf(object); old == nil || old.Message != Shorten(warning, LongestMessage) {
		p.Event(object, corev1.EventTypeWarning, reason, warning)
	}
}

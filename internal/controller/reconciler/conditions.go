package reconciler

import (
	"context"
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

// longestMessage is a length in bytes that fits the note of an Event.
const longestMessage = 1000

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

// IsSteady reports whether an object is ready and unchanged, so that only drift could call for a write.
func IsSteady(object v1alpha1.Object) bool {
	return !IsDeleted(object) && HasFinalizer(object) && IsCurrent(ReadyOf(object), object)
}

// Shorten cuts a text to at most limit bytes, without splitting a character.
func Shorten(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// SetCondition sets a condition, and keeps its transition time unless its status
// changes. It reports whether the change deserves an Event.
func SetCondition(conditions *[]metav1.Condition, condition metav1.Condition, object client.Object) (changed bool) {
	condition.ObservedGeneration, condition.LastTransitionTime = object.GetGeneration(), metav1.Time{}
	condition.Message = Shorten(condition.Message, longestMessage)
	old := meta.FindStatusCondition(*conditions, condition.Type)
	changed = old == nil || old.Reason != condition.Reason || NeedsAction(&condition) && old.Message != condition.Message
	meta.SetStatusCondition(conditions, condition)
	return changed
}

// NeedsAction reports whether somebody has to act before the condition can become true.
func NeedsAction(condition *metav1.Condition) bool {
	return condition.Reason == v1alpha1.ReasonBlocked || condition.Reason == v1alpha1.ReasonInvalid
}

// conditionsOf takes a Service or one of Berth's own kinds.
func conditionsOf(object client.Object) *[]metav1.Condition {
	if service, ok := object.(*corev1.Service); ok {
		return &service.Status.Conditions
	}
	return &object.(v1alpha1.Object).CommonStatus().Conditions
}

// Report stores an object's ready condition, an edit of the rest of its status, and other conditions. Ready and edit may be nil.
// It records an Event if ready has changed, and returns the object as it is stored.
func Report[T client.Object](ctx context.Context, p *Pass, object T, ready *metav1.Condition, edit func(T), others ...metav1.Condition) T {
	var changed bool
	object, stored := StoreStatus(ctx, p, object, func(o T) {
		// An edit may replace the whole status, and the conditions must keep their transition times.
		conditions := *conditionsOf(o)
		if edit != nil {
			edit(o)
		}
		changed = ready != nil && SetCondition(&conditions, *ready, o)
		for _, other := range others {
			SetCondition(&conditions, other, o)
		}
		*conditionsOf(o) = conditions
	})
	if stored && changed {
		p.recordCondition(object, ready)
	}
	return object
}

// recordCondition records a condition as an Event, which is a warning only if somebody has to act.
func (p *Pass) recordCondition(object client.Object, condition *metav1.Condition) {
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
	p.Events.Eventf(object, nil, kind, reason, "Reconcile", "%s", Shorten(note, longestMessage))
}

// Warn puts a warning into a Ready condition that is true, and records an Event the first time.
func (p *Pass) Warn(object client.Object, ready *metav1.Condition, reason, warning string) {
	ready.Message = warning
	if old := meta.FindStatusCondition(*conditionsOf(object), ready.Type); old == nil || old.Message != Shorten(warning, longestMessage) {
		p.Event(object, corev1.EventTypeWarning, reason, warning)
	}
}

package controller

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/berth/berth/api/v1alpha1"
)

// longestMessage fits an Event's note.
const longestMessage = 1000

func isHeld(object client.Object) bool {
	return controllerutil.ContainsFinalizer(object, cloudFinalizer)
}

func isDeleted(object client.Object) bool { return object.GetDeletionTimestamp() != nil }

// storeMetadata stores an edit of an object's metadata. It returns the object as it is stored, and
// whether the edit is. Like storeStatus it edits a copy, so a failed write leaves no trace in memory.
func storeMetadata[T client.Object](ctx context.Context, p *pass, object T, edit func(T)) (T, bool) {
	return store(p, object, edit, func(edited T, patch client.Patch) error {
		if p.cached {
			return errCached
		}
		return p.writer.Patch(ctx, edited, patch)
	})
}

func storeStatus[T client.Object](ctx context.Context, p *pass, object T, edit func(T)) (T, bool) {
	return store(p, object, edit, func(edited T, patch client.Patch) error { return p.writer.Status().Patch(ctx, edited, patch) })
}

func store[T client.Object](p *pass, object T, edit func(T), send func(T, client.Patch) error) (T, bool) {
	edited := object.DeepCopyObject().(T)
	if edit(edited); equality.Semantic.DeepEqual(object, edited) {
		return object, true
	}
	switch err := send(edited, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{})); {
	case err == nil:
		return edited, true
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		p.again(whileWaiting)
	default:
		p.failures = append(p.failures, fmt.Errorf("storing %s %s: %w", reflect.TypeOf(object).Elem().Name(), client.ObjectKeyFromObject(object), err))
	}
	return object, false
}

// release lets an object go.
func release[T client.Object](ctx context.Context, p *pass, object T) bool {
	_, stored := storeMetadata(ctx, p, object, func(o T) { controllerutil.RemoveFinalizer(o, cloudFinalizer) })
	return stored
}

func annotate(object client.Object, key, value string) {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	object.SetAnnotations(annotations)
}

func notReady(reason, format string, args ...any) *metav1.Condition {
	return &metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func readyOf(object v1alpha1.Object) *metav1.Condition {
	return meta.FindStatusCondition(object.CommonStatus().Conditions, v1alpha1.ConditionReady)
}

// isCurrent reports whether a condition is true of the object's present spec.
func isCurrent(condition *metav1.Condition, object client.Object) bool {
	return condition != nil && condition.Status == metav1.ConditionTrue && condition.ObservedGeneration == object.GetGeneration()
}

func shorten(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// setCondition keeps the transition time unless the status changes, and reports whether there is news to tell.
func setCondition(conditions *[]metav1.Condition, condition metav1.Condition, object client.Object) (news bool) {
	condition.ObservedGeneration, condition.LastTransitionTime = object.GetGeneration(), metav1.Time{}
	condition.Message = shorten(condition.Message, longestMessage)
	old := meta.FindStatusCondition(*conditions, condition.Type)
	news = old == nil || old.Reason != condition.Reason || needsAction(&condition) && old.Message != condition.Message
	meta.SetStatusCondition(conditions, condition)
	return news
}

func needsAction(condition *metav1.Condition) bool {
	return condition.Reason == v1alpha1.ReasonBlocked || condition.Reason == v1alpha1.ReasonInvalid
}

// announce records a condition as an Event, which is a warning only if somebody has to act.
func (p *pass) announce(object client.Object, condition *metav1.Condition) {
	kind, note := corev1.EventTypeNormal, condition.Message
	if needsAction(condition) {
		kind = corev1.EventTypeWarning
	}
	if note == "" {
		note = "the cloud matches the spec"
	}
	p.event(object, kind, condition.Reason, note)
}

func (p *pass) event(object client.Object, kind, reason, note string) {
	p.events.Eventf(object, nil, kind, reason, "Reconcile", "%s", shorten(note, longestMessage))
}

// warn puts a remark into a condition that is true, and tells of it once.
func (p *pass) warn(object v1alpha1.Object, ready *metav1.Condition, reason, remark string) {
	ready.Message = remark
	if old := readyOf(object); old == nil || old.Message != shorten(remark, longestMessage) {
		p.event(object, corev1.EventTypeWarning, reason, remark)
	}
}

// report stores an object's Ready condition and, if the engine observed it, the rest of its status.
func (p *pass) report(ctx context.Context, object, observed v1alpha1.Object, ready *metav1.Condition) {
	var news bool
	_, stored := storeStatus(ctx, p, object, func(o v1alpha1.Object) {
		conditions := o.CommonStatus().Conditions
		if observed != nil {
			reflect.ValueOf(o).Elem().FieldByName("Status").Set(reflect.ValueOf(observed).Elem().FieldByName("Status"))
		}
		if set, ok := o.(*v1alpha1.ServerSet); ok && observed != nil {
			keepTransitionTimes(set, object.(*v1alpha1.ServerSet))
		}
		news = setCondition(&conditions, *ready, o)
		o.CommonStatus().Conditions = conditions
	})
	if stored && news {
		p.announce(object, ready)
	}
}

// underWay is what an object says from when it is first held, as the run that follows may take minutes.
var underWay = notReady(v1alpha1.ReasonWaiting, "the first run on the cloud is under way")

// holding is the edit that adds the finalizer and annotations.
func holding[T client.Object](annotations map[string]string) func(T) {
	return func(object T) {
		for key, value := range annotations {
			annotate(object, key, value)
		}
		controllerutil.AddFinalizer(object, cloudFinalizer)
	}
}

// hold stores an object's finalizer along with annotations, and reports whether they are stored.
func hold[T v1alpha1.Object](ctx context.Context, p *pass, object T, annotations map[string]string) (T, bool) {
	held, stored := storeMetadata(ctx, p, object, holding[T](annotations))
	if stored && !isHeld(object) {
		held, _ = storeStatus(ctx, p, held, func(o T) { setCondition(&o.CommonStatus().Conditions, *underWay, o) })
	}
	return held, stored
}

// keepTransitionTimes carries the conditions of a set's servers on from those that are stored.
func keepTransitionTimes(set, stored *v1alpha1.ServerSet) {
	before := map[string][]metav1.Condition{}
	for _, server := range stored.Status.Servers {
		before[server.Name] = slices.Clone(server.Conditions)
	}
	for i, server := range set.Status.Servers {
		conditions := before[server.Name]
		for _, condition := range server.Conditions {
			setCondition(&conditions, condition, set)
		}
		set.Status.Servers[i].Conditions = conditions
	}
}

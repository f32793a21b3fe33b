package reconciler

import (
	"context"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/berth/berth/api/v1alpha1"
)

// StoreMetadata patches an object's metadata or spec. It returns the object as it is stored, and whether the edit was
// stored. It edits a copy, so that neither the cache nor the caller sees an edit that failed.
func StoreMetadata[T client.Object](ctx context.Context, p *Pass, object T, edit func(T)) (T, bool) {
	return store(p, object, edit, func(edited T, patch client.Patch) error {
		if p.Cached {
			return ErrCached
		}
		return p.Writer.Patch(ctx, edited, patch)
	})
}

// StoreStatus is StoreMetadata for the status. It also works in a cached
// pass, since a patch from a stale object only conflicts.
func StoreStatus[T client.Object](ctx context.Context, p *Pass, object T, edit func(T)) (T, bool) {
	return store(p, object, edit, func(edited T, patch client.Patch) error { return p.Writer.Status().Patch(ctx, edited, patch) })
}

func store[T client.Object](p *Pass, object T, edit func(T), send func(T, client.Patch) error) (T, bool) {
	edited := object.DeepCopyObject().(T)
	if edit(edited); equality.Semantic.DeepEqual(object, edited) {
		return object, true
	}
	switch err := send(edited, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{})); {
	case err == nil:
		return edited, true
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		p.Requeue(WhileWaiting)
	default:
		p.failures = append(p.failures, fmt.Errorf("storing %s %s: %w", reflect.TypeOf(object).Elem().Name(), client.ObjectKeyFromObject(object), err))
	}
	return object, false
}

// RemoveFinalizer lets Kubernetes delete the object, and reports whether that was stored.
func RemoveFinalizer[T client.Object](ctx context.Context, p *Pass, object T) bool {
	_, stored := StoreMetadata(ctx, p, object, func(o T) { controllerutil.RemoveFinalizer(o, CloudFinalizer) })
	return stored
}

// inProgress is stored along with the finalizer, because the first run may
// take minutes and the status would be empty until then.
var inProgress = NotReady(v1alpha1.ReasonWaiting, "the first run on the cloud is under way")

// WithFinalizer is the edit that adds the finalizer and annotations.
func WithFinalizer[T client.Object](annotations map[string]string) func(T) {
	return func(object T) {
		for key, value := range annotations {
			Annotate(object, key, value)
		}
		controllerutil.AddFinalizer(object, CloudFinalizer)
	}
}

// AddFinalizer stores an object's finalizer along with annotations, and reports whether they are stored.
func AddFinalizer[T v1alpha1.Object](ctx context.Context, p *Pass, object T, annotations map[string]string) (T, bool) {
	held, stored := StoreMetadata(ctx, p, object, WithFinalizer[T](annotations))
	if stored && !HasFinalizer(object) {
		held, _ = StoreStatus(ctx, p, held, func(o T) { SetCondition(&o.CommonStatus().Conditions, *inProgress, o) })
	}
	return held, stored
}

// EndTakeOver removes the take-over annotation once it has worked, or it would take the stack back from the next manager.
func EndTakeOver[T client.Object](ctx context.Context, p *Pass, object T, result *Applied) T {
	if TakesOver(object) && result.Overall.Status == metav1.ConditionTrue {
		object, _ = StoreMetadata(ctx, p, object, func(o T) { delete(o.GetAnnotations(), TakeOverAnnotation) })
	}
	return object
}

package reconciler

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/berth/berth/internal/cloud"
)

// Enqueue returns a handler that requeues the requests of these names in the namespace of the object that has changed.
func (r *Base) Enqueue(names func(context.Context, client.Object) []string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		// The Services' Secret may lie outside the watched namespace.
		if r.Namespace != "" && object.GetNamespace() != r.Namespace {
			return nil
		}
		return cloud.Each(names(ctx, object), func(name string) reconcile.Request {
			return reconcile.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}}
		})
	})
}

// IgnoreStatusChanges drops updates of the status alone, or each report would cause another read of the cloud.
var IgnoreStatusChanges = builder.WithPredicates(predicate.Funcs{UpdateFunc: IsEdit})

// IsEdit reports whether an update changed the spec, the annotations or the finalizers, or began a deletion.
func IsEdit(e event.UpdateEvent) bool {
	before, after := e.ObjectOld, e.ObjectNew
	return before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() || IsDeleted(before) != IsDeleted(after) ||
		!maps.Equal(before.GetAnnotations(), after.GetAnnotations()) || !slices.Equal(before.GetFinalizers(), after.GetFinalizers()) ||
		serviceEdited(before, after)
}

// serviceEdited compares the specs of Services, because a Service has no generation.
func serviceEdited(before, after client.Object) bool {
	service, ok := before.(*corev1.Service)
	return ok && !equality.Semantic.DeepEqual(service.Spec, after.(*corev1.Service).Spec)
}

package service

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/berth/berth/internal/controller/reconciler"
)

// SetupWithManager watches Services, Nodes and the Secret with the credentials.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	when := func(concerns func(client.Object) bool) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
			if !concerns(object) {
				return nil
			}
			return []reconcile.Request{Request}
		})
	}
	nodeMoved := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld.(*corev1.Node), e.ObjectNew.(*corev1.Node)
		return takesTraffic(before) != takesTraffic(after) || !maps.Equal(before.Labels, after.Labels) || !slices.Equal(nodeAddresses(before), nodeAddresses(after))
	}}
	return builder.ControllerManagedBy(mgr).Named("service").
		// A write that is refused for one Service fails the pass of all, so failures must not back off far.
		WithOptions(controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 5*time.Second)}).
		Watches(&corev1.Service{}, when(func(o client.Object) bool {
			return r.options.mustCleanUp(o.(*corev1.Service)) || r.options.wantsBalancer(o.(*corev1.Service))
		}), reconciler.IgnoreStatusChanges).
		Watches(&corev1.Node{}, when(func(client.Object) bool { return true }), builder.WithPredicates(nodeMoved)).
		WatchesMetadata(reconciler.SecretMetadata(), when(func(o client.Object) bool {
			return client.ObjectKeyFromObject(o) == r.options.Secret || slices.Contains(o.GetFinalizers(), secretFinalizer)
		})).
		Complete(r)
}

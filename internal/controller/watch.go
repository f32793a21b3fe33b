package controller

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/berth/berth/api/v1alpha1"
)

// edited passes over a change of status alone, so that a report causes no further read of the cloud.
var edited = builder.WithPredicates(predicate.Funcs{UpdateFunc: isEdit})

func isEdit(e event.UpdateEvent) bool {
	before, after := e.ObjectOld, e.ObjectNew
	return before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() || isDeleted(before) != isDeleted(after) ||
		!maps.Equal(before.GetAnnotations(), after.GetAnnotations()) || !slices.Equal(before.GetFinalizers(), after.GetFinalizers()) ||
		serviceEdited(before, after)
}

// serviceEdited stands in for the generation, which a Service lacks.
func serviceEdited(before, after client.Object) bool {
	service, ok := before.(*corev1.Service)
	return ok && !equality.Semantic.DeepEqual(service.Spec, after.(*corev1.Service).Spec)
}

func (r *stackReconciler) watch(mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).Named("stack").WithOptions(controller.Options{MaxConcurrentReconciles: r.Workers}).
		Watches(&v1alpha1.Stack{}, r.enqueue(concernedByStack), edited).
		WatchesMetadata(secretMetadata(), r.enqueue(concernedBySecret))
	for _, kind := range memberKinds {
		b = b.Watches(kind, r.enqueue(func(member client.Object, stacks []v1alpha1.Stack) []string { return []string{stackOf(member, stacks)} }), edited)
	}
	return b.Complete(r)
}

// enqueue asks for the Stacks of an object's namespace that it concerns.
func (r *stackReconciler) enqueue(concerned func(client.Object, []v1alpha1.Stack) []string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		// The Services' Secret may lie outside the watched namespace.
		if r.Namespace != "" && object.GetNamespace() != r.Namespace {
			return nil
		}
		var stacks v1alpha1.StackList
		if err := r.cache.List(ctx, &stacks, client.InNamespace(object.GetNamespace())); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "cannot list Stacks", "namespace", object.GetNamespace())
		}
		var requests []reconcile.Request
		for _, name := range concerned(object, stacks.Items) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}})
		}
		return requests
	})
}

// concernedByStack includes the objects that name no Stack, as whose they are depends on how many there are.
func concernedByStack(stack client.Object, stacks []v1alpha1.Stack) []string {
	return []string{stack.GetName(), stackOf(&v1alpha1.Network{}, stacks)}
}

// concernedBySecret includes every Stack that is not ready, as a server of it may wait for its user data.
func concernedBySecret(secret client.Object, stacks []v1alpha1.Stack) []string {
	var names []string
	for _, finalizer := range secret.GetFinalizers() {
		if name, ok := strings.CutPrefix(finalizer, stackFinalizerPrefix); ok {
			names = append(names, name)
		}
	}
	for _, stack := range stacks {
		if credentialsOf(&stack) == secret.GetName() || !isCurrent(readyOf(&stack), &stack) {
			names = append(names, stack.Name)
		}
	}
	return names
}

func (r *serviceReconciler) watch(mgr manager.Manager) error {
	when := func(concerns func(client.Object) bool) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
			if !concerns(object) {
				return nil
			}
			return []reconcile.Request{servicesRequest}
		})
	}
	nodeMoved := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld.(*corev1.Node), e.ObjectNew.(*corev1.Node)
		return takesTraffic(before) != takesTraffic(after) || !maps.Equal(before.Labels, after.Labels) || !slices.Equal(nodeAddresses(before), nodeAddresses(after))
	}}
	return builder.ControllerManagedBy(mgr).Named("service").
		Watches(&corev1.Service{}, when(func(o client.Object) bool { return isHeld(o) || wantsBalancer(o.(*corev1.Service)) }), edited).
		Watches(&corev1.Node{}, when(func(client.Object) bool { return true }), builder.WithPredicates(nodeMoved)).
		WatchesMetadata(secretMetadata(), when(func(o client.Object) bool {
			return client.ObjectKeyFromObject(o) == r.Services.Secret || slices.Contains(o.GetFinalizers(), servicesFinalizer)
		})).
		Complete(r)
}

package stack

import (
	"context"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/controller/reconciler"
)

// SetupWithManager watches Stacks, their members and Secrets.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).Named("stack").WithOptions(controller.Options{MaxConcurrentReconciles: r.Workers}).
		Watches(&v1alpha1.Stack{}, r.enqueue(affectedByStack), reconciler.IgnoreStatusChanges).
		WatchesMetadata(reconciler.SecretMetadata(), r.enqueue(affectedBySecret))
	for _, kind := range v1alpha1.MemberKinds() {
		b = b.Watches(kind, r.enqueue(func(member client.Object, stacks []v1alpha1.Stack) []string { return []string{stackOf(member, stacks)} }), reconciler.IgnoreStatusChanges)
	}
	return b.Complete(r)
}

// enqueue returns a handler that requeues the Stacks which a change of an object affects.
func (r *Reconciler) enqueue(affected func(client.Object, []v1alpha1.Stack) []string) handler.EventHandler {
	return r.Enqueue(func(ctx context.Context, object client.Object) []string {
		var stacks v1alpha1.StackList
		if err := r.Cache.List(ctx, &stacks, client.InNamespace(object.GetNamespace())); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "cannot list Stacks", "namespace", object.GetNamespace())
		}
		return affected(object, stacks.Items)
	})
}

// affectedByStack includes the request of the objects that name no Stack,
// because their Stack depends on how many the namespace has.
func affectedByStack(stack client.Object, stacks []v1alpha1.Stack) []string {
	return []string{stack.GetName(), stackOf(&v1alpha1.Network{}, stacks)}
}

// affectedBySecret includes every Stack that is not ready, as a server of it may wait for its user data.
func affectedBySecret(secret client.Object, stacks []v1alpha1.Stack) []string {
	var names []string
	for _, finalizer := range secret.GetFinalizers() {
		if name, ok := strings.CutPrefix(finalizer, secretFinalizerPrefix); ok {
			names = append(names, name)
		}
	}
	for _, stack := range stacks {
		if CredentialsOf(&stack) == secret.GetName() || !reconciler.IsCurrent(reconciler.ReadyOf(&stack), &stack) {
			names = append(names, stack.Name)
		}
	}
	return names
}

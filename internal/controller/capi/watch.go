package capi

import (
	"context"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/internal/controller/reconciler"
)

// installPoll is how often the API server is asked whether Cluster API has been installed.
const installPoll = 10 * time.Second

// SetupWithManager starts the controller once Cluster API is installed, because a
// watch on a kind that is not served would stop the manager.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	kinds := []schema.GroupVersionKind{
		clusterv1.GroupVersion.WithKind("Cluster"), clusterv1.GroupVersion.WithKind("Machine"),
		infrav1.GroupVersion.WithKind("BerthCluster"), infrav1.GroupVersion.WithKind("BerthMachine"), infrav1.GroupVersion.WithKind("BerthMachineTemplate"),
	}
	installed := func() bool {
		for _, kind := range kinds {
			if _, err := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version); err != nil {
				if !meta.IsNoMatchError(err) {
					mgr.GetLogger().Info("cannot tell whether Cluster API is installed", "reason", err.Error())
				}
				return false
			}
		}
		return true
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if wait.PollUntilContextCancel(ctx, installPoll, true, func(context.Context) (bool, error) { return installed(), nil }) != nil {
			return nil
		}
		return r.watch(mgr)
	}))
}

// clusterChanges passes edits, and also changes of labels, owners and the
// Cluster's initialization status, which Cluster API signals with.
var clusterChanges = builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld, e.ObjectNew
	if c, ok := before.(*clusterv1.Cluster); ok && !equality.Semantic.DeepEqual(c.Status.Initialization, after.(*clusterv1.Cluster).Status.Initialization) {
		return true
	}
	return reconciler.IsEdit(e) || !maps.Equal(before.GetLabels(), after.GetLabels()) || clusterOf(before) != clusterOf(after)
}})

func (r *Reconciler) watch(mgr manager.Manager) error {
	itself := r.Enqueue(func(_ context.Context, o client.Object) []string { return []string{o.GetName()} })
	itsCluster := r.Enqueue(func(_ context.Context, o client.Object) []string {
		if name := clusterOf(o); name != "" {
			return []string{name}
		}
		return nil
	})
	return builder.ControllerManagedBy(mgr).Named("berthcluster").WithOptions(controller.Options{MaxConcurrentReconciles: r.Workers}).
		Watches(&clusterv1.Cluster{}, itself, clusterChanges).
		Watches(&clusterv1.Machine{}, itsCluster, clusterChanges).
		Watches(&infrav1.BerthCluster{}, itsCluster, clusterChanges).
		Watches(&infrav1.BerthMachine{}, itsCluster, clusterChanges).
		Watches(&infrav1.BerthMachineTemplate{}, itsCluster, clusterChanges).
		WatchesMetadata(reconciler.SecretMetadata(), r.Enqueue(r.clustersUsingSecret)).
		WatchesRawSource(source.Func(r.WatchNodeGroups)).
		Complete(r)
}

// clustersUsingSecret names the clusters whose credentials are, or were, in a Secret.
func (r *Reconciler) clustersUsingSecret(ctx context.Context, secret client.Object) (clusters []string) {
	for _, finalizer := range secret.GetFinalizers() {
		if name, ok := strings.CutSuffix(finalizer, secretFinalizerSuffix); ok {
			clusters = append(clusters, name)
		}
	}
	var infras infrav1.BerthClusterList
	if err := r.Cache.List(ctx, &infras, client.InNamespace(secret.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "cannot list BerthClusters", "namespace", secret.GetNamespace())
	}
	for i := range infras.Items {
		if infra := &infras.Items[i]; credentialsOf(infra) == secret.GetName() && clusterOf(infra) != "" {
			clusters = append(clusters, clusterOf(infra))
		}
	}
	return clusters
}

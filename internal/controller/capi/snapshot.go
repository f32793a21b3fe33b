package capi

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/controller/reconciler"
)

// These are clusterctl's names. They are spelt out because importing its package would add many dependencies.
const (
	moveLabel               = "clusterctl.cluster.x-k8s.io/move"
	blockMoveAnnotation     = "clusterctl.cluster.x-k8s.io/block-move"
	deleteForMoveAnnotation = "clusterctl.cluster.x-k8s.io/delete-for-move"
)

// snapshot is a Cluster and what belongs to it, as they were read. Nothing edits its objects.
type snapshot struct {
	// owner and infra are nil if there is none.
	owner    *clusterv1.Cluster
	infra    *infrav1.BerthCluster
	machines []*machine
}

// machine is a BerthMachine during one pass.
type machine struct {
	*infrav1.BerthMachine
	// owner is nil if no Machine refers to it.
	owner           *clusterv1.Machine
	server, address cloud.Key
	// ready is set when the machine is left out of the run, and says why.
	ready *metav1.Condition
	// mapped is set when the machine takes part in the run.
	mapped *clusterapi.Machine
}

// clusterOf names the Cluster that an object belongs to, or is empty until Cluster API has claimed the object.
func clusterOf(object client.Object) string {
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind == clusterv1.ClusterKind && strings.HasPrefix(owner.APIVersion, clusterv1.GroupVersion.Group+"/") {
			return owner.Name
		}
	}
	return object.GetLabels()[clusterv1.ClusterNameLabel]
}

// berthName returns the name that a reference gives, if it is to that kind of Berth's.
func berthName(ref clusterv1.ContractVersionedObjectReference, kind string) string {
	if ref.APIGroup != infrav1.GroupVersion.Group || ref.Kind != kind {
		return ""
	}
	return ref.Name
}

// readSnapshot reads the Cluster last, so that a pause which began before any of the other reads is seen.
func readSnapshot(ctx context.Context, p *reconciler.Pass) (*snapshot, error) {
	var infras infrav1.BerthClusterList
	var machines infrav1.BerthMachineList
	var owners clusterv1.MachineList
	var clusters clusterv1.ClusterList
	for _, list := range []client.ObjectList{&infras, &machines, &owners, &clusters} {
		options := []client.ListOption{client.InNamespace(p.Request.Namespace)}
		if list == &machines || list == &owners {
			options = append(options, client.MatchingLabels{clusterv1.ClusterNameLabel: p.Request.Name})
		}
		if err := p.Reader.List(ctx, list, options...); err != nil {
			return nil, fmt.Errorf("reading the Cluster's objects: %w", err)
		}
	}
	s := &snapshot{}
	if i := slices.IndexFunc(clusters.Items, func(c clusterv1.Cluster) bool { return c.Name == p.Request.Name }); i >= 0 {
		s.owner = &clusters.Items[i]
	}
	for i := range infras.Items {
		infra := &infras.Items[i]
		if clusterOf(infra) == p.Request.Name && !reconciler.IsFinalized(infra) && (s.owner == nil || berthName(s.owner.Spec.InfrastructureRef, "BerthCluster") == infra.Name) {
			s.infra = infra
		}
	}
	ownerOf := map[string]*clusterv1.Machine{}
	for i := range owners.Items {
		ownerOf[berthName(owners.Items[i].Spec.InfrastructureRef, "BerthMachine")] = &owners.Items[i]
	}
	for i := range machines.Items {
		if m := (&machine{BerthMachine: &machines.Items[i], owner: ownerOf[machines.Items[i].Name]}); !reconciler.IsFinalized(m) {
			m.server, m.address = clusterapi.MachineKeys(m.Name)
			s.machines = append(s.machines, m)
		}
	}
	slices.SortFunc(s.machines, func(a, b *machine) int { return strings.Compare(a.Name, b.Name) })
	return s, nil
}

func isAnnotated(object client.Object, key string) bool {
	_, found := object.GetAnnotations()[key]
	return found
}

// isPaused also counts an object that clusterctl move is deleting, because its cloud resources now belong to the moved copy.
func isPaused(object client.Object) bool {
	return isAnnotated(object, clusterv1.PausedAnnotation) || isAnnotated(object, deleteForMoveAnnotation)
}

func (s *snapshot) paused() bool {
	return s.owner != nil && (cloud.OrZero(s.owner.Spec.Paused) || isPaused(s.owner)) || s.infra != nil && isPaused(s.infra)
}

// external reports whether another tool manages the cluster's infrastructure. Cluster API's
// contract speaks of a label and its code reads an annotation, so either counts.
func (s *snapshot) external() bool {
	_, labelled := s.infra.Labels[clusterv1.ManagedByAnnotation]
	return labelled || isAnnotated(s.infra, clusterv1.ManagedByAnnotation)
}

func (s *snapshot) anyHasFinalizer() bool {
	return slices.ContainsFunc(s.machines, func(m *machine) bool { return reconciler.HasFinalizer(m) })
}

func (s *snapshot) isSteady() bool {
	return (s.infra == nil || s.external() || reconciler.IsSteady(s.infra)) &&
		!slices.ContainsFunc(s.machines, func(m *machine) bool { return !reconciler.IsSteady(m) })
}

func (m *machine) isControlPlane() bool {
	if m.owner == nil {
		return false
	}
	_, labelled := m.owner.Labels[clusterv1.MachineControlPlaneLabel]
	return labelled
}

// canServe reports whether its API server can take over from another's, as far as Kubernetes tells.
func (m *machine) canServe() bool {
	return m.isControlPlane() && !reconciler.IsDeleted(m.owner) && m.owner.Status.NodeRef.IsDefined() && reconciler.IsCurrent(reconciler.ReadyOf(m), m)
}

// isBeingRemoved reports whether its resources are to be removed.
func (m *machine) isBeingRemoved() bool { return reconciler.IsDeleted(m) && !isPaused(m) }

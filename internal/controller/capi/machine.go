package capi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/controller/reconciler"
)

// A BerthMachine keeps these in annotations, because clusterctl move drops the status.
const (
	// subnetAnnotation is the cluster's subnet when the machine was made, so that editing the cluster changes no node's address.
	subnetAnnotation      = "berth.dev/subnet"
	primaryPortAnnotation = "berth.dev/primary-port"
	// endpointAnnotation marks the machine that has the endpoint's address, so that
	// the address does not move to one that has not joined yet.
	endpointAnnotation = "berth.dev/has-endpoint"
)

// describe returns what is known of a machine without its bootstrap data.
func (p *pass) describe(m *machine) (clusterapi.Machine, error) {
	mapped := clusterapi.Machine{Name: m.Name, Spec: clusterapi.WithNodeGroups(&p.infra.Spec, &m.Spec, p.nodeGroups), PrimaryPort: m.Annotations[primaryPortAnnotation]}
	if m.owner != nil {
		mapped.Zone = m.owner.Spec.FailureDomain
	}
	if !reconciler.HasFinalizer(m) || !isAnnotated(m, subnetAnnotation) {
		mapped.Subnet = clusterapi.SubnetIn(&p.infra.Spec, cmp.Or(mapped.Zone, m.Spec.Zone))
	} else if json.Unmarshal([]byte(m.Annotations[subnetAnnotation]), &mapped.Subnet) != nil {
		return mapped, errors.New("the annotation " + subnetAnnotation + " is no reference. Restore it, or remove it to have the cluster's subnet")
	}
	return mapped, nil
}

// readBootstrap returns nil while there is no data.
func (p *pass) readBootstrap(ctx context.Context, m *machine) (*clusterapi.Bootstrap, error) {
	name := cloud.OrZero(m.owner.Spec.Bootstrap.DataSecretName)
	if !reconciler.IsSecretName(name) {
		return nil, nil
	}
	secret, err := p.ReadSecret(ctx, client.ObjectKey{Namespace: m.Namespace, Name: name})
	if secret == nil || len(secret.Data[clusterapi.BootstrapKey]) == 0 {
		p.Requeue(reconciler.WhileWaiting)
		return nil, err
	}
	return clusterapi.NewBootstrap(secret.Data, m.Spec.UserData)
}

// admit stores the finalizer of a machine whose server may be made, or else says what it waits for.
// Once the server has come up, the bootstrap Secret is never read again.
func (p *pass) admit(ctx context.Context, m *machine) error {
	waitFor := func(what string) error {
		m.ready = reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting for %s", what)
		return nil
	}
	switch {
	case m.owner == nil:
		return waitFor("its Machine")
	case !reconciler.HasFinalizer(m) && (reconciler.IsDeleted(p.infra) || reconciler.IsDeleted(m.owner)):
		return waitFor("its deletion")
	case !reconciler.HasFinalizer(m) && !cloud.OrZero(p.owner.Status.Initialization.InfrastructureProvisioned):
		return waitFor("the cluster's infrastructure")
	}
	mapped, err := p.describe(m)
	if err != nil {
		m.ready = reconciler.InvalidCondition([]error{err}, false)
		return nil
	}
	if m.Spec.ProviderID == "" {
		if mapped.Bootstrap, err = p.readBootstrap(ctx, m); err != nil {
			return err
		} else if mapped.Bootstrap != nil {
			mapped.Bootstrap.AddTo(p.validator.Secrets, m.server)
		} else if !reconciler.HasFinalizer(m) {
			return waitFor("the bootstrap data, under the key " + clusterapi.BootstrapKey + " of the Secret that its Machine names")
		}
	}
	subnet, err := json.Marshal(mapped.Subnet)
	if err != nil {
		return err
	}
	var stored bool
	if m.BerthMachine, stored = reconciler.AddFinalizer(ctx, p.Pass, m.BerthMachine, map[string]string{reconciler.StackAnnotation: p.session.Stack, subnetAnnotation: string(subnet)}); !stored {
		return waitFor("its finalizer to be stored")
	}
	m.mapped = &mapped
	return nil
}

func count(flag bool) int {
	if flag {
		return 1
	}
	return 0
}

// endpointHolder picks the control-plane machine that is to have the endpoint's address, and stores the choice.
func (p *pass) endpointHolder(ctx context.Context) *machine {
	candidates := cloud.Where(p.machines, func(m *machine) bool {
		return m.isControlPlane() && !m.isBeingRemoved() && (m.mapped != nil || isAnnotated(m, endpointAnnotation))
	})
	if len(candidates) == 0 {
		return nil
	}
	holder := slices.MinFunc(candidates, func(a, b *machine) int {
		return cmp.Or(
			count(reconciler.IsDeleted(a.owner))-count(reconciler.IsDeleted(b.owner)),
			count(isAnnotated(b, endpointAnnotation))-count(isAnnotated(a, endpointAnnotation)),
			count(b.canServe())-count(a.canServe()),
			count(b.owner.Status.NodeRef.IsDefined())-count(a.owner.Status.NodeRef.IsDefined()),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	if holder.mapped != nil {
		holder.BerthMachine, holder.mapped.HasEndpoint = reconciler.StoreMetadata(ctx, p.Pass, holder.BerthMachine, func(m *infrav1.BerthMachine) {
			reconciler.Annotate(m, endpointAnnotation, "true")
		})
	}
	return holder
}

// record stores the providerID and the primary port, which the next run needs. It returns a condition if another run is needed.
func (p *pass) record(ctx context.Context, m *machine, observed v1alpha1.ServerStatus, up bool) *metav1.Condition {
	port := clusterapi.PrimaryPort(observed)
	moves := m.mapped.WantsAddress() && port != "" && port != m.mapped.PrimaryPort
	var stored bool
	m.BerthMachine, stored = reconciler.StoreMetadata(ctx, p.Pass, m.BerthMachine, func(o *infrav1.BerthMachine) {
		// Until it is up, the engine may replace a server that failed to boot.
		if up && o.Spec.ProviderID == "" {
			o.Spec.ProviderID = clusterapi.ProviderID(&p.infra.Spec, observed)
		}
		if moves {
			reconciler.Annotate(o, primaryPortAnnotation, port)
		}
	})
	switch {
	case !stored:
		return reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting to store what the cloud reports")
	case moves || m.mapped.WantsAddress() && port == "":
		p.Requeue(reconciler.WhileWaiting)
		return reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting to put the public address on the primary port")
	}
	return nil
}

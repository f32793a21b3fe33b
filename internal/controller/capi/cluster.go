// Package capi is the Cluster API infrastructure provider. It reconciles each Cluster's BerthCluster
// and BerthMachines together, as one stack. Package clusterapi maps them onto the manifest types.
package capi

import (
	"cmp"
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/manifest"
)

// secretFinalizerSuffix, after a Cluster's name, is the finalizer on its Secret. The name
// comes first because it may be too long for the part after the slash.
const secretFinalizerSuffix = ".cluster.berth.dev/credentials"

// Reconciler takes a request for each of Cluster API's Clusters.
type Reconciler struct {
	*reconciler.Base
	watchFilter string
	// awaitedGroups holds a nodeGroupSearch for each request whose last pass found no node group.
	awaitedGroups sync.Map
}

// New returns a reconciler of the Clusters whose watch-filter label has that value, or of all if it is empty.
func New(c reconciler.Clients, options reconciler.Options, watchFilter string) *Reconciler {
	forServer := func(forBastion string) func(string) string {
		return func(server string) string {
			if cloud.Key(server) == clusterapi.BastionKey {
				return forBastion
			}
			return "a new Machine"
		}
	}
	r := reconciler.NewBase(c, options, cloud.Wording{
		cloud.TakeOver:         cloud.Words("the annotation " + reconciler.TakeOverAnnotation + "=true on the BerthCluster"),
		cloud.AllowReplacement: forServer("bastion.replacePolicy: Allow"),
		cloud.ForceReplacement: forServer("a higher bastion.generation and bastion.replacePolicy: Allow"),
	})
	r.WrapDriver, r.MetricsPrefix = clusterapi.Guard, "cluster/"
	return &Reconciler{Base: r, watchFilter: watchFilter}
}

// pass is a pass over one Cluster.
type pass struct {
	*reconciler.Pass
	*snapshot
	session   *reconciler.Session
	validator reconciler.Validator
	// nodeGroups has the ID of the Services' security group, once there is one.
	nodeGroups    []string
	awaitedGroups *sync.Map
}

func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	r.awaitedGroups.Delete(request)
	return r.Run(ctx, request, func(ctx context.Context, base *reconciler.Pass) error {
		s, err := readSnapshot(ctx, base)
		p := &pass{Pass: base, snapshot: s, awaitedGroups: &r.awaitedGroups}
		switch {
		case err != nil:
			return err
		case r.watchFilter != "" && (s.owner != nil && s.owner.Labels[clusterv1.WatchLabel] != r.watchFilter || s.owner == nil && s.infra != nil):
			return nil
		case p.Cached && !s.isSteady():
			return reconciler.ErrCached
		case s.paused():
			p.pause(ctx)
			return nil
		case s.owner == nil || s.infra == nil:
			return p.withoutCluster(ctx)
		case s.external() && len(s.machines) == 0:
			return p.removeFinalizers(ctx)
		}
		p.Requeue(reconciler.AtResync)
		return p.reconcile(ctx)
	})
}

func (p *pass) secretFinalizer() string { return p.Request.Name + secretFinalizerSuffix }

func credentialsOf(infra *infrav1.BerthCluster) string {
	return cmp.Or(cloud.OrZero(infra.Spec.CredentialsRef).Name, infra.Name)
}

// pause removes the annotation that blocks clusterctl move. That is safe because a
// cluster has one pass at a time, so no cloud write is in flight.
func (p *pass) pause(ctx context.Context) {
	if p.infra != nil {
		p.infra, _ = reconciler.StoreMetadata(ctx, p.Pass, p.infra, func(c *infrav1.BerthCluster) { delete(c.Annotations, blockMoveAnnotation) })
	}
	p.reportAll(ctx, nil)
}

// withoutCluster handles a missing Cluster or BerthCluster. It changes nothing in
// the cloud, because without them a move looks like a deletion.
func (p *pass) withoutCluster(ctx context.Context) error {
	missing := "the Cluster " + p.Request.Name
	if p.owner != nil {
		missing = "the BerthCluster of " + missing
	}
	held := p.anyHasFinalizer() || p.infra != nil && reconciler.HasFinalizer(p.infra)
	if !held {
		p.reportAll(ctx, reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting for %s", missing))
		return p.ReleaseSecrets(ctx, p.Request.Namespace, p.secretFinalizer(), "")
	}
	p.reportAll(ctx, reconciler.NotReady(v1alpha1.ReasonBlocked, "%s is not there, so the cloud is left as it is; restore it, or remove the finalizers", missing))
	return nil
}

// removeFinalizers removes the BerthCluster's finalizer, and then its Secret's.
func (p *pass) removeFinalizers(ctx context.Context) error {
	_, stored := reconciler.StoreMetadata(ctx, p.Pass, p.infra, func(c *infrav1.BerthCluster) {
		if controllerutil.RemoveFinalizer(c, reconciler.CloudFinalizer) {
			delete(c.Annotations, blockMoveAnnotation)
		}
	})
	if !stored {
		return nil
	}
	p.StopRequeueing()
	return p.ReleaseSecrets(ctx, p.Request.Namespace, p.secretFinalizer(), "")
}

// stackName returns the stored name of the stack. It generates one only if the
// cluster cannot have resources under an earlier name.
func (p *pass) stackName() (string, *metav1.Condition) {
	name := p.infra.Annotations[reconciler.StackAnnotation]
	if i := slices.IndexFunc(p.machines, func(m *machine) bool { return reconciler.HasFinalizer(m) && isAnnotated(m, reconciler.StackAnnotation) }); name == "" && i >= 0 {
		name = p.machines[i].Annotations[reconciler.StackAnnotation]
	}
	if name == "" && (reconciler.HasFinalizer(p.infra) || p.anyHasFinalizer()) {
		return "", reconciler.NotReady(v1alpha1.ReasonBlocked, "the BerthCluster has lost its annotation %s; restore it from the names that berth stacks lists", reconciler.StackAnnotation)
	}
	return cmp.Or(name, clusterapi.NewStackName(p.Request.Name)), nil
}

// managerID returns the stored manager ID. It replaces a lost one only on a take-over: under a new ID the
// stack would seem to be another manager's, and a deletion would leave all of it behind.
func (p *pass) managerID() (string, *metav1.Condition) {
	if p.infra.Annotations[reconciler.ManagerAnnotation] == "" && (reconciler.HasFinalizer(p.infra) || p.anyHasFinalizer()) && !reconciler.TakesOver(p.infra) {
		return "", reconciler.NotReady(v1alpha1.ReasonBlocked, "the BerthCluster has lost its annotation %s; restore it, or set %s=true", reconciler.ManagerAnnotation, reconciler.TakeOverAnnotation)
	}
	return reconciler.ManagerOf(p.infra)
}

// prepare logs in, and stores the finalizers, the stack name and the manager ID, which must exist before the first cloud write.
func (p *pass) prepare(ctx context.Context) (*metav1.Condition, error) {
	name, obstacle := p.stackName()
	id, invalidID := p.managerID()
	if obstacle = cmp.Or(obstacle, invalidID); obstacle != nil {
		return obstacle, nil
	}
	stack := clusterapi.Stack(&p.infra.Spec, name)
	bare := stack.DeepCopy()
	bare.Spec.Defaults = nil
	err := manifest.Validate(cloud.NewObjects(bare))
	if err == nil && !reconciler.HasFinalizer(p.infra) {
		err = clusterapi.Check(&p.infra.Spec)
	}
	if err != nil {
		return reconciler.InvalidCondition(cloud.Unjoin(err), false), nil
	}
	credentials := credentialsOf(p.infra)
	secret, obstacle, err := p.ReadCredentials(ctx, "credentialsRef.name", credentials)
	if secret == nil {
		return obstacle, err
	}
	// Hashing in the names makes a copy of the object, even with its annotations, a
	// different manager. A move keeps the names, and so the manager.
	manager := reconciler.ManagerPrefix + cloud.Hash(reconciler.ManagerLength, id, p.infra.Namespace, p.infra.Name)
	if p.session, obstacle = p.Open(ctx, bare, manager, secret); obstacle == nil {
		obstacle = p.CheckProject(p.session, p.infra, reconciler.CloudFinalizer)
	}
	if obstacle == nil {
		obstacle = p.protectCredentials(ctx, secret)
	}
	if obstacle != nil {
		return obstacle, nil
	}
	// clusterctl looks for block-move before it pauses the Cluster, so it has to be there all along.
	annotations := map[string]string{
		reconciler.StackAnnotation: name, reconciler.ManagerAnnotation: id, reconciler.ProjectAnnotation: p.session.Project(), blockMoveAnnotation: "",
	}
	var stored bool
	if p.external() {
		p.infra, stored = reconciler.StoreMetadata(ctx, p.Pass, p.infra, reconciler.WithFinalizer[*infrav1.BerthCluster](annotations))
	} else {
		p.infra, stored = reconciler.AddFinalizer(ctx, p.Pass, p.infra, annotations)
	}
	if !stored {
		return reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting to store the BerthCluster's finalizer"), nil
	}
	p.validator = reconciler.Validator{Stack: stack, Driver: p.session.Driver, Secrets: map[string]map[string][]byte{}}
	return nil, p.ReleaseSecrets(ctx, p.infra.Namespace, p.secretFinalizer(), credentials)
}

// protectCredentials adds the Secret's finalizer, and a label that makes clusterctl move it. An owner
// reference would do that too, but would also delete the Secret with the cluster.
func (p *pass) protectCredentials(ctx context.Context, secret *corev1.Secret) *metav1.Condition {
	secret, stored := reconciler.StoreMetadata(ctx, p.Pass, secret, func(s *corev1.Secret) { metav1.SetMetaDataLabel(&s.ObjectMeta, moveLabel, s.Labels[moveLabel]) })
	if !stored {
		return reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting to store a label on the Secret %s", secret.Name)
	}
	return p.ProtectSecret(ctx, secret, p.secretFinalizer(), reconciler.IsDeleted(p.infra) || reconciler.IsDeleted(p.owner))
}

// ownObjects returns what the cluster has apart from its machines.
func (p *pass) ownObjects() clusterapi.Objects {
	if p.external() {
		return clusterapi.Objects{}
	}
	return clusterapi.ClusterObjects(&p.infra.Spec)
}

func (p *pass) readBastionSecret(ctx context.Context) error {
	ref := cloud.OrZero(cloud.OrZero(p.infra.Spec.Bastion).UserData).SecretRef
	if ref == nil || !reconciler.IsSecretName(ref.Name) {
		return nil
	}
	secret, err := p.ReadSecret(ctx, client.ObjectKey{Namespace: p.infra.Namespace, Name: ref.Name})
	if secret == nil {
		p.Requeue(reconciler.WhileBlocked)
	} else {
		p.validator.Secrets[ref.Name] = secret.Data
	}
	return err
}

func (p *pass) reconcile(ctx context.Context) error {
	obstacle, err := p.prepare(ctx)
	if err != nil {
		return err
	} else if obstacle != nil {
		p.reportAll(ctx, obstacle)
		return nil
	}
	if err := p.readBastionSecret(ctx); err != nil {
		return err
	}
	if reconciler.IsDeleted(p.infra) && !p.anyHasFinalizer() {
		return p.destroy(ctx)
	}
	if err := p.findNodeGroup(ctx); err != nil {
		p.reportAll(ctx, p.ConditionOf(err))
		return nil
	}
	if err := p.reportCapacities(ctx); err != nil {
		return err
	}
	run, err := p.converge(ctx)
	if err != nil {
		return err
	}
	removing, err := p.removeUnwanted(ctx, run)
	if err != nil {
		return err
	}
	for _, m := range p.machines {
		p.reportMachine(ctx, m, run)
	}
	if !p.external() {
		p.summarize(ctx, run, removing)
	}
	reconciler.EndTakeOver(ctx, p.Pass, p.infra, run.Applied)
	return nil
}

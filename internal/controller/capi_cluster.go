package controller

import (
	"cmp"
	"context"
	"slices"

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
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
)

// clusterFinalizerSuffix follows a Cluster's name, which is too long to go after the slash, on the Secret that it logs in with.
const clusterFinalizerSuffix = ".cluster.berth.dev/credentials"

// clusterReconciler takes a request for each of Cluster API's Clusters.
type clusterReconciler struct{ *reconciler }

func newClusterReconciler(c cluster, options Options) *clusterReconciler {
	means := func(forBastion string) func(cloud.Key) string {
		return func(server cloud.Key) string {
			if server == clusterapi.BastionKey {
				return forBastion
			}
			return "a new Machine"
		}
	}
	r := newReconciler(c, options, engine.Advice{
		TakeOver:     "the annotation " + takeOverAnnotation + "=true on the BerthCluster",
		AllowReplace: means("bastion.replacePolicy: Allow"), Replace: means("a higher bastion.generation and bastion.replacePolicy: Allow"),
	})
	r.decorate, r.metricsPrefix = clusterapi.Guard, "cluster/"
	return &clusterReconciler{r}
}

// clusterPass is a pass over one Cluster.
type clusterPass struct {
	*pass
	*clusterSnapshot
	session *session
	sieve   sieve
}

func (r *clusterReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	return r.run(ctx, request, func(ctx context.Context, base *pass) error {
		s, err := base.readCluster(ctx)
		p := &clusterPass{pass: base, clusterSnapshot: s}
		switch {
		case err != nil:
			return err
		case r.WatchFilter != "" && (s.owner != nil && s.owner.Labels[clusterv1.WatchLabel] != r.WatchFilter || s.owner == nil && s.infra != nil):
			return nil
		case p.cached && !s.atRest():
			return errCached
		case s.paused():
			p.pause(ctx)
			return nil
		case s.owner == nil || s.infra == nil:
			return p.withoutCluster(ctx)
		case s.external() && len(s.machines) == 0:
			return p.letGo(ctx)
		}
		p.again(atResync)
		return p.reconcile(ctx)
	})
}

func (p *clusterPass) secretFinalizer() string { return p.request.Name + clusterFinalizerSuffix }

func clusterCredentialsOf(infra *infrav1.BerthCluster) string {
	return cmp.Or(cloud.OrZero(infra.Spec.CredentialsRef).Name, infra.Name)
}

// pause lets a move go ahead. A cluster has one pass at a time, so no run on the cloud is in flight.
func (p *clusterPass) pause(ctx context.Context) {
	if p.infra != nil {
		p.infra, _ = storeMetadata(ctx, p.pass, p.infra, func(c *infrav1.BerthCluster) { delete(c.Annotations, blockMoveAnnotation) })
	}
	p.reportAll(ctx, nil)
}

// withoutCluster touches nothing in the cloud: only a Cluster can tell a deletion from a move.
func (p *clusterPass) withoutCluster(ctx context.Context) error {
	missing := "the Cluster " + p.request.Name
	if p.owner != nil {
		missing = "the BerthCluster of " + missing
	}
	held := p.anyHeld() || p.infra != nil && isHeld(p.infra)
	if !held {
		p.reportAll(ctx, notReady(v1alpha1.ReasonWaiting, "waiting for %s", missing))
		return p.releaseSecrets(ctx, p.request.Namespace, p.secretFinalizer(), "")
	}
	p.reportAll(ctx, notReady(v1alpha1.ReasonBlocked, "%s is not there, so the cloud is left as it is; restore it, or remove the finalizers", missing))
	return nil
}

// letGo releases the BerthCluster, and then its Secret.
func (p *clusterPass) letGo(ctx context.Context) error {
	_, stored := storeMetadata(ctx, p.pass, p.infra, func(c *infrav1.BerthCluster) {
		if controllerutil.RemoveFinalizer(c, cloudFinalizer) {
			delete(c.Annotations, blockMoveAnnotation)
		}
	})
	if !stored {
		return nil
	}
	p.pace = never
	return p.releaseSecrets(ctx, p.request.Namespace, p.secretFinalizer(), "")
}

// stackName never makes up another name for a cluster that may have resources under the first.
func (p *clusterPass) stackName() (string, *metav1.Condition) {
	name := p.infra.Annotations[stackAnnotation]
	if i := slices.IndexFunc(p.machines, func(m *machine) bool { return isHeld(m) && isAnnotated(m, stackAnnotation) }); name == "" && i >= 0 {
		name = p.machines[i].Annotations[stackAnnotation]
	}
	if name == "" && (isHeld(p.infra) || p.anyHeld()) {
		return "", notReady(v1alpha1.ReasonBlocked, "the BerthCluster has lost its annotation %s; restore it from the names that berth stacks lists", stackAnnotation)
	}
	return cmp.Or(name, clusterapi.NewStackName(p.request.Name)), nil
}

// managerID makes up no other ID unasked: the stack would then be another manager's, and a deletion would leave all of it behind.
func (p *clusterPass) managerID() (string, *metav1.Condition) {
	if p.infra.Annotations[managerAnnotation] == "" && (isHeld(p.infra) || p.anyHeld()) && !takesOver(p.infra) {
		return "", notReady(v1alpha1.ReasonBlocked, "the BerthCluster has lost its annotation %s; restore it, or set %s=true", managerAnnotation, takeOverAnnotation)
	}
	return managerOf(p.infra)
}

// prepare logs in, and stores all that must outlive the first cloud write.
func (p *clusterPass) prepare(ctx context.Context) (*metav1.Condition, error) {
	name, obstacle := p.stackName()
	id, unfit := p.managerID()
	if obstacle = cmp.Or(obstacle, unfit); obstacle != nil {
		return obstacle, nil
	}
	stack := clusterapi.Stack(&p.infra.Spec, name)
	bare := stack.DeepCopy()
	bare.Spec.Defaults = nil
	err := manifest.Validate(cloud.NewObjects(bare))
	if err == nil && !isHeld(p.infra) {
		err = clusterapi.Check(&p.infra.Spec)
	}
	if err != nil {
		return refusal(cloud.Unjoin(err), false), nil
	}
	credentials := clusterCredentialsOf(p.infra)
	secret, obstacle, err := p.readCredentials(ctx, "credentialsRef.name", credentials)
	if secret == nil {
		return obstacle, err
	}
	// A copy of the object, annotations and all, is another manager. A move keeps the names.
	manager := managerPrefix + cloud.Hash(managerLength, id, p.infra.Namespace, p.infra.Name)
	if p.session, obstacle = p.open(ctx, bare, manager, secret); obstacle == nil {
		obstacle = p.holdCredentials(ctx, secret)
	}
	if obstacle != nil {
		return obstacle, nil
	}
	// clusterctl looks for block-move before it pauses the Cluster, so it has to be there all along.
	annotations := map[string]string{stackAnnotation: name, managerAnnotation: id, blockMoveAnnotation: ""}
	var stored bool
	if p.external() {
		p.infra, stored = storeMetadata(ctx, p.pass, p.infra, holding[*infrav1.BerthCluster](annotations))
	} else {
		p.infra, stored = hold(ctx, p.pass, p.infra, annotations)
	}
	if !stored {
		return notReady(v1alpha1.ReasonWaiting, "waiting to store the BerthCluster's finalizer"), nil
	}
	p.sieve = sieve{stack: stack, driver: p.session.driver, secrets: map[string]map[string][]byte{}}
	return nil, p.releaseSecrets(ctx, p.infra.Namespace, p.secretFinalizer(), credentials)
}

// holdCredentials has the Secret moved by a label. An owner reference would also have it deleted with the cluster.
func (p *clusterPass) holdCredentials(ctx context.Context, secret *corev1.Secret) *metav1.Condition {
	secret, stored := storeMetadata(ctx, p.pass, secret, func(s *corev1.Secret) { metav1.SetMetaDataLabel(&s.ObjectMeta, moveLabel, s.Labels[moveLabel]) })
	if !stored {
		return notReady(v1alpha1.ReasonWaiting, "waiting to store a label on the Secret %s", secret.Name)
	}
	return p.holdSecret(ctx, secret, p.secretFinalizer(), isDeleted(p.infra) || isDeleted(p.owner))
}

// ownObjects returns what the cluster has apart from its machines.
func (p *clusterPass) ownObjects() clusterapi.Objects {
	if p.external() {
		return clusterapi.Objects{}
	}
	return clusterapi.ClusterObjects(&p.infra.Spec)
}

func (p *clusterPass) readBastionSecret(ctx context.Context) error {
	ref := cloud.OrZero(cloud.OrZero(p.infra.Spec.Bastion).UserData).SecretRef
	if ref == nil || !isSecretName(ref.Name) {
		return nil
	}
	secret, err := p.readSecret(ctx, client.ObjectKey{Namespace: p.infra.Namespace, Name: ref.Name})
	if secret == nil {
		p.again(whileBlocked)
	} else {
		p.sieve.secrets[ref.Name] = secret.Data
	}
	return err
}

func (p *clusterPass) reconcile(ctx context.Context) error {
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
	if isDeleted(p.infra) && !p.anyHeld() {
		return p.destroy(ctx)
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
	// Left in place, it would take the stack back from the next manager.
	if takesOver(p.infra) && run.overall.Status == metav1.ConditionTrue {
		storeMetadata(ctx, p.pass, p.infra, func(c *infrav1.BerthCluster) { delete(c.Annotations, takeOverAnnotation) })
	}
	return nil
}

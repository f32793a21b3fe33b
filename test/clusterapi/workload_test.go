//go:build e2e

package clusterapi

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	clusterctl "sigs.k8s.io/cluster-api/cmd/clusterctl/client"
	"sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/internal/sandbox/wire"
)

const joinToken = "abcdef.0123456789abcdef"

// recorder keeps the calls that are meant to change a cloud.
type recorder struct {
	http.Handler
	mu    sync.Mutex
	calls []wire.Call
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	if call := wire.Describe(request, body); call.Write {
		r.mu.Lock()
		r.calls = append(r.calls, call)
		r.mu.Unlock()
	}
	r.Handler.ServeHTTP(w, request)
}

func (r *recorder) Writes() []wire.Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

// workload is a Cluster in a namespace of the same name, made from a shipped template.
type workload struct {
	*testing.T
	on       *management
	name     string
	patience time.Duration

	cluster               clusterv1.Cluster
	infra                 infrav1.BerthCluster
	controlPlane, workers infrav1.BerthMachineTemplate
}

func (w *workload) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workload) meta(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.name, Name: w.name + suffix, Labels: map[string]string{clusterv1.ClusterNameLabel: w.name}}
}

func (w *workload) create(objects ...client.Object) {
	w.Helper()
	for _, object := range objects {
		w.must(w.on.Create(w.Context(), object))
	}
}

// generating keeps clusterctl's variables, which are global, to one caller.
var generating sync.Mutex

// generate is clusterctl generate cluster.
func (w *workload) generate(flavor string) []unstructured.Unstructured {
	generating.Lock()
	defer generating.Unlock()
	template, err := tool.GetClusterTemplate(w.Context(), clusterctl.GetClusterTemplateOptions{
		Kubeconfig:               clusterctl.Kubeconfig{Path: source.kubeconfig},
		ProviderRepositorySource: &clusterctl.ProviderRepositorySourceOptions{InfrastructureProvider: provider, Flavor: flavor},
		TargetNamespace:          w.name, ClusterName: w.name, KubernetesVersion: "v1.34.3",
		ControlPlaneMachineCount: new(int64(1)), WorkerMachineCount: new(int64(2)),
	})
	w.must(err)
	return template.Objs()
}

func newNamespace(t *testing.T) *workload {
	w := &workload{T: t, on: source, name: fmt.Sprintf("capi%08x", rand.Uint32()), patience: 5 * time.Minute}
	w.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.name}})
	return w
}

// newWorkload has the API server check every object of the template, and keeps those that need no kubeadm provider.
func newWorkload(t *testing.T, flavor string) *workload {
	w := newNamespace(t)
	kept := map[string]client.Object{
		"Cluster": &w.cluster, "BerthCluster": &w.infra, "BerthMachineTemplate-control-plane": &w.controlPlane, "BerthMachineTemplate-workers": &w.workers,
	}
	for _, object := range w.generate(flavor) {
		w.must(w.on.Create(w.Context(), object.DeepCopy(), client.DryRunAll))
		if into := kept[object.GetKind()+strings.TrimPrefix(object.GetName(), w.name)]; into != nil {
			w.must(scheme.Convert(&object, into, nil))
		}
	}
	w.cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{}
	return w
}

func (w *workload) machineSpec(kind, name string) clusterv1.MachineSpec {
	return clusterv1.MachineSpec{
		ClusterName: w.name, Bootstrap: clusterv1.Bootstrap{DataSecretName: new(w.name + "-bootstrap")},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: kind, Name: name},
	}
}

// start creates one control-plane Machine and a MachineSet of two. No server boots, so the source stands in for the workload's API server.
func (w *workload) start(credentials map[string][]byte) {
	bootstrap := &corev1.Secret{ObjectMeta: w.meta("-bootstrap"), Data: map[string][]byte{"value": []byte("#cloud-config\n# " + joinToken)}}
	bootstrap.Labels[clusterctlv1.ClusterctlMoveLabel] = ""
	access := kubeconfig.GenerateSecret(&w.cluster, kubeconfig.FromEnvTestConfig(source.env.Config, &w.cluster))
	access.OwnerReferences = nil

	first := &clusterv1.Machine{ObjectMeta: w.meta("-first"), Spec: w.machineSpec("BerthMachine", w.name+"-first")}
	first.Labels[clusterv1.MachineControlPlaneLabel] = ""
	labels := map[string]string{clusterv1.ClusterNameLabel: w.name, "pool": "workers"}
	w.create(access, bootstrap, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: w.name, Name: w.name + "-cloud"}, Data: credentials},
		&w.infra, &w.cluster, &w.workers, &infrav1.BerthMachine{ObjectMeta: metav1.ObjectMeta{Namespace: w.name, Name: first.Name}, Spec: w.controlPlane.Spec.Template.Spec}, first,
		&clusterv1.MachineSet{ObjectMeta: w.meta("-workers"), Spec: clusterv1.MachineSetSpec{
			ClusterName: w.name, Replicas: new(int32(2)), Selector: metav1.LabelSelector{MatchLabels: labels},
			Template: clusterv1.MachineTemplateSpec{ObjectMeta: clusterv1.ObjectMeta{Labels: labels}, Spec: w.machineSpec("BerthMachineTemplate", w.workers.Name)},
		}})
}

func (w *workload) scale(workers int) {
	w.must(w.on.Patch(w.Context(), &clusterv1.MachineSet{ObjectMeta: w.meta("-workers")}, mergePatch(`{"spec": {"replicas": %d}}`, workers)))
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, format, args...))
}

// objects is what a management cluster has of the workload.
type objects struct {
	clusters clusterv1.ClusterList
	machines clusterv1.MachineList
	infras   infrav1.BerthClusterList
	servers  infrav1.BerthMachineList
}

func (w *workload) read(from *management) (o objects) {
	for _, list := range []client.ObjectList{&o.clusters, &o.machines, &o.infras, &o.servers} {
		w.must(from.List(w.Context(), list, client.InNamespace(w.name)))
	}
	return o
}

func (o objects) count() int {
	return len(o.clusters.Items) + len(o.machines.Items) + len(o.infras.Items) + len(o.servers.Items)
}

func (w *workload) eventually(what string, holds func(objects) bool) objects {
	w.Helper()
	started := time.Now()
	for ; time.Since(started) < w.patience; time.Sleep(time.Second) {
		if o := w.read(w.on); holds(o) {
			w.Logf("%s after %s", what, time.Since(started).Round(time.Second))
			return o
		}
	}
	o := w.read(w.on)
	for _, c := range o.clusters.Items {
		w.Log(c.Name, c.Status.Conditions)
	}
	for _, m := range o.machines.Items {
		w.Log(m.Name, m.Status.Phase, m.Status.Conditions)
	}
	for _, c := range o.infras.Items {
		w.Log(c.Name, c.Status.Conditions)
	}
	for _, m := range o.servers.Items {
		w.Log(m.Name, m.Status.Conditions)
	}
	w.Fatalf("waited in vain until %s", what)
	return o
}

// await waits, by Cluster API's own account, for provisioned infrastructure. It registers the Nodes that a kubelet would.
func (w *workload) await(machines int) objects {
	w.Helper()
	return w.eventually(fmt.Sprint(machines, " machines run"), func(o objects) bool {
		running := 0
		for _, m := range o.machines.Items {
			if m.Spec.ProviderID != "" && m.DeletionTimestamp == nil && !m.Status.NodeRef.IsDefined() {
				node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.Name}, Spec: corev1.NodeSpec{ProviderID: m.Spec.ProviderID}}
				w.must(client.IgnoreAlreadyExists(source.Create(w.Context(), node)))
			}
			if m.Status.Phase == string(clusterv1.MachinePhaseRunning) && meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineInfrastructureReadyCondition) {
				running++
			}
		}
		conditions := o.clusters.Items[0].Status.Conditions
		return running == machines && len(o.machines.Items) == machines && len(o.servers.Items) == machines &&
			meta.IsStatusConditionTrue(conditions, clusterv1.ClusterInfrastructureReadyCondition) &&
			meta.IsStatusConditionTrue(conditions, clusterv1.ClusterControlPlaneInitializedCondition)
	})
}

// move is clusterctl move.
func (w *workload) move() {
	w.must(tool.Move(w.Context(), clusterctl.MoveOptions{
		FromKubeconfig: clusterctl.Kubeconfig{Path: source.kubeconfig}, ToKubeconfig: clusterctl.Kubeconfig{Path: target.kubeconfig}, Namespace: w.name,
	}))
	w.on = target
}

// remove deletes the credentials, and then the Cluster.
func (w *workload) remove() {
	credentials := &corev1.Secret{ObjectMeta: w.meta("-cloud")}
	w.must(w.on.Delete(w.Context(), credentials))
	w.must(w.on.Delete(w.Context(), &clusterv1.Cluster{ObjectMeta: w.meta("")}))
	w.eventually("all has gone", func(o objects) bool {
		err := w.on.Get(w.Context(), client.ObjectKeyFromObject(credentials), credentials)
		w.must(client.IgnoreNotFound(err))
		return o.count() == 0 && err != nil
	})
}

package controller

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/controller/service"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func (k *testCluster) wantNoCloudWriteIn(steps func()) {
	k.Helper()
	before := len(k.writes())
	if steps(); len(k.writes()) > before {
		k.Fatalf("the cloud was written to: %s %s", k.writes()[before].Name, k.writes()[before].Body)
	}
}

func isPausedByStatus(object v1alpha1.Object) bool {
	return meta.IsStatusConditionTrue(object.CommonStatus().Conditions, clusterv1.PausedCondition)
}

// arrive creates a copy of an object as a move or a restore does: with its metadata, and no status.
func (k *testCluster) arrive(object client.Object) {
	switch object := object.DeepCopyObject().(type) {
	case *clusterv1.Cluster:
		object.Status = clusterv1.ClusterStatus{}
		k.create(object)
	case *infrav1.BerthCluster:
		object.Status = infrav1.BerthClusterStatus{}
		k.create(object)
	case *infrav1.BerthMachine:
		object.Status = infrav1.BerthMachineStatus{}
		k.create(object)
	case client.Object:
		k.create(object)
	}
}

// movable returns a cluster's objects, owners first, and none of the bootstrap Secrets.
func (w workload) movable(machines ...string) []client.Object {
	objects := []client.Object{get(w.testCluster, w.secret(w.name)), get(w.testCluster, w.cluster()), w.get()}
	for _, name := range machines {
		objects = append(objects, get(w.testCluster, &clusterv1.Machine{ObjectMeta: w.meta(name)}), w.machine(name))
	}
	return objects
}

func TestAMoveWritesNothingToTheCloudWhereverTheControllersLook(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		source := k.newWorkload(namespace, "kube", onNodes+balanced+", bastion: {"+tiny+"}", cloudsSecret("", o))
		source.add("cp", tiny+", publicIP: {}", controlPlane)
		source.add("worker", tiny)
		source.converge()
		if _, moves := get(k, source.secret("kube")).Labels[moveLabel]; !moves || !metav1.HasAnnotation(source.get().ObjectMeta, blockMoveAnnotation) {
			k.Fatal("the Secret would stay behind, or the move would not wait for the run in flight")
		}
		target := newCluster(k.T, o.Cloud, "two").serveCluster(namespace, "kube")
		target.start = k.start
		k.wantNoCloudWriteIn(func() {
			source.pause(true)
			if k.settle(); metav1.HasAnnotation(source.get().ObjectMeta, blockMoveAnnotation) || !isPausedByStatus(source.get()) || !isPausedByStatus(source.machine("cp")) {
				k.Fatalf("the pause was not confirmed: %+v", source.get())
			}
			objects := source.movable("cp", "worker")
			for _, object := range objects {
				target.arrive(object)
				target.settle()
			}
			for _, object := range slices.Backward(objects) {
				edit(k, object, func(o client.Object) { o.SetAnnotations(map[string]string{deleteForMoveAnnotation: ""}) })
				k.settle()
				k.delete(object)
				k.settle()
				k.must(client.IgnoreNotFound(k.user.Patch(k.Context(), object, client.RawPatch("application/merge-patch+json", []byte(`{"metadata":{"finalizers":[]}}`)))))
				k.settle()
			}
		})
		target.pause(false)
		if target.converge(); len(target.writes()) > 0 || isPausedByStatus(target.get()) || !*target.get().Status.Initialization.Provisioned {
			k.Errorf("the target wrote %v, and reports %+v", target.writes(), target.get().Status)
		}
		target.tearDown()
	})
}

func TestAMachineThatIsMissingPausedOrInvalidKeepsAllThatItHas(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes+balanced, cloudsSecret("", o))
		missing, paused, invalid := w.add("missing", tiny+", publicIP: {}", controlPlane), w.add("paused", tiny+", publicIP: {}", controlPlane), w.add("invalid", tiny+", publicIP: {}", controlPlane)
		w.converge()
		backup := w.machine("missing")
		k.wantNoCloudWriteIn(func() {
			edit(k, missing, func(m *infrav1.BerthMachine) { m.Finalizers = nil })
			edit(k, paused, func(m *infrav1.BerthMachine) { reconciler.Annotate(m, clusterv1.PausedAnnotation, "") })
			edit(k, invalid, func(m *infrav1.BerthMachine) { m.Spec.Flavor = nil })
			k.delete(missing, paused)
			k.settle()
		})
		k.wantCondition(reconciler.ReadyOf(get(k, invalid)), v1alpha1.ReasonInvalid, "flavor")
		k.wantCondition(reconciler.ReadyOf(w.get()), v1alpha1.ReasonConverged, "server/missing-")
		w.add("new", tiny, controlPlane)
		k.settle()
		k.wantCount("member", 4)
		k.wantQuiet()

		k.arrive(backup)
		edit(k, paused, func(m *infrav1.BerthMachine) { delete(m.Annotations, clusterv1.PausedAnnotation) })
		k.delete(invalid)
		w.converge()
		w.wantMembers("missing", "new")
		k.wantCount("floatingip", 2)
		w.tearDown()
	})
}

func TestWithoutItsClusterNothingIsDeleted(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
		m := w.add("worker", tiny)
		w.converge()
		owner := get(k, w.cluster())
		k.wantNoCloudWriteIn(func() {
			k.delete(w.cluster())
			w.deleteAll()
			k.settle()
		})
		k.wantCondition(reconciler.ReadyOf(get(k, m)), v1alpha1.ReasonBlocked, "the Cluster kube is not there")
		k.arrive(owner)
		w.tearDown()
	})
}

func TestClustersOfOneNameAndCopiesTakeNothingOfEachOther(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		first := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
		first.add("worker", tiny)
		first.converge()
		before := first.keys()
		elsewhere := newCluster(k.T, o.Cloud, "two")
		for _, other := range []workload{k.newWorkload("other", "kube", onNodes, cloudsSecret("", o)), elsewhere.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))} {
			other.add("worker", tiny)
			other.converge()
			k.wantCount("server", 2)
			other.deleteAll()
			other.settle()
		}
		k.wantNoCloudWriteIn(func() {
			copied := k.serveCluster("copy", "kube")
			for _, object := range first.movable("worker") {
				object.SetNamespace("copy")
				k.arrive(object)
			}
			k.runFor(time.Minute)
			k.wantCondition(reconciler.ReadyOf(copied.get()), v1alpha1.ReasonBlocked, takeOverAnnotation+"=true on the BerthCluster")
			copied.deleteAll()
			first.converge()
		})
		if difference := rig.Difference(before, first.keys()); difference != "" || first.machine("worker").Status.ID != k.ids("server")[0] {
			k.Errorf("the first cluster has changed:\n%s", difference)
		}
		first.tearDown()
	})
}

func TestALostAnnotationStartsNoSecondStack(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
		w.add("worker", tiny)
		w.converge()
		before := k.cloud.State()
		edit(k, w.infra(), func(c *infrav1.BerthCluster) { c.Annotations = nil })
		k.wantNoCloudWriteIn(func() { k.runFor(time.Minute) })
		k.wantCondition(reconciler.ReadyOf(w.get()), v1alpha1.ReasonBlocked, takeOverAnnotation)
		edit(k, w.infra(), func(c *infrav1.BerthCluster) { reconciler.Annotate(c, takeOverAnnotation, "true") })
		if w.converge(); len(k.cloud.State().Without(before)) > 0 || reconciler.TakesOver(w.get()) {
			k.Errorf("taking it back made %v, and left %v", k.cloud.State().Without(before), w.get().Annotations)
		}
		w.tearDown()
	})
}

func TestAnExternallyManagedClusterGetsOnlyItsMachines(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", strings.Replace(onNodes, "subnet: {ref: nodes/main}", "subnet: {name: base-lan-main}", 1)+balanced, cloudsSecret("", o))
		o.Apply(rig.Manifest("base", rig.LAN))
		k.start = k.cloud.State()
		edit(k, w.infra(), func(c *infrav1.BerthCluster) { reconciler.Annotate(c, clusterv1.ManagedByAnnotation, "terraform") })
		untouched := w.get()
		if k.settle(); len(k.calls()) > 0 || w.get().ResourceVersion != untouched.ResourceVersion {
			k.Fatalf("it was reconciled: %+v", w.get())
		}
		edit(k, w.cluster(), func(c *clusterv1.Cluster) { c.Status.Initialization.InfrastructureProvisioned = new(true) })
		m := w.add("cp", tiny, controlPlane)
		k.settle()
		k.wantCondition(reconciler.ReadyOf(get(k, m)), v1alpha1.ReasonConverged, "")
		if len(w.keys()) != 2 || reconciler.ReadyOf(w.get()) != nil {
			k.Errorf("the cloud has %v, and the status is %+v", w.keys(), w.get().Status)
		}
		w.tearDown()
	})
}

func TestWhatIsDroppedFromTheSpecGoes(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes+`, controlPlaneEndpoint: {host: api.example.com}, securityGroups: [{name: ssh}],
			bastion: {`+tiny+`, ports: [{name: main, securityGroups: [{ref: ssh}], publicIP: {}}]}`, cloudsSecret("", o))
		m := w.add("worker", tiny+", publicIP: {}")
		w.converge()
		if c := w.get(); len(c.Status.BastionAddresses) != 2 || c.Status.IDs["network/nodes/subnet/main"] == "" || c.Spec.ControlPlaneEndpoint.String() != "api.example.com:6443" {
			k.Errorf("it has %v and %+v", c.Spec.ControlPlaneEndpoint, c.Status)
		}
		edit(k, w.infra(), func(c *infrav1.BerthCluster) { c.Spec.Bastion, c.Spec.SecurityGroups = nil, nil })
		edit(k, m, func(m *infrav1.BerthMachine) { m.Spec.PublicIP = nil })
		w.converge()
		k.wantCount("server", 1)
		k.wantCount("floatingip", 0)
		k.wantCount("security_group", 0)
	})
}

func TestAClusterThatIsNotValidWritesNothingAndCanBeDeleted(t *testing.T) {
	for spec, text := range map[string]string{
		"subnet: {ref: nodes/main}": `networks has no subnet "nodes/main"`,
		"subnet: {}":                "it needs one of",
		"subnet: {name: any}, networks: [{name: nodes, stack: other}]": "network/nodes stack",
	} {
		onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
			w := k.newWorkload(namespace, "kube", "openstack: {cloud: lab}, "+spec, cloudsSecret("", o))
			k.wantNoCloudWriteIn(k.settle)
			k.wantCondition(reconciler.ReadyOf(w.get()), v1alpha1.ReasonInvalid, text)
			w.tearDown()
		})
	}
}

func TestAWatchFilterLeavesOtherClustersAlone(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		k.options.WatchFilter = "blue"
		k.restart()
		w := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
		k.wantQuiet()
		edit(k, w.cluster(), func(c *clusterv1.Cluster) { c.Labels[clusterv1.WatchLabel] = "blue" })
		w.converge()
	})
}

// What a cluster made for its Services outlives it, and would keep its network from being deleted.
func TestCase10TeardownFirstRemovesTheServicesBalancersAndNamesForeignBlockers(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes+balanced, cloudsSecret("", o))
		w.converge()
		status := w.get().Status
		inside := newCluster(k.T, o.Cloud, "workload")
		inside.create(cloudsSecret("shop", o), web())
		inside.serve(service.Options{Cloud: "lab", Stack: status.ServiceStack, NodeGroup: "node-ports", Subnets: []string{status.IDs["network/nodes/subnet/main"]}})
		inside.settle()
		w.add("worker", tiny+", ports: [{name: main, securityGroups: [{name: node-ports}]}]")
		w.converge()
		k.wantCount("loadbalancer", 2)
		stranger := o.Client("lab")
		port := stranger.Create("ports", `{"port": {"network_id": %q, "name": "octavia-lb-of-another-tool"}}`, status.IDs["network/nodes"])
		group := k.cloud.State().Marked(nodeGroupKey).Kind("security_group")[0].ID

		w.deleteAll()
		k.runFor(10 * time.Minute)
		k.wantCondition(reconciler.ReadyOf(w.get()), v1alpha1.ReasonBlocked, port)
		k.wantCount("loadbalancer", 0)
		k.wantCount("security_group", 0)
		if !slices.Contains(k.ids("port"), port) || strings.Contains(fmt.Sprint(k.writes()), port) {
			k.Error("the stranger's port was written to")
		}
		deletes := slices.DeleteFunc(k.writes(), func(c wire.Call) bool { return c.Method != "DELETE" })
		at := func(id string) int {
			return slices.IndexFunc(deletes, func(c wire.Call) bool { return strings.HasSuffix(c.Path, id) })
		}
		if at(group) < 0 || at(group) > at(status.IDs[string(clusterapi.BalancerKey)]) {
			k.Error("the cluster's own balancer went first")
		}
		stranger.Do("DELETE", "ports/"+port, "")
		w.tearDown()
	})
}

func TestTeardownDestroysNoStackThatIsNotOfServices(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		o.Apply(rig.Manifest("base", rig.LAN))
		k.start = k.cloud.State()
		w := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
		w.converge()
		edit(k, w.infra(), func(c *infrav1.BerthCluster) { reconciler.Annotate(c, serviceStackAnnotation, "base") })
		k.delete(w.infra(), &corev1.Secret{ObjectMeta: w.meta("kube")})
		k.runFor(5 * time.Minute)
		k.wantCondition(reconciler.ReadyOf(w.get()), v1alpha1.ReasonBlocked, "network/lan, which was not made for a Service")
		edit(k, w.infra(), func(c *infrav1.BerthCluster) { delete(c.Annotations, serviceStackAnnotation) })
		w.tearDown()
	})
}

// With a new ID it would take its own stack for another manager's, and let deleted objects go.
func TestALostManagerAnnotationLeaksNothing(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
		w.add("worker", tiny)
		w.converge()
		edit(k, w.infra(), func(c *infrav1.BerthCluster) { c.Annotations = nil })
		w.deleteAll()
		if k.runFor(5 * time.Minute); len(k.infrastructure()) != 2 {
			k.Fatalf("the objects were let go, and the cloud has %v", w.keys())
		}
		edit(k, w.infra(), func(c *infrav1.BerthCluster) { reconciler.Annotate(c, takeOverAnnotation, "true") })
		w.tearDown()
	})
}

func TestARetainThatIsAddedLateEndsADeletionThatPolicyForbids(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		o.Sandbox.Configure(func(options *sandbox.Options) { options.ForbidFloatingIPRelease = true })
		w := k.newWorkload(namespace, "kube", onNodes+balanced, cloudsSecret("", o))
		m := w.add("cp", tiny+", publicIP: {}", controlPlane)
		w.add("worker", tiny)
		w.converge()
		w.deleteAll()
		k.runFor(5 * time.Minute)
		k.wantCondition(reconciler.ReadyOf(get(k, m)), v1alpha1.ReasonBlocked, "retain")
		k.wantCount("server", 0)
		edit(k, m, func(m *infrav1.BerthMachine) { m.Spec.PublicIP.Retain = new(true) })
		k.runFor(10 * time.Minute)
		k.wantCondition(reconciler.ReadyOf(w.get()), v1alpha1.ReasonBlocked, "retain")
		edit(k, w.infra(), func(c *infrav1.BerthCluster) { c.Spec.APIServer.LoadBalancer.PublicIP.Retain = new(true) })
		if k.settle(); len(k.infrastructure()) > 0 || len(k.ids("floatingip")) != 2 || len(k.ids("network")) > 0 {
			k.Errorf("%d objects are left, and the cloud has %v", len(k.infrastructure()), w.keys())
		}
	})
}

func TestWhatAMachineStillRefersToOutlivesItsPlaceInTheSpec(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes+balanced+", securityGroups: [{name: old}]", cloudsSecret("", o))
		old := w.add("old", tiny+", publicIP: {}, ports: [{name: main, securityGroups: [{ref: old}]}]", controlPlane)
		w.converge()
		edit(k, w.infra(), func(c *infrav1.BerthCluster) { c.Spec.SecurityGroups[0].Name = "new" })
		w.add("new", tiny+", ports: [{name: main, securityGroups: [{ref: new}]}]", controlPlane)
		k.runFor(5 * time.Minute)
		k.wantCondition(reconciler.ReadyOf(w.get()), v1alpha1.ReasonBlocked, "securitygroup/old")
		w.wantMembers("old", "new")
		k.delete(old)
		w.converge()
		if left := k.cloud.State().Marked("securitygroup/old"); len(left) > 0 {
			k.Errorf("the cloud still has %v", left)
		}
		w.tearDown()
	})
}

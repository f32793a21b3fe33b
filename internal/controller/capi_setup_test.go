package controller

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/controller/reconciler"
	awssandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/test/rig"
)

// Pieces of a BerthCluster's spec, and of a BerthMachine's.
const (
	onNodes = `openstack: {cloud: lab}, subnet: {ref: nodes/main},
		networks: [{name: nodes, subnets: [{name: main, cidr: 10.6.0.0/24}]}, {name: storage, subnets: [{name: main, cidr: 10.5.0.0/24}]},
			{name: backup, subnets: [{name: main, cidr: 10.4.0.0/24}]}],
		routers: [{name: edge, gateway: {network: {name: public}}, subnets: [{ref: nodes/main}, {ref: backup/main}]}]`
	balanced = ", apiServer: {loadBalancer: {subnets: [{ref: nodes/main}], publicIP: {}}}"
	tiny     = "image: {name: cirros}, flavor: {name: m1.tiny}"

	onVPC = `aws: {region: eu-west-1}, subnet: {ref: vpc/a},
		failureDomains: [{name: eu-west-1a, controlPlane: true}, {name: eu-west-1b, subnet: {ref: vpc/b}}],
		networks: [{name: vpc, aws: {cidrs: [10.0.0.0/16]}, subnets: [{name: a, cidr: 10.0.0.0/24, zone: eu-west-1a}, {name: b, cidr: 10.0.1.0/24, zone: eu-west-1b}]}],
		routers: [{name: edge, gateway: {}, subnets: [{ref: vpc/a}, {ref: vpc/b}]}]`
	micro = "image: {id: " + awssandbox.ImageID + "}, flavor: {name: t3.micro}"

	joinToken = "abcdef.0123456789abcdef"
)

func onAWS(t *testing.T, test func(*testCluster, *corev1.Secret)) {
	synctest.Test(t, func(t *testing.T) {
		test(newCluster(t, rig.NewAWS(t, awssandbox.Options{}).Cloud, "one"), &corev1.Secret{Data: map[string][]byte{
			keyAccessKeyID: []byte(awssandbox.AccessKeyID), keySecretAccessKey: []byte(awssandbox.SecretAccessKey),
		}})
	})
}

// workload is a Cluster, with a BerthCluster and a Secret of the same name.
type workload struct {
	*testCluster
	namespace, name string
}

func (w workload) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: w.name}}
}

func infrastructureRef(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: kind, Name: name}
}

func (k *testCluster) decode(flow string, into any) {
	k.Helper()
	k.must(yaml.UnmarshalStrict([]byte("{"+strings.Join(strings.Fields(flow), " ")+"}"), into))
}

func (k *testCluster) serveCluster(namespace, name string) workload {
	k.clusters = append(k.clusters, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}})
	return workload{k, namespace, name}
}

func (k *testCluster) newWorkload(namespace, name, spec string, credentials *corev1.Secret) workload {
	k.Helper()
	w := k.serveCluster(namespace, name)
	cluster, infra := w.cluster(), w.infra()
	cluster.Spec.InfrastructureRef = infrastructureRef("BerthCluster", name)
	k.decode(spec, &infra.Spec)
	k.create(cluster, infra, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: credentials.Data})
	return w
}

func (w workload) cluster() *clusterv1.Cluster { return &clusterv1.Cluster{ObjectMeta: w.meta(w.name)} }

func (w workload) infra() *infrav1.BerthCluster {
	return &infrav1.BerthCluster{ObjectMeta: w.meta(w.name)}
}

func (w workload) get() *infrav1.BerthCluster { return get(w.testCluster, w.infra()) }

func (w workload) secret(name string) *corev1.Secret { return &corev1.Secret{ObjectMeta: w.meta(name)} }

func (w workload) machine(name string) *infrav1.BerthMachine {
	return get(w.testCluster, &infrav1.BerthMachine{ObjectMeta: w.meta(name)})
}

func controlPlane(m *clusterv1.Machine, _ *corev1.Secret) {
	m.Labels[clusterv1.MachineControlPlaneLabel] = ""
}

// add creates a Machine, with a BerthMachine and a bootstrap Secret of the same name.
func (w workload) add(name, spec string, changes ...func(*clusterv1.Machine, *corev1.Secret)) *infrav1.BerthMachine {
	w.Helper()
	owner, infra, data := &clusterv1.Machine{ObjectMeta: w.meta(name)}, &infrav1.BerthMachine{ObjectMeta: w.meta(name)}, w.secret(name)
	owner.Spec.InfrastructureRef, owner.Spec.Bootstrap.DataSecretName = infrastructureRef("BerthMachine", name), &name
	data.Data = map[string][]byte{"value": []byte("#cloud-config\nruncmd: [kubeadm join --token " + joinToken + "]\n"), "format": []byte("cloud-config")}
	w.decode(spec, &infra.Spec)
	for _, change := range changes {
		change(owner, data)
	}
	w.create(owner, infra, data)
	return infra
}

func (w workload) pause(paused bool) {
	edit(w.testCluster, w.cluster(), func(c *clusterv1.Cluster) { c.Spec.Paused = &paused })
}

// deleteAll deletes everything at once, Secrets first, as deleting a namespace may. The Cluster would wait for the rest.
func (w workload) deleteAll() {
	w.Helper()
	for _, kind := range []client.Object{&corev1.Secret{}, &infrav1.BerthCluster{}, &clusterv1.Machine{}, &infrav1.BerthMachine{}} {
		w.must(w.user.DeleteAllOf(w.Context(), kind, client.InNamespace(w.namespace)))
	}
}

func (w workload) tearDown() {
	w.Helper()
	w.deleteAll()
	w.settle()
	w.must(w.user.DeleteAllOf(w.Context(), &corev1.Secret{}, client.InNamespace(namespace)))
	w.wantNothingLeft()
}

func (k *testCluster) infrastructure() (objects []v1alpha1.Object) {
	var clusters infrav1.BerthClusterList
	var machines infrav1.BerthMachineList
	k.must(errors.Join(k.user.List(k.Context(), &clusters), k.user.List(k.Context(), &machines)))
	for i := range clusters.Items {
		objects = append(objects, &clusters.Items[i])
	}
	for i := range machines.Items {
		objects = append(objects, &machines.Items[i])
	}
	return objects
}

// playClusterAPI tells each Cluster that its infrastructure is provisioned, and reports whether that was news to one.
func (k *testCluster) playClusterAPI() (news bool) {
	for _, request := range k.clusters {
		var cluster clusterv1.Cluster
		var infra infrav1.BerthCluster
		if errors.Join(k.user.Get(k.Context(), request.NamespacedName, &cluster), k.user.Get(k.Context(), request.NamespacedName, &infra)) == nil &&
			cloud.OrZero(infra.Status.Initialization.Provisioned) && cluster.Status.Initialization.InfrastructureProvisioned == nil {
			cluster.Status.Initialization.InfrastructureProvisioned, news = new(true), true
			k.must(k.user.Update(k.Context(), &cluster))
		}
	}
	return news
}

func (w workload) wantAllReady() {
	w.Helper()
	for _, object := range w.infrastructure() {
		if m, ok := object.(*infrav1.BerthMachine); !reconciler.IsCurrent(reconciler.ReadyOf(object), object) || ok && !cloud.OrZero(m.Status.Initialization.Provisioned) {
			w.Fatalf("%s is not ready and provisioned: %v", object.GetName(), reconciler.ReadyOf(object))
		}
	}
}

func (w workload) converge() {
	w.Helper()
	w.settle()
	w.wantAllReady()
}

// keys returns the key in the mark of each resource that the test has made.
func (w workload) keys() (keys []string) {
	for _, record := range w.cloud.State().Without(w.start) {
		keys = append(keys, record.Kind+" "+string(rig.KeyOf(record)))
	}
	slices.Sort(keys)
	return keys
}

func (w workload) wantMembers(machines ...string) {
	w.Helper()
	var want, got []string
	for _, name := range machines {
		want = append(want, w.machine(name).Status.PrimaryAddress+":6443")
	}
	for _, member := range w.cloud.State().Kind("member") {
		got = append(got, fmt.Sprint(member.Fields["address"], ":", member.Fields["protocol_port"]))
	}
	if slices.Sort(want); !slices.Equal(want, slices.Sorted(slices.Values(got))) {
		w.Fatalf("the members are %v, want %v", got, want)
	}
}

// wantAddressOn checks, by the cloud's own record, which port a public address leads to.
func (w workload) wantAddressOn(address cloud.Key, machine, port string) {
	w.Helper()
	server, _ := clusterapi.MachineKeys(machine)
	addresses, ports := w.cloud.State().Marked(address), w.cloud.State().Marked(server.Part("port", port))
	if len(addresses) != 1 || len(ports) != 1 || !strings.Contains(fmt.Sprint(addresses[0].Fields), ports[0].ID) {
		w.Fatalf("%s is %v, and should be on %v", address, addresses, ports)
	}
}

package controller

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/controller/reconciler"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

// joined gives a Machine its Node, and the finalizer that keeps it while that is drained.
func joined(m *clusterv1.Machine, _ *corev1.Secret) {
	m.Status.NodeRef.Name, m.Finalizers = m.Name, []string{clusterv1.MachineFinalizer}
}

func (w workload) owner(name string) *clusterv1.Machine {
	return &clusterv1.Machine{ObjectMeta: w.meta(name)}
}

func TestABlockedMachineKeepsNoOtherOutOfThePool(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes+balanced, cloudsSecret("", o))
		blocked, paused := w.add("blocked", tiny+", ports: [{name: main}]", controlPlane), w.add("paused", tiny, controlPlane)
		w.converge()
		edit(k, blocked, func(m *infrav1.BerthMachine) {
			k.decode("name: main, securityGroups: [{name: typo}]", &m.Spec.Ports[0])
		})
		edit(k, paused, func(m *infrav1.BerthMachine) { reconciler.Annotate(m, clusterv1.PausedAnnotation, "") })
		w.add("new", tiny, controlPlane)
		k.runFor(5 * time.Minute)
		k.wantCondition(reconciler.ReadyOf(get(k, blocked)), v1alpha1.ReasonBlocked, "typo")
		w.wantMembers("blocked", "paused", "new")
		k.wantCondition(reconciler.ReadyOf(w.get()), v1alpha1.ReasonConverged, "")
		k.wantNoCloudWriteIn(func() { k.runFor(2 * resync) })
	})
}

// Otherwise a rollout would go on to delete the machines that are members.
func TestAControlPlaneMachineIsNotProvisionedUntilItIsAMember(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes+balanced, cloudsSecret("", o))
		w.add("first", tiny, controlPlane)
		w.converge()
		o.Sandbox.Configure(func(options *sandbox.Options) { options.Quotas = map[string]int{"member": 1} })
		second := w.add("second", tiny, controlPlane)
		w.add("worker", tiny)
		k.runFor(5 * time.Minute)
		// On OVN each try begins with a wait for the new member to start.
		for range 30 {
			if reconciler.ReadyOf(get(k, second)).Reason == v1alpha1.ReasonWaiting {
				k.runFor(time.Second)
			}
		}
		if get(k, second).Status.Initialization.Provisioned != nil || second.Spec.ProviderID == "" {
			k.Fatalf("it is %q, with %+v", second.Spec.ProviderID, second.Status)
		}
		k.wantCondition(reconciler.ReadyOf(second), v1alpha1.ReasonBlocked, "not a member of the load balancer")
		k.wantCondition(reconciler.ReadyOf(w.machine("first")), v1alpha1.ReasonConverged, "")
		k.wantCondition(reconciler.ReadyOf(w.machine("worker")), v1alpha1.ReasonConverged, "")
		o.Sandbox.Configure(func(options *sandbox.Options) { options.Quotas = nil })
		w.converge()
		w.wantMembers("first", "second")
	})
}

// Its etcd member is removed before its BerthMachine is deleted, and its API server then passes a TCP check and fails requests.
func TestAMachineThatIsBeingDrainedLeavesThePoolUnlessItIsTheLast(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes+balanced, cloudsSecret("", o))
		w.add("old", tiny, controlPlane, joined)
		w.add("new", tiny, controlPlane)
		w.converge()
		k.delete(w.owner("old"))
		w.converge()
		w.wantMembers("old", "new")

		edit(k, w.owner("new"), func(m *clusterv1.Machine) { joined(m, nil) })
		w.converge()
		w.wantMembers("new")
		k.wantCount("server", 2)

		k.delete(w.owner("new"))
		w.converge()
		w.wantMembers("old", "new")
	})
}

func TestTheEndpointsAddressPassesOverAMachineWithoutAServer(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes+", apiServer: {publicIP: {}}", cloudsSecret("", o))
		for _, name := range []string{"holder", "lost", "sound"} {
			w.add(name, tiny, controlPlane, joined)
			w.converge()
		}
		o.Client("lab").Do("DELETE", "servers/"+w.machine("lost").Status.ID, "")
		time.Sleep(time.Minute)
		k.runFor(time.Minute)
		k.delete(w.owner("holder"))
		k.runFor(5 * time.Minute)
		w.wantAddressOn(clusterapi.AddressKey, "sound", "main")
	})
}

func TestAnEndpointThatNamesAnotherBalancerIsReported(t *testing.T) {
	onAWS(t, func(k *testCluster, credentials *corev1.Secret) {
		w := k.newWorkload(namespace, "kube", onVPC+", apiServer: {loadBalancer: {subnets: [{ref: vpc/a}]}}", credentials)
		w.converge()
		for host, remark := range map[string]bool{"api.example.com": false, "former-" + w.get().Spec.ControlPlaneEndpoint.Host: true} {
			edit(k, w.infra(), func(c *infrav1.BerthCluster) { c.Spec.ControlPlaneEndpoint.Host = host })
			if w.converge(); strings.Contains(reconciler.ReadyOf(w.get()).Message, host) != remark {
				k.Errorf("with the host %s, the message is %q", host, reconciler.ReadyOf(w.get()).Message)
			}
		}
	})
}

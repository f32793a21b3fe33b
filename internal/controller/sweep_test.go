package controller

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/service"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
	"github.com/berth/berth/test/sample"
)

// history is what a life came to.
type history struct {
	// shapes has the cloud after each stage.
	shapes                  [][]string
	kubeWrites, cloudWrites int
}

// outlastFault lets everything come to rest, whatever the sweep has done to it.
func (k *testCluster) outlastFault() {
	k.Helper()
	if k.cache.frozen {
		k.runFor(time.Minute)
		k.cache.frozen = false
	}
	k.settle()
	// A fault may have frozen the cache just now. Its catching up, and a dead writer's lease, take a further look.
	k.cache.frozen = false
	for range 2 {
		time.Sleep(time.Minute)
		k.settle()
	}
}

// live takes a Stack and a Service from creation through an edit to deletion, and checks the promises on the way.
func live(k *testCluster, o *rig.OpenStack) (h history) {
	bare := k.start
	decoy := o.Client("lab").Create("networks", `{"network": {"name": "shop-lan"}}`)
	k.serveOnOpenStack(service.Options{})
	stage := func() {
		k.Helper()
		k.outlastFault()
		k.wantAllReady()
		k.wantQuiet()
		h.shapes = append(h.shapes, k.shape(bare))
		k.wantCloud("floatingip", "floating_ip_address", k.ingress()...)
		for _, server := range k.object("serverset/web").(*v1alpha1.ServerSet).Status.Servers {
			if port := k.cloud.State().Marked("server/" + cloud.Key(server.Name) + "/port/main"); !strings.Contains(fmt.Sprint(port), "ip_address:"+server.PrimaryAddress+" ") {
				k.Errorf("%s reports %q, and its port is %v", server.Name, server.PrimaryAddress, port)
			}
		}
	}
	k.apply("Network lan: subnets: [{name: main, cidr: 10.9.0.0/24}]", set(1, ""))
	k.create(web(annotated(openStackPrefix+"enable-health-monitor", "false")))
	stage()
	first := k.ids("server")

	k.apply(set(2, ""))
	edit(k, web(), func(s *corev1.Service) { s.Spec.Ports[0].NodePort++ })
	stage()
	if !slices.Contains(k.ids("server"), first[0]) {
		k.Error("the first server was lost")
	}

	k.deleteAll()
	k.outlastFault()
	k.wantNothingLeft()
	for _, write := range k.writes() {
		if strings.Contains(write.Path+write.Body, decoy) {
			k.Errorf("%s reached a stranger's network of the same name", write.Name)
		}
	}
	h.cloudWrites = len(k.writes())
	return h
}

// liveAsCluster takes a Cluster from creation through the replacement of a control-plane machine to deletion.
func liveAsCluster(k *testCluster, o *rig.OpenStack) (h history) {
	w := k.newWorkload(namespace, "kube", onNodes+balanced, cloudsSecret("", o))
	stage := func(member *infrav1.BerthMachine) {
		k.Helper()
		k.outlastFault()
		w.wantAllReady()
		k.wantQuiet()
		h.shapes = append(h.shapes, w.keys())
		w.wantMembers(member.Name)
		if servers := k.ids("server"); len(servers) != 1 || get(k, member).Spec.ProviderID != "openstack:///"+servers[0] {
			k.Errorf("the providerID is %q, and the servers are %v", member.Spec.ProviderID, servers)
		}
		if host := w.get().Spec.ControlPlaneEndpoint.Host; !strings.Contains(fmt.Sprint(k.cloud.State().Marked("loadbalancer/api/ip")), ":"+host+" ") {
			k.Errorf("the endpoint %s is not the balancer's address", host)
		}
	}
	first := w.add("first", tiny, controlPlane)
	stage(first)
	second := w.add("second", tiny+", publicIP: {}", controlPlane)
	k.delete(first)
	stage(second)
	w.deleteAll()
	k.outlastFault()
	k.wantNothingLeft()
	h.cloudWrites = len(k.writes())
	return h
}

func TestAKilledControllersLeaseGoesAtAResync(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
		k.onCall = func(call wire.Call) wire.Fault {
			if call.Method == "DELETE" && strings.Contains(call.Path, "/subnetpools/") {
				k.onCall = nil
				return wire.KilledBefore
			}
			return wire.NoFault
		}
		leases := func() int { return len(k.cloud.State().Without(k.start).Kind("subnetpool")) }
		k.settle()
		w.wantAllReady()
		rig.Equal(k.T, "leases after the restart", leases(), 1)
		time.Sleep(resync)
		k.settle()
		rig.Equal(k.T, "leases after a resync", leases(), 0)
	})
}

func TestSweep(t *testing.T) { sweepFaults(t, live) }

func TestSweepOfACluster(t *testing.T) { sweepFaults(t, liveAsCluster) }

// sweepFaults takes a sample, or with BERTH_SWEEP=all every write and fault.
func sweepFaults(t *testing.T, live func(*testCluster, *rig.OpenStack) history) {
	var clean history
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		writes := 0
		k.onWrite = func(_ client.Object, send func() error) error {
			writes++
			return send()
		}
		clean = live(k, o)
		clean.kubeWrites = writes
	})
	if t.Failed() {
		return
	}
	type trial struct {
		name       string
		nth, count int
		arm        func(k *testCluster, due func() bool)
	}
	var trials []trial
	sweep := func(name string, count int, arm func(k *testCluster, due func() bool)) {
		for nth := 1; nth <= count; nth++ {
			trials = append(trials, trial{fmt.Sprint(name, "-", nth), nth, count, arm})
		}
	}
	broken := errors.New("the API server is unavailable")
	atWrite := func(name string, fault func(k *testCluster, send func() error) error) {
		sweep(name, clean.kubeWrites, func(k *testCluster, due func() bool) {
			k.onWrite = func(_ client.Object, send func() error) error {
				if due() {
					return fault(k, send)
				}
				return send()
			}
		})
	}
	atWrite("refused", func(*testCluster, func() error) error { return broken })
	atWrite("reply-lost", func(_ *testCluster, send func() error) error { return errors.Join(send(), broken) })
	atWrite("restart-before", func(k *testCluster, _ func() error) error { k.kill(); return broken })
	atWrite("restart-after", func(k *testCluster, send func() error) error { defer k.kill(); return send() })
	atWrite("stale", func(k *testCluster, send func() error) error { k.cache.frozen = true; return send() })
	sweep("restart-at-cloud-write", clean.cloudWrites, func(k *testCluster, due func() bool) {
		k.onCall = func(call wire.Call) wire.Fault {
			if call.Write && due() {
				return wire.KilledLate
			}
			return wire.NoFault
		}
	})
	t.Logf("%d Kubernetes writes, %d cloud writes, %d faults", clean.kubeWrites, clean.cloudWrites, len(trials))
	chosen := sample.OneIn(t, 29, cloud.Each(trials, func(tr trial) string { return tr.name }))
	for _, tr := range trials {
		// Every sample includes each fault at the last write but one, when the deletion is almost over.
		if !chosen[tr.name] && tr.nth != tr.count-1 {
			continue
		}
		t.Run(tr.name, func(t *testing.T) {
			t.Parallel()
			onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
				seen := 0
				tr.arm(k, func() bool { seen++; return seen == tr.nth })
				for i, shape := range live(k, o).shapes {
					if difference := rig.Difference(clean.shapes[i], shape); difference != "" {
						k.Errorf("stage %d differs from a run with no fault:\n%s", i, difference)
					}
				}
			})
		})
	}
}

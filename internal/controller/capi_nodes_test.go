package controller

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/controller/capi"
	"github.com/berth/berth/internal/controller/service"
	"github.com/berth/berth/test/rig"
)

// wantCapacity gives the cluster's one machine template a spec.
func (w workload) wantCapacity(spec, want string) {
	w.Helper()
	template := &infrav1.BerthMachineTemplate{ObjectMeta: w.meta("workers")}
	w.must(client.IgnoreAlreadyExists(w.user.Create(w.Context(), template.DeepCopy())))
	edit(w.testCluster, template, func(t *infrav1.BerthMachineTemplate) {
		t.Generation++
		t.Spec.Template.Spec = infrav1.BerthMachineSpec{}
		w.decode(spec, &t.Spec.Template.Spec)
	})
	w.runFor(resync)
	status := get(w.testCluster, template).Status
	got := strings.Fields(status.NodeInfo.Architecture)
	for name, amount := range status.Capacity {
		got = append(got, fmt.Sprint(name, "=", &amount))
	}
	slices.Sort(got)
	rig.Equal(w, "the capacity of "+spec, strings.Join(got, " "), want)
}

func TestAMachineTemplateTellsItsCapacityWithNoMachine(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
		w.wantCapacity(tiny, "cpu=1 ephemeral-storage=1Gi memory=512Mi")
		w.wantCapacity("flavor: {id: '2'}, rootVolume: {sizeGiB: 40}", "cpu=1 ephemeral-storage=40Gi memory=2Gi")
		w.wantQuiet()
		w.wantCapacity("flavor: {name: m1.typo}", "")
		if w.wantAllReady(); !strings.Contains(k.recorded(), "UnknownCapacity the flavor {name: m1.typo} has 0 matches") {
			k.Error("no Event names the flavor")
		}
	})
	onAWS(t, func(k *testCluster, credentials *corev1.Secret) {
		w := k.newWorkload(namespace, "kube", onVPC, credentials)
		w.wantCapacity(micro, "amd64 cpu=2 memory=1Gi")
		w.wantCapacity("flavor: {name: t4g.micro}, rootVolume: {sizeGiB: 40}", "arm64 cpu=2 ephemeral-storage=40Gi memory=1Gi")
	})
}

func TestMachinesJoinTheGroupOfTheNodePortsOnceThereIsOne(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
		w.add("one", tiny+", ports: [{name: main, securityGroups: [{ref: node-ports}]}]")
		w.runFor(5 * time.Minute)
		w.wantAllReady()
		server, _ := clusterapi.MachineKeys("one")
		groups := func() string {
			return fmt.Sprint(k.cloud.State().Marked(server.Part("port", "main"))[0].Fields["security_groups"])
		}
		rig.Equal(k, "the port's groups", groups(), "[]")
		time.Sleep(24 * time.Hour)
		queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
		defer queue.ShutDown()

		status := w.get().Status
		for _, stack := range []string{"another-cluster", status.ServiceStack} {
			k.serve(service.Options{Cloud: "lab", Subnets: []string{status.IDs["network/nodes/subnet/main"]}, Stack: stack, NodeGroup: stack})
			k.delete(node("a"))
			// The cluster is reconciled before the group is made, so that only the watch can tell of it.
			clusters := k.clusters
			_, err := k.step(clusters[0])
			k.must(err)
			ctx, stop := context.WithCancel(k.Context())
			k.must(k.clusterAPI.(*capi.Reconciler).WatchNodeGroups(ctx, queue))
			k.clusters = nil
			k.settle()
			k.clusters = clusters
			time.Sleep(11 * time.Second)
			stop()
			rig.Equal(k, "whether the group of "+stack+" woke the cluster", queue.Len() == 1, stack == status.ServiceStack)
			w.converge()
			if joined := groups() == "["+o.Client("lab").List("security-groups?name=" + stack)[0].ID+"]"; joined != (stack == status.ServiceStack) {
				k.Errorf("beside the group of %s, the port has %s", stack, groups())
			}
		}
		w.wantQuiet()
	})
}

func TestAServiceIsNotReadyBeforeTheMachinesHaveJoinedTheGroup(t *testing.T) {
	test := func(w workload, machine string, credentials *corev1.Secret, options service.Options, subnet string) {
		w.add("one", machine)
		w.runFor(5 * time.Minute)
		w.wantAllReady()
		status := w.get().Status
		options.Stack, options.NodeGroup, options.Subnets = status.ServiceStack, "node-ports", []string{status.IDs[subnet]}
		inside := newCluster(w.T, w.cloud, "workload")
		inside.create(&corev1.Secret{ObjectMeta: named("shop"), Data: credentials.Data}, web(), node("one", w.machine("one").Status.PrimaryAddress))
		inside.serve(options)
		inside.runFor(5 * time.Minute)
		inside.wantService(web(), v1alpha1.ReasonWaiting, "to join the security group node-ports")
		rig.Equal(w, "the addresses", len(inside.ingress()), 0)

		w.converge()
		inside.settle()
		inside.wantService(web(), v1alpha1.ReasonConverged, "")
		rig.Equal(w, "the addresses", len(inside.ingress()), 1)
		inside.wantQuiet()
	}
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		credentials := cloudsSecret("", o)
		test(k.newWorkload(namespace, "kube", onNodes, credentials), tiny+", ports: [{name: main, securityGroups: [{ref: node-ports}]}]",
			credentials, service.Options{Cloud: "lab"}, "network/nodes/subnet/main")
	})
	onAWS(t, func(k *testCluster, credentials *corev1.Secret) {
		test(k.newWorkload(namespace, "kube", onVPC+", securityGroups: [{name: nodes}]", credentials), micro+", ports: [{name: main, securityGroups: [{ref: nodes}, {ref: node-ports}]}]",
			credentials, service.Options{Region: "eu-west-1"}, "network/vpc/subnet/a")
	})
}

func TestAServiceDoesNotWaitForANodeWithoutPortSecurity(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
		w.add("one", tiny+", ports: [{name: main, openstack: {portSecurity: false}}]")
		w.converge()
		k.create(web(), node("one", w.machine("one").Status.PrimaryAddress))
		k.serve(service.Options{Cloud: "lab", NodeGroup: "node-ports", Subnets: []string{w.get().Status.IDs["network/nodes/subnet/main"]}})
		k.settle()
		k.wantService(web(), v1alpha1.ReasonConverged, "")
	})
}

func TestBootstrapDataCanHaveTheMachinesOwnAddress(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
		w.add("one", tiny+", ports: [{name: storage, network: {ref: storage}}, {name: main}], userData: {vars: {address: {addressOf: {server: {ref: self}}}}}",
			func(_ *clusterv1.Machine, data *corev1.Secret) {
				data.Data["value"] = []byte("node-ip=${berth.address}")
			})
		w.converge()
		address := w.machine("one").Status.PrimaryAddress
		sent := fmt.Sprint(k.cloud.State().Kind("server")[0].Fields)
		if !strings.HasPrefix(address, "10.6.0.") || !strings.Contains(sent, base64.StdEncoding.EncodeToString([]byte("node-ip="+address))) {
			k.Errorf("the primary address is %s, and the server is %s", address, sent)
		}
		w.wantQuiet()
	})
}

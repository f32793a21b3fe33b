package controller

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/test/rig"
)

func TestAStackOfAThousandServersIsQuiet(t *testing.T) {
	const servers = 1000
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.trusting = true
		k.converge("Network lan: subnets: [{name: main, cidr: 10.0.0.0/20}]")
		resyncCalls := func() int {
			before := len(k.calls())
			time.Sleep(resync / 10)
			k.wantQuiet()
			return len(k.calls()) - before
		}
		few := resyncCalls()
		var all []client.Object
		for i := range servers {
			server := &v1alpha1.Server{ObjectMeta: named(fmt.Sprint("node", i))}
			k.decode(rig.Tiny+onLAN, &server.Spec)
			all = append(all, server)
		}
		k.create(all...)
		k.settle()
		k.wantAllReady()
		k.wantCount("server", servers)
		for range 3 {
			// Ports and servers each take a call for each page of 100.
			if calls := resyncCalls(); calls > few+2*servers/100+5 {
				k.Errorf("a resync makes %d calls, and without servers it made %d", calls, few)
			}
		}
	})
}

func TestDeletingManyObjectsTakesFewChecks(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		driver, err := o.Connect(k.Context(), k.options.Transport)
		k.must(err)
		counter := &countingDriver{Driver: driver}
		objects := map[cloud.Key]v1alpha1.Object{}
		add := func(object v1alpha1.Object, deleted bool, spec any, flow string) {
			if k.decode(flow, spec); deleted {
				object.SetDeletionTimestamp(new(metav1.Now()))
			}
			objects[cloud.KeyOf(object)] = reconciler.Normalized(object)
		}
		lan := &v1alpha1.Network{ObjectMeta: named("lan")}
		add(lan, true, &lan.Spec, "subnets: [{name: main, cidr: 10.0.0.0/20}]")
		for i := range 256 {
			server := &v1alpha1.Server{ObjectMeta: named(fmt.Sprint("node", i))}
			add(server, i > 0, &server.Spec, rig.Tiny+onLAN)
		}
		stack := &v1alpha1.Stack{ObjectMeta: named("shop"), Spec: v1alpha1.StackSpec{OpenStack: &v1alpha1.OpenStackCloud{}}}
		_, wanted, neededBy := reconciler.Validator{Stack: stack, Driver: counter}.ValidateWithoutDeleted(k.Context(), objects)
		if wanted.Objects.Len() != 2 || len(neededBy) != 1 || neededBy["network/lan"] != "server/node0" || counter.expansions > 20 {
			k.Errorf("%d checks kept %v, for %v", counter.expansions, wanted.Objects.Keys(), neededBy)
		}
	})
}

type countingDriver struct {
	cloud.Driver
	expansions int
}

func (d *countingDriver) Expand(objects *cloud.Objects) (*cloud.Expansion, error) {
	d.expansions++
	return d.Driver.Expand(objects)
}

package controller

import (
	"fmt"
	"testing"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/test/rig"
)

func TestARenamedObjectTakesOverOnceTheOldOneIsDeleted(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		const spec = rig.Tiny + "dataVolumes: [{name: data, sizeGiB: 1, retain: false}], ports: [{name: main, network: {ref: lan}, publicIP: {}}]"
		ids := func() string { return fmt.Sprint(k.ids("server"), k.ids("volume"), k.ids("floatingip"), k.ids("port")) }
		k.converge(rig.LAN, rig.Edge, "Server old: "+spec)
		before := ids()

		k.apply("Server new: renamedFrom: old, sshKey: {ref: mistyped}, " + spec)
		k.settle()
		k.want("server/new", v1alpha1.ReasonInvalid, "server/old is still declared")
		k.delete(k.object("server/old"))
		k.runFor(time.Minute)
		k.want("server/old", v1alpha1.ReasonWaiting, "which is renamed from it")

		k.converge("Server new: renamedFrom: old, " + spec)
		rig.Equal(t, "the IDs", ids(), before)
		rig.Equal(t, "the number of objects", len(k.objects()), 4)
		k.deleteAll()
		k.settle()
		k.wantNothingLeft()
	})
}

func TestASetKeepsAServerThatAnInvalidOneIsRenamedFrom(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		const template = "template: {" + rig.Tiny + onLAN + "}"
		k.converge(rig.LAN, "ServerSet web: replicas: 2, "+template)
		before := fmt.Sprint(k.ids("server"))
		k.apply("ServerSet web: replicas: 1, "+template, "Server db: renamedFrom: web-1, sshKey: {ref: mistyped}, "+rig.Tiny+onLAN)
		k.runFor(time.Minute)
		k.converge("Server db: renamedFrom: web-1, " + rig.Tiny + onLAN)
		rig.Equal(t, "the servers", k.ids("server"), before)
	})
}

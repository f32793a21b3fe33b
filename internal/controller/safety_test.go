package controller

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/controller/service"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func (k *testCluster) boots() int {
	return len(slices.DeleteFunc(k.writes(), func(call wire.Call) bool { return !strings.Contains(call.Name, "/servers server/") }))
}

func TestCredentialsForAnotherProjectBlock(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		k.serveOnOpenStack(service.Options{})
		k.create(web())
		k.converge("SecurityGroup g: ingress: []")
		writes := len(k.writes())
		edit(k, cloudsSecret("shop", o), func(s *corev1.Secret) {
			s.Data[keyCloudsYAML] = bytes.ReplaceAll(s.Data[keyCloudsYAML], []byte(": demo\n"), []byte(": other\n"))
		})
		k.runFor(time.Minute)
		k.want("stack/shop", v1alpha1.ReasonBlocked, "the credentials are for project other")
		k.wantCondition(&get(k, web()).Status.Conditions[0], v1alpha1.ReasonBlocked, "the credentials are for project other")
		rig.Equal(t, "the number of writes", len(k.writes()), writes)
		edit(k, cloudsSecret("shop", o), func(s *corev1.Secret) { s.Data = cloudsSecret("shop", o).Data })
		k.settle()
		k.wantAllReady()
	})
}

func TestAServerThatCannotBootIsTriedEverMoreRarely(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		o.Sandbox.Configure(func(options *sandbox.Options) { options.FailBoots = true })
		k.apply(rig.LAN, server)
		for start := time.Now(); time.Since(start) < 15*time.Minute; time.Sleep(time.Minute) {
			k.runFor(30 * time.Second)
		}
		k.want("server/vpn", v1alpha1.ReasonBlocked, "No valid host")
		rig.Equal(t, "the number of boots", k.boots(), 3)
	})
}

func TestAReplacementThatFailedIsNotTriedUntilTheSpecChanges(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		k.converge(rig.LAN, set(2, ""))
		servers := k.ids("server")
		o.Sandbox.Configure(func(options *sandbox.Options) { options.FailBoots = true })
		k.apply(set(2, "generation: 1, ") + ", replacePolicy: Allow")
		for range 3 {
			k.runFor(2 * time.Minute)
			time.Sleep(3 * time.Hour)
		}
		k.want("serverset/web", v1alpha1.ReasonBlocked, "is back as it was")
		rig.Equal(t, "the servers and the number of boots", []any{k.ids("server"), k.boots()}, []any{servers, 3})
		o.Sandbox.Configure(func(options *sandbox.Options) { options.FailBoots = false })
		k.converge(set(2, "generation: 2, ") + ", replacePolicy: Allow")
		k.tearDown()
	})
}

func TestASetBehindABalancerIsResizedOneAtATime(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.converge(rig.LAN, set(2, ""), "LoadBalancer lb: subnets: [{ref: lan/main}], listeners: [{name: a, port: 80, healthCheck: {}, members: [{serverSet: {ref: web}}]}]")
		servers, before := k.ids("server"), len(k.writes())
		k.converge(strings.Replace(set(2, ""), "m1.tiny", "m1.small", 1) + ", replacePolicy: Allow")
		var story []any
		for _, write := range k.writes()[before:] {
			if strings.HasSuffix(write.Path, "/members") {
				story = append(story, strings.Count(write.Body, `"address"`))
			} else if strings.Contains(write.Body, `"resize"`) {
				story = append(story, "resize")
			}
		}
		rig.Equal(t, "the members in the pool, and the resizes", story, []any{1, "resize", 2, 1, "resize", 2})
		rig.Equal(t, "the servers", k.ids("server"), servers)
	})
}

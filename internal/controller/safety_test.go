package controller

import (
	"bytes"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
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
		if events := k.recorded(); !regexp.MustCompile(`Warning Blocked .*No valid host`).MatchString(events) {
			t.Errorf("no Event has the fault:\n%s", events)
		}
	})
}

func TestALongMinReadyHoldsUpNothingElseAndEnds(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		const update = ", replacePolicy: Allow, update: {minReadySeconds: 900}"
		k.converge(rig.LAN, set(2, "")+update)
		k.apply(set(2, "generation: 1, ") + update)
		began := time.Now()
		k.runFor(time.Minute)
		k.apply("SecurityGroup urgent: ingress: []")
		k.runFor(time.Second)
		k.want("securitygroup/urgent", v1alpha1.ReasonConverged, "")
		k.want("serverset/web", v1alpha1.ReasonWaiting, "900 s")
		k.runFor(time.Hour)
		k.wantAllReady()
		if took := time.Since(began); took < 900*time.Second || took > 1900*time.Second || k.boots() != 4 {
			t.Errorf("the roll took %s, and there were %d boots", took, k.boots())
		}
	})
}

func TestMakingAndDeletingAServerAreLoggedWithItsID(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		o.Sandbox.Configure(func(options *sandbox.Options) { options.BootTime, options.DeleteTime = 20*time.Second, 20*time.Second })
		var logged bytes.Buffer
		k.ctx = log.IntoContext(k.ctx, logr.FromSlogHandler(slog.NewTextHandler(&logged, nil)))
		k.converge(rig.LAN, server)
		id := k.ids("server")[0]
		k.tearDown()
		for _, action := range []string{"create", "delete"} {
			if count := strings.Count(logged.String(), "action="+action+" key=server/vpn type=server id="+id); count == 0 || count > 2 {
				t.Errorf("%d lines tell of the %s:\n%s", count, action, &logged)
			}
		}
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

func TestASetBehindABalancerAlwaysHasARunningMemberAndNoOther(t *testing.T) {
	for name, change := range map[string]*strings.Replacer{"flavor": strings.NewReplacer("m1.tiny", "m1.small"), "image": strings.NewReplacer("cirros", "cirros-next")} {
		for _, release := range []sandbox.Release{sandbox.OVN, sandbox.Zed} {
			t.Run(fmt.Sprint(name, " on ", release), func(t *testing.T) {
				onRelease(t, release, func(k *testCluster, o *rig.OpenStack) {
					k.converge(rig.LAN, set(2, ""), checkedBalancer)
					o.Sandbox.Configure(func(options *sandbox.Options) { options.BootTime, options.DeleteTime = 10*time.Second, 3*time.Second })
					k.apply(change.Replace(set(2, "")) + ", replacePolicy: Allow")
					for range 300 {
						if done := k.runFor(time.Millisecond); done {
							break
						}
						if members := statusOfMembers(o.State()); len(members) == 0 || slices.ContainsFunc(members, func(s string) bool { return s != "ACTIVE" && s != "VERIFY_RESIZE" }) {
							t.Fatalf("the pool's servers are %q", members)
						}
					}
					k.wantAllReady()
				})
			})
		}
	}
}

const checkedBalancer = "LoadBalancer lb: subnets: [{ref: lan/main}], listeners: [{name: a, port: 80, healthCheck: {}, members: [{serverSet: {ref: web}}]}]"

// statusOfMembers has "" for a member that no server answers at.
func statusOfMembers(state rig.State) []string {
	statuses := map[any]string{}
	for _, server := range state.Kind("server") {
		for _, port := range state.Kind("port") {
			if port.Fields["device_id"] == server.ID {
				statuses[rig.AddressOf(port)] = fmt.Sprint(server.Fields["status"])
			}
		}
	}
	return cloud.Each(state.Kind("member"), func(member wire.Record) string { return statuses[member.Fields["address"]] })
}

func TestAResizeThatFailsIsTriedOnceAnHour(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		k.converge(rig.LAN, set(2, ""), checkedBalancer)
		o.Sandbox.Configure(func(options *sandbox.Options) { options.FailResize = true })
		k.apply(strings.Replace(set(2, ""), "m1.tiny", "m1.small", 1) + ", replacePolicy: Allow")
		for start := time.Now(); time.Since(start) < 50*time.Minute; time.Sleep(5 * time.Minute) {
			k.runFor(2 * time.Minute)
		}
		k.want("serverset/web", v1alpha1.ReasonBlocked, "replace the server")
		resizes := slices.DeleteFunc(k.writes(), func(call wire.Call) bool { return !strings.Contains(call.Body, `"resize"`) })
		rig.Equal(t, "the resizes and the members", []int{len(resizes), len(o.State().Kind("member"))}, []int{2, 2})
		o.Sandbox.Configure(func(options *sandbox.Options) { options.FailResize = false })
		time.Sleep(time.Hour)
		k.settle()
		k.wantAllReady()
	})
}

func TestACloudThatThrottlesOrFailsHoldsUpNoReconcile(t *testing.T) {
	for fault, pacing := range map[wire.Fault]time.Duration{wire.Throttled: 4 * time.Second, wire.ServerError: 0} {
		onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
			k.apply(rig.LAN)
			// The first round meets the fault at the login, and the second after it. Each step checks its time.
			for range 2 {
				k.onCall, k.pacing = func(wire.Call) wire.Fault { return fault }, pacing
				k.runFor(time.Minute)
				k.onCall, k.pacing, k.errs = nil, 0, nil
				k.settle()
				k.wantAllReady()
			}
		})
	}
}

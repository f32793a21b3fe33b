package controller

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/controller/reconciler"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

const (
	onLAN  = "ports: [{name: main, network: {ref: lan}}]"
	server = "Server vpn: " + rig.Tiny + onLAN
	route  = "Route office: router: {ref: edge}, destination: 10.3.4.0/24, nextHop: {server: {ref: vpn}}"
)

func set(replicas int, more string) string {
	return fmt.Sprintf("ServerSet web: replicas: %d, template: {%s%s%s}", replicas, rig.Tiny, more, onLAN)
}

func (k *testCluster) converge(objects ...string) {
	k.Helper()
	k.apply(objects...)
	k.settle()
	k.wantAllReady()
}

func (k *testCluster) tearDown() {
	k.Helper()
	k.deleteAll()
	k.settle()
	k.wantNothingLeft()
}

func (k *testCluster) takeOver() {
	edit(k, k.object("stack/shop"), func(o v1alpha1.Object) { reconciler.Annotate(o, takeOverAnnotation, "true") })
}

func TestObjectsThatArriveOneByOneEndAsUnderTheCLIWithoutAWarning(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.apply(route)
		k.settle()
		k.want("route/office", v1alpha1.ReasonWaiting, `no Router "edge"`)
		k.converge(route, server, rig.Edge, rig.LAN)
		if events := k.recorded(); len(k.errs) > 0 || strings.Contains(events, "Warning") || !strings.Contains(events, "Normal Converged") {
			t.Errorf("errors %v, events:\n%s", k.errs, events)
		}
		if via, address := k.object("route/office").(*v1alpha1.Route).Status.NextHop, k.object("server/vpn").(*v1alpha1.Server).Status.PrimaryAddress; via == "" || via != address {
			t.Errorf("the route goes via %q, and the server has %q", via, address)
		}
		k.wantQuiet()

		cli := rig.NewOpenStack(t, sandbox.Options{})
		other := newCluster(k.T, cli.Cloud, "two")
		cli.Apply(rig.Manifest("shop", route, server, rig.Edge, rig.LAN))
		if difference := rig.Difference(other.shape(other.start), k.shape(k.start)); difference != "" {
			t.Error(difference)
		}
	})
}

func TestAResyncHealsDriftAndItsReadsDoNotGrowWithTheObjects(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		var groups []string
		reads := func(count int) int {
			for len(groups) < count {
				groups = append(groups, fmt.Sprintf("SecurityGroup g%d: ", len(groups)))
			}
			k.converge(groups...)
			before := len(k.calls())
			k.wantQuiet()
			return len(k.calls()) - before
		}
		if few, many := reads(1), reads(10); few == 0 || few != many {
			t.Errorf("a resync makes %d calls for one object, and %d for ten", few, many)
		}
		o.Client("lab").Do("DELETE", "security-groups/"+k.object("securitygroup/g3").CommonStatus().ID, "")
		k.settle()
		k.wantCount("security_group", 10)
	})
}

func TestCase9AStrippedFinalizerLeavesAReportAndTheStackCleansUp(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.converge(rig.LAN, server)
		edit(k, k.object("server/vpn"), func(o v1alpha1.Object) { o.SetFinalizers(nil) })
		k.delete(k.object("server/vpn"))
		k.settle()
		k.wantCount("server", 1)
		k.want("stack/shop", v1alpha1.ReasonConverged, "server/vpn")
		if events := k.recorded(); !strings.Contains(events, "Warning Leftovers") {
			t.Errorf("events:\n%s", events)
		}
		k.delete(k.object("stack/shop"))
		k.runFor(time.Minute)
		k.want("stack/shop", v1alpha1.ReasonWaiting, "network/lan")
		k.apply(server)
		k.settle()
		k.wantCount("server", 1)
		k.tearDown()
	})
}

func TestCase11TheSecretGoesOnlyAfterTheCloudIsEmpty(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.converge(route, server, rig.Edge, rig.LAN)
		k.onWrite = func(object client.Object, send func() error) error {
			if _, isSecret := object.(*corev1.Secret); isSecret && len(k.shape(k.start)) > 0 {
				t.Errorf("the Secret was released while the cloud had %v", k.shape(k.start))
			}
			return send()
		}
		k.tearDown()
	})
}

func TestCase15ObjectsThatMovedWithoutStatusCreateNothingAndDeleteEverything(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		k.converge(route, server, rig.Edge, rig.LAN)
		moved := newCluster(k.T, o.Cloud, "two")
		moved.start = k.start
		moved.create(cloudsSecret("shop", o))
		moved.apply(route, server, rig.Edge, rig.LAN)
		edit(moved, moved.object("stack/shop"), func(o v1alpha1.Object) { o.SetAnnotations(k.object("stack/shop").GetAnnotations()) })
		moved.settle()
		moved.wantAllReady()
		if writes := moved.writes(); len(writes) > 0 {
			t.Errorf("the new cluster wrote %s", writes[0].Name)
		}
		moved.tearDown()
	})
}

func TestCase25ReplacingRevokedCredentialsRestoresReady(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		k.converge(rig.LAN, server)
		servers, writes := k.ids("server"), len(k.writes())
		revoked := "clouds: {lab: {auth_type: v3applicationcredential, auth: {auth_url: '" + sandboxURL + "/identity/v3', application_credential_id: revoked, application_credential_secret: hunter2}}}"
		edit(k, cloudsSecret("shop", o), func(s *corev1.Secret) { s.Data[keyCloudsYAML] = []byte(revoked) })
		k.runFor(time.Minute)
		k.want("server/vpn", v1alpha1.ReasonBlocked, "Secret shop")
		if events := k.recorded(); strings.Contains(events, "hunter2") || k.object("server/vpn").CommonStatus().ID != servers[0] {
			t.Errorf("the status lost the server's ID, or the events hold the secret:\n%s", events)
		}
		edit(k, cloudsSecret("shop", o), func(s *corev1.Secret) { s.Data = cloudsSecret("shop", o).Data })
		k.settle()
		k.wantAllReady()
		if len(k.writes()) != writes {
			t.Errorf("the cloud was written to: %v", k.writes()[writes:])
		}
	})
}

func TestASecretIsReleasedWhenTheStackMovesToAnother(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		k.converge(rig.LAN)
		k.create(cloudsSecret("next", o))
		k.converge("Stack: credentialsRef: {name: next}")
		if old, next := get(k, cloudsSecret("shop", o)).Finalizers, get(k, cloudsSecret("next", o)).Finalizers; len(old) != 0 || len(next) != 1 {
			t.Errorf("the old Secret has the finalizers %v, and the new one %v", old, next)
		}
	})
}

func TestNoSecretMakesTheControllerUseItsOwnIdentity(t *testing.T) {
	file := filepath.Join(t.TempDir(), "clouds.yaml")
	clouds := sandbox.New(sandbox.Options{}).CloudsYAML(sandboxURL)
	if err := os.WriteFile(file, clouds, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"OS_CLIENT_CONFIG_FILE": file, "OS_PASSWORD": sandbox.Password, keyAccessKeyID: "own", keySecretAccessKey: "own", "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	for name, c := range map[string]struct {
		clouds []byte
		aws    bool
	}{
		"no key": {}, "no AWS keys": {clouds: clouds, aws: true},
		"no password": {clouds: bytes.ReplaceAll(clouds, []byte("password:"), []byte("unused:"))},
		"a path":      {clouds: []byte("clouds: {lab: {cacert: " + file + ", auth: {auth_url: '" + sandboxURL + "', token: t}}}")},
	} {
		t.Run(name, func(t *testing.T) {
			onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
				edit(k, cloudsSecret("shop", o), func(s *corev1.Secret) { s.Data[keyCloudsYAML] = c.clouds })
				k.apply(rig.LAN)
				if c.aws {
					edit(k, k.object("stack/shop").(*v1alpha1.Stack), func(s *v1alpha1.Stack) { s.Spec = v1alpha1.StackSpec{AWS: &v1alpha1.AWSCloud{Region: "eu-west-1"}} })
				}
				k.runFor(time.Second)
				k.want("network/lan", v1alpha1.ReasonBlocked, "Secret shop")
				if len(k.writes()) > 0 || c.aws && len(k.calls()) > 0 {
					t.Errorf("the cloud was called: %v", k.calls())
				}
				k.tearDown()
			})
		})
	}
}

func TestAnInvalidObjectStopsNoOtherAndLosesNothing(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.converge(rig.LAN, server, "Server web-7: "+rig.Tiny+onLAN)
		k.apply(set(2, ""), "Server vpn: userData: {file: /etc/passwd}, "+rig.Tiny+onLAN, "SecurityGroup fine: ")
		k.settle()
		k.want("server/vpn", v1alpha1.ReasonInvalid, "only the command line reads files")
		k.want("server/web-7", v1alpha1.ReasonInvalid, "Rename the Server")
		k.want("stack/shop", v1alpha1.ReasonInvalid, "server/vpn")
		k.want("securitygroup/fine", v1alpha1.ReasonConverged, "")
		k.wantCount("server", 4)
		k.delete(k.object("server/web-7"))
		k.apply(set(1, "userData: {secretRef: {name: other/secret, key: k}}, "), "SecurityGroup fine: stack: other")
		k.settle()
		k.want("serverset/web", v1alpha1.ReasonWaiting, "no Secret")
		k.want("securitygroup/fine", v1alpha1.ReasonInvalid, "cannot move")
		k.wantCount("server", 3)
		k.apply(set(1, ""))
		k.settle()
		k.wantCount("server", 2)
		k.tearDown()
	})
}

func TestTheOlderOfAServerAndASetKeepsTheirName(t *testing.T) {
	lone := "Server web-0: " + rig.Tiny + onLAN
	for _, order := range [][2]string{{lone, set(1, "")}, {set(1, ""), lone}} {
		onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
			k.converge(rig.LAN, order[0])
			servers := k.ids("server")
			time.Sleep(time.Minute)
			k.apply(order[1])
			k.settle()
			late := k.object("server/web-0")
			if order[0] == lone {
				late = k.object("serverset/web")
			}
			k.wantCondition(reconciler.ReadyOf(late), v1alpha1.ReasonInvalid, "declared twice")
			k.delete(late)
			k.settle()
			k.wantAllReady()
			if now := k.ids("server"); !slices.Equal(now, servers) {
				t.Errorf("the servers were %v, and are %v", servers, now)
			}
		})
	}
}

func TestAServerIsReplacedOnlyUnderItsPolicy(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.converge(rig.LAN, set(2, ""))
		servers := k.ids("server")
		k.apply(set(2, "generation: 2, "))
		k.runFor(10 * time.Second)
		k.want("serverset/web", v1alpha1.ReasonBlocked, "replacePolicy: Allow")
		if !slices.Equal(k.ids("server"), servers) {
			t.Fatal("a server was replaced without consent")
		}
		k.converge(set(2, "generation: 2, ") + ", replacePolicy: Allow")
		if now := k.ids("server"); len(now) != 2 || slices.Contains(now, servers[0]) || slices.Contains(now, servers[1]) {
			t.Errorf("the servers were %v, and are %v", servers, now)
		}
	})
}

func TestADeletedObjectStaysWhileAnotherRefersToIt(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.converge(route, server, rig.Edge, rig.LAN, "SecurityGroup idle: ")
		k.delete(k.object("server/vpn"), k.object("securitygroup/idle"))
		k.settle()
		k.want("server/vpn", v1alpha1.ReasonWaiting, "route/office")
		k.wantCount("server", 1)
		k.wantCount("security_group", 0)
		k.delete(k.object("route/office"))
		k.settle()
		k.wantCount("server", 0)
		k.wantAllReady()
	})
}

func TestProtectionAndALateRetainHoldThroughDeletion(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.converge("Stack: deletionProtection: true", rig.LAN, server, "SecurityGroup kept: ")
		k.apply("Stack: deletionProtection: true", "SecurityGroup kept: retain: true")
		k.deleteAll()
		k.runFor(time.Minute)
		k.want("server/vpn", v1alpha1.ReasonBlocked, "deletionProtection")
		k.wantCount("server", 1)
		k.apply()
		k.settle()
		k.wantCount("network", 0)
		k.wantCount("security_group", 1)
		if left := k.objects(); len(left) > 0 {
			t.Errorf("left in Kubernetes: %v", left)
		}
	})
}

func TestAnotherManagersStackIsLeftAloneUntilTakenOver(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		o.Apply(rig.Manifest("shop", rig.LAN, server))
		servers := k.ids("server")
		k.apply(rig.LAN, server)
		k.runFor(time.Minute)
		k.want("stack/shop", v1alpha1.ReasonBlocked, takeOverAnnotation)
		k.delete(k.object("server/vpn"))
		k.runFor(time.Minute)
		if events := k.recorded(); len(k.writes()) > 0 || k.object("server/vpn") != nil || !strings.Contains(events, "Warning LeftInPlace") {
			t.Fatalf("writes %v, events:\n%s", k.writes(), events)
		}
		k.takeOver()
		k.converge(server)
		if annotations := k.object("stack/shop").GetAnnotations(); annotations[takeOverAnnotation] != "" || !slices.Equal(k.ids("server"), servers) {
			t.Errorf("annotations %v, servers %v, want %v", annotations, k.ids("server"), servers)
		}
		k.tearDown()
	})
}

func TestAStaleCacheNeitherDeletesNorRevives(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.converge(rig.LAN, set(1, ""), "SecurityGroup gone: ")
		k.wantQuiet()
		k.cache.frozen = true
		// The cache stays at one replica and a live group, while another reader brings the cloud up to date.
		stale := k.cache
		k.cache = share(k.user)
		k.restart()
		k.delete(k.object("securitygroup/gone"))
		k.converge(set(2, ""))
		k.cache = stale
		k.restart()
		k.wantQuiet()
		k.wantCount("server", 2)
		k.wantCount("security_group", 0)
	})
}

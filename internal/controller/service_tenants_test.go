package controller

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/controller/service"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// in moves a Service to another namespace, with one TCP port for each of count node ports from first on.
func in(namespace string, first, count int32) func(*corev1.Service) {
	return func(s *corev1.Service) {
		s.Namespace, s.Spec.Ports = namespace, nil
		for i := range count {
			s.Spec.Ports = append(s.Spec.Ports, corev1.ServicePort{Port: 80 + i, NodePort: first + i})
		}
	}
}

func pinnedTo(address string) func(*corev1.Service) {
	return func(s *corev1.Service) { s.Spec.LoadBalancerIP = address }
}

func (k *testCluster) wantService(s *corev1.Service, reason, text string) {
	k.Helper()
	k.wantCondition(service.ConditionOf(get(k, s)), reason, text)
}

// keepReady fails the test if the Service web is ever reported as not ready.
func (k *testCluster) keepReady() {
	k.onWrite = func(object client.Object, send func() error) error {
		if s, ok := object.(*corev1.Service); ok && s.Namespace == namespace && service.ConditionOf(s).Status != metav1.ConditionTrue {
			k.Errorf("another namespace made the Service unready: %v", service.ConditionOf(s))
		}
		return send()
	}
}

func TestTheHolderOfAnAddressKeepsItAndFollowsTheNodes(t *testing.T) {
	for _, kind := range []string{"borrowed", "allocated", "private"} {
		t.Run(kind, func(t *testing.T) {
			onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
				k.serveOnOpenStack(service.Options{})
				address, scheme := "", annotated("berth.dev/internal", fmt.Sprint(kind == "private"))
				if user := o.Client("lab"); kind == "borrowed" {
					address = user.Do("POST", "floatingips", `{"floatingip": {"floating_network_id": %q}}`, user.List("networks?name=public")[0].ID)["floating_ip_address"].(string)
				} else if kind == "private" {
					address = "10.0.0.77"
				}
				k.create(web(scheme, pinnedTo(address)))
				k.settle()
				address = k.ingress()[0]
				// It sorts first, and the controller has no memory of who was there before.
				rival := web(in("dev", 31000, 1), scheme, pinnedTo(address))
				k.create(rival, node("b", "10.0.0.12"))
				k.restart()
				k.settle()
				k.wantService(rival, v1alpha1.ReasonInvalid, "is another Service's")
				k.wantService(web(), v1alpha1.ReasonConverged, "")
				k.wantCloud("member", "address protocol_port", "10.0.0.12 30080", "10.0.0.9 30080")
			})
		})
	}
}

func TestAPinnedAddressOutlivesItsServiceAndAnotherIsNotPassedOver(t *testing.T) {
	for _, seen := range []bool{true, false} {
		onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
			k.serveOnOpenStack(service.Options{})
			k.create(web())
			k.settle()
			address := k.ingress()[0]
			edit(k, web(), pinnedTo("203.0.113.250"))
			k.settle()
			k.wantService(web(), v1alpha1.ReasonBlocked, "keeps the address that it has, "+address)
			if edit(k, web(), pinnedTo(address)); seen {
				k.settle()
				k.wantService(web(), v1alpha1.ReasonConverged, "")
				k.wantQuiet()
			}
			k.delete(web())
			k.settle()
			k.wantCount("loadbalancer", 0)
			heir := web(in("other", 31000, 1), pinnedTo(address))
			k.create(heir)
			k.settle()
			k.wantService(heir, v1alpha1.ReasonConverged, "")
			k.delete(heir)
			k.settle()
			if left := k.cloud.State().Kind("floatingip"); len(left) != 1 || left[0].Fields["floating_ip_address"] != address || rig.KeyOf(left[0]) != "" {
				k.Errorf("left: %v, want only %s, without a mark", left, address)
			}
		})
	}
}

func TestAServiceThatIsRefusedOrOverflowsTheQuotaCostsOthersNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := rig.NewOpenStack(t, sandbox.Options{Quotas: map[string]int{"security_group_rule": 20}})
		k := newCluster(t, o.Cloud, "one")
		k.create(cloudsSecret("shop", o))
		k.serveOnOpenStack(service.Options{NodeGroup: "node-ports"})
		k.create(web())
		k.settle()
		k.keepReady()
		invalid := web(in("invalid", 31000, 2), annotated(openStackPrefix+"health-monitor-max-retries", "99"))
		blocked := web(in("blocked", 31100, 2), annotated(openStackPrefix+"proxy-protocol", "true"))
		greedy, modest := web(in("greedy", 32000, 13)), web(in("modest", 31200, 1))
		k.create(invalid, blocked, greedy, modest)
		k.runFor(time.Minute)
		k.wantService(invalid, v1alpha1.ReasonInvalid, "out of range")
		k.wantService(blocked, v1alpha1.ReasonBlocked, "ovn provider lacks")
		k.wantService(greedy, v1alpha1.ReasonBlocked, "need 26 more rules")
		k.wantService(modest, v1alpha1.ReasonConverged, "")
		wantRules := func() {
			t.Helper()
			if rules := k.nodeRules(); !slices.Equal(rules, []string{"30080 0.0.0.0/0", "30080 10.0.0.0/24", "31200 0.0.0.0/0", "31200 10.0.0.0/24"}) {
				t.Fatalf("the nodes' rules are %q", rules)
			}
		}
		wantRules()

		// A Service that has traffic keeps its rules through either mistake.
		k.delete(invalid, blocked, greedy)
		edit(k, modest, in("modest", 31200, 13))
		k.runFor(10 * time.Second)
		k.wantService(modest, v1alpha1.ReasonBlocked, "need 24 more rules")
		wantRules()
		edit(k, modest, annotated("berth.dev/internal", "yes"))
		k.restart()
		k.settle()
		wantRules()
	})
}

func TestAMistypedIDHoldsUpOnlyItsOwnService(t *testing.T) {
	onAmphora(t, func(k *testCluster, _ *rig.OpenStack) {
		k.serveOnOpenStack(service.Options{})
		k.create(web())
		k.settle()
		var mistyped []*corev1.Service
		for i, key := range []string{"flavor-id", "floating-network-id", "subnet-id", "availability-zone"} {
			mistyped = append(mistyped, web(in(key, 31000+int32(i), 1), annotated(openStackPrefix+key, "no/such one?")))
			k.create(mistyped[i])
		}
		k.create(node("b", "10.0.0.12"))
		k.runFor(5 * time.Second)
		k.wantService(web(), v1alpha1.ReasonConverged, "")
		if !slices.ContainsFunc(k.cloud.State().Kind("member"), func(m wire.Record) bool {
			return fmt.Sprint(m.Fields["address"], " ", m.Fields["protocol_port"]) == "10.0.0.12 30080"
		}) {
			t.Error("the Service did not follow the nodes")
		}
		for _, s := range mistyped {
			if condition := service.ConditionOf(get(k, s)); !reconciler.NeedsAction(condition) {
				t.Errorf("with a wrong %s: %v", s.Namespace, condition)
			}
		}
	})
}

func TestANewServiceIsAsQuickAsTheCommandLineWhileAnotherIsBlocked(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.serveOnOpenStack(service.Options{})
		began := time.Now()
		k.cloud.Apply(rig.Manifest("cli", fmt.Sprintf(
			"LoadBalancer web: subnets: [{id: %s}], publicIP: {}, listeners: [{name: a, port: 80, healthCheck: {}, members: [{address: 10.0.0.9}]}]", k.options.Services.Subnets[0])))
		commandLine := time.Since(began)

		k.create(web(in("blocked", 31000, 1), annotated(openStackPrefix+"proxy-protocol", "true")))
		k.runFor(10 * time.Minute)
		k.create(web())
		for began = time.Now(); time.Since(began) < time.Minute; {
			result, err := k.step(service.Request)
			if k.must(err); len(k.ingress()) > 0 {
				break
			}
			time.Sleep(result.RequeueAfter)
		}
		took := time.Since(began)
		if t.Logf("the Service took %s, and the command line %s", took, commandLine); took > commandLine*3/2 {
			t.Fail()
		}
	})
}

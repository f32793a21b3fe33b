package controller

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/controller/service"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

const formerFinalizer = "service.kubernetes.io/load-balancer-cleanup"

var inheriting = service.Options{WithoutClass: true, InheritFrom: "kubernetes"}

func classless(s *corev1.Service) { s.Spec.LoadBalancerClass = nil }

// former is the balancer that the Service web had from cloud-provider-openstack.
func (k *testCluster) former(provider string) rig.FormerBalancer {
	return rig.FormerBalancer{
		Cluster: "kubernetes", Namespace: namespace, Service: "web", Provider: provider, Subnet: k.options.Services.Subnets[0], Nodes: []string{"10.0.0.9"}, NodePort: 30080,
	}
}

// servedBefore creates a Service as cloud-provider-openstack leaves it.
func (k *testCluster) servedBefore(id, address string, changes ...func(*corev1.Service)) {
	s := web(append(changes, classless, annotated(openStackPrefix+"load-balancer-id", id, openStackPrefix+"load-balancer-address", address))...)
	s.Finalizers = []string{formerFinalizer}
	k.create(s)
	s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: address}}
	k.must(k.user.Status().Update(k.Context(), s))
}

func (k *testCluster) balancerWrites() []wire.Call {
	return slices.DeleteFunc(k.writes(), func(call wire.Call) bool { return strings.Contains(call.Path, "subnetpools") })
}

func TestABalancerIsTakenOverAsItIsAndThenFollowsItsService(t *testing.T) {
	for provider, release := range map[string]sandbox.Release{"ovn": sandbox.OVN, "amphora": sandbox.Zed} {
		onRelease(t, release, func(k *testCluster, o *rig.OpenStack) {
			k.serveOnOpenStack(inheriting)
			former := k.former(provider)
			former.Monitored = provider == "amphora"
			id, address := former.Create(o.Client("lab"))
			k.servedBefore(id, address)
			k.settle()
			k.wantService(web(), v1alpha1.ReasonConverged, "")
			for _, write := range k.balancerWrites() {
				if write.Method != "PUT" || strings.Contains(write.Path, "members") || strings.Contains(write.Body, "delay") || strings.Contains(write.Body, "port_id") {
					t.Errorf("taking over wrote %s %s", write.Name, write.Body)
				}
			}
			rig.Equal(k.T, "the address and the finalizers", []any{k.ingress(), get(k, web()).Finalizers}, []any{[]string{address}, []string{"berth.dev/cloud-resources"}})
			if events := k.recorded(); strings.Contains(events, "Warning") {
				t.Errorf("events:\n%s", events)
			}
			// The marks are enough from here on.
			k.options.Services.InheritFrom = ""
			k.restart()
			k.wantQuiet()
			k.create(node("b", "10.0.0.12"))
			k.settle()
			k.wantCloud("member", "address", "10.0.0.12", "10.0.0.9")
			k.wantCloud("loadbalancer", "id", id)
			if provider == "amphora" {
				for _, ranges := range [][]string{{"192.0.2.0/24"}, nil} {
					edit(k, web(), func(s *corev1.Service) { s.Spec.LoadBalancerSourceRanges = ranges })
					k.settle()
					k.wantCloud("listener", "allowed_cidrs", fmt.Sprint(append(ranges, "0.0.0.0/0")[:1]))
				}
			}
			k.tearDown()
		})
	}
}

func TestATakeOverThatIsKilledGoesOnEvenIfTheServiceIsDeleted(t *testing.T) {
	for point, killed := 0, true; killed; point++ {
		onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
			k.serveOnOpenStack(inheriting)
			former := k.former("ovn")
			former.Monitored = true
			k.servedBefore(former.Create(o.Client("lab")))
			writes := 0
			killed, k.onCall = false, func(call wire.Call) wire.Fault {
				if call.Write && !strings.Contains(call.Path, "subnetpools") && !killed {
					if writes++; writes > point {
						killed = true
						k.delete(web())
						return wire.KilledBefore
					}
				}
				return wire.NoFault
			}
			k.settle()
			k.onCall = nil
			k.tearDown()
		})
	}
}

func TestNoServiceTakesABalancerThatIsNotItsOwn(t *testing.T) {
	for name, arrange := range map[string]func(*testCluster, *rig.Client, rig.FormerBalancer) string{
		"another namespace's, which it shared": func(k *testCluster, user *rig.Client, f rig.FormerBalancer) string {
			f.Namespace = "prod"
			k.servedBefore(f.Create(user))
			return "another controller gave it the address"
		},
		"another cluster's": func(k *testCluster, user *rig.Client, f rig.FormerBalancer) string {
			f.Cluster = "other"
			k.servedBefore(f.Create(user))
			return "--service-inherit-from"
		},
		"a namesake cluster's": func(k *testCluster, user *rig.Client, f rig.FormerBalancer) string {
			f.Nodes = []string{"10.0.0.77"}
			k.servedBefore(f.Create(user))
			return "may be another cluster's"
		},
		"one with another address": func(k *testCluster, user *rig.Client, f rig.FormerBalancer) string {
			id, _ := f.Create(user)
			k.servedBefore(id, "203.0.113.250")
			return "the address 203.0.113.250"
		},
		"a shared one": func(k *testCluster, user *rig.Client, f rig.FormerBalancer) string {
			id, address := f.Create(user)
			user.Do("PUT", "lbaas/loadbalancers/"+id, `{"loadbalancer": {"tags": ["kube_service_kubernetes_prod_db"]}}`)
			k.servedBefore(id, address)
			return "is shared"
		},
		"a private one that would be exposed": func(k *testCluster, user *rig.Client, f rig.FormerBalancer) string {
			f.Private = true
			k.servedBefore(f.Create(user))
			return "berth.dev/internal=true"
		},
		"one whose address the Service does not show yet": func(k *testCluster, user *rig.Client, f rig.FormerBalancer) string {
			k.servedBefore(f.Create(user))
			k.dropAddresses()
			return "shows no address"
		},
		"one that could not follow its Service": func(k *testCluster, user *rig.Client, f rig.FormerBalancer) string {
			id, address := f.Create(user)
			k.servedBefore(id, address, annotated(openStackPrefix+"health-monitor-max-retries", "99", openStackPrefix+"enable-health-monitor", "true"))
			return "out of range"
		},
		"one whose address has no room for the mark": func(k *testCluster, user *rig.Client, f rig.FormerBalancer) string {
			k.servedBefore(f.Create(user))
			user.Do("PUT", "floatingips/"+k.ids("floatingip")[0], `{"floatingip": {"description": "Floating IP for Kubernetes external service %s"}}`, strings.Repeat("n", 150))
			return "no room for the mark"
		},
		"one that speaks another protocol": func(k *testCluster, user *rig.Client, f rig.FormerBalancer) string {
			id, address := f.Create(user)
			k.servedBefore(id, address, annotated(openStackPrefix+"proxy-protocol", "true"))
			return "listener tcp-80 is none that the Service asks for"
		},
	} {
		t.Run(name, func(t *testing.T) {
			onAmphora(t, func(k *testCluster, o *rig.OpenStack) {
				k.serveOnOpenStack(inheriting)
				text := arrange(k, o.Client("lab"), k.former("amphora"))
				k.runFor(10 * time.Second)
				s := get(k, web())
				if condition := service.ConditionOf(s); !strings.Contains(condition.Message, text) || len(k.writes()) > 0 || !slices.Equal(s.Finalizers, []string{formerFinalizer}) {
					t.Errorf("the Service says %q, has the finalizers %v, and caused the writes %v", condition.Message, s.Finalizers, k.writes())
				}
			})
		})
	}
}

func TestANewServiceWithoutAClassGetsItsOwnBalancerWhateverItsAnnotationsSay(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		k.serveOnOpenStack(inheriting)
		id, address := k.former("ovn").Create(o.Client("lab"))
		k.start = o.State()
		k.create(web(classless, annotated(openStackPrefix+"load-balancer-id", id, openStackPrefix+"load-balancer-address", address)),
			web(func(s *corev1.Service) { s.Name, s.Spec.LoadBalancerClass = "foreign", new("example.com/lb") }))
		k.settle()
		k.wantCount("loadbalancer", 1)
		k.wantCloud("floatingip", "floating_ip_address", k.ingress()...)
		k.options.Services.WithoutClass = false
		k.restart()
		k.settle()
		k.wantService(web(), v1alpha1.ReasonBlocked, "--service-without-class")
		k.wantCount("loadbalancer", 1)
		k.tearDown()
	})
}

func TestAnAddressThatSomebodyReservedIsNeverReleased(t *testing.T) {
	for description, pinned := range map[string]bool{"in DNS": true, "reserved": false, "Floating IP for Kubernetes external service shop/old": true} {
		t.Run(description, func(t *testing.T) {
			onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
				k.serveOnOpenStack(inheriting)
				user := o.Client("lab")
				id, address := k.former("ovn").Create(user)
				user.Do("PUT", "floatingips/"+k.ids("floatingip")[0], `{"floatingip": {"description": %q}}`, description)
				k.servedBefore(id, address, pinnedTo(map[bool]string{true: address}[pinned]))
				for range 2 {
					k.settle()
					k.wantService(web(), v1alpha1.ReasonConverged, "")
					rig.Equal(k.T, "the address", k.ingress(), []string{address})
					edit(k, web(), pinnedTo(""))
				}
				if i := slices.IndexFunc(k.writes(), func(call wire.Call) bool { return strings.Contains(call.Body, "port_id") }); i >= 0 {
					k.Errorf("the address was moved: %v", k.writes()[i])
				}
				k.delete(web())
				k.settle()
				k.wantCount("loadbalancer", 0)
				k.wantCloud("floatingip", "floating_ip_address description tags", address+" "+description+" []")
			})
		})
	}
}

func (k *testCluster) dropAddresses() {
	s := get(k, web())
	s.Status.LoadBalancer.Ingress = nil
	k.must(k.user.Status().Update(k.Context(), s))
}

func TestAServiceThatLeftBeforeItsTakeOverLosesOnlyItsOwnBalancer(t *testing.T) {
	for name, leave := range map[string]func(*testCluster){
		"deleted": func(k *testCluster) { k.delete(web()) },
		"ClusterIP": func(k *testCluster) {
			edit(k, web(), func(s *corev1.Service) { s.Spec.Type = corev1.ServiceTypeClusterIP })
			k.dropAddresses()
		},
	} {
		for _, cluster := range []string{"kubernetes", "other"} {
			t.Run(name+" of "+cluster, func(t *testing.T) {
				onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
					k.serveOnOpenStack(inheriting)
					former := k.former("ovn")
					former.Cluster = cluster
					id, address := former.Create(o.Client("lab"))
					k.servedBefore(id, address)
					leave(k)
					k.runFor(time.Minute)
					if cluster == "other" {
						k.wantService(web(), v1alpha1.ReasonBlocked, id)
						k.wantService(web(), v1alpha1.ReasonBlocked, formerFinalizer)
						rig.Equal(k.T, "the writes", len(k.balancerWrites()), 0)
						return
					}
					k.wantCount("loadbalancer", 0)
					k.wantCount("floatingip", 0)
					if s := web(); k.user.Get(k.Context(), client.ObjectKeyFromObject(s), s) == nil && len(s.Finalizers)+len(s.Status.Conditions) > 0 {
						k.Errorf("left: %v", s)
					}
				})
			})
		}
	}
}

func TestATakeOverNeedsNoFormerFinalizerAndChecksTheNodesOfALocalService(t *testing.T) {
	onAmphora(t, func(k *testCluster, o *rig.OpenStack) {
		k.serveOnOpenStack(inheriting)
		id, address := k.former("amphora").Create(o.Client("lab"))
		k.servedBefore(id, address, local)
		// This is how a pass leaves it that ends before its first mark.
		edit(k, web(), func(s *corev1.Service) { s.Finalizers = []string{"berth.dev/cloud-resources"} })
		k.settle()
		k.wantCloud("loadbalancer", "id", id)
		k.wantCloud("healthmonitor", "type url_path", "HTTP /healthz")
	})
}

func local(s *corev1.Service) {
	s.Spec.ExternalTrafficPolicy, s.Spec.HealthCheckNodePort = corev1.ServiceExternalTrafficPolicyLocal, 31000
}

func TestAServiceThatComesBackWithoutItsClassLosesItsBalancer(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.serveOnOpenStack(service.Options{})
		k.create(web())
		k.settle()
		edit(k, web(), classless)
		k.settle()
		k.wantCount("loadbalancer", 0)
		rig.Equal(k.T, "the finalizers", len(get(k, web()).Finalizers), 0)
	})
}

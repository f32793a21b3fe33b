package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/controller/service"
	"github.com/berth/berth/internal/report"
	awssandbox "github.com/berth/berth/internal/sandbox/aws"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

// subnetsOf applies the cluster's own network with the command line, and returns the IDs of its subnets.
func subnetsOf(c *rig.Cloud, manifest string) (ids []string) {
	for _, object := range report.Objects(c.Apply(manifest).Plan) {
		if network, ok := object.(*v1alpha1.Network); ok {
			for _, subnet := range network.Status.Subnets {
				ids = append(ids, subnet.ID)
			}
		}
	}
	return ids
}

// serve turns on Services, with one node. What the cloud has by then counts as its start.
func (k *testCluster) serve(options service.Options) {
	options.Secret = client.ObjectKey{Namespace: namespace, Name: "shop"}
	k.options.Services, k.start = options, k.cloud.State()
	k.restart()
	k.create(node("a", "192.168.0.5", "10.0.0.11", "10.0.0.9", "10.6.0.200", "fd00::9"))
}

func (k *testCluster) serveOnOpenStack(options service.Options) {
	options.Cloud = "lab"
	options.Subnets = subnetsOf(k.cloud, rig.Manifest("base", "Network lan: subnets: [{name: main, cidr: 10.0.0.0/24}, {name: six, cidr: 'fd00::/64'}]", rig.Edge))
	k.serve(options)
}

func node(name string, addresses ...string) *corev1.Node {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	for _, address := range addresses {
		n.Status.Addresses = append(n.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: address})
	}
	return n
}

func web(changes ...func(*corev1.Service)) *corev1.Service {
	service := &corev1.Service{ObjectMeta: named("web"), Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeLoadBalancer, LoadBalancerClass: new(service.LoadBalancerClass), Ports: []corev1.ServicePort{{Port: 80, NodePort: 30080}},
	}}
	for _, change := range changes {
		change(service)
	}
	return service
}

func annotated(pairs ...string) func(*corev1.Service) {
	return func(s *corev1.Service) {
		for pair := range slices.Chunk(pairs, 2) {
			reconciler.Annotate(s, pair[0], pair[1])
		}
	}
}

func (k *testCluster) ingress() (addresses []string) {
	for _, ingress := range get(k, web()).Status.LoadBalancer.Ingress {
		addresses = append(addresses, ingress.IP+ingress.Hostname)
	}
	return addresses
}

// wantCloud compares some fields of every new record of a kind.
func (k *testCluster) wantCloud(kind, fields string, want ...string) {
	k.Helper()
	var got []string
	for _, record := range k.cloud.State().Without(k.start).Kind(kind) {
		var values []string
		for field := range strings.FieldsSeq(fields) {
			values = append(values, fmt.Sprint(record.Fields[field]))
		}
		got = append(got, strings.Join(values, " "))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		k.Errorf("each %s has %q as %s, want %q", kind, got, fields, want)
		k.Fatalf("the Service says %v", service.ConditionOf(get(k, web())))
	}
}

func TestAServiceFollowsItsSpecAndItsNodesAndCleansUpOnAChangeOfType(t *testing.T) {
	onAmphora(t, func(k *testCluster, _ *rig.OpenStack) {
		k.serveOnOpenStack(service.Options{NodeGroup: "node-ports"})
		k.create(web(), web(func(s *corev1.Service) { s.Name, s.Spec.LoadBalancerClass = "foreign", nil }))
		k.settle()
		k.wantCloud("floatingip", "floating_ip_address", k.ingress()[0])
		k.wantCloud("member", "address protocol_port", "10.0.0.9 30080")
		k.wantQuiet()

		excluded := node("c", "10.0.0.30")
		excluded.Labels = map[string]string{corev1.LabelNodeExcludeBalancers: ""}
		k.create(node("b", "172.16.0.7", "172.16.0.2"), excluded)
		edit(k, web(), func(s *corev1.Service) {
			s.Spec.LoadBalancerSourceRanges, s.Spec.SessionAffinity = []string{" 192.0.2.9/24", "2001:db8::/32"}, corev1.ServiceAffinityClientIP
			s.Spec.ExternalTrafficPolicy, s.Spec.HealthCheckNodePort = corev1.ServiceExternalTrafficPolicyLocal, 31000
		})
		k.settle()
		k.wantCloud("member", "address monitor_port", "10.0.0.9 31000", "172.16.0.2 31000")
		k.wantCloud("listener", "protocol_port allowed_cidrs", "80 [192.0.2.0/24]")
		k.wantCloud("healthmonitor", "type url_path", "HTTP /healthz")
		if pool := k.cloud.State().Kind("pool")[0]; !strings.Contains(fmt.Sprint(pool.Fields["session_persistence"]), "SOURCE_IP") {
			t.Errorf("the pool is %v", pool.Fields)
		}
		if rules := k.nodeRules(); !slices.Equal(rules, []string{"30080 10.0.0.0/24", "31000 10.0.0.0/24"}) {
			t.Errorf("the nodes' rules are %q", rules)
		}

		edit(k, web(), func(s *corev1.Service) { s.Spec.Type, s.Spec.LoadBalancerClass = corev1.ServiceTypeNodePort, nil })
		k.settle()
		k.wantCount("loadbalancer", 0)
		k.wantCount("floatingip", 0)
		secret := get(k, &corev1.Secret{ObjectMeta: named("shop")})
		if service := get(k, web()); len(service.Finalizers)+len(service.Status.Conditions)+len(secret.Finalizers)+len(k.nodeRules())+len(k.errs) > 0 {
			t.Errorf("left: %v, the Secret's %v, rules %v, errors %v", service, secret.Finalizers, k.nodeRules(), k.errs)
		}
	})
}

func TestWhereOVNIsTheDefaultAServiceIsReadyOnlyOnceTheNodesAdmitItsClients(t *testing.T) {
	for clients, providers := range map[string][]string{"0.0.0.0/0": {"ovn", "amphora"}, "192.0.2.0/24": {"ovn"}} {
		t.Run(clients, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o := rig.NewOpenStack(t, sandbox.Options{Release: sandbox.OVN, Providers: providers})
				k := newCluster(t, o.Cloud, "one")
				k.create(cloudsSecret("shop", o))
				k.serveOnOpenStack(service.Options{NodeGroup: "node-ports"})
				k.onWrite = func(object client.Object, send func() error) error {
					if s, ok := object.(*corev1.Service); ok && len(s.Status.LoadBalancer.Ingress) > 0 && !slices.Contains(k.nodeRules(), "30080 "+clients) {
						t.Errorf("it has an address while the nodes' rules are %q", k.nodeRules())
					}
					return send()
				}
				k.create(web(func(s *corev1.Service) {
					if len(providers) == 1 {
						s.Spec.LoadBalancerSourceRanges = []string{clients}
						local(s)
					}
				}))
				k.settle()
				k.wantService(web(), v1alpha1.ReasonConverged, "")
				k.wantCloud("loadbalancer", "provider", "ovn")
				k.wantQuiet()
			})
		})
	}
}

func (k *testCluster) nodeRules() (rules []string) {
	state := k.cloud.State()
	for _, rule := range state.Kind("security_group_rule") {
		if rule.Fields["security_group_id"] == state.Marked(nodeGroupKey)[0].ID {
			rules = append(rules, fmt.Sprint(rule.Fields["port_range_min"], " ", cmp.Or(rule.Fields["remote_ip_prefix"], any("0.0.0.0/0"))))
		}
	}
	slices.Sort(rules)
	return rules
}

func TestAnInternalDualStackServiceHonoursAnnotationsAndWarnsOfOthers(t *testing.T) {
	onAmphora(t, func(k *testCluster, _ *rig.OpenStack) {
		k.serveOnOpenStack(service.Options{})
		k.create(web(annotated(
			"service.beta.kubernetes.io/openstack-internal-load-balancer", "true", openStackPrefix+"proxy-protocol", "v2",
			openStackPrefix+"lb-method", "LEAST_CONNECTIONS", openStackPrefix+"health-monitor-delay", "20", openStackPrefix+"connection-limit", "100",
		), func(s *corev1.Service) {
			s.Spec.IPFamilies, s.Spec.LoadBalancerIP = []corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol}, "10.0.0.77"
		}))
		k.settle()
		k.wantCloud("member", "address", "10.0.0.9", "fd00::9")
		k.wantCloud("loadbalancer", "vip_address", "10.0.0.77", k.ingress()[1])
		k.wantCloud("pool", "protocol lb_algorithm", "PROXYV2 LEAST_CONNECTIONS", "PROXYV2 LEAST_CONNECTIONS")
		k.wantCloud("healthmonitor", "delay", "20", "20")
		k.wantCount("floatingip", 0)
		k.wantQuiet()
		if events := k.recorded(); strings.Count(events, "Warning") != 1 || !strings.Contains(events, "no effect: "+openStackPrefix+"connection-limit") {
			t.Errorf("events:\n%s", events)
		}
		// Ranges of one family must not leave the other open to all.
		edit(k, web(), func(s *corev1.Service) { s.Spec.LoadBalancerSourceRanges = []string{"10.0.0.0/8"} })
		k.settle()
		k.wantCloud("loadbalancer", "vip_address", "10.0.0.77")
		k.tearDown()
	})
}

func TestAFaultyServiceKeepsItsBalancerAndCanStillBeDeleted(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.serveOnOpenStack(service.Options{})
		k.create(web())
		k.settle()
		writes, address := len(k.writes()), k.ingress()
		for text, change := range map[string]func(*corev1.Service){
			"one of false, true":               annotated("berth.dev/internal", "yes"),
			"none with that ID":                annotated(openStackPrefix+"subnet-id", "missing"),
			"Name at most 8":                   annotated(awsPrefix+"subnets", "a,b,c,d,e,f,g,h,i"),
			"this is no reference":             annotated(openStackPrefix+"default-tls-container-ref", "BEGIN KEY"),
			"security-groups is not supported": annotated(awsPrefix+"security-groups", "sg-1"),
			"means a private balancer":         annotated(awsPrefix+"type", "external"),
			"listeners[0].certificate":         annotated(awsPrefix+"ssl-cert", certificateARN),
			"none of the Service's TCP ports":  annotated(awsPrefix+"ssl-cert", certificateARN, awsPrefix+"ssl-ports", "https"),
			"cannot do on every port":          annotated(awsPrefix+"target-group-attributes", "preserve_client_ip.enabled=false"),
			"is no CIDR":                       annotated(corev1.AnnotationLoadBalancerSourceRangesKey, "office"),
			"nobody could connect":             annotated(corev1.AnnotationLoadBalancerSourceRangesKey, "2001:db8::/32"),
			"out of range":                     annotated(openStackPrefix+"health-monitor-max-retries", "99"),
			"only TCP and UDP":                 func(s *corev1.Service) { s.Spec.Ports[0].Protocol = corev1.ProtocolSCTP },
			"no node port":                     func(s *corev1.Service) { s.Spec.Ports[0].NodePort = 0 },
			"loadBalancerIP":                   func(s *corev1.Service) { s.Spec.LoadBalancerIP = "fd00::1" },
		} {
			edit(k, web(), func(s *corev1.Service) { s.Spec, s.Annotations = web(change).Spec, web(change).Annotations })
			k.settle()
			k.wantCondition(service.ConditionOf(get(k, web())), v1alpha1.ReasonInvalid, text)
		}
		if len(k.writes()) != writes || !slices.Equal(k.ingress(), address) {
			t.Errorf("writes %v, address %v", k.writes()[writes:], k.ingress())
		}
		k.tearDown()
	})
}

func TestARetainedAddressComesBackAndAChosenOneIsNeverReleased(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		k.serveOnOpenStack(service.Options{})
		k.create(web())
		k.settle()
		address := k.ingress()[0]
		edit(k, web(), annotated(openStackPrefix+"keep-floatingip", "true"))
		k.delete(web())
		k.settle()
		k.wantCount("loadbalancer", 0)
		k.create(web())
		k.settle()
		if now := k.ingress(); !slices.Equal(now, []string{address}) {
			t.Fatalf("the address was %s, and is %v", address, now)
		}
		k.delete(web())
		k.settle()
		k.wantCount("floatingip", 0)

		user := o.Client("lab")
		reserved := user.Do("POST", "floatingips", `{"floatingip": {"floating_network_id": %q}}`, user.List("networks?name=public")[0].ID)["floating_ip_address"].(string)
		k.start = o.State()
		k.create(web(func(s *corev1.Service) { s.Spec.LoadBalancerIP = reserved }))
		k.settle()
		if now := k.ingress(); !slices.Equal(now, []string{reserved}) {
			t.Fatalf("the address is %v, want %s", now, reserved)
		}
		k.tearDown()
	})
}

// servingOnAWS runs a test with Services in two zones, and a node group.
func servingOnAWS(t *testing.T, test func(*testCluster)) {
	onAWS(t, func(k *testCluster, credentials *corev1.Secret) {
		credentials.ObjectMeta, credentials.Data[keySecretAccessKey] = named("shop"), []byte(awssandbox.SecretAccessKey+"\n")
		k.create(credentials)
		base := rig.Manifest("base",
			"Network vpc: aws: {cidrs: [10.0.0.0/16]}, subnets: [{name: a, cidr: 10.0.0.0/24, zone: eu-west-1a}, {name: b, displayName: edge, cidr: 10.0.1.0/24, zone: eu-west-1b}]",
			"Router edge: gateway: {}, subnets: [{ref: vpc/a}, {ref: vpc/b}]")
		k.serve(service.Options{Region: "eu-west-1", NodeGroup: "node-ports", Subnets: subnetsOf(k.cloud, strings.Replace(base, "openstack: {cloud: lab}", "aws: {region: eu-west-1}", 1))})
		test(k)
	})
}

func TestAServiceOnAWS(t *testing.T) {
	servingOnAWS(t, func(k *testCluster) {
		k.create(web(func(s *corev1.Service) {
			s.Spec.Ports = append(s.Spec.Ports, corev1.ServicePort{Protocol: corev1.ProtocolUDP, Port: 53, NodePort: 30053})
			s.Spec.LoadBalancerSourceRanges = []string{"192.0.2.0/24"}
		}))
		k.settle()
		k.wantCloud("elastic-ip", "publicIp", slices.Sorted(slices.Values(k.ingress()))...)
		k.wantCount("elastic-ip", 2)
		k.wantCloud("targetgroup", "Protocol HealthCheckPort", "TCP traffic-port", "UDP 10256")
		if groups := fmt.Sprint(k.cloud.State().Kind("targetgroup")); !strings.Contains(groups, "10.0.0.9") || !strings.Contains(groups, "30053") {
			t.Errorf("the target groups are %s", groups)
		}
		k.wantQuiet()
		k.delete(web())
		k.settle()
		if left := k.cloud.State().Without(k.start); len(left) != 1 || rig.KeyOf(left[0]) != nodeGroupKey {
			t.Errorf("left: %v", left)
		}
	})
}

func TestCase16TwoClustersWithDefaultSettingsKeepTheirOwnBalancers(t *testing.T) {
	onOpenStack(t, func(one *testCluster, o *rig.OpenStack) {
		one.serveOnOpenStack(service.Options{})
		two := newCluster(one.T, o.Cloud, "two")
		two.create(cloudsSecret("shop", o))
		one.create(web())
		one.settle()
		two.serve(one.options.Services)
		two.create(web())
		two.settle()
		one.wantCount("loadbalancer", 2)
		if slices.Equal(one.ingress(), two.ingress()) {
			t.Errorf("both have the address %v", one.ingress())
		}
		two.tearDown()
		one.wantQuiet()
	})
}

func TestCase9NoReconcileSucceedsUntilTheServiceIsStored(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.serveOnOpenStack(service.Options{})
		k.create(web())
		for _, value := range []struct {
			name      string
			in        func(*corev1.Service) bool
			balancers int
		}{
			{"finalizer", func(s *corev1.Service) bool { return reconciler.HasFinalizer(s) }, 0},
			{"address", func(s *corev1.Service) bool { return len(s.Status.LoadBalancer.Ingress) > 0 }, 1},
		} {
			refusals := 0
			k.onWrite = func(object client.Object, send func() error) error {
				if service, ok := object.(*corev1.Service); ok && value.in(service) {
					refusals++
					return errors.New("denied by a webhook")
				}
				return send()
			}
			for attempt := 0; refusals < 5; attempt++ {
				before := refusals
				result, err := k.step(service.Request)
				if refusals > before && err == nil || result.RequeueAfter >= resync || attempt == 50 {
					t.Fatalf("without its %s stored, attempt %d ended with %v and error %v", value.name, attempt, result, err)
				}
				time.Sleep(time.Second)
			}
			k.wantCount("loadbalancer", value.balancers)
		}
		k.onWrite = nil
		k.settle()
		k.wantCount("loadbalancer", 1)
		k.wantCloud("floatingip", "floating_ip_address", k.ingress()[0])
	})
}

func TestCase9AServiceThatVanishedIsCountedAndTakenBack(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.serveOnOpenStack(service.Options{})
		k.create(web())
		k.settle()
		edit(k, web(), func(s *corev1.Service) { s.Finalizers = nil })
		k.delete(web())
		k.settle()
		if count := leftoverCount(k.T, service.Request); count != 1 {
			t.Errorf("the metric counts %v leftovers", count)
		}
		k.create(web())
		k.settle()
		k.wantCount("loadbalancer", 1)
		k.tearDown()
	})
}

// Every test's reconciles pass through this check.
func TestTheMutationCheckCatchesAnEditOfACachedService(t *testing.T) {
	onOpenStack(t, func(k *testCluster, _ *rig.OpenStack) {
		k.create(web())
		dirty := reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			var services corev1.ServiceList
			err := k.cache.List(ctx, &services)
			service := services.Items[0]
			service.Spec.Ports[0].NodePort++
			return reconcile.Result{}, err
		})
		_, err := dirty.Reconcile(k.ctx, service.Request)
		if names := k.cache.mutated(); err != nil || len(names) != 1 {
			t.Errorf("the check found %v, error %v", names, err)
		}
	})
}

func leftoverCount(t *testing.T, request reconcile.Request) float64 {
	families, err := metrics.Registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == "berth_leftover_objects" && metric.GetLabel()[1].GetValue() == request.Name {
				return metric.GetGauge().GetValue()
			}
		}
	}
	return 0
}

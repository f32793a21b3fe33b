package controller

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/controller/service"
	"github.com/berth/berth/test/rig"
)

const certificateARN = "arn:aws:acm:eu-west-1:123456789012:certificate/one"

// wantShown fails unless the new records of a kind show each of the texts.
func (k *testCluster) wantShown(kind string, texts ...string) {
	k.Helper()
	shown := fmt.Sprint(k.cloud.State().Without(k.start).Kind(kind))
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			k.Errorf("no %s has %s: %s; the Service says %v", kind, text, shown, service.ConditionOf(get(k, web())))
		}
	}
}

func withUDP(s *corev1.Service) {
	s.Spec.Ports = append(s.Spec.Ports, corev1.ServicePort{Protocol: corev1.ProtocolUDP, Port: 80, NodePort: 30080})
}

func TestTheAnnotationsOfAWSsControllersAreHonoured(t *testing.T) {
	servingOnAWS(t, func(k *testCluster) {
		k.create(web(annotated(
			awsPrefix+"type", "external", awsPrefix+"subnets", "edge", awsPrefix+"proxy-protocol", "*", awsPrefix+"cross-zone-load-balancing-enabled", "true",
			awsPrefix+"ssl-cert", certificateARN, awsPrefix+"ssl-ports", "https", awsPrefix+"listener-attributes.TCP-80", "tcp.idle_timeout.seconds=900",
		), func(s *corev1.Service) {
			s.Spec.Ports = append(s.Spec.Ports, corev1.ServicePort{Name: "https", Port: 443, NodePort: 30443})
			s.Spec.ExternalTrafficPolicy, s.Spec.HealthCheckNodePort = corev1.ServiceExternalTrafficPolicyLocal, 31000
			s.Spec.LoadBalancerSourceRanges = []string{"192.0.2.0/24"}
		}))
		k.settle()
		k.wantCloud("loadbalancer", "Scheme", "internal")
		k.wantShown("loadbalancer", "load_balancing.cross_zone.enabled:true")
		k.wantCloud("listener", "Port Protocol", "443 TLS", "80 TCP")
		k.wantShown("listener", certificateARN, "TLS13", "tcp.idle_timeout.seconds:900")
		k.wantShown("targetgroup", "proxy_protocol_v2.enabled:true", "preserve_client_ip.enabled:true")
		if group := fmt.Sprint(k.cloud.State().Marked(nodeGroupKey)); !strings.Contains(group, "192.0.2.0/24") {
			t.Errorf("the nodes do not admit the clients: %s", group)
		}
		if zones := fmt.Sprint(k.cloud.State().Kind("loadbalancer")[0].Fields["AvailabilityZones"]); !strings.Contains(zones, "eu-west-1b") || strings.Contains(zones, "eu-west-1a") {
			t.Errorf("the balancer is in %s, want only the subnet edge", zones)
		}
		k.wantCloud("loadbalancer", "DNSName", k.ingress()...)
		k.wantQuiet()

		listeners := fmt.Sprint(k.ids("listener"))
		edit(k, web(), func(s *corev1.Service) {
			s.Spec.ExternalTrafficPolicy, s.Spec.HealthCheckNodePort = corev1.ServiceExternalTrafficPolicyCluster, 0
			delete(s.Annotations, awsPrefix+"listener-attributes.TCP-80")
			s.Annotations[awsPrefix+"ssl-ports"] = "80"
		})
		k.settle()
		k.wantCloud("listener", "Port Protocol", "443 TCP", "80 TLS")
		k.wantShown("targetgroup", "preserve_client_ip.enabled:false")
		if now := fmt.Sprint(k.ids("listener")); now != listeners {
			t.Errorf("the listeners were %s, and are %s", listeners, now)
		}
	})
}

func TestOnAWSTCPAndUDPShareAPort(t *testing.T) {
	servingOnAWS(t, func(k *testCluster) {
		k.create(web(annotated(awsPrefix+"connection-idle-timeout", "900")))
		k.settle()
		edit(k, web(), withUDP)
		k.settle()
		k.wantCloud("listener", "Port Protocol", "80 TCP_UDP")
		k.wantCloud("targetgroup", "Protocol HealthCheckProtocol", "TCP_UDP TCP")
		k.wantShown("listener", "tcp.idle_timeout.seconds:900")
		k.wantQuiet()
		edit(k, web(), func(s *corev1.Service) { s.Spec.Ports[1].NodePort++ })
		k.settle()
		k.wantService(web(), v1alpha1.ReasonInvalid, "the same nodePort")
	})
}

func TestOnAWSTheClientIPSettingIsForTheTCPPorts(t *testing.T) {
	servingOnAWS(t, func(k *testCluster) {
		k.create(web(withUDP, annotated(awsPrefix+"target-group-attributes", "preserve_client_ip.enabled=false"), func(s *corev1.Service) { s.Spec.Ports[1].Port = 53 }))
		k.settle()
		k.wantService(web(), v1alpha1.ReasonConverged, "")
	})
}

func TestOctaviaEndsTLSAndNamesTheClientOnTheTCPPorts(t *testing.T) {
	onAmphora(t, func(k *testCluster, _ *rig.OpenStack) {
		k.serveOnOpenStack(service.Options{})
		k.create(web(withUDP))
		k.settle()
		edit(k, web(), annotated(openStackPrefix+"default-tls-container-ref", "one", openStackPrefix+"x-forwarded-for", "true"))
		k.settle()
		k.wantCloud("listener", "protocol default_tls_container_ref insert_headers", "TERMINATED_HTTPS one map[X-Forwarded-For:true]", "UDP <nil> map[]")
		k.wantCloud("healthmonitor", "type", "TCP", "UDP-CONNECT")
	})
}

func TestTCPOnlySettingsGoToTheTCPPortsAndAreRefusedWithoutOne(t *testing.T) {
	onAmphora(t, func(k *testCluster, _ *rig.OpenStack) {
		k.serveOnOpenStack(service.Options{})
		k.create(web(withUDP, annotated(openStackPrefix+"proxy-protocol", "true", openStackPrefix+"timeout-client-data", "9000", openStackPrefix+"timeout-member-connect", "900")))
		k.settle()
		k.wantCloud("pool", "protocol", "PROXY", "UDP")
		k.wantShown("listener", "timeout_client_data:9000")
		edit(k, web(), func(s *corev1.Service) { s.Spec.Ports = s.Spec.Ports[1:] })
		k.settle()
		k.wantService(web(), v1alpha1.ReasonInvalid, "only for TCP")
	})
}

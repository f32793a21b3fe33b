package service

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// awsSettings are those that only the annotations of AWS's controllers give.
type awsSettings struct {
	balancer            v1alpha1.AWSLoadBalancer
	certificate, policy string
	// tlsPorts and the keys of idleTimeouts are numbers of TCP ports.
	tlsPorts         []int32
	idleTimeouts     map[int32]*metav1.Duration
	preserveClientIP *bool
	sticky           bool
}

var optionalFlag = map[string]*bool{"true": new(true), "false": new(false)}

// attributes reads an annotation that is a list of KEY=VALUE, as if each item were an annotation named prefix+KEY.
func (a *annotations) attributes(key string, read func(items *annotations, prefix string)) {
	items, prefix := &annotations{unread: map[string]string{}}, key+" "
	for _, item := range a.list(key) {
		name, value, paired := strings.Cut(item, "=")
		if !paired {
			a.refuse(key, "has %.60q. Write KEY=VALUE", item)
		}
		items.unread[prefix+strings.TrimSpace(name)] = value
	}
	read(items, prefix)
	a.errs, a.ignored = append(a.errs, items.errs...), append(a.ignored, slices.Sorted(maps.Keys(items.unread))...)
}

// readAWS reads them on either cloud, so that what a cloud lacks is refused.
func (s *settings) readAWS(a *annotations, service *corev1.Service, onAWS bool) {
	s.readScheme(a, onAWS)
	s.readTLS(a, service)
	if subnets := a.list(awsPrefix + "subnets"); len(s.subnets) == 0 {
		s.subnets = subnets
	} else if len(subnets) > 0 {
		a.refuse(awsPrefix+"subnets", "and %ssubnet-id both choose the subnets. Remove one", openStackPrefix)
	}
	oneOf(a, awsPrefix+"ip-address-type", map[string]bool{"ipv4": true})
	oneOf(a, awsPrefix+"backend-protocol", map[string]bool{"tcp": true})
	proxied := oneOf(a, awsPrefix+"proxy-protocol", map[string]bool{"*": true})
	s.listener.IdleTimeout = cmp.Or(s.listener.IdleTimeout, a.duration(awsPrefix+"connection-idle-timeout", time.Second))
	s.aws.idleTimeouts = map[int32]*metav1.Duration{}
	for _, port := range service.Spec.Ports {
		for _, protocol := range []string{"TCP", "TCP_UDP"} {
			a.attributes(fmt.Sprintf("%slistener-attributes.%s-%d", awsPrefix, protocol, port.Port), func(items *annotations, prefix string) {
				s.aws.idleTimeouts[port.Port] = cmp.Or(items.duration(prefix+"tcp.idle_timeout.seconds", time.Second), s.aws.idleTimeouts[port.Port])
			})
		}
	}
	a.attributes(awsPrefix+"target-group-attributes", func(items *annotations, prefix string) {
		proxied = items.flag(prefix+"proxy_protocol_v2.enabled") || proxied
		s.aws.preserveClientIP = oneOf(items, prefix+"preserve_client_ip.enabled", optionalFlag)
		s.aws.sticky = items.flag(prefix + "stickiness.enabled")
		oneOf(items, prefix+"stickiness.type", map[string]bool{"source_ip": true})
		if onAWS {
			s.aws.balancer.DeregistrationDelay = parse(items, prefix+"deregistration_delay.timeout_seconds", "whole seconds", func(text string) (*metav1.Duration, bool) {
				seconds, err := strconv.ParseUint(text, 10, 16)
				return &metav1.Duration{Duration: time.Duration(seconds) * time.Second}, err == nil
			})
		}
	})
	if proxied {
		s.listener.ProxyProtocol = cmp.Or(s.listener.ProxyProtocol, v1alpha1.ProxyV2)
	}
	a.attributes(awsPrefix+"attributes", func(items *annotations, prefix string) {
		if onAWS {
			s.aws.balancer.CrossZone = cmp.Or(oneOf(a, awsPrefix+"cross-zone-load-balancing-enabled", optionalFlag), oneOf(items, prefix+"load_balancing.cross_zone.enabled", optionalFlag))
		}
	})
}

// readScheme makes a Service private if any annotation says so, or if the AWS Load Balancer Controller would by default.
func (s *settings) readScheme(a *annotations, onAWS bool) {
	scheme := oneOf(a, awsPrefix+"scheme", map[string]*bool{"internal": new(true), "internet-facing": new(false)})
	internal := oneOf(a, awsPrefix+"internal", optionalFlag)
	privateByDefault := oneOf(a, awsPrefix+"type", map[string]bool{"external": true, "nlb-ip": true, "nlb": false})
	s.internal = s.internal || cloud.OrZero(scheme) || cloud.OrZero(internal)
	switch {
	case s.internal || !privateByDefault || scheme != nil || internal != nil:
	case onAWS:
		s.internal = true
	default:
		// A guess would either expose the Service or release its address.
		a.refuse(awsPrefix+"type", "means a private balancer on AWS. Set %sscheme to internal or internet-facing", awsPrefix)
	}
}

func (s *settings) readTLS(a *annotations, service *corev1.Service) {
	certificates, chosen := a.list(awsPrefix+"ssl-cert"), a.list(awsPrefix+"ssl-ports")
	s.aws.policy = a.text(awsPrefix + "ssl-negotiation-policy")
	if len(certificates) == 0 && len(chosen) == 0 && s.aws.policy == "" {
		return
	} else if len(certificates) != 1 {
		a.refuse(awsPrefix+"ssl-cert", "names %d certificates. For TLS, name one", len(certificates))
		return
	}
	if s.aws.certificate = certificates[0]; len(chosen) == 0 {
		chosen = []string{"*"}
	}
	for _, name := range chosen {
		before := len(s.aws.tlsPorts)
		for _, port := range service.Spec.Ports {
			if isTCP(port) && (name == "*" || name == port.Name || name == strconv.Itoa(int(port.Port))) {
				s.aws.tlsPorts = append(s.aws.tlsPorts, port.Port)
			}
		}
		if len(s.aws.tlsPorts) == before {
			a.refuse(awsPrefix+"ssl-ports", "is %.60q, which is none of the Service's TCP ports. Name one", name)
		}
	}
}

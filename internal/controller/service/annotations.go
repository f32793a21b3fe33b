package service

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth/berth/api/v1alpha1"
)

// The prefixes of other controllers' annotations.
const (
	openStackPrefix = "loadbalancer.openstack.org/"
	awsPrefix       = "service.beta.kubernetes.io/aws-load-balancer-"
)

// mostSubnets is more than any region has zones.
const mostSubnets = 8

// harmless matches the annotations that bear neither on who can connect nor on what is sent. Only these may be ignored.
var harmless = regexp.MustCompile(`^(` +
	regexp.QuoteMeta(openStackPrefix) + `(load-balancer-(id|address)|connection-limit|timeout-member-data|timeout-tcp-inspect)|` +
	regexp.QuoteMeta(awsPrefix) + `(name|additional-resource-tags|nlb-target-type|target-node-labels|cross-zone-load-balancing-enabled|` +
	`minimum-load-balancer-capacity|(access-log|connection-draining|healthcheck)-.*))$`)

// settings are what a Service's annotations ask for.
type settings struct {
	internal, retain bool
	// checked says whether it is to have health checks, if an annotation does.
	checked *bool
	// subnets are IDs or names.
	subnets                []string
	memberSubnet, network  string
	flavor, zone, hostname string
	nodes                  labels.Selector
	// listener and check hold what applies to every port.
	listener v1alpha1.Listener
	check    v1alpha1.HealthCheck
	aws      awsSettings
	// ignored are other controllers' annotations that have no effect here.
	ignored []string
}

// annotations reads values, and collects what is wrong with them.
type annotations struct {
	unread  map[string]string
	errs    []error
	ignored []string
}

func (a *annotations) text(key string) string {
	defer delete(a.unread, key)
	return strings.TrimSpace(a.unread[key])
}

func (a *annotations) list(key string) (items []string) {
	for item := range strings.SplitSeq(a.text(key), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (a *annotations) refuse(key, format string, args ...any) {
	a.errs = append(a.errs, fmt.Errorf("the annotation %s %s", key, fmt.Sprintf(format, args...)))
}

// parse returns the zero value for an annotation that is absent or wrong.
func parse[T any](a *annotations, key, expected string, read func(string) (T, bool)) (value T) {
	text := a.text(key)
	if text == "" {
		return value
	}
	parsed, ok := read(text)
	if !ok {
		a.refuse(key, "is %.60q. Write %s", text, expected)
		return value
	}
	return parsed
}

func oneOf[T any](a *annotations, key string, values map[string]T) T {
	return parse(a, key, "one of "+strings.Join(slices.Sorted(maps.Keys(values)), ", "), func(text string) (T, bool) {
		value, ok := values[strings.ToLower(text)]
		return value, ok
	})
}

// flag reports whether any of the annotations is true.
func (a *annotations) flag(keys ...string) (set bool) {
	for _, key := range keys {
		set = oneOf(a, key, map[string]bool{"true": true, "false": false}) || set
	}
	return set
}

func (a *annotations) count(key string) *int32 {
	return parse(a, key, "a whole number above 0", func(text string) (*int32, bool) {
		number, err := strconv.ParseInt(text, 10, 32)
		return new(int32(number)), err == nil && number > 0
	})
}

func (a *annotations) duration(key string, unit time.Duration) *metav1.Duration {
	if count := a.count(key); count != nil {
		return &metav1.Duration{Duration: time.Duration(*count) * unit}
	}
	return nil
}

// readSettings returns all that it could read, even with an error.
func readSettings(service *corev1.Service, onAWS bool) (settings, error) {
	a := &annotations{unread: maps.Clone(service.Annotations)}
	s := settings{
		internal: a.flag("berth.dev/internal", "service.beta.kubernetes.io/openstack-internal-load-balancer"),
		retain:   a.flag("berth.dev/retain-address", openStackPrefix+"keep-floatingip"),
		subnets:  a.list(openStackPrefix + "subnet-id"), memberSubnet: a.text(openStackPrefix + "member-subnet-id"),
		network: a.text(openStackPrefix + "floating-network-id"),
		flavor:  a.text(openStackPrefix + "flavor-id"), zone: a.text(openStackPrefix + "availability-zone"),
		checked: oneOf(a, openStackPrefix+"enable-health-monitor", optionalFlag),
		hostname: parse(a, openStackPrefix+"hostname", "a DNS name", func(text string) (string, bool) {
			return text, len(validation.IsDNS1123Subdomain(text)) == 0
		}),
		nodes: parse(a, openStackPrefix+"node-selector", "a label selector, such as pool=edge", func(text string) (labels.Selector, bool) {
			selector, err := labels.Parse(text)
			return selector, err == nil
		}),
		listener: v1alpha1.Listener{
			ProxyProtocol: oneOf(a, openStackPrefix+"proxy-protocol", map[string]v1alpha1.ProxyProtocol{
				"false": "", "true": v1alpha1.ProxyV1, "v1": v1alpha1.ProxyV1, "v2": v1alpha1.ProxyV2,
			}),
			Algorithm: oneOf(a, openStackPrefix+"lb-method", map[string]v1alpha1.Algorithm{
				"round_robin": v1alpha1.RoundRobin, "least_connections": v1alpha1.LeastConnections,
				"source_ip": v1alpha1.SourceIP, "source_ip_port": v1alpha1.SourceIPPort,
			}),
			Certificate:    a.text(openStackPrefix + "default-tls-container-ref"),
			IdleTimeout:    a.duration(openStackPrefix+"timeout-client-data", time.Millisecond),
			ConnectTimeout: a.duration(openStackPrefix+"timeout-member-connect", time.Millisecond),
		},
		check: v1alpha1.HealthCheck{
			Interval:           a.duration(openStackPrefix+"health-monitor-delay", time.Second),
			Timeout:            a.duration(openStackPrefix+"health-monitor-timeout", time.Second),
			HealthyThreshold:   a.count(openStackPrefix + "health-monitor-max-retries"),
			UnhealthyThreshold: a.count(openStackPrefix + "health-monitor-max-retries-down"),
		},
	}
	if a.flag(openStackPrefix + "x-forwarded-for") {
		s.listener.InsertHeaders = []string{"X-Forwarded-For"}
	}
	s.readAWS(a, service, onAWS)
	// Each is looked up in every pass, which all Services wait for.
	if len(s.subnets) > mostSubnets {
		a.errs, s.subnets = append(a.errs, fmt.Errorf("an annotation names %d subnets. Name at most %d", len(s.subnets), mostSubnets)), nil
	}
	// On a Service without a class, these are the former controller's notes.
	if service.Spec.LoadBalancerClass == nil {
		delete(a.unread, openStackPrefix+"load-balancer-id")
		delete(a.unread, openStackPrefix+"load-balancer-address")
	}
	if s.nodes == nil {
		s.nodes = labels.Everything()
	}
	for _, key := range slices.Sorted(maps.Keys(a.unread)) {
		if harmless.MatchString(key) {
			a.ignored = append(a.ignored, key)
		} else if strings.HasPrefix(key, openStackPrefix) || strings.HasPrefix(key, awsPrefix) {
			a.refuse(key, "is not supported, and may bear on who can connect or on what is sent. Remove it")
		}
	}
	s.ignored = a.ignored
	return s, errors.Join(a.errs...)
}

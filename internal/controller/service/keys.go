package service

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
)

// balancerKey is the key of a Service's balancer of one family. It is part of the stored format.
func balancerKey(service *corev1.Service, family v1alpha1.IPFamily) cloud.Key {
	readable := strings.TrimRight(reconciler.Shorten(service.Namespace+"-"+service.Name, 24), "-")
	return cloud.KindLoadBalancer.Key(readable + "-" + cloud.Hash(16, service.Namespace, service.Name, string(family)))
}

func balancerKeys(service *corev1.Service) []cloud.Key {
	return []cloud.Key{balancerKey(service, v1alpha1.IPv4), balancerKey(service, v1alpha1.IPv6)}
}

var nodeGroupKey = cloud.KindSecurityGroup.Key("node-ports")

// IsKey reports whether a key is one that this package gives to an object.
func IsKey(key cloud.Key) bool {
	return key == nodeGroupKey || balancerKeyPattern.MatchString(string(key))
}

// balancerKeyPattern matches every balancerKey.
var balancerKeyPattern = regexp.MustCompile(`^loadbalancer/.+-[a-z2-7]{16}$`)

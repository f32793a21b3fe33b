package openstack

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func (im *importer) balancer(r *cloud.Resource, key cloud.Key) v1alpha1.Object {
	rec := recordOf[balancerRecord](r)
	spec := v1alpha1.LoadBalancerSpec{
		Labelling: labelsOf(r, key), Ownership: im.adopt(r), Subnets: []v1alpha1.Reference{im.Ref(rec.SubnetID)}, Address: r.Fields["address"],
		PublicIP: im.addressOn(r.Port, r.Addresses, key), OpenStack: &v1alpha1.OpenStackLoadBalancer{Provider: rec.Provider, Zone: rec.Zone},
	}
	if rec.FlavorID != "" {
		spec.OpenStack.Flavor = new(im.Ref(rec.FlavorID))
	}
	for _, ref := range rec.Listeners {
		spec.Listeners = append(spec.Listeners, im.listener(im.byID(typeListener, ref.ID), rec.Provider))
	}
	slices.SortFunc(spec.Listeners, func(a, b v1alpha1.Listener) int {
		return cmp.Or(cmp.Compare(a.Port, b.Port), cmp.Compare(a.Protocol, b.Protocol))
	})
	return &v1alpha1.LoadBalancer{Spec: spec}
}

func (im *importer) listener(r *cloud.Resource, provider string) v1alpha1.Listener {
	rec := recordOf[listenerRecord](r)
	im.adopt(r)
	spec := v1alpha1.Listener{
		Name: fmt.Sprintf("%s-%d", strings.ToLower(rec.Protocol), rec.Port), Protocol: v1alpha1.ListenerProtocol(rec.Protocol), Port: rec.Port,
		AllowedCIDRs: slices.Sorted(slices.Values(rec.AllowedCIDRs)),
	}
	if spec.Protocol != v1alpha1.TCP && spec.Protocol != v1alpha1.UDP || rec.PoolID == "" || im.Adopted[rec.PoolID] {
		im.refuse("%s cannot be imported: Berth's listeners are TCP or UDP, each with a pool of its own", r.Ref())
	}
	if spec.Protocol == v1alpha1.TCP && provider != providerOVN && rec.ClientTimeout == rec.MemberTimeout && rec.ClientTimeout > 0 {
		spec.IdleTimeout = &metav1.Duration{Duration: milliseconds(rec.ClientTimeout)}
	}
	resource := im.byID(typePool, rec.PoolID)
	im.adopt(resource)
	pool := recordOf[poolRecord](resource)
	spec.Algorithm, spec.ProxyProtocol = keyOf(algorithms, pool.Algorithm), keyOf(proxyProtocols, pool.Protocol)
	spec.SessionPersistence = keyOf(persistences, pool.Persistence.Type)
	if spec.ProxyProtocol == "" && pool.Protocol != rec.Protocol {
		im.refuse("%s speaks %s, and Berth's pools speak their listener's protocol or PROXY", resource.Ref(), pool.Protocol)
	}
	if pool.MonitorID != "" {
		spec.HealthCheck = im.healthCheck(im.byID(typeMonitor, pool.MonitorID))
	}
	members := slices.SortedFunc(slices.Values(pool.members), func(a, b member) int { return strings.Compare(a.endpoint(), b.endpoint()) })
	for _, m := range members {
		if cloud.OrZero(m.MonitorPort) != cloud.OrZero(members[0].MonitorPort) || m.MonitorPort != nil && spec.HealthCheck == nil {
			im.refuse("the members of %s have monitor ports that one healthCheck.port cannot stand for", resource.Ref())
		} else if spec.HealthCheck != nil {
			spec.HealthCheck.Port = m.MonitorPort
		}
		entry := v1alpha1.Member{Address: canonicalAddress(m.Address), TargetPort: unless(m.Port, rec.Port)}
		if m.Subnet != "" {
			entry.Subnet = new(im.Ref(m.Subnet))
		}
		spec.Members = append(spec.Members, entry)
	}
	return spec
}

func (im *importer) healthCheck(r *cloud.Resource) *v1alpha1.HealthCheck {
	rec := recordOf[monitorRecord](r)
	im.adopt(r)
	check := &v1alpha1.HealthCheck{
		Protocol: keyOf(checkTypes, rec.Type), HealthyThreshold: &rec.Healthy, UnhealthyThreshold: &rec.Unhealthy,
		Interval: &metav1.Duration{Duration: seconds(rec.Delay)}, Timeout: &metav1.Duration{Duration: seconds(rec.Timeout)},
	}
	if check.Protocol == "" {
		im.refuse("%s is of type %s, and Berth checks by TCP, UDP, HTTP or HTTPS", r.Ref(), rec.Type)
	}
	if isHTTP(check.Protocol) {
		check.Path = rec.Path
	}
	return check
}

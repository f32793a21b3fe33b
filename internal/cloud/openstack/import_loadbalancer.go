package openstack

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func (im *importer) balancer(r *cloud.Resource, key cloud.Key) v1alpha1.Object {
	rec := recordOf[balancerRecord](r)
	spec := v1alpha1.LoadBalancerSpec{
		Labelling: im.labels(r, key), Ownership: im.adopt(r), Subnets: []v1alpha1.Reference{im.Ref(rec.SubnetID)}, Address: r.Text("address"),
		PublicIP: im.addressOn(r.Port, r.Addresses, key), OpenStack: &v1alpha1.OpenStackLoadBalancer{Provider: rec.Provider, Zone: rec.Zone},
	}
	if rec.FlavorID != "" {
		spec.OpenStack.Flavor = new(im.Ref(rec.FlavorID))
	}
	im.OmitWhere(r, map[string]bool{"that it is disabled": !rec.Enabled, "its QoS policy": rec.QoSPolicy != "", "its further addresses": len(rec.MoreAddresses) > 0})
	for _, port := range im.where(ports, "id", r.Port, func(p *cloud.Resource) string { return p.ID }) {
		im.OmitWhere(r, map[string]bool{"the security groups of its port": len(recordOf[portRecord](port).Groups) > 0})
	}
	for _, ref := range rec.Listeners {
		listener := im.byID(typeListener, ref.ID)
		pool := &cloud.Resource{}
		if id := listener.Text(fieldPool); id != "" {
			pool = im.byID(typePool, id)
		}
		if reason := im.whyNotAListener(listener, pool, r); reason != "" {
			im.Omit(listener, "all of it, since %s", reason)
		} else {
			spec.Listeners = append(spec.Listeners, im.listener(listener, pool, rec.Provider))
		}
	}
	for _, ref := range rec.Pools {
		if !im.Adopted[ref.ID] {
			im.Omit(im.byID(typePool, ref.ID), "all of it, since it is the default pool of no imported listener")
		}
	}
	slices.SortFunc(spec.Listeners, func(a, b v1alpha1.Listener) int {
		return cmp.Or(cmp.Compare(a.Port, b.Port), cmp.Compare(a.Protocol, b.Protocol))
	})
	return &v1alpha1.LoadBalancer{Spec: spec}
}

// whyNotAListener says why no listener of a manifest could adopt this one without changing it.
func (im *importer) whyNotAListener(listener, resource, balancer *cloud.Resource) string {
	const ofAService = "kube_service_"
	rec, pool, vip := recordOf[listenerRecord](listener), recordOf[poolRecord](resource), balancer.FirstAddress()
	protocol := plainProtocol(rec.Protocol)
	switch {
	case strings.Contains(listener.Name+" "+listener.Text(fieldTags), ofAService) && !strings.HasPrefix(balancer.Name, ofAService):
		// A Service's own balancer is imported only when it is asked for, and then whole.
		return "a Kubernetes Service has it"
	case !slices.Contains([]v1alpha1.ListenerProtocol{v1alpha1.TCP, v1alpha1.UDP, v1alpha1.HTTP}, protocol):
		return "it speaks " + rec.Protocol
	case rec.Protocol == terminatedHTTPS && rec.Certificate == "":
		return "it has no default certificate"
	case rec.PoolID == "" || len(pool.Listeners) > 1:
		return "it has no pool of its own"
	case keyOf(proxyProtocols, pool.Protocol) == "" && plainProtocol(pool.Protocol) != protocol:
		return "its pool speaks " + pool.Protocol
	}
	for _, m := range pool.members {
		if cloud.OrZero(m.MonitorPort) != cloud.OrZero(pool.members[0].MonitorPort) {
			return "its members are checked on different ports"
		} else if parseRange(m.Address).Addr().Is4() != vip.Is4() {
			return "it has members of another IP family"
		}
	}
	if len(pool.members) > 0 && pool.members[0].MonitorPort != nil &&
		(pool.MonitorID == "" || keyOf(checkTypes, im.byID(typeMonitor, pool.MonitorID).Text(fieldProtocol)) == "") {
		return "its members have a monitor port, and no check that a manifest can have"
	}
	return ""
}

// Octavia's own timeouts, in milliseconds.
const usualIdleTimeout, usualConnectTimeout = 50000, 5000

func (im *importer) listener(r, pool *cloud.Resource, provider string) v1alpha1.Listener {
	rec := recordOf[listenerRecord](r)
	im.adopt(r)
	protocol, ovn := plainProtocol(rec.Protocol), provider == providerOVN
	spec := v1alpha1.Listener{
		Name: fmt.Sprintf("%s-%d", strings.ToLower(string(protocol)), rec.Port), Protocol: protocol, Port: rec.Port,
		AllowedCIDRs: slices.Sorted(slices.Values(rec.AllowedCIDRs)), Certificate: rec.Certificate,
	}
	if headers := rec.insertedHeaders(); len(cloud.Without(headers, v1alpha1.ForwardedHeaders())) == 0 {
		spec.InsertHeaders = headers
	}
	if rec.ConnectionLimit > 0 && !ovn {
		spec.ConnectionLimit = &rec.ConnectionLimit
	}
	if timed := protocol != v1alpha1.UDP && !ovn; timed {
		if rec.ClientTimeout == rec.MemberTimeout && rec.ClientTimeout > 0 {
			spec.IdleTimeout = &metav1.Duration{Duration: milliseconds(rec.ClientTimeout)}
		}
		if rec.ConnectTimeout != usualConnectTimeout && rec.ConnectTimeout > 0 {
			spec.ConnectTimeout = &metav1.Duration{Duration: milliseconds(rec.ConnectTimeout)}
		}
	}
	im.OmitWhere(r, map[string]bool{
		"that it is disabled": !rec.Enabled, "its L7 policies": len(rec.Policies) > 0,
		"its SNI certificates": len(rec.MoreCertificates) > 0, "its client authentication": rec.ClientCA != "",
		"its TLS versions and ciphers": rec.Certificate != "", "its inserted headers": len(rec.insertedHeaders()) != len(spec.InsertHeaders),
		"its connection limit": rec.ConnectionLimit != noConnectionLimit && spec.ConnectionLimit == nil,
		"its idle timeouts":    spec.IdleTimeout == nil && (rec.ClientTimeout != usualIdleTimeout || rec.MemberTimeout != usualIdleTimeout),
		"its connect timeout":  spec.ConnectTimeout == nil && rec.ConnectTimeout != usualConnectTimeout, "its TCP inspect timeout": rec.InspectTimeout != 0,
	})
	im.pool(&spec, pool, ovn)
	return spec
}

// pool adds to a listener what its pool holds.
func (im *importer) pool(spec *v1alpha1.Listener, r *cloud.Resource, ovn bool) {
	im.adopt(r)
	pool := recordOf[poolRecord](r)
	spec.Algorithm, spec.ProxyProtocol = keyOf(algorithms, pool.Algorithm), keyOf(proxyProtocols, pool.Protocol)
	spec.SessionPersistence = keyOf(persistences, pool.Persistence.Type)
	im.OmitWhere(r, map[string]bool{"that it is disabled": !pool.Enabled, "its TLS to the members": pool.TLS, "its persistence by cookie": spec.SessionPersistence == ""})
	if pool.MonitorID != "" {
		spec.HealthCheck = im.healthCheck(im.byID(typeMonitor, pool.MonitorID))
	}
	for _, m := range slices.SortedFunc(slices.Values(pool.members), func(a, b member) int { return strings.Compare(a.endpoint(), b.endpoint()) }) {
		if spec.HealthCheck != nil {
			spec.HealthCheck.Port = m.MonitorPort
		}
		entry := v1alpha1.Member{Address: canonicalAddress(m.Address), TargetPort: unless(m.Port, spec.Port)}
		if m.Subnet != "" {
			entry.Subnet = new(im.Ref(m.Subnet))
		}
		if entry.Weight, entry.Backup, entry.Disabled = m.unusual(); ovn && (entry.Weight != nil || entry.Backup != nil) {
			entry.Weight, entry.Backup = nil, nil
			im.Omit(r, "its members' weight and backup, which the ovn provider ignores")
		}
		im.OmitWhere(r, map[string]bool{"its members' monitor addresses": m.MonitorAddress != "", "its members' names and tags": m.Name != "" || len(userTags(m.Tags)) > 0})
		spec.Members = append(spec.Members, entry)
	}
}

func (im *importer) healthCheck(r *cloud.Resource) *v1alpha1.HealthCheck {
	rec := recordOf[monitorRecord](r)
	check := &v1alpha1.HealthCheck{
		Protocol: keyOf(checkTypes, rec.Type), HealthyThreshold: &rec.Healthy, UnhealthyThreshold: &rec.Unhealthy,
	}
	if check.Protocol == "" {
		im.Omit(r, "all of it, since it checks by %s", rec.Type)
		return nil
	}
	im.adopt(r)
	timed := 0 < rec.Timeout && rec.Timeout <= rec.Delay
	if timed {
		check.Interval, check.Timeout = &metav1.Duration{Duration: seconds(rec.Delay)}, &metav1.Duration{Duration: seconds(rec.Timeout)}
	}
	if isHTTP(check.Protocol) {
		check.Path = rec.Path
	}
	im.OmitWhere(r, map[string]bool{
		"that it is disabled": !rec.Enabled, "its interval and timeout": !timed, "its domain name": rec.Domain != "",
		"its HTTP method": cmp.Or(rec.Method, http.MethodGet) != http.MethodGet, "its expected codes": cmp.Or(rec.Codes, "200") != "200",
	})
	return check
}

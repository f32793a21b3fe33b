package manifest

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// balancerFamily is empty when only the cloud knows it.
func (v *validator) balancerFamily(spec v1alpha1.LoadBalancerSpec) v1alpha1.IPFamily {
	if len(spec.Subnets) > 0 {
		if first := v.subnetOf(&spec.Subnets[0]); first != nil {
			return familyOf(first.cidr.Addr())
		}
	}
	return familyOf(parseAddress(spec.Address))
}

func (s site) loadBalancer(spec v1alpha1.LoadBalancerSpec) {
	s.ownership(spec.Ownership)
	family := s.balancerFamily(spec)
	s.references("subnets", spec.Subnets, kindSubnet)
	if len(spec.Subnets) == 0 {
		s.in("subnets").fail("a balancer needs a subnet. Add one, as in [{ref: NETWORK/SUBNET}]")
	} else {
		s.in("address").fixedAddress(spec.Address, nil, &spec.Subnets[0])
	}
	for i, ref := range spec.Subnets {
		if named := s.subnetOf(&ref); named != nil {
			s.item("subnets", i).inFamily("subnet "+named.ref, familyOf(named.cidr.Addr()), family)
		}
	}
	if spec.PublicIP != nil {
		s.in("publicIP").publicIP(spec.PublicIP)
		s.in("publicIP").inFamily("a public address", v1alpha1.IPv4, family)
	}
	if spec.OpenStack != nil {
		s.in("openstack.flavor").selector(spec.OpenStack.Flavor)
	}
	names, ports := distinct{}, distinct{}
	for i, listener := range spec.Listeners {
		at := s.item("listeners", i)
		at.partName(listener.Name, names)
		if listener.Port != 0 {
			ports.add(at.in("port"), fmt.Sprintf("%s port %d", cmp.Or(listener.Protocol, v1alpha1.TCP), listener.Port))
		}
		at.listener(listener, family)
	}
}

func (s site) listener(listener v1alpha1.Listener, family v1alpha1.IPFamily) {
	s.in("port").between(&listener.Port, 1, maxPort)
	for i, cidr := range listener.AllowedCIDRs {
		s.item("allowedCIDRs", i).inFamily(cidr, familyOf(parseCIDR(cidr).Addr()), family)
	}
	if listener.AllowedCIDRs != nil && len(listener.AllowedCIDRs) == 0 {
		s.in("allowedCIDRs").fail("an empty list would let anyone in. List the clients, or leave it out to mean that")
	}
	s.in("idleTimeout").duration(listener.IdleTimeout, time.Millisecond)
	s.in("connectTimeout").duration(listener.ConnectTimeout, time.Millisecond)
	if listener.HealthCheck != nil {
		s.in("healthCheck").healthCheck(*listener.HealthCheck)
	}
	for i, member := range listener.Members {
		s.item("members", i).member(member, family)
	}
}

func (s site) duration(value *metav1.Duration, unit time.Duration) {
	if value != nil && (value.Duration < unit || value.Duration%unit != 0) {
		s.fail("%s is not a positive multiple of %s. Round it up", value.Duration, unit)
	}
}

func (s site) healthCheck(check v1alpha1.HealthCheck) {
	s.in("port").between(check.Port, 1, maxPort)
	s.in("healthyThreshold").between(check.HealthyThreshold, 1, 10)
	s.in("unhealthyThreshold").between(check.UnhealthyThreshold, 1, 10)
	s.in("interval").duration(check.Interval, time.Second)
	s.in("timeout").duration(check.Timeout, time.Second)
	interval := cmp.Or(check.Interval, &metav1.Duration{Duration: 10 * time.Second})
	if check.Timeout != nil && check.Timeout.Duration > interval.Duration {
		s.in("timeout").fail("%s is longer than the interval of %s. Shorten it, or raise interval", check.Timeout.Duration, interval.Duration)
	}
	switch {
	case check.Path == "":
	case check.Protocol != v1alpha1.CheckHTTP && check.Protocol != v1alpha1.CheckHTTPS:
		s.in("path").fail("only an HTTP or HTTPS check asks for a path. Set protocol to one of them")
	case !strings.HasPrefix(check.Path, "/"):
		s.in("path").fail("a path starts with a slash. Write /%s", check.Path)
	}
}

func (s site) member(member v1alpha1.Member, family v1alpha1.IPFamily) {
	s.in("targetPort").between(member.TargetPort, 1, maxPort)
	switch {
	case !s.exactlyOne(choice{"server", member.Server != nil}, choice{"serverSet", member.ServerSet != nil}, choice{"address", member.Address != ""}):
	case member.Address != "" && member.Port != nil:
		s.in("port").fail("port picks one of a server's ports. For a port number, use targetPort")
	case member.ServerSet == nil:
		s.addressSource(v1alpha1.AddressSource{Address: member.Address, Server: member.Server, Port: member.Port, Subnet: member.Subnet}, family)
	default:
		s.setMembers(member, family)
	}
}

func (s site) setMembers(member v1alpha1.Member, family v1alpha1.IPFamily) {
	s.in("serverSet").ownReference(member.ServerSet, cloud.KindServerSet)
	s.in("subnet").reference(member.Subnet, kindSubnet)
	set := cloud.Lookup[*v1alpha1.ServerSet](s.objects, cloud.KindServerSet, member.ServerSet.Ref)
	if !s.in("port").portOfServer(member.Port) || set == nil {
		return
	}
	for _, server := range samplesOf(set) {
		if !s.addressOfServer("serverSet", server, member.Port, addressNeed{family, s.subnetOf(member.Subnet)}) {
			return
		}
	}
}

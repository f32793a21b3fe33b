package manifest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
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

func (c fieldCheck) loadBalancer(spec v1alpha1.LoadBalancerSpec) {
	c.ownership(spec.Ownership)
	family := c.balancerFamily(spec)
	c.references("subnets", spec.Subnets, kindSubnet)
	if len(spec.Subnets) == 0 {
		c.in("subnets").fail("a balancer needs a subnet. Add one, as in [{ref: NETWORK/SUBNET}]")
	} else {
		c.in("address").fixedAddress(spec.Address, nil, &spec.Subnets[0])
	}
	for i, ref := range spec.Subnets {
		if named := c.subnetOf(&ref); named != nil {
			c.item("subnets", i).inFamily("subnet "+named.ref, familyOf(named.cidr.Addr()), family)
		}
	}
	if spec.PublicIP != nil {
		c.in("publicIP").publicIP(spec.PublicIP)
		c.in("publicIP").inFamily("a public address", v1alpha1.IPv4, family)
	}
	if spec.OpenStack != nil {
		c.in("openstack.flavor").selector(spec.OpenStack.Flavor)
	}
	names, ports := distinct{}, distinct{}
	for i, listener := range spec.Listeners {
		at := c.item("listeners", i)
		at.partName(listener.Name, names)
		if listener.Port != 0 {
			ports.add(at.in("port"), fmt.Sprintf("%s port %d", listener.Protocol.Transport(), listener.Port))
		}
		at.listener(listener, family)
	}
}

func (c fieldCheck) listener(listener v1alpha1.Listener, family v1alpha1.IPFamily) {
	c.in("port").between(&listener.Port, 1, maxPort)
	for i, cidr := range listener.AllowedCIDRs {
		c.item("allowedCIDRs", i).inFamily(cidr, familyOf(parseCIDR(cidr).Addr()), family)
	}
	if listener.AllowedCIDRs != nil && len(listener.AllowedCIDRs) == 0 {
		c.in("allowedCIDRs").fail("an empty list would let anyone in. List the clients, or leave it out to mean that")
	}
	// The text is not quoted, since it may be a private key.
	if strings.ContainsAny(listener.Certificate, " \t\r\n") {
		c.in("certificate").fail("this is no reference. Store the certificate in the cloud, and give its address or ARN")
	}
	for i, header := range listener.InsertHeaders {
		if listener.Protocol != v1alpha1.HTTP {
			c.item("insertHeaders", i).fail("only an HTTP listener inserts headers. Set protocol: HTTP, or use proxyProtocol")
		} else if !slices.Contains(v1alpha1.ForwardedHeaders(), header) {
			c.item("insertHeaders", i).fail("%.60q is none of %s. Choose among those", header, cloud.Set(v1alpha1.ForwardedHeaders()...))
		}
	}
	c.in("connectionLimit").between(listener.ConnectionLimit, 1, math.MaxInt32)
	c.in("idleTimeout").duration(listener.IdleTimeout, time.Millisecond)
	c.in("connectTimeout").duration(listener.ConnectTimeout, time.Millisecond)
	if check := cloud.OrZero(listener.HealthCheck); listener.HealthCheck != nil {
		check.Protocol = cmp.Or(check.Protocol, v1alpha1.CheckProtocol(listener.Protocol))
		c.in("healthCheck").healthCheck(check)
	}
	for i, member := range listener.Members {
		c.item("members", i).member(member, family)
	}
}

func (c fieldCheck) duration(value *metav1.Duration, unit time.Duration) {
	if value != nil && (value.Duration < unit || value.Duration%unit != 0) {
		c.fail("%s is not a positive multiple of %s. Round it up", value.Duration, unit)
	}
}

func (c fieldCheck) healthCheck(check v1alpha1.HealthCheck) {
	c.in("port").between(check.Port, 1, maxPort)
	c.in("healthyThreshold").between(check.HealthyThreshold, 1, 10)
	c.in("unhealthyThreshold").between(check.UnhealthyThreshold, 1, 10)
	c.in("interval").duration(check.Interval, time.Second)
	c.in("timeout").duration(check.Timeout, time.Second)
	interval := cmp.Or(check.Interval, &metav1.Duration{Duration: 10 * time.Second})
	if check.Timeout != nil && check.Timeout.Duration > interval.Duration {
		c.in("timeout").fail("%s is longer than the interval of %s. Shorten it, or raise interval", check.Timeout.Duration, interval.Duration)
	}
	switch {
	case check.Path == "":
	case check.Protocol != v1alpha1.CheckHTTP && check.Protocol != v1alpha1.CheckHTTPS:
		c.in("path").fail("only an HTTP or HTTPS check asks for a path. Set protocol to one of them")
	case !strings.HasPrefix(check.Path, "/"):
		c.in("path").fail("a path starts with a slash. Write /%s", check.Path)
	}
}

func (c fieldCheck) member(member v1alpha1.Member, family v1alpha1.IPFamily) {
	c.in("targetPort").between(member.TargetPort, 1, maxPort)
	c.in("weight").between(member.Weight, 0, 256)
	switch {
	case !c.exactlyOne(choice{"server", member.Server != nil}, choice{"serverSet", member.ServerSet != nil}, choice{"address", member.Address != ""}):
	case member.Address != "" && member.Port != nil:
		c.in("port").fail("port picks one of a server's ports. For a port number, use targetPort")
	case member.ServerSet == nil:
		c.addressSource(v1alpha1.AddressSource{Address: member.Address, Server: member.Server, Port: member.Port, Subnet: member.Subnet}, family)
	default:
		c.setMembers(member, family)
	}
}

func (c fieldCheck) setMembers(member v1alpha1.Member, family v1alpha1.IPFamily) {
	c.in("serverSet").ownReference(member.ServerSet, cloud.KindServerSet)
	c.in("subnet").reference(member.Subnet, kindSubnet)
	set := cloud.Lookup[*v1alpha1.ServerSet](c.objects, cloud.KindServerSet, member.ServerSet.Ref)
	if !c.in("port").portOfServer(member.Port) || set == nil {
		return
	}
	for _, server := range c.samplesOf(set) {
		if !c.addressOfServer("serverSet", server, member.Port, addressNeed{family, c.subnetOf(member.Subnet)}) {
			return
		}
	}
}

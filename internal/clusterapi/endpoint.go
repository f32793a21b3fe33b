package clusterapi

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// apiServerPort is where kubeadm has the API server listen.
const apiServerPort = 6443

// EndpointPort returns the port that the spec gives or implies.
func EndpointPort(spec *infrav1.BerthClusterSpec) int32 {
	if balancer := cloud.OrZero(spec.APIServer).LoadBalancer; balancer != nil && len(balancer.Listeners) > 0 {
		return cmp.Or(spec.ControlPlaneEndpoint.Port, balancer.Listeners[0].Port)
	}
	return cmp.Or(spec.ControlPlaneEndpoint.Port, apiServerPort)
}

// EndpointAddresses returns the addresses of what was made for the endpoint, best first, once that is ready.
func EndpointAddresses(observed map[cloud.Key]v1alpha1.Object) []string {
	object := cmp.Or(observed[BalancerKey], observed[AddressKey], observed[virtualKey])
	if object == nil || object.CommonStatus().Conditions[0].Reason != v1alpha1.ReasonConverged {
		return nil
	}
	var addresses []v1alpha1.Address
	switch object := object.(type) {
	case *v1alpha1.LoadBalancer:
		addresses = object.Status.Addresses
	case *v1alpha1.Port:
		addresses = object.Status.Addresses
	case *v1alpha1.PublicIP:
		return []string{object.Status.Address}
	}
	var texts []string
	// Only its name stands for all the zones of a balancer on AWS.
	for _, wanted := range []v1alpha1.AddressType{v1alpha1.ExternalDNS, v1alpha1.ExternalIP, v1alpha1.InternalDNS, v1alpha1.InternalIP} {
		for _, address := range addresses {
			if address.Type == wanted {
				texts = append(texts, address.Address)
			}
		}
	}
	return texts
}

// LeadsElsewhere reports whether the host is none of the endpoint's addresses. A name of the user's own may stand for any.
func LeadsElsewhere(host string, addresses []string) bool {
	_, err := netip.ParseAddr(host)
	return (err == nil || strings.Contains(host, ".elb.")) && len(addresses) > 0 && !slices.Contains(addresses, host)
}

// balancerOf fills in the default listener, and the default member of each.
func balancerOf(spec *infrav1.BerthClusterSpec) *v1alpha1.LoadBalancer {
	balancer := &v1alpha1.LoadBalancer{Spec: *spec.APIServer.LoadBalancer.DeepCopy()}
	if len(balancer.Spec.Listeners) == 0 {
		balancer.Spec.Listeners = []v1alpha1.Listener{{
			Name: endpointName, Port: EndpointPort(spec), HealthCheck: &v1alpha1.HealthCheck{},
			Members: []v1alpha1.Member{{TargetPort: new(int32(apiServerPort))}},
		}}
	}
	for i, listener := range balancer.Spec.Listeners {
		if len(listener.Members) == 0 {
			balancer.Spec.Listeners[i].Members = []v1alpha1.Member{{}}
		}
	}
	return balancer
}

func standsForControlPlane(member v1alpha1.Member) bool {
	return member.Server == nil && member.ServerSet == nil && member.Address == ""
}

// reportedName is the name under which a listener's members are reported. On AWS, UDP shares those of TCP on the same port.
func reportedName(spec *infrav1.BerthClusterSpec, listener v1alpha1.Listener) string {
	for _, other := range spec.APIServer.LoadBalancer.Listeners {
		if spec.AWS != nil && other.Port == listener.Port && other.Protocol != v1alpha1.UDP {
			return other.Name
		}
	}
	return listener.Name
}

// SetMembers puts the balancer among the objects, with the control plane's servers, and by listener the members to keep.
func (o Objects) SetMembers(spec *infrav1.BerthClusterSpec, servers []cloud.Key, kept map[string][]v1alpha1.Member) {
	balancer := balancerOf(spec)
	for i, listener := range balancer.Spec.Listeners {
		members := slices.Clone(kept[reportedName(spec, listener)])
		for _, member := range listener.Members {
			if !standsForControlPlane(member) {
				members = append(members, member)
				continue
			}
			for _, server := range servers {
				member.Server = &v1alpha1.Reference{Ref: server.Name()}
				members = append(members, member)
			}
		}
		balancer.Spec.Listeners[i].Members = members
	}
	o.add(endpointName, balancer)
}

// IsMember reports whether each listener that takes the control plane has one of the server's addresses.
func IsMember(spec *infrav1.BerthClusterSpec, observed map[cloud.Key]v1alpha1.Object, server v1alpha1.ServerStatus) bool {
	has := map[string]bool{}
	if balancer, ok := observed[BalancerKey].(*v1alpha1.LoadBalancer); ok {
		for _, listener := range balancer.Status.Listeners {
			has[listener.Name] = slices.ContainsFunc(listener.Members, func(member v1alpha1.MemberStatus) bool {
				return slices.ContainsFunc(server.Addresses, func(a v1alpha1.Address) bool { return a.Address == member.Address })
			})
		}
	}
	return !slices.ContainsFunc(balancerOf(spec).Spec.Listeners, func(listener v1alpha1.Listener) bool {
		return !has[reportedName(spec, listener)] && slices.ContainsFunc(listener.Members, standsForControlPlane)
	})
}

// MembersOf returns, by listener, the members that belong to some servers. It
// takes the objects as they were read from the cloud.
func MembersOf(present []v1alpha1.Object, servers []cloud.Key) map[string][]v1alpha1.Member {
	theirs := map[string]bool{}
	var listeners []v1alpha1.ListenerStatus
	for _, object := range present {
		if server, ok := object.(*v1alpha1.Server); ok && slices.Contains(servers, cloud.KeyOf(server)) {
			for _, address := range server.Status.Addresses {
				theirs[address.Address] = true
			}
		} else if cloud.KeyOf(object) == BalancerKey {
			listeners = object.(*v1alpha1.LoadBalancer).Status.Listeners
		}
	}
	members := map[string][]v1alpha1.Member{}
	for _, listener := range listeners {
		for _, member := range listener.Members {
			if theirs[member.Address] {
				members[listener.Name] = append(members[listener.Name], v1alpha1.Member{Address: member.Address, TargetPort: &member.Port})
			}
		}
	}
	return members
}

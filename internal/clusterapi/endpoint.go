package clusterapi

import (
	"cmp"
	"slices"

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

// SetMembers puts the balancer among the objects, with the control plane's servers, and by listener the members to keep.
func (o Objects) SetMembers(spec *infrav1.BerthClusterSpec, servers []cloud.Key, kept map[string][]v1alpha1.Member) {
	balancer := &v1alpha1.LoadBalancer{Spec: *spec.APIServer.LoadBalancer.DeepCopy()}
	if len(balancer.Spec.Listeners) == 0 {
		balancer.Spec.Listeners = []v1alpha1.Listener{{
			Name: endpointName, Port: EndpointPort(spec), HealthCheck: &v1alpha1.HealthCheck{},
			Members: []v1alpha1.Member{{TargetPort: new(int32(apiServerPort))}},
		}}
	}
	for i, listener := range balancer.Spec.Listeners {
		if len(listener.Members) == 0 {
			listener.Members = []v1alpha1.Member{{}}
		}
		members := slices.Clone(kept[listener.Name])
		for _, member := range listener.Members {
			if member.Server != nil || member.ServerSet != nil || member.Address != "" {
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

// MembersOf returns, by listener, the members that some servers are now. It takes the objects that a stack's marks tell of.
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

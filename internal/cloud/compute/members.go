package compute

import (
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// MemberSources returns the addresses that a balancer's member stands for, less those of servers that are out of service.
func MemberSources(v cloud.View, member v1alpha1.Member) (sources []v1alpha1.AddressSource) {
	source := v1alpha1.AddressSource{Address: member.Address, Server: member.Server, Port: member.Port, Subnet: member.Subnet}
	var servers []cloud.Key
	switch {
	case member.ServerSet != nil:
		servers = cloud.Each(v.Manifest().SetServers(member.ServerSet.Ref), func(server *cloud.Server) cloud.Key { return server.Key })
	case cloud.OrZero(member.Server).Ref != "":
		servers = []cloud.Key{cloud.KindServer.Key(member.Server.Ref)}
	default:
		return []v1alpha1.AddressSource{source}
	}
	for _, server := range servers {
		if v.InService(server) != nil {
			source.Server = &v1alpha1.Reference{Ref: server.Name()}
			sources = append(sources, source)
		}
	}
	return sources
}

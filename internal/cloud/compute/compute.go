// Package compute holds what is special to servers and their sets on every cloud.
package compute

import (
	"slices"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
)

// Complete adds to a driver's expansion what each server's mark must note, and how each set rolls.
func Complete(objects *cloud.Objects, expansion *cloud.Expansion) {
	balancers := balancersByMember(objects)
	for _, desired := range expansion.Resources {
		if server := objects.Server(desired.Key.Name()); desired.Type == cloud.TypeServer && server != nil {
			desired.Generation, desired.KeepsDisk = server.Generation, cloud.OrZero(server.RootVolume).Retain
			desired.NeverReplace, desired.Behind = server.ReplacePolicy == v1alpha1.ReplaceNever, balancers[server.Key]
			desired.Stopped = server.PowerState == v1alpha1.PowerStopped
			if server.Set != nil {
				desired.Behind = slices.Concat(desired.Behind, balancers[cloud.KeyOf(server.Set)])
			}
			desired.Notes = func(v cloud.View) map[string]string { return addressing.Notes(v, server) }
		}
	}
	for _, set := range cloud.All[*v1alpha1.ServerSet](objects) {
		update := cloud.OrZero(set.Spec.Update)
		expansion.Rolls = append(expansion.Rolls, &cloud.Roll{
			Servers:        cloud.Each(objects.SetServers(set.Name), func(server *cloud.Server) cloud.Key { return server.Key }),
			MaxUnavailable: max(1, int(cloud.OrZero(update.MaxUnavailable))),
			MinReady:       time.Duration(update.MinReadySeconds) * time.Second,
			WaitForHealthy: update.WaitForHealthy == nil || *update.WaitForHealthy,
		})
	}
}

// balancersByMember returns the balancers that name each server or set.
func balancersByMember(objects *cloud.Objects) map[cloud.Key][]cloud.Key {
	balancers := map[cloud.Key][]cloud.Key{}
	for key, balancer := range cloud.All[*v1alpha1.LoadBalancer](objects) {
		for _, listener := range balancer.Spec.Listeners {
			for _, member := range listener.Members {
				named := cloud.KindServer.Key(cloud.OrZero(member.Server).Ref)
				if member.ServerSet != nil {
					named = cloud.KindServerSet.Key(member.ServerSet.Ref)
				}
				balancers[named] = append(balancers[named], key)
			}
		}
	}
	return balancers
}

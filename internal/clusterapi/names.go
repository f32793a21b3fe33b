// Package clusterapi turns BerthClusters and BerthMachines into the objects of one stack,
// and the engine's report into what Cluster API expects. It makes no call.
//
// The objects exist only in memory, so there are no children to pause, move or delete.
package clusterapi

import (
	"crypto/rand"
	"strings"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// These names are part of the stored format.
const (
	endpointName = "api"
	bastionName  = "bastion"
	suffixLength = 8
)

// The keys of what a cluster has at most one of.
var (
	BalancerKey = cloud.KindLoadBalancer.Key(endpointName)
	AddressKey  = cloud.KindPublicIP.Key(endpointName)
	BastionKey  = cloud.KindServer.Key(bastionName)
	virtualKey  = cloud.KindPort.Key(endpointName)
)

// label fits any Kubernetes name into a DNS label of at most limit characters, which the suffix keeps unique.
func label(name, suffix string, limit int) string {
	readable := strings.ReplaceAll(name[:min(len(name), limit-len(suffix)-1)], ".", "-")
	return strings.TrimRight(readable, "-") + "-" + suffix
}

// NewStackName is random, as clusters in other namespaces and management clusters may have the same name.
func NewStackName(cluster string) string {
	return label(cluster, strings.ToLower(rand.Text()[:suffixLength]), cloud.MaxStackName)
}

// ServiceStack names the stack for the balancers of a cluster's Services.
func ServiceStack(stack string) string {
	return "svc-" + cloud.Hash(2*suffixLength, stack)
}

// MachineKeys returns the keys of a machine's server and of its public address.
func MachineKeys(machine string) (server, address cloud.Key) {
	name := label(machine, cloud.Hash(suffixLength, machine), cloud.MaxObjectName)
	return cloud.KindServer.Key(name), cloud.KindPublicIP.Key(name)
}

// IsMachines reports whether a key of the stack is a machine's, and not the cluster's own.
func IsMachines(key cloud.Key) bool {
	return (key.Kind() == cloud.KindServer || key.Kind() == cloud.KindPublicIP) && key != BastionKey && key != AddressKey
}

// ProviderID is what the cloud's controller manager gives the server's Node.
func ProviderID(cluster *infrav1.BerthClusterSpec, server v1alpha1.ServerStatus) string {
	if cluster.AWS != nil {
		return "aws:///" + server.Zone + "/" + server.ID
	}
	return "openstack:///" + server.ID
}

func serverID(providerID string) string {
	return providerID[strings.LastIndexByte(strings.TrimRight(providerID, "/"), '/')+1:]
}

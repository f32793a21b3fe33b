package clusterapi

import (
	"slices"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// nodeGroupName is what a port's ref calls the group of the Services' stack, unless the cluster has a group of that name.
const nodeGroupName = "node-ports"

func isNodeGroup(group v1alpha1.Reference) bool { return group.Ref == nodeGroupName }

// JoinsNodeGroup reports whether one of a machine's ports asks for the group of the Services' stack.
func JoinsNodeGroup(cluster *infrav1.BerthClusterSpec, machine *infrav1.BerthMachineSpec) bool {
	return !slices.ContainsFunc(cluster.SecurityGroups, func(g infrav1.SecurityGroup) bool { return g.Name == nodeGroupName }) &&
		slices.ContainsFunc(machine.Ports, func(p v1alpha1.ServerPort) bool {
			return slices.ContainsFunc(cloud.OrZero(p.SecurityGroups), isNodeGroup)
		})
}

// WithNodeGroups returns a machine's spec with those IDs in place of that request. There are none until
// a controller inside the cluster has made the group, which needs the machines first.
func WithNodeGroups(cluster *infrav1.BerthClusterSpec, machine *infrav1.BerthMachineSpec, ids []string) *infrav1.BerthMachineSpec {
	if !JoinsNodeGroup(cluster, machine) {
		return machine
	}
	machine = machine.DeepCopy()
	for _, port := range machine.Ports {
		if i := slices.IndexFunc(cloud.OrZero(port.SecurityGroups), isNodeGroup); i >= 0 {
			*port.SecurityGroups = slices.Replace(*port.SecurityGroups, i, i+1, cloud.Each(ids, func(id string) v1alpha1.Reference { return v1alpha1.Reference{ID: id} })...)
		}
	}
	return machine
}

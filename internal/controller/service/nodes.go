package service

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
)

// scaleDownTaint is the cluster autoscaler's notice that a node is about to go.
const scaleDownTaint = "ToBeDeletedByClusterAutoscaler"

// takesTraffic reports whether a node should be a member. It leaves readiness to the health
// checks, so that a flapping node causes no write to every balancer.
func takesTraffic(node *corev1.Node) bool {
	_, excluded := node.Labels[corev1.LabelNodeExcludeBalancers]
	return !excluded && !reconciler.IsDeleted(node) && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == scaleDownTaint })
}

// nodeAddresses returns the InternalIPs from the lowest up, whatever order they were reported in.
func nodeAddresses(node *corev1.Node) []netip.Addr {
	var addresses []netip.Addr
	for _, address := range node.Status.Addresses {
		if ip, err := netip.ParseAddr(address.Address); err == nil && address.Type == corev1.NodeInternalIP && ip.Unmap().IsGlobalUnicast() {
			addresses = append(addresses, ip.Unmap().WithZone(""))
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return addresses
}

// memberAddresses picks one address of each node: the lowest on one of the subnets, else the lowest of their family.
func memberAddresses(nodes []corev1.Node, selector labels.Selector, family v1alpha1.IPFamily, subnets []*cloud.Resource) []netip.Addr {
	var members []netip.Addr
	for i := range nodes {
		node := &nodes[i]
		addresses := slices.DeleteFunc(nodeAddresses(node), func(ip netip.Addr) bool { return cloud.FamilyOf(ip) != family })
		if len(addresses) > 0 && takesTraffic(node) && selector.Matches(labels.Set(node.Labels)) {
			near := slices.IndexFunc(addresses, func(ip netip.Addr) bool { return subnetOf(ip, subnets) != nil })
			members = append(members, addresses[max(near, 0)])
		}
	}
	slices.SortFunc(members, netip.Addr.Compare)
	return slices.Compact(members)
}

func subnetOf(ip netip.Addr, subnets []*cloud.Resource) *cloud.Resource {
	if i := slices.IndexFunc(subnets, func(subnet *cloud.Resource) bool { return subnet.CIDR.Contains(ip) }); i >= 0 {
		return subnets[i]
	}
	return nil
}

package service

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
)

// awaitNodes returns a condition while none of a balancer's members has joined the node group, so that no traffic can pass.
// One is enough, since the health checks find that one. A member that has no port on the balancer's networks cannot be checked.
// A Service that is ready is not checked again, so that a resync lists no ports.
func (p *pass) awaitNodes(ctx context.Context, svc *desiredService, result *outcome) *metav1.Condition {
	if p.options.NodeGroup == "" || meta.IsStatusConditionTrue(svc.Status.Conditions, conditionType) {
		return nil
	}
	group := result.Observed[nodeGroupKey]
	if group == nil {
		return result.unready(nodeGroupKey)
	}
	admits := func(port *cloud.Resource) bool {
		return port.Text("portSecurity") == "false" || slices.Contains(port.Fields["securityGroups"].Texts(), group.CommonStatus().ID)
	}
	for _, balancer := range svc.balancers {
		ports, err := p.memberPorts(ctx, svc, balancer)
		if err != nil {
			return p.ConditionOf(err)
		}
		if len(ports) > 0 && !slices.ContainsFunc(ports, admits) {
			p.Requeue(reconciler.WhileWaiting)
			return reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting for the nodes to join the security group %s; unless Cluster API does it, add the group to their ports", p.options.NodeGroup)
		}
	}
	return nil
}

// memberPorts returns the ports of a balancer's members. It looks only on the balancer's own networks, as another may have the same addresses.
func (p *pass) memberPorts(ctx context.Context, svc *desiredService, balancer *v1alpha1.LoadBalancer) ([]*cloud.Resource, error) {
	members := map[string]bool{}
	for _, listener := range balancer.Spec.Listeners {
		for _, member := range listener.Members {
			members[member.Address] = true
		}
	}
	var ports []*cloud.Resource
	for _, family := range svc.ipFamilies() {
		for _, subnet := range p.environment.nearSubnets(svc.annotatedService, family) {
			all, err := p.portsOn(ctx, subnet.Network)
			if err != nil {
				return nil, err
			}
			ports = append(ports, cloud.Where(all, func(port *cloud.Resource) bool {
				return port.Holder != "" && slices.ContainsFunc(port.Addresses, func(a cloud.Address) bool { return members[a.IP.String()] })
			})...)
		}
	}
	return ports, nil
}

// portsOn lists a network's ports once in a pass.
func (p *pass) portsOn(ctx context.Context, network string) ([]*cloud.Resource, error) {
	if ports, listed := p.ports[network]; listed {
		return ports, nil
	}
	ports, err := p.session.Find(ctx, cloud.Selector{Type: cloud.TypePort, Network: network})
	if err != nil {
		return nil, fmt.Errorf("reading the nodes' ports: %w", err)
	}
	p.ports[network] = ports
	return ports, nil
}

package service

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
)

// holding is an address that a Service's balancer has.
type holding struct {
	ip netip.Addr
	// subnet is the ID of a private address's subnet, and empty for a public one.
	subnet string
	// balancer is the digest of the balancer's key, which is all that a claim tells.
	balancer string
	// owned is the key of a public address that Berth allocated.
	owned cloud.Key
}

// readHoldings asks the cloud who has which address, since a Service's status may be lost or show a hostname.
func (p *pass) readHoldings(ctx context.Context) error {
	if !slices.ContainsFunc(slices.Concat(p.served, p.leaving), func(s *corev1.Service) bool {
		return s.Spec.LoadBalancerIP != "" || s.Annotations[reservedAnnotation] != ""
	}) {
		return nil
	}
	plan, err := p.session.Observe(ctx)
	if err != nil {
		return fmt.Errorf("reading the Services' addresses: %w", err)
	}
	for _, r := range plan.Owned() {
		if r.Type != cloud.TypePublicIP && r.Type != cloud.TypeLoadBalancer {
			continue
		}
		var holder holding
		if i := slices.IndexFunc(r.Claims, func(claim cloud.Mark) bool { return claim.Stack == p.stack.Name }); i >= 0 {
			holder.balancer = r.Claims[i].ObjectDigest
		} else if r.Mark != nil {
			holder.balancer, holder.owned = r.Mark.AsClaim().ObjectDigest, r.Mark.Key
		}
		for _, address := range r.Addresses {
			holder.ip, holder.subnet = address.IP, address.Subnet
			p.holdings = append(p.holdings, holder)
		}
	}
	return nil
}

// publicHoldings returns the public addresses of a Service, and among them the one that loadBalancerIP names, if any.
func (p *pass) publicHoldings(service *corev1.Service) (all []holding, named holding) {
	chosen, _ := netip.ParseAddr(service.Spec.LoadBalancerIP)
	digest := balancerKey(service, v1alpha1.IPv4).ObjectDigest()
	for _, h := range p.holdings {
		if h.subnet == "" && h.balancer == digest {
			if all = append(all, h); h.ip == chosen {
				named = h
			}
		}
	}
	return all, named
}

// pin settles what loadBalancerIP comes to. A Service that has another public address keeps that and stays served,
// and the condition that is returned says so.
func (p *pass) pin(svc *annotatedService) *metav1.Condition {
	svc.pinned, _ = netip.ParseAddr(svc.Spec.LoadBalancerIP)
	all, named := p.publicHoldings(svc.Service)
	switch {
	case !svc.pinned.Is4() || svc.internal || len(all) == 0:
		return nil
	case named.ip.IsValid():
		svc.keepsOwn = named.owned != ""
		return nil
	}
	svc.pinned, svc.keepsOwn = all[0].ip, svc.retain && all[0].owned != ""
	return reconciler.NotReady(v1alpha1.ReasonBlocked, "loadBalancerIP is %s, and the Service keeps the address that it has, %s; set it to that, or make a Service of another name",
		svc.Spec.LoadBalancerIP, svc.pinned)
}

// reserve blocks a Service whose address another has or asked for first. It does not name that one, which may be another tenant's.
func (p *pass) reserve(svc *desiredService) {
	if svc.obstacle != nil || !svc.pinned.IsValid() {
		return
	}
	family := cloud.FamilyOf(svc.pinned)
	wanted := holding{ip: svc.pinned, balancer: balancerKey(svc.Service, family).ObjectDigest()}
	if svc.internal || family == v1alpha1.IPv6 {
		wanted.subnet = p.environment.subnetsFor(svc.annotatedService, family)[0].ID
	}
	if slices.ContainsFunc(slices.Concat(p.holdings, p.promised), func(h holding) bool {
		return h.ip == wanted.ip && h.subnet == wanted.subnet && h.balancer != wanted.balancer
	}) {
		svc.block(reconciler.NotReady(v1alpha1.ReasonInvalid, "loadBalancerIP %s is another Service's. Choose another, or remove it", wanted.ip))
		return
	}
	p.promised = append(p.promised, wanted)
}

// retainAddresses makes a removal spare the addresses with these keys, whatever their marks say so far.
func retainAddresses(keys []cloud.Key) func(*cloud.Expansion) error {
	return func(expansion *cloud.Expansion) error {
		expansion.Resources = slices.DeleteFunc(expansion.Resources, func(desired *cloud.Desired) bool { return slices.Contains(keys, desired.Key) })
		for _, key := range keys {
			expansion.Resources = append(expansion.Resources, &cloud.Desired{Key: key, Type: cloud.TypePublicIP, Ownership: v1alpha1.Ownership{Retain: new(true)}})
		}
		return nil
	}
}

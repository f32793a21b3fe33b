package service

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
)

// rules are ingress rules of the nodes' group.
type rules = sets.Set[cloud.Opening]

// admission is what is remembered of a Service that lacks some of its rules. All Services share the group and its
// quota, so the rules of one that does not fit are taken back, and it alone is blocked.
type admission struct {
	// before are the rules that it had, and wanted those that it last asked for.
	before, wanted rules
	// refusal is the cloud's answer to wanted. It stands until retryAt.
	refusal *metav1.Condition
	retryAt time.Time
}

var portsClosed = reconciler.NotReady(v1alpha1.ReasonWaiting, "waiting for its node ports to be opened")

// nodeRules opens the node ports to the balancer, and also to clients if the balancer keeps their addresses.
func (e *environment) nodeRules(svc annotatedService) rules {
	all := rules{}
	allow := func(protocol string, port int32, peers []netip.Prefix) {
		for _, peer := range peers {
			all.Insert(cloud.Opening{Protocol: protocol, Port: port, Peer: peer})
		}
	}
	for _, family := range svc.ipFamilies() {
		svc := e.inFamily(svc, family)
		near := cloud.Each(e.nearSubnets(svc, family), func(subnet *cloud.Resource) netip.Prefix { return subnet.CIDR.Masked() })
		clients, admitted, _ := svc.clients(family)
		if !admitted || len(near) == 0 {
			continue
		} else if len(clients) == 0 {
			clients = []string{anywhere[family]}
		}
		for _, port := range svc.Spec.Ports {
			allow(protocolOf(port), port.NodePort, near)
			if e.keepsClients(svc, port) {
				allow(protocolOf(port), port.NodePort, cloud.Each(clients, netip.MustParsePrefix))
			}
			if check := e.healthCheck(svc, port); check != nil && cloud.OrZero(check.Port) != 0 {
				allow(string(corev1.ProtocolTCP), *check.Port, near)
			}
		}
	}
	return all
}

// nodeGroup returns the security group for the nodes. It has no egress rule,
// so that joining it opens nothing but the node ports.
func (e *environment) nodeGroup(ingress rules) *v1alpha1.SecurityGroup {
	group := &v1alpha1.SecurityGroup{ObjectMeta: metav1.ObjectMeta{Name: nodeGroupKey.Name()}, Spec: v1alpha1.SecurityGroupSpec{
		Labelling: v1alpha1.Labelling{DisplayName: e.NodeGroup}, Egress: &[]v1alpha1.Rule{},
	}}
	sorted := ingress.UnsortedList()
	slices.SortFunc(sorted, func(a, b cloud.Opening) int {
		return cmp.Or(cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.Port, b.Port), a.Peer.Compare(b.Peer))
	})
	for _, r := range sorted {
		group.Spec.Ingress = append(group.Spec.Ingress, v1alpha1.Rule{Protocol: new(intstr.FromString(r.Protocol)), PortRange: new(intstr.FromInt32(r.Port)), CIDR: r.Peer.String()})
	}
	if e.onAWS {
		group.Spec.Network = byID(e.defaults[0].Network)
	}
	return group
}

// FindNodeGroups returns the node group of a stack of Services, or none if it is yet to be made.
func FindNodeGroups(ctx context.Context, s *reconciler.Session, stack string) ([]*cloud.Resource, error) {
	groups, err := s.Find(ctx, cloud.Selector{Type: cloud.TypeSecurityGroup})
	if err != nil {
		return nil, fmt.Errorf("looking for the security group of the node ports: %w", err)
	}
	return cloud.Where(groups, func(group *cloud.Resource) bool {
		return group.Mark != nil && group.Mark.Stack == stack && group.Mark.Key == nodeGroupKey
	}), nil
}

// readRules finds the rules that the group has now.
func (p *pass) readRules(ctx context.Context) error {
	if p.liveRules = (rules{}); p.options.NodeGroup == "" {
		return nil
	}
	groups, err := FindNodeGroups(ctx, p.session, p.stack.Name)
	for _, group := range groups {
		p.liveRules.Insert(group.Openings...)
	}
	return err
}

func isPublished(service *corev1.Service) bool { return len(service.Status.LoadBalancer.Ingress) > 0 }

// rulesInUse returns the group's rules for a Service's node ports, which no mistake in an edit may close.
// A Service that has never had an address has no traffic to lose.
func (p *pass) rulesInUse(service *corev1.Service) rules {
	used := rules{}
	for r := range p.liveRules {
		if isPublished(service) && (r.Port == service.Spec.HealthCheckNodePort || slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
			return r.Port == port.NodePort || r.Port == kubeProxyHealthPort && !isTCP(port)
		})) {
			used.Insert(r)
		}
	}
	return used
}

// admit returns the rules that are known to fit, and the Services whose further rules are to be tried.
func (p *pass) admit(desired []*desiredService) (fitting rules, trying []*desiredService) {
	fitting = rules{}
	admissions := map[client.ObjectKey]*admission{}
	for _, svc := range desired {
		key, kept := client.ObjectKeyFromObject(svc), p.rulesInUse(svc.Service)
		a := p.memory.admissions[key]
		if a == nil {
			a = &admission{before: kept}
		}
		kept = kept.Intersection(a.before)
		var wanted rules
		if svc.obstacle == nil {
			wanted = p.environment.nodeRules(svc.annotatedService)
		}
		switch {
		case svc.obstacle != nil || p.memory.unbuilt.Has(key):
			svc.closed = portsClosed
		case p.liveRules.IsSuperset(wanted):
			kept = wanted
		case a.refusal != nil && a.wanted.Equal(wanted) && time.Now().Before(a.retryAt):
			admissions[key], svc.closed = a, a.refusal
			if !isPublished(svc.Service) {
				// Its balancer could reach no node, and would only use up the quotas of the others.
				svc.block(a.refusal)
			}
		default:
			svc.admission = &admission{before: kept, wanted: wanted}
			admissions[key], trying = svc.admission, append(trying, svc)
		}
		fitting.Insert(kept.UnsortedList()...)
	}
	p.memory.admissions = admissions
	return fitting, trying
}

// applyWithRules tries the rules that Services lack. If the cloud refuses them, it takes them back and blocks
// the Service that asked for most. The others are tried again in the next pass.
func (p *pass) applyWithRules(ctx context.Context, desired []*desiredService) (*outcome, error) {
	// Only valid Services get rules, so the balancers are validated first.
	p.dropInvalid(ctx, desired...)
	fitting, trying := p.admit(desired)
	all := fitting.Clone()
	for _, svc := range trying {
		all.Insert(svc.admission.wanted.UnsortedList()...)
	}
	result, err := p.apply(ctx, desired, all)
	if err != nil {
		return nil, err
	}
	refusal := result.unready(nodeGroupKey)
	if len(trying) == 0 || refusal == nil || !reconciler.NeedsAction(refusal) || result.Observed == nil {
		for _, svc := range trying {
			svc.closed = refusal
		}
		return result, nil
	}
	if result, err = p.apply(ctx, desired, fitting); err != nil {
		return nil, err
	}
	// A group that is blocked without their rules too is no Service's fault.
	closed := reconciler.Worst(portsClosed, result.unready(nodeGroupKey))
	for _, svc := range trying {
		svc.closed = closed
	}
	// Rules that were on their way out may have been what filled the quota.
	if !reconciler.NeedsAction(closed) && fitting.IsSuperset(p.liveRules) {
		largest := slices.MaxFunc(trying, func(a, b *desiredService) int {
			return cmp.Compare(a.admission.wanted.Difference(fitting).Len(), b.admission.wanted.Difference(fitting).Len())
		})
		largest.closed = reconciler.NotReady(v1alpha1.ReasonBlocked, "its node ports need %d more rules, which were refused: %s",
			largest.admission.wanted.Difference(fitting).Len(), refusal.Message)
		largest.admission.refusal, largest.admission.retryAt = largest.closed, time.Now().Add(p.Resync)
	}
	return result, nil
}

// noteUnbuilt remembers the Services whose balancers were blocked before they had a listener. Those get no rules.
func (p *pass) noteUnbuilt(desired []*desiredService, result *outcome) {
	if p.options.NodeGroup == "" || result.Observed == nil {
		return
	}
	p.memory.unbuilt = sets.New[client.ObjectKey]()
	for _, svc := range desired {
		if len(svc.balancers) > 0 && !slices.ContainsFunc(svc.keys(), func(key cloud.Key) bool {
			balancer, _ := result.Observed[key].(*v1alpha1.LoadBalancer)
			return balancer == nil || len(balancer.Status.Listeners) > 0 || !reconciler.NeedsAction(result.Ready(key))
		}) {
			p.memory.unbuilt.Insert(client.ObjectKeyFromObject(svc))
		}
	}
}

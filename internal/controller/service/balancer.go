package service

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
)

const (
	providerOVN = "ovn"
	// kubeProxyHealthPort answers /healthz on every node.
	kubeProxyHealthPort = 10256
	// longestDescription leaves room for the mark, which shares the description field.
	longestDescription = 80
)

var (
	families = []v1alpha1.IPFamily{v1alpha1.IPv4, v1alpha1.IPv6}
	anywhere = map[v1alpha1.IPFamily]string{v1alpha1.IPv4: "0.0.0.0/0", v1alpha1.IPv6: "::/0"}
)

// environment is what a balancer depends on apart from its Service: the options, the cloud, the nodes and the subnets.
type environment struct {
	Options
	onAWS bool
	nodes []corev1.Node
	// defaults are the operator's subnets, and named holds those that annotations name and the cloud has.
	defaults []*cloud.Resource
	named    map[string]*cloud.Resource
	// unfound says why each of the others could not be found.
	unfound map[string]error
	// providers are those of the live balancers, and soleProvider is that of any new one, if Octavia has only one.
	providers    map[cloud.Key]string
	soleProvider string
}

// annotatedService is a Service with the settings that were read from its annotations.
type annotatedService struct {
	*corev1.Service
	settings
	// pinned is the address that its balancer is to have, if it chooses one.
	pinned netip.Addr
	// keepsOwn retains a pinned address that Berth allocated.
	keepsOwn bool
	// provider is Octavia's, if its balancers are to name one.
	provider string
	// onOVN is set by inFamily.
	onOVN bool
	// inherited is set if another controller made its balancer.
	inherited *inheritance
}

func ofFamily(subnets []*cloud.Resource, family v1alpha1.IPFamily) []*cloud.Resource {
	return cloud.Where(subnets, func(subnet *cloud.Resource) bool {
		return subnet != nil && cloud.FamilyOf(subnet.CIDR.Addr()) == family
	})
}

func (e *environment) subnetsFor(svc annotatedService, family v1alpha1.IPFamily) []*cloud.Resource {
	subnets := ofFamily(cloud.Each(svc.subnets, func(name string) *cloud.Resource { return e.named[name] }), family)
	if len(subnets) > 0 {
		return subnets
	}
	if subnets = ofFamily(e.defaults, family); !e.onAWS {
		return subnets[:min(len(subnets), 1)]
	}
	return subnets
}

// nearSubnets returns those from which a balancer reaches its members.
func (e *environment) nearSubnets(svc annotatedService, family v1alpha1.IPFamily) []*cloud.Resource {
	return ofFamily(append(e.subnetsFor(svc, family), e.named[svc.memberSubnet]), family)
}

// clients returns the source ranges of one family, and whether any client of that family may connect.
func (svc annotatedService) clients(family v1alpha1.IPFamily) (ranges []string, admitted bool, err error) {
	all := svc.Spec.LoadBalancerSourceRanges
	if text := strings.TrimSpace(svc.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey]); len(all) == 0 && text != "" {
		all = strings.Split(text, ",")
	}
	for _, text := range all {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil || prefix.Addr().Is4In6() {
			return nil, false, fmt.Errorf("the source range %.60q is no CIDR. Write it as in 192.0.2.0/24", text)
		} else if cloud.FamilyOf(prefix.Addr()) == family {
			ranges = append(ranges, prefix.Masked().String())
		}
	}
	slices.Sort(ranges)
	return slices.Compact(ranges), len(all) == 0 || len(ranges) > 0, nil
}

func (svc annotatedService) ipFamilies() []v1alpha1.IPFamily {
	if len(svc.Spec.IPFamilies) == 0 {
		return families[:1]
	}
	var own []v1alpha1.IPFamily
	for _, family := range svc.Spec.IPFamilies {
		own = append(own, v1alpha1.IPFamily(family))
	}
	return own
}

// balancers returns a normalized balancer for each family that the Service can be reached in.
func (e *environment) balancers(svc annotatedService) ([]*v1alpha1.LoadBalancer, error) {
	if err := e.validate(e.inFamily(svc, svc.ipFamilies()[0])); err != nil {
		return nil, err
	}
	var balancers []*v1alpha1.LoadBalancer
	var unreachable error
	for _, family := range svc.ipFamilies() {
		ranges, admitted, err := svc.clients(family)
		switch subnets := e.subnetsFor(svc, family); {
		case err != nil:
			return nil, err
		case len(subnets) == 0:
			unreachable = fmt.Errorf("there is no %s subnet for balancers. Change ipFamilies, or have one added to --service-subnets", family)
			if policy := svc.Spec.IPFamilyPolicy; policy != nil && *policy == corev1.IPFamilyPolicyRequireDualStack {
				return nil, unreachable
			}
		case !admitted:
			unreachable = fmt.Errorf("none of the source ranges is %s, so nobody could connect. Add one", family)
		default:
			balancer := e.balancer(svc, family, subnets)
			balancer.Spec.Listeners = e.listeners(e.inFamily(svc, family), family, subnets, ranges)
			if svc.inherited != nil && svc.inherited.family() == family {
				svc.inherited.keep(&balancer.Spec)
			}
			balancers = append(balancers, reconciler.Normalized(balancer))
			continue
		}
		if svc.pinned.IsValid() && cloud.FamilyOf(svc.pinned) == family {
			return nil, fmt.Errorf("loadBalancerIP is %s, and %w", family, unreachable)
		}
	}
	if len(balancers) == 0 {
		return nil, unreachable
	}
	return balancers, nil
}

func (s settings) namedSubnets() []string {
	return cloud.Without(append([]string{s.memberSubnet}, s.subnets...), []string{""})
}

func (e *environment) validate(svc annotatedService) error {
	var errs []error
	for _, name := range svc.namedSubnets() {
		if e.named[name] == nil {
			errs = append(errs, fmt.Errorf("an annotation names the subnet %.60q, and %w", name, e.unfound[name]))
		}
	}
	if chosen := svc.Spec.LoadBalancerIP; chosen != "" {
		if ip, err := netip.ParseAddr(chosen); err != nil || !slices.Contains(svc.ipFamilies(), cloud.FamilyOf(ip)) {
			errs = append(errs, fmt.Errorf("loadBalancerIP %.60q is no address of the Service's families", chosen))
		}
	}
	if preserve := svc.aws.preserveClientIP; preserve != nil && slices.ContainsFunc(svc.Spec.Ports, func(port corev1.ServicePort) bool {
		return !svc.sparesUDP(port) && e.keepsClients(svc, port) != *preserve
	}) {
		errs = append(errs, fmt.Errorf("an annotation has preserve_client_ip.enabled=%t, which this balancer cannot do on every port. Remove it", *preserve))
	}
	for _, port := range svc.Spec.Ports {
		if e.sharesListener(svc, port) && isTCP(port) && slices.ContainsFunc(svc.Spec.Ports, func(other corev1.ServicePort) bool { return other.Port == port.Port && other.NodePort != port.NodePort }) {
			errs = append(errs, fmt.Errorf("AWS sends TCP and UDP of port %d to one node port. Give both the same nodePort", port.Port))
		}
		if port.Protocol == corev1.ProtocolSCTP {
			errs = append(errs, fmt.Errorf("port %d is SCTP, and balancers carry only TCP and UDP", port.Port))
		} else if port.NodePort == 0 {
			errs = append(errs, fmt.Errorf("port %d has no node port to send traffic to. Set allocateLoadBalancerNodePorts: true", port.Port))
		}
	}
	return errors.Join(errs...)
}

// balancer returns the LoadBalancer of one family, without its listeners.
func (e *environment) balancer(svc annotatedService, family v1alpha1.IPFamily, subnets []*cloud.Resource) *v1alpha1.LoadBalancer {
	balancer := &v1alpha1.LoadBalancer{ObjectMeta: metav1.ObjectMeta{Name: balancerKey(svc.Service, family).Name(), CreationTimestamp: svc.CreationTimestamp}}
	spec := &balancer.Spec
	spec.Description = reconciler.Shorten("Service "+svc.Namespace+"/"+svc.Name, longestDescription)
	for _, subnet := range subnets {
		spec.Subnets = append(spec.Subnets, v1alpha1.Reference{ID: subnet.ID})
	}
	if svc.provider != "" || svc.flavor != "" || svc.zone != "" {
		spec.OpenStack = &v1alpha1.OpenStackLoadBalancer{Provider: svc.provider, Zone: svc.zone, Flavor: byID(svc.flavor)}
	}
	if svc.aws.balancer != (v1alpha1.AWSLoadBalancer{}) {
		spec.AWS = &svc.aws.balancer
	}
	var chosen string
	if svc.pinned.IsValid() && cloud.FamilyOf(svc.pinned) == family {
		chosen = svc.pinned.String()
	}
	switch {
	case svc.internal || family == v1alpha1.IPv6:
		spec.Address = chosen
	case chosen != "":
		spec.PublicIP = &v1alpha1.PublicIPRequest{From: &v1alpha1.PublicIPSource{PublicIP: &v1alpha1.Reference{Name: chosen}}}
		if svc.keepsOwn {
			spec.PublicIP.Retain = new(true)
		}
	default:
		spec.PublicIP = &v1alpha1.PublicIPRequest{Network: byID(cmp.Or(svc.network, e.PublicNetwork)), Ownership: v1alpha1.Ownership{Retain: &svc.retain}}
	}
	return balancer
}

func byID(id string) *v1alpha1.Reference {
	if id == "" {
		return nil
	}
	return &v1alpha1.Reference{ID: id}
}

func protocolOf(port corev1.ServicePort) string {
	return string(cmp.Or(port.Protocol, corev1.ProtocolTCP))
}

func isTCP(port corev1.ServicePort) bool { return protocolOf(port) == string(corev1.ProtocolTCP) }

// sparesUDP reports whether a port is spared what only TCP has. If no port is TCP, the setting stays, and is refused.
func (svc annotatedService) sparesUDP(port corev1.ServicePort) bool {
	return !isTCP(port) && slices.ContainsFunc(svc.Spec.Ports, isTCP)
}

// sharesListener reports whether AWS serves the port together with that of the other protocol and the same number.
func (e *environment) sharesListener(svc annotatedService, port corev1.ServicePort) bool {
	return e.onAWS && slices.ContainsFunc(svc.Spec.Ports, func(other corev1.ServicePort) bool { return other.Port == port.Port && isTCP(other) != isTCP(port) })
}

func (svc annotatedService) isLocal() bool {
	return svc.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

// keepsClients reports whether the nodes see the clients' own addresses on a port.
func (e *environment) keepsClients(svc annotatedService, port corev1.ServicePort) bool {
	if !e.onAWS {
		return svc.onOVN
	}
	return !isTCP(port) || e.sharesListener(svc, port) || *cmp.Or(svc.aws.preserveClientIP, new(svc.isLocal()))
}

// listener returns what the annotations make of a port.
func (e *environment) listener(svc annotatedService, port corev1.ServicePort) v1alpha1.Listener {
	listener := *svc.listener.DeepCopy()
	listener.Protocol, listener.Port, listener.HealthCheck = v1alpha1.ListenerProtocol(protocolOf(port)), port.Port, e.healthCheck(svc, port)
	listener.IdleTimeout = cmp.Or(svc.aws.idleTimeouts[port.Port], listener.IdleTimeout)
	if svc.sparesUDP(port) {
		if listener.IdleTimeout, listener.ConnectTimeout, listener.Certificate, listener.InsertHeaders = nil, nil, "", nil; !e.onAWS {
			listener.ProxyProtocol = ""
		}
	}
	if isTCP(port) && (listener.Certificate != "" || len(listener.InsertHeaders) > 0) {
		// A pod need not answer / with 200.
		if listener.Protocol = v1alpha1.HTTP; listener.HealthCheck != nil {
			listener.HealthCheck.Protocol = cmp.Or(listener.HealthCheck.Protocol, v1alpha1.CheckTCP)
		}
	}
	listener.Name = fmt.Sprintf("%s-%d", strings.ToLower(string(listener.Protocol)), port.Port)
	var options v1alpha1.AWSListener
	if isTCP(port) && slices.Contains(svc.aws.tlsPorts, port.Port) {
		listener.Certificate, options.SecurityPolicy = svc.aws.certificate, svc.aws.policy
	}
	options.PreserveClientIP = e.onAWS && e.keepsClients(svc, port)
	if options != (v1alpha1.AWSListener{}) {
		listener.AWS = &options
	}
	return listener
}

func (e *environment) listeners(svc annotatedService, family v1alpha1.IPFamily, subnets []*cloud.Resource, ranges []string) []v1alpha1.Listener {
	if named := e.named[svc.memberSubnet]; named != nil && cloud.FamilyOf(named.CIDR.Addr()) == family {
		subnets = []*cloud.Resource{named}
	}
	addresses := memberAddresses(e.nodes, svc.nodes, family, subnets)
	var listeners []v1alpha1.Listener
	for _, port := range svc.Spec.Ports {
		listener := e.listener(svc, port)
		// OVN keeps clients' addresses and cannot filter them, so there the nodes' group does.
		if !svc.onOVN || e.NodeGroup == "" {
			listener.AllowedCIDRs = ranges
		}
		listener.SessionPersistence = v1alpha1.PersistenceNone
		if svc.Spec.SessionAffinity == corev1.ServiceAffinityClientIP || svc.aws.sticky {
			listener.SessionPersistence = v1alpha1.PersistenceClientIP
		}
		for _, address := range addresses {
			member := v1alpha1.Member{Address: address.String(), TargetPort: &port.NodePort}
			if subnet := subnetOf(address, subnets); subnet != nil && !e.onAWS {
				member.Subnet = byID(subnet.ID)
			}
			listener.Members = append(listener.Members, member)
		}
		listeners = append(listeners, listener)
	}
	return listeners
}

// healthCheck is never off for externalTrafficPolicy: Local, where only the check finds the nodes that have a pod.
func (e *environment) healthCheck(svc annotatedService, port corev1.ServicePort) *v1alpha1.HealthCheck {
	check, local := svc.check.DeepCopy(), svc.isLocal()
	switch {
	case !isTCP(port) && e.sharesListener(svc, port):
		return nil
	// A new check can take live members for dead at first, so a balancer that was inherited without any gets one only if asked.
	case !local && svc.inherited != nil && !cloud.OrZero(svc.checked) && svc.inherited.count("health monitor") == 0:
		return nil
	// OVN checks only the node port itself, on which a node without a pod does not answer.
	case local && svc.onOVN:
	case local:
		check.Protocol, check.Path, check.Port = v1alpha1.CheckHTTP, "/healthz", new(svc.Spec.HealthCheckNodePort)
	case e.onAWS && port.Protocol == corev1.ProtocolUDP:
		check.Protocol, check.Path, check.Port = v1alpha1.CheckHTTP, "/healthz", new(int32(kubeProxyHealthPort))
	case svc.checked != nil && !*svc.checked:
		return nil
	}
	return check
}

// ingress lists a balancer's public addresses, or its private ones if it is to have none.
func (svc annotatedService) ingress(balancer *v1alpha1.LoadBalancer) []corev1.LoadBalancerIngress {
	wanted, mode := v1alpha1.InternalIP, corev1.LoadBalancerIPModeVIP
	if balancer.Spec.PublicIP != nil {
		wanted = v1alpha1.ExternalIP
	}
	// With VIP, kube-proxy would take the cluster's own traffic past the balancer, and so without its PROXY header or its TLS.
	if svc.listener.ProxyProtocol != "" || svc.listener.Certificate+svc.aws.certificate != "" {
		mode = corev1.LoadBalancerIPModeProxy
	}
	var ingress []corev1.LoadBalancerIngress
	for _, address := range balancer.Status.Addresses {
		if address.Type == wanted {
			ingress = append(ingress, corev1.LoadBalancerIngress{IP: address.Address, IPMode: &mode})
		}
	}
	// AWS tells only the name of a private balancer, unless its address was chosen.
	for _, address := range balancer.Status.Addresses {
		if len(ingress) == 0 && address.Type == v1alpha1.InternalDNS {
			ingress = append(ingress, corev1.LoadBalancerIngress{Hostname: address.Address})
		}
	}
	return ingress
}

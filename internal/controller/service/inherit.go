package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
)

// A balancer of cloud-provider-openstack is first adopted just as it is, which writes only marks. From then on it follows its Service.

// What cloud-provider-openstack writes.
const (
	formerFinalizer   = "service.kubernetes.io/load-balancer-cleanup"
	formerNamePrefix  = "kube_service_"
	formerAddressText = "Floating IP for Kubernetes external service"
)

var formerPartName = regexp.MustCompile(`^(listener|pool|monitor)_\d+_` + formerNamePrefix)

// reservedAnnotation names an adopted address that is to lose its mark when the Service goes, as a pinned one does.
const reservedAnnotation = "berth.dev/reserved-address"

// descriptionLength is what OpenStack has for a mark and the text beside it.
const descriptionLength = 255

func hasFormerFinalizer(service *corev1.Service) bool {
	return controllerutil.ContainsFinalizer(service, formerFinalizer)
}

// inheritance is a balancer that cloud-provider-openstack made for a Service.
type inheritance struct {
	balancer *cloud.Resource
	// address is nil for a private balancer.
	address *cloud.Resource
	// parts are its listeners, pools and monitors.
	parts []*cloud.Resource
	// described is set while something still lacks its mark.
	described *v1alpha1.LoadBalancer
}

func (h *inheritance) family() v1alpha1.IPFamily { return cloud.FamilyOf(h.balancer.FirstAddress()) }

func (h *inheritance) shownAddress() netip.Addr { return cmp.Or(h.address, h.balancer).FirstAddress() }

// hasReservedAddress reports whether the address that is about to be adopted is one that must never be released.
func (h *inheritance) hasReservedAddress(service *corev1.Service) bool {
	if h == nil || h.address == nil || h.described == nil {
		return false
	} else if h.address.Mark != nil {
		return service.Annotations[reservedAnnotation] == h.address.Name
	}
	return service.Spec.LoadBalancerIP == h.address.Name || !strings.Contains(h.address.Text("description"), formerAddressText)
}

func (h *inheritance) noteReservedAddress(service *corev1.Service) {
	if h.hasReservedAddress(service) {
		reconciler.Annotate(service, reservedAnnotation, h.address.Name)
	}
}

func (h *inheritance) count(t cloud.Type) int {
	return len(cloud.Where(h.parts, func(r *cloud.Resource) bool { return r.Type == t }))
}

func (h *inheritance) isMarked() bool {
	return h.balancer.Mark != nil && (h.address == nil || h.address.Mark != nil || len(h.address.Claims) > 0) &&
		!slices.ContainsFunc(h.parts, func(r *cloud.Resource) bool { return r.Mark == nil && formerPartName.MatchString(r.Name) })
}

// inherit keeps a Service on the subnets and the provider of its inherited balancer, if any. A configuration file may have chosen them.
func (svc *annotatedService) inherit(h *inheritance) {
	if h == nil {
		return
	}
	svc.inherited, svc.subnets, svc.provider = h, []string{h.balancer.Addresses[0].Subnet}, h.balancer.Text("provider")
	for _, part := range h.parts {
		for _, member := range part.Members {
			svc.memberSubnet = cmp.Or(svc.memberSubnet, member.Subnet)
		}
	}
}

// origin is where the balancer of a Service without a class comes from. It is zero if Berth makes it.
type origin struct {
	*inheritance
	// obstacle says why Berth leaves the Service alone.
	obstacle *metav1.Condition
}

func (p *pass) originOf(service *corev1.Service) origin {
	return p.origins[client.ObjectKeyFromObject(service)]
}

// readOrigins reads the balancers of the Services that have no class.
func (p *pass) readOrigins(ctx context.Context) error {
	p.origins = map[client.ObjectKey]origin{}
	services := slices.DeleteFunc(slices.Concat(p.served, p.leaving), func(s *corev1.Service) bool { return s.Spec.LoadBalancerClass != nil })
	if len(services) == 0 || !p.options.WithoutClass {
		return nil
	}
	var all []*cloud.Resource
	for _, t := range []cloud.Type{cloud.TypeLoadBalancer, cloud.TypePublicIP} {
		listed, err := p.session.Driver.List(ctx, t, p.stack.Name)
		if err != nil {
			return fmt.Errorf("looking for the Services' balancers: %w", err)
		}
		all = append(all, listed...)
	}
	for _, service := range services {
		found, err := p.inheritanceOf(service, all)
		o := origin{inheritance: found}
		if err == nil && found != nil && !found.isMarked() {
			err = p.describe(ctx, service, found)
		}
		if err != nil {
			o = origin{obstacle: p.ConditionOf(err)}
		}
		p.origins[client.ObjectKeyFromObject(service)] = o
	}
	return nil
}

func gather(balancer *cloud.Resource, all []*cloud.Resource) *inheritance {
	h := &inheritance{balancer: balancer}
	for _, r := range all {
		if r.Type == cloud.TypePublicIP && r.Port == balancer.Port {
			h.address = r
		} else if r.Text("loadBalancer") == balancer.ID {
			h.parts = append(h.parts, r)
		}
	}
	return h
}

// inheritanceOf returns nil for a Service whose balancer is Berth's to make. No annotation has a say in it, since
// any namespace can write those. The balancer has the Service's name, and the address in its status, which only controllers write.
func (p *pass) inheritanceOf(service *corev1.Service, all []*cloud.Resource) (*inheritance, error) {
	var named []*inheritance
	own := false
	for _, r := range all {
		switch ours := r.Mark != nil && r.Mark.Stack == p.stack.Name && slices.Contains(balancerKeys(service), r.Mark.Key); {
		case r.Type != cloud.TypeLoadBalancer:
		case ours && strings.HasPrefix(r.Name, formerNamePrefix):
			return gather(r, all), nil
		case ours:
			own = true
		case r.Mark == nil && p.options.InheritFrom != "" && r.Name == p.formerName(service):
			named = append(named, gather(r, all))
		}
	}
	former, leaves := hasFormerFinalizer(service), !p.options.wantsBalancer(service)
	if own || !isPublished(service) && !former {
		return nil, nil
	}
	var shown corev1.LoadBalancerIngress
	if isPublished(service) {
		shown = service.Status.LoadBalancer.Ingress[0]
	} else if !leaves && len(named) > 0 {
		return nil, fmt.Errorf("it shows no address, so %s may not be its own. Let the former controller finish, or remove the finalizer %s to give it a new balancer", named[0].balancer.Ref(), formerFinalizer)
	}
	// A change of type clears the status, which leaves the name and the members to go by.
	ip, _ := netip.ParseAddr(shown.IP)
	named = slices.DeleteFunc(named, func(h *inheritance) bool { return ip.IsValid() && ip != h.shownAddress() })
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(named) == 0 && reconciler.HasFinalizer(service) && !former, !leaves && !isPublished(service):
		return nil, nil
	case leaves:
		return nil, p.checkNothingLeft(service, ip, all)
	}
	advice := "For a new address, change the Service's type to ClusterIP and back, and delete the former balancer"
	if !p.environment.onAWS {
		advice = "To keep it, the controller's --service-inherit-from must name the cluster, and the Service must have a balancer of its own. " + advice
	}
	return nil, fmt.Errorf("another controller gave it the address %s, which Berth would change. %s", cmp.Or(shown.IP, shown.Hostname), advice)
}

func (p *pass) formerName(service *corev1.Service) string {
	return formerNamePrefix + p.options.InheritFrom + "_" + service.Namespace + "_" + service.Name
}

// checkNothingLeft looks for a balancer that may have served a leaving Service. An annotation may count here, since it can only hold up its own Service.
func (p *pass) checkNothingLeft(service *corev1.Service, shown netip.Addr, all []*cloud.Resource) error {
	name := p.formerName(service)
	for _, r := range all {
		if r.Type == cloud.TypeLoadBalancer && r.Mark == nil && (r.Name == name || slices.Contains(r.Tags, name) ||
			r.ID == service.Annotations[openStackPrefix+"load-balancer-id"] || shown.IsValid() && shown == gather(r, all).shownAddress()) {
			return fmt.Errorf("the balancer %s may have served it, and is not known to be its own", r.ID)
		}
	}
	return nil
}

// describe fills in the object that adopts the balancer, unless that is somebody else's too.
func (p *pass) describe(ctx context.Context, service *corev1.Service, h *inheritance) error {
	if slices.ContainsFunc(h.balancer.Tags, func(tag string) bool { return strings.HasPrefix(tag, formerNamePrefix) && tag != h.balancer.Name }) {
		return fmt.Errorf("its %s is shared with another Service, and cannot be taken over. Give that one a balancer of its own first", h.balancer.Ref())
	}
	importer, ok := p.session.Driver.(cloud.Importer)
	if !ok {
		return errors.New("this cloud's balancers cannot be taken over")
	}
	object, err := importer.Describe(ctx, h.balancer)
	if err != nil {
		return fmt.Errorf("reading %s: %w", h.balancer.Ref(), err)
	}
	h.described = object.(*v1alpha1.LoadBalancer)
	h.described.Name, h.described.CreationTimestamp = balancerKey(service, h.family()).Name(), service.CreationTimestamp
	listeners := h.described.Spec.Listeners
	if h.count("listener") != len(listeners) || h.count("listener pool") != len(listeners) {
		return fmt.Errorf("its %s has a listener or a pool that no port of a Service stands for. Delete that", h.balancer.Ref())
	}
	// Clusters in one project may well have one name, since the default is kubernetes.
	if h.balancer.Mark == nil && !slices.ContainsFunc(listeners, func(l v1alpha1.Listener) bool { return slices.ContainsFunc(l.Members, p.environment.isNode) }) {
		return fmt.Errorf("no member of its %s is a node of this cluster, so it may be another cluster's. If it is this one's, add a node as a member", h.balancer.Ref())
	}
	key := cloud.KeyOf(h.described)
	if address := h.described.Spec.PublicIP; address != nil && h.hasReservedAddress(service) {
		address.Retain = new(true)
	}
	return errors.Join(p.checkRoomForMark(h.balancer, key), p.checkRoomForMark(h.address, key.PublicIP()))
}

// checkRoomForMark refuses a takeover that would stop halfway. The former controller's descriptions grow with the Service's name.
func (p *pass) checkRoomForMark(r *cloud.Resource, key cloud.Key) error {
	if r == nil || r.Mark != nil {
		return nil
	}
	mark := cloud.NewMark(p.stack.Name, p.manager, key)
	mark.Retain = r.Type == cloud.TypePublicIP
	if excess := utf8.RuneCountInString(mark.Describe(r.Text("description"))) - descriptionLength; excess > 0 {
		return fmt.Errorf("the description of its %s leaves no room for the mark. Cut %d characters from its end", r.Ref(), excess)
	}
	return nil
}

func (e *environment) isNode(member v1alpha1.Member) bool {
	return slices.ContainsFunc(e.nodes, func(node corev1.Node) bool {
		return slices.ContainsFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Address == member.Address })
	})
}

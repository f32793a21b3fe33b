package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// entry is an object, or one server of a set, as a table shows it.
type entry struct {
	key cloud.Key
	// set is the name of the ServerSet that a server belongs to.
	set string
	// ServerStatus serves every kind: it has the most fields.
	v1alpha1.ServerStatus
	detail string
	// virtual is set on a port that only reserves an address.
	virtual bool
}

func entriesOf(objects []v1alpha1.Object) []entry {
	var entries []entry
	for _, object := range objects {
		e := entry{key: cloud.KeyOf(object)}
		e.Status = *object.CommonStatus()
		var members []entry
		switch o := object.(type) {
		case *v1alpha1.Stack:
			continue
		case *v1alpha1.Server:
			e.ServerStatus = o.Status
		case *v1alpha1.ServerSet:
			e.detail = fmt.Sprintf("%d of %d ready", o.Status.ReadyReplicas, len(o.Status.Servers))
			for _, server := range o.Status.Servers {
				members = append(members, entry{key: cloud.KindServer.Key(server.Name), set: o.Name, ServerStatus: server.ServerStatus})
			}
		case *v1alpha1.LoadBalancer:
			e.Addresses = o.Status.Addresses
		case *v1alpha1.Router:
			e.Addresses = o.Status.Addresses
		case *v1alpha1.Port:
			e.Addresses, e.virtual = o.Status.Addresses, o.Spec.Virtual
		case *v1alpha1.PublicIP:
			e.Addresses = []v1alpha1.Address{{Type: v1alpha1.ExternalIP, Address: o.Status.Address}}
		case *v1alpha1.Network:
			for _, subnet := range o.Status.Subnets {
				e.Addresses = append(e.Addresses, v1alpha1.Address{Type: v1alpha1.InternalIP, Address: subnet.CIDR})
			}
		case *v1alpha1.Route:
			if o.Status.NextHop != "" {
				e.detail = strings.TrimSpace(o.Spec.Destination + " via " + o.Status.NextHop)
			}
		case *v1alpha1.PortPool:
			e.detail = poolDetail(o.Status)
		case *v1alpha1.PublicIPPool:
			e.detail = poolDetail(o.Status)
			if o.Spec.AWS != nil && o.Spec.AWS.PublicIPv4Pool != nil && len(o.Status.Free)+len(o.Status.Claimed)+len(o.Status.Unfit) == 0 {
				e.detail = "allocates from your IPv4 pool"
			}
		}
		entries = append(append(entries, e), members...)
	}
	return entries
}

func poolDetail(pool v1alpha1.PoolStatus) string {
	return fmt.Sprintf("%d free, %d claimed, %d unfit", len(pool.Free), len(pool.Claimed), len(pool.Unfit))
}

func addressesOfType(addresses []v1alpha1.Address, types ...v1alpha1.AddressType) []string {
	var texts []string
	for _, address := range addresses {
		if slices.Contains(types, address.Type) {
			texts = append(texts, address.Address)
		}
	}
	return texts
}

func (e entry) private() []string {
	return addressesOfType(e.Addresses, v1alpha1.InternalIP, v1alpha1.InternalDNS)
}

func (e entry) public() []string {
	return addressesOfType(e.Addresses, v1alpha1.ExternalIP, v1alpha1.ExternalDNS)
}

// Addresses writes a table of the servers, balancers and virtual ports that exist, if there are any.
func (s *Screen) Addresses(objects []v1alpha1.Object) {
	var rows [][]string
	for _, e := range entriesOf(objects) {
		if kind := e.key.Kind(); e.ID != "" && (kind == cloud.KindServer || kind == cloud.KindLoadBalancer || e.virtual) {
			private := e.private()
			first := min(1, len(private))
			rows = append(rows, []string{string(e.key), strings.Join(private[:first], ""), strings.Join(e.public(), ","), strings.Join(private[first:], ",")})
		}
	}
	if len(rows) > 0 {
		s.put()
		s.Table([]string{"NAME", "PRIMARY", "PUBLIC", "OTHER"}, rows)
	}
}

// Status writes a row for each object and each server of a set, and then why any is not ready.
func (s *Screen) Status(objects []v1alpha1.Object, wide bool) {
	header := []string{"NAME", "STATUS", "PRIVATE", "PUBLIC", "DETAIL"}
	if wide {
		header = append(header, "ZONE", "ID", "PORTS")
	}
	var rows [][]string
	var reasons []string
	for _, e := range entriesOf(objects) {
		ready := cmp.Or(meta.FindStatusCondition(e.Conditions, v1alpha1.ConditionReady), &metav1.Condition{})
		var ports []string
		for _, port := range e.Ports {
			ports = append(ports, port.Name+"="+port.MAC)
		}
		rows = append(rows, []string{
			string(e.key), ready.Reason, strings.Join(e.private(), ","), strings.Join(e.public(), ","),
			cmp.Or(e.State, e.detail), e.Zone, e.ID, strings.Join(ports, ","),
		})
		if ready.Message != "" && e.key.Kind() != cloud.KindServerSet {
			reasons = append(reasons, ready.Message)
		}
	}
	s.Table(header, rows)
	if len(reasons) > 0 {
		s.put()
		s.Heading("Not ready:")
	}
	for _, reason := range reasons {
		s.Say("  %s", reason)
	}
}

package report

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
	"github.com/berth/berth/internal/engine/plan"
)

func (r *reporter) setStatus(set *v1alpha1.ServerSet) v1alpha1.ServerSetStatus {
	var status v1alpha1.ServerSetStatus
	var steps []*plan.Step
	for _, server := range r.Manifest().SetServers(set.Name) {
		member := v1alpha1.SetServerStatus{Name: server.Key.Name(), ServerStatus: r.serverStatus(server.Key)}
		member.Status = r.status(server.Key)
		if member.Conditions[0].Status == metav1.ConditionTrue {
			status.ReadyReplicas++
		}
		status.Servers, steps = append(status.Servers, member), append(steps, r.stepsOf[server.Key]...)
	}
	status.Conditions = r.ready(steps)
	for _, member := range status.Servers {
		if ready := &status.Conditions[0]; ready.Status == metav1.ConditionTrue && member.Conditions[0].Reason == v1alpha1.ReasonDown {
			*ready = member.Conditions[0]
			ready.Message = member.Name + ": " + ready.Message
		}
	}
	return status
}

func (r *reporter) serverStatus(key cloud.Key) v1alpha1.ServerStatus {
	var status v1alpha1.ServerStatus
	var nics []addressing.NIC
	var primarySubnet string
	live := r.existing(key)
	if live != nil {
		status.State, status.Zone = live.Status, live.Zone
		nics, primarySubnet = addressing.LiveNICs(r, live)
	}
	if server := r.Manifest().Server(key.Name()); server != nil && !r.Destroy {
		nics = addressing.SpecNICs(server, r.existing)
		if server.PrimarySubnet != nil {
			primarySubnet = r.View().Resolve(cloud.TypeSubnet, *server.PrimarySubnet).ID
		}
	}
	for _, step := range r.parts(key, func(s *plan.Step) bool { return s.Type == cloud.TypeVolume && !s.Key.IsRootDisk() }) {
		if status.DataVolumeIDs == nil {
			status.DataVolumeIDs = map[string]string{}
		}
		status.DataVolumeIDs[step.Key.Last()] = step.ID
	}
	primary := addressing.Primary(withoutUnbound(nics), primarySubnet)
	if primary.IP.IsValid() {
		status.PrimaryAddress = primary.Value.String()
		status.Addresses = []v1alpha1.Address{{Type: v1alpha1.InternalIP, Address: primary.Value.String()}}
	}
	for _, n := range nics {
		port := n.Port()
		if port == nil {
			continue
		}
		details := r.portDetails(port, cmp.Or(n.InlineKey, keyOf(port)), primarySubnet)
		status.Ports = append(status.Ports, v1alpha1.ServerPortStatus{Name: n.Name, ID: port.ID, PortDetails: details})
		status.Addresses = appendNew(status.Addresses, details.Addresses...)
	}
	return status
}

// withoutUnbound keeps a port that still awaits its address from handing the primary address to the next.
func withoutUnbound(nics []addressing.NIC) []addressing.NIC {
	nics = slices.Clone(nics)
	for i, n := range nics {
		if port := n.Port(); port != nil && len(port.Addresses) == 0 && port.Allocation != cloud.NoAllocation {
			nics[i].Port = func() *cloud.Resource { return nil }
		}
	}
	return nics
}

func keyOf(r *cloud.Resource) cloud.Key {
	if r.Mark == nil {
		return ""
	}
	return r.Mark.Key
}

func (r *reporter) portDetails(port *cloud.Resource, key cloud.Key, primarySubnet string) v1alpha1.PortDetails {
	if port == nil {
		return v1alpha1.PortDetails{}
	}
	details := v1alpha1.PortDetails{
		MAC: port.MAC, NetworkID: port.Network, Deferred: port.Allocation == cloud.Deferred,
		Addresses: appendNew(reported(port, primarySubnet), r.publicAddresses(port.ID)...),
	}
	if trunk := r.existing(key.Trunk()); trunk != nil {
		details.TrunkID = trunk.ID
	}
	for _, step := range r.parts(key.Object(), func(s *plan.Step) bool { return strings.HasPrefix(string(s.Key), string(key.Subport(""))) }) {
		subport := r.ByID(step.ID)
		details.Subports = append(details.Subports, v1alpha1.SubportStatus{Name: step.Key.Last(), ID: step.ID, MAC: subport.MAC, Addresses: reported(subport, "")})
	}
	return details
}

func (r *reporter) publicAddresses(port string) []v1alpha1.Address {
	var addresses []cloud.Address
	for _, resource := range r.OnPort(port) {
		if resource.Type == cloud.TypePublicIP {
			addresses = append(addresses, resource.Addresses...)
		}
	}
	return reported(&cloud.Resource{Addresses: addresses}, "")
}

// addressesOf returns a router's or balancer's own addresses, then the public ones that it was given.
func (r *reporter) addressesOf(key cloud.Key, live *cloud.Resource) []v1alpha1.Address {
	if live == nil {
		return nil
	}
	addresses := appendNew(reported(live, ""), r.publicAddresses(live.Port)...)
	for _, step := range r.parts(key, func(s *plan.Step) bool { return s.Type == cloud.TypePublicIP && s.Action != plan.Retain }) {
		addresses = appendNew(addresses, reported(r.ByID(step.ID), "")...)
	}
	if live.DNSName != "" {
		name := v1alpha1.Address{Type: v1alpha1.InternalDNS, Address: live.DNSName}
		if slices.ContainsFunc(addresses, func(a v1alpha1.Address) bool { return a.Type == v1alpha1.ExternalIP }) {
			name.Type = v1alpha1.ExternalDNS
		}
		addresses = append(addresses, name)
	}
	return addresses
}

func reported(r *cloud.Resource, namedSubnet string) []v1alpha1.Address {
	var addresses []v1alpha1.Address
	for _, address := range addressing.Ordered(r.Addresses, namedSubnet) {
		kind := v1alpha1.InternalIP
		if address.Source != "" {
			kind = v1alpha1.ExternalIP
		}
		addresses = append(addresses, v1alpha1.Address{Type: kind, Address: address.IP.String(), Source: address.Source})
	}
	return addresses
}

func appendNew(addresses []v1alpha1.Address, more ...v1alpha1.Address) []v1alpha1.Address {
	for _, address := range more {
		if !slices.ContainsFunc(addresses, func(a v1alpha1.Address) bool { return a.Address == address.Address }) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

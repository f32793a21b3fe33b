package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Port is a Neutron port or a network interface that stands apart from any server.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Address,type=string,JSONPath=`.status.addresses[0].address`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Port struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec PortSpec `json:"spec"`
	// +optional
	Status PortStatus `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *Port) CommonStatus() *Status { return &o.Status.Status }

// PortList is a list of Port objects.
// +kubebuilder:object:root=true
type PortList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Port `json:"items"`
}

// PortSpec describes a port.
type PortSpec struct {
	Membership  `json:",inline"`
	PortOptions `json:",inline"`
	// Virtual only reserves the address: the port is never attached or lent.
	// +berth:change=in-place
	Virtual bool `json:"virtual,omitempty"`
	// PublicIP gives the port a public address.
	// +berth:change=in-place
	PublicIP *PublicIPRequest `json:"publicIP,omitempty"`
	// Trunk makes the port a trunk's parent (OpenStack).
	// +berth:change=in-place
	Trunk *Trunk `json:"trunk,omitempty"`
}

// PortOptions are the settings of any port. On a borrowed port they are checked, never written.
type PortOptions struct {
	Labelling `json:",inline"`
	Ownership `json:",inline"`
	// Network may be left out when an address names its subnet.
	// +berth:change=refused
	Network *Reference `json:"network,omitempty"`
	// Addresses default to one for each family that the network has. [] asks for none.
	// +berth:change=in-place
	Addresses *[]PortAddress `json:"addresses,omitempty"`
	// SecurityGroups default to the cloud's own choice. [] asks for none.
	// +berth:change=in-place
	SecurityGroups *[]Reference `json:"securityGroups,omitempty"`
	// AllowedAddressPairs are further source addresses that the port may use (OpenStack).
	// +berth:change=in-place
	AllowedAddressPairs []AddressPair `json:"allowedAddressPairs,omitempty"`
	// OpenStack holds Neutron's options.
	// +berth:change=in-place
	OpenStack *OpenStackPort `json:"openstack,omitempty"`
	// AWS holds EC2's options.
	// +berth:change=in-place
	AWS *AWSPort `json:"aws,omitempty"`
}

// PortAddress asks for an address on a subnet, for one exact address, or both.
type PortAddress struct {
	// Subnet implies its network.
	Subnet *Reference `json:"subnet,omitempty"`
	// Address is a fixed address.
	Address string `json:"address,omitempty"`
}

// AddressPair sets one of address and port.
type AddressPair struct {
	// Address is an address or a CIDR.
	Address string `json:"address,omitempty"`
	// Port stands for every address of that port, usually a virtual one.
	Port *Reference `json:"port,omitempty"`
	// MAC defaults to the port's own.
	MAC string `json:"mac,omitempty"`
}

// OpenStackPort holds Neutron's port options.
type OpenStackPort struct {
	// MAC is a fixed hardware address.
	// +berth:change=refused
	MAC string `json:"mac,omitempty"`
	// PortSecurity false turns off security groups and anti-spoofing.
	PortSecurity *bool `json:"portSecurity,omitempty"`
	// AdminStateUp false takes the port down.
	AdminStateUp *bool `json:"adminStateUp,omitempty"`
	// VNICType is Neutron's own word: normal, direct, macvtap, baremetal and so on.
	// +berth:change=refused
	VNICType string `json:"vnicType,omitempty"`
	// BindingProfile is passed to the back end. Keys that others set stay.
	BindingProfile *BindingProfile `json:"bindingProfile,omitempty"`
	// HostID binds the port to a host. Nova overwrites it on attach.
	// +berth:change=next-creation
	HostID string `json:"hostID,omitempty"`
	// QoSPolicy selects a QoS policy.
	QoSPolicy *Reference `json:"qosPolicy,omitempty"`
	// DNSName is the port's name in Neutron's DNS.
	DNSName string `json:"dnsName,omitempty"`
	// DHCPOptions are extra DHCP options.
	DHCPOptions []DHCPOption `json:"dhcpOptions,omitempty"`
	// PropagateUplinkStatus makes a virtual function follow its physical link.
	// +berth:change=refused
	PropagateUplinkStatus *bool `json:"propagateUplinkStatus,omitempty"`
}

// BindingProfile is Neutron's binding:profile.
type BindingProfile struct {
	// Capabilities holds switchdev for Open vSwitch hardware offload.
	Capabilities []string `json:"capabilities,omitempty"`
	// Trusted makes an SR-IOV virtual function trusted.
	Trusted *bool `json:"trusted,omitempty"`
	// Values are further keys.
	Values map[string]string `json:"values,omitempty"`
}

// DHCPOption is one extra DHCP option.
type DHCPOption struct {
	// Name is the option's name or number.
	Name string `json:"name"`
	// Value is its value.
	Value string `json:"value"`
	// Family defaults to IPv4.
	Family IPFamily `json:"family,omitempty"`
}

// AWSPort holds a network interface's options.
type AWSPort struct {
	// SourceDestCheck false lets the instance forward traffic.
	SourceDestCheck *bool `json:"sourceDestCheck,omitempty"`
}

// Trunk carries VLANs on a port.
type Trunk struct {
	Labelling `json:",inline"`
	Ownership `json:",inline"`
	// Subports are keyed by name. Subports that others added stay.
	// +listType=map
	// +listMapKey=name
	Subports []Subport `json:"subports,omitempty"`
}

// Subport is a port that a trunk carries on one VLAN.
type Subport struct {
	// Name identifies the subport within its trunk.
	Name     string `json:"name"`
	Renaming `json:",inline"`
	// VLAN is from 1 to 4094.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=4094
	VLAN        int32 `json:"vlan"`
	PortOptions `json:",inline"`
}

// PortStatus reports a Port.
type PortStatus struct {
	Status      `json:",inline"`
	PortDetails `json:",inline"`
}

// PortDetails is what any port reports.
type PortDetails struct {
	// MAC is the hardware address.
	MAC string `json:"mac,omitempty"`
	// NetworkID is the cloud ID of its network.
	NetworkID string `json:"networkID,omitempty"`
	// Addresses are its private addresses, then its public ones.
	Addresses []Address `json:"addresses,omitempty"`
	// Deferred says that it gets its address when a server binds it.
	Deferred bool `json:"deferred,omitempty"`
	// TrunkID is the cloud ID of its trunk.
	TrunkID string `json:"trunkID,omitempty"`
	// Subports are its trunk's declared subports.
	Subports []SubportStatus `json:"subports,omitempty"`
}

// SubportStatus reports a subport.
type SubportStatus struct {
	// Name is the name in the spec.
	Name string `json:"name"`
	// ID is the cloud ID.
	ID string `json:"id"`
	// MAC is the hardware address.
	MAC string `json:"mac,omitempty"`
	// Addresses are its addresses.
	Addresses []Address `json:"addresses,omitempty"`
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Network is a Neutron network or a VPC, with its subnets.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Network struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec NetworkSpec `json:"spec"`
	// +optional
	Status NetworkStatus `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *Network) CommonStatus() *Status { return &o.Status.Status }

// NetworkList is a list of Network objects.
// +kubebuilder:object:root=true
type NetworkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Network `json:"items"`
}

// NetworkSpec describes a network.
type NetworkSpec struct {
	Membership `json:",inline"`
	Labelling  `json:",inline"`
	Ownership  `json:",inline"`
	// Subnets are keyed by name.
	// +listType=map
	// +listMapKey=name
	// +berth:change=in-place
	Subnets []Subnet `json:"subnets,omitempty"`
	// OpenStack holds Neutron's options.
	// +berth:change=in-place
	OpenStack *OpenStackNetwork `json:"openstack,omitempty"`
	// AWS holds the VPC's options.
	// +berth:change=in-place
	AWS *AWSNetwork `json:"aws,omitempty"`
}

// OpenStackNetwork holds Neutron's network options.
type OpenStackNetwork struct {
	// MTU is the largest packet size.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	MTU *int32 `json:"mtu,omitempty"`
	// PortSecurity is the default for new ports.
	PortSecurity *bool `json:"portSecurity,omitempty"`
}

// AWSNetwork holds a VPC's options.
type AWSNetwork struct {
	// CIDRs are the VPC's IPv4 ranges. The first cannot change.
	CIDRs []string `json:"cidrs,omitempty"`
	// DNSHostnames gives instances DNS names.
	DNSHostnames *bool `json:"dnsHostnames,omitempty"`
}

// Subnet is one address range of a network.
type Subnet struct {
	// Name identifies the subnet within its network.
	Name      string `json:"name"`
	Renaming  `json:",inline"`
	Labelling `json:",inline"`
	Ownership `json:",inline"`
	// CIDR is the IPv4 or IPv6 range. Left out, the subnet pool chooses it.
	// +berth:change=refused
	CIDR string `json:"cidr,omitempty"`
	// SubnetPool is the Neutron subnet pool, or the VPC's IPAM pool, that the range comes from.
	// +berth:change=refused
	SubnetPool *Reference `json:"subnetPool,omitempty"`
	// PrefixLength is the size of a range that the pool chooses, such as 24. The default is the pool's.
	// +berth:change=refused
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=128
	PrefixLength *int32 `json:"prefixLength,omitempty"`
	// Family is that of a range that the pool chooses. The default is IPv4.
	// +berth:change=refused
	Family IPFamily `json:"family,omitempty"`
	// Zone is the availability zone (AWS).
	// +berth:change=refused
	Zone string `json:"zone,omitempty"`
	// Gateway is the router's address, or None. The default is the first address (OpenStack).
	Gateway string `json:"gateway,omitempty"`
	// AllocationPools limit the addresses that the cloud hands out (OpenStack).
	AllocationPools []AddressRange `json:"allocationPools,omitempty"`
	// DNSServers are given out by DHCP, in order (OpenStack).
	DNSServers []string `json:"dnsServers,omitempty"`
	// HostRoutes are given out by DHCP (OpenStack).
	HostRoutes []HostRoute `json:"hostRoutes,omitempty"`
	// OpenStack holds Neutron's options.
	OpenStack *OpenStackSubnet `json:"openstack,omitempty"`
	// AWS holds EC2's options.
	AWS *AWSSubnet `json:"aws,omitempty"`
}

// HostRoute is a route for the servers of a subnet.
type HostRoute struct {
	// Destination is a CIDR.
	Destination string `json:"destination"`
	// NextHop is the address that the traffic goes to.
	NextHop string `json:"nextHop"`
}

// AddressRange runs from start to end, both included.
type AddressRange struct {
	// Start is the first address.
	Start string `json:"start"`
	// End is the last address.
	End string `json:"end"`
}

// OpenStackSubnet holds Neutron's subnet options.
type OpenStackSubnet struct {
	// DHCP is on by default.
	DHCP *bool `json:"dhcp,omitempty"`
	// IPv6Mode sets both the address mode and the router advertisement mode.
	// +berth:change=refused
	IPv6Mode IPv6Mode `json:"ipv6Mode,omitempty"`
}

// IPv6Mode says how servers learn their IPv6 addresses.
// +kubebuilder:validation:Enum=SLAAC;DHCPv6Stateful;DHCPv6Stateless
type IPv6Mode string

// The IPv6 modes.
const (
	SLAAC           IPv6Mode = "SLAAC"
	DHCPv6Stateful  IPv6Mode = "DHCPv6Stateful"
	DHCPv6Stateless IPv6Mode = "DHCPv6Stateless"
)

// AWSSubnet holds EC2's subnet options.
type AWSSubnet struct {
	// MapPublicIPOnLaunch gives other tools' instances an Amazon address. Berth's never get one.
	MapPublicIPOnLaunch *bool `json:"mapPublicIPOnLaunch,omitempty"`
}

// NetworkStatus reports a network.
type NetworkStatus struct {
	Status `json:",inline"`
	// Subnets are those that exist.
	Subnets []SubnetStatus `json:"subnets,omitempty"`
}

// SubnetStatus reports a subnet.
type SubnetStatus struct {
	// Name is the name in the spec.
	Name string `json:"name"`
	// ID is the cloud ID.
	ID string `json:"id"`
	// CIDR is the range.
	CIDR string `json:"cidr"`
}

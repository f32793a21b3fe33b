package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PortPool is a set of ports that servers claim one at a time.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type PortPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec PortPoolSpec `json:"spec"`
	// +optional
	Status PoolStatus `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *PortPool) CommonStatus() *Status { return &o.Status.Status }

// PortPoolList is a list of PortPool objects.
// +kubebuilder:object:root=true
type PortPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []PortPool `json:"items"`
}

// PoolMembers says what is in a pool. At most one of match, addresses and size is set.
type PoolMembers struct {
	// Match selects resources that exist already. They outlive the stack.
	// +berth:change=next-creation
	Match *PoolMatch `json:"match,omitempty"`
	// Addresses has the stack keep one member for each of these addresses.
	// +berth:change=in-place
	Addresses []string `json:"addresses,omitempty"`
	// Size has the stack keep this many members.
	// +berth:change=in-place
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	Size *int32 `json:"size,omitempty"`
	// Retain keeps the members that the stack made through destroy and prune.
	// +berth:change=in-place
	Retain *bool `json:"retain,omitempty"`
}

// PoolMatch selects the resources that meet all that it sets.
type PoolMatch struct {
	// Tags must all be on a member (on AWS, key=value).
	Tags []string `json:"tags,omitempty"`
	// Name is a member's exact cloud name.
	Name string `json:"name,omitempty"`
	// Addresses holds an address of each member.
	Addresses []string `json:"addresses,omitempty"`
}

// PortPoolSpec describes a pool of ports.
type PortPoolSpec struct {
	Membership  `json:",inline"`
	PoolMembers `json:",inline"`
	// Network is the members' network. It may be left out beside subnet.
	// +berth:change=refused
	Network *Reference `json:"network,omitempty"`
	// Subnet is the members' subnet.
	// +berth:change=in-place
	Subnet *Reference `json:"subnet,omitempty"`
	// SecurityGroups are set on the members that the stack makes.
	// +berth:change=in-place
	SecurityGroups *[]Reference `json:"securityGroups,omitempty"`
}

// PublicIPPool is a set of public addresses to claim from, or a range to allocate from.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type PublicIPPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec PublicIPPoolSpec `json:"spec"`
	// +optional
	Status PoolStatus `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *PublicIPPool) CommonStatus() *Status { return &o.Status.Status }

// PublicIPPoolList is a list of PublicIPPool objects.
// +kubebuilder:object:root=true
type PublicIPPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []PublicIPPool `json:"items"`
}

// PublicIPPoolSpec describes a pool of public addresses. Without match,
// addresses or size it has no members, and each use allocates from its source.
type PublicIPPoolSpec struct {
	Membership  `json:",inline"`
	PoolMembers `json:",inline"`
	// Network is the external network (OpenStack).
	// +berth:change=refused
	Network *Reference `json:"network,omitempty"`
	// AWS names the owner's IPv4 pool.
	// +berth:change=next-creation
	AWS *AWSPublicIPPool `json:"aws,omitempty"`
}

// AWSPublicIPPool is an IPv4 range that the account brought to AWS.
type AWSPublicIPPool struct {
	// PublicIPv4Pool selects the pool.
	PublicIPv4Pool *Reference `json:"publicIPv4Pool,omitempty"`
	// Fallback says what happens when the pool is empty. The default is None, which blocks.
	Fallback Fallback `json:"fallback,omitempty"`
}

// Fallback is what to take when an own pool is empty.
// +kubebuilder:validation:Enum=None;Amazon
type Fallback string

// The fallbacks.
const (
	FallbackNone   Fallback = "None"
	FallbackAmazon Fallback = "Amazon"
)

// PoolStatus reports a pool.
type PoolStatus struct {
	Status `json:",inline"`
	// Free members can be claimed.
	Free []PoolMember `json:"free,omitempty"`
	// Claimed members are held by this stack or another.
	Claimed []PoolMember `json:"claimed,omitempty"`
	// Unfit members fail a check.
	Unfit []PoolMember `json:"unfit,omitempty"`
}

// PoolMember reports one member of a pool.
type PoolMember struct {
	// ID is the cloud ID.
	ID string `json:"id"`
	// Address is its first address.
	Address string `json:"address,omitempty"`
	// Reason says who claims it, or which check it fails.
	Reason string `json:"reason,omitempty"`
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PublicIP is a floating IP or an Elastic IP that stands apart from any port.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Address,type=string,JSONPath=`.status.address`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type PublicIP struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec PublicIPSpec `json:"spec"`
	// +optional
	Status PublicIPStatus `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *PublicIP) CommonStatus() *Status { return &o.Status.Status }

// PublicIPList is a list of PublicIP objects.
// +kubebuilder:object:root=true
type PublicIPList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []PublicIP `json:"items"`
}

// PublicIPSpec describes a public address. A port takes it with
// publicIP: {from: {publicIP: {ref: NAME}}}.
type PublicIPSpec struct {
	Membership      `json:",inline"`
	PublicIPRequest `json:",inline"`
}

// PublicIPRequest asks for a public address. {} draws from the stack's default
// pool, or else from the external network of the router that serves the port.
type PublicIPRequest struct {
	Ownership `json:",inline"`
	// Description is free text.
	// +berth:change=in-place
	Description string `json:"description,omitempty"`
	// Tags are added to the address (on AWS, key=value). Other tags stay.
	// +berth:change=in-place
	Tags []string `json:"tags,omitempty"`
	// Network is the external network to allocate from (OpenStack).
	// +berth:change=refused
	Network *Reference `json:"network,omitempty"`
	// Subnet is the subnet of an external network to allocate from (OpenStack).
	// +berth:change=refused
	Subnet *Reference `json:"subnet,omitempty"`
	// Address asks the cloud for this exact address, where its policy allows that.
	// +berth:change=refused
	Address string `json:"address,omitempty"`
	// From takes an address that exists, or draws from a pool.
	// +berth:change=next-creation
	From *PublicIPSource `json:"from,omitempty"`
}

// PublicIPSource sets one of its fields.
type PublicIPSource struct {
	// PublicIP is a PublicIP of the stack, or an address to borrow. A borrowed one is never released.
	PublicIP *Reference `json:"publicIP,omitempty"`
	// Pool is a PublicIPPool of the stack.
	Pool *Reference `json:"pool,omitempty"`
}

// PublicIPStatus reports a public address.
type PublicIPStatus struct {
	Status `json:",inline"`
	// Address is the address.
	Address string `json:"address,omitempty"`
	// Source is the external network or pool that it came from.
	Source string `json:"source,omitempty"`
	// PortID is the cloud ID of the port that it is on.
	PortID string `json:"portID,omitempty"`
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Router is a Neutron router or an AWS route table, with its gateway and subnets.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Router struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec RouterSpec `json:"spec"`
	// +optional
	Status RouterStatus `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *Router) CommonStatus() *Status { return &o.Status.Status }

// RouterList is a list of Router objects.
// +kubebuilder:object:root=true
type RouterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Router `json:"items"`
}

// RouterSpec describes a router.
type RouterSpec struct {
	Membership `json:",inline"`
	Labelling  `json:",inline"`
	Ownership  `json:",inline"`
	// Gateway is the way out. On AWS, {} is an internet gateway.
	// +berth:change=in-place
	Gateway *Gateway `json:"gateway,omitempty"`
	// Subnets are those that the router serves. Subnets that others attached stay.
	// +berth:change=in-place
	Subnets []Reference `json:"subnets,omitempty"`
}

// Gateway connects a router to the outside.
type Gateway struct {
	// Ownership is that of the internet or NAT gateway (AWS).
	Ownership `json:",inline"`
	// Network is the external network (OpenStack). It may be left out where there is only one.
	Network *Reference `json:"network,omitempty"`
	// NAT makes it a NAT gateway (AWS).
	NAT *NATGateway `json:"nat,omitempty"`
}

// NATGateway is an AWS NAT gateway.
type NATGateway struct {
	// Subnet is the public subnet that holds it.
	// +berth:change=refused
	Subnet Reference `json:"subnet"`
	// PublicIP is its address. Leaving it out is the same as {}.
	// +berth:change=refused
	PublicIP *PublicIPRequest `json:"publicIP,omitempty"`
}

// RouterStatus reports a router.
type RouterStatus struct {
	Status `json:",inline"`
	// Addresses are those that outgoing traffic comes from.
	Addresses []Address `json:"addresses,omitempty"`
}

// Route is one static route on a router.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Destination,type=string,JSONPath=`.spec.destination`
// +kubebuilder:printcolumn:name=Via,type=string,JSONPath=`.status.nextHop`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Route struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec RouteSpec `json:"spec"`
	// +optional
	Status RouteStatus `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *Route) CommonStatus() *Status { return &o.Status.Status }

// RouteList is a list of Route objects.
// +kubebuilder:object:root=true
type RouteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Route `json:"items"`
}

// RouteSpec describes a route.
type RouteSpec struct {
	Membership `json:",inline"`
	// Ownership adopts a route by the ID that the refusal to create it names.
	Ownership `json:",inline"`
	// Router holds the route.
	// +berth:change=replace
	Router Reference `json:"router"`
	// Destination is a CIDR.
	// +berth:change=replace
	Destination string `json:"destination"`
	// NextHop is where the traffic goes, in the destination's family.
	// +berth:change=replace
	NextHop AddressSource `json:"nextHop"`
}

// RouteStatus reports a route.
type RouteStatus struct {
	Status `json:",inline"`
	// NextHop is the address (on AWS, the interface) in use.
	NextHop string `json:"nextHop,omitempty"`
}

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// SecurityGroup is a security group and all of its rules.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type SecurityGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec SecurityGroupSpec `json:"spec"`
	// +optional
	Status Status `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *SecurityGroup) CommonStatus() *Status { return &o.Status }

// SecurityGroupList is a list of SecurityGroup objects.
// +kubebuilder:object:root=true
type SecurityGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []SecurityGroup `json:"items"`
}

// SecurityGroupSpec describes a group. Rules that it does not list are removed.
type SecurityGroupSpec struct {
	Membership `json:",inline"`
	Labelling  `json:",inline"`
	Ownership  `json:",inline"`
	// Network is the group's VPC (AWS). The default is that of the ports that use it, or the stack's only Network.
	// +berth:change=refused
	Network *Reference `json:"network,omitempty"`
	// Ingress lists the traffic that may come in.
	// +berth:change=in-place
	// +kubebuilder:validation:MaxItems=10000
	Ingress []Rule `json:"ingress,omitempty"`
	// Egress lists the traffic that may go out. Left out it allows all, and [] allows none.
	// +berth:change=in-place
	// +kubebuilder:validation:MaxItems=10000
	Egress *[]Rule `json:"egress,omitempty"`
	// Rules add to ingress and egress. They are keyed by name, so that a Kustomize patch can change one.
	// +listType=map
	// +listMapKey=name
	// +berth:change=in-place
	// +kubebuilder:validation:MaxItems=10000
	Rules []NamedRule `json:"rules,omitempty"`
}

// NamedRule is a rule with a name, which the cloud never sees.
type NamedRule struct {
	// Name identifies the rule within its group.
	Name string `json:"name"`
	// Direction is Ingress by default. Egress needs the group's egress to be written, if only as [].
	Direction Direction `json:"direction,omitempty"`
	Rule      `json:",inline"`
}

// Direction is the way that a rule lets traffic pass.
// +kubebuilder:validation:Enum=Ingress;Egress
type Direction string

// The directions.
const (
	Ingress Direction = "Ingress"
	Egress  Direction = "Egress"
)

// Rule allows traffic. With neither cidr nor securityGroup, the peer is anyone.
type Rule struct {
	// Protocol is TCP, UDP, SCTP, ICMP, ICMPv6, another IP protocol such as VRRP, ESP or GRE, or a number. The default is all.
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 0 && self <= 65535",message="the number is out of range"
	Protocol *intstr.IntOrString `json:"protocol,omitempty"`
	// PortRange is one port, or a range such as 8000-8080. The default is all.
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 0 && self <= 65535",message="the number is out of range"
	PortRange *intstr.IntOrString `json:"portRange,omitempty"`
	// ICMPType limits an ICMP rule to one message type.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=255
	ICMPType *int32 `json:"icmpType,omitempty"`
	// ICMPCode limits it further.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=255
	ICMPCode *int32 `json:"icmpCode,omitempty"`
	// CIDR is the peer's range.
	CIDR string `json:"cidr,omitempty"`
	// SecurityGroup makes that group's members the peer.
	SecurityGroup *Reference `json:"securityGroup,omitempty"`
	// Family limits a rule without a cidr to one family. The default is both.
	Family IPFamily `json:"family,omitempty"`
	// Description is free text.
	Description string `json:"description,omitempty"`
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ServerSet is a number of like servers, named NAME-0, NAME-1 and so on.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Replicas,type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name=Available,type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ServerSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec ServerSetSpec `json:"spec"`
	// +optional
	Status ServerSetStatus `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *ServerSet) CommonStatus() *Status { return &o.Status.Status }

// ServerSetList is a list of ServerSet objects.
// +kubebuilder:object:root=true
type ServerSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ServerSet `json:"items"`
}

// ServerSetSpec describes a set of servers.
type ServerSetSpec struct {
	Membership `json:",inline"`
	// Replicas is 1 by default. Servers beyond it are removed only by a prune.
	// +berth:change=in-place
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	Replicas *int32 `json:"replicas,omitempty"`
	// Zones are used in turn. Editing the list moves no live server.
	// +berth:change=next-creation
	Zones []string `json:"zones,omitempty"`
	// Update paces a rolling replacement.
	// +berth:change=in-place
	Update *RollingUpdate `json:"update,omitempty"`
	// ReplacePolicy is Allow to let the controller replace or resize a server that has run. The command
	// line asks for --allow-replace instead. Never, once written, holds against every flag.
	// +berth:change=in-place
	ReplacePolicy ReplacePolicy `json:"replacePolicy,omitempty"`
	// Template describes every server. A displayName gets the server's index appended.
	Template ServerTemplate `json:"template"`
	// Instances override the template by index. A field that is set replaces the
	// template's, and ports and dataVolumes merge by name in the same way.
	Instances map[string]ServerTemplate `json:"instances,omitempty"`
}

// RollingUpdate paces the replacement of a set's servers.
type RollingUpdate struct {
	// MaxUnavailable is how many servers may be down at once. The default is 1.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	MaxUnavailable *int32 `json:"maxUnavailable,omitempty"`
	// MinReadySeconds is how long a new server must run before the next one goes.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`
	// WaitForHealthy also waits until the set's load balancers call the new server healthy. It is true by default.
	WaitForHealthy *bool `json:"waitForHealthy,omitempty"`
	// RollOnUserData replaces a server whose user data has changed, as a new image would.
	RollOnUserData bool `json:"rollOnUserData,omitempty"`
}

// ServerSetStatus reports a set.
type ServerSetStatus struct {
	Status `json:",inline"`
	// ReadyReplicas counts the servers that are Ready.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`
	// Servers are in index order.
	Servers []SetServerStatus `json:"servers,omitempty"`
}

// SetServerStatus reports one server of a set.
type SetServerStatus struct {
	// Name is NAME-INDEX.
	Name         string `json:"name"`
	ServerStatus `json:",inline"`
}

// ServerGroup is a Nova server group or an EC2 placement group.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Policy,type=string,JSONPath=`.spec.policy`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ServerGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec ServerGroupSpec `json:"spec"`
	// +optional
	Status Status `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *ServerGroup) CommonStatus() *Status { return &o.Status }

// ServerGroupList is a list of ServerGroup objects.
// +kubebuilder:object:root=true
type ServerGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ServerGroup `json:"items"`
}

// ServerGroupSpec describes a group. Nova can mark one only in its name, so it has no displayName.
type ServerGroupSpec struct {
	Membership `json:",inline"`
	// Policy says how the servers are placed.
	// +berth:change=refused
	Policy PlacementPolicy `json:"policy"`
}

// PlacementPolicy keeps servers together or apart.
// +kubebuilder:validation:Enum=Affinity;AntiAffinity;SoftAffinity;SoftAntiAffinity
type PlacementPolicy string

// The placement policies.
const (
	Affinity         PlacementPolicy = "Affinity"
	AntiAffinity     PlacementPolicy = "AntiAffinity"
	SoftAffinity     PlacementPolicy = "SoftAffinity"
	SoftAntiAffinity PlacementPolicy = "SoftAntiAffinity"
)

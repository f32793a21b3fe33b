package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	berth "github.com/berth/berth/api/v1alpha1"
)

// BerthMachine is the server of a Machine, with its ports and addresses.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Address,type=string,JSONPath=`.status.primaryAddress`
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=ProviderID,type=string,priority=1,JSONPath=`.spec.providerID`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type BerthMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || has(self.providerID) && self.providerID == oldSelf.providerID",message="providerID cannot change"
	Spec BerthMachineSpec `json:"spec"`
	// +optional
	Status BerthMachineStatus `json:"status,omitzero"`
}

// CommonStatus returns the part of the status that every kind has.
func (o *BerthMachine) CommonStatus() *berth.Status { return &o.Status.Status }

// BerthMachineList is a list of BerthMachine objects.
// +kubebuilder:object:root=true
type BerthMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []BerthMachine `json:"items"`
}

// BerthMachineSpec is a Server's spec. Without ports it has one, named main, and a port that
// names no network is on the cluster's subnet. Its user data is the Machine's bootstrap data.
// +kubebuilder:validation:XValidation:rule="!has(self.userData) || !has(self.userData.value) && !has(self.userData.secretRef) && !has(self.userData.file)",message="the user data is the Machine's bootstrap data, so userData takes only vars"
// +kubebuilder:validation:XValidation:rule="!has(self.retain) || !self.retain",message="a machine's server cannot be retained; retain its ports, addresses or root volume"
type BerthMachineSpec struct {
	// ProviderID is filled in once the server has come up.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	ProviderID           string `json:"providerID,omitempty"`
	berth.ServerTemplate `json:",inline"`
	// PublicIP goes on the port that has the primary address.
	PublicIP *berth.PublicIPRequest `json:"publicIP,omitempty"`
}

// BerthMachineStatus reports a machine. Nothing in it is needed to find or delete a resource.
type BerthMachineStatus struct {
	berth.ServerStatus `json:",inline"`
	// Initialization is provisioned once the server has come up.
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`
	// FailureDomain is the server's zone.
	FailureDomain string `json:"failureDomain,omitempty"`
}

// BerthMachineTemplate is what BerthMachines are made from. An edit applies to new ones.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
type BerthMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec BerthMachineTemplateSpec `json:"spec"`
	// +optional
	Status BerthMachineTemplateStatus `json:"status,omitzero"`
}

// BerthMachineTemplateStatus tells the cluster autoscaler what a node would have, so that it can scale from zero.
type BerthMachineTemplateStatus struct {
	// ObservedGeneration is that of the spec whose flavor was found.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Capacity has cpu and memory and, where they are known, ephemeral-storage and nvidia.com/gpu.
	Capacity map[string]resource.Quantity `json:"capacity,omitempty"`
	// NodeInfo is set where the flavor tells the architecture (AWS).
	// +optional
	NodeInfo NodeInfo `json:"nodeInfo,omitzero"`
}

// NodeInfo describes a node's platform.
type NodeInfo struct {
	// Architecture is amd64 or arm64.
	Architecture string `json:"architecture,omitempty"`
}

// BerthMachineTemplateList is a list of BerthMachineTemplate objects.
// +kubebuilder:object:root=true
type BerthMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []BerthMachineTemplate `json:"items"`
}

// BerthMachineTemplateSpec holds the template.
type BerthMachineTemplateSpec struct {
	// Template describes each BerthMachine.
	Template BerthMachineTemplateResource `json:"template"`
}

// BerthMachineTemplateResource describes a BerthMachine.
type BerthMachineTemplateResource struct {
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitzero"`
	// +kubebuilder:validation:XValidation:rule="!has(self.providerID) && !has(self.adopt)",message="providerID and adopt name one server, so a template cannot have them"
	Spec BerthMachineSpec `json:"spec"`
}

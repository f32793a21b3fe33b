package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Volume is a Cinder or EBS volume. It holds data, so it is retained unless it says retain: false.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=GiB,type=integer,JSONPath=`.spec.sizeGiB`
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Volume struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec VolumeSpec `json:"spec"`
	// +optional
	Status VolumeStatus `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *Volume) CommonStatus() *Status { return &o.Status.Status }

// VolumeList is a list of Volume objects.
// +kubebuilder:object:root=true
type VolumeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Volume `json:"items"`
}

// VolumeSpec describes a volume. A server attaches it with volumes: [{volume: {ref: NAME}}].
type VolumeSpec struct {
	Membership    `json:",inline"`
	VolumeOptions `json:",inline"`
}

// VolumeOptions describes a volume, wherever it is declared.
type VolumeOptions struct {
	Labelling `json:",inline"`
	Ownership `json:",inline"`
	// SizeGiB is its size. It can only grow, and the guest has to grow its file system.
	// +berth:change=in-place
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	SizeGiB int32 `json:"sizeGiB"`
	// Type is the cloud's volume type. On AWS the default is gp3.
	// +berth:change=refused
	Type string `json:"type,omitempty"`
	// Zone is Cinder's or EC2's availability zone. On AWS the default is that of its server.
	// +berth:change=refused
	Zone string `json:"zone,omitempty"`
	// Encrypted is true by default (AWS). Cinder encrypts by the volume's type.
	// +berth:change=refused
	Encrypted *bool `json:"encrypted,omitempty"`
	// Snapshot fills a new volume.
	// +berth:change=next-creation
	Snapshot *Reference `json:"snapshot,omitempty"`
	// Image fills a new volume.
	// +berth:change=next-creation
	Image *Reference `json:"image,omitempty"`
	// AWS holds EBS's options.
	// +berth:change=in-place
	AWS *AWSVolume `json:"aws,omitempty"`
}

// AWSVolume holds EBS's options for a volume.
type AWSVolume struct {
	// KMSKey is the ID, alias or ARN of the key. The default is the account's key for EBS.
	// +berth:change=next-creation
	KMSKey string `json:"kmsKey,omitempty"`
	// IOPS is required for the types io1 and io2, and optional for gp3.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	IOPS *int32 `json:"iops,omitempty"`
	// Throughput is in MiB/s, for the type gp3.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	Throughput *int32 `json:"throughput,omitempty"`
}

// DataVolume is a volume of one server, which every successor of that server gets. It is retained unless it says retain: false.
type DataVolume struct {
	// Name identifies the volume within its server.
	Name          string `json:"name"`
	Renaming      `json:",inline"`
	VolumeOptions `json:",inline"`
	// Device is its device name. AWS requires one.
	// +berth:change=next-creation
	Device string `json:"device,omitempty"`
}

// VolumeStatus reports a volume.
type VolumeStatus struct {
	Status `json:",inline"`
	// State is the cloud's own word, such as in-use.
	State string `json:"state,omitempty"`
	// Zone is its availability zone.
	Zone string `json:"zone,omitempty"`
	// ServerID is the cloud ID of the server that has it.
	ServerID string `json:"serverID,omitempty"`
}

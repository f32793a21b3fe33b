package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Server is a Nova server or an EC2 instance, with its ports.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Address,type=string,JSONPath=`.status.primaryAddress`
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Server struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec ServerSpec `json:"spec"`
	// +optional
	Status ServerStatus `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *Server) CommonStatus() *Status { return &o.Status.Status }

// ServerList is a list of Server objects.
// +kubebuilder:object:root=true
type ServerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Server `json:"items"`
}

// ServerSpec describes a server.
type ServerSpec struct {
	Membership     `json:",inline"`
	ServerTemplate `json:",inline"`
	// ReplacePolicy is Allow to let the controller replace or resize a server that has run. The command
	// line asks for --allow-replace instead. Never, once written, holds against every flag.
	// +berth:change=in-place
	ReplacePolicy ReplacePolicy `json:"replacePolicy,omitempty"`
}

// ReplacePolicy says whether the controller may replace a server whose spec calls for that.
// +kubebuilder:validation:Enum=Never;Allow
type ReplacePolicy string

// The replace policies.
const (
	ReplaceNever ReplacePolicy = "Never"
	ReplaceAllow ReplacePolicy = "Allow"
)

// PowerState says whether a server is to run.
// +kubebuilder:validation:Enum=Running;Stopped
type PowerState string

// The power states.
const (
	PowerRunning PowerState = "Running"
	PowerStopped PowerState = "Stopped"
)

// ServerTemplate describes a server apart from its stack.
type ServerTemplate struct {
	Labelling `json:",inline"`
	Ownership `json:",inline"`
	// Image is required. A newer match for an unchanged selector replaces nothing.
	// +berth:change=replace
	Image *Reference `json:"image,omitempty"`
	// Flavor is required. On AWS its name is the instance type. A resize keeps the disk.
	// +berth:change=restart
	Flavor *Reference `json:"flavor,omitempty"`
	// Zone is the availability zone.
	// +berth:change=replace
	Zone string `json:"zone,omitempty"`
	// Generation is kept on the server. Raising it replaces the server exactly once.
	// +berth:change=replace
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=9007199254740991
	Generation *int64 `json:"generation,omitempty"`
	// RootVolume boots the server from a new volume.
	// +berth:change=replace
	RootVolume *RootVolume `json:"rootVolume,omitempty"`
	// Volumes are attached. Each is a Volume of the stack, or one that exists and is never deleted.
	// +berth:change=in-place
	Volumes []VolumeAttachment `json:"volumes,omitempty"`
	// DataVolumes are made for this server, and keyed by name. In a set each server has its own.
	// +listType=map
	// +listMapKey=name
	// +berth:change=in-place
	// +kubebuilder:validation:MaxItems=256
	DataVolumes []DataVolume `json:"dataVolumes,omitempty"`
	// PowerState starts or stops the server. Without it, one that somebody has stopped stays so.
	// +berth:change=in-place
	PowerState PowerState `json:"powerState,omitempty"`
	// SSHKey is a KeyPair of the stack, or a key pair that the cloud has.
	// +berth:change=next-creation
	SSHKey *Reference `json:"sshKey,omitempty" refersTo:"KeyPair"`
	// UserData is given to the server at first boot.
	// +berth:change=next-creation
	UserData *UserData `json:"userData,omitempty"`
	// Metadata is Nova metadata, or tags on AWS. Keys that others set stay.
	// +berth:change=in-place
	Metadata map[string]string `json:"metadata,omitempty"`
	// ServerGroup places the server.
	// +berth:change=next-creation
	ServerGroup *Reference `json:"serverGroup,omitempty" refersTo:"ServerGroup"`
	// Ports are keyed by name, and attached in this order. At least one is required.
	// +listType=map
	// +listMapKey=name
	// +berth:change=in-place
	// +kubebuilder:validation:MaxItems=256
	Ports []ServerPort `json:"ports,omitempty"`
	// PrimarySubnet picks the primary address when no port is marked primary.
	// +berth:change=in-place
	PrimarySubnet *Reference `json:"primarySubnet,omitempty"`
	// OpenStack holds Nova's options.
	// +berth:change=next-creation
	OpenStack *OpenStackServer `json:"openstack,omitempty"`
	// AWS holds EC2's options.
	// +berth:change=next-creation
	AWS *AWSServer `json:"aws,omitempty"`
}

// ServerPort is one NIC.
type ServerPort struct {
	// Name identifies the port within its server.
	Name        string `json:"name"`
	Renaming    `json:",inline"`
	PortOptions `json:",inline"`
	// Primary gives the server its primary address from this port.
	Primary *bool `json:"primary,omitempty"`
	// From takes a port that exists instead of making one.
	// +berth:change=next-creation
	From *PortSource `json:"from,omitempty"`
	// PublicIP gives the port a public address.
	PublicIP *PublicIPRequest `json:"publicIP,omitempty"`
	// Trunk makes the port a trunk's parent (OpenStack).
	Trunk *Trunk `json:"trunk,omitempty"`
}

// PortSource sets one of its fields.
type PortSource struct {
	// Port is a Port of the stack, or a port to borrow. A borrowed one goes back as found.
	Port *Reference `json:"port,omitempty"`
	// Pool is a PortPool of the stack.
	Pool *Reference `json:"pool,omitempty"`
}

// RootVolume is the volume that a server boots from.
type RootVolume struct {
	// SizeGiB is its size. It can only grow.
	// +berth:change=in-place
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	SizeGiB int32 `json:"sizeGiB"`
	// Type is the cloud's volume type.
	Type string `json:"type,omitempty"`
	// Retain keeps the volume when the server goes.
	// +berth:change=in-place
	Retain bool `json:"retain,omitempty"`
}

// VolumeAttachment attaches a volume.
type VolumeAttachment struct {
	// Volume refers to it, or selects it.
	Volume Reference `json:"volume"`
	// Device is its device name. AWS requires one.
	// +berth:change=next-creation
	Device string `json:"device,omitempty"`
}

// UserData sets one of value, secretRef and file.
type UserData struct {
	// Value is the text itself.
	Value string `json:"value,omitempty"`
	// SecretRef reads it from a Secret.
	SecretRef *SecretKey `json:"secretRef,omitempty"`
	// File reads it from a file, relative to the manifest (CLI only).
	File string `json:"file,omitempty"`
	// Vars fill in ${berth.NAME}.
	Vars map[string]Variable `json:"vars,omitempty"`
}

// SecretKey names one value of a Secret.
type SecretKey struct {
	// Name names the Secret.
	Name string `json:"name"`
	// Key names the value.
	Key string `json:"key"`
}

// Variable sets one of its fields.
type Variable struct {
	// Value is literal text.
	Value string `json:"value,omitempty"`
	// AddressOf is an address that the stack will have.
	AddressOf *AddressSource `json:"addressOf,omitempty"`
}

// OpenStackServer holds Nova's options.
type OpenStackServer struct {
	// ConfigDrive offers metadata on a drive.
	ConfigDrive *bool `json:"configDrive,omitempty"`
}

// AWSServer holds an instance's options.
type AWSServer struct {
	// InstanceProfile is the name or ARN of an IAM instance profile.
	InstanceProfile string `json:"instanceProfile,omitempty"`
	// RequireIMDSv2 is true by default.
	RequireIMDSv2 *bool `json:"requireIMDSv2,omitempty"`
	// MetadataHopLimit is how many hops a metadata reply may travel.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	MetadataHopLimit *int32 `json:"metadataHopLimit,omitempty"`
	// RootVolume holds EBS's options for the root volume.
	RootVolume *AWSRootVolume `json:"rootVolume,omitempty"`
	// Spot asks for a Spot Instance. When EC2 takes it back, the next apply launches another on the same ports.
	Spot *AWSSpot `json:"spot,omitempty"`
}

// AWSRootVolume holds EBS's options for a root volume.
type AWSRootVolume struct {
	// Encrypted is true by default. With false, the image and the account's default decide.
	Encrypted *bool `json:"encrypted,omitempty"`
	// KMSKey is the ID, alias or ARN of the key. The default is the account's key for EBS.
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

// AWSSpot holds a Spot Instance's options.
type AWSSpot struct {
	// MaxPrice is the most to pay for an hour, in USD, as in "0.05". The default is the On-Demand price.
	MaxPrice string `json:"maxPrice,omitempty"`
}

// ServerStatus reports a server.
type ServerStatus struct {
	Status `json:",inline"`
	// State is the cloud's own word, such as ACTIVE or stopped.
	State string `json:"state,omitempty"`
	// Zone is its availability zone.
	Zone string `json:"zone,omitempty"`
	// PrimaryAddress follows the primary address rule.
	PrimaryAddress string `json:"primaryAddress,omitempty"`
	// Addresses has the primary first, then the others in spec order.
	Addresses []Address `json:"addresses,omitempty"`
	// Ports are in spec order.
	Ports []ServerPortStatus `json:"ports,omitempty"`
	// DataVolumeIDs holds the cloud ID of each of its dataVolumes, by name.
	DataVolumeIDs map[string]string `json:"dataVolumeIDs,omitempty"`
}

// ServerPortStatus reports one NIC.
type ServerPortStatus struct {
	// Name is the name in the spec.
	Name string `json:"name"`
	// ID is the cloud ID.
	ID          string `json:"id"`
	PortDetails `json:",inline"`
}

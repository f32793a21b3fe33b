package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Stack is the unit of ownership, and says which cloud its objects live in.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Stack struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec StackSpec `json:"spec"`
	// +optional
	Status Status `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *Stack) CommonStatus() *Status { return &o.Status }

// StackList is a list of Stack objects.
// +kubebuilder:object:root=true
type StackList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []Stack `json:"items"`
}

// StackSpec sets exactly one of openstack and aws.
type StackSpec struct {
	// OpenStack places the stack in an OpenStack project.
	// +berth:change=refused
	OpenStack *OpenStackCloud `json:"openstack,omitempty"`
	// AWS places the stack in an AWS account and region.
	// +berth:change=refused
	AWS *AWSCloud `json:"aws,omitempty"`
	// Defaults apply to every object of the stack.
	// +berth:change=next-creation
	Defaults *StackDefaults `json:"defaults,omitempty"`
	// DeletionProtection refuses destroy until an apply clears it.
	// +berth:change=in-place
	DeletionProtection bool `json:"deletionProtection,omitempty"`
	// SettleTime is how long a write may take to show in the cloud. The default is 10s.
	// +berth:change=in-place
	SettleTime *metav1.Duration `json:"settleTime,omitempty"`
}

// OpenStackCloud selects an OpenStack project.
type OpenStackCloud struct {
	// Cloud names an entry of clouds.yaml. Without it, the OS_* variables apply.
	Cloud string `json:"cloud,omitempty"`
	// Region overrides the region of the credentials.
	Region string `json:"region,omitempty"`
	// ProjectID refuses credentials for any other project.
	ProjectID string `json:"projectID,omitempty"`
	// Lease is None where subnet pools may not be created. Nothing then keeps
	// two writers apart. The default is SubnetPool.
	// +berth:change=in-place
	Lease LeaseMode `json:"lease,omitempty"`
}

// LeaseMode says how a stack keeps to one writer.
// +kubebuilder:validation:Enum=SubnetPool;None
type LeaseMode string

// The lease modes.
const (
	LeaseSubnetPool LeaseMode = "SubnetPool"
	LeaseNone       LeaseMode = "None"
)

// AWSCloud selects an AWS account and region.
type AWSCloud struct {
	// Region is the AWS region.
	Region string `json:"region"`
	// AccountID refuses credentials for any other account.
	AccountID string `json:"accountID,omitempty"`
}

// StackDefaults fill in what objects leave out.
type StackDefaults struct {
	// PublicIPPool is what a public address draws from unless it names a source.
	PublicIPPool *Reference `json:"publicIPPool,omitempty"`
}

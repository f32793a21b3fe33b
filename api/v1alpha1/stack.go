package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Stack is the unit of ownership, and says which cloud its objects live in.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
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
// +kubebuilder:validation:XValidation:rule="has(self.openstack) != has(self.aws)",message="set exactly one of openstack and aws"
// +kubebuilder:validation:XValidation:rule="has(self.aws) == has(oldSelf.aws)",message="a stack cannot move to another cloud"
type StackSpec struct {
	// OpenStack places the stack in an OpenStack project.
	// +berth:change=refused
	OpenStack *OpenStackCloud `json:"openstack,omitempty"`
	// AWS places the stack in an AWS account and region.
	// +berth:change=refused
	AWS *AWSCloud `json:"aws,omitempty"`
	// CredentialsRef names the Secret that the controller logs in with. The default
	// is the Secret of the Stack's own name. The command line does not read it.
	// +berth:change=in-place
	CredentialsRef *SecretName `json:"credentialsRef,omitempty"`
	// Defaults apply to every object of the stack.
	// +berth:change=next-creation
	Defaults *StackDefaults `json:"defaults,omitempty"`
	// DeletionProtection refuses destroy and prune until an apply of its own clears it.
	// +berth:change=in-place
	DeletionProtection bool `json:"deletionProtection,omitempty"`
	// SettleTime is how long a write may take to show in the cloud. The default is 10s.
	// +berth:change=in-place
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$`
	SettleTime *metav1.Duration `json:"settleTime,omitempty"`
}

// SecretName names a Secret in the object's own namespace.
type SecretName struct {
	// Name names the Secret.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// OpenStackCloud selects an OpenStack project.
// +kubebuilder:validation:XValidation:rule="(has(self.cloud) ? self.cloud : '-') == (has(oldSelf.cloud) ? oldSelf.cloud : '-')",message="cloud cannot change"
// +kubebuilder:validation:XValidation:rule="(has(self.region) ? self.region : '-') == (has(oldSelf.region) ? oldSelf.region : '-')",message="region cannot change"
type OpenStackCloud struct {
	// Cloud names an entry of clouds.yaml. Without it, the OS_* variables apply.
	Cloud string `json:"cloud,omitempty"`
	// Region chooses among the regions of the credentials.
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
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="region cannot change"
	Region string `json:"region"`
	// AccountID refuses credentials for any other account.
	AccountID string `json:"accountID,omitempty"`
	// RoleARN is an IAM role to assume with the credentials.
	// +berth:change=in-place
	RoleARN string `json:"roleARN,omitempty"`
	// ExternalID is what the role's trust policy asks for.
	// +berth:change=in-place
	ExternalID string `json:"externalID,omitempty"`
}

// StackDefaults fill in what objects leave out.
type StackDefaults struct {
	// PublicIPPool is what a public address draws from unless it names a source.
	PublicIPPool *Reference `json:"publicIPPool,omitempty"`
}

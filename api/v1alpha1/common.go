package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Reference points at an object of the stack, or selects a resource that
// exists already. Exactly one field is set.
type Reference struct {
	// Ref names an object of the stack. A subnet is NETWORK/SUBNET.
	Ref string `json:"ref,omitempty"`
	// ID selects by cloud ID.
	ID string `json:"id,omitempty"`
	// Name selects by exact cloud name. A public address's name is the address.
	Name string `json:"name,omitempty"`
	// Tags selects the resource that has all of these tags (on AWS, key=value).
	Tags []string `json:"tags,omitempty"`
}

// Membership places an object in a stack.
type Membership struct {
	// Stack names the Stack. It may be left out when there is only one.
	// +berth:change=refused
	Stack    string `json:"stack,omitempty"`
	Renaming `json:",inline"`
}

// Renaming lets an object or a part keep its resources under a new name.
type Renaming struct {
	// RenamedFrom is the name that it had. Its marks and default names are rewritten, and nothing is made or deleted.
	// +berth:change=in-place
	RenamedFrom string `json:"renamedFrom,omitempty"`
}

// Labelling is the text that people see on a resource. It never affects lookup.
type Labelling struct {
	// DisplayName is the name in the cloud. The default is STACK-NAME.
	// +berth:change=in-place
	DisplayName string `json:"displayName,omitempty"`
	// Description is free text.
	// +berth:change=in-place
	Description string `json:"description,omitempty"`
	// Tags are added to the resource (on AWS, key=value). Other tags stay.
	// +berth:change=in-place
	Tags []string `json:"tags,omitempty"`
}

// Ownership says how a resource comes to the stack and how it leaves.
type Ownership struct {
	// Retain keeps the resource, and what it needs, through destroy and prune.
	// It is stored in the cloud, so only an explicit false clears it.
	// +berth:change=in-place
	Retain *bool `json:"retain,omitempty"`
	// Adopt takes over an existing resource instead of creating one.
	// +berth:change=next-creation
	Adopt *Adoption `json:"adopt,omitempty"`
}

// Adoption names an existing resource that must match the spec.
type Adoption struct {
	// ID is the resource's cloud ID.
	ID string `json:"id"`
	// AcceptLoss lets an adopted server be replaced or deleted although the cloud
	// may delete ports and volumes with it. Whatever of the object is gone is then
	// made anew, where otherwise a missing ID is an error.
	// +berth:change=in-place
	AcceptLoss bool `json:"acceptLoss,omitempty"`
}

// IPFamily is IPv4 or IPv6.
// +kubebuilder:validation:Enum=IPv4;IPv6
type IPFamily string

// The IP families.
const (
	IPv4 IPFamily = "IPv4"
	IPv6 IPFamily = "IPv6"
)

// AddressSource stands for an address that may not be known in advance. Exactly
// one of address, server, port, publicIP and loadBalancer is set, except that
// port beside server picks one of that server's ports.
type AddressSource struct {
	// Address is a literal IP address.
	Address string `json:"address,omitempty"`
	// Server stands for that server's primary address.
	Server *Reference `json:"server,omitempty"`
	// Port stands for that port's address. Beside server, it is {name: PORT}.
	Port *Reference `json:"port,omitempty"`
	// PublicIP stands for that public address.
	PublicIP *Reference `json:"publicIP,omitempty"`
	// LoadBalancer stands for that balancer's private address.
	LoadBalancer *Reference `json:"loadBalancer,omitempty"`
	// Subnet picks the address on that subnet.
	Subnet *Reference `json:"subnet,omitempty"`
	// Family picks the address of that family.
	Family IPFamily `json:"family,omitempty"`
}

// ConditionReady is the condition that every status has.
const ConditionReady = "Ready"

// Reasons of the Ready condition.
const (
	// ReasonConverged: the cloud matches the spec.
	ReasonConverged = "Converged"
	// ReasonOutOfDate: an apply would change something.
	ReasonOutOfDate = "OutOfDate"
	// ReasonWaiting: the cloud, or something else of the stack, is not ready yet.
	ReasonWaiting = "Waiting"
	// ReasonBlocked: somebody has to act. The message says how.
	ReasonBlocked = "Blocked"
	// ReasonDown: the server is as the spec says, and is stopped, paused or shelved.
	ReasonDown = "Down"
	// ReasonInvalid: the controller cannot act on the spec, and leaves what exists as it is.
	ReasonInvalid = "Invalid"
	// ReasonPresent: it exists, and no spec was given to compare it with.
	ReasonPresent = "Present"
)

// Status is what every kind reports.
type Status struct {
	// Conditions holds Ready.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// ID is the cloud ID of the object's main resource.
	ID string `json:"id,omitempty"`
}

// AddressType is InternalIP or ExternalIP, as on a Node, or ExternalDNS or InternalDNS.
type AddressType string

// The address types.
const (
	InternalIP  AddressType = "InternalIP"
	ExternalIP  AddressType = "ExternalIP"
	InternalDNS AddressType = "InternalDNS"
	ExternalDNS AddressType = "ExternalDNS"
)

// Address is one reported address, in bare canonical form.
type Address struct {
	// Type says what sort of address it is.
	Type AddressType `json:"type"`
	// Address is the address.
	Address string `json:"address"`
	// Source is the external network or pool that a public address came from.
	Source string `json:"source,omitempty"`
}

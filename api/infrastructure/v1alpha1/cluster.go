package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	berth "github.com/berth/berth/api/v1alpha1"
)

// BerthCluster is the infrastructure of a Cluster: one stack, which its machines join.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Endpoint,type=string,JSONPath=`.spec.controlPlaneEndpoint.host`
// +kubebuilder:printcolumn:name=Stack,type=string,JSONPath=`.metadata.annotations.berth\.dev/stack`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type BerthCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +kubebuilder:validation:XValidation:rule="!has(oldSelf.controlPlaneEndpoint) || !has(oldSelf.controlPlaneEndpoint.host) || has(self.controlPlaneEndpoint) && has(self.controlPlaneEndpoint.host) && self.controlPlaneEndpoint.host == oldSelf.controlPlaneEndpoint.host",message="controlPlaneEndpoint.host cannot change"
	// +kubebuilder:validation:XValidation:rule="!oldSelf.?controlPlaneEndpoint.?port.hasValue() || self.?controlPlaneEndpoint.?port == oldSelf.?controlPlaneEndpoint.?port",message="controlPlaneEndpoint.port cannot change"
	// +kubebuilder:validation:XValidation:rule="!oldSelf.?apiServer.?loadBalancer.?publicIP.hasValue() || self.?apiServer.?loadBalancer.?publicIP.hasValue()",message="apiServer.loadBalancer.publicIP is the endpoint, and cannot be dropped"
	// +kubebuilder:validation:XValidation:rule="!has(oldSelf.apiServer) || has(self.apiServer) && has(self.apiServer.loadBalancer) == has(oldSelf.apiServer.loadBalancer) && has(self.apiServer.publicIP) == has(oldSelf.apiServer.publicIP)",message="apiServer cannot be dropped or change its kind"
	Spec BerthClusterSpec `json:"spec"`
	// +optional
	Status BerthClusterStatus `json:"status,omitzero"`
}

// CommonStatus returns the part of the status that every kind has.
func (o *BerthCluster) CommonStatus() *berth.Status { return &o.Status.Status }

// BerthClusterList is a list of BerthCluster objects.
// +kubebuilder:object:root=true
type BerthClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []BerthCluster `json:"items"`
}

// BerthClusterSpec is a Stack's spec with the stack's objects. The cluster and its machines refer
// to those by {ref: NAME}. One that is dropped from its list is removed from the cloud.
// +kubebuilder:validation:XValidation:rule="!has(self.deletionProtection) || !self.deletionProtection",message="deletionProtection would keep every machine from being deleted; use retain"
type BerthClusterSpec struct {
	berth.StackSpec `json:",inline"`

	// ControlPlaneEndpoint is filled in from apiServer, as far as it is left out.
	// +optional
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitzero"`
	// APIServer is what Berth makes for the endpoint. Without it, the endpoint is somebody else's.
	APIServer *APIServer `json:"apiServer,omitempty"`

	// Subnet is the cluster's subnet. It takes the ports that name no network, and is the default
	// primarySubnet. A change applies to new machines.
	Subnet berth.Reference `json:"subnet"`
	// FailureDomains are the availability zones that machines are spread over.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	FailureDomains []FailureDomain `json:"failureDomains,omitempty"`

	// Networks are made for the cluster.
	// +listType=map
	// +listMapKey=name
	Networks []Network `json:"networks,omitempty"`
	// Routers are made for the cluster.
	// +listType=map
	// +listMapKey=name
	Routers []Router `json:"routers,omitempty"`
	// SecurityGroups are made for the cluster.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	SecurityGroups []SecurityGroup `json:"securityGroups,omitempty"`
	// ServerGroups are made for the cluster.
	// +listType=map
	// +listMapKey=name
	ServerGroups []ServerGroup `json:"serverGroups,omitempty"`
	// PortPools are those that machines take ports from.
	// +listType=map
	// +listMapKey=name
	PortPools []PortPool `json:"portPools,omitempty"`
	// PublicIPPools are those that public addresses come from.
	// +listType=map
	// +listMapKey=name
	PublicIPPools []PublicIPPool `json:"publicIPPools,omitempty"`
	// Bastion is a Server named bastion. Its ports default as a machine's do.
	Bastion *berth.ServerSpec `json:"bastion,omitempty"`
}

// APIServer sets one of its fields. What it makes is named api.
// +kubebuilder:validation:XValidation:rule="[has(self.loadBalancer), has(self.publicIP), has(self.virtualPort)].exists_one(set, set)",message="set exactly one of loadBalancer, publicIP and virtualPort"
type APIServer struct {
	// LoadBalancer has by default one listener, on the endpoint's port. A listener without members
	// gets the control-plane machines, and a member that names no server or address stands for each of them.
	LoadBalancer *berth.LoadBalancerSpec `json:"loadBalancer,omitempty"`
	// PublicIP is kept on the primary port of one control-plane machine.
	PublicIP *berth.PublicIPRequest `json:"publicIP,omitempty"`
	// VirtualPort reserves an address for the machines themselves to answer on, as with kube-vip (OpenStack).
	VirtualPort *berth.PortSpec `json:"virtualPort,omitempty"`
}

// FailureDomain is an availability zone.
type FailureDomain struct {
	clusterv1.FailureDomain `json:",inline"`
	// Subnet stands in for the cluster's subnet in this zone.
	Subnet *berth.Reference `json:"subnet,omitempty"`
}

// Network is a Network of the cluster's stack.
type Network struct {
	// Name is what a ref calls it.
	Name              string `json:"name"`
	berth.NetworkSpec `json:",inline"`
}

// Router is a Router of the cluster's stack.
type Router struct {
	// Name is what a ref calls it.
	Name             string `json:"name"`
	berth.RouterSpec `json:",inline"`
}

// SecurityGroup is a SecurityGroup of the cluster's stack.
type SecurityGroup struct {
	// Name is what a ref calls it.
	Name                    string `json:"name"`
	berth.SecurityGroupSpec `json:",inline"`
}

// ServerGroup is a ServerGroup of the cluster's stack.
type ServerGroup struct {
	// Name is what a ref calls it.
	Name                  string `json:"name"`
	berth.ServerGroupSpec `json:",inline"`
}

// PortPool is a PortPool of the cluster's stack.
type PortPool struct {
	// Name is what a ref calls it.
	Name               string `json:"name"`
	berth.PortPoolSpec `json:",inline"`
}

// PublicIPPool is a PublicIPPool of the cluster's stack.
type PublicIPPool struct {
	// Name is what a ref calls it.
	Name                   string `json:"name"`
	berth.PublicIPPoolSpec `json:",inline"`
}

// Initialization tells Cluster API how far the first provisioning is.
type Initialization struct {
	// Provisioned stays true once it is.
	Provisioned *bool `json:"provisioned,omitempty"`
}

// BerthClusterStatus reports a cluster. Nothing in it is needed to find or delete a resource.
type BerthClusterStatus struct {
	berth.Status `json:",inline"`
	// Initialization is provisioned once machines can be made.
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`
	// FailureDomains are those of the spec.
	// +listType=map
	// +listMapKey=name
	FailureDomains []clusterv1.FailureDomain `json:"failureDomains,omitempty"`
	// IDs has the cloud ID of each of the cluster's objects and subnets, by key, as in network/nodes/subnet/main.
	IDs map[string]string `json:"ids,omitempty"`
	// BastionAddresses has the bastion's primary address first.
	BastionAddresses []berth.Address `json:"bastionAddresses,omitempty"`
	// ServiceStack is the --service-stack for a berth-controller inside the cluster. It is destroyed with the cluster.
	ServiceStack string `json:"serviceStack,omitempty"`
}

// BerthClusterTemplate is what a ClusterClass makes BerthClusters from.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
type BerthClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec BerthClusterTemplateSpec `json:"spec"`
}

// BerthClusterTemplateList is a list of BerthClusterTemplate objects.
// +kubebuilder:object:root=true
type BerthClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []BerthClusterTemplate `json:"items"`
}

// BerthClusterTemplateSpec holds the template.
type BerthClusterTemplateSpec struct {
	// Template describes each BerthCluster.
	Template BerthClusterTemplateResource `json:"template"`
}

// BerthClusterTemplateResource describes a BerthCluster.
type BerthClusterTemplateResource struct {
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitzero"`
	Spec       BerthClusterSpec     `json:"spec"`
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LoadBalancer is an Octavia load balancer or an AWS Network Load Balancer.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Address,type=string,JSONPath=`.status.addresses[0].address`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type LoadBalancer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec LoadBalancerSpec `json:"spec"`
	// +optional
	Status LoadBalancerStatus `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *LoadBalancer) CommonStatus() *Status { return &o.Status.Status }

// LoadBalancerList is a list of LoadBalancer objects.
// +kubebuilder:object:root=true
type LoadBalancerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []LoadBalancer `json:"items"`
}

// LoadBalancerSpec describes a load balancer.
type LoadBalancerSpec struct {
	Membership `json:",inline"`
	Labelling  `json:",inline"`
	Ownership  `json:",inline"`
	// Subnets hold its addresses: one on OpenStack, one for each zone on AWS. The first sets its IP family.
	// +berth:change=refused
	Subnets []Reference `json:"subnets"`
	// Address is a fixed private address on the first subnet.
	// +berth:change=refused
	Address string `json:"address,omitempty"`
	// PublicIP makes it public. On AWS each subnet gets one, and it cannot be added or dropped later.
	// +berth:change=in-place
	PublicIP *PublicIPRequest `json:"publicIP,omitempty"`
	// Listeners are keyed by name.
	// +listType=map
	// +listMapKey=name
	// +berth:change=in-place
	Listeners []Listener `json:"listeners,omitempty"`
	// OpenStack holds Octavia's options.
	// +berth:change=refused
	OpenStack *OpenStackLoadBalancer `json:"openstack,omitempty"`
	// AWS holds a Network Load Balancer's options.
	// +berth:change=in-place
	AWS *AWSLoadBalancer `json:"aws,omitempty"`
}

// OpenStackLoadBalancer holds Octavia's options.
type OpenStackLoadBalancer struct {
	// Provider is amphora, ovn or another that the cloud offers.
	Provider string `json:"provider,omitempty"`
	// Flavor selects an Octavia flavor.
	Flavor *Reference `json:"flavor,omitempty"`
	// Zone is an Octavia availability zone.
	Zone string `json:"zone,omitempty"`
}

// AWSLoadBalancer holds a Network Load Balancer's options.
type AWSLoadBalancer struct {
	// CrossZone sends traffic to members in every zone.
	CrossZone *bool `json:"crossZone,omitempty"`
	// DeregistrationDelay is how long a member drains before its server may go. The default is 300s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$`
	DeregistrationDelay *metav1.Duration `json:"deregistrationDelay,omitempty"`
}

// Listener is one port of a load balancer, with its members.
type Listener struct {
	// Name identifies the listener within its balancer.
	Name     string `json:"name"`
	Renaming `json:",inline"`
	// Protocol is TCP by default. HTTP needs OpenStack.
	// +berth:change=replace
	Protocol ListenerProtocol `json:"protocol,omitempty"`
	// Port is the port that clients connect to.
	// +berth:change=replace
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`
	// Certificate has the balancer end TLS, and send members plain text. It is the address of a Barbican
	// secret for an HTTP listener on OpenStack, and an ARN for a TCP listener on AWS.
	Certificate string `json:"certificate,omitempty"`
	// InsertHeaders are any of X-Forwarded-For, X-Forwarded-Port and X-Forwarded-Proto, for an HTTP listener.
	InsertHeaders []string `json:"insertHeaders,omitempty"`
	// ConnectionLimit caps the open connections (OpenStack).
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	ConnectionLimit *int32 `json:"connectionLimit,omitempty"`
	// AllowedCIDRs limit the clients. The default is anyone.
	AllowedCIDRs []string `json:"allowedCIDRs,omitempty"`
	// Algorithm defaults to the provider's own.
	Algorithm Algorithm `json:"algorithm,omitempty"`
	// SessionPersistence is None by default.
	SessionPersistence SessionPersistence `json:"sessionPersistence,omitempty"`
	// ProxyProtocol is None by default.
	// +berth:change=replace
	ProxyProtocol ProxyProtocol `json:"proxyProtocol,omitempty"`
	// IdleTimeout closes a connection that carries no data.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$`
	IdleTimeout *metav1.Duration `json:"idleTimeout,omitempty"`
	// ConnectTimeout limits the wait for a member to accept (OpenStack).
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$`
	ConnectTimeout *metav1.Duration `json:"connectTimeout,omitempty"`
	// HealthCheck takes failing members out of service.
	HealthCheck *HealthCheck `json:"healthCheck,omitempty"`
	// Members get the traffic. Members that it does not list are removed.
	Members []Member `json:"members,omitempty"`
	// AWS holds the options of a Network Load Balancer's listener.
	AWS *AWSListener `json:"aws,omitempty"`
}

// AWSListener holds the options of a Network Load Balancer's listener.
type AWSListener struct {
	// SecurityPolicy names the TLS versions and ciphers. The default is ELBSecurityPolicy-TLS13-1-2-2021-06.
	SecurityPolicy string `json:"securityPolicy,omitempty"`
	// PreserveClientIP shows members the clients' addresses, which their groups must then admit. With UDP it is always so.
	PreserveClientIP bool `json:"preserveClientIP,omitempty"`
}

// ListenerProtocol is TCP, UDP or HTTP.
// +kubebuilder:validation:Enum=TCP;UDP;HTTP
type ListenerProtocol string

// The listener protocols.
const (
	TCP  ListenerProtocol = "TCP"
	UDP  ListenerProtocol = "UDP"
	HTTP ListenerProtocol = "HTTP"
)

// Transport returns the protocol whose port a listener takes up.
func (p ListenerProtocol) Transport() ListenerProtocol {
	if p == "" || p == HTTP {
		return TCP
	}
	return p
}

// ForwardedHeaders returns what InsertHeaders may list.
func ForwardedHeaders() []string {
	return []string{"X-Forwarded-For", "X-Forwarded-Port", "X-Forwarded-Proto"}
}

// Algorithm picks a member for each connection.
// +kubebuilder:validation:Enum=RoundRobin;LeastConnections;SourceIP;SourceIPPort
type Algorithm string

// The algorithms.
const (
	RoundRobin       Algorithm = "RoundRobin"
	LeastConnections Algorithm = "LeastConnections"
	SourceIP         Algorithm = "SourceIP"
	SourceIPPort     Algorithm = "SourceIPPort"
)

// SessionPersistence keeps a client on one member.
// +kubebuilder:validation:Enum=None;ClientIP
type SessionPersistence string

// The kinds of session persistence.
const (
	PersistenceNone     SessionPersistence = "None"
	PersistenceClientIP SessionPersistence = "ClientIP"
)

// ProxyProtocol is the version of the PROXY protocol that members are sent.
// +kubebuilder:validation:Enum=None;V1;V2
type ProxyProtocol string

// The PROXY protocol versions.
const (
	ProxyNone ProxyProtocol = "None"
	ProxyV1   ProxyProtocol = "V1"
	ProxyV2   ProxyProtocol = "V2"
)

// HealthCheck probes members.
type HealthCheck struct {
	// Protocol defaults to the listener's.
	// +berth:change=replace
	Protocol CheckProtocol `json:"protocol,omitempty"`
	// Port defaults to the member's.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=65535
	Port *int32 `json:"port,omitempty"`
	// Path is what an HTTP or HTTPS check asks for. The default is /.
	Path string `json:"path,omitempty"`
	// Interval is 10s by default.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$`
	Interval *metav1.Duration `json:"interval,omitempty"`
	// Timeout is 5s by default.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$`
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// HealthyThreshold is how many passes bring a member in. The default is 3.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	HealthyThreshold *int32 `json:"healthyThreshold,omitempty"`
	// UnhealthyThreshold is how many failures take a member out. The default is 3.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	UnhealthyThreshold *int32 `json:"unhealthyThreshold,omitempty"`
}

// CheckProtocol is how a member is probed.
// +kubebuilder:validation:Enum=TCP;UDP;HTTP;HTTPS
type CheckProtocol string

// The health check protocols.
const (
	CheckTCP   CheckProtocol = "TCP"
	CheckUDP   CheckProtocol = "UDP"
	CheckHTTP  CheckProtocol = "HTTP"
	CheckHTTPS CheckProtocol = "HTTPS"
)

// Member sets one of server, serverSet and address.
type Member struct {
	// Server adds that server's primary address, in the balancer's family.
	Server *Reference `json:"server,omitempty"`
	// ServerSet adds each of that set's servers.
	ServerSet *Reference `json:"serverSet,omitempty"`
	// Address adds a literal address.
	Address string `json:"address,omitempty"`
	// Port picks another of the server's ports, as {name: PORT}.
	Port *Reference `json:"port,omitempty"`
	// Subnet picks the server's address on that subnet, or says where a literal address is.
	Subnet *Reference `json:"subnet,omitempty"`
	// TargetPort defaults to the listener's port.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=65535
	TargetPort *int32 `json:"targetPort,omitempty"`
	// Weight is its share of new connections, 1 by default. With 0 it only finishes those that it has (OpenStack).
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=256
	Weight *int32 `json:"weight,omitempty"`
	// Backup gives it traffic only while all other members are down (OpenStack).
	Backup *bool `json:"backup,omitempty"`
	// Disabled keeps all traffic from it.
	Disabled *bool `json:"disabled,omitempty"`
}

// LoadBalancerStatus reports a load balancer.
type LoadBalancerStatus struct {
	Status `json:",inline"`
	// Addresses are its private addresses, then its public ones.
	Addresses []Address `json:"addresses,omitempty"`
	// Listeners are those that have a pool of members.
	Listeners []ListenerStatus `json:"listeners,omitempty"`
}

// ListenerStatus reports a listener.
type ListenerStatus struct {
	// Name is the name in the spec.
	Name string `json:"name"`
	// Members are in address order.
	Members []MemberStatus `json:"members,omitempty"`
}

// MemberStatus reports a member.
type MemberStatus struct {
	// Address is the member's address.
	Address string `json:"address"`
	// Port is the member's port.
	Port int32 `json:"port"`
}

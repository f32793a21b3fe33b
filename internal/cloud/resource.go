package cloud

import (
	"net/netip"
	"slices"
	"time"
)

// State is how far a resource is in its life.
type State int

// The states. A stopped or shelved server is Ready: it exists, and nothing is under way.
const (
	Ready State = iota
	Pending
	Failed
	Deleting
	// Gone is for what a cloud still lists after its end, as EC2 does instances.
	Gone
)

// Allocation says when a port gets its addresses.
type Allocation int

// The allocations, as Neutron's ip_allocation has them.
const (
	Immediate Allocation = iota
	Deferred
	NoAllocation
)

// The fields whose names the engine knows.
const (
	// FieldAddresses is a port's addresses. While it changes, they are not known.
	FieldAddresses = "addresses"
	// FieldPort is the port that a public address is on.
	FieldPort = "port"
	// FieldNextHop is a route's next hop.
	FieldNextHop = "nextHop"
)

// Resource is one thing in the cloud, ours or not. It is never changed once a driver has returned it.
type Resource struct {
	Type Type
	// ID is unique across all types.
	ID      string
	Name    string
	Tags    []string
	Created time.Time
	// Placeholder is set on what stands for a resource that only an apply will tell. Its ID and name then only label it.
	Placeholder bool

	// Mark is nil for what no stack owns.
	Mark *Mark
	// MarkIncomplete says that one of the places that should hold the mark does not.
	MarkIncomplete bool
	Claims         []Mark

	State State
	// Status is the cloud's own word for the state, and Fault why it failed.
	Status string
	Fault  string
	// NeverServed is set on a server, gateway or balancer that is known never to
	// have come up. Only then may it be deleted without consent.
	NeverServed bool
	// Doing may say what one that is Pending is to do, if not come up, as in "stop".
	Doing string
	// Down is set on a server that is stopped, paused or shelved.
	Down bool
	// Lock says what keeps the cloud from deleting it, as in "is locked".
	Lock string
	// Standby is set on a server that is kept until its successor is up.
	Standby *Standby
	// Pristine is set when the cloud shows that nothing has used it since it was made.
	Pristine bool

	// Fields are compared with a Spec's, by name.
	Fields Fields
	// Identity is what the cloud allows, or Berth can tell apart, only once, such as a route.
	Identity string

	// Queue is the ID of the resource that takes this one's writes one at a time, as a router does its routes'.
	Queue string

	// Network is the ID of the network of a port, subnet or public address.
	Network string
	Zone    string
	// CIDR is a subnet's range.
	CIDR netip.Prefix
	// Automatic is set on a subnet that gives every port of its network an address unasked.
	Automatic bool
	// Allocation is a port's, or on a network the one that a port without a subnet gets.
	Allocation Allocation
	Addresses  []Address
	// DNSName is a balancer's public or private name.
	DNSName string
	MAC     string
	// Pairs are a port's allowed address pairs.
	Pairs []netip.Prefix
	// Holder is the ID of the server that a port is bound to.
	Holder string
	// Ephemeral is set on a port that the cloud may have made for its server, and would then delete on detach.
	Ephemeral bool
	// AttachedTo is the ID of the server that has a volume, or of the device other than a server that has a port.
	AttachedTo string
	// MultiAttach is set on a volume that several servers may have.
	MultiAttach bool
	// Attached holds the IDs of the volumes that Berth attached to a server.
	Attached []string
	// MadeFor is set on a port that the cloud made for a stack's balancer, and names that stack.
	MadeFor string
	// Moves is set on a port while the next server to have it is yet to get what was attached to the last by hand.
	Moves []string
	// Port is the ID of the port that a public address is on, or that a balancer listens on.
	Port string
	// Reserved says why it is never lent, as in "is a load balancer's VIP".
	Reserved string
	// Takes names what the cloud may delete along with a server, ports apart.
	Takes []string
	// KeepsDisk is set on a server whose root volume outlives it.
	KeepsDisk bool
	// Members are those of a balancer's pool.
	Members []Member
	// Openings are those of a security group's ingress rules that have that form.
	Openings []Opening

	// Hardware is a flavor's.
	Hardware *Hardware

	// Native is the driver's own record.
	Native any
}

// Opening lets a range of addresses in at one port.
type Opening struct {
	// Protocol is TCP or UDP.
	Protocol string
	Port     int32
	Peer     netip.Prefix
}

// Standby is what a server that is being replaced must get back if its successor fails.
type Standby struct {
	// Ports holds the IDs of the ports that it had.
	Ports []string
	// Bare is set once the server itself shows no port, and no volume that can be detached.
	Bare bool
	// Ran is set if it was not stopped before.
	Ran bool
}

// Address is one address of a resource.
type Address struct {
	IP netip.Addr
	// Subnet is the ID of the subnet of a private address.
	Subnet string
	// Source is set on a public address: the ID of its external network or pool, or "amazon".
	Source string
}

// Member is one member of a balancer's pool.
type Member struct {
	Address netip.AddrPort
	// Unhealthy is set while a health check has not passed.
	Unhealthy bool
	// Subnet is the ID of the subnet of its address, where the pool says.
	Subnet string
	// CheckPort is set when its health is checked on a port of its own.
	CheckPort *int32
	// Weight, Backup and Disabled are set where they differ from the default.
	Weight           *int32
	Backup, Disabled *bool
}

// NewPlaceholder returns what stands for a resource that only an apply will tell.
func NewPlaceholder(t Type, what string) *Resource {
	label := Placeholder(what).String()
	return &Resource{Type: t, ID: label, Name: label, Placeholder: true}
}

// Fields holds a resource's values by the name of their field.
type Fields map[string]Value

// SetField is for a driver that is filling in a resource. Most fields are empty, and those take no room.
func SetField[T Valued](r *Resource, name string, value T) {
	if v := ValueOf(value); v.IsZero() {
		delete(r.Fields, name)
	} else {
		r.Fields[name] = v
	}
}

// Text returns the text of a field, and "" for a nil resource.
func (r *Resource) Text(field string) string {
	if r == nil {
		return ""
	}
	return r.Fields[field].String()
}

// Ref names the resource in a message.
func (r *Resource) Ref() string { return string(r.Type) + " " + r.ID }

// HasRun reports whether the resource holds data that its deletion would lose.
func (r *Resource) HasRun() bool { return r.Type.Traits().HoldsData && !r.NeverServed }

// IsOn reports whether the resource has an address on the subnet with that ID.
func (r *Resource) IsOn(subnet string) bool {
	return slices.ContainsFunc(r.Addresses, func(a Address) bool { return a.Subnet == subnet })
}

// FirstAddress returns the lowest address, IPv4 before IPv6, or the zero value.
func (r *Resource) FirstAddress() netip.Addr {
	if len(r.Addresses) == 0 {
		return netip.Addr{}
	}
	return slices.MinFunc(r.Addresses, func(a, b Address) int { return a.IP.Compare(b.IP) }).IP
}

// IDs returns the ID of each resource.
func IDs(resources []*Resource) []string {
	return Each(resources, func(r *Resource) string { return r.ID })
}

// HasTags reports whether the resource has every one of the tags.
func (r *Resource) HasTags(tags []string) bool {
	return !slices.ContainsFunc(tags, func(tag string) bool { return !slices.Contains(r.Tags, tag) })
}

// Use says that one resource stands on another, which therefore goes last.
type Use struct {
	ID string
	// Loose is set when Driver.Detach can undo the use and leave both standing.
	Loose bool
	// Optional is set when the user is whole without it, so that retain does not extend to it.
	Optional bool
	// Draining is set when the use has been undone, and the user still carries its open connections.
	Draining bool
}

// Index gives what has been observed.
type Index interface {
	// ByID returns nil for what is not known to exist.
	ByID(id string) *Resource
	// OfType returns them in ID order. The caller does not change the slice.
	OfType(t Type) []*Resource
	// Count is the length of OfType, which it does not have to sort.
	Count(t Type) int
	// HeldBy returns the ports that are bound to a server, in ID order.
	HeldBy(server string) []*Resource
	// AtAddress returns the ports that have an address, in ID order.
	AtAddress(address netip.Addr) []*Resource
	// PairedWith returns the ports that have an address as an allowed address pair, in ID order.
	PairedWith(address netip.Addr) []*Resource
}

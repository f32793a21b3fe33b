package cloud

import (
	"net/netip"

	"github.com/berth/berth/api/v1alpha1"
)

// View is what a Spec sees of the cloud. No method fails or returns nil unless it
// says so: what is not there yet comes as a Resource that is a Placeholder.
// A field that is worked out from one must not be Known, as with IDOf.
type View interface {
	Index

	// Live returns the resource as it is, or nil when the spec is for a new one.
	// For a borrowed desired resource it is the candidate being checked.
	Live() *Resource
	// Adopts reports whether the manifest adopts the resource, by itself or along with its object.
	Adopts() bool
	// Replacing returns the resource that a new one is to succeed, or nil.
	Replacing() *Resource
	// Existing returns the resource that a key has now, or nil. Unlike Need, it does not wait.
	Existing(key Key) *Resource
	// Need waits for the desired resource with that key, and returns its resource.
	Need(key Key) *Resource
	// Resolve follows a reference: to an object of the stack, or to the one resource that it selects.
	Resolve(t Type, ref v1alpha1.Reference) *Resource
	// Choose is Resolve for a server's selector that a newer match must not move.
	// While the selector is the one that the live server was made from, it returns
	// a resource whose ID and name are both the live value of the field.
	Choose(field string, t Type, ref v1alpha1.Reference) *Resource
	// Find returns all that a selector matches, in ID order. Known is false when they cannot be told yet.
	Find(selector Selector) (found []*Resource, known bool)
	// InService returns the server with that key if it should get traffic, and nil
	// while it is missing, failed or out for replacement. A rolling replacement
	// converges the desired resources that ask this before and after each server.
	InService(server Key) *Resource
	// Owns reports whether the stack made, adopted or borrows the resource.
	Owns(r *Resource) bool
	// StillServing returns an InService server's port as it stands, if a change to that port is stuck, and else nil.
	// Waiting for that change would keep every other server from joining or leaving the same pool.
	StillServing(server, port Key) *Resource
	// Done waits as Need does, and reports whether nothing is left to do for the resource.
	Done(key Key) bool
	// Changing waits as Need does, and reports whether that field of the resource is yet to change.
	Changing(key Key, field string) bool
	// Leaving reports whether the stack is deleting or releasing the resource with that ID.
	Leaving(id string) bool
	// Unknown returns a placeholder for what only an apply will tell.
	Unknown(t Type, what string) *Resource
	// Manifest returns the stack's objects.
	Manifest() *Objects
	// Describe names a resource in a message, by its key too where that is known.
	Describe(r *Resource) string

	// RequestAddress says that the resource is yet to take an address from a range that others share: a subnet's ID,
	// or PublicRange. A subnet takes its range likewise, from a pool or a VPC. Those that name their address go first.
	RequestAddress(from string, named bool)

	// Wait says that the desired resource needs something that somebody else may yet bring about.
	Wait(format string, args ...any)
	// Refuse says that the manifest asks for what cannot be, so that nothing is written.
	Refuse(format string, args ...any)
	// Warn adds a line to the plan.
	Warn(format string, args ...any)
}

// ResolveAll returns the set of the IDs that the references lead to.
func ResolveAll(v View, t Type, refs []v1alpha1.Reference) Value {
	return Set(Each(refs, func(ref v1alpha1.Reference) Value { return IDOf(v.Resolve(t, ref)) })...)
}

// PublicRange stands for all public addresses in View.RequestAddress.
const PublicRange = "public"

// AddressSet returns the value of a port's addresses.
func AddressSet(addresses []Address) Value {
	return Set(Each(addresses, func(a Address) string { return a.IP.String() })...)
}

// Endpoint is a chosen address.
type Endpoint struct {
	// Address has no IP while that is not known, and likewise no Subnet.
	Address
	// Value is the address or a balancer's DNS name.
	Value Value
	// Port is the port that has it, or nil for a literal or public address.
	Port *Resource
}

// FamilyOf returns the family of an address.
func FamilyOf(address netip.Addr) v1alpha1.IPFamily {
	if address.Is4() {
		return v1alpha1.IPv4
	}
	return v1alpha1.IPv6
}

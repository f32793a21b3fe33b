package cloud

import (
	"net/netip"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
)

// View is what a Spec sees of the cloud. No method fails or returns nil unless it
// says so: what is not there yet comes as a placeholder, whose ID IsPlaceholder
// and whose Native is nil, and the engine then sends nothing built from it.
type View interface {
	Index

	// Live returns the resource as it is, or nil when the spec is for a new one.
	// For a borrowed want it is the candidate being checked.
	Live() *Resource
	// Need waits for the want with that key, and returns its resource.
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
	// converges the wants that ask this before and after each server.
	InService(server Key) *Resource
	// Owns reports whether the stack made, adopted or borrows the resource.
	Owns(r *Resource) bool

	// Place works out the network and the addresses of a port. Zone is the server's, if it has one.
	Place(port v1alpha1.PortOptions, zone string) Placement
	// Draw says that a new resource takes an address from a range that others share: a subnet's ID, or PublicRange.
	// Those that name their address go first. Place says this for a port.
	Draw(from string, named bool)
	// Address follows the primary address rule. The family is used when the source names none.
	Address(source v1alpha1.AddressSource, family v1alpha1.IPFamily) Endpoint
	// PortAddress picks an address of the port with that key, by the same rule.
	PortAddress(port Key, family v1alpha1.IPFamily) Endpoint
	// UserData returns the text with its variables filled in, and whether all of them are known.
	UserData(data *v1alpha1.UserData) (text string, known bool)

	// Wait says that the want needs something that somebody else may yet bring about.
	Wait(format string, args ...any)
	// Refuse says that the manifest asks for what cannot be, so that nothing is written.
	Refuse(format string, args ...any)
	// Warn adds a line to the plan.
	Warn(format string, args ...any)
}

// PublicRange stands for all public addresses in View.Draw.
const PublicRange = "public"

// Placement is where a port goes.
type Placement struct {
	Network *Resource
	// Addresses are what to ask for. Each names its subnet, and has an IP when the
	// manifest fixes it or the live port has it already.
	Addresses  []Address
	Allocation Allocation
	// Field compares them with a live port's, for a Resource whose Fields has AddressText.
	Field Field
}

// AddressText is the canonical text of a port's addresses.
func AddressText(addresses []Address) string {
	texts := make([]string, len(addresses))
	for i, address := range addresses {
		texts[i] = "any on " + address.Subnet
		if address.IP.IsValid() {
			texts[i] = address.IP.String()
		}
	}
	return Set(texts...)
}

// Endpoint is a chosen address.
type Endpoint struct {
	// Address has no IP while it is not known.
	Address
	// Text is the address, or a placeholder.
	Text string
	// Port is the port that has it, or nil for a literal or public address.
	Port *Resource
}

// Placeholder stands in a plan for a value that only an apply will tell.
func Placeholder(what string) string { return "<" + what + ">" }

// IsPlaceholder reports whether a value came from Placeholder.
func IsPlaceholder(value string) bool { return strings.HasPrefix(value, "<") }

// FamilyOf returns the family of an address.
func FamilyOf(address netip.Addr) v1alpha1.IPFamily {
	if address.Is4() {
		return v1alpha1.IPv4
	}
	return v1alpha1.IPv6
}

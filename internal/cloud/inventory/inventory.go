// Package inventory describes everything in a cloud project, whoever made it. Drivers fill it in, and package audit judges it.
package inventory

import (
	"net/netip"
	"time"

	"github.com/berth/berth/internal/cloud"
)

// The values of Item.DeviceOwner that tell a container's port.
const (
	// KuryrOwner is the device_owner of a port that Kuryr gives a container.
	KuryrOwner = "compute:kuryr"
	// SubportOwner is the device_owner of a trunk's subport.
	SubportOwner = "trunk:subport"
)

// Survey is one reading of a project.
type Survey struct {
	Items []*Item
	// Limits are the project's quotas, where the cloud tells them.
	Limits map[cloud.Type]int
	// AddressesFloat is set where a server can answer at the address of a port that it does not hold.
	AddressesFloat bool
	// Notes say what was left unread.
	Notes []string
}

// Item is a resource with what only an audit asks of it. A port has no Fields, since there may be very many.
type Item struct {
	*cloud.Resource
	Description string
	// Changed is when it was made or last changed, and zero if the cloud does not say.
	Changed time.Time
	// Uses are the IDs of what it stands on. A trunk's parent comes first, and then its subports.
	Uses []string
	// Foreign is set on what is another project's, and Managed on what a service of
	// the cloud makes and removes. Either can keep others, and is never a finding.
	Foreign, Managed bool

	// Server is the ID of the server that a port is bound to. Unlike Holder it is never a container's.
	Server string
	// DeviceOwner is Neutron's word for what a port serves.
	DeviceOwner string
	// Active is set on a port that the cloud shows to be plugged in, and on a volume that is neither free nor broken.
	Active bool
	// Automatic is the public address that Amazon gave a port unasked.
	Automatic netip.Addr

	// Plumbing is set on a port that only serves the others on its network, as DHCP's does.
	Plumbing bool
	// Router is set on a router's interface, or on a route table's association, and is the ID of that router.
	Router string
	// Shared is set on a network or group that is offered to other projects.
	Shared bool

	// Billed is set on a public address that is not from the owner's own pool.
	Billed bool
	// Empty is set on a balancer that has no member.
	Empty bool
	// NextHop is set on a route that leads to an address in its Network.
	NextHop netip.Addr
	// Blackhole is set on a route that the cloud itself says leads nowhere.
	Blackhole bool
}

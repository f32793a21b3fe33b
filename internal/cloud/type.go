package cloud

import (
	"regexp"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
)

// Type is a sort of cloud resource. A driver may add types of its own.
type Type string

// The types that more than one package knows of.
const (
	TypeNetwork       Type = "network"
	TypeSubnet        Type = "subnet"
	TypeRouter        Type = "router"
	TypeRoute         Type = "route"
	TypeSecurityGroup Type = "security group"
	TypePort          Type = "port"
	TypeTrunk         Type = "trunk"
	TypePublicIP      Type = "public address"
	TypeServer        Type = "server"
	TypeServerGroup   Type = "server group"
	TypeLoadBalancer  Type = "load balancer"
	TypeImage         Type = "image"
	TypeFlavor        Type = "flavor"
	TypeVolume        Type = "volume"
	TypeSnapshot      Type = "snapshot"
)

// TypeTraits are what is special to a type on every cloud. The engine's rules ask for these, and never for a type's name.
type TypeTraits struct {
	// HoldsData is set when deleting one that has run loses what it held, so that replacing it needs consent.
	HoldsData bool
	// Stores is set for a disk, which shows no sign of whether it has been written to.
	Stores bool
	// DeletableWhilePending is set when the cloud deletes one that is still coming up.
	DeletableWhilePending bool
	// ListMayOmit is set when a list that lacks one proves nothing, and only a read by ID does.
	ListMayOmit bool
	// Holds is the type that is bound to it, and HeldBy the type that it is bound to.
	Holds, HeldBy Type
	// Serves is set when it answers clients, so that nothing that it needs goes before it does.
	Serves bool
	// Stable is set when a selector of this type never comes to match a newer one.
	Stable bool
	// Floats is set when it is attached to a port, and the cloud would move it to another without complaint.
	Floats bool
}

// Traits returns the zero value for a type with nothing special to it.
func (t Type) Traits() TypeTraits {
	switch t {
	case TypeServer:
		return TypeTraits{HoldsData: true, Serves: true, DeletableWhilePending: true, ListMayOmit: true, Holds: TypePort}
	case TypeVolume:
		return TypeTraits{Stores: true}
	case TypePort:
		return TypeTraits{HeldBy: TypeServer}
	case TypePublicIP:
		return TypeTraits{Floats: true}
	case TypeLoadBalancer:
		return TypeTraits{Serves: true}
	case TypeFlavor:
		return TypeTraits{Stable: true}
	}
	return TypeTraits{}
}

// Kind returns the kind whose main resource has this type. Its name is the type's, without spaces.
func (t Type) Kind() Kind {
	if t == TypePublicIP {
		return KindPublicIP
	}
	return Kind(strings.ReplaceAll(string(t), " ", ""))
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// MainType returns the type of an object's main resource. A pool or a set has none.
func MainType(object v1alpha1.Object) Type {
	switch KindOf(object) {
	case KindPortPool, KindPublicIPPool, KindServerSet:
		return ""
	case KindPublicIP:
		return TypePublicIP
	}
	return Type(strings.ToLower(wordBoundary.ReplaceAllString(KindName(object), "$1 $2")))
}

// RefKey returns the key of the stack's resource of this type that a reference's ref names.
func (t Type) RefKey(ref string) Key {
	if t == TypeSubnet {
		return SubnetKey(ref)
	}
	return t.Kind().Key(ref)
}

package cloud

import (
	"strconv"

	"github.com/berth/berth/api/v1alpha1"
)

// PortBorrow returns how a server's port is borrowed, or nil if it is the stack's own.
func PortBorrow(port v1alpha1.ServerPort) *Borrow {
	switch from := port.From; {
	case from == nil:
		return nil
	case from.Pool != nil:
		return &Borrow{Pool: KindPortPool.Key(from.Pool.Ref)}
	case from.Port.Ref == "":
		return &Borrow{Selector: Select(TypePort, *from.Port)}
	}
	return nil
}

// PublicIPOrigin says where a public address comes from. With nothing set, it is a plain new one.
type PublicIPOrigin struct {
	// Object is the key of the PublicIP that is taken.
	Object Key
	Borrow *Borrow
	// Range is the pool without members that a new address is allocated from.
	Range *v1alpha1.PublicIPPool
}

// PublicIPOrigin applies the stack's default pool to a request.
func (o *Objects) PublicIPOrigin(request v1alpha1.PublicIPRequest) PublicIPOrigin {
	var pool *v1alpha1.Reference
	switch from, defaults := request.From, o.Stack.Spec.Defaults; {
	case from != nil && from.Pool != nil:
		pool = from.Pool
	case from != nil && from.PublicIP.Ref != "":
		return PublicIPOrigin{Object: KindPublicIP.Key(from.PublicIP.Ref)}
	case from != nil:
		return PublicIPOrigin{Borrow: &Borrow{Selector: Select(TypePublicIP, *from.PublicIP)}}
	case defaults != nil && request.Network == nil && request.Address == "" && request.Adopt == nil:
		pool = defaults.PublicIPPool
	}
	if pool == nil {
		return PublicIPOrigin{}
	}
	object := Lookup[*v1alpha1.PublicIPPool](o, KindPublicIPPool, pool.Ref)
	if object != nil && !HasMembers(object.Spec.PoolMembers) {
		return PublicIPOrigin{Range: object}
	}
	return PublicIPOrigin{Borrow: &Borrow{Pool: KindPublicIPPool.Key(pool.Ref)}}
}

// HasMembers reports whether a pool is one to claim from.
func HasMembers(members v1alpha1.PoolMembers) bool {
	return members.Match != nil || len(members.Addresses) > 0 || members.Size != nil
}

// PoolMember is a member that the stack keeps ready.
type PoolMember struct {
	Key Key
	// Address is empty when the cloud chooses it.
	Address string
}

// NewPool returns a pool, and the members that the driver must declare for it.
func NewPool(key Key, t Type, spec v1alpha1.PoolMembers, network, subnet *v1alpha1.Reference) (*Pool, []PoolMember) {
	var members []PoolMember
	for _, address := range spec.Addresses {
		// A key's segment cannot start with a colon, as an IPv6 address may.
		members = append(members, PoolMember{Key: key.Part("member", "at-"+address), Address: address})
	}
	for i := 0; spec.Size != nil && i < int(*spec.Size); i++ {
		members = append(members, PoolMember{Key: key.Part("member", strconv.Itoa(i))})
	}
	pool := &Pool{Key: key, Type: t, Match: spec.Match, Network: network, Subnet: subnet}
	for _, member := range members {
		pool.Members = append(pool.Members, member.Key)
	}
	return pool, members
}

// PortOptions returns the options of a member of that port pool.
func (m PoolMember) PortOptions(pool v1alpha1.PortPoolSpec) v1alpha1.PortOptions {
	options := v1alpha1.PortOptions{Ownership: v1alpha1.Ownership{Retain: pool.Retain}, Network: pool.Network, SecurityGroups: pool.SecurityGroups}
	if pool.Subnet != nil || m.Address != "" {
		options.Addresses = &[]v1alpha1.PortAddress{{Subnet: pool.Subnet, Address: m.Address}}
	}
	return options
}

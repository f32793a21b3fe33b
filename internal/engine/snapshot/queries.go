package snapshot

import (
	"net/netip"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// Stack returns the name of the stack.
func (x *Snapshot) Stack() string { return x.stack }

// Unreadable returns why a type could not be listed, or nil. Nothing of such a type may be taken for absent.
func (x *Snapshot) Unreadable(t cloud.Type) error {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.unreadable[t]
}

// ByID implements cloud.Index.
func (x *Snapshot) ByID(id string) *cloud.Resource {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if r := x.byID[id]; r != nil && r.State != cloud.Gone {
		return r
	}
	return nil
}

// OfType implements cloud.Index.
func (x *Snapshot) OfType(t cloud.Type) []*cloud.Resource {
	return x.findCached(link{ofType, string(t)})
}

// Count implements cloud.Index.
func (x *Snapshot) Count(t cloud.Type) int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.linked[ofType].count(string(t))
}

// HeldBy implements cloud.Index.
func (x *Snapshot) HeldBy(server string) []*cloud.Resource { return x.find(link{heldBy, server}) }

// AtAddress implements cloud.Index.
func (x *Snapshot) AtAddress(address netip.Addr) []*cloud.Resource {
	return x.find(link{atAddress, address.String()})
}

// PairedWith implements cloud.Index.
func (x *Snapshot) PairedWith(address netip.Addr) []*cloud.Resource {
	return x.find(link{pairedWith, address.String()})
}

// UsersOf returns what stands on a resource, in ID order.
func (x *Snapshot) UsersOf(id string) []*cloud.Resource {
	x.mu.RLock()
	defer x.mu.RUnlock()
	users := x.users.items(id)
	slices.Sort(users)
	return cloud.Each(users, func(user string) *cloud.Resource { return x.byID[user] })
}

// OnPort returns the public addresses and balancers that are on a port, in ID order.
func (x *Snapshot) OnPort(id string) []*cloud.Resource { return x.find(link{onPort, id}) }

// WithIdentity returns what has an identity, in ID order.
func (x *Snapshot) WithIdentity(identity string) []*cloud.Resource {
	return x.find(link{withIdentity, identity})
}

// MarkedAs returns what has the stack's mark for a key, in ID order.
func (x *Snapshot) MarkedAs(digest string) []*cloud.Resource { return x.find(link{markedAs, digest}) }

// ClaimedAs returns what has the stack's claim for a key, in ID order.
func (x *Snapshot) ClaimedAs(digest string) []*cloud.Resource { return x.find(link{claimedAs, digest}) }

// EndedAs returns what had the stack's mark for a key, and is listed as gone, in ID order.
func (x *Snapshot) EndedAs(digest string) []*cloud.Resource { return x.find(link{endedAs, digest}) }

// UsesOf returns what a resource stands on.
func (x *Snapshot) UsesOf(id string) []cloud.Use {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.uses[id]
}

// Use returns how one resource uses another, if it does.
func (x *Snapshot) Use(user, used string) (cloud.Use, bool) {
	uses := x.UsesOf(user)
	if i := slices.IndexFunc(uses, func(use cloud.Use) bool { return use.ID == used }); i >= 0 {
		return uses[i], true
	}
	return cloud.Use{}, false
}

// Ours returns all that the stack has marked or claimed. The caller does not change the slice.
func (x *Snapshot) Ours() []*cloud.Resource { return x.findCached(link{ofStack, x.stack}) }

// StandingBy returns the stack's servers that are kept until their successors are up.
func (x *Snapshot) StandingBy() []*cloud.Resource { return x.find(link{standingBy, x.stack}) }

// Marked reports whether the stack made or adopted the resource.
func (x *Snapshot) Marked(r *cloud.Resource) bool { return r.Mark != nil && r.Mark.Stack == x.stack }

// Claims returns the stack's own claims on a resource.
func (x *Snapshot) Claims(r *cloud.Resource) []cloud.Mark {
	var claims []cloud.Mark
	for _, claim := range r.Claims {
		if claim.Stack == x.stack {
			claims = append(claims, claim)
		}
	}
	return claims
}

// Marks returns the stack's mark on a resource and its claims.
func (x *Snapshot) Marks(r *cloud.Resource) []cloud.Mark {
	if x.Marked(r) {
		return append(x.Claims(r), *r.Mark)
	}
	return x.Claims(r)
}

// Owns implements cloud.View.
func (x *Snapshot) Owns(r *cloud.Resource) bool {
	return r != nil && (x.Marked(r) || len(x.Claims(r)) > 0)
}

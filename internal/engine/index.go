package engine

import (
	"net/netip"
	"slices"
	"sync"

	"github.com/berth/berth/internal/cloud"
)

type relation int

const (
	ofType relation = iota
	ofStack
	markedAs
	claimedAs
	endedAs
	heldBy
	onPort
	atAddress
	pairedWith
	withIdentity
	usersOf
)

type link struct {
	relation relation
	value    string
}

// index holds what has been observed, and answers each question without a scan.
type index struct {
	stack string

	mu     sync.RWMutex
	byID   map[string]*cloud.Resource
	uses   map[string][]cloud.Use
	linked map[link]map[string]struct{}
	// sorted caches the answers that are long and often asked for.
	sorted map[cloud.Type][]*cloud.Resource
}

func newIndex(stack string) *index {
	return &index{
		stack: stack, byID: map[string]*cloud.Resource{}, uses: map[string][]cloud.Use{},
		linked: map[link]map[string]struct{}{}, sorted: map[cloud.Type][]*cloud.Resource{},
	}
}

func (x *index) linksOf(r *cloud.Resource) []link {
	if r.State == cloud.Gone {
		links := []link{{endedAs, string(r.Type)}}
		if x.marked(r) {
			links = append(links, link{endedAs, r.Mark.Digest})
		}
		return links
	}
	links := []link{{ofType, string(r.Type)}, {heldBy, r.Holder}, {onPort, r.Port}, {withIdentity, r.Identity}}
	if x.marked(r) {
		links = append(links, link{ofStack, x.stack}, link{markedAs, r.Mark.Digest})
	}
	for _, claim := range x.claims(r) {
		links = append(links, link{ofStack, x.stack}, link{claimedAs, claim.Digest})
	}
	if r.Type == cloud.TypePort {
		for _, address := range r.Addresses {
			links = append(links, link{atAddress, address.IP.String()})
		}
	}
	for _, pair := range r.Pairs {
		if pair.IsSingleIP() {
			links = append(links, link{pairedWith, pair.Addr().String()})
		}
	}
	return slices.DeleteFunc(links, func(l link) bool { return l.value == "" })
}

func (x *index) marked(r *cloud.Resource) bool { return r.Mark != nil && r.Mark.Stack == x.stack }

// claims returns the stack's own claims on a resource.
func (x *index) claims(r *cloud.Resource) []cloud.Mark {
	var claims []cloud.Mark
	for _, claim := range r.Claims {
		if claim.Stack == x.stack {
			claims = append(claims, claim)
		}
	}
	return claims
}

// marks returns the stack's mark on a resource and its claims.
func (x *index) marks(r *cloud.Resource) []cloud.Mark {
	if x.marked(r) {
		return append(x.claims(r), *r.Mark)
	}
	return x.claims(r)
}

// Owns implements cloud.View.
func (x *index) Owns(r *cloud.Resource) bool { return r != nil && len(x.marks(r)) > 0 }

func (x *index) connect(l link, id string) {
	if x.linked[l] == nil {
		x.linked[l] = map[string]struct{}{}
	}
	x.linked[l][id] = struct{}{}
}

func (x *index) disconnect(l link, id string) {
	if delete(x.linked[l], id); len(x.linked[l]) == 0 {
		delete(x.linked, l)
	}
}

// set stores a resource, or with nil forgets the ID. The caller holds the lock.
func (x *index) set(id string, r *cloud.Resource) {
	if old := x.byID[id]; old != nil {
		for _, l := range x.linksOf(old) {
			x.disconnect(l, id)
		}
		delete(x.sorted, old.Type)
		delete(x.byID, id)
	}
	if r == nil || r.State == cloud.Gone {
		x.replaceUses(id, nil)
	}
	if r != nil {
		x.byID[id] = r
		delete(x.sorted, r.Type)
		for _, l := range x.linksOf(r) {
			x.connect(l, id)
		}
	}
}

func (x *index) replaceUses(id string, uses []cloud.Use) {
	for _, use := range x.uses[id] {
		x.disconnect(link{usersOf, use.ID}, id)
	}
	delete(x.uses, id)
	for _, use := range uses {
		if use.ID != id && use.ID != "" {
			x.uses[id] = append(x.uses[id], use)
			x.connect(link{usersOf, use.ID}, id)
		}
	}
}

func (x *index) setUses(r *cloud.Resource, uses []cloud.Use) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byID[r.ID] == r && r.State != cloud.Gone {
		x.replaceUses(r.ID, uses)
	}
}

func (x *index) usesOf(id string) []cloud.Use {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.uses[id]
}

// use returns how one resource uses another, if it does.
func (x *index) use(user, used string) (cloud.Use, bool) {
	uses := x.usesOf(user)
	if i := slices.IndexFunc(uses, func(use cloud.Use) bool { return use.ID == used }); i >= 0 {
		return uses[i], true
	}
	return cloud.Use{}, false
}

func (x *index) find(relation relation, value string) []*cloud.Resource {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.collect(link{relation, value})
}

func (x *index) collect(l link) []*cloud.Resource {
	var found []*cloud.Resource
	for id := range x.linked[l] {
		found = append(found, x.byID[id])
	}
	slices.SortFunc(found, cloud.CompareIDs)
	return found
}

// ByID implements cloud.Index.
func (x *index) ByID(id string) *cloud.Resource {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if r := x.byID[id]; r != nil && r.State != cloud.Gone {
		return r
	}
	return nil
}

// OfType implements cloud.Index.
func (x *index) OfType(t cloud.Type) []*cloud.Resource {
	x.mu.Lock()
	defer x.mu.Unlock()
	found, cached := x.sorted[t]
	if !cached {
		found = x.collect(link{ofType, string(t)})
		x.sorted[t] = found
	}
	return found
}

// HeldBy implements cloud.Index.
func (x *index) HeldBy(server string) []*cloud.Resource { return x.find(heldBy, server) }

// AtAddress implements cloud.Index.
func (x *index) AtAddress(address netip.Addr) []*cloud.Resource {
	return x.find(atAddress, address.String())
}

// PairedWith implements cloud.Index.
func (x *index) PairedWith(address netip.Addr) []*cloud.Resource {
	return x.find(pairedWith, address.String())
}

// ours returns all that the stack has marked or claimed.
func (x *index) ours() []*cloud.Resource { return x.find(ofStack, x.stack) }

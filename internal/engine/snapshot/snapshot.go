// Package snapshot holds what has been observed of the cloud, and keeps it true with as few calls as it can.
package snapshot

import (
	"maps"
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
	standingBy
	relations
)

type link struct {
	relation relation
	value    string
}

// Snapshot is what has been observed of a project, as one stack sees it. It answers each question without a scan.
// Only an Observer changes one, and only the one that its Current method returns.
type Snapshot struct {
	stack string

	mu     sync.RWMutex
	byID   map[string]*cloud.Resource
	uses   map[string][]cloud.Use
	linked [relations]index[*cloud.Resource]
	// users holds the IDs of what stands on each ID.
	users index[string]
	// unreadable holds the error of each type that could not be listed.
	unreadable map[cloud.Type]error
	// shared is set while a copy has the same maps.
	shared bool
	// sorted caches the answers that are long and often asked for.
	sorted map[link][]*cloud.Resource
}

// Contents are what New makes a snapshot of.
type Contents struct {
	Resources []*cloud.Resource
	// Uses is by the ID of the user.
	Uses       map[string][]cloud.Use
	Unreadable map[cloud.Type]error
}

// New returns a snapshot with the contents.
func New(stack string, contents Contents) *Snapshot {
	x := &Snapshot{
		stack: stack, byID: map[string]*cloud.Resource{}, uses: map[string][]cloud.Use{}, users: index[string]{},
		unreadable: map[cloud.Type]error{}, sorted: map[link][]*cloud.Resource{},
	}
	for relation := range relations {
		x.linked[relation] = index[*cloud.Resource]{}
	}
	maps.Copy(x.unreadable, contents.Unreadable)
	for _, r := range contents.Resources {
		x.set(r.ID, r)
		x.replaceUses(r.ID, slices.Clone(contents.Uses[r.ID]))
	}
	return x
}

// freeze returns a copy that never changes. The two share their maps until the original is next written.
func (x *Snapshot) freeze() *Snapshot {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.shared = true
	return &Snapshot{stack: x.stack, byID: x.byID, uses: x.uses, linked: x.linked, users: x.users, unreadable: maps.Clone(x.unreadable), sorted: maps.Clone(x.sorted)}
}

func (x *Snapshot) unshare() {
	if !x.shared {
		return
	}
	x.shared, x.byID, x.uses, x.users = false, maps.Clone(x.byID), maps.Clone(x.uses), x.users.clone()
	for relation := range relations {
		x.linked[relation] = x.linked[relation].clone()
	}
}

// relink adds a resource to each index that is to find it, or removes it.
func (x *Snapshot) relink(r *cloud.Resource, change func(index[*cloud.Resource], string, *cloud.Resource)) {
	by := func(relation relation, value string) {
		if value != "" {
			change(x.linked[relation], value, r)
			delete(x.sorted, link{relation, value})
		}
	}
	if r.State == cloud.Gone {
		if by(endedAs, string(r.Type)); x.Marked(r) {
			by(endedAs, r.Mark.Digest)
		}
		return
	}
	by(ofType, string(r.Type))
	by(heldBy, r.Holder)
	by(onPort, r.Port)
	by(withIdentity, r.Identity)
	if x.Owns(r) {
		by(ofStack, x.stack)
	}
	if x.Marked(r) {
		if by(markedAs, r.Mark.Digest); r.Standby != nil {
			by(standingBy, x.stack)
		}
	}
	for _, claim := range x.Claims(r) {
		by(claimedAs, claim.Digest)
	}
	if r.Type.Traits().HeldBy != "" {
		for _, address := range r.Addresses {
			by(atAddress, address.IP.String())
		}
	}
	for _, pair := range r.Pairs {
		if pair.IsSingleIP() {
			by(pairedWith, pair.Addr().String())
		}
	}
}

// set stores a resource, or with nil forgets the ID. The caller holds the lock.
func (x *Snapshot) set(id string, r *cloud.Resource) {
	x.unshare()
	if old := x.byID[id]; old != nil {
		x.relink(old, index[*cloud.Resource].remove)
		delete(x.byID, id)
	}
	if r == nil || r.State == cloud.Gone {
		x.replaceUses(id, nil)
	}
	if r != nil {
		x.byID[id] = r
		x.relink(r, index[*cloud.Resource].add)
	}
}

// replaceUses keeps the slice.
func (x *Snapshot) replaceUses(id string, uses []cloud.Use) {
	uses = slices.DeleteFunc(uses, func(use cloud.Use) bool { return use.ID == id || use.ID == "" })
	old := x.uses[id]
	if slices.Equal(old, uses) {
		return
	}
	x.unshare()
	for _, use := range old {
		x.users.remove(use.ID, id)
	}
	for _, use := range uses {
		x.users.add(use.ID, id)
	}
	if x.uses[id] = uses; len(uses) == 0 {
		delete(x.uses, id)
	}
}

func (x *Snapshot) setUses(r *cloud.Resource, uses []cloud.Use) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byID[r.ID] == r && r.State != cloud.Gone {
		x.replaceUses(r.ID, uses)
	}
}

func (x *Snapshot) find(l link) []*cloud.Resource {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.collect(l)
}

// findCached is find for a caller that does not change the slice.
func (x *Snapshot) findCached(l link) []*cloud.Resource {
	x.mu.Lock()
	defer x.mu.Unlock()
	found, cached := x.sorted[l]
	if !cached {
		found = slices.Clip(x.collect(l))
		x.sorted[l] = found
	}
	return found
}

func (x *Snapshot) collect(l link) []*cloud.Resource {
	found := x.linked[l.relation].items(l.value)
	slices.SortFunc(found, cloud.CompareIDs)
	return found
}

func (x *Snapshot) all() []*cloud.Resource {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.AppendSeq(make([]*cloud.Resource, 0, len(x.byID)), maps.Values(x.byID))
}

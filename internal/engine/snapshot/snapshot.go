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
	usersOf
	standingBy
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
	linked map[link]idSet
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
		stack: stack, byID: map[string]*cloud.Resource{}, uses: map[string][]cloud.Use{}, linked: map[link]idSet{},
		unreadable: map[cloud.Type]error{}, sorted: map[link][]*cloud.Resource{},
	}
	maps.Copy(x.unreadable, contents.Unreadable)
	for _, r := range contents.Resources {
		x.set(r.ID, r)
		x.replaceUses(r.ID, contents.Uses[r.ID])
	}
	return x
}

// freeze returns a copy that never changes. The two share their maps until the original is next written.
func (x *Snapshot) freeze() *Snapshot {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.shared = true
	return &Snapshot{stack: x.stack, byID: x.byID, uses: x.uses, linked: x.linked, unreadable: maps.Clone(x.unreadable), sorted: maps.Clone(x.sorted)}
}

func (x *Snapshot) unshare() {
	if !x.shared {
		return
	}
	x.shared, x.byID, x.uses, x.linked = false, maps.Clone(x.byID), maps.Clone(x.uses), maps.Clone(x.linked)
	for l, ids := range x.linked {
		if ids.mapped != nil {
			x.linked[l] = idSet{mapped: maps.Clone(ids.mapped)}
		}
	}
}

func (x *Snapshot) linksOf(r *cloud.Resource) []link {
	if r.State == cloud.Gone {
		links := []link{{endedAs, string(r.Type)}}
		if x.Marked(r) {
			links = append(links, link{endedAs, r.Mark.Digest})
		}
		return links
	}
	links := []link{{ofType, string(r.Type)}, {heldBy, r.Holder}, {onPort, r.Port}, {withIdentity, r.Identity}}
	if x.Marked(r) {
		links = append(links, link{ofStack, x.stack}, link{markedAs, r.Mark.Digest})
		if r.Standby != nil {
			links = append(links, link{standingBy, x.stack})
		}
	}
	for _, claim := range x.Claims(r) {
		links = append(links, link{ofStack, x.stack}, link{claimedAs, claim.Digest})
	}
	if r.Type.Traits().HeldBy != "" {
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

func (x *Snapshot) connect(l link, id string) {
	delete(x.sorted, l)
	x.linked[l] = x.linked[l].with(id)
}

func (x *Snapshot) disconnect(l link, id string) {
	delete(x.sorted, l)
	if x.linked[l] = x.linked[l].without(id); x.linked[l].len() == 0 {
		delete(x.linked, l)
	}
}

// set stores a resource, or with nil forgets the ID. The caller holds the lock.
func (x *Snapshot) set(id string, r *cloud.Resource) {
	x.unshare()
	if old := x.byID[id]; old != nil {
		for _, l := range x.linksOf(old) {
			x.disconnect(l, id)
		}
		delete(x.byID, id)
	}
	if r == nil || r.State == cloud.Gone {
		x.replaceUses(id, nil)
	}
	if r != nil {
		x.byID[id] = r
		for _, l := range x.linksOf(r) {
			x.connect(l, id)
		}
	}
}

func (x *Snapshot) replaceUses(id string, uses []cloud.Use) {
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

func (x *Snapshot) setUses(r *cloud.Resource, uses []cloud.Use) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byID[r.ID] == r && r.State != cloud.Gone {
		x.unshare()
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
	found := slices.Grow([]*cloud.Resource(nil), x.linked[l].len())
	for id := range x.linked[l].all() {
		found = append(found, x.byID[id])
	}
	slices.SortFunc(found, cloud.CompareIDs)
	return found
}

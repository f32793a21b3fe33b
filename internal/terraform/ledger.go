package terraform

import (
	"fmt"
	"slices"
	"sync"

	"github.com/berth/berth/internal/cloud"
)

// ledger notes what one plan or one apply does with each key. A name is a resource's identity, so two blocks
// or two entries of the state that share one share the resource. A set NAME has every server NAME-INDEX.
type ledger struct {
	mu      sync.Mutex
	entries map[cloud.Key]*entry
	// going and wanted hold, by a security group's ID, the key of its own block if that goes, and of one that names it.
	going, wanted map[string]cloud.Key
}

func newLedger() *ledger {
	return &ledger{entries: map[cloud.Key]*entry{}, going: map[string]cloud.Key{}, wanted: map[string]cloud.Key{}}
}

type entry struct {
	// busy is held for the whole of a create, an adoption or a delete. That of a set is shared by the servers that bear its name.
	busy sync.RWMutex
	// declared counts the blocks, held the entries of the state, and staying those of them that a block still has.
	declared, held, staying int
	// refreshed says that the state has it. A plan of a tainted resource does not tell.
	refreshed bool
	// created says that this apply has put the resource in the state, so that deleting it would delete the survivor.
	created bool
	// removed says that this apply has deleted it.
	removed bool
}

func (l *ledger) at(key cloud.Key) *entry {
	if l.entries[key] == nil {
		l.entries[key] = &entry{}
	}
	return l.entries[key]
}

func (l *ledger) lock(key cloud.Key) (unlock func()) {
	set, _, _ := key.SetMember()
	l.mu.Lock()
	own, shared := l.at(key), l.at(set)
	l.mu.Unlock()
	shared.busy.RLock()
	own.busy.Lock()
	return func() {
		own.busy.Unlock()
		shared.busy.RUnlock()
	}
}

func (l *ledger) noteRefreshed(key cloud.Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.at(key).refreshed = true
}

func (l *ledger) wasRefreshed(key cloud.Key) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.at(key).refreshed
}

func (l *ledger) noteRemoved(key cloud.Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.at(key).removed = true
}

func (l *ledger) wasRemoved(key cloud.Key) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for other, e := range l.entries {
		if e.removed && overlap(other, key) {
			return true
		}
	}
	return false
}

// noteGroups takes the security groups that a block's plan deletes and those that it names, and refuses a group that is both.
func (l *ledger) noteGroups(key cloud.Key, going, wanted []string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range going {
		l.going[id] = key
	}
	for _, id := range wanted {
		l.wanted[id] = key
	}
	for _, id := range slices.Concat(going, wanted) {
		if l.going[id] != "" && l.wanted[id] != "" {
			return fmt.Errorf("the plan deletes %s, and %s still has its ID, %s, in security_group_ids; drop it there too", l.going[id], l.wanted[id], id)
		}
	}
	return nil
}

// isUnrecorded reports whether a resource is of an object that a block declares and the state lacks.
func (l *ledger) isUnrecorded(resource cloud.Key) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	declared := false
	for key, e := range l.entries {
		if key != "" && isOf(resource, key) {
			if e.held > 0 || e.refreshed {
				return false
			}
			declared = declared || e.declared > 0
		}
	}
	return declared
}

func (l *ledger) noteCreated(key cloud.Key, servers []*cloud.Server) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.at(key).created = true
	for _, server := range servers {
		l.at(server.Key).created = true
	}
}

// created returns the objects that this apply has put in the state, of those that deleting the key would reach.
func (l *ledger) created(key cloud.Key) map[cloud.Key]bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := map[cloud.Key]bool{}
	for other, e := range l.entries {
		if e.created && isOf(other, key) {
			found[other] = true
		}
	}
	return found
}

// notePlan takes the key that the state has for a block and the one that it declares. Either may be empty.
func (l *ledger) notePlan(held, declared cloud.Key) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for other, e := range l.entries {
		switch {
		case e.declared > 0 && other == declared:
			return fmt.Errorf("two blocks declare %s, and would share one resource; give each its own name, as with count.index or each.key", declared)
		case e.declared > 0 && overlap(other, declared):
			return fmt.Errorf("%s and %s are both declared, and a set has every server whose name is its own with an index; rename one", min(other, declared), max(other, declared))
		case e.held > 0 && overlap(other, held) && (e.staying > 0 || held == declared):
			return fmt.Errorf("the state holds %s twice, as after an interrupted create_before_destroy or an import in place of a moved block, and destroying "+
				"one entry would delete the resource that the other keeps; remove both with the state rm command, and apply once with recover = true on the provider",
				min(other, held))
		}
	}
	if declared != "" {
		l.at(declared).declared++
	}
	if held != "" {
		if l.at(held).held++; held == declared {
			l.at(held).staying++
		}
	}
	return nil
}

func overlap(a, b cloud.Key) bool { return a != "" && b != "" && (isOf(a, b) || isOf(b, a)) }

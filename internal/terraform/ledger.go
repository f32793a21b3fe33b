package terraform

import (
	"fmt"
	"sync"

	"github.com/berth/berth/internal/cloud"
)

// ledger notes what one plan or one apply does with each key. A name is a resource's
// identity, so two blocks or two entries of the state that share one share the resource.
type ledger struct{ entries sync.Map }

type entry struct {
	// The lock is held for the whole of a create or a delete.
	sync.Mutex
	// declared counts the blocks, held the entries of the state, and staying those of them that a block still has.
	declared, held, staying int
	// created says that this apply has put the resource in the state, so that deleting it would delete the survivor.
	created bool
}

func (l *ledger) lock(key cloud.Key) *entry {
	found, _ := l.entries.LoadOrStore(key, &entry{})
	e := found.(*entry)
	e.Lock()
	return e
}

// notePlan takes the key that the state has for a block and the one that it declares. Either may be empty.
func (l *ledger) notePlan(held, declared cloud.Key) error {
	if declared != "" {
		e := l.lock(declared)
		e.declared++
		twice := e.declared > 1
		e.Unlock()
		if twice {
			return fmt.Errorf("two blocks declare %s, and would share one resource; give each its own name, as with count.index or each.key", declared)
		}
	}
	if held == "" {
		return nil
	}
	e := l.lock(held)
	defer e.Unlock()
	if e.held++; held == declared {
		e.staying++
	}
	if e.held > 1 && e.staying > 0 {
		return fmt.Errorf("the state holds %s twice, as after an interrupted create_before_destroy, and destroying one entry would delete the resource "+
			"that the other keeps; remove both with the state rm command and apply, which finds the resource by its mark", held)
	}
	return nil
}

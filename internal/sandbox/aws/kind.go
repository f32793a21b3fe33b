package aws

import (
	"iter"
	"maps"
	"slices"
	"time"
)

// A row's JSON names are its names in replies too. Fields tagged wire:"-" are only stored.

// resource is the part that the rows of all taggable kinds share.
type resource struct {
	Created time.Time `json:"created,omitzero" wire:"-"`
	Tags    tagSet    `json:"tagSet,omitempty"`
}

func (r *resource) base() *resource { return r }

func baseOf(row any) *resource { return row.(interface{ base() *resource }).base() }

type kindInfo struct {
	// name is the resource type, as in a tag specification.
	name   string
	prefix string
	// parameter is where a request gives the ID of one.
	parameter string
	notFound  string
	// unrecorded rows are bookkeeping or catalogue: they do not lag and are no Records.
	unrecorded bool
	blank      func() any
}

// kind gives typed access to one table.
type kind[T any] struct{ *kindInfo }

var kinds = map[string]*kindInfo{}

func newKind[T any](info kindInfo) kind[T] {
	info.blank = func() any { return new(T) }
	kinds[info.name] = &info
	return kind[T]{&info}
}

// peek returns a row as the call sees it, or nil. It is for reading only.
func (k kind[T]) peek(c *call, id string) *T {
	row, isStale := c.staleRows(k.name)[id]
	if !isStale {
		row = c.state.Tables[k.name].rows[id]
	}
	typed, _ := row.(*T)
	return typed
}

// edit returns a row that may be changed, or nil.
func (k kind[T]) edit(c *call, id string) *T {
	c.touch(k.kindInfo, id)
	return k.peek(c, id)
}

// named returns the row that a request names. A write may change it.
func (k kind[T]) named(c *call, id string) *T {
	if !c.isRead {
		return k.namedByWrite(c, id).(*T)
	}
	row := k.peek(c, id)
	if row == nil {
		k.refuseMissing(id)
	}
	return row
}

// requested is named for the ID in the kind's own parameter, which the request must have.
func (k kind[T]) requested(c *call) *T { return k.named(c, c.required(k.parameter)) }

func (k *kindInfo) namedByWrite(c *call, id string) any {
	row := c.state.Tables[k.name].rows[id]
	if row == nil || baseOf(row).Created.After(c.asOf) {
		k.refuseMissing(id)
	}
	c.touch(k, id)
	return row
}

func (k *kindInfo) refuseMissing(id string) {
	refuse(k.notFound, "The %s ID '%s' does not exist", k.name, id)
}

// all yields the rows that the call sees, in no order. They are for reading only.
func (k kind[T]) all(c *call) iter.Seq2[string, *T] {
	return func(yield func(string, *T) bool) {
		stale := c.staleRows(k.name)
		for id, row := range c.state.Tables[k.name].rows {
			if _, isStale := stale[id]; !isStale && !yield(id, row.(*T)) {
				return
			}
		}
		for id, row := range stale {
			if row != nil && !yield(id, row.(*T)) {
				return
			}
		}
	}
}

// matching returns the matching rows by ID. They are for reading only.
func (k kind[T]) matching(c *call, matches func(*T) bool) map[string]*T {
	found := map[string]*T{}
	for id, row := range k.all(c) {
		if matches(row) {
			found[id] = row
		}
	}
	return found
}

// where returns the matching rows in order of ID. They are for reading only.
func (k kind[T]) where(c *call, matches func(*T) bool) []*T {
	var rows []*T
	found := k.matching(c, matches)
	for _, id := range slices.Sorted(maps.Keys(found)) {
		rows = append(rows, found[id])
	}
	return rows
}

// first returns the matching row with the lowest ID, or nil. It is for reading only.
func (k kind[T]) first(c *call, matches func(*T) bool) *T {
	if found := k.where(c, matches); len(found) > 0 {
		return found[0]
	}
	return nil
}

// editOne returns, for editing, the only matching row, or nil.
func (k kind[T]) editOne(c *call, matches func(*T) bool) *T {
	for id := range k.matching(c, matches) {
		return k.edit(c, id)
	}
	return nil
}

func (k kind[T]) has(c *call, matches func(*T) bool) bool { return k.first(c, matches) != nil }

func (k kind[T]) count(c *call) int { return len(c.state.Tables[k.name].rows) }

func (k kind[T]) add(c *call, id string, row *T) *T {
	c.touch(k.kindInfo, id)
	c.state.Tables[k.name].rows[id] = row
	return row
}

func (k kind[T]) remove(c *call, id string) {
	c.touch(k.kindInfo, id)
	delete(c.state.Tables[k.name].rows, id)
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}

package snapshot

import (
	"maps"
	"slices"
)

// mostListed is how many items a set keeps in a list. Nearly all sets have one or two, and a map for each would take most of a snapshot's memory.
const mostListed = 8

// index holds a set of items for each value.
type index[T comparable] map[string]set[T]

// set has a list or a map. Its list is never changed in place, so two indexes can share it.
type set[T comparable] struct {
	list   []T
	mapped map[T]struct{}
}

func (x index[T]) count(value string) int { return len(x[value].list) + len(x[value].mapped) }

// items returns a new list, in no order.
func (x index[T]) items(value string) []T {
	s := x[value]
	if s.mapped == nil {
		return slices.Clone(s.list)
	}
	return slices.AppendSeq(make([]T, 0, len(s.mapped)), maps.Keys(s.mapped))
}

func (x index[T]) add(value string, item T) {
	switch s := x[value]; {
	case s.mapped != nil:
		s.mapped[item] = struct{}{}
	case slices.Contains(s.list, item):
	case len(s.list) < mostListed:
		x[value] = set[T]{list: append(slices.Clip(s.list), item)}
	default:
		x[value] = set[T]{mapped: map[T]struct{}{item: {}}}
		for _, listed := range s.list {
			x.add(value, listed)
		}
	}
}

func (x index[T]) remove(value string, item T) {
	s := x[value]
	delete(s.mapped, item)
	x[value] = set[T]{slices.DeleteFunc(slices.Clone(s.list), func(other T) bool { return other == item }), s.mapped}
	if x.count(value) == 0 {
		delete(x, value)
	}
}

func (x index[T]) clone() index[T] {
	copied := maps.Clone(x)
	for value, s := range x {
		if s.mapped != nil {
			copied[value] = set[T]{mapped: maps.Clone(s.mapped)}
		}
	}
	return copied
}

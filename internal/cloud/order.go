package cloud

import (
	"cmp"
	"slices"
	"strings"
)

// CompareKeys orders keys by kind, then by name with web-2 before web-10, then by part.
func CompareKeys(a, b Key) int {
	kindA, stemA, lengthA := a.sortKey()
	kindB, stemB, lengthB := b.sortKey()
	order := cmp.Or(strings.Compare(stemA, stemB), cmp.Compare(lengthA, lengthB))
	if kindA != kindB {
		order = cmp.Compare(slices.Index(Kinds, kindA), slices.Index(Kinds, kindB))
	}
	return cmp.Or(order, strings.Compare(string(a), string(b)))
}

// sortKey returns the kind, the name without the number at its end, and the name's length.
func (k Key) sortKey() (kind Kind, stem string, length int) {
	name := k.Name()
	return k.Kind(), strings.TrimRight(name, digits), len(name)
}

// CompareIDs orders resources by ID.
func CompareIDs(a, b *Resource) int { return strings.Compare(a.ID, b.ID) }

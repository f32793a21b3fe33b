package cloud

import (
	"cmp"
	"slices"
	"strings"
)

// CompareKeys orders keys by kind, then by name with web-2 before web-10, then by part.
func CompareKeys(a, b Key) int {
	if a.Kind() != b.Kind() {
		return cmp.Or(cmp.Compare(slices.Index(Kinds, a.Kind()), slices.Index(Kinds, b.Kind())), cmp.Compare(a, b))
	}
	nameA, nameB := a.Name(), b.Name()
	return cmp.Or(
		cmp.Compare(strings.TrimRight(nameA, "0123456789"), strings.TrimRight(nameB, "0123456789")),
		cmp.Compare(len(nameA), len(nameB)),
		cmp.Compare(a, b),
	)
}

// CompareIDs orders resources by ID.
func CompareIDs(a, b *Resource) int { return cmp.Compare(a.ID, b.ID) }

package cloud

import "slices"

// Each converts every item. The list is never nil, since OpenStack takes [] and refuses null.
func Each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Without returns the items that the others do not include.
func Without[T comparable](items, others []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return slices.Contains(others, item) })
}

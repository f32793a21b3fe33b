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

// Where returns a new list of the items that pass the test, or nil if none does.
func Where[T any](items []T, test func(T) bool) []T {
	var passed []T
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

// Without returns the items that the others do not include.
func Without[T comparable](items, others []T) []T {
	return slices.DeleteFunc(slices.Clone(items), Among(others, func(item T) T { return item }))
}

// Among returns a test of whether one of the items has the same key as another. It takes constant time.
func Among[T any, K comparable](items []T, key func(T) K) func(T) bool {
	keys := make(map[K]bool, len(items))
	for _, item := range items {
		keys[key(item)] = true
	}
	return func(item T) bool { return keys[key(item)] }
}

// Distinct returns the first item with each key, in order.
func Distinct[T any, K comparable](items []T, key func(T) K) []T {
	var distinct []T
	seen := make(map[K]bool, len(items))
	for _, item := range items {
		if k := key(item); !seen[k] {
			seen[k], distinct = true, append(distinct, item)
		}
	}
	return distinct
}

package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// StackSummary tells of one stack that has marks or claims in a cloud project.
type StackSummary struct {
	Name string `json:"name"`
	// Manager is empty when no mark names it.
	Manager   string `json:"manager,omitempty"`
	Resources int    `json:"resources"`
	Servers   int    `json:"servers"`
	Borrowed  int    `json:"borrowed"`
	Retained  int    `json:"retained"`
	Protected bool   `json:"protected"`
}

// Inventory reads a whole project: everything but the servers of no stack.
func Inventory(ctx context.Context, driver cloud.Driver) (cloud.Index, error) {
	e := New(driver, Options{})
	return e.executor.Observer.Current(), e.executor.Observer.Observe(ctx)
}

// Stacks lists the stacks in a cloud project, by name.
func Stacks(ctx context.Context, driver cloud.Driver) ([]StackSummary, error) {
	inventory, err := Inventory(ctx, driver)
	if err != nil {
		return nil, err
	}
	byName := map[string]*StackSummary{}
	count := func(mark cloud.Mark) *StackSummary {
		if byName[mark.Stack] == nil {
			byName[mark.Stack] = &StackSummary{Name: mark.Stack}
		}
		stack := byName[mark.Stack]
		stack.Manager, stack.Protected = max(stack.Manager, mark.Manager), stack.Protected || mark.Protect
		if mark.Retain {
			stack.Retained++
		}
		return stack
	}
	for _, info := range driver.Traits().Types {
		for _, r := range inventory.OfType(info.Type) {
			for _, claim := range r.Claims {
				count(claim).Borrowed++
			}
			if r.Mark != nil {
				stack := count(*r.Mark)
				if stack.Resources++; r.Type.Traits().HoldsData {
					stack.Servers++
				}
			}
		}
	}
	stacks := []StackSummary{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		stacks = append(stacks, *byName[name])
	}
	return stacks, nil
}

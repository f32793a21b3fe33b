package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// Plan observes the cloud and returns what Apply would do. It writes nothing.
func (e *Engine) Plan(ctx context.Context, request Request) (*Plan, error) {
	r, err := e.start(ctx, request)
	if err != nil {
		return nil, err
	}
	planned, err := r.observe(ctx)
	if err != nil {
		return nil, err
	}
	return planned.Plan, planned.checkStack()
}

// Status is Plan for a reader, whoever manages the stack.
func (e *Engine) Status(ctx context.Context, objects *cloud.Objects) (*Plan, error) {
	r, err := e.start(ctx, Request{Objects: objects})
	if err != nil {
		return nil, err
	}
	r.anyManager = true
	planned, err := r.observe(ctx)
	if err != nil {
		return nil, err
	}
	return planned.Plan, planned.checkStack()
}

// planner computes a plan: a pure function of what is desired and what was observed.
type planner struct {
	*scope
	*Plan
	lookups *lookups

	decisions map[cloud.Key]*decision
	removals  map[*leftover]*decision
	// order has each want after those that it needs.
	order    []*cloud.Want
	reserved map[string]cloud.Key
	// rolls holds, for each server to be replaced, the servers that must be back first.
	rolls map[cloud.Key][]cloud.Key
}

// makePlan returns nil if abandon, which may be nil, tells it to.
func makePlan(s *scope, l *lookups, abandon func(decided int) bool) *planner {
	p := &planner{
		scope: s, lookups: l, Plan: &Plan{Stack: s.stack, Steps: []*Step{}},
		decisions: map[cloud.Key]*decision{}, removals: map[*leftover]*decision{},
		reserved: map[string]cloud.Key{}, rolls: map[cloud.Key][]cloud.Key{},
	}
	leftovers := s.findLeftovers()
	for i, want := range s.wants {
		if abandon != nil && abandon(i) {
			return nil
		}
		if s.targeted(want.Key.Object()) {
			p.step(want.Key)
		}
	}
	for _, l := range leftovers {
		p.Steps = append(p.Steps, p.removal(l))
	}
	// A target brings in whole objects: a group with its rules, a router with its interfaces.
	for i := 0; i < len(p.order); i++ {
		for _, want := range s.byObject[p.order[i].Key.Object()] {
			p.step(want.Key)
		}
	}
	p.planRolls()
	for _, want := range p.order {
		d := p.decisions[want.Key]
		if owner := p.decisions[want.Of]; d.refused && owner != nil && owner.Action == Adopt {
			owner.holdFor(&d.Step)
		}
		p.Steps = append(p.Steps, &d.Step)
	}
	slices.SortStableFunc(p.Steps, func(a, b *Step) int { return cmp.Or(cloud.CompareKeys(a.Key, b.Key), cmp.Compare(a.ID, b.ID)) })
	p.planner = p
	return p
}

func (p *planner) step(key cloud.Key) *Step {
	d := p.decisions[key]
	if d == nil {
		// This stands in until the decision is made, so only a cycle sees it.
		p.decisions[key] = (&decision{Step: Step{Key: key}}).refuse("it depends on itself")
		cycle := &p.decisions[key].Step
		d = p.decide(p.byKey[key], p)
		if cycle.HeldUp {
			d.HeldUp = false
			d.refuse("it depends on itself, through %v", d.Needs)
		}
		p.decisions[key], p.order = d, append(p.order, p.byKey[key])
	} else if d.Type == "" {
		d.HeldUp = true
	}
	return &d.Step
}

func (p *planner) removal(l *leftover) *Step {
	if p.removals[l] == nil {
		// In a cycle of uses, each is taken to go; the pass finds out which can.
		p.removals[l] = &decision{Step: Step{Outcome: Planned}}
		p.removals[l] = p.decideLeftover(l, p)
	}
	return &p.removals[l].Step
}

func (p *planner) inService(server cloud.Key) *Step { return p.step(server) }

func (p *planner) lookup(selector cloud.Selector) ([]*cloud.Resource, bool) {
	return p.lookups.find(selector)
}

func (p *planner) reserve(want *cloud.Want, candidate string) bool {
	if p.reserved[candidate] == "" {
		p.reserved[candidate] = want.Key
	}
	return p.reserved[candidate] == want.Key
}

// destructive returns the IDs of what the plan deletes or replaces.
func (p *planner) destructive() []string {
	var ids []string
	for _, step := range p.Steps {
		if step.Outcome == Planned && (step.Action == Delete || step.Action == Replace) {
			ids = append(ids, step.ID)
		}
	}
	return ids
}

func (p *planner) refusals() []*Step {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s *Step) bool { return !s.refused })
}

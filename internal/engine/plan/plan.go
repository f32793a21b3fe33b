// Package plan decides what to do. A plan is a pure function of what is desired, what was observed and what the user
// consents to: it makes no call, starts no goroutine and reads no clock. It holds every safety rule, which rules.go lists.
package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/snapshot"
)

// Input is all that a plan is a function of.
type Input struct {
	Desired  *DesiredState
	Observed *snapshot.Snapshot
	Lookups  Lookups
	History  *History
	Traits   cloud.Traits
	// Manager is who the stack's marks are to name.
	Manager string
	Wording cloud.Wording
	// Abandon, if set, is asked after each desired resource whether to give up.
	Abandon func(decided int) bool
}

// Lookups gives what selectors matched. Known is false for one that the cloud has not been asked yet.
type Lookups interface {
	Find(cloud.Selector) (found []*cloud.Resource, known bool)
}

// Plan has a step for each resource that the stack has or is to have.
type Plan struct {
	*Scope
	Steps   Steps
	lookups Lookups

	decisions map[cloud.Key]*Decision
	removals  map[*Leftover]*Decision
	// inCycle has each key that is being decided, and says whether it has turned out to need itself.
	inCycle map[cloud.Key]bool
	// order has each desired resource after those that it needs.
	order    []*cloud.Desired
	servedBy map[cloud.Key][]*cloud.Desired
	lending
	rolls map[cloud.Key]*RollPosition
}

// Make works out a plan. It returns nil only if the input's Abandon tells it to.
func Make(in Input) *Plan {
	s := &Scope{DesiredState: in.Desired, Snapshot: in.Observed, manager: in.Manager, wording: in.Wording, traits: in.Traits, history: in.History}
	p := &Plan{
		Scope: s, lookups: in.Lookups, Steps: Steps{},
		decisions: make(map[cloud.Key]*Decision, len(in.Desired.resources)), removals: map[*Leftover]*Decision{}, inCycle: map[cloud.Key]bool{},
		lending: lending{map[string]cloud.Key{}, map[cloud.Key]string{}, map[cloud.Key][]string{}}, rolls: map[cloud.Key]*RollPosition{},
		servedBy: map[cloud.Key][]*cloud.Desired{},
	}
	leftovers := p.findRenames(s.findLeftovers())
	p.orderRemovals(leftovers)
	for i, desired := range s.resources {
		if in.Abandon != nil && in.Abandon(i) {
			return nil
		}
		if s.targeted(desired.Key.Object()) {
			p.Step(desired.Key)
		}
	}
	for _, l := range leftovers {
		p.Steps = append(p.Steps, p.Removal(l))
	}
	// A target brings in whole objects, such as a group with its rules, and the balancers that have to drain it.
	whole := map[cloud.Key]bool{}
	for i := 0; i < len(p.order); i++ {
		objects := []cloud.Key{p.order[i].Key.Object()}
		if d := p.decisions[p.order[i].Key]; d.Action != None {
			objects = append(objects, p.order[i].Behind...)
		}
		for _, object := range objects {
			if !whole[object] {
				whole[object] = true
				for _, desired := range s.byObject[object] {
					p.Step(desired.Key)
				}
			}
		}
	}
	p.planRolls()
	for _, desired := range p.order {
		d := p.decisions[desired.Key]
		if owner := p.decisions[desired.Of]; d.refused && owner != nil && owner.Action == Adopt {
			owner.HoldFor(&d.Step)
		}
		for _, server := range slices.Compact(slices.Sorted(slices.Values(d.serves))) {
			p.servedBy[server] = append(p.servedBy[server], desired)
		}
		p.Steps = append(p.Steps, &d.Step)
	}
	slices.SortStableFunc(p.Steps, func(a, b *Step) int { return cmp.Or(cloud.CompareKeys(a.Key, b.Key), cmp.Compare(a.ID, b.ID)) })
	return p
}

// Step implements Progress.
func (p *Plan) Step(key cloud.Key) *Step {
	if d := p.decisions[key]; d != nil {
		return &d.Step
	}
	if _, deciding := p.inCycle[key]; deciding {
		p.inCycle[key] = true
		return &(&Decision{Step: Step{Key: key, HeldUp: true}}).refuse(RuleSpec, "it depends on itself").Step
	}
	p.inCycle[key] = false
	desired := p.byKey[key]
	d := p.Decide(desired, p)
	if p.inCycle[key] {
		d.HeldUp = false
		d.refuse(RuleSpec, "it depends on itself, through %v", d.Needs)
	}
	delete(p.inCycle, key)
	if d.Action != Replace && !slices.ContainsFunc(d.Needs, p.interrupts) {
		// The executor works these out again, and only a review of such a step reads them. They are most of a large plan.
		d.Spec.Fields, d.Spec.Native, d.Mark.Notes = nil, nil, nil
	}
	p.decisions[key], p.order = d, append(p.order, desired)
	return &d.Step
}

// Removal implements Progress.
func (p *Plan) Removal(l *Leftover) *Step {
	if p.removals[l] == nil {
		// In a cycle of uses, each is taken to go; the executor finds out which can.
		p.removals[l] = &Decision{Step: Step{Outcome: Planned}}
		p.removals[l] = p.DecideLeftover(l, p)
	}
	return &p.removals[l].Step
}

// InService implements Progress.
func (p *Plan) InService(server cloud.Key) *Step { return p.Step(server) }

// Lookup implements Progress.
func (p *Plan) Lookup(selector cloud.Selector) ([]*cloud.Resource, bool) {
	return p.lookups.Find(selector)
}

// Destructive returns the resources that the plan deletes or replaces.
func (p *Plan) Destructive() []*cloud.Resource {
	var going []*cloud.Resource
	for _, step := range p.Steps {
		if r := p.ByID(step.ID); r != nil && step.Outcome == Planned && (step.Action == Delete || step.Action == Replace) {
			going = append(going, r)
		}
	}
	return going
}

// DeletesFirst reports whether the plan replaces a server in a way that cannot be undone.
func (p *Plan) DeletesFirst(r *cloud.Resource) bool {
	d := p.decisions[cloud.OrZero(r.Mark).Key]
	return d != nil && d.Op == OpReplace && d.Disturbs()
}

// Order returns the desired resources, each after those that it needs.
func (p *Plan) Order() []*cloud.Desired { return p.order }

// Needed returns the keys that some step needs.
func (p *Plan) Needed() map[cloud.Key]bool {
	needed := map[cloud.Key]bool{}
	for _, step := range p.Steps {
		for _, key := range step.Needs {
			needed[key] = true
		}
	}
	return needed
}

// DecisionFor returns nil for a key that the plan leaves out.
func (p *Plan) DecisionFor(key cloud.Key) *Decision { return p.decisions[key] }

// Leftovers returns what the stack has and does not desire, in no order.
func (p *Plan) Leftovers() []*Leftover { return slices.Collect(maps.Keys(p.removals)) }

// View returns what a spec would see of the plan.
func (p *Plan) View() cloud.View { return p.newView(p, nil) }

// On returns the plan's scope over a later state of the cloud, for deciding again as its steps are carried out.
func (p *Plan) On(observed *snapshot.Snapshot) *Scope {
	later := *p.Scope
	later.Snapshot = observed
	return &later
}

package plan

import (
	"maps"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// findRenames gives a part that has no resource the one that its object has just dropped, if the cloud could
// not hold both and nothing fixed differs. It returns the leftovers that are left.
func (p *Plan) findRenames(leftovers []*Leftover) []*Leftover {
	p.renamed, p.renamedFrom = map[string]cloud.Key{}, map[cloud.Key]string{}
	dropped := map[cloud.Key][]*cloud.Resource{}
	for _, l := range leftovers {
		if r := l.Resource; p.wanted(l.object) && l.claim == nil && l.spareOf == nil && l.mark.Key != "" && r.Identity != "" && r.State != cloud.Deleting {
			dropped[l.object] = append(dropped[l.object], r)
		}
	}
	// One rename can lead to another, as a subnet's does to its router interface's.
	for found := -1; found < len(p.renamed); {
		found = len(p.renamed)
		for _, object := range slices.SortedFunc(maps.Keys(dropped), cloud.CompareKeys) {
			for _, desired := range p.byObject[object] {
				if r := p.formerResource(desired, dropped[object]); r != nil {
					p.renamed[r.ID], p.renamedFrom[desired.Key] = desired.Key, r.ID
					delete(p.leftovers, r.ID)
				}
			}
		}
	}
	return slices.DeleteFunc(leftovers, func(l *Leftover) bool { return p.renamed[l.Resource.ID] != "" })
}

func (p *Plan) formerResource(desired *cloud.Desired, dropped []*cloud.Resource) *cloud.Resource {
	if live, _ := p.Survivor(desired); live != nil || desired.Of != "" || desired.Adopt != nil || desired.Borrow != nil {
		return nil
	}
	for _, r := range dropped {
		if r.Type != desired.Type || p.renamed[r.ID] != "" {
			continue
		}
		trial := &Decision{Spec: desired.Spec(p.newView(asItStands{p}, nil))}
		if differing := trial.compare(r, false); trial.Spec.Identity == r.Identity && len(differing[cloud.Refused])+len(differing[cloud.Replace]) == 0 {
			return r
		}
	}
	return nil
}

// asItStands is the progress of a run that does nothing, so that a spec can be worked out before any step is.
type asItStands struct{ *Plan }

func (a asItStands) Step(key cloud.Key) *Step {
	live, _ := a.Survivor(a.byKey[key])
	return &Step{Key: key, Outcome: Done, resource: live}
}

func (a asItStands) InService(server cloud.Key) *Step { return a.Step(server) }

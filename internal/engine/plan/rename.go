package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// addFormerKeys has each desired resource answer to the marks that its renamedFrom stands for.
func (d *DesiredState) addFormerKeys() error {
	renames := d.objects.Renames()
	if len(renames) == 0 {
		return nil
	}
	d.formerKeys, d.formerDigests, d.heirs = map[string]cloud.Key{}, map[cloud.Key][]string{}, map[cloud.Key]cloud.Key{}
	for key, former := range renames {
		if key == key.Object() {
			d.heirs[former] = key
		}
	}
	for _, desired := range d.resources {
		for _, former := range renames.FormerKeys(desired.Key) {
			digest := former.Digest()
			if other := d.byDigest[digest]; other != nil {
				return fmt.Errorf("%s is renamed from %s, whose mark %s would carry too; remove one", desired.Key, former, other.Key)
			}
			d.byDigest[digest], d.formerKeys[digest] = desired, former
			d.formerDigests[desired.Key] = append(d.formerDigests[desired.Key], digest)
		}
	}
	return nil
}

// heirOf returns the key that an object has now. A renamed set also takes the servers beyond its replicas along.
func (d *DesiredState) heirOf(object cloud.Key) cloud.Key {
	if set, index, ok := object.SetMember(); ok && d.heirs[object] == "" && d.heirs[set] != "" && !d.objects.Has(object) {
		return object.Kind().Key(fmt.Sprint(d.heirs[set].Name(), "-", index))
	}
	return cmp.Or(d.heirs[object], object)
}

// keyAfterRenames returns the key that a kept leftover has now, given its object's present key. That covers the parts of a server
// beyond its set's replicas, since the set may scale up again only after the manifest has dropped the renamedFrom.
func (s *Scope) keyAfterRenames(key, object cloud.Key) cloud.Key {
	if key.Object() == "" {
		return key
	}
	key = object + key[len(key.Object()):]
	server := s.objects.SetMember(object)
	if server == nil {
		return key
	}
	renamed := key
	server.EachNamed(func(part cloud.Named) {
		if part.From != "" && strings.HasPrefix(string(renamed)+"/", string(part.Former())+"/") {
			renamed = part.Key + renamed[len(part.Former()):]
		}
	})
	// Two resources must not come to have one mark.
	if len(s.MarkedAs(renamed.Digest())) > 0 {
		return key
	}
	return renamed
}

// digestsOf returns the digest of a desired resource's key, and then its former ones.
func (d *DesiredState) digestsOf(desired *cloud.Desired) []string {
	return append([]string{desired.Key.Digest()}, d.formerDigests[desired.Key]...)
}

// linkedTo returns what has one of a desired resource's marks or claims, each once.
func (s *Scope) linkedTo(desired *cloud.Desired, by func(digest string) []*cloud.Resource) []*cloud.Resource {
	if len(s.formerDigests) == 0 {
		return by(desired.Key.Digest())
	}
	found := slices.Concat(cloud.Each(s.digestsOf(desired), by)...)
	slices.SortFunc(found, cloud.CompareIDs)
	return slices.Compact(found)
}

// withFormerKey gives a former mark its key, if it has only a digest, so that the plan can show the rename.
func (s *Scope) withFormerKey(stored cloud.Mark) cloud.Mark {
	stored.Key = cmp.Or(stored.Key, s.formerKeys[stored.Digest])
	return stored
}

// suggestRename warns when a part goes with its public address while its object gains another, as when a port was only meant to get a new name.
func (s *Scope) suggestRename(d *Decision, l *Leftover) {
	if l.action != Delete || !d.Type.Traits().Floats || !s.wanted(l.object) || l.spareOf != nil {
		return
	}
	for _, desired := range s.byObject[l.object] {
		if live, _ := s.Survivor(desired); live == nil && desired.Type == d.Type && desired.Of == "" {
			d.Warnings = append(d.Warnings, fmt.Sprintf("%s is released, and %s gets another address; to keep it, give the renamed part a renamedFrom", d.Name, desired.Key))
			return
		}
	}
}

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

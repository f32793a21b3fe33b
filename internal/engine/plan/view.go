package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// view implements cloud.View for one evaluation of one spec, and records what it was asked.
type view struct {
	*Scope
	progress Progress
	// live is nil for a new resource, and replacing is then the one that it succeeds, if any.
	live, replacing *cloud.Resource
	adopts          bool

	needs, serves             []cloud.Key
	addresses                 []addressRequest
	codes                     []cloud.Code
	heldBy                    *Step
	waits, refusals, warnings []string
	// guessed is set once a placeholder has been handed out.
	guessed bool
	// selectors holds, for each field passed to Choose, the hash of its selector.
	selectors map[string]string
}

func (s *Scope) newView(p Progress, live *cloud.Resource) *view {
	return &view{Scope: s, progress: p, live: live}
}

// stops ends the decision if the spec could not be worked out, and reports whether it did.
func (v *view) stops(d *Decision) bool {
	d.Needs = slices.Compact(slices.SortedFunc(slices.Values(append(d.Needs, v.needs...)), cloud.CompareKeys))
	d.Warnings = slices.Compact(slices.Sorted(slices.Values(append(d.Warnings, v.warnings...))))
	d.serves, d.addresses, d.Codes = v.serves, v.addresses, append(d.Codes, v.codes...)
	switch {
	case len(v.refusals) > 0:
		d.refuse(RuleSpec, "%s", strings.Join(slices.Compact(v.refusals), "; "))
	case v.heldBy != nil:
		d.HoldFor(v.heldBy)
	case len(v.waits) > 0:
		d.Stop(Waiting, "%s", strings.Join(slices.Compact(v.waits), "; "))
	default:
		return false
	}
	return true
}

func (v *view) Live() *cloud.Resource { return v.live }

func (v *view) Adopts() bool { return v.adopts }

func (v *view) Replacing() *cloud.Resource { return v.replacing }

func (v *view) Existing(key cloud.Key) *cloud.Resource {
	if desired := v.byKey[key]; desired != nil {
		live, _ := v.Survivor(desired)
		return live
	}
	return nil
}

func (v *view) Wait(format string, args ...any) {
	v.waits = append(v.waits, v.word(format, args...))
}

func (v *view) Refuse(format string, args ...any) {
	v.refusals = append(v.refusals, v.word(format, args...))
}

func (v *view) Warn(format string, args ...any) {
	v.warnings = append(v.warnings, v.word(format, args...))
}

func (v *view) word(format string, args ...any) string {
	message, codes := v.wording.Sprintf(format, args...)
	v.codes = append(v.codes, codes...)
	return message
}

func (v *view) RequestAddress(from string, named bool) {
	v.addresses = append(v.addresses, addressRequest{from, named})
}

func (v *view) Leaving(id string) bool { return v.going(id) != nil }

func (v *view) Done(key cloud.Key) bool {
	_, step := v.need(key)
	return step.Outcome == Done
}

func (v *view) Changing(key cloud.Key, field string) bool {
	_, step := v.need(key)
	return step.Outcome != Done && slices.ContainsFunc(step.Changes, func(c Change) bool { return c.Field == field })
}

func (v *view) Unknown(t cloud.Type, what string) *cloud.Resource {
	v.guessed = true
	return cloud.NewPlaceholder(t, what)
}

func (v *view) Need(key cloud.Key) *cloud.Resource {
	r, _ := v.need(key)
	return r
}

func (v *view) need(key cloud.Key) (*cloud.Resource, *Step) {
	desired := v.byKey[key]
	if desired == nil {
		v.Refuse("it refers to %s, which is not among the stack's objects", key)
		return v.Unknown("", string(key)), &Step{}
	}
	v.needs = append(v.needs, key)
	step := v.progress.Step(key)
	if !step.proceeds() && v.heldBy == nil {
		v.heldBy = step
	}
	return v.resultOf(desired, step), step
}

func (v *view) resultOf(desired *cloud.Desired, step *Step) *cloud.Resource {
	if step.resource == nil {
		r := v.Unknown(desired.Type, string(desired.Key))
		if desired.Preview != nil {
			desired.Preview(v, r)
		}
		return r
	}
	if current := v.ByID(step.resource.ID); current != nil {
		return current
	}
	return step.resource
}

func (v *view) InService(server cloud.Key) *cloud.Resource {
	desired := v.byKey[server]
	if desired == nil {
		return v.Need(server)
	}
	v.needs, v.serves = append(v.needs, server), append(v.serves, server)
	if desired.Stopped {
		return nil
	}
	step := v.progress.InService(server)
	if step.Outcome == Planned || step.Wait.ID != "" {
		if step.Action == Replace && step.ID != "" && v.ByID(step.ID) != nil {
			return v.ByID(step.ID)
		}
		return v.resultOf(desired, step)
	}
	if r := v.ByID(step.ID); r != nil && r.State == cloud.Ready {
		return r
	}
	return nil
}

func (v *view) StillServing(server, key cloud.Key) *cloud.Resource {
	if !slices.Contains(v.serves, server) || v.byKey[key] == nil {
		return nil
	}
	step := v.progress.Step(key)
	if step.proceeds() {
		return nil
	}
	port := v.ByID(step.ID)
	if live, _ := v.Survivor(v.byKey[server]); live == nil || port == nil || port.Holder != live.ID || len(port.Addresses) == 0 {
		return nil
	}
	v.needs = append(v.needs, key)
	return port
}

func (v *view) Resolve(t cloud.Type, ref v1alpha1.Reference) *cloud.Resource {
	if ref.Ref != "" {
		return v.Need(t.RefKey(ref.Ref))
	}
	selector := cloud.Select(t, ref)
	found, known := v.Find(selector)
	if known && len(found) == 1 {
		return found[0]
	}
	if known {
		v.Refuse("%s", notExactlyOne(selector, found))
	}
	return v.Unknown(t, selector.String())
}

func notExactlyOne(selector cloud.Selector, found []*cloud.Resource) string {
	if len(found) == 0 {
		return fmt.Sprintf("nothing matches %s; correct the reference, or make what it names", selector)
	}
	return fmt.Sprintf("%s matches %d (%s); select one by id", selector, len(found), summarise(cloud.IDs(found), ", "))
}

func (v *view) Choose(field string, t cloud.Type, ref v1alpha1.Reference) *cloud.Resource {
	hash := cloud.Hash(cloud.DigestLength, ref.ID, ref.Name, cloud.Set(ref.Tags...).String())
	if v.selectors == nil {
		v.selectors = map[string]string{}
	}
	v.selectors[field] = hash
	if v.live != nil && v.stillChosen(field, t, ref) {
		return &cloud.Resource{Type: t, ID: v.live.Text(field), Name: v.live.Text(field)}
	}
	chosen := v.Resolve(t, ref)
	if old := v.live.Text(field); old != "" && old != chosen.ID && !chosen.Placeholder && !t.Traits().Stable {
		// A plan can show the old value by its name only if that has been looked up.
		v.progress.Lookup(cloud.Selector{Type: t, ID: old})
	}
	return chosen
}

// stillChosen reports whether the live value stands for the reference. What a server was made from may have been deleted since.
func (v *view) stillChosen(field string, t cloud.Type, ref v1alpha1.Reference) bool {
	switch {
	case len(ref.Tags) == 0 && v.live.Text(field) == ref.ID+ref.Name:
		return true
	case !v.Marked(v.live) || v.live.Mark.Notes[noteSelector+field] != v.selectors[field]:
		return false
	case t.Traits().Stable:
		// So a change by hand shows.
		found, known := v.Find(cloud.Select(t, ref))
		return !known || len(found) != 1
	}
	return true
}

func (v *view) Find(selector cloud.Selector) ([]*cloud.Resource, bool) {
	if r := v.ByID(selector.ID); r != nil && !selector.External && selector.Matches(r) {
		return []*cloud.Resource{r}, true
	}
	found, known := v.progress.Lookup(selector)
	v.guessed = v.guessed || !known
	return found, known
}

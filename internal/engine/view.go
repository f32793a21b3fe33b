package engine

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// view implements cloud.View for one evaluation of one spec, and records what it was asked.
type view struct {
	*scope
	progress progress
	live     *cloud.Resource

	needs, serves             []cloud.Key
	draws                     []draw
	heldBy                    *Step
	waits, refusals, warnings []string
	// guessed is set once a placeholder has been handed out.
	guessed bool
	// selectors holds, for each field passed to Choose, the hash of its selector.
	selectors map[string]string
}

func (s *scope) newView(p progress, live *cloud.Resource) *view {
	return &view{scope: s, progress: p, live: live}
}

// stops ends the decision if the spec could not be worked out, and reports whether it did.
func (v *view) stops(d *decision) bool {
	d.Needs = slices.Compact(slices.SortedFunc(slices.Values(append(d.Needs, v.needs...)), cloud.CompareKeys))
	d.Warnings = slices.Compact(slices.Sorted(slices.Values(append(d.Warnings, v.warnings...))))
	d.serves, d.draws = v.serves, v.draws
	switch {
	case len(v.refusals) > 0:
		d.refuse("%s", strings.Join(slices.Compact(v.refusals), "; "))
	case v.heldBy != nil:
		d.holdFor(v.heldBy)
	case len(v.waits) > 0:
		d.stop(Waiting, "%s", strings.Join(slices.Compact(v.waits), "; "))
	default:
		return false
	}
	return true
}

func (v *view) Live() *cloud.Resource { return v.live }

func (v *view) Wait(format string, args ...any) {
	v.waits = append(v.waits, fmt.Sprintf(format, args...))
}

func (v *view) Refuse(format string, args ...any) {
	v.refusals = append(v.refusals, fmt.Sprintf(format, args...))
}

func (v *view) Warn(format string, args ...any) {
	v.warnings = append(v.warnings, fmt.Sprintf(format, args...))
}

func (v *view) placeholder(t cloud.Type, what string) *cloud.Resource {
	v.guessed = true
	return &cloud.Resource{Type: t, ID: cloud.Placeholder(what), Name: cloud.Placeholder(what)}
}

func (v *view) Need(key cloud.Key) *cloud.Resource {
	r, _ := v.need(key)
	return r
}

func (v *view) need(key cloud.Key) (*cloud.Resource, *Step) {
	want := v.byKey[key]
	if want == nil {
		v.Refuse("it refers to %s, which is not among the stack's objects", key)
		return v.placeholder("", string(key)), &Step{}
	}
	v.needs = append(v.needs, key)
	step := v.progress.step(key)
	if !step.proceeds() && v.heldBy == nil {
		v.heldBy = step
	}
	return v.resultOf(want, step), step
}

func (v *view) resultOf(want *cloud.Want, step *Step) *cloud.Resource {
	if step.resource == nil {
		return v.foresee(want)
	}
	if current := v.ByID(step.resource.ID); current != nil {
		return current
	}
	return step.resource
}

// foresee returns a placeholder, which for a subnet has what the manifest tells.
func (v *view) foresee(want *cloud.Want) *cloud.Resource {
	r := v.placeholder(want.Type, string(want.Key))
	network := cloud.Lookup[*v1alpha1.Network](v.objects, want.Key.Kind(), want.Key.Name())
	if want.Type != cloud.TypeSubnet || network == nil {
		return r
	}
	for _, subnet := range network.Spec.Subnets {
		if subnet.Name == want.Key.Last() {
			r.CIDR, _ = netip.ParsePrefix(subnet.CIDR)
			r.Zone, r.Network = subnet.Zone, v.Need(want.Key.Object()).ID
		}
	}
	return r
}

func (v *view) InService(server cloud.Key) *cloud.Resource {
	want := v.byKey[server]
	if want == nil {
		return v.Need(server)
	}
	v.needs, v.serves = append(v.needs, server), append(v.serves, server)
	step := v.progress.inService(server)
	if step.Outcome == Planned || step.underWay {
		if step.Action == Replace && step.ID != "" && v.ByID(step.ID) != nil {
			return v.ByID(step.ID)
		}
		return v.resultOf(want, step)
	}
	if r := v.ByID(step.ID); r != nil && r.State == cloud.Ready {
		return r
	}
	return nil
}

var kindOfType = map[cloud.Type]cloud.Kind{
	cloud.TypeNetwork: cloud.KindNetwork, cloud.TypeRouter: cloud.KindRouter,
	cloud.TypeSecurityGroup: cloud.KindSecurityGroup, cloud.TypePort: cloud.KindPort,
	cloud.TypePublicIP: cloud.KindPublicIP, cloud.TypeServer: cloud.KindServer,
	cloud.TypeServerGroup: cloud.KindServerGroup, cloud.TypeLoadBalancer: cloud.KindLoadBalancer,
}

func (v *view) Resolve(t cloud.Type, ref v1alpha1.Reference) *cloud.Resource {
	switch {
	case ref.Ref != "" && t == cloud.TypeSubnet:
		return v.Need(cloud.SubnetKey(ref.Ref))
	case ref.Ref != "":
		return v.Need(kindOfType[t].Key(ref.Ref))
	}
	selector := cloud.Select(t, ref)
	found, known := v.Find(selector)
	if known && len(found) == 1 {
		return found[0]
	}
	if known {
		v.Refuse("%s", notExactlyOne(selector, found))
	}
	return v.placeholder(t, selector.String())
}

func notExactlyOne(selector cloud.Selector, found []*cloud.Resource) string {
	if len(found) == 0 {
		return fmt.Sprintf("nothing matches %s; correct the reference, or make what it names", selector)
	}
	return fmt.Sprintf("%s matches %d (%s); select one by id", selector, len(found), summarise(idsOf(found), ", "))
}

func idsOf(resources []*cloud.Resource) []string {
	ids := make([]string, len(resources))
	for i, r := range resources {
		ids[i] = r.ID
	}
	return ids
}

func (v *view) Choose(field string, t cloud.Type, ref v1alpha1.Reference) *cloud.Resource {
	hash := cloud.Hash(cloud.DigestLength, ref.ID, ref.Name, cloud.Set(ref.Tags...))
	if v.selectors == nil {
		v.selectors = map[string]string{}
	}
	v.selectors[field] = hash
	if v.live != nil && v.marked(v.live) && v.live.Mark.Notes[noteSelector+field] == hash {
		return &cloud.Resource{Type: t, ID: v.live.Fields[field], Name: v.live.Fields[field]}
	}
	// What a server was made from may have been deleted since, and still match.
	if v.live != nil && len(ref.Tags) == 0 && v.live.Fields[field] == ref.ID+ref.Name {
		return &cloud.Resource{Type: t, ID: v.live.Fields[field], Name: v.live.Fields[field]}
	}
	return v.Resolve(t, ref)
}

func (v *view) Find(selector cloud.Selector) ([]*cloud.Resource, bool) {
	if r := v.ByID(selector.ID); r != nil && !selector.External && selector.Matches(r) {
		return []*cloud.Resource{r}, true
	}
	if !cloud.IsPlaceholder(selector.ID) && !cloud.IsPlaceholder(selector.Network) {
		if found, known := v.progress.lookup(selector); known {
			return found, true
		}
	}
	v.guessed = true
	return nil, false
}

func (v *view) UserData(data *v1alpha1.UserData) (string, bool) {
	if data == nil {
		return "", true
	}
	text, known := data.Value, true
	if ref := data.SecretRef; ref != nil {
		value, found := v.objects.Secrets[ref.Name][ref.Key]
		if !found {
			v.Refuse("userData: there is no Secret %s with the key %s", ref.Name, ref.Key)
		}
		text = string(value)
	}
	var replacements []string
	for _, name := range sortedKeys(data.Vars) {
		value := data.Vars[name].Value
		if source := data.Vars[name].AddressOf; source != nil {
			value = v.Address(*source, "").Text
			known = known && !cloud.IsPlaceholder(value)
		}
		replacements = append(replacements, "${berth."+name+"}", value)
	}
	return strings.NewReplacer(replacements...).Replace(text), known
}

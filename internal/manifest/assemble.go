package manifest

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// assembly is the chosen stack's objects, and where each came from. The Stack has the empty key.
type assembly struct {
	objects   *cloud.Objects
	documents map[cloud.Key]*document
}

// assemble returns nil when it cannot tell which objects make the stack.
func (r *reader) assemble() *assembly {
	stacks := map[string]*document{}
	var members []*document
	for _, d := range r.documents {
		if _, isStack := d.object.(*v1alpha1.Stack); !isStack {
			members = append(members, d)
		} else if first := stacks[d.object.GetName()]; first != nil {
			r.reportTwice(d.name().at, cloud.KeyOf(d.object), first.name().at)
		} else {
			stacks[d.object.GetName()] = d
		}
	}
	names := slices.Sorted(maps.Keys(stacks))
	chosen := r.chooseStack(stacks, names)
	if chosen == nil {
		return nil
	}
	stack := chosen.object.(*v1alpha1.Stack)
	if len(names) == 0 && r.options.Stack != "" {
		names = []string{stack.Name}
	}
	nameInFiles := stack.Name
	r.override(stack, chosen.name().at)

	a := &assembly{cloud.NewObjects(stack), map[cloud.Key]*document{"": chosen}}
	for name, secret := range r.secrets {
		a.objects.Secrets[name] = secret.values
	}
	members = slices.DeleteFunc(members, func(d *document) bool { return !r.belongs(d, nameInFiles, names) })
	if !r.withinLimit(members, a.objects.Secrets) {
		return nil
	}
	for _, d := range members {
		if named := stackField(d.object); named.String() != "" {
			named.SetString(stack.Name)
		}
	}
	r.addAll(a, members)
	return a
}

func stackField(object v1alpha1.Object) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName("Spec").FieldByName("Stack")
}

func (r *reader) chooseStack(stacks map[string]*document, names []string) *document {
	o := r.options
	switch {
	case len(r.documents) == 0:
		if len(r.problems) == 0 {
			r.report(r.firstFile(), "the input has no objects. It needs a Stack at least")
		}
		return nil
	case len(names) == 0:
		return r.standInStack()
	case len(names) == 1:
		return stacks[names[0]]
	case o.Stack == "":
		r.report(stacks[names[1]].name().at, "there are several Stacks: %s. Pick one with --stack", inWords(names, "and"))
	case stacks[o.Stack] == nil:
		r.report(stacks[names[0]].name().at, "none of the Stacks is named %q. Pick %s with --stack", o.Stack, inWords(names, "or"))
	}
	return stacks[o.Stack]
}

func (r *reader) firstFile() Position {
	for name, place := range r.order {
		if place == 0 {
			return Position{File: name}
		}
	}
	return Position{}
}

// standInStack builds a Stack from the options, for files that have none. If the options do
// not describe one, it only serves to let the other objects be checked.
func (r *reader) standInStack() *document {
	o, root := r.options, &node{}
	if o.Stack == "" || o.Cloud == "" && o.Region == "" {
		r.report(r.documents[0].root.at, "there is no Stack. Add one, or give --stack with --cloud (OpenStack) or --region (AWS)")
		root.refused = true
	}
	stack := &v1alpha1.Stack{ObjectMeta: metav1.ObjectMeta{Name: o.Stack}}
	Normalize(stack)
	return &document{stack, root}
}

func (r *reader) override(stack *v1alpha1.Stack, at Position) {
	o, spec := r.options, &stack.Spec
	stack.Name = cmp.Or(o.Stack, stack.Name)
	if spec.OpenStack == nil && spec.AWS == nil {
		if o.Cloud != "" {
			spec.OpenStack = &v1alpha1.OpenStackCloud{}
		} else if o.Region != "" {
			spec.AWS = &v1alpha1.AWSCloud{}
		}
	}
	if spec.OpenStack != nil {
		spec.OpenStack.Cloud = cmp.Or(o.Cloud, spec.OpenStack.Cloud)
		spec.OpenStack.Region = cmp.Or(o.Region, spec.OpenStack.Region)
	} else if spec.AWS != nil {
		spec.AWS.Region = cmp.Or(o.Region, spec.AWS.Region)
		if o.Cloud != "" {
			r.report(at, "stack/%s: it is on AWS, and --cloud names an OpenStack cloud. Drop --cloud, or use --region", stack.Name)
		}
	}
}

// belongs reports whether an object is in the chosen stack. One whose stack cannot
// be told is kept, so that refs to it are not reported too.
func (r *reader) belongs(d *document, chosen string, stacks []string) bool {
	named, key := stackField(d.object).String(), cloud.KeyOf(d.object)
	_, known := slices.BinarySearch(stacks, named)
	switch {
	case known:
		return named == chosen
	case named == "" && len(stacks) > 1:
		r.report(d.name().at, "%s: there are several Stacks. Set spec.stack to say which one it is in", key)
	case named != "" && len(stacks) > 0:
		few := stacks[:min(len(stacks), 10)]
		r.report(d.root.get("spec").get("stack").at, "%s stack: there is no Stack %q. %s", key, named, suggest(named, few, "Use "+inWords(few, "or")))
	}
	return true
}

// withinLimit reports the first object that makes the stack too large.
func (r *reader) withinLimit(members []*document, secrets map[string]map[string][]byte) bool {
	for err := range (Limit{}).Oversized(cloud.Each(members, func(d *document) v1alpha1.Object { return d.object }), secrets) {
		d := members[slices.IndexFunc(members, func(d *document) bool { return cloud.KeyOf(d.object) == err.Object })]
		r.exceed((&assembly{documents: map[cloud.Key]*document{err.Object: d}}).locate(err).at, "%w", err)
		return false
	}
	return true
}

// addAll adds the sets first, so that it is the Server that is refused when both have one name.
func (r *reader) addAll(a *assembly, members []*document) {
	for _, sets := range []bool{true, false} {
		for _, d := range members {
			key := cloud.KeyOf(d.object)
			if (key.Kind() == cloud.KindServerSet) != sets {
				continue
			}
			if first := a.documents[key]; first != nil {
				r.reportTwice(d.name().at, key, first.name().at)
			} else if a.objects.Add(d.object) != nil {
				set, _, _ := key.SetMember()
				r.report(d.name().at, "%s: %s", key, nameTakenBy(set))
			} else {
				a.documents[key] = d
			}
		}
	}
}

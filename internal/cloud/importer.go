package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
)

// Importer describes existing resources as objects.
type Importer interface {
	// Import returns objects that adopt what the selectors match, one resource
	// each, and that plan to no change but the mark. It writes nothing.
	Import(ctx context.Context, selectors []Selector) (Imported, error)
	// ImportProject is Import for all that no stack has. Except says, by ID, why a resource is to be left out.
	// If the result has Refusals, its objects are of no use, and those resources must be excepted too.
	ImportProject(ctx context.Context, except map[string]string) (Imported, error)
	// Describe is Import for one resource, even if a stack or a server has it.
	Describe(ctx context.Context, r *Resource) (v1alpha1.Object, error)
}

// Imported is what an Importer has described so far.
type Imported struct {
	Objects []v1alpha1.Object
	// Omissions holds a sentence for each thing that the objects cannot say, and that applying them leaves untouched.
	Omissions []string
	// Refs holds what the objects call each resource, by ID.
	Refs map[string]string
	// Adopted holds the IDs that an object or a part adopts already.
	Adopted map[string]bool
	// Sources holds the resource that each object describes.
	Sources map[Key]*Resource
	// Except and Refusals say, by ID, why a resource is left out, and why one cannot be described.
	Except, Refusals map[string]string

	// Subject is the resource that is being described, along with its parts.
	Subject *Resource
	// TakesOwned lets it describe what a stack has already.
	TakesOwned bool
	// Whole is set in the import of a project.
	Whole bool

	names map[Kind]Names
}

// FindEach returns the one resource that each selector matches. Importable says which types can be objects.
func FindEach(ctx context.Context, driver Driver, selectors []Selector, importable func(Type) bool) (selected []*Resource, err error) {
	for _, selector := range selectors {
		found, err := driver.Find(ctx, selector)
		switch found = Where(found, func(r *Resource) bool { return r.State != Gone }); {
		case err != nil:
			return nil, err
		case len(found) == 0:
			return nil, Errorf(Blocked, "nothing matches %s", selector)
		case len(found) > 1:
			return nil, Errorf(Blocked, "%s matches %s; select one by ID", selector, Set(IDs(found)...))
		case !importable(selector.Type):
			return nil, Errorf(Blocked, "a %s cannot be imported by itself", selector.Type)
		}
		selected = append(selected, found[0])
	}
	return selected, nil
}

// NewImported returns an empty one.
func NewImported(except map[string]string) Imported {
	return Imported{
		Refs: map[string]string{}, Adopted: map[string]bool{}, Sources: map[Key]*Resource{}, Except: except, Refusals: map[string]string{}, names: map[Kind]Names{},
	}
}

// Name returns a name that no other object of the kind has.
func (im *Imported) Name(kind Kind, cloudName string) string {
	if im.names[kind] == nil {
		im.names[kind] = Names{}
	}
	return im.names[kind].For(cloudName, string(kind), MaxObjectName)
}

// Add gives the object that describes a resource its name and kind, and keeps it.
func (im *Imported) Add(r *Resource, name string, object v1alpha1.Object) {
	object.SetName(name)
	object.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(KindName(object)))
	im.Objects, im.Sources[KeyOf(object)] = append(im.Objects, object), r
}

// Refuse records the first reason why the subject cannot be described.
func (im *Imported) Refuse(format string, args ...any) {
	im.Refusals[im.Subject.ID] = cmp.Or(im.Refusals[im.Subject.ID], fmt.Sprintf(format, args...))
}

// Refused returns the refusals as one error, or nil.
func (im *Imported) Refused() error {
	return errors.Join(Each(slices.Sorted(maps.Values(im.Refusals)), func(text string) error { return Errorf(Blocked, "%s", text) })...)
}

// IsFree reports whether the import of a project is to describe a resource.
func (im *Imported) IsFree(r *Resource) bool {
	return r.Mark == nil && len(r.Claims) == 0 && im.Except[r.ID] == "" && r.State != Gone
}

// OmitRest lists what no object adopts. Why gives the driver's own reason, or "" for what needs no mention.
func (im *Imported) OmitRest(all []*Resource, why func(*Resource) string) {
	stacks := map[string]bool{}
	for _, r := range all {
		switch reason := cmp.Or(im.Except[r.ID], why(r)); {
		case im.Adopted[r.ID] || r.State == Gone:
		case r.Mark != nil:
			stacks[r.Mark.Stack] = true
		case len(r.Claims) > 0:
			stacks[r.Claims[0].Stack] = true
		case reason != "":
			im.Omit(r, "all of it: %s", reason)
		}
	}
	for _, stack := range slices.Sorted(maps.Keys(stacks)) {
		im.Omissions = append(im.Omissions, "all that stack "+stack+" owns or borrows")
	}
}

// OmitWhere lists those of a resource's settings that it has.
func (im *Imported) OmitWhere(r *Resource, settings map[string]bool) {
	for _, setting := range slices.Sorted(maps.Keys(settings)) {
		if settings[setting] {
			im.Omit(r, "%s", setting)
		}
	}
}

// Omit records what the objects leave out of a resource, such as "its L7 policies". Applying them must leave that untouched.
func (im *Imported) Omit(r *Resource, format string, args ...any) {
	subject := r.Ref()
	if r.Name != "" {
		subject += fmt.Sprintf(" (%s)", r.Name)
	}
	if text := subject + ": " + fmt.Sprintf(format, args...); !slices.Contains(im.Omissions, text) {
		im.Omissions = append(im.Omissions, text)
	}
}

// Adopt refuses what a stack has already.
func (im *Imported) Adopt(r *Resource) v1alpha1.Ownership {
	switch {
	case im.TakesOwned:
	case im.Except[r.ID] != "":
		im.Refuse("its %s is left out", r.Ref())
	case r.Mark != nil:
		im.Refuse("stack %s owns %s; disown it there first", r.Mark.Stack, r.Ref())
	case len(r.Claims) > 0:
		im.Refuse("stack %s claims %s; disown it there first", r.Claims[0].Stack, r.Ref())
	}
	im.Adopted[r.ID] = true
	ownership := v1alpha1.Ownership{Adopt: &v1alpha1.Adoption{ID: r.ID}}
	// A Volume is retained unless it says otherwise.
	if r.Type == TypeVolume && r.Mark != nil && !r.Mark.Retain {
		ownership.Retain = new(false)
	}
	return ownership
}

// Ref points at the object that adopts a resource, or else at the resource.
func (im *Imported) Ref(id string) v1alpha1.Reference {
	if name := im.Refs[id]; name != "" {
		return v1alpha1.Reference{Ref: name}
	}
	return v1alpha1.Reference{ID: id}
}

// Names makes distinct object or part names out of cloud names of any spelling.
type Names map[string]bool

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// For returns an unused DNS label of at most limit characters. The fallback serves when nothing of the name is left.
func (n Names) For(cloudName, fallback string, limit int) string {
	base := cmp.Or(strings.Trim(notInLabel.ReplaceAllString(strings.ToLower(cloudName), "-"), "-"), fallback)
	for count := 1; ; count++ {
		suffix := ""
		if count > 1 {
			suffix = "-" + strconv.Itoa(count)
		}
		if name := strings.TrimRight(base[:min(len(base), limit-len(suffix))], "-") + suffix; !n[name] {
			n[name] = true
			return name
		}
	}
}

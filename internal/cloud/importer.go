package cloud

import (
	"cmp"
	"context"
	"fmt"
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

	refuse func(format string, args ...any)
}

// NewImported takes the function to call when a resource cannot be adopted.
func NewImported(refuse func(format string, args ...any)) Imported {
	return Imported{Refs: map[string]string{}, Adopted: map[string]bool{}, refuse: refuse}
}

// Add gives an object its name and kind, and keeps it.
func (im *Imported) Add(name string, object v1alpha1.Object) {
	object.SetName(name)
	object.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(KindName(object)))
	im.Objects = append(im.Objects, object)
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
	case r.Mark != nil:
		im.refuse("stack %s owns %s; disown it there first", r.Mark.Stack, r.Ref())
	case len(r.Claims) > 0:
		im.refuse("stack %s claims %s; disown it there first", r.Claims[0].Stack, r.Ref())
	}
	im.Adopted[r.ID] = true
	return v1alpha1.Ownership{Adopt: &v1alpha1.Adoption{ID: r.ID}}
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

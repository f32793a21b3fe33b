package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// compare fills in the changes, and returns the names of the differing fields by behaviour.
func (d *Decision) compare(live *cloud.Resource, skipDefaults bool) map[cloud.Behaviour][]string {
	differing := map[cloud.Behaviour][]string{}
	for _, field := range d.Spec.Fields {
		if field.Value.Equal(live.Fields[field.Name]) || field.Default && skipDefaults {
			continue
		}
		differing[field.Change] = append(differing[field.Change], field.Name)
		if field.Change == cloud.NextCreation {
			d.Warnings = append(d.Warnings, field.Name+" differs, and applies at the next creation")
			continue
		}
		if d.Changed = append(d.Changed, field); !field.Quiet {
			d.Changes = append(d.Changes, changeOf(field, live.Fields[field.Name]))
		}
	}
	return differing
}

// First returns the changes that come before any other.
func (d *Decision) First() []cloud.Field {
	return slices.DeleteFunc(slices.Clone(d.Changed), func(f cloud.Field) bool { return !f.First })
}

// mismatches says where a resource differs from the fields that the manifest writes.
func mismatches(spec cloud.Spec, r *cloud.Resource) string {
	var lines []string
	for _, field := range spec.Fields {
		if !field.Default && !field.Quiet && field.Change != cloud.NextCreation && !field.Value.Equal(r.Fields[field.Name]) {
			change := changeOf(field, r.Fields[field.Name])
			lines = append(lines, fmt.Sprintf("its %s is %q, and the spec says %q", field.Name, change.Old, change.New))
		}
	}
	return strings.Join(lines, "; ")
}

func changeOf(field cloud.Field, old cloud.Value) Change {
	change := Change{Field: field.Name, Old: old, New: field.Value, Behaviour: field.Change}
	if hidden := cloud.ValueOf("(hidden)"); field.Sensitive {
		change.New = hidden
		if !old.IsZero() {
			change.Old = hidden
		}
	}
	return change
}

// newChange is for what is no field of a spec.
func newChange[T cloud.Valued](field string, before, after T, behaviour cloud.Behaviour) Change {
	return Change{Field: field, Old: cloud.ValueOf(before), New: cloud.ValueOf(after), Behaviour: behaviour}
}

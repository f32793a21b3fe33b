package terraform

import (
	"reflect"

	"github.com/berth/berth/api/v1alpha1"
)

const (
	attrRenamedFrom = "renamed_from"
	// mayRename is no attribute. Only values that have it take what carries their former name, which at any other time may be another block's.
	mayRename = "may rename"
)

func forgetFormerName(object v1alpha1.Object) {
	reflect.ValueOf(object).Elem().FieldByName("Spec").FieldByName("RenamedFrom").SetString("")
}

// renamed returns the state as the configuration's renames leave it, so that they count as no difference.
// It reports whether there is one, and lets the configuration carry it out.
func (k *kind) renamed(state, config values) (values, bool) {
	if state == nil {
		return nil, false
	}
	after := state.clone()
	parts := renameParts(k.attributes, after, config)
	if !rename(after, config) {
		return after, parts
	}
	after[mayRename], config[mayRename] = true, true
	return after, true
}

func rename(applied, wanted values) bool {
	if wanted.text(attrName) == "" || wanted[attrRenamedFrom] != applied[attrName] || wanted[attrName] == applied[attrName] {
		return false
	}
	applied[attrName], applied[attrRenamedFrom] = wanted[attrName], wanted[attrRenamedFrom]
	return true
}

func renameParts(all attributes, applied, wanted values) (found bool) {
	for _, a := range all {
		switch {
		case !a.input:
		case a.shape == object:
			found = renameParts(a.fields, fieldsOf(applied[a.name]), fieldsOf(wanted[a.name])) || found
		case a.shape == dictionary:
			for key, item := range fieldsOf(wanted[a.name]) {
				found = renameParts(a.element.fields, fieldsOf(fieldsOf(applied[a.name])[key]), fieldsOf(item)) || found
			}
		case a.isKeyed():
			for _, item := range items(wanted[a.name]) {
				part := fieldsOf(item)
				old := itemNamed(applied[a.name], part[attrName])
				if old == nil && part.text(attrRenamedFrom) != "" {
					old = itemNamed(applied[a.name], part[attrRenamedFrom])
					found = old != nil && rename(old, part) || found
				}
				found = renameParts(a.element.fields, old, part) || found
			}
		}
	}
	return found
}

// forgetNames makes unknown the outputs in which a name may show.
func (k *kind) forgetNames(planned values) {
	for _, a := range k.attributes {
		if a.output && !a.input && (a.shape == dictionary || a.isKeyed() || a.name == attrID && k.goesByName() || k.isPool()) && a.name != attrDrift && a.name != attrHandle {
			planned[a.name] = unknown{}
		}
	}
}

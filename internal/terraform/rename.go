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

// renamed returns the state as the configuration's renames leave it, so that they count as no difference, and
// reports whether a part has a new name. If the object itself has, it gives both values mayRename.
func (k *kind) renamed(state, config values) (after values, parts bool) {
	if state == nil {
		return nil, false
	}
	after = state.clone()
	if rename(after, config) {
		after[mayRename], config[mayRename] = true, true
	}
	return after, renameParts(k.attributes, after, config)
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

// forgetNames makes unknown as few outputs as a rename may change, since whatever is made from an unknown one is replaced.
func (k *kind) forgetNames(planned values, parts bool) {
	if planned[mayRename] != nil && k.goesByName() {
		planned[attrID] = unknown{}
		for _, server := range items(planned["servers"]) {
			fieldsOf(server)[attrName] = unknown{}
		}
	}
	if parts {
		forgetPartNames(k.attributes, planned)
	}
}

func forgetPartNames(all attributes, planned values) {
	for _, a := range all {
		switch {
		case !a.output || a.input || planned == nil:
		case a.name == "servers" || a.name == "attached_ports":
			// These keep their order, where the other lists are sorted by name.
			for _, item := range items(planned[a.name]) {
				fieldsOf(item)[attrName] = unknown{}
				forgetPartNames(a.element.fields, fieldsOf(item))
			}
		case a.shape == dictionary || a.isKeyed():
			planned[a.name] = unknown{}
		}
	}
}

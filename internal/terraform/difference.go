package terraform

import (
	"maps"
	"reflect"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
)

// difference is one attribute whose configuration is not what was applied.
type difference struct {
	*attribute
	at    path.Path
	value any
	// top names the resource's own attribute that holds it.
	top string
	// inList is set below an item of a list, and inAddress below a public address.
	inList, inAddress bool
}

func (k *kind) differences(state, config values) []difference {
	var found []difference
	for _, a := range k.attributes {
		if a.input && (!a.output || config[a.name] != nil) {
			found = append(found, difference{attribute: a, at: path.Root(a.name), value: config[a.name], top: a.name}.from(state[a.name])...)
		}
	}
	return found
}

// from narrows a possible difference down to the innermost attributes that are not as before.
func (d difference) from(before any) []difference {
	_, open := d.value.(unknown)
	switch {
	case reflect.DeepEqual(before, d.value) || d.name == "pool" && samePool(before, d.value):
		return nil
	case open || d.isPart() && (before == nil || d.value == nil):
	case d.shape == object:
		return d.within(d.fields, fieldsOf(before), fieldsOf(d.value))
	case d.shape == dictionary && d.element.shape == object:
		var found []difference
		old, wanted := fieldsOf(before), fieldsOf(d.value)
		keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(wanted))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			if _, open := wanted[key].(unknown); open {
				return []difference{d}
			}
			inner := d
			inner.at = d.at.AtMapKey(key)
			found = append(found, inner.within(d.element.fields, fieldsOf(old[key]), fieldsOf(wanted[key]))...)
		}
		return found
	case d.isKeyed():
		var found []difference
		if !slices.Equal(itemNames(before), itemNames(d.value)) {
			found = append(found, d)
		}
		for i, item := range items(d.value) {
			if old := itemNamed(before, fieldsOf(item)[attrName]); old != nil {
				inner := d
				inner.at, inner.inList = d.at.AtListIndex(i), true
				found = append(found, inner.within(d.element.fields, old, fieldsOf(item))...)
			}
		}
		return found
	}
	return []difference{d}
}

func (d difference) within(fields attributes, before, after values) []difference {
	var found []difference
	for _, field := range fields {
		inner := d
		inner.attribute, inner.at, inner.value = field, d.at.AtName(field.name), after[field.name]
		inner.inAddress = d.inAddress || d.name == attrPublicIP
		found = append(found, inner.from(before[field.name])...)
	}
	return found
}

func itemNames(list any) []any {
	var names []any
	for _, item := range items(list) {
		names = append(names, fieldsOf(item)[attrName])
	}
	return names
}

// samePool ignores all of a handle but the pool's name, so that resizing a pool disturbs nothing that draws from it.
func samePool(before, after any) bool {
	old, wanted := poolOf(before), poolOf(after)
	if old == nil || after == nil {
		return before == after
	}
	return wanted == nil || old.GetName() == wanted.GetName()
}

// quiet holds the inputs that show in no output.
var quiet = set(
	"display_name", "description", "tags", "metadata", "retain", "user_data", "key_pair", "volumes", "security_group_ids",
	"allowed_address_pairs", "port_security", "admin_state_up", "source_dest_check", "dns_name", "dhcp_options", "qos_policy_id", "qos_policy_name",
	"max_unavailable", "min_ready_seconds",
)

// lasting holds the outputs that stay for a resource's life, and private those that no public address shows in.
var (
	lasting = set(attrID, "network_id", "mac_address", "zone", "address", "source")
	private = set("all_fixed_ips", "primary_address")
)

// moves reports whether the difference may change an output. One that is not known replaces the routes that lead to it.
func (d difference) moves(output string) bool {
	ofAddress := d.inAddress || d.name == attrPublicIP
	return !quiet[d.name] && !lasting[output] && (!ofAddress || !private[output])
}

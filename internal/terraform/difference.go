package terraform

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/berth/berth/internal/cloud"
)

// difference is one attribute whose configuration is not what was applied.
type difference struct {
	*attribute
	at    path.Path
	value any
	// top names the resource's own attribute that holds it.
	top string
	// instance is the index of the one server of a set that it is for.
	instance string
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
	case d.writeOnly || reflect.DeepEqual(before, d.value) || d.name == "pool" && samePool(before, d.value):
		return nil
	case open || (d.isPart() || atBoot[d.name]) && (before == nil || d.value == nil):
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
			inner.at, inner.instance = d.at.AtMapKey(key), key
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
	return cloud.Each(items(list), func(item any) any { return fieldsOf(item)[attrName] })
}

// samePool ignores all of a handle but the pool's name, so that resizing a pool disturbs nothing that draws from it.
func samePool(before, after any) bool {
	old, wanted := poolOf(before), poolOf(after)
	if old == nil || after == nil {
		return before == after
	}
	return wanted == nil || old.GetName() == wanted.GetName() || old.GetName() == cloud.RenamedFrom(wanted)
}

// quiet holds the inputs that show in no output.
var quiet = set(
	attrDisplayName, "description", "tags", "metadata", "retain", "volumes", "security_group_ids",
	"allowed_address_pairs", "port_security", "admin_state_up", "source_dest_check", "dns_name", "dhcp_options", "qos_policy_id", "qos_policy_name",
	"max_unavailable", "min_ready_seconds", "wait_for_healthy", attrRenamedFrom,
)

// lasting holds the outputs that stay for a resource's life, and private those that no public address shows in.
var (
	lasting = set(attrID, "network_id", "mac_address", "zone", "address", "source", "cidr")
	private = set("all_fixed_ips", "primary_address")
)

// moves reports whether the difference may change an output. One that is not known replaces the routes that lead to it.
func (d difference) moves(output string) bool {
	keepsPrivate := d.inAddress || d.name == attrPublicIP || d.resizes() || d.name == "power_state" || passes(d.at, attrDataVolumes)
	return !d.isQuiet() && !lasting[output] && (!keepsPrivate || !private[output])
}

// passes reports whether a path leads to or through an attribute of that name.
func passes(at path.Path, name string) bool {
	return slices.ContainsFunc(at.Steps(), path.PathStepAttributeName(name).Equal)
}

func (d difference) isQuiet() bool { return quiet[d.name] && !d.remakes() }

func (d difference) remakes() bool { return d.attribute.remakes(d.inList) }

// rolls reports whether the difference replaces servers of a set.
func (d difference) rolls() bool {
	return d.ofSet && (d.change == cloud.Replace && !d.inList || d.remakes())
}

// resizes reports whether the difference is to a server's flavor or root volume. Only the engine knows whether the cloud can make that in place.
func (d difference) resizes() bool {
	return d.change == cloud.Restart || d.change == cloud.InPlace && passes(d.at.ParentPath(), "root_volume")
}

// reaches reports whether the difference is about a server, which it is not if it is for another of its set.
func (d difference) reaches(server cloud.Key) bool {
	_, index, _ := server.SetMember()
	return d.instance == "" || d.instance == strconv.Itoa(index)
}

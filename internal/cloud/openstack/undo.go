package openstack

import (
	"maps"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// fieldDroppedTags is in a spec only while the resource has such a tag. No resource has the field.
const fieldDroppedTags = "tags to remove"

// Undo returns the fields that take back what an earlier spec of the live resource set, and the present one would leave as it is.
func (*Driver) Undo(v cloud.View, earlier, present cloud.Spec) []cloud.Field {
	return undo(v, earlier, present)
}

func undo(v cloud.View, earlier, present cloud.Spec) []cloud.Field {
	var fields []cloud.Field
	live := v.Live()
	set, _ := nativeOf[[]string](earlier.Fields, fieldTags)
	kept, _ := nativeOf[[]string](present.Fields, fieldTags)
	if tags := slices.DeleteFunc(slices.Clone(set), func(tag string) bool { return slices.Contains(kept, tag) || !slices.Contains(live.Tags, tag) }); len(tags) > 0 {
		fields = append(fields, cloud.Field{Name: fieldDroppedTags, Value: cloud.Set(tags...), Change: cloud.InPlace, Native: tags})
	}
	dropped := func(name string) bool { return earlier.Field(name).Name != "" && present.Field(name).Name == "" }
	if dropped("dnsName") {
		fields = append(fields, setting("dnsName", cloud.InPlace, "dns_name", ""))
	}
	if groups := earlier.Field(fieldGroups); dropped(fieldGroups) && !groups.Default && live.Text(fieldGroups) != "" {
		fields = append(fields, written(groupsField(defaultGroup(v)))...)
	}
	fields = append(fields, undoProfile(live, writtenProfile(earlier), writtenProfile(present))...)
	if !dropped(fieldPortSecurity) {
		return fields
	}
	if live.Type != cloud.TypePort {
		return append(fields, setting(fieldPortSecurity, cloud.InPlace, "port_security_enabled", true))
	}
	// A new port would have its network's setting, and with it the default group.
	secured := valueOr(recordOf[networkRecord](v.Resolve(cloud.TypeNetwork, v1alpha1.Reference{ID: live.Network})).PortSecurity, true)
	fields = append(fields, setting(fieldPortSecurity, cloud.InPlace, "port_security_enabled", secured))
	usual := cloud.Spec{Fields: securityFields(v, v1alpha1.PortOptions{OpenStack: &v1alpha1.OpenStackPort{PortSecurity: &secured}})}
	if groups := usual.Field(fieldGroups); groups.Name != "" && present.Field(fieldGroups).Name == "" {
		fields = append(fields, groups)
	}
	return fields
}

// undoProfile removes the keys that were dropped and still have the value that Berth gave them.
func undoProfile(live *cloud.Resource, earlier, present map[string]any) []cloud.Field {
	profile := maps.Clone(recordOf[portRecord](live).Profile)
	var dropped []string
	for key, value := range earlier {
		if present[key] == nil && profileHash(key, value) == profileHash(key, profile[key]) {
			dropped = append(dropped, key)
			delete(profile, key)
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	maps.Copy(profile, present)
	return []cloud.Field{shownAs(cloud.Set(dropped...), "bindingProfile keys to remove", cloud.InPlace, "binding:profile", profile)}
}

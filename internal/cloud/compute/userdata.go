package compute

import (
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
)

// FieldUserData is a hash of a server's user data.
const FieldUserData = "userData"

// UserDataField compares a hash of that length with the server's record. None is the value of no user data.
func UserDataField(v cloud.View, server *cloud.Server, data cloud.Value, length int, none string) cloud.Field {
	text := data.String()
	hash := func(key cloud.Key) string { return cloud.Hash(length, v.Manifest().Stack.Name, string(key), text) }
	field := cloud.Field{Name: FieldUserData, Value: cloud.ValueOf(none), Change: cloud.NextCreation, Default: text == "", Sensitive: true}
	if text != "" {
		field.Value = cloud.ValueOf(hash(server.Key)).UnknownIf(!data.Known())
	}
	switch recorded := v.Live().Text(FieldUserData); {
	case server.RenamedFrom != "" && recorded == hash(cloud.KindServer.Key(server.RenamedFrom)):
		// The hash is salted with the name, so a rename has to record it anew.
		field.Change, field.Quiet = cloud.InPlace, true
	case server.Set != nil && cloud.OrZero(server.Set.Spec.Update).RollOnUserData && (recorded != "" || server.Adopt == nil):
		field.Change = cloud.Replace
	}
	return field
}

// UserData returns the text with its variables filled in. It is known once they all are.
func UserData(v cloud.View, data *v1alpha1.UserData) cloud.Value {
	if data == nil {
		return cloud.Value{}
	}
	text, known := data.Value, true
	if ref := data.SecretRef; ref != nil {
		value, found := v.Manifest().Secrets[ref.Name][ref.Key]
		if !found {
			v.Refuse("userData: there is no Secret %s with the key %s", ref.Name, ref.Key)
		}
		text = string(value)
	}
	var replacements []string
	for _, name := range slices.Sorted(maps.Keys(data.Vars)) {
		value := data.Vars[name].Value
		if source := data.Vars[name].AddressOf; source != nil {
			address := addressing.Of(v, *source, "").Value
			value, known = address.String(), known && address.Known()
		}
		replacements = append(replacements, "${berth."+name+"}", value)
	}
	return cloud.ValueOf(strings.NewReplacer(replacements...).Replace(text)).UnknownIf(!known)
}

package aws

import (
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// fieldTagKeys records a hash of the key of each tag that the manifest gave, so that one that it drops can be told from others'.
// On an adopted resource it also has a hash for each setting that the manifest gave in place of a default.
const fieldTagKeys = "tagKeys"

const keyHashLength = 5

func keyHash(key string) string { return cloud.Hash(keyHashLength, key) }

// withTagRecord adds what removes the tags that the manifest has dropped, and keeps the record. A resource that
// has none gets one only when it is new or adopted, or one of its tags changes, so that having none is no difference.
func withTagRecord(live *cloud.Resource, key cloud.Key, adopted bool, spec cloud.Spec) cloud.Spec {
	var hashes []string
	set, changes := map[string]bool{}, live == nil
	had := live.Text(fieldTagKeys)
	for i, field := range spec.Fields {
		if field.HasDefault && field.Change == cloud.InPlace && (adopted || had != "") {
			hash, differs := cloud.Hash(keyHashLength, "setting", field.Name), !field.Value.Equal(cloud.OrZero(live).Fields[field.Name])
			// A dropped one stays in the record until it has been reset.
			if known := strings.Contains(had, hash); known && (differs || !field.Default) || adopted && !field.Default {
				hashes, changes, spec.Fields[i].Default = append(hashes, hash), changes || differs, false
			}
		}
		t, isTag := field.Native.(tag)
		set[t.key] = true
		if isTag && field.Name == tagFieldName(t.key) && !field.Default {
			hashes, changes = append(hashes, keyHash(t.key)), changes || !live.Fields[field.Name].Equal(field.Value)
		}
	}
	slices.Sort(hashes)
	if live != nil && cloud.OrZero(live.Mark).Key != key {
		// It is borrowed, or not adopted yet.
		if len(hashes) > 0 {
			records := tags{recordedPrefix + fieldTagKeys: strings.Join(hashes, " ")}
			maps.Copy(records, spec.Records)
			spec.Records = records
		}
		return spec
	}
	if had == "" && (!changes || len(hashes) == 0) {
		return spec
	}
	record := recorded(inPlace(fieldTagKeys, strings.Join(hashes, " "), nil))
	record.Quiet = true
	spec.Fields = append(slices.Clip(spec.Fields), record)
	if had == "" || had == record.Value.String() {
		return spec
	}
	for _, dropped := range slices.Sorted(maps.Keys(tagsOf(live))) {
		if !set[dropped] && !isReserved(dropped) && slices.Contains(strings.Fields(had), keyHash(dropped)) {
			spec.Fields = append(spec.Fields, inPlace(tagFieldName(dropped), "", tag{key: dropped}))
		}
	}
	return spec
}

package openstack

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

const (
	// writtenPrefix starts the tags that hold a hash of each tag and optional setting that Berth wrote,
	// so that one that the manifest drops can be told from others'. They are part of the stored format.
	writtenPrefix = "berth.set."
	// writtenKey is the metadata that holds the record instead on a volume, and on a server, whose own tags may take all of Nova's room.
	writtenKey = "berth.set"

	fieldWritten = "record of what was set"

	// Until Xena, Neutron took tags no longer than Nova's. So a record has long ones only if short ones would take too many of the 50.
	hashesPerShortTag = (longestServerTag - len(writtenPrefix)) / keyHashLength
	hashesPerLongTag  = (longestText - len(writtenPrefix)) / keyHashLength
	mostShortTags     = 4
)

// cloudDefaults holds what hands each of these settings back to the cloud.
var cloudDefaults = map[string]attributes{
	"mtu":             {"mtu": 0},
	fieldHostRoutes:   {"host_routes": []extraRoute{}},
	"idleTimeout":     {"timeout_client_data": nil, "timeout_member_data": nil},
	"connectTimeout":  {"timeout_member_connect": nil},
	"connectionLimit": {"connection_limit": noConnectionLimit},
}

// optionalSettings are those that a spec leaves out unless the manifest writes them.
var optionalSettings = []string{"mtu", fieldHostRoutes, "idleTimeout", "connectTimeout", "connectionLimit", fieldPortSecurity, "dnsName", fieldOthersGroups}

func tagHash(tag string) string      { return cloud.Hash(keyHashLength, "tag", tag) }
func settingHash(name string) string { return cloud.Hash(keyHashLength, "setting", name) }

// profileHash covers the value too, since a key that Nova has overwritten is no longer Berth's.
func profileHash(key string, value any) string {
	return cloud.Hash(keyHashLength, "profile", profileText(map[string]any{key: value}))
}

func writtenTags(tags []string) []string { return withPrefix(tags, writtenPrefix) }

func hashesPerTag(hashes int) int {
	if hashes > mostShortTags*hashesPerShortTag {
		return hashesPerLongTag
	}
	return hashesPerShortTag
}

// recordSize is how many tags the record of that many takes.
func recordSize(tags int) int { return (tags + hashesPerTag(tags) - 1) / hashesPerTag(tags) }

// recordFor returns the texts that record the settings, and the tags and profile of a spec. In metadata it is one.
func recordFor(s service, spec cloud.Spec, settings []string) (record []string) {
	tags, _ := nativeOf[[]string](spec.Fields, fieldTags)
	hashes := append(cloud.Each(tags, tagHash), cloud.Each(settings, settingHash)...)
	for key, value := range writtenProfile(spec) {
		hashes = append(hashes, profileHash(key, value))
	}
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	if (s == nova || s == cinder) && len(hashes) > 0 {
		return []string{strings.Join(hashes, "")}
	}
	for chunk := range slices.Chunk(hashes, hashesPerTag(len(hashes))) {
		record = append(record, writtenPrefix+strings.Join(chunk, ""))
	}
	return record
}

// recordedHashes returns nil for a resource that is new or has no record.
func recordedHashes(live *cloud.Resource) map[string]bool {
	if live == nil || live.Mark == nil || live.Text(fieldWritten) == "" {
		return nil
	}
	recorded := map[string]bool{}
	for _, text := range live.Fields[fieldWritten].Members() {
		for hash := range slices.Chunk([]byte(strings.TrimPrefix(text.String(), writtenPrefix)), keyHashLength) {
			recorded[string(hash)] = true
		}
	}
	return recorded
}

// recordedSpec returns as much of the spec that a resource was last given as its record tells.
func recordedSpec(live *cloud.Resource, recorded map[string]bool) cloud.Spec {
	tags := slices.DeleteFunc(userTags(live.Tags), func(tag string) bool { return !recorded[tagHash(tag)] })
	profile := maps.Clone[map[string]any](recordOf[portRecord](live).Profile)
	maps.DeleteFunc(profile, func(key string, value any) bool { return !recorded[profileHash(key, value)] })
	spec := cloud.Spec{Fields: []cloud.Field{{Name: fieldTags, Native: tags}, {Name: fieldWrittenProfile, Native: profile}}}
	for _, name := range optionalSettings {
		if recorded[settingHash(name)] {
			spec.Fields = append(spec.Fields, cloud.Field{Name: name})
		}
	}
	return spec
}

// withRecord adds what takes back all that the manifest has dropped, and keeps the record. A resource that has none gets
// one only when it is new or adopted, or something that belongs in it changes, so that having none is no difference.
// A subnet's host routes are recorded at once, since removing the last would leave nothing else to go by.
func withRecord(v cloud.View, s service, spec cloud.Spec) cloud.Spec {
	live, recorded := v.Live(), recordedHashes(v.Live())
	var settings []string
	for i, f := range spec.Fields {
		switch known := f.HasDefault && recorded != nil && recorded[settingHash(f.Name)]; {
		case known && f.Default:
			spec.Fields[i].Default = false
		case known, v.Adopts() && f.HasDefault && !f.Default, slices.Contains(optionalSettings, f.Name):
			settings = append(settings, f.Name)
		}
	}
	record := recordFor(s, spec, settings)
	field := cloud.Field{Name: fieldWritten, Value: cloud.Set(record...), Change: cloud.InPlace, Quiet: true, Native: record}
	changes := func(f cloud.Field) bool {
		return (f.Name == fieldTags || f.Name == fieldProfile || f.Name == fieldGroups || slices.Contains(settings, f.Name)) && !f.Value.Equal(live.Fields[f.Name])
	}
	switch {
	case recorded != nil:
		earlier := recordedSpec(live, recorded)
		spec.Fields = slices.Concat(spec.Fields, undo(v, earlier, spec))
		for _, dropped := range earlier.Fields {
			if reset := cloudDefaults[dropped.Name]; reset != nil && spec.Field(dropped.Name).Name == "" {
				spec.Fields = append(spec.Fields, cloud.Field{Name: dropped.Name, Value: cloud.ValueOf("the cloud's default"), Change: cloud.InPlace, Native: reset})
			}
		}
	case len(record) == 0:
		return spec
	case live == nil:
	case live.Mark == nil:
		if excess := len(live.Tags) + len(record) + 1 - mostNeutronTags; s == neutron && excess > 0 {
			v.Refuse("%s has too many tags to take the mark and the record of which are Berth's; remove %d", live.Ref(), excess)
		}
		records := map[string]string{writtenKey: strings.Join(record, " ")}
		maps.Copy(records, spec.Records)
		spec.Records = records
	case live.MarkIncomplete:
		// Once its mark is whole, nothing would tell that it is new.
		field.First = true
	case !slices.ContainsFunc(spec.Fields, changes) && spec.Field(fieldHostRoutes).Name == "":
		return spec
	}
	// The mark takes a tag, and while the record changes, the old one stands beside the new.
	tags, _ := nativeOf[[]string](spec.Fields, fieldTags)
	if room := mostNeutronTags - 1 - 2*len(record); s == neutron && len(tags) > room {
		v.Refuse("it has %d tags, and Neutron has room for %d beside the mark and the record of which are Berth's; remove some", len(tags), room)
	}
	spec.Fields = slices.Concat(spec.Fields, []cloud.Field{field})
	return spec
}

// adoptionTags returns the record that goes with an adoption's mark.
func adoptionTags(mark *cloud.Mark) []string {
	return strings.Fields(cloud.OrZero(mark).Records[writtenKey])
}

// creationTags is for a service that takes tags in the create request.
func creationTags(spec cloud.Spec) []string {
	tags, _ := nativeOf[[]string](spec.Fields, fieldTags)
	record, _ := nativeOf[[]string](spec.Fields, fieldWritten)
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(tags, record))))
}

// recordAround writes the new record before a Neutron update and removes the old one after it, so that nothing
// is ever set without one. Dropped tags go before all that and new ones come after it, which leaves room for both records.
func (d *Driver) recordAround(ctx context.Context, live *cloud.Resource, record []string, changed []cloud.Field, update func([]cloud.Field) error) error {
	c := d.kinds[live.Type].collection
	added, _ := nativeOf[[]string](changed, fieldTags)
	dropped, _ := nativeOf[[]string](changed, fieldDroppedTags)
	tags, err := d.swapTags(ctx, c, live.ID, live.Tags, dropped, nil)
	if err == nil {
		tags, err = d.swapTags(ctx, c, live.ID, tags, nil, record)
	}
	if err == nil {
		err = update(slices.DeleteFunc(slices.Clone(changed), func(f cloud.Field) bool { return f.Name == fieldTags || f.Name == fieldDroppedTags }))
	}
	if err == nil {
		tags, err = d.swapTags(ctx, c, live.ID, tags, writtenTags(tags), record)
	}
	if err == nil {
		_, err = d.swapTags(ctx, c, live.ID, tags, nil, added)
	}
	return err
}

// setServerTags removes the dropped tags while the old record still names them, and adds none before the new one does.
func (d *Driver) setServerTags(ctx context.Context, live *cloud.Resource, changed []cloud.Field) error {
	added, _ := nativeOf[[]string](changed, fieldTags)
	dropped, _ := nativeOf[[]string](changed, fieldDroppedTags)
	tags, err := d.swapTags(ctx, servers, live.ID, live.Tags, dropped, nil)
	if record, ok := nativeOf[[]string](changed, fieldWritten); ok && err == nil {
		if len(record) == 0 {
			err = d.removeMetadata(ctx, live.ID, writtenKey)
		} else {
			err = d.addMetadata(ctx, live, map[string]string{writtenKey: record[0]})
		}
	}
	if err == nil {
		_, err = d.swapTags(ctx, servers, live.ID, tags, nil, added)
	}
	return err
}

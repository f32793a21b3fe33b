package openstack

import (
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// writtenPrefix starts the tags that hold a hash of each tag and optional setting that Berth wrote,
// so that one that the manifest drops can be told from others'. They are part of the stored format.
const writtenPrefix = "berth.set."

const (
	fieldWritten = "record of what was set"

	hashesPerTag = (longestServerTag - len(writtenPrefix)) / keyHashLength
	// mostRecordedTags leaves room for the record within Neutron's and Nova's 50.
	mostRecordedTags = 40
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
var optionalSettings = []string{"mtu", fieldHostRoutes, "idleTimeout", "connectTimeout", "connectionLimit", fieldPortSecurity, "dnsName"}

func tagHash(tag string) string      { return cloud.Hash(keyHashLength, "tag", tag) }
func settingHash(name string) string { return cloud.Hash(keyHashLength, "setting", name) }

func writtenTags(tags []string) []string { return withPrefix(tags, writtenPrefix) }

// recordSize is how many tags the record of that many takes.
func recordSize(tags int) int { return (tags + hashesPerTag - 1) / hashesPerTag }

// recordFor returns the tags that record what a spec sets.
func recordFor(spec cloud.Spec) (record []string) {
	tags, _ := nativeOf[[]string](spec.Fields, fieldTags)
	if len(tags) > mostRecordedTags {
		return nil
	}
	hashes := cloud.Each(tags, tagHash)
	for _, name := range optionalSettings {
		if spec.Field(name).Name != "" {
			hashes = append(hashes, settingHash(name))
		}
	}
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(hashes))), hashesPerTag) {
		record = append(record, writtenPrefix+strings.Join(chunk, ""))
	}
	return record
}

// recordedSpec returns as much of the spec that a resource was last given as its record tells.
func recordedSpec(live *cloud.Resource) cloud.Spec {
	recorded := map[string]bool{}
	for _, tag := range writtenTags(live.Tags) {
		for hash := range slices.Chunk([]byte(strings.TrimPrefix(tag, writtenPrefix)), keyHashLength) {
			recorded[string(hash)] = true
		}
	}
	tags := slices.DeleteFunc(userTags(live.Tags), func(tag string) bool { return !recorded[tagHash(tag)] })
	spec := cloud.Spec{Fields: []cloud.Field{{Name: fieldTags, Native: tags}}}
	for _, name := range optionalSettings {
		if recorded[settingHash(name)] {
			spec.Fields = append(spec.Fields, cloud.Field{Name: name})
		}
	}
	return spec
}

// withRecord adds what takes back all that the manifest has dropped, and keeps the record. A resource that has
// none gets one only when it is new or something that belongs in it changes, so that having none is no difference.
// An adopted subnet's host routes are recorded at once, since removing the last would leave nothing else to go by.
func withRecord(v cloud.View, spec cloud.Spec) cloud.Spec {
	live, record := v.Live(), recordFor(spec)
	field := cloud.Field{Name: fieldWritten, Value: cloud.Set(record...), Change: cloud.InPlace, Quiet: true, Native: record}
	changes := func(f cloud.Field) bool {
		return (f.Name == fieldTags || slices.Contains(optionalSettings, f.Name)) && f.Value != live.Fields[f.Name]
	}
	switch {
	case live != nil && live.Mark == nil:
		return spec
	case live != nil && live.Fields[fieldWritten] != "":
		earlier := recordedSpec(live)
		spec.Fields = slices.Concat(spec.Fields, undo(v, earlier, spec))
		for _, dropped := range earlier.Fields {
			if reset := cloudDefaults[dropped.Name]; reset != nil && spec.Field(dropped.Name).Name == "" {
				spec.Fields = append(spec.Fields, cloud.Field{Name: dropped.Name, Value: "the cloud's default", Change: cloud.InPlace, Native: reset})
			}
		}
	case len(record) == 0:
		return spec
	case live != nil && live.MarkIncomplete && len(live.Tags) == 0:
		// Once its mark is whole, nothing would tell that it is new.
		field.First = true
	case live != nil && !slices.ContainsFunc(spec.Fields, changes) && spec.Field(fieldHostRoutes).Name == "":
		return spec
	}
	spec.Fields = slices.Concat(spec.Fields, []cloud.Field{field})
	return spec
}

// creationTags is for a service that takes tags in the create request.
func creationTags(spec cloud.Spec) []string {
	tags, _ := nativeOf[[]string](spec.Fields, fieldTags)
	record, _ := nativeOf[[]string](spec.Fields, fieldWritten)
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(tags, record))))
}

// recordAround writes the new record before an update and removes the old one after it, so that nothing is ever set without one.
func (d *Driver) recordAround(ctx context.Context, live *cloud.Resource, record []string, update func() error) error {
	c := d.kinds[live.Type].collection
	if c.service == neutron && !d.hasTags() {
		return update()
	}
	tags, err := d.swapTags(ctx, c, live.ID, live.Tags, nil, record)
	if err == nil {
		err = update()
	}
	if err == nil {
		_, err = d.swapTags(ctx, c, live.ID, tags, writtenTags(tags), record)
	}
	return err
}

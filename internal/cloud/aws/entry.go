package aws

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// fieldInstalled is false while an entry's tag has been written and the entry itself has not.
const fieldInstalled = "installed"

func installedField(v cloud.View) cloud.Field {
	installed := inPlace(fieldInstalled, true, true)
	installed.Default, installed.Preset = v.Live() == nil, true
	return installed
}

// entry is a route or a subnet association. Neither can carry a tag, so one on
// its table owns it: written before the entry is made, and removed after it has gone.
type entry struct {
	// prefix starts the key of the tag.
	prefix string
	table  string
	// subject is a destination or a subnet. A table has each only once.
	subject string
	// target is a route's next hop.
	target string
	// handle is an association's own ID.
	handle    string
	installed bool
	mark      *cloud.Mark
	// formerSlot is the key of the tag that it had under an earlier name, while that is still there.
	formerSlot string
}

func entryID(table, subject string) string { return table + "/" + subject }

func (e entry) text() string { return strings.TrimSpace(e.subject + " " + e.target) }

// resource completes what a route and an association have in common.
func (e entry) resource(base cloud.Resource) *cloud.Resource {
	base.ID, base.Name, base.Mark = entryID(e.table, e.subject), e.subject, e.mark
	base.MarkIncomplete = e.formerSlot != ""
	cloud.SetField(&base, fieldRouter, e.table)
	cloud.SetField(&base, fieldInstalled, e.installed)
	return resource(base, e, nil)
}

// withOwners gives a table's entries their marks, and adds those of which there is only the tag.
func withOwners(installed []entry, table, prefix string, t tags) []entry {
	entries := slices.Clone(installed)
	for _, key := range slices.Sorted(maps.Keys(t)) {
		mark, text := cloud.ParseMark(t[key])
		if mark == nil || !inSlot(key, prefix, *mark) {
			continue
		}
		owned := entry{prefix: prefix, table: table, mark: mark}
		for other, value := range t {
			if value == t[key] && other != key && strings.HasPrefix(other, prefix+mark.Stack+".") {
				owned.formerSlot = other
			}
		}
		owned.subject, owned.target, _ = strings.Cut(text, " ")
		switch i := slices.IndexFunc(entries, func(e entry) bool { return e.subject == owned.subject }); {
		case i < 0:
			entries = append(entries, owned)
		case entries[i].mark == nil && entries[i].target == owned.target:
			entries[i].mark, entries[i].formerSlot = mark, owned.formerSlot
		default:
			// Another's entry has its place. The tag still has to be found, under an ID of its own.
			owned.subject += displaced + mark.Stack + "." + mark.Digest
			entries = append(entries, owned)
		}
	}
	return entries
}

// displaced follows the subject of an entry whose place another has taken.
const displaced = "/displaced/"

// markEntry writes or, for nil, removes the tag that owns an entry.
func (d *Driver) markEntry(ctx context.Context, e entry, mark *cloud.Mark) (entry, error) {
	var obsolete []string
	if e.formerSlot != "" {
		obsolete = append(obsolete, e.formerSlot)
	}
	if e.mark != nil && (mark == nil || mark.Digest != e.mark.Digest) {
		obsolete = append(obsolete, slotKey(e.prefix, *e.mark))
	}
	e.mark, e.formerSlot = nil, ""
	if mark != nil {
		stored := e
		stored.subject, _, _ = strings.Cut(e.subject, displaced)
		set := tags{}
		// A mark in another's slot owns nothing, so this one request renames the entry.
		for _, key := range append([]string{slotKey(e.prefix, *mark)}, obsolete...) {
			set[key] = mark.Describe(stored.text())
		}
		if err := d.addTags(ctx, e.table, set); err != nil {
			return e, err
		}
		e.mark = new(*mark)
	}
	return e, d.removeTags(ctx, e.table, obsolete...)
}

// entryKind completes the kind of an entry with all that its tag is for. Remove takes out the entry itself.
func entryKind(k kind, read func(entry) *cloud.Resource, remove func(*Driver, context.Context, entry) error) kind {
	k.ListedWith, k.Incidental, k.list = cloud.TypeRouter, true, (*Driver).listRouteTables
	k.create = func(d *Driver, ctx context.Context, c creation) (*cloud.Resource, error) {
		e, err := d.markEntry(ctx, c.Spec.Native.(entry), &c.Mark)
		return read(e), err
	}
	k.setMark = func(d *Driver, ctx context.Context, live *cloud.Resource, mark *cloud.Mark) (*cloud.Resource, error) {
		e, err := d.markEntry(ctx, rawOf[entry](live), mark)
		return read(e), err
	}
	k.delete = func(d *Driver, ctx context.Context, live *cloud.Resource) error {
		e := rawOf[entry](live)
		if e.installed {
			if err := unlessMissing(remove(d, ctx, e)); err != nil {
				return err
			}
		}
		_, err := d.markEntry(ctx, e, nil)
		return err
	}
	return k
}

package openstack

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/internal/cloud"
)

var tagExtension = extension("standard-attr-tag")

func (d *Driver) hasTags() bool { return d.lacks(tagExtension) == "" }

func hasKey(mark *cloud.Mark) bool { return mark != nil && mark.Key != "" }

func ownerTag(mark cloud.Mark) string { return cloud.Tag{Role: cloud.OwnerTag, Mark: mark}.String() }

// tagsWhere returns, in order, the short forms of one role that pass the test, if there is one.
func tagsWhere(tags []string, role cloud.TagRole, test func(cloud.Tag) bool) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(tags)), func(text string) bool {
		tag, ok := cloud.ParseTag(text)
		return !ok || tag.Role != role || test != nil && !test(tag)
	})
}

func userTags(tags []string) []string {
	return cloud.Where(tags, func(tag string) bool { return !cloud.IsReserved(tag) })
}

// readMarks fills in a resource's tags, mark and claims. The long form wins over a tag, unless that is of a newer version.
func readMarks(r *cloud.Resource, long *cloud.Mark, tags []string, tagExpected bool) {
	tags = append([]string(nil), tags...)
	slices.Sort(tags)
	r.Tags, r.Mark, r.Claims, r.Moves = tags, long, nil, movesIn(tags)
	cloud.SetField(r, fieldTags, cloud.Set(userTags(tags)...))
	cloud.SetField(r, fieldWritten, cloud.Set(writtenTags(tags)...))
	var owners []string
	for _, text := range tags {
		if stack, ok := strings.CutPrefix(text, madeForPrefix); ok && r.Type == cloud.TypePort {
			r.MadeFor = stack
		}
		switch tag, _ := cloud.ParseTag(text); tag.Role {
		case cloud.ClaimTag:
			r.Claims = append(r.Claims, tag.Mark)
		case cloud.OwnerTag:
			if owners = append(owners, text); r.Mark == nil || tag.Mark.Version != cloud.MarkVersion {
				r.Mark = new(tag.Mark)
			}
		}
	}
	r.MarkIncomplete = r.Mark != nil && (r.Mark.Key == "" || tagExpected && !slices.Equal(owners, []string{ownerTag(*r.Mark)}))
}

// retagged returns a Neutron resource as it is with other tags, which spares reading it.
func (d *Driver) retagged(r *cloud.Resource, tags []string) *cloud.Resource {
	next := *r
	next.Fields, next.Pristine = maps.Clone(r.Fields), false
	if !hasKey(r.Mark) {
		next.Mark = nil
	}
	readMarks(&next, next.Mark, tags, d.hasTags())
	return &next
}

// markNeutron writes the description before the tag and removes it after, so that an interruption leaves the key.
func (d *Driver) markNeutron(ctx context.Context, live *cloud.Resource, mark *cloud.Mark) (*cloud.Resource, error) {
	c, text := d.kinds[live.Type].collection, live.Text(fieldDescription)
	if hasKey(mark) && (!hasKey(live.Mark) || live.Mark.String() != mark.String()) {
		description, err := markedDescription(live, mark)
		if err != nil {
			return nil, err
		}
		if live, err = d.put(ctx, c, live.ID, attributes{"description": description}); err != nil {
			return nil, err
		}
	}
	var wanted []string
	if mark != nil && d.hasTags() {
		// The owner tag comes last, since an incomplete mark is what tells a later run that the record may be missing.
		wanted = append(adoptionTags(mark), ownerTag(*mark))
	}
	old := tagsWhere(live.Tags, cloud.OwnerTag, nil)
	if mark == nil {
		old = slices.Concat(writtenTags(live.Tags), moveTags(live.Tags), old)
	}
	tags, err := d.swapTags(ctx, c, live.ID, live.Tags, old, wanted)
	switch {
	case err != nil:
		return nil, err
	case mark == nil && hasKey(live.Mark):
		return d.put(ctx, c, live.ID, attributes{"description": text})
	}
	return d.retagged(live, tags), nil
}

// markedDescription returns the user's text with the mark's long form, if it has one, before it.
func markedDescription(live *cloud.Resource, mark *cloud.Mark) (string, error) {
	text := live.Text(fieldDescription)
	if hasKey(mark) {
		text = mark.Describe(text)
	}
	if excess := utf8.RuneCountInString(text) - longestText; excess > 0 {
		return "", cloud.Errorf(cloud.Blocked, "the description of %s leaves no room for the mark; shorten it by %d characters", live.Ref(), excess)
	}
	return text, nil
}

// SetClaim implements cloud.Driver.
func (d *Driver) SetClaim(ctx context.Context, live *cloud.Resource, claim cloud.Mark, held bool) (*cloud.Resource, error) {
	c := d.kinds[live.Type].collection
	old := tagsWhere(live.Tags, cloud.ClaimTag, func(t cloud.Tag) bool { return t.Mark.Stack == claim.Stack && t.Mark.Digest == claim.Digest })
	var wanted []string
	if held {
		wanted = []string{cloud.Tag{Role: cloud.ClaimTag, Mark: claim.AsClaim()}.String()}
	} else {
		old = append(moveTags(live.Tags), old...)
	}
	tags, err := d.swapTags(ctx, c, live.ID, live.Tags, old, wanted)
	if err != nil {
		return nil, err
	}
	return d.retagged(live, tags), nil
}

// swapTags adds the wanted tags, then drops the old ones that are not wanted, and returns what
// that leaves. It writes one at a time, since writing the list would undo others' changes.
func (d *Driver) swapTags(ctx context.Context, c collection, id string, have, old, wanted []string) ([]string, error) {
	write := func(method, tag string) error {
		r := c.at(method, id, "tags", tag)
		r.repeatable = true
		return d.send(ctx, r)
	}
	have = slices.Clone(have)
	for _, tag := range wanted {
		if !slices.Contains(have, tag) {
			if err := write(http.MethodPut, tag); err != nil {
				return nil, err
			}
			have = append(have, tag)
		}
	}
	for _, tag := range old {
		if !slices.Contains(wanted, tag) {
			if err := write(http.MethodDelete, tag); err != nil && statusOf(err) != http.StatusNotFound {
				return nil, err
			}
			have = slices.DeleteFunc(have, func(other string) bool { return other == tag })
		}
	}
	return have, nil
}

// addUserTags reports whether tags were among the changes.
func (d *Driver) addUserTags(ctx context.Context, c collection, live *cloud.Resource, changed []cloud.Field) (bool, error) {
	tags, ok := nativeOf[[]string](changed, fieldTags)
	dropped, drops := nativeOf[[]string](changed, fieldDroppedTags)
	_, err := d.swapTags(ctx, c, live.ID, live.Tags, dropped, tags)
	return ok || drops, err
}

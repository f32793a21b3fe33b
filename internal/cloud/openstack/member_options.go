package openstack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const defaultWeight int32 = 1

// These tags of a pool are part of the stored format.
const (
	// adoptedPrefix starts a tag that stands in for a member's record, since an adoption does not write to members.
	adoptedPrefix = "berth.adopted."
	// asFoundTag says that the pool was adopted without records, so only the options that Berth changes are its own.
	asFoundTag = adoptedPrefix + "as-found"
)

// ownRecordTag, on a member, says that its pool's tags no longer speak for it. It is part of the stored format.
var ownRecordTag = optionTag("own record")

func optionTag(name string) string { return writtenPrefix + settingHash(name) }

// memberOptions are the settings that operators also change by hand, as to drain a member.
type memberOptions struct {
	Weight  *int32 `json:"weight,omitempty"`
	Backup  *bool  `json:"backup,omitempty"`
	Enabled *bool  `json:"admin_state_up,omitempty"`
}

// unusual returns, in a manifest's terms, the settings that differ from the default.
func (o memberOptions) unusual() (weight *int32, backup, disabled *bool) {
	return unless(valueOr(o.Weight, defaultWeight), defaultWeight), unless(cloud.OrZero(o.Backup), false), unless(!valueOr(o.Enabled, true), false)
}

func (o memberOptions) takesTraffic() bool {
	return valueOr(o.Enabled, true) && valueOr(o.Weight, defaultWeight) > 0
}

func (o memberOptions) unusualText() (text string) {
	weight, backup, disabled := o.unusual()
	if weight != nil {
		text = fmt.Sprintf(" weight %d", *weight)
	}
	if backup != nil {
		text += " backup"
	}
	if disabled != nil {
		text += " disabled"
	}
	return text
}

// withOptions gives a member the manifest's settings, and keeps all else that the live one has, if there is one.
func (m member) withOptions(spec v1alpha1.Member, live *member) member {
	if live != nil {
		port, isServer := m.MonitorPort, m.isServer
		m = *live
		m.MonitorPort, m.isServer = port, isServer
	}
	var enabled *bool
	if spec.Disabled != nil {
		enabled = new(!*spec.Disabled)
	}
	m.Tags = append([]string{}, m.Tags...)
	m.Weight = settleOption(&m.Tags, "weight", spec.Weight, m.Weight, defaultWeight)
	m.Backup = settleOption(&m.Tags, "backup", spec.Backup, m.Backup, false)
	m.Enabled = settleOption(&m.Tags, "disabled", enabled, m.Enabled, true)
	return m
}

// settleOption returns the value that a setting is to have. A tag in the same batch records that the manifest names it, so that
// one that the manifest drops is restored, and one that was set by hand stays. The tags are part of the stored format.
func settleOption[T comparable](tags *[]string, name string, written, live *T, usual T) *T {
	tag := optionTag(name)
	recorded := slices.Contains(*tags, tag)
	if written == nil && !recorded {
		return live
	}
	wanted := valueOr(written, usual)
	if wanted == usual {
		*tags = slices.DeleteFunc(*tags, func(t string) bool { return t == tag })
	} else if !recorded {
		*tags = append(*tags, tag)
	}
	return &wanted
}

// recordedMembers returns a pool's members, with what its adoption recorded among their tags. The next batch stores that on them.
func recordedMembers(pool *cloud.Resource) []member {
	return cloud.Each(recordOf[poolRecord](pool).members, func(m member) member {
		prefix := adoptedPrefix + m.id + "."
		if adopted := withPrefix(pool.Tags, prefix); len(adopted) > 0 && !slices.Contains(m.Tags, ownRecordTag) {
			tags := cloud.Each(adopted, func(tag string) string { return writtenPrefix + strings.TrimPrefix(tag, prefix) })
			m.Tags = slices.Concat(cloud.Without(m.Tags, tags), tags, []string{ownRecordTag})
		}
		return m
	})
}

// optionRecordFields asks for a batch when only a record differs, as when the manifest names a weight that was set by hand.
func optionRecordFields(pool *cloud.Resource, wanted []member) []cloud.Field {
	if pool == nil || pool.Mark == nil || slices.Contains(pool.Tags, asFoundTag) ||
		cloud.Set(optionRecords(recordedMembers(pool))...).Equal(cloud.Set(optionRecords(wanted)...)) {
		return nil
	}
	return []cloud.Field{{Name: "record of the members' options", Value: cloud.ValueOf("as the spec says"), Change: cloud.InPlace, Quiet: true, Native: wanted}}
}

// optionRecords returns the members' records in the form that their pool's tags have.
func optionRecords(members []member) (records []string) {
	for _, m := range members {
		for _, tag := range writtenTags(m.Tags) {
			records = append(records, adoptedPrefix+m.id+"."+strings.TrimPrefix(tag, writtenPrefix))
		}
	}
	return records
}

// adoptedOptions records, for a pool that is about to be adopted, the options that the manifest names.
func adoptedOptions(v cloud.View, f frontend) map[string]string {
	if v.Live() == nil || v.Live().Mark != nil {
		return nil
	}
	found := findMembers(v, v.Live())
	if found == nil {
		return nil
	}
	return map[string]string{fieldMembers: strings.Join(optionRecords(membersOf(v, f, found)), " ")}
}

// adoptedOptionTags go in the same write as a pool's mark, so that it never has the one without the other.
func adoptedOptionTags(live *cloud.Resource, mark *cloud.Mark) []string {
	if live.Type != typePool || live.Mark != nil {
		return nil
	}
	if record, ok := mark.Records[fieldMembers]; ok {
		return cloud.Without(strings.Fields(record), live.Tags)
	}
	return cloud.Without([]string{asFoundTag}, live.Tags)
}

// unrecordMembers takes Berth's tags off a pool's members. The balancer is then busy, so the pool's own mark has to wait.
func (d *Driver) unrecordMembers(ctx context.Context, live *cloud.Resource) error {
	pool, err := d.getPool(ctx, live.ID)
	if err != nil {
		return err
	}
	members := recordOf[poolRecord](pool).members
	if !slices.ContainsFunc(members, func(m member) bool { return len(writtenTags(m.Tags)) > 0 }) {
		return nil
	}
	for i := range members {
		members[i].Tags = append([]string{}, userTags(members[i].Tags)...)
	}
	return cmp.Or(d.setMembers(ctx, pool, members), cloud.Errorf(cloud.Retry, "the members of %s are being changed", pool.Ref()))
}

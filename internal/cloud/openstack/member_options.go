package openstack

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const defaultWeight int32 = 1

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

// settleOption returns the value that a setting is to have. A tag in the same batch records that Berth changed it, so that
// one that the manifest drops is restored, and one that was set by hand stays. The tags are part of the stored format.
func settleOption[T comparable](tags *[]string, name string, written, live *T, usual T) *T {
	tag, have := writtenPrefix+settingHash(name), valueOr(live, usual)
	recorded := slices.Contains(*tags, tag)
	if written == nil && !recorded {
		return live
	}
	wanted := valueOr(written, usual)
	if wanted == usual {
		*tags = slices.DeleteFunc(*tags, func(t string) bool { return t == tag })
	} else if wanted != have && !recorded {
		*tags = append(*tags, tag)
	}
	return &wanted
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

package openstack

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

const fieldBalancer = "loadBalancer"

func octaviaCollection(one string, rec func() record) collection {
	return collection{feature: feature{service: octavia}, path: "lbaas/" + one + "s", one: one, many: one + "s", record: rec}
}

// octaviaKind fills in what Octavia's kinds do alike. Octavia locks a balancer for each change
// to any part of it, and refuses others as immutable until that is done, which is a Retry.
func octaviaKind(k kind) kind {
	// Simultaneous requests can deadlock in its database.
	k.SlowDelete, k.OneAtATime = true, true
	if k.Type != cloud.TypeLoadBalancer {
		k.ListedWith, k.Incidental = cloud.TypeLoadBalancer, true
	}
	k.create, k.setMark = (*Driver).createOctavia, (*Driver).markOctavia
	if k.update == nil {
		k.update = (*Driver).updateOctavia
	}
	return k
}

// provisioned is what every Octavia resource has.
type provisioned struct {
	standard
	Provisioning string `json:"provisioning_status"`
	Enabled      bool   `json:"admin_state_up"`
}

type idRef struct{ ID string }

func firstID(refs []idRef) string {
	if len(refs) == 0 {
		return ""
	}
	return refs[0].ID
}

func (p *provisioned) describe(d *Driver, t cloud.Type) *cloud.Resource {
	r := p.identify(d, t)
	mark, text := cloud.ParseMark(p.Description)
	cloud.SetField(r, fieldDescription, text)
	readMarks(r, mark, p.Tags, true)
	switch r.Status = p.Provisioning; {
	case r.Status == "DELETED":
		r.State = cloud.Gone
	case r.Status == "PENDING_DELETE":
		r.State = cloud.Deleting
	case strings.HasPrefix(r.Status, "PENDING"):
		r.State = cloud.Pending
	case r.Status == statusError:
		r.State = cloud.Failed
	}
	return r
}

// markAttribute names where the long form goes. A monitor has no description.
func markAttribute(t cloud.Type) string {
	if t == typeMonitor {
		return "name"
	}
	return "description"
}

func (d *Driver) createOctavia(ctx context.Context, creation cloud.Creation) (*cloud.Resource, error) {
	a := creationAttributes(creation.Spec)
	tags := append(creationTags(creation.Spec), ownerTag(creation.Mark))
	if creation.Type == cloud.TypeLoadBalancer && d.hasTags() {
		tags = append(tags, madeForPrefix+creation.Mark.Stack)
	}
	a["tags"] = tags
	a[markAttribute(creation.Type)] = creation.Mark.Describe(creation.Spec.Text(fieldDescription))
	made, err := d.post(ctx, d.kinds[creation.Type].collection, a)
	if err == nil && made.Port != "" && d.hasTags() {
		// If this fails, the spec sees that the tag is missing.
		_ = d.tagVIP(ctx, made, creation.Mark.Stack)
	}
	return made, err
}

func (d *Driver) updateOctavia(ctx context.Context, live *cloud.Resource, changed []cloud.Field) (*cloud.Resource, error) {
	if stack, ok := nativeOf[string](changed, fieldVIPTag); ok {
		return nil, d.tagVIP(ctx, live, stack)
	}
	a := changedAttributes(live, changed)
	dropped, _ := nativeOf[[]string](changed, fieldDroppedTags)
	if _, rewritten := nativeOf[[]string](changed, fieldWritten); rewritten {
		dropped = slices.Concat(dropped, writtenTags(live.Tags))
	}
	if added := creationTags(cloud.Spec{Fields: changed}); len(added)+len(dropped) > 0 {
		a["tags"] = append([]string{}, slices.Compact(slices.Sorted(slices.Values(slices.Concat(cloud.Without(live.Tags, dropped), added))))...)
	}
	return d.putOctavia(ctx, live, a)
}

func (d *Driver) markOctavia(ctx context.Context, live *cloud.Resource, mark *cloud.Mark) (*cloud.Resource, error) {
	if mark == nil && live.Type == typePool {
		if err := d.unrecordMembers(ctx, live); err != nil {
			return nil, err
		}
	}
	description, err := markedDescription(live, mark)
	if err != nil {
		return nil, err
	}
	tags := append([]string{}, cloud.Without(live.Tags, slices.Concat(tagsWhere(live.Tags, cloud.OwnerTag, nil), withPrefix(live.Tags, madeForPrefix)))...)
	if mark != nil {
		if tags = slices.Concat(tags, cloud.Without(adoptionTags(mark), tags), adoptedOptionTags(live, mark), []string{ownerTag(*mark)}); live.Port != "" && d.hasTags() {
			tags = append(tags, madeForPrefix+mark.Stack)
		}
	} else if tags = append([]string{}, userTags(tags)...); live.Port != "" {
		if _, err := d.swapTags(ctx, ports, live.Port, nil, withPrefix(live.Tags, madeForPrefix), nil); err != nil {
			return nil, err
		}
	}
	return d.putOctavia(ctx, live, attributes{markAttribute(live.Type): description, "tags": tags})
}

// putOctavia leaves the engine to read the result, since a pool's reply lacks its members.
func (d *Driver) putOctavia(ctx context.Context, live *cloud.Resource, a attributes) (*cloud.Resource, error) {
	c := d.kinds[live.Type].collection
	// Without this, the ovn provider leaves the pool's listeners pending for ever.
	if live.Type == typePool {
		a["admin_state_up"] = recordOf[poolRecord](live).Enabled
	}
	return nil, d.send(ctx, c.at(http.MethodPut, live.ID).with(attributes{c.one: a}))
}

// balancerUse returns a part's use of its balancer. A failed balancer refuses to
// let go of any part, so the stack's own do not stand in its way, and go with it.
func balancerUse(part *cloud.Resource, index cloud.Index) []cloud.Use {
	id := part.Text(fieldBalancer)
	if b := index.ByID(id); b != nil && b.State == cloud.Failed && b.Mark != nil && part.Mark != nil && b.Mark.Stack == part.Mark.Stack {
		return nil
	}
	return hardUses(id)
}

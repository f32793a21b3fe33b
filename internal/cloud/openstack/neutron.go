package openstack

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/berth/berth/internal/cloud"
)

// standard is what every Neutron resource has.
type standard struct {
	ID          string
	Name        string
	Description string
	Status      string
	Tags        []string
	Shared      bool
	ProjectID   string    `json:"project_id"`
	TenantID    string    `json:"tenant_id"`
	Revision    int       `json:"revision_number"`
	Created     timestamp `json:"created_at"`
	Updated     timestamp `json:"updated_at"`

	foreign bool
}

func (s *standard) common() *standard { return s }

func standardOf(r *cloud.Resource) *standard {
	if rec, ok := r.Native.(interface{ common() *standard }); ok {
		return rec.common()
	}
	return &standard{}
}

// isForeign reports whether a resource is another project's.
func isForeign(r *cloud.Resource) bool { return standardOf(r).foreign }

// isShared reports whether other projects may use a resource. A subnet does not say, and is seen only along with its network.
func isShared(r *cloud.Resource) bool {
	return standardOf(r).Shared || isExternal(r) || r.Type == cloud.TypeSubnet
}

// identify returns a resource with its identity and labels, but no mark yet.
func (s *standard) identify(d *Driver, t cloud.Type) *cloud.Resource {
	s.foreign = cmp.Or(s.ProjectID, s.TenantID) != d.project.ID
	r := &cloud.Resource{Type: t, ID: s.ID, Name: s.Name, Status: s.Status, Created: time.Time(s.Created), Fields: cloud.Fields{}}
	cloud.SetField(r, fieldName, s.Name)
	cloud.SetField(r, fieldDescription, s.Description)
	return r
}

// describe returns a resource with all that the standard attributes tell.
func (s *standard) describe(d *Driver, t cloud.Type) *cloud.Resource {
	r := s.identify(d, t)
	mark, text := cloud.ParseMark(s.Description)
	cloud.SetField(r, fieldDescription, text)
	readMarks(r, mark, s.Tags, d.hasTags())
	r.Pristine = r.MarkIncomplete && len(s.Tags) == 0 && s.Revision <= 1
	return r
}

// timestamp is RFC 3339, which some services write without the zone.
type timestamp time.Time

func (t *timestamp) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		parsed, err = time.Parse(time.RFC3339, string(text)+"Z")
	}
	*t = timestamp(parsed)
	return err
}

func neutronFilter(selector cloud.Selector) url.Values {
	query := url.Values{}
	for name, value := range map[string]string{"name": selector.Name, "network_id": selector.Network, "tags": strings.Join(selector.Tags, ",")} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if selector.External {
		query.Set("router:external", "true")
	}
	return query
}

// attributesOf gathers what the fields send.
func attributesOf(fields []cloud.Field) attributes {
	all := attributes{}
	for _, field := range fields {
		switch native := field.Native.(type) {
		case attribute:
			all[native.name] = native.value
		case attributes:
			maps.Copy(all, native)
		}
	}
	return all
}

// changedAttributes keeps the mark in a description that changes.
func changedAttributes(live *cloud.Resource, changed []cloud.Field) attributes {
	a := attributesOf(changed)
	if text, ok := a["description"].(string); ok && hasKey(live.Mark) {
		a["description"] = live.Mark.Describe(text)
	}
	return a
}

// creationAttributes leaves out empty defaults: policy refuses some attributes whatever their value.
func creationAttributes(spec cloud.Spec) attributes {
	all := attributesOf(cloud.Where(spec.Fields, func(f cloud.Field) bool { return !f.Default || !f.Value.IsZero() }))
	if a, ok := spec.Native.(attributes); ok {
		maps.Copy(all, a)
	}
	return all
}

// createNeutron puts the mark in the description. Neutron takes no tags at creation, so those follow.
func (d *Driver) createNeutron(ctx context.Context, creation cloud.Creation) (*cloud.Resource, error) {
	return d.post(ctx, d.kinds[creation.Type].collection, markedAttributes(creation))
}

func markedAttributes(creation cloud.Creation) attributes {
	a := creationAttributes(creation.Spec)
	a["description"] = creation.Mark.Describe(creation.Spec.Text(fieldDescription))
	return a
}

func (d *Driver) updateNeutron(ctx context.Context, live *cloud.Resource, changed []cloud.Field) (*cloud.Resource, error) {
	c := d.kinds[live.Type].collection
	tagged, err := d.addUserTags(ctx, c, live, changed)
	if err != nil {
		return nil, err
	}
	if a := changedAttributes(live, changed); len(a) > 0 {
		return d.put(ctx, c, live.ID, a)
	}
	if tagged {
		return d.read(ctx, c, live.ID)
	}
	return live, nil
}

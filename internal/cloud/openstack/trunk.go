package openstack

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&trunkKind) }

var trunks = collection{
	feature: extension("trunk"), path: "trunks", one: "trunk", many: "trunks",
	record: func() record { return new(trunkRecord) },
}

var trunkKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: cloud.TypeTrunk, Supports: true},
	collection: trunks,
	uses: func(r *cloud.Resource, _ cloud.Index) []cloud.Use {
		t := recordOf[trunkRecord](r)
		return append(hardUses(t.Parent), cloud.Each(t.Subports, func(s subport) cloud.Use { return attachedTo(s.Port) })...)
	},
	create: (*Driver).createTrunk,
	update: (*Driver).updateTrunk,
	detach: func(d *Driver, ctx context.Context, trunk, port *cloud.Resource) error {
		return d.sendSubports(ctx, trunk.ID, "remove_subports", []subport{{Port: port.ID}})
	},
}

const fieldSubports = "subports"

type trunkRecord struct {
	standard
	Parent   string    `json:"port_id"`
	Subports []subport `json:"sub_ports"`
}

type subport struct {
	Port string `json:"port_id"`
	Type string `json:"segmentation_type,omitempty"`
	VLAN int32  `json:"segmentation_id,omitempty"`
	// unknown is set while only an apply will tell the Port.
	unknown bool
}

func subportsValue(subports []subport) cloud.Value {
	return cloud.Set(cloud.Each(subports, func(s subport) cloud.Value {
		return cloud.ValueOf(fmt.Sprintf("VLAN %d on %s", s.VLAN, s.Port)).UnknownIf(s.unknown)
	})...)
}

func (t *trunkRecord) resource(d *Driver) *cloud.Resource {
	r := t.describe(d, cloud.TypeTrunk)
	r.Identity = trunkIdentity(t.Parent)
	cloud.SetField(r, "parent", t.Parent)
	cloud.SetField(r, fieldSubports, subportsValue(t.Subports))
	return r
}

func trunkIdentity(parent string) string { return "trunk on " + parent }

// declareTrunk declares a trunk, if there is one, below the owner's key.
func (s specPath) declareTrunk(owner, parent cloud.Key, trunk *v1alpha1.Trunk) {
	if trunk == nil {
		return
	}
	s = s.at("trunk")
	s.checkLabels(owner.Trunk(), trunk.Labelling)
	for i, spec := range trunk.Subports {
		s.item(fieldSubports, i).declarePort(portRequest{PortOptions: spec.PortOptions, key: owner.Subport(spec.Name)})
	}
	s.declare(trunks, cloud.Desired{Key: owner.Trunk(), Type: cloud.TypeTrunk, Ownership: trunk.Ownership, Spec: func(v cloud.View) cloud.Spec {
		port := v.Need(parent)
		if v.Live() == nil && port.Holder != "" && trunk.Adopt == nil {
			v.Warn("a server has the port, and only some clouds, such as those with OVN, add a trunk then")
		}
		return cloud.Spec{Identity: trunkIdentity(port.ID), Fields: append(
			labelFields(v, trunk.Labelling, s.objects.CloudName(owner)),
			setting("parent", cloud.Replace, "port_id", cloud.IDOf(port)),
			subportsField(v, owner, trunk.Subports),
		)}
	}})
}

func subportsField(v cloud.View, owner cloud.Key, specs []v1alpha1.Subport) cloud.Field {
	wanted := cloud.Each(specs, func(spec v1alpha1.Subport) subport {
		port := v.Need(owner.Subport(spec.Name))
		return subport{port.ID, "vlan", spec.VLAN, port.Placeholder}
	})
	for _, have := range recordOf[trunkRecord](v.Live()).Subports {
		port := v.ByID(have.Port)
		declared := v.Owns(port) && hasKey(port.Mark) && (strings.HasPrefix(string(port.Mark.Key), string(owner.Subport(""))) ||
			v.Leaving(port.ID) && strings.Contains(string(port.Mark.Key), "/subport/"))
		if declared || slices.ContainsFunc(wanted, func(s subport) bool { return s.Port == have.Port }) {
			continue
		}
		if slices.ContainsFunc(wanted, func(s subport) bool { return s.VLAN == have.VLAN }) {
			v.Refuse("VLAN %d is taken by port %s, which somebody else added; remove it, or choose another vlan", have.VLAN, have.Port)
		}
		wanted = append(wanted, have)
	}
	return cloud.Field{Name: fieldSubports, Value: subportsValue(wanted), Change: cloud.InPlace, Native: wanted}
}

func (d *Driver) createTrunk(ctx context.Context, creation cloud.Creation) (*cloud.Resource, error) {
	creation.Spec.Native = attributes{"sub_ports": creation.Spec.Field(fieldSubports).Native}
	return d.createNeutron(ctx, creation)
}

// updateTrunk removes subports before it adds any, which frees their VLANs.
func (d *Driver) updateTrunk(ctx context.Context, live *cloud.Resource, changed []cloud.Field) (*cloud.Resource, error) {
	wanted, differs := nativeOf[[]subport](changed, fieldSubports)
	if !differs {
		return d.updateNeutron(ctx, live, changed)
	}
	have := recordOf[trunkRecord](live).Subports
	dropped := cloud.Each(cloud.Without(have, wanted), func(s subport) subport { return subport{Port: s.Port} })
	if err := d.sendSubports(ctx, live.ID, "remove_subports", dropped); err != nil {
		return nil, err
	}
	return nil, d.sendSubports(ctx, live.ID, "add_subports", cloud.Without(wanted, have))
}

func (d *Driver) sendSubports(ctx context.Context, trunk, action string, subports []subport) error {
	if len(subports) == 0 {
		return nil
	}
	return d.send(ctx, trunks.at(http.MethodPut, trunk, action).with(attributes{"sub_ports": subports}))
}

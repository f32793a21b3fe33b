// Package openstack is the driver for Neutron, Nova and Octavia.
//
// Each kind of resource has one file, which declares a [kind] and
// registers it. A plain Neutron resource needs only a record and an expand function:
// network.go is the one to copy.
package openstack

import (
	"context"
	"fmt"
	"net/url"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/berth/berth/internal/cloud"
)

var kinds []*kind

func register(k ...*kind) { kinds = append(kinds, k...) }

// kind says how one type of resource is wanted, read and written.
// An operation that it leaves out works as for a plain Neutron resource.
type kind struct {
	cloud.TypeInfo
	collection
	// referenced is set for what is only ever selected, and so never listed.
	referenced bool

	expand func(*expansion)
	uses   func(*cloud.Resource, cloud.Index) []cloud.Use

	list    func(d *Driver, ctx context.Context, stack string) ([]*cloud.Resource, error)
	get     func(d *Driver, ctx context.Context, id string) (*cloud.Resource, error)
	filter  func(cloud.Selector) url.Values
	create  func(*Driver, context.Context, cloud.Creation) (*cloud.Resource, error)
	update  func(*Driver, context.Context, *cloud.Resource, []cloud.Field) (*cloud.Resource, error)
	setMark func(*Driver, context.Context, *cloud.Resource, *cloud.Mark) (*cloud.Resource, error)
	detach  func(d *Driver, ctx context.Context, user, used *cloud.Resource) error
	delete  func(*Driver, context.Context, *cloud.Resource) error
}

// Driver works on one project in one region.
type Driver struct {
	provider     *gophercloud.ProviderClient
	project      cloud.Project
	endpoints    map[service]string
	extensions   map[string]bool
	kinds        map[cloud.Type]*kind
	capabilities capabilityCache
	bootFaults   bootFaults
}

var (
	_ cloud.Driver   = (*Driver)(nil)
	_ cloud.Importer = (*Driver)(nil)
)

// Traits implements cloud.Driver.
func (d *Driver) Traits() cloud.Traits {
	traits := cloud.Traits{Project: d.project, Leaser: d, Batcher: d, Keeper: d, Mover: d}
	for _, k := range kinds {
		if !k.referenced {
			traits.Types = append(traits.Types, d.withForwardings(k.TypeInfo))
		}
	}
	return traits
}

// Expand implements cloud.Driver.
func (d *Driver) Expand(objects *cloud.Objects) (*cloud.Expansion, error) { return Expand(objects) }

func (d *Driver) kindOf(t cloud.Type) (*kind, error) {
	if k := d.kinds[t]; k != nil {
		return k, nil
	}
	return nil, cloud.Errorf(cloud.Blocked, "OpenStack has no %s", t)
}

// List implements cloud.Driver.
func (d *Driver) List(ctx context.Context, t cloud.Type, stack string) ([]*cloud.Resource, error) {
	k, err := d.kindOf(t)
	switch {
	case err != nil || d.lacks(k.feature) != "":
		return nil, err
	case k.ListedWith != "":
		return d.List(ctx, k.ListedWith, stack)
	case k.list != nil:
		return k.list(d, ctx, stack)
	}
	return d.listOwn(ctx, k.collection)
}

// Get implements cloud.Driver.
func (d *Driver) Get(ctx context.Context, t cloud.Type, id string) (*cloud.Resource, error) {
	k, err := d.kindOf(t)
	switch {
	case err != nil:
		return nil, err
	case k.get != nil:
		return k.get(d, ctx, id)
	}
	return d.read(ctx, k.collection, id)
}

// Find implements cloud.Driver.
func (d *Driver) Find(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	k, err := d.kindOf(selector.Type)
	if err != nil {
		return nil, err
	}
	if lack := d.lacks(k.feature); lack != "" {
		return nil, cloud.Errorf(cloud.Blocked, "this cloud lacks %s", lack)
	}
	var candidates []*cloud.Resource
	switch {
	case selector.ID != "":
		var r *cloud.Resource
		if r, err = d.Get(ctx, k.Type, selector.ID); err == nil {
			candidates = append(candidates, r)
		}
		err = ignoreNotFound(err)
	case k.filter != nil:
		candidates, err = d.list(ctx, k.collection, k.filter(selector))
	default:
		candidates, err = d.list(ctx, k.collection, neutronFilter(selector))
	}
	var found []*cloud.Resource
	for _, r := range candidates {
		// An administrator sees every project's resources, and a name must not select those.
		usable := selector.ID != "" || !isForeign(r) || isShared(r)
		if usable && selector.Matches(r) && (!selector.External || isExternal(r)) {
			found = append(found, r)
		}
	}
	return found, err
}

// Uses implements cloud.Driver.
func (d *Driver) Uses(r *cloud.Resource, index cloud.Index) []cloud.Use {
	if k := d.kinds[r.Type]; k != nil && k.uses != nil {
		return k.uses(r, index)
	}
	return nil
}

// Create implements cloud.Driver.
func (d *Driver) Create(ctx context.Context, creation cloud.Creation) (*cloud.Resource, error) {
	if k := d.kinds[creation.Type]; k.create != nil {
		return k.create(d, ctx, creation)
	}
	return d.createNeutron(ctx, creation)
}

// Update implements cloud.Driver.
func (d *Driver) Update(ctx context.Context, live *cloud.Resource, changed []cloud.Field) (*cloud.Resource, error) {
	k := d.kinds[live.Type]
	update := k.update
	if update == nil {
		update = (*Driver).updateNeutron
	}
	if record, ok := nativeOf[[]string](changed, fieldWritten); ok && k.service == neutron && d.hasTags() {
		return nil, d.recordAround(ctx, live, record, changed, func(rest []cloud.Field) error {
			_, err := update(d, ctx, live, rest)
			return err
		})
	}
	return update(d, ctx, live, changed)
}

// SetMark implements cloud.Driver.
func (d *Driver) SetMark(ctx context.Context, live *cloud.Resource, mark *cloud.Mark) (*cloud.Resource, error) {
	if isForeign(live) {
		return nil, cloud.Errorf(cloud.Blocked, "%s belongs to another project, where no later run would find it; use that project's credentials", live.Ref())
	}
	if k := d.kinds[live.Type]; k.setMark != nil {
		return k.setMark(d, ctx, live, mark)
	}
	return d.markNeutron(ctx, live, mark)
}

// Delete implements cloud.Driver.
func (d *Driver) Delete(ctx context.Context, live *cloud.Resource) error {
	k := d.kinds[live.Type]
	if k.delete != nil {
		return k.delete(d, ctx, live)
	}
	return d.remove(ctx, k.collection, live.ID)
}

// Detach implements cloud.Driver.
func (d *Driver) Detach(ctx context.Context, user, used *cloud.Resource) error {
	if k := d.kinds[user.Type]; k.detach != nil {
		return k.detach(d, ctx, user, used)
	}
	return cloud.Errorf(cloud.Blocked, "%s cannot be detached from %s", user.Ref(), used.Ref())
}

// feature is something that a deployment may lack: a service, or an extension of Neutron.
type feature struct {
	service   service
	extension string
}

func extension(alias string) feature { return feature{neutron, alias} }

// lacks names the feature if this deployment does not have it.
func (d *Driver) lacks(f feature) string {
	switch {
	case d.endpoints[f.service] == "":
		return fmt.Sprintf("a %s service in its catalog", f.service)
	case f.extension != "" && !d.extensions[f.extension]:
		return "the Neutron extension " + f.extension
	}
	return ""
}

// hardUses returns a use of each ID that nothing can undo.
func hardUses(ids ...string) []cloud.Use {
	var uses []cloud.Use
	for _, id := range ids {
		if id != "" {
			uses = append(uses, cloud.Use{ID: id})
		}
	}
	return uses
}

// attachedTo returns a use that Detach can undo, and that the user is whole without.
func attachedTo(id string) cloud.Use { return cloud.Use{ID: id, Loose: true, Optional: true} }

package terraform

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// imported is what an import leaves for the first apply, since an import must write nothing to the cloud.
type imported struct {
	ID string `json:"id"`
	// Digest is that of the stack's mark on the resource, if it has one.
	Digest string `json:"digest,omitempty"`
	// Adoption describes the resource and its parts as they are, each with its adopt. Without it, the configuration must match.
	Adoption values `json:"adoption,omitempty"`
	// Moved is set when another provider had it, and Undescribed until the state has its inputs.
	Moved       bool `json:"moved,omitempty"`
	Undescribed bool `json:"undescribed,omitempty"`
}

// ImportState takes a cloud ID, or the name of a pool or a set.
func (r *objectResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if req.ID == "" {
		resp.Diagnostics.AddError("Cannot import", "The ID is empty.")
		return
	}
	ctx, cancel := within(ctx, nil, "read")
	defer cancel()
	state, notes := values{}, memo{Import: &imported{ID: req.ID, Undescribed: true}}
	found, err := r.refreshImport(ctx, state, &notes)
	if err == nil && !found {
		err = fmt.Errorf("the project has no %s with that ID", r.main)
	}
	if err != nil {
		r.report(&resp.Diagnostics, "Cannot import "+req.ID, err)
		return
	}
	state[attrID] = req.ID
	resp.State.Raw = state.typed(resp.State.Schema.Type().TerraformType(ctx))
	r.remember(ctx, notes, resp.Private, &resp.Diagnostics)
}

// refreshImport keeps up the state of a resource that was imported or moved, until its first apply.
func (r *objectResource) refreshImport(ctx context.Context, state values, notes *memo) (found bool, err error) {
	pending := notes.Import
	state[attrDrift] = []any{"it was imported, and the next apply brings it to its configuration"}
	if found, err = r.identify(ctx, state, pending); found && pending.Undescribed {
		pending.Undescribed, err = false, r.describe(ctx, state, pending)
	}
	if !found && err == nil && pending.Undescribed && pending.Moved {
		err = fmt.Errorf("it is not in %s; give this provider the cloud and region that the other has", r.place(r.connected.Traits().Project))
	}
	return found, err
}

// find returns nil if there is no such resource.
func (r *objectResource) find(ctx context.Context, id string) (*cloud.Resource, error) {
	matches, err := r.driver.Find(ctx, cloud.Selector{Type: r.main, ID: id})
	if i := slices.IndexFunc(matches, func(m *cloud.Resource) bool { return m.ID == id && m.State != cloud.Gone }); i >= 0 {
		return matches[i], nil
	}
	if err != nil && cloud.ClassOf(err) == cloud.NotFound {
		err = nil
	}
	return nil, err
}

// identify looks at the resource by its ID, and takes its name from the mark if it has one.
func (r *objectResource) identify(ctx context.Context, state values, pending *imported) (found bool, err error) {
	if r.goesByName() {
		state[attrName] = pending.ID
		pending.Digest = r.key(state).Digest()
		return true, nil
	}
	live, err := r.find(ctx, pending.ID)
	if live == nil {
		return false, err
	}
	switch mark := live.Mark; {
	case mark == nil:
	case mark.Stack != r.stack.Name:
		return false, fmt.Errorf("stack %s owns it; disown it there first", mark.Stack)
	case mark.Key != "" && mark.Key != r.key(values{attrName: mark.Key.Name()}):
		return false, fmt.Errorf("it is a part of %s; import that instead", mark.Key.Object())
	default:
		if pending.Digest = mark.Digest; mark.Key != "" {
			state[attrName] = mark.Key.Name()
		}
	}
	return true, nil
}

// checkImport refuses a configuration under which the first apply would not keep what was imported.
func (r *objectResource) checkImport(pending *imported, state, config values) error {
	if key := r.key(config); key != "" && pending.Digest != "" && pending.Digest != key.Digest() && pending.Digest != key.Name() {
		return fmt.Errorf("the stack has it under another name than %s; give the block the name that it was made with", key.Name())
	}
	if r.main == cloud.TypeLoadBalancer && r.onAWS() && pending.Adoption != nil && config[attrAdopt] == nil {
		return fmt.Errorf("its security groups stay their owner's, which the block has to say for good; add adopt = { id = %q }", pending.ID)
	}
	if pending.Undescribed {
		return fmt.Errorf("it has not been read yet; plan without -refresh=false")
	}
	if pending.Adoption == nil {
		return nil
	}
	for _, d := range r.differences(state, config) {
		if have, _ := state[d.name].(string); d.change == cloud.Refused && d.name == d.top && have != "" && isKnown(d.value) && d.value != nil {
			return fmt.Errorf("%s is %s, which cannot change; write that in the block", d.name, have)
		}
	}
	for _, a := range r.attributes {
		for _, name := range itemNames(state[a.name]) {
			if a.input && a.isKeyed() && isKnown(itemNames(config[a.name])) && itemNamed(config[a.name], name) == nil {
				return fmt.Errorf("%s has no item named %q, so that one would be removed; keep the imported names until the first apply is done", a.name, name)
			}
		}
	}
	return nil
}

func withName(described, config values) values {
	named := described.clone()
	named[attrName] = config[attrName]
	return named
}

// adopt marks the imported resource and its parts with the block's name, and changes nothing else.
func (r *objectResource) adopt(ctx context.Context, pending *imported, config values) error {
	adoption := pending.Adoption.clone()
	if pending.Adoption == nil {
		if r.main == cloud.TypeRoute && pending.Digest == config[attrName] {
			// A generated block names a route by the digest in its mark, so it needs a new mark.
			if _, err := r.apply(ctx, engine.Request{Disown: true, Targets: []cloud.Key{r.key(config)}, TakeOver: r.takeOver}, false); err != nil {
				return err
			}
		} else if pending.Digest != "" {
			return nil
		}
		adoption = config.clone()
		adoption[attrAdopt] = map[string]any{attrID: pending.ID}
	}
	adoption = withName(adoption, config)
	// A volume that the block does not list may be another tool's. Once adopted, it would be detached.
	if attached := items(adoption["volumes"]); attached != nil {
		adoption["volumes"] = cloud.Where(attached, func(a any) bool {
			return slices.ContainsFunc(items(config["volumes"]), func(b any) bool { return fieldsOf(a)["volume_id"] == fieldsOf(b)["volume_id"] })
		})
	}
	// A removed block of this name deletes whatever carries the mark, so it has to go first or not at all.
	key := r.key(config)
	defer r.ledger.lock(key)()
	plan, err := r.inspect(ctx, adoption)
	if err != nil {
		return err
	}
	if _, main := stepsOf(plan, key); main.ID != "" && main.ID != pending.ID {
		return fmt.Errorf("the stack has %s already, as %s; give the block another name", main.Key, main.ID)
	}
	r.ledger.noteCreated(key, nil)
	_, err = r.converge(ctx, adoption, false)
	return err
}

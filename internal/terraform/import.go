package terraform

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/berth/berth/internal/cloud"
)

// imported is what an import leaves for the first apply, since an import must write nothing to the cloud.
type imported struct {
	ID string `json:"id"`
	// Digest is that of the stack's mark on the resource, if it has one.
	Digest string `json:"digest,omitempty"`
	// Adoption describes the resource and its parts as they are, each with its adopt. Without it, the configuration must match.
	Adoption values `json:"adoption,omitempty"`
}

// ImportState takes a cloud ID, or the name of a pool or a set.
func (r *objectResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if req.ID == "" {
		resp.Diagnostics.AddError("Cannot import", "The ID is empty.")
		return
	}
	ctx, cancel := within(ctx, nil, "read")
	defer cancel()
	state, notes := values{}, memo{Import: &imported{ID: req.ID}}
	found, err := r.refreshImport(ctx, state, &notes)
	switch {
	case err != nil:
	case !found:
		err = fmt.Errorf("the project has no %s with that ID", r.main)
	case r.isSet():
		err = r.findSet(ctx, r.key(state))
	case notes.Import.Digest == "":
		state, err = r.describeUnowned(ctx, notes.Import)
	}
	if err != nil {
		r.report(&resp.Diagnostics, "Cannot import "+req.ID, err)
		return
	}
	state[attrID] = req.ID
	resp.State.Raw = state.typed(resp.State.Schema.Type().TerraformType(ctx))
	r.remember(ctx, notes, resp.Private, &resp.Diagnostics)
}

// refreshImport looks at the resource by its ID, and takes its name from the mark if it has one.
func (r *objectResource) refreshImport(ctx context.Context, state values, notes *memo) (found bool, err error) {
	pending := notes.Import
	state[attrDrift] = []any{"it was imported, and the next apply brings it to its configuration"}
	if r.goesByName() {
		state[attrName] = pending.ID
		pending.Digest = r.key(state).Digest()
		return true, nil
	}
	selector := cloud.Selector{Type: r.main, ID: pending.ID}
	matches, err := r.driver.Find(ctx, selector)
	i := slices.IndexFunc(matches, func(m *cloud.Resource) bool { return m.ID == pending.ID && m.State != cloud.Gone })
	if err != nil && cloud.ClassOf(err) != cloud.NotFound {
		return false, err
	} else if i < 0 {
		return false, nil
	}
	switch mark := matches[i].Mark; {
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

// describeUnowned returns the state of a resource that no stack has marked.
func (r *objectResource) describeUnowned(ctx context.Context, pending *imported) (values, error) {
	switch r.main {
	case cloud.TypeServerGroup:
		return nil, errors.New("only a server group that the stack made can be imported; give its ID to server_group_id instead")
	case cloud.TypeSubnet, cloud.TypeRoute:
		// The drivers describe these only along with their network or router.
		return values{}, nil
	}
	objects, err := r.driver.Import(ctx, []cloud.Selector{{Type: r.main, ID: pending.ID}})
	for _, object := range objects {
		if cloud.KindName(object) == cloud.KindName(r.blank) {
			pending.Adoption, err = r.inputsOf(object)
		}
	}
	state := pending.Adoption.clone()
	forgetAdopt(map[string]any(state))
	return state, err
}

func forgetAdopt(value any) {
	if fieldsOf(fieldsOf(value)[attrAdopt]) != nil {
		delete(fieldsOf(value), attrAdopt)
	}
	for _, field := range fieldsOf(value) {
		forgetAdopt(field)
	}
	for _, item := range items(value) {
		forgetAdopt(item)
	}
}

// checkImport refuses a configuration under which the first apply would not keep what was imported.
func (r *objectResource) checkImport(pending *imported, state, config values) error {
	if key := r.key(config); key != "" && pending.Digest != "" && pending.Digest != key.Digest() {
		return fmt.Errorf("the stack has it under another name than %s; give the block the name that it was made with", key.Name())
	}
	if r.main == cloud.TypeLoadBalancer && r.stack.Spec.AWS != nil && pending.Adoption != nil && config[attrAdopt] == nil {
		return fmt.Errorf("its security groups stay their owner's, which the block has to say for good; add adopt = { id = %q }", pending.ID)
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

// adopt marks the imported resource and its parts with the block's name, and changes nothing else.
func (r *objectResource) adopt(ctx context.Context, pending *imported, config values) error {
	adoption := pending.Adoption.clone()
	if pending.Adoption == nil {
		if pending.Digest != "" {
			return nil
		}
		adoption = config.clone()
		adoption[attrAdopt] = map[string]any{attrID: pending.ID}
	}
	adoption[attrName] = config[attrName]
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
	_, err = r.converge(ctx, adoption)
	return err
}

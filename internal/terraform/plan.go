package terraform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// ValidateConfig runs before the provider is configured, and so refuses only what is wrong on any cloud.
func (r *objectResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	config := valuesOf(req.Config.Raw)
	for _, operation := range slices.Sorted(maps.Keys(defaultTimeouts)) {
		if _, err := positiveDuration(timeoutOf(config, operation)); err != nil {
			resp.Diagnostics.AddAttributeError(path.Root(attrTimeouts).AtName(operation), "Invalid timeout", err.Error())
		}
	}
	anyStack := &v1alpha1.Stack{Spec: v1alpha1.StackSpec{OpenStack: &v1alpha1.OpenStackCloud{}}}
	anyStack.Name = "any"
	objects, err := r.objects(anyStack, config)
	if err == nil {
		err = validate(objects)
	}
	r.report(&resp.Diagnostics, "Invalid "+r.typeName, err)
}

func (r *objectResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	config, state, diags := valuesOf(req.Config.Raw), valuesOf(req.State.Raw), &resp.Diagnostics
	if r.session == nil {
		return
	}
	notes := r.recall(ctx, req.Private, diags)
	if state != nil || !notes.Planned {
		notes.Held = r.held(state, config, notes)
		r.report(diags, "One name for two resources", r.ledger.notePlan(notes.Held, r.key(config)))
	}
	// A replacement whose delete failed may have left its successor in the state.
	if notes.Successor = nil; config == nil {
		notes.store(ctx, resp.Private, diags)
		r.checkGroups(state, nil, true, diags)
		return
	}
	state, renamesParts := r.renamed(state, config)
	objects, err := r.objects(r.stack, config)
	if err == nil {
		_, err = r.driver.Expand(objects)
	}
	if err == nil && (renamesParts || config[mayRename] != nil) {
		notes.Drift, err = r.checkRename(ctx, state)
	}
	if r.report(diags, "Invalid "+r.typeName, err); diags.HasError() {
		return
	}

	expected, err := r.expected(ctx, config, state)
	if r.report(diags, "Cannot plan "+string(r.key(config)), err); diags.HasError() {
		return
	}
	changes, extent := r.differences(state, expected), notes.Drift
	switch {
	case state == nil:
		extent, notes.Successor = reachesAll, r.successorOf(config)
		if notes.Held == "" && r.ledger.wasRefreshed(r.key(config)) {
			notes.Held = r.key(config)
		}
		r.checkSuccessor(ctx, notes.Held, config, diags)
	case notes.Import != nil:
		extent = reachesAddresses
		r.report(diags, "Cannot import "+notes.Import.ID, r.checkImport(notes.Import, state, config))
	default:
		if resp.RequiresReplace = r.replacements(ctx, state, expected, changes, notes, diags); len(resp.RequiresReplace) == 0 {
			warnOfNextCreation(changes, diags)
		} else if r.main == cloud.TypeRoute {
			// With create_before_destroy, the create replaces the route that this state has in one step.
			r.journal.handOn(r.key(state))
		}
	}
	r.checkGroups(state, config, len(resp.RequiresReplace) > 0, diags)
	if r.isSet() && state != nil {
		if notes.Import != nil {
			// What the state says of an imported set is only a description, which remakes nothing.
			changes = slices.DeleteFunc(changes, difference.remakes)
		}
		r.warnOfLosses(ctx, state, config, changes, diags)
	}
	planned := r.planOutputs(state, config, changes, extent)
	if r.forgetNames(planned, renamesParts); len(resp.RequiresReplace) > 0 {
		r.checkReplacement(state, config, diags)
	}
	if r.isPool() && isKnown(map[string]any(config)) {
		planned[attrHandle], err = r.handle(config)
		r.report(diags, "Invalid "+r.typeName, err)
	} else if r.isPool() {
		planned[attrHandle] = unknown{}
	}
	resp.Plan.Raw = planned.typed(req.Plan.Raw.Type())
	notes.Planned = state != nil
	r.remember(ctx, notes, resp.Private, diags)
}

// checkRename refuses a rename that the cloud cannot make. It also tells the drift anew, as a refresh misses what a killed run has renamed already.
func (r *objectResource) checkRename(ctx context.Context, renamed values) (reach, error) {
	ctx, cancel := within(ctx, renamed, "read")
	defer cancel()
	plan, err := r.inspect(ctx, renamed)
	if err != nil {
		return 0, err
	}
	if refusals := plan.Refusals(); len(refusals) > 0 {
		return 0, &engine.IncompleteError{Obstacles: refusals}
	}
	// The rename itself is no drift.
	plan.Steps = slices.DeleteFunc(plan.Steps, func(step *engine.Step) bool {
		return step.Action == engine.Update && !slices.ContainsFunc(step.Changes, func(c engine.Change) bool { return c.Field != "key" && c.Field != "displayName" })
	})
	_, extent := driftOf(plan, r.key(renamed))
	return extent, nil
}

// handle has the pool's former name too, by which what draws from it can tell that it is the same pool.
func (r *objectResource) handle(config values) (string, error) {
	config = config.clone()
	config[mayRename] = true
	objects, err := r.objects(r.stack, config)
	if err != nil {
		return "", err
	}
	return handleOf(objects.Get(r.key(config)))
}

func (r *objectResource) checkGroups(state, config values, goes bool, diags *diag.Diagnostics) {
	var going []string
	if goes && r.main == cloud.TypeSecurityGroup && state[attrRetain] != true && state.text(attrID) != "" {
		going = append(going, state.text(attrID))
	}
	r.report(diags, "A security group is still wanted", r.ledger.noteGroups(cmp.Or(r.key(config), r.key(state)), going, textsUnder(config, attrGroupIDs)))
}

// held returns the key that the state has for a block. What was imported has one only if it carries the mark.
func (r *objectResource) held(state, config values, notes memo) cloud.Key {
	if notes.Import == nil {
		return r.key(state)
	}
	for _, key := range []cloud.Key{r.key(state), r.key(config)} {
		if key.Digest() == notes.Import.Digest {
			return key
		}
	}
	return ""
}

// planOutputs keeps each output that the apply cannot change, so that an edit disturbs as few other resources as it can.
func (r *objectResource) planOutputs(state, config values, changes []difference, extent reach) values {
	planned := config.clone()
	for _, a := range r.attributes {
		if !a.output || config[a.name] != nil {
			continue
		}
		planned[a.name] = clone(state[a.name])
		if state[a.name] == nil || extent >= reachesAll || extent == reachesAddresses && !lasting[a.name] ||
			slices.ContainsFunc(changes, func(d difference) bool { return d.moves(a.name) }) {
			planned[a.name] = unknown{}
		}
	}
	planned[attrDrift] = []any{}
	r.attributes.dropWriteOnly(planned)
	return planned
}

// replacements returns the attributes that call for a new resource. Where their values
// are known, the engine decides: another way to name the same image costs no server.
func (r *objectResource) replacements(ctx context.Context, state, config values, changes []difference, notes memo, diags *diag.Diagnostics) path.Paths {
	var suspects, certain path.Paths
	// The question is put about the resource as it was applied, with only the suspects changed.
	asked := state.clone()
	for _, name := range slices.Concat(r.chosen(config), notes.Chosen) {
		put(asked, []string{name}, config[name])
		if config[name] == nil {
			delete(asked, name)
		}
	}
	for _, d := range changes {
		switch {
		case d.ofSet:
		case d.resizes() || d.top == attrDataVolumes || r.main == cloud.TypeVolume && d.top != attrName:
			// A value that is not known must not cost the server or the volume.
			if isKnown(d.value) {
				suspects, asked[d.top] = append(suspects, d.at), knownOr(config[d.top], state[d.top])
			}
		case d.top == attrName || d.isSource && !d.inAddress:
			certain = append(certain, d.at)
		case d.name == attrPorts && r.main == cloud.TypeServer && r.onAWS():
			// An instance cannot lose its first port, and only the engine knows which that is.
			if kept := keptPorts(state[attrPorts], d.value); len(kept) == 0 {
				certain = append(certain, d.at)
			} else if len(kept) < len(items(state[attrPorts])) {
				suspects, asked[attrPorts] = append(suspects, d.at), kept
			}
		case !d.mayReplace(d.inList) && !d.remakes():
		case !isKnown(d.value):
			certain = append(certain, d.at)
		default:
			suspects = append(suspects, d.at)
			asked[d.top] = knownOr(config[d.top], state[d.top])
		}
	}
	if notes.Drift == reachesReplacement {
		suspects = append(suspects, path.Root(attrDrift))
	}
	if len(certain) > 0 || len(suspects) == 0 {
		return certain
	}
	ctx, cancel := within(ctx, config, "read")
	defer cancel()
	if slices.ContainsFunc(changes, difference.remakes) {
		// The same text in its write-only form replaces nothing.
		put(asked, []string{attrWriteOnlyUserData}, config[attrWriteOnlyUserData])
	}
	plan, err := r.inspect(ctx, asked, remaking(changes))
	replace := errors.Is(err, errNotKnown)
	if err == nil {
		replace, err = r.verdict(plan, r.key(state))
	}
	if err == nil && !replace {
		err = r.checkHasEffect(plan, config, changes)
	}
	if err == nil && !replace && slices.ContainsFunc(plan.Steps, restarts) {
		diags.AddWarning(string(r.key(state))+" will restart", "It is resized in place, and keeps its disk and its ports.")
	}
	if r.report(diags, "Cannot plan "+string(r.key(state)), err); !replace {
		return nil
	}
	return suspects
}

// checkHasEffect refuses a change that an update in place would pass over.
func (r *objectResource) checkHasEffect(plan *engine.Plan, config values, changes []difference) error {
	_, main := stepsOf(plan, r.key(config))
	live := cloud.OrZero(plan.Observed().ByID(main.ID))
	// Nova does not tell what another tool booted a server with. Two differences may be one value in another form.
	remade := cloud.Where(changes, difference.remakes)
	if len(remade) == 1 && config[attrWriteOnlyUserData] == nil && live.Type == cloud.TypeServer && !r.onAWS() && live.Text("userData") == "" {
		return fmt.Errorf("%s applies only to a new server, and this one was imported; set it back, or raise generation with it", remade[0].at)
	}
	return nil
}

// keptPorts returns the ports that were applied, without those that the configuration is known to drop.
func keptPorts(applied, wanted any) []any {
	if items(wanted) == nil || !isKnown(itemNames(wanted)) || slices.Contains(itemNames(wanted), nil) {
		return items(applied)
	}
	return cloud.Where(items(applied), func(port any) bool {
		return slices.ContainsFunc(items(wanted), func(other any) bool {
			before, after := fieldsOf(port), fieldsOf(other)
			return before[attrName] == after[attrName] || before[attrPortID] != nil && before[attrPortID] == after[attrPortID]
		})
	})
}

// knownOr returns the value with what was applied in place of each part that is not known.
func knownOr(value, applied any) any {
	switch known := clone(value).(type) {
	case unknown:
		return applied
	case map[string]any:
		for name, field := range known {
			known[name] = knownOr(field, fieldsOf(applied)[name])
		}
		return known
	case []any:
		for i, item := range known {
			known[i] = knownOr(item, map[string]any(itemNamed(applied, fieldsOf(item)[attrName])))
			if !isKnown(item) && fieldsOf(item)[attrName] == nil {
				return applied
			}
		}
		return known
	}
	return value
}

// verdict fails where the resource would be destroyed for a successor that cannot be made, as from a mistyped image.
func (r *objectResource) verdict(plan *engine.Plan, key cloud.Key) (replace bool, err error) {
	_, main := stepsOf(plan, key)
	obstacles := plan.Obstacles()
	if i := slices.IndexFunc(obstacles, func(step *engine.Step) bool { return step.Type == cloud.TypeVolume && isRefused(step) }); i >= 0 {
		return false, fmt.Errorf("%s: %s", obstacles[i].Key, obstacles[i].Message)
	}
	switch blocked := slices.ContainsFunc(obstacles, func(step *engine.Step) bool { return step.Outcome == engine.Blocked }); {
	case r.main == cloud.TypeServer && main.Outcome == engine.Blocked && !main.HeldUp:
		return false, fmt.Errorf("%s: %s", key, main.Message)
	case needsAnother(plan, key):
		return true, nil
	case blocked:
		return false, &engine.IncompleteError{Obstacles: obstacles}
	}
	// A route whose next hop has no address yet is not the one that exists.
	return r.main == cloud.TypeRoute && len(obstacles) > 0, nil
}

func warnOfNextCreation(changes []difference, diags *diag.Diagnostics) {
	for _, d := range changes {
		effect := " has no effect on what exists already."
		switch {
		case d.ofSet && d.isSource:
			effect = " has no effect on the servers that exist, which keep their ports and addresses."
		case d.change != cloud.NextCreation || d.isSource || d.name == attrID || d.remakes():
			continue
		}
		diags.AddAttributeWarning(d.at, "This change applies at the next creation", d.at.String()+effect)
	}
}

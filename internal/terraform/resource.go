package terraform

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/report"
)

// objectResource is every resource.
type objectResource struct {
	*kind
	*session
}

func (r *objectResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.session, _ = req.ProviderData.(*session)
}

var defaultTimeouts = map[string]string{"create": "30m", "read": "5m", "update": "30m", "delete": "30m"}

func timeoutOf(v values, operation string) string {
	return cmp.Or(fieldsOf(v[attrTimeouts]).text(operation), defaultTimeouts[operation])
}

// within limits an operation to its timeout, which the plan has checked.
func within(ctx context.Context, v values, operation string) (context.Context, context.CancelFunc) {
	limit, _ := positiveDuration(timeoutOf(v, operation))
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("the %s timeout of %s has passed", operation, limit))
}

// requestFor returns the request that brings the cloud to the values.
func (r *objectResource) requestFor(v values) (engine.Request, error) {
	objects, err := r.objects(r.stack, v)
	if err == nil {
		err = validate(objects)
	}
	return r.request(r.key(v), objects), err
}

func (r *objectResource) converge(ctx context.Context, v values, mayRestart bool, amendments ...amendment) (*engine.Plan, error) {
	request, err := r.requestFor(v)
	if err != nil {
		return nil, err
	}
	request.AllowRestart = mayRestart
	r.letServersGo(&request)
	amend(&request, amendments...)
	return r.apply(ctx, request, false)
}

func (r *objectResource) inspect(ctx context.Context, v values, amendments ...amendment) (*engine.Plan, error) {
	objects, err := r.objects(r.stack, v)
	if err != nil {
		return nil, err
	}
	request := r.request(r.key(v), objects)
	request.AllowReplace = anyServer
	r.letServersGo(&request)
	amend(&request, amendments...)
	return r.engine.Plan(ctx, request)
}

func (r *objectResource) outputs(plan *engine.Plan, key cloud.Key) (values, error) {
	for _, object := range report.Objects(plan) {
		if cloud.KeyOf(object) == key {
			if subnet, ok := object.(*Subnet); ok && plan.Observed().ByID(subnet.Status.ID) != nil {
				subnet.Status.CIDR = plan.Observed().ByID(subnet.Status.ID).CIDR.String()
			}
			return r.outputsOf(object)
		}
	}
	return nil, fmt.Errorf("the plan does not report %s", key)
}

// complete fills in what the plan left unknown, and passes on the engine's warnings.
func (r *objectResource) complete(planned values, plan *engine.Plan, diags *diag.Diagnostics) values {
	key := r.key(planned)
	outputs, err := r.outputs(plan, key)
	r.report(diags, "Cannot read "+string(key), err)
	for name, value := range planned {
		if !isKnown(value) {
			planned[name] = outputs[name]
		}
	}
	steps, _ := stepsOf(plan, key)
	for _, step := range steps {
		for _, warning := range step.Warnings {
			diags.AddWarning("Note on "+step.Subject(), warning)
		}
	}
	if outputs["deferred"] == true && len(items(outputs["all_fixed_ips"])) == 0 {
		diags.AddWarning("The address of "+string(key)+" is deferred",
			"It is on a routed network, so it gets its address when a server binds it. Take the address from that server's "+
				"primary_address or attached_ports; all_fixed_ips shows it from the next refresh.")
	}
	return planned
}

// chosen names the inputs that the configuration leaves to the cloud, and the state then reports.
func (r *objectResource) chosen(config values) []string {
	var names []string
	for _, a := range r.attributes {
		if a.input && a.output && config[a.name] == nil {
			names = append(names, a.name)
		}
	}
	return names
}

func (r *objectResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state, notes := valuesOf(req.State.Raw), r.recall(ctx, req.Private, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	ctx, cancel := within(ctx, state, "read")
	defer cancel()
	r.ledger.noteRefreshed(r.key(state))
	refresh := r.refresh
	if notes.Import != nil {
		refresh = r.refreshImport
	}
	found, err := refresh(ctx, state, &notes)
	switch {
	case err != nil:
		r.report(&resp.Diagnostics, "Cannot read "+cmp.Or(string(r.key(state)), state.text(attrID)), err)
	case !found:
		resp.State.RemoveResource(ctx)
	default:
		if notes.Import == nil {
			r.journal.settle(r.key(state))
		}
		resp.State.Raw = state.typed(req.State.Raw.Type())
		r.remember(ctx, notes, resp.Private, &resp.Diagnostics)
	}
}

// refresh updates the outputs and the drift. While any part of the object is left, it stays in the state, for destroy to find.
func (r *objectResource) refresh(ctx context.Context, state values, notes *memo) (found bool, err error) {
	key := r.key(state)
	for _, name := range notes.Chosen {
		delete(state, name)
	}
	plan, err := r.inspect(ctx, state)
	if err != nil {
		return false, err
	}
	outputs, err := r.outputs(plan, key)
	// Another with its mark may be another state's, which only a create can tell. A route's ID moves with its next hop.
	another := state.text(attrID) != "" && outputs.text(attrID) != "" && state[attrID] != outputs[attrID] && r.main != cloud.TypeRoute
	if own, _ := stepsOf(plan, key); notes.Project == nil && len(own) > 0 && (another || len(plan.Owned()) == 0) {
		return false, fmt.Errorf("it is not in %s, and the state does not say where it was made. If cloud, region or the credentials have changed, "+
			"set them back; if it was deleted, remove it with the state rm command", r.place(r.connected.Traits().Project))
	}
	if another || !r.goesByName() && !exists(plan, key) {
		return false, err
	}
	for name, value := range outputs {
		if !r.attributes.named(name).input || slices.Contains(notes.Chosen, name) {
			state[name] = value
		}
	}
	state[attrDrift], notes.Drift = driftOf(plan, key)
	notes.Resized = slices.ContainsFunc(plan.Steps, changesFlavor)
	if r.isSet() {
		notes.Going = serversFor(plan, engine.Replace, engine.Delete)
	}
	return true, err
}

func (r *objectResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	config, state := valuesOf(req.Config.Raw), valuesOf(req.State.Raw)
	notes, failure := r.recall(ctx, req.Private, &resp.Diagnostics), "Cannot update "+string(r.key(config))
	ctx, cancel := within(ctx, config, "update")
	defer cancel()
	r.driver.end()

	if resp.Diagnostics.HasError() {
		return
	}
	var err error
	if state, _ = r.renamed(state, config); config[mayRename] != nil {
		// After a kill the state has only the old name, and the create that follows must be let in.
		err = r.journal.open(ctx, r.key(config))
	}
	var amendments []amendment
	if err == nil {
		amendments, err = r.prepareUpdate(ctx, state, config, notes)
	}
	var plan *engine.Plan
	if err == nil {
		plan, err = r.converge(ctx, config, r.showsResize(state, config, notes), amendments...)
	}
	if err != nil {
		r.report(&resp.Diagnostics, failure, err)
		return
	}
	r.journal.settle(r.key(config))
	resp.State.Raw = r.complete(valuesOf(req.Plan.Raw), plan, &resp.Diagnostics).typed(req.Plan.Raw.Type())
	r.remember(ctx, memo{Chosen: r.chosen(config)}, resp.Private, &resp.Diagnostics)
}

// showsResize reports whether the plan has shown another flavor, as an edit or as drift.
func (k *kind) showsResize(state, config values, notes memo) bool {
	return slices.ContainsFunc(k.differences(state, config), difference.resizes) || notes.Resized
}

// prepareUpdate does what has to come before the configuration is applied, and returns what that needs to be told.
func (r *objectResource) prepareUpdate(ctx context.Context, state, config values, notes memo) (amendments []amendment, err error) {
	if notes.Import != nil {
		if notes.Import.Adoption != nil {
			amendments = append(amendments, r.undoing(withName(notes.Import.Adoption, config)))
		}
		return amendments, r.adopt(ctx, notes.Import, config)
	}
	amendments = append(amendments, r.undoing(state))
	if r.isSet() {
		rolling, err := r.prepareRoll(ctx, state, config, notes.Going)
		return append(amendments, rolling...), err
	}
	if between := withoutMovingAddresses(state, config); !reflect.DeepEqual(between, config) {
		_, err = r.converge(ctx, between, r.showsResize(state, config, notes))
	}
	return amendments, err
}

// withoutMovingAddresses drops each public address whose source changes, as the engine keeps one for as long as it is asked for.
func withoutMovingAddresses(state, config values) values {
	between := config.clone()
	drop := func(before, after values) {
		old, wanted := fieldsOf(before[attrPublicIP]), fieldsOf(after[attrPublicIP])
		if old != nil && wanted != nil && (old["public_ip_id"] != wanted["public_ip_id"] || !samePool(old["pool"], wanted["pool"])) {
			delete(after, attrPublicIP)
		}
	}
	drop(state, between)
	for _, port := range items(between[attrPorts]) {
		drop(itemNamed(state[attrPorts], fieldsOf(port)[attrName]), fieldsOf(port))
	}
	return between
}

func (r *objectResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state, notes := valuesOf(req.State.Raw), r.recall(ctx, req.Private, &resp.Diagnostics)
	key := r.key(state)
	if resp.Diagnostics.HasError() {
		return
	}
	if imported := notes.Import; imported != nil && imported.Digest != key.Digest() {
		resp.Diagnostics.AddWarning("Nothing was deleted", imported.ID+" was imported and never applied, so it stays in the cloud.")
		return
	}
	defer r.ledger.lock(key)()
	ctx, cancel := within(ctx, state, "delete")
	defer cancel()
	var passed []cloud.Key
	var plan *engine.Plan
	var err error
	if notes.Successor.mayInherit(key) {
		passed, err = r.unretainedVolumes(state)
	}
	if err == nil {
		plan, err = r.remove(ctx, key, passed, &resp.Diagnostics)
	}
	if err != nil {
		r.report(&resp.Diagnostics, "Cannot delete "+string(key), err)
		return
	}
	r.journal.settle(key)
	r.ledger.noteRemoved(key)
	for _, step := range plan.Steps {
		if step.Action != engine.Retain {
			continue
		}
		r.journal.handOn(key)
		why := step.Why
		if slices.Contains(passed, step.Key) {
			if notes.Successor.Key != "" {
				continue
			}
			why = "the successor's name was not known at the plan. If that has another name, delete this volume by hand"
		}
		resp.Diagnostics.AddWarning(step.Subject()+" stays in the cloud", fmt.Sprintf("%s %s stays, as %s.", step.Type, step.ID, why))
	}
}

// removal returns the request that deletes an object, but for the volumes that are passed on.
func (s *session) removal(key cloud.Key, passed []cloud.Key) engine.Request {
	request := s.request(key, nil)
	request.Destroy, request.DetachFrom = true, cloud.KindRouter
	amend(&request, passingOn(passed))
	return request
}

// remove deletes an object, but for the volumes that are passed on and what this apply has given to another block.
func (r *objectResource) remove(ctx context.Context, key cloud.Key, passed []cloud.Key, diags *diag.Diagnostics) (plan *engine.Plan, err error) {
	request, taken := r.removal(key, passed), r.ledger.created(key)
	if len(taken) == 0 && r.main == cloud.TypeSecurityGroup {
		return r.removeGroup(ctx, key, request)
	} else if len(taken) == 0 {
		return r.apply(ctx, request, false)
	}
	for _, kept := range slices.Sorted(maps.Keys(taken)) {
		if kept == key || !taken[key] {
			diags.AddWarning(string(kept)+" was kept", "This apply has just given it to the block that has its name, so it was not deleted. "+
				"To have a new one made, replace it without create_before_destroy, or change its name.")
		}
	}
	if taken[key] {
		return &engine.Plan{}, nil
	}
	// A destroy without targets would take the whole stack.
	if request.Targets, err = r.sparing(ctx, request, taken); len(request.Targets) == 0 {
		return &engine.Plan{}, err
	}
	return r.apply(ctx, request, false)
}

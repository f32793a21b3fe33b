package terraform

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// checkSuccessor refuses a replacement whose create would be refused, since Terraform deletes first and cannot undo that.
func (r *objectResource) checkSuccessor(ctx context.Context, old cloud.Key, config values, diags *diag.Diagnostics) {
	// The same apply may give a route's router the subnet of its next hop.
	if old == "" || r.main == cloud.TypeRoute {
		return
	}
	ctx, cancel := within(ctx, config, "read")
	defer cancel()
	plan, err := r.planSuccessor(ctx, old, config)
	if plan != nil && err == nil {
		err = refusalOf(plan, r.key(config))
	}
	r.report(diags, "Cannot replace "+string(old), err)
}

// planSuccessor plans the create on the cloud as the delete will leave it. It returns nil if there is nothing to delete.
func (r *objectResource) planSuccessor(ctx context.Context, old cloud.Key, config values) (*engine.Plan, error) {
	removal, err := r.engine.Plan(ctx, r.removal(old, nil))
	if err != nil || len(removal.Steps) == 0 {
		return nil, err
	}
	after, inherits := afterDelete{r.driver, map[string]bool{}}, r.successorOf(config).mayInherit(old)
	for _, step := range removal.Steps {
		if step.Action == engine.Delete && (!inherits || !isDataVolume(step.Key)) {
			after.deleted[step.ID] = true
		}
	}

	config = config.clone()
	// These are often not known yet, and must not keep the rest from being checked.
	maps.DeleteFunc(config, func(name string, value any) bool {
		return !isKnown(value) && (quiet[name] || strings.HasPrefix(name, attrUserData))
	})
	if config.text(attrRenamedFrom) == old.Name() {
		config[mayRename] = true
	}
	request, err := r.requestFor(config)
	if err != nil {
		return nil, err
	}
	amend(&request, awaitingBorrowed, eachSpec(func(_ *cloud.Desired, of func(cloud.View) cloud.Spec, v cloud.View) cloud.Spec {
		return of(guessingView{v})
	}))
	return engine.New(after, r.engine.Options).Plan(ctx, request)
}

func isDataVolume(key cloud.Key) bool { return key == key.Object().Part("volume", key.Last()) }

// awaitingBorrowed takes what is borrowed by an ID that is not known for something that is yet to be made.
func awaitingBorrowed(expansion *cloud.Expansion) error {
	for _, desired := range expansion.Resources {
		if isGuess(cloud.OrZero(desired.Borrow).Selector.ID) {
			desired.Borrow, desired.Spec = nil, func(cloud.View) cloud.Spec { return cloud.Spec{} }
		}
	}
	return nil
}

// guessingView gives one placeholder for all the IDs that are not known, since any two may turn out the same.
type guessingView struct{ cloud.View }

func (v guessingView) Resolve(t cloud.Type, ref v1alpha1.Reference) *cloud.Resource {
	if isGuess(ref.ID) {
		return v.Unknown(t, string(t))
	}
	return v.View.Resolve(t, ref)
}

// refusalOf leaves out the public addresses on an object's ports, whose router the same apply may yet make.
func refusalOf(plan *engine.Plan, key cloud.Key) error {
	steps, _ := stepsOf(plan, key)
	refused := cloud.Where(steps, func(step *engine.Step) bool {
		if updates(step, func(c engine.Change) bool { return c.Behaviour == cloud.Refused && !c.New.Known() }) {
			// What is retained may turn out to have that value already.
			return false
		}
		return step.Refused() && (step.Type != cloud.TypePublicIP || step.Key == key) || isServerInTheWay(step)
	})
	if len(refused) == 0 {
		return nil
	}
	return fmt.Errorf("it would be deleted, and its successor then refused. If a change to another block mends this, apply that first:\n%w",
		&engine.IncompleteError{Obstacles: refused})
}

// afterDelete shows the cloud without the deleted resources, and with a placeholder for each ID that is not known. It is only read.
type afterDelete struct {
	cloud.Driver
	deleted map[string]bool
}

func (d afterDelete) stays(r *cloud.Resource) bool { return !d.deleted[r.ID] }

func (d afterDelete) List(ctx context.Context, t cloud.Type, stack string) ([]*cloud.Resource, error) {
	all, err := d.Driver.List(ctx, t, stack)
	return cloud.Where(all, d.stays), err
}

func (d afterDelete) Get(ctx context.Context, t cloud.Type, id string) (*cloud.Resource, error) {
	if d.deleted[id] {
		return nil, cloud.Errorf(cloud.NotFound, "%s %s is deleted first", t, id)
	}
	return d.Driver.Get(ctx, t, id)
}

func (d afterDelete) Find(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	if isGuess(selector.ID) {
		return []*cloud.Resource{{Type: selector.Type, ID: selector.ID, Name: selector.ID, Placeholder: true}}, nil
	}
	found, err := d.Driver.Find(ctx, selector)
	return cloud.Where(found, d.stays), err
}

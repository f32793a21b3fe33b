// Package importer holds what a driver describes to a plan, so that applying an import writes nothing but marks.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/audit"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
)

// Selected describes the resources that the selectors match, and fails if the stack could not adopt one as it is.
func Selected(ctx context.Context, d connect.Driver, stack *v1alpha1.Stack, selectors []cloud.Selector) (cloud.Imported, error) {
	imported, err := d.Import(ctx, selectors)
	if err == nil {
		err = check(ctx, d, stack, &imported)
	}
	return imported, cmp.Or(err, imported.Refused())
}

// Project describes all that no stack or other controller has, and lists what the stack could not adopt as it is.
func Project(ctx context.Context, d connect.Driver, stack *v1alpha1.Stack) (cloud.Imported, error) {
	except, err := audit.ManagedByOthers(ctx, d.(audit.Driver))
	if err != nil {
		return cloud.Imported{}, err
	}
	// Leaving one resource out changes how the others refer to it, so each round starts afresh.
	for {
		imported, err := d.ImportProject(ctx, except)
		if err == nil && len(imported.Refusals) == 0 {
			err = check(ctx, d, stack, &imported)
		}
		if err != nil || len(imported.Refusals) == 0 {
			return imported, err
		}
		before := len(except)
		if maps.Copy(except, imported.Refusals); len(except) == before {
			return imported, imported.Refused()
		}
	}
}

// check refuses the resource of each object that is not valid, or that plans to more than its marks.
func check(ctx context.Context, d connect.Driver, stack *v1alpha1.Stack, imported *cloud.Imported) error {
	refuse := func(key cloud.Key, reason string) bool {
		if imported.Subject = imported.Sources[key.Object()]; imported.Subject != nil {
			imported.Refuse("%s cannot be adopted as it is: %s", imported.Subject.Ref(), reason)
		}
		return imported.Subject != nil
	}
	objects := cloud.NewObjects(stack)
	for _, object := range imported.Objects {
		object = object.DeepCopyObject().(v1alpha1.Object)
		manifest.Normalize(object)
		if err := objects.Add(object); err != nil {
			return err
		}
	}
	var plan *engine.Plan
	err := manifest.Validate(objects)
	if err == nil {
		plan, err = engine.New(d, connect.Options(stack, engine.Options{Manager: cloud.ManagerCLI})).Status(ctx, objects)
	}
	if err != nil {
		for _, fault := range cloud.Unjoin(err) {
			if spec, ok := errors.AsType[*cloud.SpecError](fault); ok {
				refuse(spec.Object, spec.Field+": "+spec.Message)
			}
		}
		if len(imported.Refusals) == 0 {
			return err
		}
		return nil
	}
	// What goes wrong with one object has others wait, and those may be fine without it.
	for _, steps := range [][]*engine.Step{plan.Refusals(), plan.Obstacles(), plan.Steps} {
		refused := false
		for _, step := range steps {
			if step.Outcome != engine.Done && (step.Action != engine.Adopt || step.Outcome != engine.Planned) {
				refused = refuse(step.Key, reasonOf(step)) || refused
			}
		}
		if refused {
			break
		}
	}
	return nil
}

func reasonOf(step *engine.Step) string {
	fields := cloud.Each(step.Changes, func(c engine.Change) string { return c.Field })
	return cmp.Or(step.Message, strings.TrimSpace(fmt.Sprintf("an apply would %s %s %s", step.Action, step.Subject(), cloud.Set(fields...))))
}

package terraform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/compute"
	"github.com/berth/berth/internal/engine"
)

// amendment edits what a request's objects expand to, with what only the provider knows.
type amendment func(*cloud.Expansion) error

func amend(request *engine.Request, amendments ...amendment) {
	request.Amend = func(expansion *cloud.Expansion) (err error) {
		for _, edit := range amendments {
			err = errors.Join(err, edit(expansion))
		}
		return err
	}
}

// eachSpec has edit stand between the engine and the spec of each desired resource.
func eachSpec(edit func(desired *cloud.Desired, spec func(cloud.View) cloud.Spec, v cloud.View) cloud.Spec) amendment {
	return func(expansion *cloud.Expansion) error {
		for _, desired := range expansion.Resources {
			spec := desired.Spec
			desired.Spec = func(v cloud.View) cloud.Spec { return edit(desired, spec, v) }
		}
		return nil
	}
}

// expandOne returns one of the desired resources that some objects come to.
func expandOne(d cloud.Driver, stack *v1alpha1.Stack, key cloud.Key, all ...v1alpha1.Object) (*cloud.Desired, error) {
	objects := cloud.NewObjects(stack)
	for _, object := range all {
		if err := objects.Add(object); err != nil {
			return nil, err
		}
	}
	expansion, err := d.Expand(objects)
	if err != nil {
		return nil, err
	}
	if desired := withKey(expansion, key); desired != nil {
		return desired, nil
	}
	return nil, fmt.Errorf("this cloud has nothing like %s", key)
}

func withKey(expansion *cloud.Expansion, key cloud.Key) *cloud.Desired {
	if i := slices.IndexFunc(expansion.Resources, func(desired *cloud.Desired) bool { return desired.Key == key }); i >= 0 {
		return expansion.Resources[i]
	}
	return nil
}

// asItIs stands for another block's resource, so that a patch can be made to it. It is never created.
func asItIs(r *cloud.Resource) *cloud.Desired {
	return &cloud.Desired{Key: r.Mark.Key, Type: r.Type, Spec: func(v cloud.View) cloud.Spec {
		if v.Live() == nil {
			v.Refuse("%s has gone since it was read; apply again", r.Ref())
		}
		return cloud.Spec{}
	}}
}

// remaking has a resource replaced over what applies only at creation, where the plan shows a change to that.
func remaking(changes []difference) amendment {
	return eachSpec(func(desired *cloud.Desired, of func(cloud.View) cloud.Spec, v cloud.View) cloud.Spec {
		spec, edits := of(v), cloud.Where(changes, func(d difference) bool { return d.remakes() && d.reaches(desired.Key) })
		if desired.Key != desired.Key.Object() || len(edits) == 0 {
			return spec
		}
		editsUserData := slices.ContainsFunc(edits, func(d difference) bool { return strings.HasPrefix(d.name, attrUserData) })
		spec.Fields = slices.Clone(spec.Fields)
		for i, field := range spec.Fields {
			// A generated block lacks its server's user data, which is no reason for a new server.
			neverWritten := field.Name == compute.FieldUserData && field.Default && !editsUserData
			if field.Change == cloud.NextCreation && !neverWritten {
				spec.Fields[i].Change, spec.Fields[i].Default = cloud.Replace, false
			}
		}
		return spec
	})
}

// undoer is a driver that has to be told how to take a setting back.
type undoer interface {
	Undo(v cloud.View, earlier, present cloud.Spec) []cloud.Field
}

// undoing takes back what the state has and the configuration drops. The drivers keep no record of that on what an older release made.
func (r *objectResource) undoing(state values) amendment {
	return func(expansion *cloud.Expansion) error {
		objects, err := r.objects(r.stack, state)
		if err != nil {
			return err
		}
		applied, err := r.driver.Expand(objects)
		if err != nil {
			return err
		}
		for _, desired := range expansion.Resources {
			if earlier := withKey(applied, desired.Key); earlier != nil && desired.Retain == nil && cloud.OrZero(earlier.Retain) {
				desired.Retain = new(false)
			}
		}
		return eachSpec(func(desired *cloud.Desired, of func(cloud.View) cloud.Spec, v cloud.View) cloud.Spec {
			spec, earlier := of(v), withKey(applied, desired.Key)
			if earlier != nil && desired.Of == "" && desired.Borrow == nil && v.Owns(v.Live()) {
				spec.Fields = slices.Concat(spec.Fields, r.undo(v, earlier.Spec(pastView{v}), spec))
			}
			return spec
		})(expansion)
	}
}

func (s *session) undo(v cloud.View, earlier, present cloud.Spec) (fields []cloud.Field) {
	if d, ok := s.connected.(undoer); ok {
		return d.Undo(v, earlier, present)
	}
	for _, field := range earlier.Fields {
		// On AWS each tag is a field, and one without a value is removed.
		if strings.HasPrefix(field.Name, "tags[") && present.Field(field.Name).Name == "" {
			field.Value = cloud.Value{}
			fields = append(fields, field)
		}
	}
	return fields
}

// pastView is for a spec that no longer holds. What that refers to may be gone, and nothing waits for it or fails with it.
type pastView struct{ cloud.View }

func unknownOf(t cloud.Type) *cloud.Resource {
	return cloud.NewPlaceholder(t, "earlier")
}

func (pastView) Need(cloud.Key) *cloud.Resource                             { return unknownOf("") }
func (pastView) Resolve(t cloud.Type, _ v1alpha1.Reference) *cloud.Resource { return unknownOf(t) }
func (pastView) Unknown(t cloud.Type, _ string) *cloud.Resource             { return unknownOf(t) }
func (pastView) Choose(_ string, t cloud.Type, _ v1alpha1.Reference) *cloud.Resource {
	return unknownOf(t)
}
func (pastView) Find(cloud.Selector) ([]*cloud.Resource, bool) { return nil, false }
func (pastView) Done(cloud.Key) bool                           { return false }
func (pastView) Changing(cloud.Key, string) bool               { return false }
func (pastView) RequestAddress(string, bool)                   {}
func (pastView) Wait(string, ...any)                           {}
func (pastView) Refuse(string, ...any)                         {}
func (pastView) Warn(string, ...any)                           {}
func (pastView) Note(cloud.Code)                               {}

package display

import (
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/report"
)

// List is objects with their status, as kubectl prints them.
type List struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Items      []v1alpha1.Object `json:"items"`
	Project    cloud.Project     `json:"project"`
	// RetainedDisks are those whose servers are gone.
	RetainedDisks []*engine.Step `json:"retainedDisks,omitempty"`
	Plan          *engine.Plan   `json:"plan,omitempty"`
}

// lastApplied is where kubectl keeps a copy of a whole object, user data included.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// NewList returns the plan's objects without the text of their user data.
func NewList(plan *engine.Plan) *List {
	list := &List{APIVersion: "v1", Kind: "List", Project: plan.Project, Items: report.Objects(plan), RetainedDisks: retainedDisks(plan)}
	for _, object := range list.Items {
		delete(object.GetAnnotations(), lastApplied)
		switch o := object.(type) {
		case *v1alpha1.Server:
			hideUserData(o.Spec.UserData)
		case *v1alpha1.ServerSet:
			hideUserData(o.Spec.Template.UserData)
			for _, instance := range o.Spec.Instances {
				hideUserData(instance.UserData)
			}
		}
	}
	return list
}

// hideUserData leaves no stand-in text, which a later apply would take for the real thing.
func hideUserData(data *v1alpha1.UserData) {
	if data == nil {
		return
	}
	data.Value = ""
	for name, variable := range data.Vars {
		variable.Value = ""
		data.Vars[name] = variable
	}
}

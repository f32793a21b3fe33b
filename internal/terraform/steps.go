package terraform

import (
	"slices"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// isOf reports whether a key is the object's, a part of it, or of a server of that set.
func isOf(key, object cloud.Key) bool {
	set, _, _ := key.SetMember()
	return key.Object() == object || set == object
}

// stepsOf returns the steps of one object, and among them that of its main resource, which is blank if there is none.
func stepsOf(plan *engine.Plan, key cloud.Key) (steps []*engine.Step, main *engine.Step) {
	main = &engine.Step{}
	for _, step := range plan.Steps {
		// A mark that holds only a digest gives no key, and a plan for one target has no other object's leftovers.
		if isOf(step.Key, key) || step.Key == "" {
			steps = append(steps, step)
		}
		if step.Key == key && (main.Key == "" || step.Action != engine.Delete) {
			main = step
		}
	}
	return steps, main
}

// exists reports whether the stack has anything of an object.
func exists(plan *engine.Plan, key cloud.Key) bool {
	steps, _ := stepsOf(plan, key)
	return slices.ContainsFunc(steps, func(step *engine.Step) bool {
		if step.ID == "" || step.Action == engine.Claim || step.Action == engine.Adopt {
			return false
		}
		// A step may be about a resource that the object has yet to claim.
		r := plan.Observed().ByID(step.ID)
		return step.Key == "" || r == nil || slices.ContainsFunc(append([]cloud.Mark{cloud.OrZero(r.Mark)}, r.Claims...), func(mark cloud.Mark) bool {
			return mark.Stack == plan.Stack && (isOf(mark.Key, key) || mark.Digest == step.Key.Digest())
		})
	})
}

// isNew reports whether all that the object is to own has yet to be made. What it borrows, it would only give back.
func isNew(plan *engine.Plan, key cloud.Key) bool {
	steps, _ := stepsOf(plan, key)
	found := map[string]bool{}
	for _, step := range steps {
		found[step.ID] = true
	}
	for _, step := range steps {
		if step.ID == "" || step.Action == engine.Claim {
			delete(found, step.ID)
		}
	}
	return len(found) == 0
}

// needsAnother reports whether the object, as it is, cannot be brought to its spec.
func needsAnother(plan *engine.Plan, key cloud.Key) bool {
	steps, main := stepsOf(plan, key)
	return slices.ContainsFunc(steps, func(step *engine.Step) bool {
		return step.Action == engine.Replace && (step == main || step.Type == cloud.TypeServer) || isRefused(step) || isServerInTheWay(step)
	})
}

func isServerInTheWay(step *engine.Step) bool {
	return step.Type == cloud.TypeServer && (step.Action == engine.Replace || restarts(step)) && step.Outcome == engine.Blocked
}

// updates reports whether a step makes a change in place that passes the test.
func updates(step *engine.Step, test func(engine.Change) bool) bool {
	return step.Action == engine.Update && slices.ContainsFunc(step.Changes, test)
}

func restarts(step *engine.Step) bool {
	return updates(step, func(c engine.Change) bool { return c.Behaviour == cloud.Restart })
}

func changesFlavor(step *engine.Step) bool {
	return updates(step, func(c engine.Change) bool { return c.Field == "flavor" })
}

func isRefused(step *engine.Step) bool {
	return updates(step, func(c engine.Change) bool { return c.Behaviour == cloud.Refused })
}

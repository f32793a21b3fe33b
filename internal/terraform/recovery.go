package terraform

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// heldError says that a create found a finished resource, which another state may hold.
type heldError struct {
	stack, importID string
	key             cloud.Key
}

func (e *heldError) Error() string {
	return fmt.Sprintf("stack %s has %s already, and another state may hold it, so nothing was done to it.\n"+
		"- If this configuration is a copy, give its provider another stack.\n"+
		"- If this state is to have it, import it as %q, or use a moved block if only its label changed.\n"+
		"- If the state was lost, set recover = true on the provider for one apply.\n"+
		"- If it is being replaced, create_before_destroy needs a new name with each replacement.", e.stack, e.key, e.importID)
}

// admit lets a create go on from a plan. It takes what carries the mark only if no state can have that, or if the user says so.
func (r *objectResource) admit(ctx context.Context, key cloud.Key, plan *engine.Plan) error {
	if !exists(plan, key) {
		return r.journal.open(ctx, key)
	}
	steps, main := stepsOf(plan, key)
	// Where a mark has no room for the manager, take_over is taken at its word.
	fromTerraform := slices.ContainsFunc(steps, func(step *engine.Step) bool {
		return cloud.OrZero(cloud.OrZero(plan.Observed().ByID(step.ID)).Mark).Manager == cloud.ManagerTerraform
	})
	if r.recover || r.takeOver && !fromTerraform {
		return nil
	}
	if unsaved, err := r.journal.isUnsaved(ctx, key); unsaved || err != nil {
		return err
	}
	held := &heldError{stack: r.stack.Name, key: key, importID: main.ID}
	if r.goesByName() || main.ID == "" {
		held.importID = key.Name()
	}
	return held
}

// relabelPatience is how long a create that found its resource waits, with all else idle, for a delete of it to begin.
const relabelPatience = 2 * time.Second

// awaitRemoval reports whether this apply deletes what a create found, as when a block was relabelled.
func (s *session) awaitRemoval(ctx context.Context, key cloud.Key) bool {
	return s.slots.await(ctx, relabelPatience, func() bool { return s.ledger.wasRemoved(key) })
}

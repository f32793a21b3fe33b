package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// Operation is one thing that the executor can do.
type Operation int

// The operations.
const (
	OpNone Operation = iota
	OpAwait
	OpCreate
	OpUpdate
	OpMark
	OpUnmark
	OpClaim
	OpWithdraw
	OpAttach
	OpDetach
	OpUnbind
	OpDelete
	// OpReplace deletes first. OpSupersede has the server stand by instead, and OpStandBy goes on with that.
	OpReplace
	OpSupersede
	OpStandBy
	OpRestore
	OpStart
	// OpRetire removes the server that stood by, or a successor that failed or is no longer wanted.
	OpRetire
	OpRestart
	// OpNoteMoves records what the server that stays is to get, and OpMove gives it.
	OpNoteMoves
	OpMove
)

// Decision is a step and the next operation towards it. A plan shows the step;
// the executor carries out the operation and decides again.
type Decision struct {
	Step
	Op Operation
	// Target is what the operation is on. Other is the port or the used resource in an attach or detach.
	Target, Other *cloud.Resource
	Spec          cloud.Spec
	Changed       []cloud.Field
	Mark          cloud.Mark
	// Handover is set while a server stands by, and Undoable if a refusal of the operation is to bring it back.
	Handover, Undoable bool
	// Fails is set when the successor that is to be retired has shown that its spec does not come up.
	Fails bool
	// disturbs is set when the spec calls for taking a server that has run out of service.
	disturbs bool
	// attempt tells one successor's spec from another's.
	attempt string
	// serves holds the servers that the desired resource sends traffic to.
	serves    []cloud.Key
	addresses []addressRequest
}

func (d *Decision) about(r *cloud.Resource) {
	d.resource, d.Target, d.ID, d.Name = r, r, r.ID, r.Name
}

func (d *Decision) plan(action Action, op Operation, why string, args ...any) *Decision {
	d.Action, d.Outcome, d.Op, d.Why = action, Planned, op, fmt.Sprintf(why, args...)
	return d
}

// Stop ends the step for now.
func (d *Decision) Stop(outcome Outcome, format string, args ...any) *Decision {
	d.Outcome, d.Op, d.Wait, d.Message = outcome, OpNone, Wait{}, fmt.Sprintf(format, args...)
	return d
}

// Block says that the user has to act.
func (d *Decision) Block(rule Rule, format string, args ...any) *Decision {
	d.Rule = rule
	return d.Stop(Blocked, format, args...)
}

// refuse is block for a fault of the manifest, which lets a run write nothing at all.
func (d *Decision) refuse(rule Rule, format string, args ...any) *Decision {
	d.refused = true
	return d.Block(rule, format, args...)
}

// HoldFor waits for another step.
func (d *Decision) HoldFor(other *Step) *Decision {
	d.HeldUp = true
	return d.Stop(Waiting, "waiting for %s", other.Subject())
}

// await waits for a change that the cloud has begun.
func (d *Decision) await(r *cloud.Resource) *Decision {
	wait := Wait{ID: r.ID, Going: r.State == cloud.Deleting, To: r.Doing}
	d.Stop(Waiting, "waiting for %s to %s", r.Ref(), wait.Verb())
	d.Op, d.Target, d.Wait = OpAwait, r, wait
	return d
}

// Disturbs reports whether the operation takes a server that has run out of service.
func (d *Decision) Disturbs() bool {
	return d.disturbs && (d.Op == OpReplace || d.Op == OpSupersede || d.Op == OpRestart)
}

// Unknown names a field that the operation would send and whose value is not known yet, or returns "".
func (d *Decision) Unknown() string {
	var sent []cloud.Field
	switch d.Op {
	case OpCreate, OpReplace, OpSupersede:
		sent = d.Spec.Fields
	case OpUpdate, OpRestart:
		sent = d.Changed
	}
	if i := slices.IndexFunc(sent, func(f cloud.Field) bool { return !f.Value.Known() }); i >= 0 {
		return sent[i].Name
	}
	return ""
}

// Fingerprint is the same for two decisions that would send the same request.
func (d *Decision) Fingerprint() string {
	parts := []string{fmt.Sprint(d.Op)}
	for _, r := range []*cloud.Resource{d.Target, d.Other} {
		if r != nil {
			parts = append(parts, r.ID)
		}
	}
	if d.Op == OpCreate {
		return strings.Join(append(parts, specFingerprint(d.Spec)), " ")
	}
	return strings.Join(append(parts, specFingerprint(cloud.Spec{Fields: d.Changed})), " ")
}

func specFingerprint(spec cloud.Spec) string {
	values := append([]string{}, spec.Holds...)
	for _, field := range spec.Fields {
		values = append(values, field.Name, field.Value.String())
	}
	return cloud.Hash(16, values...)
}

// summarise joins the first few items, so that a message stays readable.
func summarise(items []string, separator string) string {
	const most = 12
	if len(items) > most {
		return fmt.Sprintf("%s%sand %d more", strings.Join(items[:most], separator), separator, len(items)-most)
	}
	return strings.Join(items, separator)
}

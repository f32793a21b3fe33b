package engine

import (
	"fmt"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// operation is one thing that a pass can do.
type operation int

const (
	opNone operation = iota
	opAwait
	opCreate
	opUpdate
	opMark
	opUnmark
	opClaim
	opWithdraw
	opAttach
	opDetach
	opUnbind
	opDelete
	opReplace
)

// decision is a step and the next operation towards it. A plan shows the step;
// a pass carries out the operation and decides again.
type decision struct {
	Step
	op operation
	// target is what the operation is on. Other is the port or the used resource in an attach or detach.
	target, other *cloud.Resource
	spec          cloud.Spec
	changed       []cloud.Field
	mark          cloud.Mark
	// serves holds the servers that the want sends traffic to.
	serves []cloud.Key
	draws  []draw
}

func (d *decision) about(r *cloud.Resource) {
	d.resource, d.target, d.ID, d.Name = r, r, r.ID, r.Name
}

func (d *decision) plan(action Action, op operation, why string, args ...any) *decision {
	d.Action, d.Outcome, d.op, d.Why = action, Planned, op, fmt.Sprintf(why, args...)
	return d
}

func (d *decision) stop(outcome Outcome, format string, args ...any) *decision {
	d.Outcome, d.op, d.underWay, d.Message = outcome, opNone, false, fmt.Sprintf(format, args...)
	return d
}

func (d *decision) block(format string, args ...any) *decision {
	return d.stop(Blocked, format, args...)
}

func (d *decision) refuse(format string, args ...any) *decision {
	d.refused = true
	return d.block(format, args...)
}

func (d *decision) holdFor(other *Step) *decision {
	d.HeldUp = true
	return d.stop(Waiting, "waiting for %s", other.Subject())
}

// await waits for a change that the cloud has begun.
func (d *decision) await(r *cloud.Resource) *decision {
	verb := "come up"
	if r.State == cloud.Deleting {
		verb = "go"
	}
	d.stop(Waiting, "waiting for %s to %s", r.Ref(), verb)
	d.op, d.target, d.underWay = opAwait, r, true
	return d
}

// fingerprint is the same for two decisions that would send the same request.
func (d *decision) fingerprint() string {
	parts := []string{fmt.Sprint(d.op)}
	for _, r := range []*cloud.Resource{d.target, d.other} {
		if r != nil {
			parts = append(parts, r.ID)
		}
	}
	if d.op == opCreate {
		return strings.Join(append(parts, specFingerprint(d.spec)), " ")
	}
	return strings.Join(append(parts, specFingerprint(cloud.Spec{Fields: d.changed})), " ")
}

func specFingerprint(spec cloud.Spec) string {
	values := append([]string{}, spec.Holds...)
	for _, field := range spec.Fields {
		values = append(values, field.Name, field.Value)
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

package terraform

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// memo is a resource's private state. It is stored, so every later release must read its fields.
type memo struct {
	Stack string `json:"stack,omitempty"`
	// Project is nil in a state of the first release, until a refresh has found the resource.
	Project *cloud.Project `json:"project,omitempty"`
	// Chosen names the inputs whose value in the state is the cloud's choice, and no demand.
	Chosen []string `json:"chosen,omitempty"`
	Drift  reach    `json:"drift,omitempty"`
	// Resized says that the drift shows another flavor.
	Resized bool `json:"resized,omitempty"`
	// Going names the servers of a set that the last refresh found due to be replaced or deleted.
	Going []string `json:"going,omitempty"`
	// Import is set from an import until the first apply.
	Import *imported `json:"import,omitempty"`
	// Planned tells the second plan of a replacement from another block's first.
	Planned bool `json:"planned,omitempty"`
	// Held is the key that the state has, which the second plan of a replacement is not told.
	Held cloud.Key `json:"held,omitempty"`
	// Successor is set from the plan of a replacement until its delete.
	Successor *successor `json:"successor,omitempty"`
}

const memoKey = "berth/1"

type privateState interface {
	GetKey(context.Context, string) ([]byte, diag.Diagnostics)
	SetKey(context.Context, string, []byte) diag.Diagnostics
}

// recall refuses a resource of another stack, project or region, which would otherwise look gone, be made again and stay behind.
func (s *session) recall(ctx context.Context, private privateState, diags *diag.Diagnostics) (m memo) {
	data, problems := private.GetKey(ctx, memoKey)
	if diags.Append(problems...); len(data) > 0 {
		if err := json.Unmarshal(data, &m); err != nil {
			diags.AddError("Cannot read the private state", err.Error())
		}
	}
	if m.Stack != "" && m.Stack != s.stack.Name {
		diags.AddError("The provider's stack has changed", fmt.Sprintf("The state has this resource, and it belongs to stack %s, not %s. "+
			"Set stack back; to leave the resource behind, remove it with the state rm command.", m.Stack, s.stack.Name))
	}
	if now := s.connected.Traits().Project; m.Project != nil && (m.Project.ID != now.ID || m.Project.Region != now.Region) {
		diags.AddError("The provider's project or region has changed", fmt.Sprintf("The state has this resource in %s, and the provider now leads to %s. "+
			"Set cloud, region or the credentials back; to leave the resource behind, remove it with the state rm command.", s.place(*m.Project), s.place(now)))
	}
	return m
}

func (s *session) place(p cloud.Project) string {
	what := "account " + p.ID
	if !s.onAWS() || p.Name != "" {
		what = strings.TrimSpace("project "+p.Name) + " (" + p.ID + ")"
	}
	if p.Region == "" {
		return what
	}
	return what + ", region " + p.Region
}

func (s *session) remember(ctx context.Context, m memo, private privateState, diags *diag.Diagnostics) {
	m.Stack, m.Project = s.stack.Name, new(s.connected.Traits().Project)
	m.store(ctx, private, diags)
}

func (m memo) store(ctx context.Context, private privateState, diags *diag.Diagnostics) {
	data, err := json.Marshal(m)
	if err != nil {
		diags.AddError("Cannot write the private state", err.Error())
	}
	diags.Append(private.SetKey(ctx, memoKey, data)...)
}

// reach is how much of a resource an apply may change.
type reach int

const (
	reachesSettings reach = iota
	reachesAddresses
	// reachesAll is for a resource that is missing, whether or not its parts are.
	reachesAll
	reachesReplacement
)

// addressFields are the drivers' fields whose repair shows in a status.
var addressFields = set(cloud.FieldAddresses, cloud.FieldPort, "ports", "gateway", "members")

// driftOf says what an apply would do to an object.
func driftOf(plan *engine.Plan, key cloud.Key) (lines []any, extent reach) {
	steps, main := stepsOf(plan, key)
	lines = []any{}
	for _, step := range steps {
		if step.Outcome == engine.Done || step.HeldUp {
			continue
		}
		line := step.Subject() + ": " + cmp.Or(step.Message, step.Why)
		if step.Type == cloud.TypeServer && step.Action == engine.Delete && key.Kind() == cloud.KindServerSet {
			line = step.Subject() + ": it is not one of the replicas, and is deleted"
		}
		for _, change := range step.Changes {
			if step.Action != engine.Create {
				line += fmt.Sprintf("; %s is %s, not %s", change.Field, cmp.Or(change.Old.String(), "empty"), cmp.Or(change.New.String(), "empty"))
			}
		}
		lines = append(lines, line)
		if step.Action != engine.Update || key.Kind() == cloud.KindServerSet ||
			slices.ContainsFunc(step.Changes, func(c engine.Change) bool { return addressFields[c.Field] }) {
			extent = reachesAddresses
		}
	}
	switch main.Action {
	case engine.Replace:
		extent = reachesReplacement
	case engine.Create, engine.Claim, engine.Adopt:
		extent = reachesAll
	}
	return lines, extent
}

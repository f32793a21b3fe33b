package terraform

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

func (k *kind) isSet() bool { return cloud.KeyOf(k.blank).Kind() == cloud.KindServerSet }

func anyServer(cloud.Key) bool { return true }

// letServersGo has a request for a set roll it and remove what is beyond its replicas. Only an update may, as only its plan warns.
func (r *objectResource) letServersGo(request *engine.Request) {
	if r.isSet() {
		request.AllowReplace, request.Absent = anyServer, request.Targets
	}
}

// warnOfLosses names the servers that an update of a set deletes or replaces, since Terraform calls it a change in place.
func (r *objectResource) warnOfLosses(ctx context.Context, state, config values, changes []difference, diags *diag.Diagnostics) {
	key, drifted := r.key(config), len(items(state[attrDrift])) > 0
	if key != r.key(state) || len(changes) == 0 && !drifted {
		return
	}
	if !isKnown(map[string]any(config)) {
		if drifted || slices.ContainsFunc(changes, func(d difference) bool { return !quiet[d.name] }) {
			diags.AddWarning("Servers of "+string(key)+" may go", "Some values are not known yet. Another image, flavor, zone, root volume, "+
				"generation or, on AWS, first port replaces servers, and fewer replicas deletes some.")
		}
		return
	}
	ctx, cancel := within(ctx, config, "read")
	defer cancel()
	plan, err := r.inspect(ctx, config)
	if r.report(diags, "Cannot plan "+string(key), err); err != nil {
		return
	}
	remade := slices.ContainsFunc(changes, func(d difference) bool { return d.change == cloud.Replace && !d.inList })
	for _, step := range plan.Steps {
		if isRefused(step) || remade && step.Type == cloud.TypeServer && step.Outcome == engine.Blocked && !step.HeldUp {
			r.report(diags, "Cannot plan "+string(key), fmt.Errorf("%s: %s", step.Key, step.Message))
			return
		}
	}
	var lines []string
	if servers := serversFor(plan, engine.Replace); servers != nil {
		lines = append(lines, "It replaces, at the pace of update: "+strings.Join(servers, ", ")+".")
	}
	if servers := serversFor(plan, engine.Delete); servers != nil {
		lines = append(lines, "It deletes: "+strings.Join(servers, ", ")+".")
	}
	if lines != nil {
		diags.AddWarning("Servers of "+string(key)+" will go", strings.Join(lines, "\n"))
	}
}

// serversFor names the servers that a plan has one of the actions for.
func serversFor(plan *engine.Plan, actions ...engine.Action) (servers []string) {
	for _, step := range plan.Steps {
		if step.Type == cloud.TypeServer && slices.Contains(actions, step.Action) {
			servers = append(servers, step.Subject())
		}
	}
	return servers
}

// checkForeseen refuses an update that would cost a server over drift that came after the refresh, as a saved plan's may.
// It cannot compare with the plan's own warning, which Terraform does not pass on to the apply.
func (r *objectResource) checkForeseen(ctx context.Context, state, config values, foreseen []string) error {
	applied, err := r.inspect(ctx, state)
	if err != nil {
		return err
	}
	unseen := slices.DeleteFunc(serversFor(applied, engine.Replace, engine.Delete), func(server string) bool { return slices.Contains(foreseen, server) })
	if len(unseen) == 0 {
		return nil
	}
	next, err := r.inspect(ctx, config)
	if err != nil {
		return err
	}
	for _, server := range serversFor(next, engine.Replace, engine.Delete) {
		if slices.Contains(unseen, server) {
			return fmt.Errorf("%s would go, as it has drifted since the last refresh; nothing was changed, so plan again with a refresh", server)
		}
	}
	return nil
}

// sparing returns the set's servers but for those that blocks of their own have just taken.
func (r *objectResource) sparing(ctx context.Context, request engine.Request, taken map[cloud.Key]bool) ([]cloud.Key, error) {
	plan, err := r.engine.Plan(ctx, request)
	if err != nil {
		return nil, err
	}
	var servers []cloud.Key
	for _, step := range plan.Steps {
		if server := step.Key.Object(); server != "" && !taken[server] {
			servers = append(servers, server)
		}
	}
	return servers, nil
}

// findSet refuses the import of a set that has no server.
func (r *objectResource) findSet(ctx context.Context, key cloud.Key) error {
	request := r.request(key, nil)
	request.Destroy = true
	plan, err := r.engine.Plan(ctx, request)
	if err == nil && !exists(plan, key) {
		err = fmt.Errorf("stack %s has no server %s-0, %[2]s-1 and so on; give a set's name, or take other servers with adopt in instances", r.stack.Name, key.Name())
	}
	return err
}

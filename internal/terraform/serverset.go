package terraform

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/berth/berth/api/v1alpha1"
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
		if drifted || slices.ContainsFunc(changes, func(d difference) bool { return !d.isQuiet() }) {
			diags.AddWarning("Servers of "+string(key)+" may go", "Some values are not known yet. Another image, zone, root volume, user data, key pair, "+
				"generation or, on AWS, first port replaces servers, another flavor restarts them, and fewer replicas deletes some.")
		}
		return
	}
	ctx, cancel := within(ctx, config, "read")
	defer cancel()
	plan, err := r.inspect(ctx, config, remaking(changes))
	if r.report(diags, "Cannot plan "+string(key), err); err != nil {
		return
	}
	remade := slices.ContainsFunc(changes, difference.rolls) || slices.ContainsFunc(changes, difference.resizes)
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
	if resized := cloud.Where(plan.Steps, restarts); len(resized) > 0 {
		diags.AddWarning("Servers of "+string(key)+" will restart", "It resizes, at the pace of update: "+strings.Join(cloud.Each(resized, (*engine.Step).Subject), ", ")+".")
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

// prepareRoll returns what an update of a set must know beside its configuration.
func (r *objectResource) prepareRoll(ctx context.Context, state, config values, foreseen []string) ([]amendment, error) {
	applied, err := r.inspect(ctx, state)
	if err != nil {
		return nil, err
	}
	objects, err := r.objects(r.stack, config)
	if err != nil {
		return nil, err
	}
	remake := remaking(r.differences(state, config))
	return []amendment{remake, r.behindBalancers(objects.Get(r.key(config)).(*v1alpha1.ServerSet), applied)}, r.checkForeseen(ctx, applied, config, remake, foreseen)
}

// checkForeseen refuses an update that would cost a server over drift that came after the refresh, as a saved plan's may.
// It cannot compare with the plan's own warning, which Terraform does not pass on to the apply.
func (r *objectResource) checkForeseen(ctx context.Context, applied *engine.Plan, config values, remake amendment, foreseen []string) error {
	unseen := cloud.Without(serversFor(applied, engine.Replace, engine.Delete), foreseen)
	if len(unseen) == 0 {
		return nil
	}
	next, err := r.inspect(ctx, config, remake)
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

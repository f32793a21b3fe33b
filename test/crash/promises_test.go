package crash

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/report"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// check returns the promises that a faulty run and its resumption broke.
func (r *reference) check(c *trialCloud, job rig.Job, fault wire.Fault, faulty, resumed *rig.Result) (broken []string) {
	breaks := func(promise, format string, args ...any) {
		broken = append(broken, promise+": "+fmt.Sprintf(format, args...))
	}
	if err := r.failure(resumed); err != nil {
		breaks("converges", "the next run failed: %v", err)
		return broken
	}
	// An attach during our boot wrecks the boot, and Nova then frees the port, so that only the next run can tell.
	wrecked := c.thief != "" && strings.Contains(fmt.Sprint(faulty.Err), "failed to come up")
	if r.failure(faulty) != nil && !faulty.Line.Dead() && !wrecked && !isLogin(faulty.Line.Calls()) {
		breaks("converges", "the run did not ride out one %s: %v", fault, faulty.Err)
	}
	// What a killed run sent last may land after a next run that had nothing to wait for.
	if fault == wire.KilledLate {
		c.Run(job)
	}
	state := c.State()
	if c.thief == "" {
		if difference := rig.Difference(r.shape, state.Shape(r.foreign)); difference != "" {
			breaks("converges", "the cloud differs from a run with no fault:\n%s", difference)
		}
		if difference := rig.Difference(r.status, reportedAddresses(resumed, state, r.foreign)); difference != "" {
			breaks("is deterministic", "the reported addresses differ:\n%s", difference)
		}
	} else if complaint := c.checkTheft(state); complaint != "" {
		breaks("touches only its own", "%s", complaint)
	}

	if c.openStack != nil {
		if lost := c.openStack.Sandbox.LostRoutes(); len(lost) > 0 {
			breaks("converges", "the data plane differs from Neutron in %v", lost)
		}
	}

	writes := slices.Concat(faulty.Line.Writes(), resumed.Line.Writes())
	// Each run of a job that must fail deletes a successor of its own.
	if r.ends != "" {
		if lost := r.servers.Without(state); len(lost) > 0 {
			breaks("never costs a server", "%s is gone", lost[0].ID)
		}
	} else if got, want := serversDeleted(writes), serversDeleted(r.calls); got > want && c.thief == "" {
		breaks("never costs a server", "%d were deleted, and %d in a run with no fault", got, want)
	}
	// After a run that rode out its fault, the next one already met a converged stack.
	again := resumed
	if r.ends == "" && (faulty.Err != nil || faulty.Line.Dead() || c.thief != "") {
		again = c.Run(job)
	}
	if writes := again.Line.Writes(); r.ends == "" && (again.Err != nil || len(writes) > 0) {
		breaks("is quiet", "one more run made %d writes, with error %v", len(writes), again.Err)
	}

	c.dismissThief()
	destroyed := c.Run(r.teardown())
	if difference := rig.Difference(r.remains, c.State().Shape(r.foreign)); destroyed.Err != nil || difference != "" {
		breaks("leaves nothing", "destroy ended with error %v, and:\n%s", destroyed.Err, difference)
	}
	for _, write := range append(writes, destroyed.Line.Writes()...) {
		for _, decoy := range r.decoys {
			if strings.Contains(write.Path+" "+write.Body, decoy) {
				breaks("touches only its own", "%s %s reached the decoy %s", write.Name, write.Body, decoy)
			}
		}
	}
	return broken
}

// isLogin reports whether a run ended at its very first contact, where it gives up at once so that a wrong URL is told quickly.
func isLogin(calls []wire.Call) bool {
	return !slices.ContainsFunc(calls, func(c wire.Call) bool {
		return !strings.HasSuffix(c.Path, "/auth/tokens") && c.Action != "GetCallerIdentity"
	})
}

func serversDeleted(calls []wire.Call) int {
	deleted := map[string]bool{}
	for _, call := range calls {
		if call.Status/100 == 2 && (call.Action == "TerminateInstances" || call.Method == "DELETE" && strings.HasSuffix(call.Name, "/servers/ID")) {
			deleted[call.Path+call.Body] = true
		}
	}
	return len(deleted)
}

// reportedAddresses gives each server's addresses, in order, in the words of the state's shape.
func reportedAddresses(result *rig.Result, state, foreign rig.State) []string {
	var lines []string
	add := func(name string, status v1alpha1.ServerStatus) {
		for i, address := range status.Addresses {
			state = append(state, wire.Record{Kind: "reported", ID: fmt.Sprint(name, i), Fields: map[string]any{
				"place": fmt.Sprint(name, " ", i, " ", address.Type, " ", address.Address == status.PrimaryAddress), "address": address.Address,
			}})
		}
	}
	state = slices.Clone(state)
	for _, object := range report.Objects(result.Plan) {
		switch object := object.(type) {
		case *v1alpha1.Server:
			add(object.Name, object.Status)
		case *v1alpha1.ServerSet:
			for _, server := range object.Status.Servers {
				add(server.Name, server.ServerStatus)
			}
		}
	}
	for _, line := range state.Shape(foreign) {
		if strings.HasPrefix(line, "reported") {
			lines = append(lines, line)
		}
	}
	return lines
}

// Package property runs random sequences of manifest edits, outside changes and
// faults on the sandbox, and checks the six promises after each.
package property

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/report"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// A quick, repeatable round, unless the command line asks for another.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "25", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

var faults = []wire.Fault{
	wire.NoFault, wire.KilledBefore, wire.KilledAfter, wire.KilledLate, wire.ReplyLost, wire.AppliedLate, wire.ServerError, wire.GatewayTimeout, wire.Throttled,
}

func newCloud(t *rapid.T, seed uint64) (*rig.OpenStack, rig.State) {
	o := rig.NewOpenStack(t, sandbox.Options{Seed: seed, PageSize: 10, BootTime: 2 * time.Second, UnbindTime: time.Second})
	// A neighbour whose stack name starts with ours.
	o.Must(rig.Job{Manifest: rig.Manifest("s-2", rig.LAN, rig.Edge, "Port p: network: {ref: lan}, publicIP: {}")})
	return o, o.State()
}

func TestPromisesHoldThroughRandomHistories(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { rapid.SyncTest(t, history) })
}

func history(t *rapid.T) {
	o, foreign := newCloud(t, rapid.Uint64().Draw(t, "seed"))
	m := &model{replicas: 1, nics: map[string]nic{"a": {network: "lan"}}}
	for range rapid.IntRange(1, 6).Draw(t, "steps") {
		serving := m.identity()
		for range rapid.IntRange(0, 3).Draw(t, "edits") {
			m.edit(t)
		}
		for range rapid.IntRange(0, 2).Draw(t, "outside changes") {
			meddle(t, o, foreign)
		}
		time.Sleep(time.Minute)
		servers := o.State().Without(foreign).Kind("server")
		job := rig.Job{Manifest: m.manifest(), Request: engine.Request{Prune: true, AllowReplace: rig.AllowAll}}
		result := runThroughFault(t, o.Cloud, job)

		state := o.State()
		for _, server := range servers {
			if _, index, _ := rig.KeyOf(server).SetMember(); serving == m.identity() && index < m.replicas && len(rig.State{server}.Without(state)) > 0 {
				t.Fatalf("never costs a server: %s is gone", rig.KeyOf(server))
			}
		}
		checkAgainstFreshCloud(t, m, result, state, foreign)
		o.MustBeQuiet(job)
	}
	runThroughFault(t, o.Cloud, rig.Destroy("s"))
	if difference := rig.Difference(nil, o.State().Shape(foreign)); difference != "" {
		t.Fatalf("leaves nothing, and touches only its own:\n%s", difference)
	}
}

func runThroughFault(t *rapid.T, o *rig.Cloud, job rig.Job) *rig.Result {
	faulty, remaining, fault := job, rapid.IntRange(1, 30).Draw(t, "faulty write"), rapid.SampledFrom(faults).Draw(t, "fault")
	faulty.Inject = func(call wire.Call) wire.Fault {
		if call.Write {
			if remaining--; remaining == 0 {
				return fault
			}
		}
		return wire.NoFault
	}
	ended, wait := o.Start(faulty)
	<-ended
	result := o.Must(job)
	if wait(); fault == wire.KilledLate {
		return o.Must(job)
	}
	return result
}

// checkAgainstFreshCloud holds a history against one clean apply of its last manifest, under another reply order.
func checkAgainstFreshCloud(t *rapid.T, m *model, result *rig.Result, state, foreign rig.State) {
	fresh, freshForeign := newCloud(t, 7)
	fresh.Apply(m.manifest())
	// Which pool port a NIC holds depends on history, so ports are compared by their claims alone.
	own := func(state, foreign rig.State) []string {
		var claims []string
		for _, port := range state.Kind("port") {
			if tags := fmt.Sprint(port.Fields["tags"]); strings.Contains(tags, "bc1.") {
				claims = append(claims, fmt.Sprint(strings.Fields(tags[strings.Index(tags, "bc1."):])[0][:20], port.Fields["device_id"] != ""))
			}
		}
		return append(claims, state.Without(foreign).Shape(nil)...)
	}
	if difference := rig.Difference(own(fresh.State(), freshForeign), own(state, foreign)); difference != "" {
		t.Fatalf("converges:\n%s\nwith the manifest:\n%s", difference, m.manifest())
	}
	if difference := rig.Difference(neighbour(foreign), neighbour(state)); difference != "" {
		t.Fatalf("touches only its own:\n%s", difference)
	}
	for _, object := range report.Objects(result.Plan) {
		if set, ok := object.(*v1alpha1.ServerSet); ok {
			for _, server := range set.Status.Servers {
				if want := server.Ports[m.primaryIndex()].Addresses[0].Address; server.PrimaryAddress != want {
					t.Fatalf("is deterministic: the primary address of %s is %s, want %s", server.Name, server.PrimaryAddress, want)
				}
			}
		}
	}
}

func neighbour(state rig.State) []string {
	var revisions []string
	for _, r := range state {
		if strings.Contains(fmt.Sprint(r.Fields["description"]), "berth/1 s-2 ") {
			revisions = append(revisions, fmt.Sprint(r.Kind, r.ID, r.Fields["revision_number"]))
		}
	}
	return revisions
}

// meddle changes one of the stack's resources by hand. What the cloud refuses is no change.
func meddle(t *rapid.T, o *rig.OpenStack, foreign rig.State) {
	changes := [][4]string{
		{"port", http.MethodDelete, "ports/", ""},
		{"port", http.MethodPut, "ports/", `{"port": {"name": "renamed"}}`},
		{"floatingip", http.MethodDelete, "floatingips/", ""},
		{"floatingip", http.MethodPut, "floatingips/", `{"floatingip": {"port_id": null}}`},
		{"server", http.MethodDelete, "servers/", ""},
		{"router", http.MethodPut, "routers/", `{"router": {"routes": []}}`},
		{"network", http.MethodPut, "networks/", `{"network": {"description": ""}}`},
		{"security_group_rule", http.MethodDelete, "security-group-rules/", ""},
		{"security_group", http.MethodDelete, "security-groups/", ""},
	}
	change := rapid.SampledFrom(changes).Draw(t, "outside change")
	victims := o.State().Without(foreign).Kind(change[0])
	victims = slices.DeleteFunc(victims, func(r wire.Record) bool { return rig.KeyOf(r) == "" && r.Kind != "security_group_rule" })
	slices.SortStableFunc(victims, func(a, b wire.Record) int { return strings.Compare(string(rig.KeyOf(a)), string(rig.KeyOf(b))) })
	if pick := rapid.IntRange(0, 20).Draw(t, "victim"); len(victims) > 0 {
		_, _ = o.Client("lab").Try(change[1], change[2]+victims[pick%len(victims)].ID, "%s", change[3])
	}
}

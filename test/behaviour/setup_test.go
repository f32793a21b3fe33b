// Package behaviour tests what Berth does to the simulated clouds, through the engine and the real drivers.
// A test named TestCaseNN is a fault that users of other tools reported.
package behaviour

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/report"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// project is one test's cloud.
type project struct {
	*rig.OpenStack
	t *testing.T
	// user acts in the same project as Berth, by hand.
	user  *rig.Client
	start rig.State
}

func onSandbox(t *testing.T, options sandbox.Options, test func(p *project)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		o := rig.NewOpenStack(t, options)
		p := &project{OpenStack: o, t: t, user: o.Client("lab")}
		// The first list makes the project's default group.
		p.user.List("security-groups")
		p.start = p.State()
		test(p)
	})
}

var plain = sandbox.Options{BootTime: 3 * time.Second}

// made returns what has appeared since the test began, but for the port that OVN gives every network.
func (p *project) made(kind string) rig.State {
	return slices.DeleteFunc(p.State().Without(p.start).Kind(kind), func(r wire.Record) bool { return r.Fields["device_owner"] == "network:distributed" })
}

func (p *project) wantCount(kind string, want int) {
	p.t.Helper()
	if got := len(p.made(kind)); got != want {
		p.t.Fatalf("there are %d of %s, want %d", got, kind, want)
	}
}

// one returns the one resource with that key.
func (p *project) one(key cloud.Key) wire.Record {
	p.t.Helper()
	found := p.State().Marked(key)
	if len(found) != 1 {
		p.t.Fatalf("%d resources are marked %s", len(found), key)
	}
	return found[0]
}

func (p *project) byID(id string) wire.Record {
	p.t.Helper()
	for _, record := range p.State() {
		if record.ID == id {
			return record
		}
	}
	p.t.Fatalf("%s does not exist", id)
	return wire.Record{}
}

func (p *project) networkID(name string) string { return p.user.List("networks?name=" + name)[0].ID }

// destroyClean destroys a stack, and fails unless the cloud is then as the test found it.
func (p *project) destroyClean(stack string) {
	p.t.Helper()
	p.Must(rig.Destroy(stack))
	p.wantAsFound()
}

func (p *project) wantAsFound() {
	p.t.Helper()
	if difference := rig.Difference(nil, p.State().Shape(p.start)); difference != "" {
		p.t.Fatalf("the cloud is not as it was found:\n%s", difference)
	}
}

func (p *project) fails(job rig.Job, phrases ...string) *rig.Result {
	p.t.Helper()
	return fails(p.t, p.Cloud, job, phrases)
}

// fails runs a job whose error has to say each of the phrases.
func fails(t *testing.T, c *rig.Cloud, job rig.Job, phrases []string) *rig.Result {
	t.Helper()
	result := c.Run(job)
	if result.Err == nil {
		t.Fatalf("the run succeeded; want an error that says %q", phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(result.Err.Error(), phrase) {
			t.Fatalf("the error does not say %q:\n%v", phrase, result.Err)
		}
	}
	return result
}

func (p *project) failsUnwritten(job rig.Job, phrases ...string) {
	p.t.Helper()
	wantNoWrite(p.t, p.fails(job, phrases...))
}

func wantNoWrite(t *testing.T, result *rig.Result) {
	t.Helper()
	if writes := result.Line.Writes(); len(writes) > 0 {
		t.Fatalf("the refused run wrote: %s", writes[0].Name)
	}
}

func (p *project) wantUnwritten(ids []string, results ...*rig.Result) {
	p.t.Helper()
	for _, result := range results {
		for _, write := range result.Line.Writes() {
			for _, id := range ids {
				if strings.Contains(write.Path+write.Body, id) {
					p.t.Errorf("%s %s reached %s", write.Name, write.Body, id)
				}
			}
		}
	}
}

func with(manifest string, request engine.Request) rig.Job {
	return rig.Job{Manifest: manifest, Request: request}
}

func strict(manifest string) rig.Job { return with(manifest, engine.Request{AllOrNothing: true}) }

func field(record wire.Record, name string) string { return fmt.Sprint(record.Fields[name]) }

func object[T v1alpha1.Object](result *rig.Result, name string) T {
	for _, o := range report.Objects(result.Plan) {
		if typed, ok := o.(T); ok && o.GetName() == name {
			return typed
		}
	}
	panic("no object named " + name)
}

const (
	onePort    = "ports: [{name: main, network: {ref: lan}}]"
	publicPort = "ports: [{name: main, network: {ref: lan}, publicIP: {}}]"
)

var publicServer = rig.Manifest("s", rig.LAN, rig.Edge, "Server a: "+rig.Tiny+publicPort)

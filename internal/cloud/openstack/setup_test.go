package openstack_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/openstack"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
)

const (
	baseURL = "http://sandbox.invalid"
	lan     = "Network lan {subnets: [{name: main, cidr: 10.0.0.0/24}]}"
	edge    = "Router edge {gateway: {}, subnets: [{ref: lan/main}]}"
)

// project is the sandbox's project demo, in which the stack "s" is applied.
type project struct {
	*testing.T
	*sandbox.Cloud
	line *wire.Line
}

func inProject(t *testing.T, options sandbox.Options, test func(*project)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		box := sandbox.New(options)
		test(&project{T: t, Cloud: box, line: &wire.Line{Next: wire.Direct(box)}})
	})
}

func (p *project) driver() *openstack.Driver {
	p.Helper()
	driver, err := openstack.Connect(p.Context(), openstack.Config{Cloud: "lab", CloudsYAML: p.CloudsYAML(baseURL), Transport: p.line})
	if err != nil {
		p.Fatal(err)
	}
	return driver
}

// parse reads objects that are each written as KIND NAME SPEC.
func parse(t *testing.T, objects ...string) *cloud.Objects {
	t.Helper()
	var text strings.Builder
	for _, object := range append([]string{"Stack s {openstack: {cloud: lab}}"}, objects...) {
		words := strings.SplitN(object, " ", 3)
		fmt.Fprintf(&text, "---\napiVersion: berth.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", words[0], words[1], strings.Join(strings.Fields(words[2]), " "))
	}
	parsed, err := manifest.Parse("test.yaml", []byte(text.String()), manifest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func (p *project) engine() *engine.Engine {
	return engine.New(p.driver(), engine.Options{Stack: "s", Manager: cloud.ManagerCLI})
}

func (p *project) run(request engine.Request) error {
	_, err := p.engine().Apply(p.Context(), request)
	return err
}

func (p *project) try(objects ...string) error {
	p.Helper()
	return p.run(engine.Request{Objects: parse(p.T, objects...), Prune: true, AllOrNothing: true, AllowReplace: func(cloud.Key) bool { return true }})
}

func (p *project) apply(objects ...string) {
	p.Helper()
	if err := p.try(objects...); err != nil {
		p.Fatal(err)
	}
}

func (p *project) destroy() {
	p.Helper()
	if err := p.run(engine.Request{Destroy: true}); err != nil {
		p.Fatal(err)
	}
}

// settle lets the cloud finish what it has begun.
func (p *project) settle() { time.Sleep(time.Minute) }

// call makes a request that must succeed, and returns the ID in its reply, if there is one.
func (p *project) call(user, method, path, format string, args ...any) string {
	p.Helper()
	status, reply := p.Call(user, method, path, fmt.Sprintf(format, args...))
	if status >= 300 {
		p.Fatalf("%s %s: %d %v", method, path, status, reply)
	}
	for _, value := range reply {
		if resource, ok := value.(map[string]any); ok && resource["id"] != nil {
			return resource["id"].(string)
		}
	}
	return ""
}

func (p *project) all(kind string) []wire.Record {
	return slices.DeleteFunc(p.Records(), func(r wire.Record) bool { return r.Kind != kind })
}

// the returns the one record of a kind that has the name, or the only one.
func (p *project) the(kind, name string) wire.Record {
	p.Helper()
	found := slices.DeleteFunc(p.all(kind), func(r wire.Record) bool { return name != "" && r.Fields["name"] != name })
	if len(found) != 1 {
		p.Fatalf("the cloud has %d of %s %q", len(found), kind, name)
	}
	return found[0]
}

func text(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// expect checks that a field's JSON has each text, or with a leading ! lacks it.
func (p *project) expect(r wire.Record, field string, texts ...string) {
	p.Helper()
	have := text(r.Fields[field])
	for _, want := range texts {
		if want, absent := strings.CutPrefix(want, "!"); strings.Contains(have, want) == absent {
			p.Errorf("%s %s is %s; want it to have %s: %t", r.Kind, field, have, want, !absent)
		}
	}
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, want := range texts {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v; want one with %q", err, want)
		}
	}
}

func server(options string) string {
	return "Server web {image: {name: cirros}, flavor: {name: m1.tiny}, ports: [{name: a, network: {ref: lan}}], " + options + "}"
}

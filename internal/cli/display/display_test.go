package display

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPlanReadsAtAGlance(t *testing.T) {
	var out strings.Builder
	NewScreen(&out).Plan(&engine.Plan{Steps: []*engine.Step{
		{Key: "network/lan", ID: "net-1", Action: engine.None, Outcome: engine.Done},
		{Key: "network/lan/facet", ID: "net-1", Action: engine.None, Outcome: engine.Done, Warnings: []string{"take care"}},
		{Key: "port/new", Type: "port", Action: engine.Create, Outcome: engine.Planned, Why: "it does not exist", Changes: []engine.Change{
			{Field: "network", New: cloud.ValueOf("net-1")}, {Field: "subnet", New: cloud.ValueOf("net-12")},
		}},
		{Key: "server/a", Type: "server", Action: engine.Replace, Outcome: engine.Planned, Why: "image cannot change in place", Changes: []engine.Change{
			{Field: "image", Old: cloud.ValueOf("one"), New: cloud.ValueOf("two"), Behaviour: cloud.Replace},
			{Field: "description", New: cloud.ValueOf("a, b")},
			{Field: "tags", Old: cloud.Set("a", "b"), New: cloud.Set("b", "c")},
		}},
		{Key: "server/b", Action: engine.Create, Outcome: engine.Blocked, Message: "no such image"},
		{Key: "route/b", Action: engine.Create, Outcome: engine.Waiting, Message: "waiting for server/b"},
		{Key: "port/old", Type: "port", ID: "p-1", Action: engine.Orphan, Outcome: engine.Done},
		{Type: "route", ID: "r-1", Action: engine.Retain, Outcome: engine.Done, Why: "it is retained"},
	}})
	wantText(t, out.String(), `
  + port/new  create port: it does not exist
      network: network/lan; subnet: net-12
  ± server/a  replace server: image cannot change in place
      image: one -> two (forces replacement)
      description: (none) -> a, b
      tags:
        - a
        + c
  ! server/b  blocked: no such image
  … route/b   waiting for server/b

Warning: network/lan/facet: take care

Not in the files (apply with --prune to remove them):
  ? port/old  port p-1

Retained (destroy with --include-retained to remove them):
  = route r-1  route r-1: it is retained

Plan: 1 to create, 1 to replace, 1 waiting, 1 blocked, 1 not in the files, 1 retained, 2 unchanged.
`)
}

const hostile = "a\x1b[2J\x1b]0;title\a\u009b1m\r\nforged\u202e\x00\x7f\xffz"

func serverIn(state string) []v1alpha1.Object {
	server := &v1alpha1.Server{}
	server.Name, server.Status.ID, server.Status.State, server.Status.PrimaryAddress = "web", "id-1", state, "10.0.0.5"
	return []v1alpha1.Object{server}
}

func TestForeignTextCannotSteerATerminal(t *testing.T) {
	step := &engine.Step{
		Type: "port", Name: hostile, Action: engine.Update, Outcome: engine.Planned, Why: hostile, Message: hostile,
		Warnings: []string{hostile}, Changes: []engine.Change{{Field: hostile, Old: cloud.ValueOf(hostile), New: cloud.ValueOf(hostile)}},
	}
	plan := &engine.Plan{Steps: []*engine.Step{step}}
	for name, write := range map[string]func(*Screen){
		"plan":   func(s *Screen) { s.Plan(plan) },
		"status": func(s *Screen) { s.Status(serverIn(hostile), true) },
		"error":  func(s *Screen) { s.Error(errors.New(hostile)) },
		"shortfall": func(s *Screen) {
			s.Error(Shortfall("blocked", []*engine.Step{{Outcome: engine.Blocked, Message: hostile}}))
		},
		"waits": func(s *Screen) { s.Waits([]*engine.Step{{Outcome: engine.Waiting, Message: hostile}}) },
		"note":  func(s *Screen) { s.Progress(false).Note(hostile) },
		"progress": func(s *Screen) {
			s.Progress(false).Observe(engine.Event{Type: "port", ID: hostile, Outcome: engine.Waiting, Message: hostile})
		},
		"dot":     func(s *Screen) { _ = Dot(s.w, plan) },
		"mermaid": func(s *Screen) { _ = Mermaid(s.w, plan) },
		"json":    func(s *Screen) { _ = JSON(s.w, plan) },
		"yaml":    func(s *Screen) { _ = YAML(s.w, plan) },
		"ansible": func(s *Screen) { _ = Ansible(s.w, "shop", serverIn(hostile), false) },
	} {
		var out strings.Builder
		write(NewScreen(&out))
		text, forbidden := out.String(), "\x1b\a\u009b\r\x00\x7f\u202e"
		if !strings.Contains(text, "forged") || strings.Contains(text, "\nforged") || strings.ContainsAny(text, forbidden) {
			t.Errorf("%s wrote %q", name, text)
		}
	}
}

func TestEncodersEscapeTextAndKeepItExactly(t *testing.T) {
	for _, text := range []string{
		strings.ToValidUTF8(hostile, ""), "a\u202ez", "\u200f", "it's: \u2066x\u2069", "one\n\u061ctwo\n", "a\u0085z", "a\tz", `\` + "\u202e",
		strings.Repeat("a long line \u202e", 20),
	} {
		want := &v1alpha1.Network{}
		want.APIVersion, want.Kind, want.Name = "berth.dev/v1alpha1", "Network", "no"
		want.Annotations = map[string]string{text: text, "other": "one\n  two\n", "number": "010"}
		for name, encode := range map[string]func(io.Writer, any) error{
			"json": JSON, "yaml": YAML,
			"manifests": func(w io.Writer, object any) error { return Manifests(w, []v1alpha1.Object{object.(v1alpha1.Object)}) },
		} {
			var out bytes.Buffer
			got := &v1alpha1.Network{}
			err := errors.Join(encode(&out, want), yaml.Unmarshal(out.Bytes(), got))
			if err != nil || !cmp.Equal(got, want) || bytes.ContainsFunc(out.Bytes(), needsEscape) {
				t.Errorf("%s wrote %q as %q: %v", name, text, &out, err)
			}
		}
	}
}

func TestLabelsAndInventoriesHoldForeignTextAsText(t *testing.T) {
	plan := &engine.Plan{Steps: []*engine.Step{{Type: "port", Name: `"]<b>\`, Action: engine.Delete, Outcome: engine.Planned}}}
	var out strings.Builder
	if err := errors.Join(Dot(&out, plan), Mermaid(&out, plan), Ansible(&out, "shop", serverIn("{{ 6 * 7 }}"), false)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`[label="port \"]<b>\\\ndelete"`, `["port #34;#93;#60;b#62;#92;<br>delete"]`, `berth_state: !unsafe "{{ 6 * 7 }}"`,
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %s in:\n%s", want, &out)
		}
	}
}

func TestAnsibleHostIgnoresAnotherPortsPublicAddress(t *testing.T) {
	port := func(private, public string) v1alpha1.ServerPortStatus {
		return v1alpha1.ServerPortStatus{PortDetails: v1alpha1.PortDetails{Addresses: []v1alpha1.Address{
			{Type: v1alpha1.InternalIP, Address: private}, {Type: v1alpha1.ExternalIP, Address: public},
		}}}
	}
	e := entry{ServerStatus: v1alpha1.ServerStatus{
		PrimaryAddress: "10.0.0.5", Ports: []v1alpha1.ServerPortStatus{port("10.0.1.5", "203.0.113.1"), port("10.0.0.5", "203.0.113.2")},
	}}
	wantText(t, e.reachableAddress(), "203.0.113.2")
	e.Ports[1].Addresses = e.Ports[1].Addresses[:1]
	wantText(t, e.reachableAddress(), "10.0.0.5")
}

func TestPlainProgressShowsARepeatedWaitOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		progress := NewScreen(&out).Progress(true)
		for _, outcome := range []engine.Outcome{engine.Planned, engine.Waiting, engine.Waiting, engine.Done} {
			progress.Observe(engine.Event{
				Key: "server/a", Type: "server", ID: "id-1", Action: engine.Create, Outcome: outcome, Message: "waiting for server id-1 to come up", Wait: engine.Wait{ID: "id-1"},
			})
			progress.Observe(engine.Event{Outcome: engine.Waiting, Message: "waiting for the lease"})
			time.Sleep(time.Second)
		}
		progress.Close()
		wantText(t, out.String(), `
    server/a  creating
  … waiting for the lease
  … server/a  waiting for it to come up
  + server/a  created (3s)

`)
	})
}

func TestLiveRowsFitTheTerminalAndAreErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		progress := (&Screen{w: &out, size: func() (int, int) { return 20, 5 }}).Progress(true)
		for _, name := range strings.Fields("a b c d e f") {
			progress.Observe(engine.Event{Key: cloud.KindServer.Key(name), Outcome: engine.Waiting, Message: "waiting for a long while"})
		}
		time.Sleep(frameTime + 1)
		progress.Close()
		frame, rest, _ := strings.Cut(out.String(), "\r")
		wantText(t, frame, `
  ⠙ server/a  wait…
  ⠙ server/b  wait…
  ⠙ server/c  wait…
  ⠙ reading the cl…
`)
		wantText(t, rest, ansi.CursorUp(4)+ansi.EraseScreenBelow)
	})
}

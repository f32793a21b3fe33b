//go:build e2e

// Package tofu runs the real provider binary under real OpenTofu, against the sandbox and the lab.
package tofu

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/test/rig"
)

// cliConfig leads OpenTofu to the provider that was just built, so that it asks no registry.
var cliConfig string

func TestMain(m *testing.M) {
	if _, err := exec.LookPath("tofu"); err != nil {
		log.Fatalf("these tests need OpenTofu; run make e2e: %v", err)
	}
	folder, err := os.MkdirTemp("", "berth-tofu")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", folder, "../../cmd/terraform-provider-berth").CombinedOutput(); err != nil {
		log.Fatalf("building the provider: %v\n%s", err, output)
	}
	cliConfig = filepath.Join(folder, "tofurc")
	overrides := fmt.Sprintf("provider_installation {\n  dev_overrides {\n    %q = %q\n  }\n}\n", "berth/berth", folder)
	if err := os.WriteFile(cliConfig, []byte(overrides), 0o600); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// workspace is a folder with a configuration and its state.
type workspace struct {
	t   *testing.T
	dir string
	env []string
}

// newWorkspace starts from a folder of examples/terraform, or from nothing, with these provider settings.
func newWorkspace(t *testing.T, example, settings string, env ...string) *workspace {
	w := &workspace{t: t, dir: t.TempDir(), env: env}
	if example != "" {
		w.must(os.CopyFS(w.dir, os.DirFS("../../examples/terraform/"+example)))
	}
	w.write("provider.tf", `terraform {
		required_providers {
			berth = { source = "berth/berth" }
		}
	}
	provider "berth" {
		`+settings+`
	}`)
	return w
}

func (w *workspace) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *workspace) write(name, content string) {
	w.t.Helper()
	w.must(os.WriteFile(filepath.Join(w.dir, name), []byte(content+"\n"), 0o600))
}

func (w *workspace) loseState() {
	w.t.Helper()
	w.must(os.Remove(filepath.Join(w.dir, stateFile)))
}

const stateFile = "terraform.tfstate"

// command returns OpenTofu in a process group of its own, which the provider joins.
func (w *workspace) command(args ...string) (*exec.Cmd, *bytes.Buffer) {
	command, output := exec.Command("tofu", args...), &bytes.Buffer{}
	command.Dir, command.Stdout, command.Stderr = w.dir, output, output
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.dir, "TF_CLI_CONFIG_FILE=" + cliConfig, "TF_CLI_ARGS=-no-color", "TF_INPUT=0",
		"CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true",
	}, w.env...)
	return command, output
}

func (w *workspace) try(args ...string) (string, error) {
	command, output := w.command(args...)
	err := command.Run()
	return output.String(), err
}

func (w *workspace) run(args ...string) string {
	w.t.Helper()
	output, err := w.try(args...)
	if err != nil {
		w.t.Fatalf("tofu %v: %v\n%s", args, err, output)
	}
	return output
}

func (w *workspace) apply(args ...string) string {
	w.t.Helper()
	return w.run(append([]string{"apply", "-auto-approve"}, args...)...)
}

func (w *workspace) destroy() {
	w.t.Helper()
	w.run("destroy", "-auto-approve")
}

// fails runs a command that has to fail with these words.
func (w *workspace) fails(words string, args ...string) {
	w.t.Helper()
	output, err := w.try(args...)
	if err == nil {
		w.t.Fatalf("tofu %v succeeded:\n%s", args, output)
	}
	w.says(output, words)
}

// says ignores where OpenTofu breaks its lines.
func (w *workspace) says(output string, phrases ...string) {
	w.t.Helper()
	for _, words := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), words) {
			w.t.Errorf("the output lacks %q:\n%s", words, output)
		}
	}
}

func (w *workspace) wantEmptyPlan() {
	w.t.Helper()
	w.run("plan", "-detailed-exitcode")
}

// applyForActions applies, and returns the action that was planned for each address that had one.
func (w *workspace) applyForActions() map[string]string {
	w.t.Helper()
	actions := map[string]string{}
	for line := range strings.Lines(w.apply("-json")) {
		var message struct {
			Type   string
			Change struct {
				Action   string
				Resource struct{ Addr string }
			}
		}
		if json.Unmarshal([]byte(line), &message) == nil && message.Type == "planned_change" {
			actions[message.Change.Resource.Addr] = message.Change.Action
		}
	}
	return actions
}

type attributes map[string]any

func (a attributes) id() string { return fmt.Sprint(a["id"]) }

// state returns the attributes of each resource, by address.
func (w *workspace) state() map[string]attributes {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.dir, stateFile))
	w.must(err)
	var file struct {
		Resources []struct {
			Type, Name string
			Instances  []struct{ Attributes attributes }
		}
	}
	w.must(json.Unmarshal(data, &file))
	all := map[string]attributes{}
	for _, resource := range file.Resources {
		for _, instance := range resource.Instances {
			all[resource.Type+"."+resource.Name] = instance.Attributes
		}
	}
	return all
}

var equal = rig.Equal

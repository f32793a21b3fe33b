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
var cliConfig, providerFolder string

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
	providerFolder, cliConfig = folder, filepath.Join(folder, "tofurc")
	if err := os.WriteFile(cliConfig, []byte(installation(map[string]string{berthSource: folder})), 0o600); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

const berthSource = "berth/berth"

// installation returns the settings that take each provider from its folder.
func installation(folders map[string]string) string {
	var lines strings.Builder
	for source, folder := range folders {
		fmt.Fprintf(&lines, "%q = %q\n", source, folder)
	}
	return "provider_installation {\ndev_overrides {\n" + lines.String() + "}\n}\n"
}

// install has the workspace take its providers from other folders.
func (w *workspace) install(folders map[string]string) {
	w.write("tofurc", installation(folders))
	w.cliConfig = filepath.Join(w.dir, "tofurc")
}

// workspace is a folder with a configuration and its state.
type workspace struct {
	t         *testing.T
	dir       string
	env       []string
	cliConfig string
}

// newWorkspace starts from a folder of examples/terraform, or from nothing, with these provider settings.
func newWorkspace(t *testing.T, example, settings string, env ...string) *workspace {
	w := &workspace{t: t, dir: t.TempDir(), env: env, cliConfig: cliConfig}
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

func (w *workspace) read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.dir, name))
	w.must(err)
	return string(data)
}

// elsewhere returns a copy of the configuration without its state, as on another machine.
func (w *workspace) elsewhere() *workspace {
	other := &workspace{t: w.t, dir: w.t.TempDir(), env: w.env, cliConfig: w.cliConfig}
	files, err := filepath.Glob(filepath.Join(w.dir, "*.tf"))
	w.must(err)
	for _, file := range files {
		other.write(filepath.Base(file), w.read(filepath.Base(file)))
	}
	return other
}

func (w *workspace) loseState() {
	w.t.Helper()
	w.must(os.Remove(filepath.Join(w.dir, stateFile)))
}

// recovering sets recover on the provider from now on.
func (w *workspace) recovering() {
	w.write("recover_override.tf", `provider "berth" { recover = true }`)
}

const stateFile = "terraform.tfstate"

// command returns OpenTofu in a process group of its own, which the provider joins.
func (w *workspace) command(args ...string) (*exec.Cmd, *bytes.Buffer) {
	command, output := exec.Command("tofu", args...), &bytes.Buffer{}
	command.Dir, command.Stdout, command.Stderr = w.dir, output, output
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Env = append([]string{
		// Under make race, a race then ends the provider, which OpenTofu reports.
		"GORACE=halt_on_error=1",
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.dir, "TF_CLI_CONFIG_FILE=" + w.cliConfig, "TF_CLI_ARGS=-no-color", "TF_INPUT=0",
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
	var file struct {
		Resources []struct {
			Mode, Type, Name string
			Instances        []struct{ Attributes attributes }
		}
	}
	w.must(json.Unmarshal([]byte(w.read(stateFile)), &file))
	all := map[string]attributes{}
	for _, resource := range file.Resources {
		for _, instance := range resource.Instances {
			all[strings.TrimPrefix(resource.Mode+".", "managed.")+resource.Type+"."+resource.Name] = instance.Attributes
		}
	}
	return all
}

var equal = rig.Equal

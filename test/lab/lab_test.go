//go:build e2e

// Package lab runs the real berth binary against a real OpenStack of hack/lab, as a plain member of a project.
// A test whose name starts with TestOVN or TestZed needs that lab. The others run on either.
package lab

import (
	"bytes"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

var binary string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "berth-lab")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	binary = filepath.Join(folder, "berth")
	if output, err := exec.Command("go", "build", "-o", binary, "../../cmd/berth").CombinedOutput(); err != nil {
		log.Fatalf("building berth: %v\n%s", err, output)
	}
	m.Run()
}

// thorough is set by make lab-sweep.
func thorough() bool { return os.Getenv("BERTH_SWEEP") == "all" }

// stack is a stack on the lab, and the binary that manages it.
type stack struct {
	*project
	name, binary string
	// before is what the project held when the stack was new.
	before rig.State
}

// newStack returns a stack in a project of its own.
func newStack(t *testing.T) *stack { return newProject(t).newStack() }

func (p *project) newStack() *stack {
	s := &stack{project: p, name: fmt.Sprintf("e2e%08x", rand.Uint32()), binary: binary, before: p.contents()}
	p.t.Cleanup(func() {
		if p.t.Failed() {
			s.start(nil, "", "destroy", "--cloud", "lab", "--yes", "--include-retained").wait()
		}
	})
	return s
}

// process is one run of the binary, in an empty folder, behind its own proxy.
type process struct {
	command        *exec.Cmd
	line           *wire.Line
	stdout, stderr bytes.Buffer
	exit           int
}

func (s *stack) start(inject func(wire.Call) wire.Fault, manifest string, args ...string) *process {
	s.t.Helper()
	return s.startExactly(inject, manifest, append(args, "--stack", s.name)...)
}

func (s *stack) startExactly(inject func(wire.Call) wire.Fault, manifest string, args ...string) *process {
	s.t.Helper()
	p := &process{line: &wire.Line{Next: http.DefaultTransport, Inject: inject, Lateness: rig.Lateness}}
	if manifest != "" {
		args = append(args, "-f", "-")
	}
	started := make(chan struct{})
	p.line.Killed = func() {
		<-started
		_ = p.command.Process.Kill()
	}
	p.command = exec.Command(s.binary, args...)
	p.command.Dir, p.command.Stdin, p.command.Stdout, p.command.Stderr = s.t.TempDir(), strings.NewReader(manifest), &p.stdout, &p.stderr
	p.command.Env = []string{"OS_CLIENT_CONFIG_FILE=" + rig.Proxy(s.t, p.line, s.cloudsYAML), "HOME=" + p.command.Dir, "AWS_EC2_METADATA_DISABLED=true"}
	if err := p.command.Start(); err != nil {
		s.t.Fatal(err)
	}
	close(started)
	return p
}

func (p *process) wait() *process {
	_ = p.command.Wait()
	p.line.Drain()
	p.exit = p.command.ProcessState.ExitCode()
	return p
}

func (s *stack) succeeded(p *process) *process {
	s.t.Helper()
	if p.wait().exit != 0 {
		s.t.Fatalf("%v exited with %d:\n%s\n%s", p.command.Args[1:], p.exit, &p.stdout, &p.stderr)
	}
	return p
}

func (s *stack) run(manifest string, args ...string) *process {
	s.t.Helper()
	return s.succeeded(s.start(nil, manifest, args...))
}

func (s *stack) apply(manifest string, flags ...string) *process {
	s.t.Helper()
	return s.run(manifest, append([]string{"apply", "--yes"}, flags...)...)
}

// wantQuiet requires an empty plan, and an apply that writes nothing.
func (s *stack) wantQuiet(manifest string) {
	s.t.Helper()
	s.run(manifest, "plan", "--detailed-exitcode")
	if writes := s.apply(manifest).line.Writes(); len(writes) > 0 {
		s.t.Errorf("a second apply wrote: %s %s", writes[0].Name, writes[0].Body)
	}
}

func (s *stack) destroy(flags ...string) *process {
	s.t.Helper()
	return s.run("", append([]string{"destroy", "--cloud", "lab", "--yes"}, flags...)...)
}

func (s *stack) destroyClean(flags ...string) *process {
	s.t.Helper()
	p := s.destroy(flags...)
	if left := s.state(); len(left) > 0 {
		s.t.Errorf("destroy left %v", left)
	}
	return p
}

// state returns what the project has gained since the stack was new, marked or not, and whatever else names the stack.
func (s *stack) state() rig.State {
	return slices.DeleteFunc(s.contents(), func(r wire.Record) bool {
		return slices.ContainsFunc(s.before, func(old wire.Record) bool { return old.ID == r.ID }) && !strings.Contains(fmt.Sprint(r.Fields), s.name)
	})
}

// shape is the same for two stacks that ended alike.
func (s *stack) shape() []string {
	shape, names := s.state().Shape(nil), strings.NewReplacer(s.name, "STACK", s.id, "PROJECT", s.userID, "USER")
	for i := range shape {
		shape[i] = names.Replace(shape[i])
	}
	// Neutron copies a port's status from OVN in the background, which on a busy lab takes a minute.
	return slices.DeleteFunc(shape, func(line string) bool {
		return strings.HasPrefix(line, "port ") && strings.Contains(line, ": status: ")
	})
}

func (s *stack) one(state rig.State, key cloud.Key) wire.Record {
	s.t.Helper()
	found := state.Marked(key)
	if len(found) != 1 {
		s.t.Fatalf("%d resources are marked %s", len(found), key)
	}
	return found[0]
}

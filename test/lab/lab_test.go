//go:build e2e

// Package lab runs the real berth binary against the real OpenStack of hack/lab, as its non-admin user.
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

// stack is one test's stack on the lab. Its name is new, so that tests can share the project.
type stack struct {
	t    *testing.T
	name string
	user *rig.Client
}

func newStack(t *testing.T) *stack {
	s := &stack{t: t, name: fmt.Sprintf("e2e%08x", rand.Uint32()), user: client(t, "lab")}
	t.Cleanup(func() {
		if t.Failed() {
			s.start(nil, "", "destroy", "--cloud", "lab", "--yes", "--include-retained").wait()
		}
	})
	return s
}

func client(t *testing.T, cloud string) *rig.Client {
	return rig.NewClient(t, rig.LabCloudsYAML(t), cloud, http.DefaultTransport)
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
	p := &process{line: &wire.Line{Next: http.DefaultTransport, Inject: inject, Lateness: rig.Lateness}}
	args = append(args, "--stack", s.name)
	if manifest != "" {
		args = append(args, "-f", "-")
	}
	started := make(chan struct{})
	p.line.Killed = func() {
		<-started
		_ = p.command.Process.Kill()
	}
	p.command = exec.Command(binary, args...)
	p.command.Dir, p.command.Stdin, p.command.Stdout, p.command.Stderr = s.t.TempDir(), strings.NewReader(manifest), &p.stdout, &p.stderr
	p.command.Env = []string{"OS_CLIENT_CONFIG_FILE=" + rig.Proxy(s.t, p.line, rig.LabCloudsYAML(s.t)), "HOME=" + p.command.Dir, "AWS_EC2_METADATA_DISABLED=true"}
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

func (s *stack) wantQuiet(manifest string) {
	s.t.Helper()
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

// state returns whatever names the stack, in a mark, a tag or a name.
func (s *stack) state() rig.State {
	var state rig.State
	for _, path := range []string{
		"networks", "subnets", "routers", "security-groups", "ports", "trunks", "floatingips", "subnetpools",
		"servers/detail?name=" + s.name, "os-server-groups", "lbaas/loadbalancers",
	} {
		state = append(state, s.user.List(path)...)
	}
	return slices.DeleteFunc(state, func(r wire.Record) bool { return !strings.Contains(fmt.Sprint(r.Fields), s.name) })
}

// shape is the same for two stacks that ended alike.
func (s *stack) shape() []string {
	shape := s.state().Shape(nil)
	for i := range shape {
		shape[i] = strings.ReplaceAll(shape[i], s.name, "STACK")
	}
	return shape
}

func (s *stack) one(state rig.State, key cloud.Key) wire.Record {
	s.t.Helper()
	found := state.Marked(key)
	if len(found) != 1 {
		s.t.Fatalf("%d resources are marked %s", len(found), key)
	}
	return found[0]
}

// fixture makes a resource by hand, and deletes it when the test ends.
func fixture(t *testing.T, c *rig.Client, path, body string, args ...any) string {
	t.Helper()
	id := c.Create(path, body, args...)
	t.Cleanup(func() { remove(t, c, path, id) })
	return id
}

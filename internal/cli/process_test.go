//go:build unix

package cli_test

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/internal/sandbox"
)

var netManifest = filepath.Join("testdata", "shared", "net.yaml")

// process is a running berth, with stdout and stderr as one stream.
type process struct {
	*exec.Cmd
	t      *testing.T
	ctx    context.Context
	lines  *bufio.Scanner
	output string
}

func start(t *testing.T, env []string, args ...string) *process {
	t.Helper()
	// Only a process that hangs meets this limit.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, "berth", args...), t: t, ctx: ctx}
	p.Env = append([]string{"HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true"}, env...)
	pipe, err := p.StdoutPipe()
	if err == nil {
		p.Stderr, p.lines = p.Stdout, bufio.NewScanner(pipe)
		err = p.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *process) readUntil(text string) {
	p.t.Helper()
	for !strings.Contains(p.output, text) {
		if !p.lines.Scan() {
			p.t.Fatalf("the output ended without %q:\n%s", text, p.output)
		}
		p.output += p.lines.Text() + "\n"
	}
}

// reaches waits until the process's request has stalled.
func (p *process) reaches(stalled <-chan struct{}) {
	p.t.Helper()
	p.readUntil("creating")
	select {
	case <-stalled:
	case <-p.ctx.Done():
		p.t.Fatalf("the request never came:\n%s", p.output)
	}
}

func (p *process) send(signal os.Signal) {
	p.t.Helper()
	if err := p.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

func (p *process) ends(code int, text string) {
	p.t.Helper()
	p.readUntil(text)
	for p.lines.Scan() {
		p.output += p.lines.Text() + "\n"
	}
	if _ = p.Wait(); p.ProcessState.ExitCode() != code {
		p.t.Fatalf("exit code %d, want %d:\n%s", p.ProcessState.ExitCode(), code, p.output)
	}
}

// stallingCloud serves a sandbox that holds the first request with that method and path until it is released.
func stallingCloud(t *testing.T, method, path string) (env []string, stalled <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	stall := sync.OnceFunc(func() {
		close(arrived)
		<-released
	})
	env = interceptedCloud(t, method, path, func(http.ResponseWriter) bool {
		stall()
		return false
	})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return env, arrived, release
}

// interceptedCloud serves a sandbox. Requests with that method and path go first to intercept, which reports whether it answered.
func interceptedCloud(t *testing.T, method, path string, intercept func(http.ResponseWriter) bool) (env []string) {
	dir := t.TempDir()
	handler, err := sandbox.Sandbox{Dir: dir}.OpenStack()
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != method || !strings.HasSuffix(r.URL.Path, path) || !intercept(w) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	clouds := filepath.Join(dir, "clouds.yaml")
	if err := os.WriteFile(clouds, sandbox.CloudsYAML(server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{"OS_CLIENT_CONFIG_FILE=" + clouds, "OS_CLOUD=lab"}
}

func TestInterruptFinishesTheWriteAndReleasesTheLease(t *testing.T) {
	t.Parallel()
	// Under nohup, berth would inherit a SIGHUP that is ignored.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	defer signal.Reset(syscall.SIGHUP)
	checkInterrupt(t, syscall.SIGTERM)
	checkInterrupt(t, syscall.SIGHUP)
}

func checkInterrupt(t *testing.T, interrupt os.Signal) {
	env, stalled, release := stallingCloud(t, http.MethodPost, "/networks")
	first := start(t, env, "apply", "-f", netManifest, "--cloud", "lab", "--yes")
	first.reaches(stalled)
	first.send(interrupt)
	first.readUntil("the writes in flight are finishing")
	first.send(syscall.SIGHUP)
	release()
	first.ends(1, "safe to run again: it was interrupted")

	start(t, env, "status", "--stack", "net").ends(0, "network/lan")
	second := start(t, env, "apply", "-f", netManifest, "--cloud", "lab", "--yes")
	second.ends(0, "Stack net is up to date")
	if strings.Contains(second.output, "lease") {
		t.Errorf("the lease was left behind:\n%s", second.output)
	}
}

func TestSecondInterruptQuitsAndTheNextWriterIsToldWhoHeldTheLease(t *testing.T) {
	t.Parallel()
	env, stalled, _ := stallingCloud(t, http.MethodPost, "/networks")
	first := start(t, env, "apply", "-f", netManifest, "--cloud", "lab", "--yes")
	first.reaches(stalled)
	first.send(os.Interrupt)
	first.readUntil("interrupt again to quit")
	first.send(os.Interrupt)
	first.ends(1, "")

	second := start(t, env, "destroy", "--stack", "net", "--yes")
	host, _ := os.Hostname()
	second.readUntil(fmt.Sprintf("@%s (%d) holds", host, first.Process.Pid))
	second.send(os.Interrupt)
	second.ends(1, "it was interrupted")
}

func TestTimeoutEndsARunOnACloudThatDoesNotAnswer(t *testing.T) {
	t.Parallel()
	env, _, _ := stallingCloud(t, http.MethodGet, "/networks")
	for _, command := range []string{"status", "destroy"} {
		start(t, env, command, "--stack", "net", "--timeout", "200ms").ends(1, "the --timeout of 200ms has passed")
	}
}

// An interrupt takes the path of a timeout, and can wait for the retry.
func TestARunThatIsCutShortShowsTheCloudsLastError(t *testing.T) {
	t.Parallel()
	for method, status := range map[string]int{http.MethodGet: http.StatusServiceUnavailable, http.MethodPost: http.StatusTooManyRequests} {
		var requests atomic.Int32
		retried := make(chan struct{})
		env := interceptedCloud(t, method, "/networks", func(w http.ResponseWriter) bool {
			if requests.Add(1) == 2 {
				close(retried)
			}
			http.Error(w, `{"NeutronError": {"message": "down for maintenance"}}`, status)
			return true
		})
		run := start(t, env, "apply", "-f", netManifest, "--cloud", "lab", "--yes")
		select {
		case <-retried:
		case <-run.ctx.Done():
			t.Fatal("the request was never retried")
		}
		run.send(os.Interrupt)
		run.ends(1, fmt.Sprintf("%d %s: down for maintenance)", status, http.StatusText(status)))
	}
}

func TestServePrintsSettingsThatReachTheSameSandbox(t *testing.T) {
	t.Parallel()
	box := []string{sandbox.DirVariable + "=" + t.TempDir()}
	server := start(t, box, "sandbox", "serve", "--listen", "localhost:0")
	server.readUntil("AWS_EC2_METADATA_DISABLED")
	var env []string
	for line := range strings.Lines(server.output) {
		if setting, isSetting := strings.CutPrefix(strings.TrimSpace(line), "export "); isSetting {
			env = append(env, strings.ReplaceAll(setting, "'", ""))
		}
	}
	start(t, box, "apply", "--sandbox", "-f", netManifest, "--yes").ends(0, "up to date")
	start(t, env, "stacks", "--region", "eu-west-1").ends(0, "There are no stacks on AWS region eu-west-1")
	start(t, env, "destroy", "--stack", "net", "--yes").ends(0, "Stack net is destroyed")
	start(t, box, "stacks", "--sandbox").ends(0, "There are no stacks")
	server.send(os.Interrupt)
	server.ends(0, "")
}

//go:build unix

package docs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/internal/sandbox"
)

// reader is somebody who follows a page: a home, a folder with the examples, and clouds that are really a sandbox.
type reader struct {
	t         *testing.T
	home, dir string
	// bin comes first in PATH.
	bin string
	env []string
}

func newReader(t *testing.T) *reader {
	r := &reader{t: t, home: t.TempDir(), dir: t.TempDir(), bin: t.TempDir()}
	for _, folder := range []string{"examples", "config"} {
		must(t, os.CopyFS(filepath.Join(r.dir, folder), os.DirFS(filepath.Join(checkout, folder))))
	}
	// Nothing else is inherited, so that no real credential or cluster is in reach.
	r.env = []string{
		"HOME=" + r.home, "PATH=" + r.bin + ":" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir(),
		"AWS_EC2_METADATA_DISABLED=true", "CHECKPOINT_DISABLE=1", "CLUSTERCTL_DISABLE_VERSIONCHECK=true", "TF_CLI_ARGS=-no-color",
	}
	r.serveClouds()
	r.lendCheckout()
	return r
}

func (r *reader) serveClouds() {
	server, err := sandbox.Sandbox{Dir: r.t.TempDir()}.Listen("127.0.0.1:0", sandbox.Faults{})
	must(r.t, err)
	ended := make(chan error)
	go func() { ended <- server.Serve(r.t.Context()) }()
	r.t.Cleanup(func() { must(r.t, <-ended) })

	var file map[string]map[string]any
	must(r.t, yaml.Unmarshal(sandbox.CloudsYAML(server.URL), &file))
	entry := file["clouds"][sandbox.CloudEntry("")]
	data, err := yaml.Marshal(map[string]any{"clouds": map[string]any{"lab": entry, "prod": entry, "dev": entry}})
	must(r.t, err)
	clouds := filepath.Join(r.dir, "clouds.yaml")
	must(r.t, os.WriteFile(clouds, data, 0o600))
	r.env = append(r.env, "OS_CLIENT_CONFIG_FILE="+clouds, "AWS_ENDPOINT_URL="+server.URL,
		"AWS_ACCESS_KEY_ID="+sandbox.AWSAccessKeyID, "AWS_SECRET_ACCESS_KEY="+sandbox.AWSSecretAccessKey)
}

// lendCheckout has go and make run in the checkout with the caller's caches, so that they compile nothing again.
func (r *reader) lendCheckout() {
	top, err := filepath.Abs(checkout)
	must(r.t, err)
	for _, name := range []string{"go", "make"} {
		if program, err := exec.LookPath(name); err == nil {
			script := fmt.Sprintf("#!/bin/sh\ncd %s && exec %s \"$@\"\n", quote(top), quote(program))
			must(r.t, os.WriteFile(filepath.Join(r.bin, name), []byte(script), 0o700))
		}
	}
	names := []string{"GOCACHE", "GOMODCACHE", "GOENV", "GOFLAGS", "GOPROXY", "GOTOOLCHAIN", "CGO_ENABLED"}
	values, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
	must(r.t, err)
	for i, value := range strings.Split(string(values), "\n")[:len(names)] {
		r.env = append(r.env, names[i]+"="+value)
	}
	r.env = append(r.env, "GOBIN="+r.bin)
	if tools := os.Getenv("TOOLS"); tools != "" {
		r.env = append(r.env, "TOOLS="+tools)
	}
	// Its uploader would outlive the test, and write to the home.
	telemetry := exec.Command("go", "telemetry", "off")
	telemetry.Env = r.env
	must(r.t, telemetry.Run())
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

var exitComment = regexp.MustCompile(`# exits (\d+)$`)

// script sends the output of each block to a file of its own, and stops at the first command that ends otherwise than it says.
func script(p *page, outputs string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "exec 3>&2\nset -uo pipefail\nfail() { echo \"$*\" >&3; exit 1; }\nstarted=\n")
	testdata, _ := filepath.Abs("testdata")
	if unseen, err := os.ReadFile(filepath.Join(testdata, p.name()+".sh")); err == nil {
		fmt.Fprintf(&text, "testdata=%s\nset -e\n%s\nset +e\n", quote(testdata), unseen)
	}
	for _, b := range p.blocks {
		fmt.Fprintf(&text, "exec >%s/%d 2>&1\n", quote(outputs), b.line)
		for _, command := range b.commands {
			if isUnrun(command) {
				continue
			}
			want := "0"
			if comment := exitComment.FindStringSubmatch(command); comment != nil {
				want = comment[1]
			}
			fmt.Fprintf(&text, "%s\ncode=$?; [ $code = %s ] || fail %s:%d: %s exited $code\n", command, want, p.path, b.line, quote(command))
			if strings.HasSuffix(command, "&") {
				text.WriteString("started+=\" $!\"\n")
			}
		}
	}
	return text.String() + "for job in $started; do kill -0 $job || fail 'a command in the background has ended'; done\n"
}

// follow runs the page's commands in one shell, and holds their output against what the page shows.
func (r *reader) follow(p *page) error {
	outputs := r.t.TempDir()
	log, err := os.Create(filepath.Join(outputs, "0"))
	must(r.t, err)
	keyboard, terminal, err := pty.Open()
	must(r.t, err)
	_, err = keyboard.WriteString(strings.Repeat("yes\n", 100))
	must(r.t, err)

	// Only a command that hangs meets this limit.
	ctx, cancel := context.WithTimeout(r.t.Context(), 20*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-c", script(p, outputs))
	shell.Dir, shell.Env, shell.Stdin, shell.Stdout, shell.Stderr = r.dir, r.env, terminal, log, log
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	must(r.t, shell.Start())
	failure := shell.Wait()
	_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL)
	must(r.t, errors.Join(keyboard.Close(), terminal.Close(), log.Close()))

	outputOf := func(line int) string {
		data, _ := os.ReadFile(filepath.Join(outputs, fmt.Sprint(line)))
		return string(data)
	}
	if failure != nil {
		transcript := outputOf(0)
		for _, b := range p.blocks {
			if output := outputOf(b.line); output != "" {
				transcript += fmt.Sprintf("--- the block at line %d printed:\n%s", b.line, output)
			}
		}
		return fmt.Errorf("%w: %s", failure, transcript)
	}
	for _, b := range p.blocks {
		switch output := outputOf(b.line); {
		case strings.Contains(output, "no tests to run"):
			failure = errors.Join(failure, fmt.Errorf("%s:%d runs no test:\n%s", p.path, b.line, output))
		case b.shown != nil && !matches(*b.shown, output):
			failure = errors.Join(failure, fmt.Errorf("%s:%d shows:\n%s\nbut prints:\n%s", p.path, b.line, *b.shown, output))
		}
	}
	return failure
}

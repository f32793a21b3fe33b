//go:build e2e && linux

package release

import (
	"bufio"
	"crypto/x509"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// startRegistry returns the address of an empty registry.
func startRegistry(t *testing.T) string {
	registry := exec.CommandContext(t.Context(), "crane", "registry", "serve", "--address", "127.0.0.1:0")
	log, err := registry.StderrPipe()
	must(t, err)
	must(t, registry.Start())
	t.Cleanup(func() { _ = registry.Wait() })
	line, err := bufio.NewReader(log).ReadString('\n')
	must(t, err)
	go func() { _, _ = io.Copy(io.Discard, log) }()
	_, port, found := strings.Cut(strings.TrimSpace(line), "serving on port ")
	if !found {
		t.Fatalf("the registry says %q", line)
	}
	return "127.0.0.1:" + port
}

func TestTheImageHoldsAControllerThatStarts(t *testing.T) {
	repository, root := startRegistry(t)+"/berth-controller", t.TempDir()
	image, noLogins := repository+":dev", []string{"DOCKER_CONFIG=" + t.TempDir()}
	run(t, checkout, noLogins, "make", "image", "IMAGE="+image, "ARCH="+runtime.GOARCH)
	if tags := run(t, root, noLogins, "crane", "ls", repository); tags != "dev\n" {
		t.Errorf("the tags are %q", tags)
	}

	var pushed struct {
		OS, Architecture string
		Config           struct {
			User       string
			Entrypoint []string
		}
	}
	must(t, json.Unmarshal([]byte(run(t, root, noLogins, "crane", "config", image)), &pushed))
	if pushed.OS+"_"+pushed.Architecture != platform || pushed.Config.User != "65532:65532" || !slices.Equal(pushed.Config.Entrypoint, []string{"/berth-controller"}) {
		t.Fatalf("the image's settings are %+v", pushed)
	}

	run(t, root, noLogins, "bash", "-o", "pipefail", "-c", `crane export "$0" - | tar -xp`, image)
	mustBeStatic(t, filepath.Join(root, "berth-controller"))
	contains(t, run(t, root, nil, "./berth-controller", "--help"), "leader-elect")
	certificates, err := os.ReadFile(filepath.Join(root, "etc/ssl/certs/ca-certificates.crt"))
	if must(t, err); !x509.NewCertPool().AppendCertsFromPEM(certificates) {
		t.Error("the image trusts no certificate")
	}
	if hidden := run(t, root, nil, "find", ".", "-mindepth", "1", "!", "-perm", "-o+r"); hidden != "" {
		t.Errorf("the image's user cannot read:\n%s", hidden)
	}
}

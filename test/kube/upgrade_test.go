//go:build e2e

package kube

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// The Makefile builds the last release from the history.
const released = "../../bin/released"

func TestObjectsOfTheLastReleaseNeedNoWrite(t *testing.T) {
	simulation := sandbox.New(sandbox.Options{Release: sandbox.Zed})
	var writes atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if wire.Describe(r, nil).Write {
			writes.Add(1)
		}
		simulation.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	n := newNamespace(t, "upgrade")
	vpn, err := os.ReadFile(filepath.Join(released, "examples/vpn.yaml"))
	if err != nil {
		t.Fatal("run make bin/released/berth-controller first: ", err)
	}
	n.kubectl("", "create", "secret", "generic", "office-vpn", "--from-literal", "clouds.yaml="+string(simulation.CloudsYAML(server.URL)))
	n.kubectl(strings.Replace(string(vpn), "  name: office-vpn\nspec:\n", "  name: office-vpn\nspec:\n  settleTime: 1s\n", 1), "apply", "-f", "-")
	metrics := freeAddress(t)
	args := []string{"--namespace", n.name, "--metrics-bind-address", metrics, "--health-probe-bind-address", "0"}
	stop := n.start(released, args...)
	t.Cleanup(stop)
	n.kubectl("", "wait", "--for", "condition=Ready", "berth", "--all", "--timeout", patience.String())
	stop()

	before := writes.Load()
	n.startController(args...)
	n.eventually("today's controller has logged in", func() bool {
		return strings.Contains(n.kubectl("", "get", "stack", "office-vpn", "-o", "yaml"), "berth.dev/project")
	})
	n.eventually("it has observed the stack", func() bool {
		return strings.Contains(n.fetch(metrics, "/metrics"), `berth_resources{namespace="upgrade"`)
	})
	n.kubectl("", "wait", "--for", "condition=Ready", "berth", "--all", "--timeout", "10s")
	rig.Equal(t, "the number of writes", writes.Load(), before)
	n.kubectl("", "delete", "berth", "--all", "--timeout", patience.String())
	for _, record := range simulation.Records() {
		rig.Equal(t, "the mark of what is left", rig.KeyOf(record), "")
	}
}

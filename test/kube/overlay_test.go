//go:build e2e

package kube

import (
	"bytes"
	"net/http/httptest"
	"testing"

	sandbox "github.com/berth/berth/internal/sandbox/openstack"
)

// docs/environments.md gives the other overlay to the command line.
func TestAnOverlayServesTheController(t *testing.T) {
	simulation := sandbox.New(sandbox.Options{})
	server := httptest.NewServer(simulation)
	t.Cleanup(server.Close)
	n := newNamespace(t, "staging")
	clouds := bytes.Replace(simulation.CloudsYAML(server.URL), []byte(" lab:"), []byte(" dev:"), 1)
	n.kubectl("", "create", "secret", "generic", "shop-staging", "--from-literal", "clouds.yaml="+string(clouds))
	n.startController("--namespace", n.name, "--metrics-bind-address", "0", "--health-probe-bind-address", "0")

	n.kubectl("", "apply", "-k", "../../examples/environments/staging")
	n.kubectl("", "wait", "--for", "condition=Ready", "berth", "--all", "--timeout", patience.String())
	// The overlay gives the base's port a public address.
	n.wantText(n.kubectl("", "get", "serverset", "web", "-o", "jsonpath={.status.servers[0].addresses}"), `"10.0.0.`, "ExternalIP")
	n.kubectl("", "delete", "berth", "--all")
}

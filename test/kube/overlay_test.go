//go:build e2e

package kube

import (
	"bytes"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/manifest"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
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

func TestKustomizeMergesNamedRulesAndLosesNone(t *testing.T) {
	base := rig.Manifest("s", `SecurityGroup web: ingress: [{protocol: ICMP}], rules: [
		{name: http, protocol: TCP, portRange: 80}, {name: ssh, protocol: TCP, portRange: 22, cidr: 0.0.0.0/0}, {name: debug, protocol: TCP, portRange: 6060}]`)
	_, patch, _ := strings.Cut(rig.Manifest("s", `SecurityGroup web: rules: [
		{name: ssh, cidr: 10.0.0.0/8}, {name: debug, $patch: delete}, {name: vrrp, protocol: 112}]`)[1:], "---\n")
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "berth"), os.DirFS("../../config/kustomize")); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"base.yaml": base, "patch.yaml": patch, "kustomization.yaml": "{components: [berth], resources: [base.yaml], patches: [{path: patch.yaml}]}"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	built, err := exec.CommandContext(t.Context(), "kubectl", "kustomize", dir).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, built)
	}
	objects, err := manifest.Parse("built.yaml", built, manifest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	rules := cloud.AllRules(cloud.Lookup[*v1alpha1.SecurityGroup](objects, cloud.KindSecurityGroup, "web").Spec)
	got := cloud.Each(rules, func(r cloud.PlacedRule) string {
		return strings.TrimSpace(r.Protocol.String() + " " + strings.TrimPrefix(r.PortRange.String(), "<nil>") + " " + r.CIDR)
	})
	rig.Equal(t, "the rules", cloud.Set(got...), "112, ICMP, TCP 22 10.0.0.0/8, TCP 80")
}

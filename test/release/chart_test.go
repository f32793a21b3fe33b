//go:build e2e

package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth/berth/test/rig"
)

// byName parses a stream of objects, less the one annotation that only the chart has.
func byName(t *testing.T, stream string) map[string]any {
	objects := map[string]any{}
	for document := range strings.SplitSeq(stream, "\n---\n") {
		var object map[string]any
		must(t, yaml.Unmarshal([]byte(document), &object))
		metadata := object["metadata"].(map[string]any)
		annotations, _ := metadata["annotations"].(map[string]any)
		delete(annotations, "helm.sh/resource-policy")
		objects[object["kind"].(string)+"/"+metadata["name"].(string)] = object
	}
	return objects
}

func TestTheChartInstallsWhatConfigHas(t *testing.T) {
	out := t.TempDir()
	run(t, "../..", nil, "make", "install-file", "chart", "OUT="+out, "VERSION=v0.1.0", "IMAGE=example.invalid/berth:1")
	plain, err := os.ReadFile(filepath.Join(out, "install.yaml"))
	must(t, err)
	want, chart := byName(t, string(plain)), filepath.Join(out, "berth-0.1.0.tgz")
	delete(want, "Namespace/berth-system")
	rendered := run(t, out, nil, "helm", "template", "berth", chart, "--namespace", "berth-system")
	rig.Equal(t, "the chart's objects", byName(t, rendered), want)
	rig.Equal(t, "the CRDs that outlive the release", strings.Count(rendered, "helm.sh/resource-policy: keep"), strings.Count(rendered, "\nkind: CustomResourceDefinition\n"))

	rendered = run(t, out, nil, "helm", "template", "berth", chart, "--namespace", "123", "--set",
		"image=example.invalid/other:2,args={--debug},replicas=2,resources.limits.memory=1Gi,nodeSelector.pool=edge,tolerations[0].key=edge,"+
			"imagePullSecrets[0].name=pull,serviceAccountAnnotations.role=berth")
	contains(t, rendered, `namespace: "123"`, "image: example.invalid/other:2", "- --leader-elect\n", "- --debug\n", "replicas: 2",
		"memory: 1Gi", "cpu: 50m", "pool: edge", "- key: edge", "- name: pull", "role: berth")
	if strings.Contains(rendered, "berth-system") {
		t.Error("an object is left in berth-system")
	}
	refusal, _ := exec.Command("helm", "template", "berth", chart, "--set", "arg=--debug").CombinedOutput()
	contains(t, string(refusal), "'arg' not allowed")
}

package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if !bytes.Equal(read(t, path), want) {
			t.Errorf("%s is stale: run go generate ./hack/gendocs", path)
		}
	}
}

func TestReferenceLinksLeadToOneHeading(t *testing.T) {
	page := strings.ToLower(string(read(t, referencePath)))
	for _, match := range regexp.MustCompile(`\]\(#([a-z0-9]+)\)`).FindAllStringSubmatch(page, -1) {
		if count := strings.Count(page, "# "+match[1]+"\n"); count != 1 {
			t.Errorf("%d headings for %s", count, match[1])
		}
	}
}

func TestAFieldWithoutABehaviourIsRefused(t *testing.T) {
	directory := t.TempDir()
	source := strings.ReplaceAll(`package p
// +kubebuilder:subresource:status
type Thing struct { Spec ThingSpec 'json:"spec"' }
type ThingSpec struct {
	// +berth:change=replace
	Marked Inner 'json:"marked"'
	Bare Inner 'json:"bare"'
	// +berth:change=inplace
	Misspelt Inner 'json:"misspelt"'
}
type Inner struct { Size int32 'json:"size"' }
`, "'", "`")
	if err := os.WriteFile(filepath.Join(directory, "p.go"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := loadAPI(directory)
	if err == nil {
		t.Fatal("no error")
	}
	if got := strings.Join(regexp.MustCompile(`Thing\S+`).FindAllString(err.Error(), -1), " "); got != "Thing.spec.bare.size Thing.spec.misspelt" {
		t.Errorf("got %v", err)
	}
}

func TestSchema(t *testing.T) {
	compiled, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) (problems error) {
		for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
			var document any
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
				return problems
			} else if err != nil {
				t.Fatal(err)
			}
			problems = errors.Join(problems, compiled.Validate(document))
		}
	}
	paths, _ := filepath.Glob("../../examples/*.yaml")
	for _, path := range paths {
		if err := validate(string(read(t, path))); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}

	example := string(read(t, "../../examples/control-plane.yaml")) + "---\nkind: List\nitems: [{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: b}}]\n"
	if err := validate(example); err != nil {
		t.Error(err)
	}
	for _, slip := range []struct{ right, wrong, want string }{
		{"allowedAddressPairs:", "allowedPairs:", "'allowedPairs' not allowed"},
		{"stringData:", "strings:", "'strings' not allowed"},
		{"kind: Router", "kind: Rooter", "'/kind'"},
		{"policy: SoftAntiAffinity", "policy: Apart", "'/spec/policy'"},
		{"replicas: 3", "replicas: three", "'/spec/replicas'"},
		{"name: main, cidr", "cidr", "missing property 'name'"},
	} {
		if err := validate(strings.Replace(example, slip.right, slip.wrong, 1)); err == nil || !strings.Contains(err.Error(), slip.want) {
			t.Errorf("%s: got %v", slip.wrong, err)
		}
	}
}

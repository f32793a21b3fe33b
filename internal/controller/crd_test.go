package controller

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth/berth/api/v1alpha1"
)

// The API server does not check a number against its format, and one that overflows would stop the controller from listing its kind.
func TestEveryNumberInASpecIsBounded(t *testing.T) {
	var check func(path string, node any)
	check = func(path string, node any) {
		if items, ok := node.([]any); ok {
			for _, item := range items {
				check(path, item)
			}
		}
		fields, _ := node.(map[string]any)
		if fields["format"] != nil && fields["type"] == "integer" && (fields["minimum"] == nil || fields["maximum"] == nil) {
			t.Errorf("%s needs the markers kubebuilder:validation:Minimum and Maximum", path)
		}
		for name, field := range fields {
			if name != "status" {
				check(path+"."+name, field)
			}
		}
	}
	files, _ := filepath.Glob("../../config/crd/*_*.yaml")
	listed, err := os.ReadFile("../../config/crd/kustomization.yaml")
	if err != nil || len(files) <= len(v1alpha1.MemberKinds()) {
		t.Fatalf("there are %d CRDs: %v", len(files), err)
	}
	for _, file := range files {
		var crd any
		data, err := os.ReadFile(file)
		if err != nil || yaml.Unmarshal(data, &crd) != nil || !strings.Contains(string(listed), filepath.Base(file)) {
			t.Fatalf("%s cannot be read, or is not in kustomization.yaml: %v", file, err)
		}
		check(filepath.Base(file), crd)
	}
}

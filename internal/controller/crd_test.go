package controller

import (
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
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
	for _, kind := range append([]v1alpha1.Object{&v1alpha1.Stack{}}, memberKinds...) {
		var crd any
		data, err := os.ReadFile("../../config/crd/berth.dev_" + strings.ToLower(cloud.KindName(kind)) + "s.yaml")
		if err != nil || yaml.Unmarshal(data, &crd) != nil {
			t.Fatalf("cannot read the CRD of %s: %v", cloud.KindName(kind), err)
		}
		check(cloud.KindName(kind), crd)
	}
}

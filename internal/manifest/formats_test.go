package manifest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEnumsAgreeWithTheAPI(t *testing.T) {
	declared, known := map[string]string{}, map[string]string{}
	paths, _ := filepath.Glob("../../api/v1alpha1/*.go")
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`validation:Enum=(\S+)\s+(?://.*\s+)*type (\w+)`).FindAllSubmatch(source, -1) {
			declared[string(match[2])] = string(match[1])
		}
	}
	for enum, values := range enums {
		known[enum.Name()] = strings.Join(values, ";")
	}
	if diff := cmp.Diff(declared, known); diff != "" {
		t.Error(diff)
	}
}

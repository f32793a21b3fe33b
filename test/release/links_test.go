// Package release checks what a user installs.
package release

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const (
	checkout = "../.."
	module   = "github.com/berth/berth"
)

func TestBerthLinksNoLibraryOfTheOtherFrontEnds(t *testing.T) {
	foreign := []string{"sigs.k8s.io/controller-runtime", "sigs.k8s.io/cluster-api", "github.com/hashicorp/terraform"}
	berth, others := imports(t, "./cmd/berth"), imports(t, "./cmd/berth-controller", "./cmd/terraform-provider-berth")
	for _, library := range foreign {
		if strings.Contains(berth, "\n"+library) {
			t.Errorf("berth links %s; `go list -deps ./cmd/berth` shows how", library)
		}
		if !strings.Contains(others, "\n"+library) {
			t.Errorf("no program links %s, so its name is out of date here", library)
		}
	}
}

func TestTheDockerfilesContextHasAllOfTheControllersSource(t *testing.T) {
	ignore, err := os.ReadFile(checkout + "/.dockerignore")
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(imports(t, "./cmd/berth-controller")) {
		own, isOwn := strings.CutPrefix(name, module+"/")
		if folder, _, _ := strings.Cut(own, "/"); isOwn && !slices.Contains(strings.Fields(string(ignore)), "!"+folder) {
			t.Errorf(".dockerignore leaves out %s", own)
		}
	}
}

func imports(t *testing.T, programs ...string) string {
	output, err := exec.Command("go", append([]string{"list", "-C", checkout, "-deps"}, programs...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

// Package release checks what a user installs.
package release

import (
	"os/exec"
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

func imports(t *testing.T, programs ...string) string {
	output, err := exec.Command("go", append([]string{"list", "-C", checkout, "-deps"}, programs...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

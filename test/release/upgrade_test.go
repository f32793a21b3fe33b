//go:build e2e && linux

package release

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The Makefile builds the last release from the history, with its examples beside it.
func TestTheLastReleasesStacksAndSandboxFilesPlanEmpty(t *testing.T) {
	released, err := filepath.Abs(filepath.Join(checkout, "bin/released"))
	must(t, err)
	today := filepath.Join(t.TempDir(), "berth")
	run(t, checkout, nil, "go", "build", "-o", today, "./cmd/berth")
	examples, _ := filepath.Glob(filepath.Join(released, "examples/*.yaml"))
	if len(examples) == 0 {
		t.Fatal("run make bin/released/berth first")
	}
	for _, example := range examples {
		t.Run(filepath.Base(example), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			env := []string{"BERTH_SANDBOX_DIR=" + filepath.Join(folder, "sandbox")}
			text, err := os.ReadFile(example)
			must(t, err)
			must(t, os.WriteFile(filepath.Join(folder, "s.yaml"), []byte(strings.Replace(string(text), "replicas: 20", "replicas: 2", 1)), 0o600))
			run(t, folder, env, filepath.Join(released, "berth"), "apply", "--sandbox", "-f", "s.yaml", "--yes")
			contains(t, run(t, folder, env, today, "plan", "--sandbox", "-f", "s.yaml", "--detailed-exitcode"), "Nothing to do")
			contains(t, run(t, folder, env, today, "destroy", "--sandbox", "-f", "s.yaml", "--include-retained", "--yes"), "Nothing is left")
		})
	}
}

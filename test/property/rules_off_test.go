package property

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Each row switches one safety rule off, by replacing some of the source, and names what the histories must then report.
var rulesOff = []struct{ rule, file, on, off, report string }{
	{"unreadable is not absent", "engine/plan/stack.go", "return s.checkReadable()", "return nil", "destroy succeeded|in its pool"},
	{"our own create stands", "engine/snapshot/observer.go", "case !o.recent[old.ID].IsZero():", "case false:", "two of|the run failed"},
	{"what a server needs goes after it", "engine/plan/plan.go", "p.orderRemovals(leftovers)", "", "without its public address"},
	{"a change keeps the disk", "cloud/openstack/server_resize.go", "Change: cloud.Restart", "Change: cloud.Replace", "went without consent"},
	{"a replacement can be undone", "engine/plan/replace.go", "d.Op = OpSupersede", "d.Op = OpReplace", "although its successor failed"},
	{"a roll keeps the service up", "engine/plan/plan.go", "p.planRolls()", "", "is down"},
	{"consent is narrow", "engine/plan/replace.go", "case desired.NeverReplace:", "case desired.NeverReplace && s.AllowReplace != nil:\n\t\treturn true", "without consent"},
	{"protection covers a prune", "engine/plan/stack.go", "return s.history.protected ||", "return s.history.protected && s.Destroy ||", "went without consent"},
	{"the project is named", "engine/run.go", "Project: in.Traits.Project, ", "", "names the project"},
	{"a dropped tag goes", "cloud/openstack/written.go", "undo(v, earlier, spec)", "nil", "left the manifest stays"},
}

func TestTheHistoriesFailWithAnyRuleOff(t *testing.T) {
	for _, row := range rulesOff {
		t.Run(row.rule, func(t *testing.T) {
			path, _ := filepath.Abs("../../internal/" + row.file)
			source, err := os.ReadFile(path)
			if err != nil || !strings.Contains(string(source), row.on) {
				t.Fatalf("%s lacks %q: %v", row.file, row.on, err)
			}
			if os.Getenv("BERTH_SWEEP") != "all" {
				// Each row compiles Berth again, so only make property goes further.
				return
			}
			folder := t.TempDir()
			changed, overlay := filepath.Join(folder, "changed.go"), filepath.Join(folder, "overlay.json")
			mapping, _ := json.Marshal(map[string]any{"Replace": map[string]string{path: changed}})
			if os.WriteFile(changed, []byte(strings.Replace(string(source), row.on, row.off, 1)), 0o600) != nil || os.WriteFile(overlay, mapping, 0o600) != nil {
				t.Fatal("cannot write the overlay")
			}
			output, _ := exec.Command("go", "test", "-vet=off", "-overlay", overlay, "-run", "NothingGoesWithoutConsent", ".", "-rapid.checks=2000", "-rapid.shrinktime=0s").CombinedOutput()
			found := regexp.MustCompile(`(?s)\[rapid\].*?(` + row.report + `)`).Find(output)
			if found == nil {
				t.Fatalf("the histories did not report %q:\n%s", row.report, output)
			}
			t.Logf("%.120s", found)
		})
	}
}

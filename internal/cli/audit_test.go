package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/berth/berth/internal/sandbox"
	"github.com/berth/berth/internal/sandbox/mess"
)

func TestAuditKeepsNamesAsTextInEveryOutput(t *testing.T) {
	t.Parallel()
	const name = "=1+1<b>\x1b[2J\u009b\u202e\nleaked"
	box := sandbox.Sandbox{Dir: t.TempDir()}
	handler, err := box.OpenStack()
	if err != nil {
		t.Fatal(err)
	}
	call := mess.InSandbox(handler)
	listed, err := call(http.MethodGet, "ports?name=reserved-1", "")
	if err != nil {
		t.Fatal(err)
	}
	id := listed["ports"].([]any)[0].(map[string]any)["id"]
	quoted, _ := json.Marshal(name)
	if _, err := call(http.MethodPut, fmt.Sprint("ports/", id), `{"port": {"name": `+string(quoted)+`}}`); err != nil {
		t.Fatal(err)
	}
	for format, want := range map[string]string{"text": "=1+1<b>", "json": "=1+1<b>", "csv": ",'=1+1<b>", "html": "1&lt;b&gt;"} {
		command := exec.Command("berth", "audit", "--sandbox", "--min-age", "0", "-o", format)
		command.Env = append(os.Environ(), sandbox.DirVariable+"="+box.Dir)
		output, err := command.Output()
		if text := string(output); err != nil || !strings.Contains(text, want) || strings.ContainsAny(text, "\x1b\u009b\u202e") || strings.Contains(text, "\nleaked") {
			t.Errorf("%s: %v\n%q", format, err, text)
		}
		var report struct{ Findings []struct{ Name string } }
		if format == "json" && (json.Unmarshal(output, &report) != nil || report.Findings[0].Name != name) {
			t.Errorf("JSON does not hold the name exactly:\n%s", output)
		}
	}
}

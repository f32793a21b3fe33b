//go:build e2e

package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/internal/audit"
	"github.com/berth/berth/internal/sandbox/mess"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func auditCommand(t *testing.T, cloudsYAMLPath string, args ...string) *exec.Cmd {
	command := exec.Command(binary, append([]string{"audit", "--min-age", "0"}, args...)...)
	command.Env, command.Stderr = []string{"OS_CLIENT_CONFIG_FILE=" + cloudsYAMLPath, "HOME=" + t.TempDir()}, os.Stderr
	return command
}

func TestAuditFindsEachMakersLeaks(t *testing.T) {
	user := client(t, "lab-other")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Minute)
	defer cancel()
	planted, err := mess.OpenStack(ctx, func(method, path, body string) (map[string]any, error) { return user.Try(method, path, "%s", body) })
	t.Cleanup(func() { clearMess(t, user, planted) })
	if err != nil || planted == nil {
		t.Fatalf("planting failed, or an earlier mess is still there: %v", err)
	}

	if subport := planted.ID("live subport"); rig.Lab(t) == rig.OVNLab {
		// OVN plugs a subport in along with its parent, so there it does not look idle.
		eventually(t, "the subport to be plugged in", func() bool { return user.List("ports?id=" + subport)[0].Fields["status"] == "ACTIVE" })
		thing := &planted[slices.IndexFunc(planted, func(thing mess.Thing) bool { return thing.ID == subport })]
		thing.Maker, thing.Verdict = "", ""
	}

	line := &wire.Line{Next: http.DefaultTransport}
	run := func(args ...string) map[string]audit.Finding {
		output, err := auditCommand(t, rig.Proxy(t, line, rig.LabCloudsYAML(t)), append([]string{"--cloud", "lab-other", "-o", "json"}, args...)...).Output()
		var report struct {
			Findings []audit.Finding
			Summary  audit.Summary
		}
		if err != nil || json.Unmarshal(output, &report) != nil || len(report.Summary.Notes) > 0 {
			t.Fatalf("%v:\n%s", err, output)
		}
		byID := map[string]audit.Finding{}
		for _, f := range report.Findings {
			byID[f.ID] = f
		}
		return byID
	}
	found := run()
	rig.Equal(t, "writes", len(line.Writes()), 0)
	var doomed []string
	for _, thing := range planted {
		f := found[thing.ID]
		rig.Equal(t, fmt.Sprint(thing.Label, f.Evidence), []any{f.Maker, f.Verdict}, []any{thing.Maker, thing.Verdict})
		if thing.Verdict == "leaked" || slices.Contains([]string{"dead route", "balancer", "unused group", "cluster address"}, thing.Label) {
			doomed = append(doomed, thing.ID)
		}
		delete(found, thing.ID)
	}
	for _, f := range found {
		if f.Verdict != audit.Kept {
			t.Errorf("not planted: %+v", f)
		}
	}

	// By ID, so that nothing else in the project can go.
	run(append([]string{"--yes", "--delete"}, doomed...)...)
	left := run()
	for _, id := range doomed {
		rig.Equal(t, "the verdict on the deleted "+id, left[id].Verdict, "")
	}
	rig.Equal(t, "the VIP", left[planted.ID("VIP")].Verdict, audit.Kept)
}

func clearMess(t *testing.T, user *rig.Client, planted mess.Mess) {
	for _, path := range []string{"servers", "floatingips", "lbaas/loadbalancers", "trunks", "ports", "security-groups", "routers", "networks"} {
		for _, thing := range planted {
			if thing.Path != path {
				continue
			}
			if path == "routers" {
				_, _ = user.Try(http.MethodPut, "routers/"+thing.ID, `{"router": {"routes": []}}`)
				_, _ = user.Try(http.MethodPut, "routers/"+thing.ID+"/remove_router_interface", `{"subnet_id": %q}`, planted.ID("subnet"))
			}
			remove(t, user, path, thing.ID)
		}
	}
}

// The sandbox is in this process and Berth in its own, and every port is a finding.
func TestAuditOf50000PortsFitsIn256MiB(t *testing.T) {
	const ports, pageSize = 50_000, 1000
	simulation := sandbox.New(sandbox.Options{Bare: true, PageSize: pageSize})
	_, made := simulation.Call("demo", http.MethodPost, "/network/v2.0/networks", `{"network": {}}`)
	network := made["network"].(map[string]any)["id"]
	simulation.Call("demo", http.MethodPost, "/network/v2.0/subnets", fmt.Sprintf(`{"subnet": {"network_id": %q, "cidr": "10.0.0.0/15", "ip_version": 4}}`, network))
	for i := range ports {
		if status, reply := simulation.Call("demo", http.MethodPost, "/network/v2.0/ports", fmt.Sprintf(
			`{"port": {"network_id": %q, "name": "shop-md-0-%05d-0", "description": "Created by cluster-api-provider-openstack cluster shop"}}`, network, i,
		)); status != http.StatusCreated {
			t.Fatal(reply)
		}
	}
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		simulation.ServeHTTP(w, r)
	}))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "clouds.yaml")
	if err := os.WriteFile(path, simulation.CloudsYAML(server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, format := range []string{"text", "json", "html"} {
		requests.Store(0)
		output, peak := peakOf(t, auditCommand(t, path, "--cloud", "lab", "-o", format))
		t.Logf("%s: %d MiB, %d requests", format, peak>>10, requests.Load())
		rig.Equal(t, "findings", bytes.Count(output, []byte("its Machine was not looked for")), ports)
		if peak == 0 || peak >= 256<<10 || requests.Load() > ports/pageSize+20 {
			t.Errorf("%s took too much", format)
		}
	}
}

// peakOf runs a command and returns its most resident memory in KiB, read whenever it writes.
func peakOf(t *testing.T, command *exec.Cmd) (output []byte, peak int) {
	stdout, err := command.StdoutPipe()
	if err != nil || command.Start() != nil {
		t.Fatal("cannot start berth", err)
	}
	for chunk := make([]byte, 64<<10); err == nil; {
		var n int
		n, err = stdout.Read(chunk)
		output = append(output, chunk[:n]...)
		peak = max(peak, rig.PeakKiB(command.Process.Pid))
	}
	if err := command.Wait(); err != nil {
		t.Fatal(err)
	}
	return output, peak
}

package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	sandbox "github.com/berth/berth/internal/sandbox/openstack"
)

// BenchmarkScale runs the binary against a sandbox in this process, so that the CPU time and memory are Berth's alone.
func BenchmarkScale(b *testing.B) {
	berth := build(b)
	for _, servers := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(servers, " servers"), func(b *testing.B) {
			for b.Loop() {
				atScale(b, berth, servers)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func atScale(b *testing.B, berth binary, servers int) {
	simulation := sandbox.New(sandbox.Options{Bare: true, PageSize: 1000})
	var gets atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			gets.Add(1)
		}
		simulation.ServeHTTP(w, r)
	}))
	defer server.Close()
	path := filepath.Join(b.TempDir(), "clouds.yaml")
	if err := os.WriteFile(path, simulation.CloudsYAML(server.URL), 0o600); err != nil {
		b.Fatal(err)
	}
	for _, args := range [][]string{
		{"apply", "--yes", "-f", "-"},
		{"plan", "--detailed-exitcode", "-f", "-"},
		{"destroy", "--yes", "--stack", "fleet", "--cloud", "lab"},
	} {
		c := berth.run(b, path, fleet(b, servers), args...)
		b.ReportMetric(c.wall.Seconds(), args[0]+"-s")
		b.ReportMetric(c.cpu.Seconds(), args[0]+"-cpu-s")
		b.ReportMetric(float64(c.peakMiB), args[0]+"-MiB")
		b.ReportMetric(float64(gets.Swap(0)), args[0]+"-reads")
	}
}

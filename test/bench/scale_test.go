package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

// BenchmarkScale runs the binary against a sandbox in this process, so that the CPU time and memory are Berth's alone.
func BenchmarkScale(b *testing.B) {
	atEachSize(b, []int{100, 1000, 10_000}, func(servers int) []command {
		return []command{
			{"apply", fleet(b, servers), "apply --yes -f -"},
			{"plan", fleet(b, servers), "plan --detailed-exitcode -f -"},
			{"destroy", "", "destroy --yes --stack fleet --cloud lab"},
		}
	})
}

// BenchmarkScaleOfAPoolAndARoll has each server borrow its port, and then replaces a tenth of the set at a time.
func BenchmarkScaleOfAPoolAndARoll(b *testing.B) {
	atEachSize(b, []int{100, 1000}, func(servers int) []command {
		manifest := func(generation int) string {
			return rig.Manifest("fleet",
				"Network lan: subnets: [{name: main, cidr: 10.77.0.0/18}]",
				fmt.Sprintf("PortPool spare: network: {ref: lan}, size: %d", servers),
				fmt.Sprintf("ServerSet web: replicas: %d, update: {maxUnavailable: %d}, template: {%sgeneration: %d, ports: [{name: a, from: {pool: {ref: spare}}}]}",
					servers, servers/10, rig.Tiny, generation))
		}
		return []command{
			{"apply", manifest(1), "apply --yes --cloud lab -f -"},
			{"plan", manifest(1), "plan --detailed-exitcode --cloud lab -f -"},
			{"roll", manifest(2), "apply --yes --allow-replace --cloud lab -f -"},
			{"destroy", "", "destroy --yes --stack fleet --cloud lab"},
		}
	})
}

type command struct{ name, manifest, args string }

func atEachSize(b *testing.B, sizes []int, commands func(servers int) []command) {
	berth := build(b)
	for _, servers := range sizes {
		b.Run(fmt.Sprint(servers, " servers"), func(b *testing.B) {
			for b.Loop() {
				onNewSandbox(b, berth, commands(servers))
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func onNewSandbox(b *testing.B, berth binary, commands []command) {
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
	for _, command := range commands {
		c := berth.run(b, path, command.manifest, strings.Fields(command.args)...)
		b.ReportMetric(c.wall.Seconds(), command.name+"-s")
		b.ReportMetric(c.cpu.Seconds(), command.name+"-cpu-s")
		b.ReportMetric(float64(c.peakMiB), command.name+"-MiB")
		b.ReportMetric(float64(gets.Swap(0)), command.name+"-reads")
	}
}

package bench

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

var (
	showCalls  = flag.Bool("calls", false, "print how often each call was made")
	berthFlags = flag.String("berth", "", "more flags for apply and destroy, such as --parallelism=4")
)

// sample is one client's run of one command.
type sample struct {
	wall  time.Duration
	calls []wire.Call
}

// reads counts the login too.
func reads(calls []wire.Call) int {
	return len(slices.DeleteFunc(slices.Clone(calls), func(call wire.Call) bool { return call.Write }))
}

// BenchmarkFleetOnLab has the floor and Berth take turns at fleet.yaml, each going first in every other round.
func BenchmarkFleetOnLab(b *testing.B) {
	cloudsYAML, berth := rig.LabCloudsYAML(b), build(b)
	samples := map[string][]sample{}
	byFloor := func() {
		f := &floor{b: b, servers: make([]floorServer, 20)}
		for i, command := range []func(){f.apply, f.destroy} {
			line, began := &wire.Line{Next: http.DefaultTransport}, time.Now()
			f.Client = rig.NewClient(b, cloudsYAML, "lab", line)
			command()
			name := []string{"floor apply", "floor destroy"}[i]
			samples[name] = append(samples[name], sample{time.Since(began), line.Calls()})
		}
	}
	byBerth := func() {
		for _, args := range [][]string{
			append([]string{"apply", "--yes", "-f", "-"}, strings.Fields(*berthFlags)...),
			{"plan", "--detailed-exitcode", "-f", "-"},
			append([]string{"destroy", "--yes", "--stack", "fleet", "--cloud", "lab"}, strings.Fields(*berthFlags)...),
		} {
			line := &wire.Line{Next: http.DefaultTransport}
			c := berth.run(b, rig.Proxy(b, line, cloudsYAML), fleet(b, 20), args...)
			samples["berth "+args[0]] = append(samples["berth "+args[0]], sample{c.wall, line.Calls()})
		}
	}
	for clients := []func(){byFloor, byBerth}; b.Loop(); slices.Reverse(clients) {
		for _, client := range clients {
			client()
		}
	}
	total := func(name string) (seconds float64) {
		for _, s := range samples[name] {
			seconds += s.wall.Seconds()
		}
		return seconds
	}
	b.ReportMetric(0, "ns/op")
	for _, command := range []string{"apply", "destroy"} {
		b.ReportMetric(total("berth "+command)/total("floor "+command), command+"-x-floor")
	}
	printSamples(samples)
}

func printSamples(samples map[string][]sample) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "\nRUN\tSECONDS\tREADS\tWRITES")
	for _, name := range []string{"floor apply", "berth apply", "berth plan", "floor destroy", "berth destroy"} {
		for _, s := range samples[name] {
			_, _ = fmt.Fprintf(table, "%s\t%.1f\t%d\t%d\n", name, s.wall.Seconds(), reads(s.calls), len(s.calls)-reads(s.calls))
			if *showCalls {
				_, _ = fmt.Fprintf(table, "\t\t\t\t%s\n", tally(s.calls))
			}
		}
	}
	_ = table.Flush()
}

func tally(calls []wire.Call) string {
	counts := map[string]int{}
	for _, call := range calls {
		path, _, tagged := strings.Cut(strings.Fields(call.Name)[1], "/tags/")
		if tagged {
			path += "/tags"
		}
		counts[call.Method+" "+path]++
	}
	var parts []string
	for _, name := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		parts = append(parts, fmt.Sprint(counts[name], " ", name))
	}
	return strings.Join(parts, ", ")
}

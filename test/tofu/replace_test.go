//go:build e2e

package tofu

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func TestDataVolumesOutlastEveryKindOfReplacement(t *testing.T) {
	fleets(t, func(f *fleet, onAWS bool) {
		template := func(volumes ...string) string {
			for i, name := range volumes {
				device := ""
				if onAWS {
					device = fmt.Sprintf(`, device = "/dev/sd%c"`, 'f'+i)
				}
				volumes[i] = fmt.Sprintf("{ name = %q, size_gib = 1, retain = false%s }", name, device)
			}
			return f.template(f.flavors[0]) + "\ndata_volumes = [" + strings.Join(volumes, ", ") + "]"
		}
		configure := func(name string, volumes ...string) {
			f.write("main.tf", block("server", "a", `name = "`+name+`"`, template(volumes...)))
		}
		volumes := func() []string {
			return idsOf(slices.DeleteFunc(f.made(), func(r wire.Record) bool { return !strings.Contains(string(rig.KeyOf(r)), "/volume/") }))
		}
		configure("a", "data", "logs")
		f.write("set.tf", block("server_set", "web", `name = "web"`, "template = {\n"+template("data")+"\n}"))
		f.apply()
		before := volumes()
		equal(f.t, "how many volumes there are", len(before), 3)

		f.run("taint", "berth_server.a")
		f.says(f.apply("-replace=berth_server_set.web"), "2 added, 0 changed, 2 destroyed")
		equal(f.t, "the volumes after a taint and -replace", volumes(), before)

		dropped := idsOf(f.made().Marked("server/a/volume/logs"))
		f.generation++
		configure("a", "data")
		f.says(f.apply(), "1 added, 0 changed, 1 destroyed")
		equal(f.t, "the volumes after an edit that drops one", volumes(), cloud.Without(before, dropped))
		f.wantEmptyPlan()

		f.write("main.tf", strings.Replace(f.read("main.tf"), "size_gib = 1", "size_gib = 2", 1))
		f.apply()
		f.generation++
		configure("a", "data")
		f.fails("sizeGiB cannot change", "plan")

		configure("b", "data")
		f.says(f.run("plan"), "server/a/volume/data has retain = false", "set renamed_from")
		f.destroyClean()
	})
}

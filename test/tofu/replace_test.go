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

// refusesToReplace applies a configuration that has to fail before anything is deleted.
func (f *fleet) refusesToReplace(configuration, words string, args ...string) {
	f.t.Helper()
	before := f.settings()
	f.write("main.tf", configuration)
	f.fails(words, append([]string{"apply", "-auto-approve"}, args...)...)
	if changed := rig.Difference(before, f.settings()); changed != "" {
		f.t.Fatalf("the refused replacement changed the cloud:\n%s", changed)
	}
}

func TestAServerIsNotReplacedAwayFromItsVolumes(t *testing.T) {
	t.Parallel()
	f := fleetOnAWS(t)
	subnet := func(name, cidr string) string {
		return block("subnet", name, fmt.Sprintf("name = %q\ncidr = %q", name, cidr), "network_id = berth_network.lan.id", `zone = "eu-west-1b"`)
	}
	server := func(port, subnet string, lines ...string) string {
		return block("server", "a", append(lines, `name = "a"`, f.image, `flavor_name = "t3.micro"`,
			fmt.Sprintf("ports = [{ name = %q, fixed_ips = [{ subnet_id = berth_subnet.%s.id }] }]", port, subnet))...)
	}
	const volumes, stays = `data_volumes = [{ name = "data", size_gib = 1, device = "/dev/sdf", retain = false }]`, "a volume cannot leave its zone"
	f.write("far.tf", subnet("far", "10.0.1.0/24"))
	f.write("main.tf", server("a", "lan", volumes))
	f.apply()

	f.refusesToReplace(server("b", "far", volumes), stays)
	f.refusesToReplace(server("b", "far", volumes, `zone = "eu-west-1b"`), stays)
	f.refusesToReplace(server("a", "far", volumes), stays, "-replace=berth_server.a")
	unknown := subnet("new", "10.0.2.0/24")
	f.refusesToReplace(unknown+server("b", "new", volumes, `zone = "eu-west-1b"`, "user_data = berth_subnet.new.id"), stays)
	f.write("main.tf", unknown+server("b", "new", volumes))
	f.says(f.run("plan"), "server/a/volume/data cannot leave eu-west-1a")
	f.run("taint", "berth_server.a")
	f.refusesToReplace(server("a", "far", volumes), stays)

	f.write("main.tf", server("a", "far", strings.Replace(volumes, `"data"`, `"other"`, 1)))
	f.says(f.apply(), "1 added, 0 changed, 1 destroyed")
	f.destroyClean()
}

func TestNothingIsDeletedForASuccessorThatCannotBeMade(t *testing.T) {
	fleets(t, func(f *fleet, _ bool) {
		server := func(name, flavor string) string { return block("server", "a", `name = "`+name+`"`, f.template(flavor)) }
		subnet := func(cidr string) string {
			return block("subnet", "kept", `name = "kept"`, "network_id = berth_network.lan.id", `cidr = "`+cidr+`"`, "retain = true")
		}
		good := server("a", f.flavors[0]) + subnet("10.0.1.0/24")
		f.write("main.tf", good)
		f.apply()
		f.refusesToReplace(server("b", "mistyped")+subnet("10.0.1.0/24"), "nothing matches flavor")
		f.refusesToReplace(server("a", f.flavors[0])+subnet("10.0.2.0/24"), "cidr cannot change")

		adopted := strings.Replace(good, `name = "a"`, fmt.Sprintf("name = \"a\"\nadopt = { id = %q }", f.servers()[0]), 1)
		f.refusesToReplace(adopted, "Cannot replace server/a", "-replace=berth_server.a")
	})
}

func TestEveryResourceMayBeReplaced(t *testing.T) {
	t.Parallel()
	replaceEach := func(s *site) {
		s.apply()
		all := []string{"plan"}
		for at := range s.state() {
			s.says(s.run("plan", "-replace="+at), "replaced, as requested")
			all = append(all, "-replace="+at)
		}
		// No ID is known in this one.
		s.run(all...)
	}
	t.Run("openstack", func(t *testing.T) {
		t.Parallel()
		s, _ := onOpenStack(t, "openstack")
		s.write("borrower.tf", block("server", "borrower", `name = "borrower"`, `image_name = "cirros"`, `flavor_name = "m1.tiny"`,
			`ports = [{ name = "a", port_id = berth_port.main.id }]`, "volumes = [{ volume_id = berth_volume.main.id }]", "key_pair_id = berth_key_pair.main.id"))
		replaceEach(s)
	})
	t.Run("aws", func(t *testing.T) {
		t.Parallel()
		s, _ := onAWS(t, "aws")
		s.write("kept.tf", block("port", "kept", `name = "kept"`, "retain = true", "fixed_ips = [{ subnet_id = berth_subnet.main.id }]")+
			block("port", "two", `name = "two"`, "fixed_ips = [{ subnet_id = berth_subnet.main.id }, { subnet_id = berth_subnet.main.id }]"))
		replaceEach(s)
	})
}

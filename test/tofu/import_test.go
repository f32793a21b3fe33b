//go:build e2e

package tofu

import (
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

func TestGeneratedBlocksKeepEveryAttribute(t *testing.T) {
	t.Parallel()
	t.Run("openstack", func(t *testing.T) {
		t.Parallel()
		s, _ := onRelease(t, "", openstack.Zed)
		s.importAll("testdata/every_attribute_openstack.tf")
	})
	t.Run("aws", func(t *testing.T) {
		t.Parallel()
		s, _ := onAWS(t, "")
		s.importAll("testdata/every_attribute_aws.tf")
	})
}

// records matches Berth's records of which settings a block writes, and the commas around them.
var records = regexp.MustCompile(`"berth\.set\.\w+"|berth\.set: "\w+"|berth\.dev/set\.tagKeys: "[^"]*"|, `)

func (s *site) settingsBesideRecords() []string {
	return cloud.Each(s.settings(), func(line string) string { return records.ReplaceAllString(line, "") })
}

// importAll applies a configuration and imports all of it: into generated blocks, into its own, and again with some marks removed.
func (s *site) importAll(file string) {
	configuration, err := os.ReadFile(file)
	s.must(err)
	s.write("main.tf", string(configuration))
	s.apply()
	known, shape := s.state(), s.settingsBesideRecords()
	var imports strings.Builder
	for at, resource := range known {
		fmt.Fprintf(&imports, "import {\nto = %s\nid = %q\n}\n", at, resource.id())
	}
	generated := s.wantGenerated(imports.String(), len(known))
	equal(s.t, "what the generated blocks changed", rig.Difference(shape, s.settingsBesideRecords()), "")
	generated.wantEmptyPlan()
	for at, resource := range generated.state() {
		for _, name := range []string{"retain", "generation", "size", "dns_servers"} {
			if known[at][name] != nil {
				equal(s.t, name+" of "+at, resource[name], known[at][name])
			}
		}
	}
	equal(s.t, "the source of the pool", generated.state()[address("public_ip_pool")]["aws"], known[address("public_ip_pool")]["aws"])

	// A route's mark has no room for its name, so the generated block has given it another.
	generated.run("destroy", "-auto-approve", "-target", address("route"))
	s.apply("-target", address("route"))
	s.write("imports.tf", imports.String())
	s.loseState()
	s.says(s.apply(), fmt.Sprint(len(known), " imported, 0 added"), "0 destroyed")
	equal(s.t, "what its own blocks changed", rig.Difference(shape, s.settingsBesideRecords()), "")
	s.wantEmptyPlan()

	s.disown(keyOf("subnet", known[address("subnet")]), "securitygroup/web", "port/vpn", "volume/data", keyOf("public_ip", known[address("public_ip")]))
	s.loseState()
	s.says(s.apply(), fmt.Sprint(len(known), " imported, 0 added"), "0 destroyed")
	equal(s.t, "what importing the unmarked changed", rig.Difference(shape, s.settingsBesideRecords()), "")
	s.wantEmptyPlan()
}

// generateFor applies the blocks, and moves the fleet to those that an import of them generates. That must change nothing in the cloud.
func (f *fleet) generateFor(blocks string, addresses ...string) {
	f.t.Helper()
	f.write("main.tf", blocks)
	f.apply()
	shape := f.settingsBesideRecords()
	var imports strings.Builder
	for _, at := range addresses {
		fmt.Fprintf(&imports, "import {\nto = %s\nid = %q\n}\n", at, f.state()[at].id())
	}
	f.workspace = f.wantGenerated(imports.String(), len(addresses))
	equal(f.t, "what the generated blocks changed", rig.Difference(shape, f.settingsBesideRecords()), "")
	f.wantEmptyPlan()
}

func (f *fleet) setOf(name, template string, lines ...string) string {
	return block("server_set", name, append(lines, fmt.Sprintf("name = %q\nreplicas = 2\ntemplate = {\n%s\n}", name, template))...)
}

func TestAGeneratedSetKeepsItsNames(t *testing.T) {
	fleets(t, func(f *fleet, onAWS bool) {
		plain, device := f.template(f.flavors[0]), ""
		if onAWS {
			device = `, device = "/dev/sdf"`
		}
		named := strings.Replace(plain, `name = "a"`, `name = "a", display_name = "front"`, 1) + `
			display_name = "node"
			data_volumes = [{ name = "logs", size_gib = 1, display_name = "journal"` + device + ` }]`
		f.generateFor(f.setOf("web", named)+f.setOf("db", plain, `instances = { 1 = { display_name = "standby-1" } }`), "berth_server_set.web", "berth_server_set.db")

		before := f.cloud.State()
		f.write("override.tf", block("server_set", "web", "replicas = 3")+block("server_set", "db", "replicas = 3"))
		f.apply()
		var names []string
		for _, record := range f.cloud.State().Without(before) {
			name := record.Fields["name"]
			if tags, ok := record.Fields["tagSet"].(map[string]any); ok {
				name = tags["Name"]
			}
			if rig.KeyOf(record) != "" {
				names = append(names, fmt.Sprint(name))
			}
		}
		slices.Sort(names)
		equal(f.t, "the names of what more replicas added", names, "[front journal node-2 shop-db-2 shop-db-2-a]")
	})
}

func TestAGeneratedSetSpreadsNothingFromItsFirstServer(t *testing.T) {
	fleets(t, func(f *fleet, _ bool) {
		sharesNoPort := f.setOf("db", fmt.Sprintf("%s\nflavor_name = %q", f.image, f.flavors[0]),
			`instances = { for i, name in ["a", "b"] : i => { ports = [{ name = name, fixed_ips = [{ subnet_id = berth_subnet.lan.id }] }] } }`)
		f.generateFor(sharesNoPort+f.setOf("web", f.template(f.flavors[0]), `instances = { 0 = {
			display_name = "leader-0"
			description = "the first"
			generation = 2
			ports = [{ name = "a", display_name = "front" }, { name = "b", fixed_ips = [{ subnet_id = berth_subnet.lan.id }] }]
		} }`), "berth_server_set.web", "berth_server_set.db")
	})
}

func TestGeneratedBlocksNeedNoUserDataOrPowerState(t *testing.T) {
	fleets(t, func(f *fleet, _ bool) {
		const secret = "#cloud-config hunter2"
		userData := fmt.Sprintf("user_data = %q", secret)
		template := f.template(f.flavors[0]) + "\npower_state = \"Stopped\"\nkey_pair_id = berth_key_pair.a.id\n" + userData
		f.generateFor(block("key_pair", "a", `name = "a"`, subjects["key_pair"].edit)+block("server", "a", `name = "a"`, template)+f.setOf("web", template),
			"berth_key_pair.a", "berth_server.a", "berth_server_set.web")
		generated, shape := f.read("generated.tf"), f.settingsBesideRecords()
		for _, form := range []string{secret, base64.StdEncoding.EncodeToString([]byte(secret))} {
			equal(f.t, "whether the blocks or the state show "+form, strings.Contains(generated+f.read(stateFile), form), false)
		}

		servers := f.servers()
		edit := func(what, pattern, line string) {
			f.t.Helper()
			attribute := regexp.MustCompile(`(?m)^ +` + pattern + ` += .*$`)
			equal(f.t, "the lines for "+what, len(attribute.FindAllString(generated, -1)), 2)
			generated = attribute.ReplaceAllString(generated, line)
			f.write("generated.tf", generated)
			f.apply()
			equal(f.t, "the servers after "+what, f.servers(), servers)
			equal(f.t, "what changed with "+what, rig.Difference(shape, f.settingsBesideRecords()), "")
		}
		generated = regexp.MustCompile(`(?m)^ +key_pair += .*\n`).ReplaceAllString(generated, "")
		edit("a reference to the same key pair", "key_pair_id", "key_pair_id = berth_key_pair.a.id")
		edit("the same user data", "user_data", userData)

		f.write("generated.tf", strings.ReplaceAll(generated, userData, ""))
		f.says(f.run("plan"), "berth_server.a must be replaced", "It replaces, at the pace of update: server/web-0, server/web-1.")
	})
}

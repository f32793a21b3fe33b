//go:build e2e

package tofu

import (
	"fmt"
	"os"
	"regexp"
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

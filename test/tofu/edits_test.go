//go:build e2e

package tofu

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

var sentUserData = regexp.MustCompile(`"user_data":"([^"]*)"`)

// bootedWith returns what cloud-init would read on each server that the calls made.
func (w *workspace) bootedWith(calls []wire.Call) map[string]int {
	texts := map[string]int{}
	for _, call := range calls {
		if match := sentUserData.FindStringSubmatch(call.Body); match != nil {
			data, err := base64.StdEncoding.DecodeString(match[1])
			w.must(err)
			if zipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
				data, err = io.ReadAll(zipped)
				w.must(err)
			}
			texts[string(data)]++
		}
	}
	return texts
}

func TestUserDataIsEncodedOnce(t *testing.T) {
	t.Parallel()
	f, _ := fleetOnOpenStack(t)
	configure := func(text string) {
		servers := block("server", "secret", `name = "secret"`, f.template("m1.tiny"), `user_data_wo = "hunter2"`) +
			block("server_set", "secret", `name = "secrets"`, "template = {\n"+f.template("m1.tiny")+"\nuser_data_wo = base64gzip(\"hunter2\")\n}")
		for i, form := range []string{"user_data = %q", "user_data = base64gzip(%q)", "user_data = base64encode(%q)", "user_data_base64 = base64gzip(%q)"} {
			servers += block("server", fmt.Sprint("s", i), fmt.Sprintf(`name = "s%d"`, i), f.template("m1.tiny"), fmt.Sprintf(form, text))
		}
		f.write("main.tf", servers)
	}
	line := f.tap(nil)
	configure("#cloud-config")
	f.apply()
	equal(t, "the user data", f.bootedWith(line.Writes()), "map[#cloud-config:4 hunter2:2]")
	equal(t, "whether the state has a write-only value", regexp.MustCompile(`hunter2|"user_data_wo": *"`).MatchString(f.read(stateFile)), false)

	line = f.tap(nil)
	configure("#!/bin/sh")
	f.says(f.apply(), "4 added, 0 changed, 4 destroyed")
	equal(t, "the edited user data", f.bootedWith(line.Writes()), "map[#!/bin/sh:4]")

	f.write("main.tf", block("server", "a", `name = "a"`, f.template("m1.tiny"), `user_data_base64 = "#cloud-config"`)+
		block("server", "b", `name = "b"`, f.template("m1.tiny"), `user_data = "a"`, `user_data_wo = "b"`))
	output, _ := f.try("plan")
	f.says(output, "it is not base64", "user_data is set too")
}

func TestAServerIsResizedAsThePlanSays(t *testing.T) {
	fleets(t, func(f *fleet, onAWS bool) {
		configure := func(flavor string, size int) {
			f.write("main.tf", block("server", "a", `name = "a"`, f.template(flavor), fmt.Sprintf("root_volume = { size_gib = %d, retain = true }", size)))
		}
		configure(f.flavors[0], 20)
		f.apply()
		before := f.servers()[0]
		configure(f.flavors[1], 20)
		output := f.apply()
		after := f.servers()[0]
		equal(f.t, "whether the plan told of a restart, and of a replacement",
			[]bool{strings.Contains(output, "server/a will restart"), strings.Contains(output, "must be replaced")}, []bool{after == before, after != before})
		equal(f.t, "whether it has the new flavor", strings.Contains(fmt.Sprint(f.record(after)), f.flavors[1]), true)
		equal(f.t, "the server", after, before)
		if onAWS {
			f.write("override.tf", block("server", "a", "aws = { spot = {} }"))
			f.says(f.run("plan"), "must be replaced")
			return
		}
		configure(f.flavors[1], 10)
		f.fails("cannot change in place", "plan")

		// The disk that stays must not pass for another state's server.
		f.generation++
		configure(f.flavors[1], 10)
		f.says(f.apply(), "1 added, 0 changed, 1 destroyed")
		equal(f.t, "the volumes", len(f.made().Kind("volume")), 2)
	})
}

func fleets(t *testing.T, test func(f *fleet, onAWS bool)) {
	t.Parallel()
	t.Run("openstack", func(t *testing.T) {
		t.Parallel()
		f, _ := fleetOnOpenStack(t)
		test(f, false)
	})
	if thorough() {
		t.Run("aws", func(t *testing.T) {
			t.Parallel()
			test(fleetOnAWS(t), true)
		})
	}
}

func group(name string, onAWS bool, lines ...string) string {
	if onAWS {
		lines = append(lines, "network_id = berth_network.lan.id")
	}
	return block("security_group", name, append(lines, fmt.Sprintf("name = %q", name))...)
}

func TestAGroupAndItsLastUseGoInOneApply(t *testing.T) {
	fleets(t, func(f *fleet, onAWS bool) {
		users := func(groups, rules string) string {
			port := "fixed_ips = [{ subnet_id = berth_subnet.lan.id }]\nsecurity_group_ids = [berth_security_group.keep.id, " + groups + "]"
			return group("keep", onAWS, "ingress = ["+rules+"]") + block("port", "a", `name = "a"`, port) +
				block("server", "a", `name = "a"`, f.image, fmt.Sprintf("flavor_name = %q", f.flavors[0]), "ports = [{\nname = \"a\"\n"+port+"\n}]")
		}
		f.write("main.tf", group("old", onAWS)+users("berth_security_group.old.id", `{ protocol = "TCP", port_range = 22, security_group_id = berth_security_group.old.id }`))
		f.apply()
		old := f.state()["berth_security_group.old"].id()

		f.write("main.tf", users(fmt.Sprintf("%q", old), ""))
		f.fails("still has its ID", "plan")
		f.write("main.tf", users("", ""))
		f.says(f.apply(), "0 added, 3 changed, 1 destroyed")
		equal(f.t, "whether the cloud knows of the group", strings.Contains(fmt.Sprint(f.made()), old), false)
		f.wantEmptyPlan()
	})
}

// An apply that drops settings has to leave the cloud as if they had never been given.
func TestADroppedSettingIsTakenBack(t *testing.T) {
	fleets(t, func(f *fleet, onAWS bool) {
		const labels = "description = \"x\"\ntags = [\"a=b\"]\nretain = true"
		port := "fixed_ips = [{ subnet_id = berth_subnet.lan.id }]"
		f.write("main.tf", group("a", onAWS)+block("router", "a", `name = "a"`, "subnet_ids = [berth_subnet.lan.id]")+
			block("port", "a", `name = "a"`, port)+block("port", "b", `name = "b"`, port)+block("public_ip", "a", `name = "a"`)+
			block("server", "a", `name = "a"`, f.template(f.flavors[0]))+
			block("load_balancer", "a", `name = "a"`, "subnet_ids = [berth_subnet.lan.id]", `listeners = [{ name = "a", port = 80 }]`))
		f.apply()

		settings := map[string]string{
			"network lan": "openstack = { port_security = false }", "subnet lan": "dns_servers = [\"192.0.2.53\"]\nopenstack = { dhcp = false }",
			"router a": "gateway = {}", "public_ip a": "", "server a": `metadata = { role = "web" }`,
			"security_group a": `ingress = [{ protocol = "TCP", port_range = 22, cidr = "10.0.0.0/8" }]` + "\negress = []",
			"port a":           `openstack = { port_security = false, admin_state_up = false, dhcp_options = [{ name = "mtu", value = "1400" }], dns_name = "a" }`,
			"port b":           fmt.Sprintf("allowed_address_pairs = [{ ip_address = \"10.0.0.200\" }]\nsecurity_group_ids = [%q]", f.foreignGroup(onAWS)),
			"load_balancer a":  `listeners = [{ name = "a", port = 80, health_check = { interval = "20s" }, session_persistence = "ClientIP" }]`,
		}
		if onAWS {
			settings["network lan"], settings["subnet lan"] = `aws = { cidrs = ["10.0.0.0/16"], dns_hostnames = true }`, "aws = { map_public_ip_on_launch = true }"
			settings["router a"], settings["port a"] = "", "aws = { source_dest_check = false }"
			settings["port b"] = fmt.Sprintf("security_group_ids = [%q]", f.foreignGroup(onAWS))
			settings["load_balancer a"] += "\naws = { cross_zone = true }"
		}
		plain := f.cloud.State().Shape(f.before)
		var edits strings.Builder
		for at, lines := range settings {
			kind, label, _ := strings.Cut(at, " ")
			edits.WriteString(block(kind, label, labels, lines))
		}
		f.write("override.tf", edits.String())
		f.says(f.apply(), fmt.Sprintf("0 added, %d changed, 0 destroyed", len(settings)))
		f.write("override.tf", "")
		f.apply()
		equal(f.t, "what stayed", rig.Difference(plain, f.cloud.State().Shape(f.before)), "")
	})
}

// foreignGroup returns the ID of a security group of another stack.
func (f *fleet) foreignGroup(onAWS bool) string {
	if len(f.made().Marked("securitygroup/theirs")) == 0 {
		manifest := rig.Manifest("other", "SecurityGroup theirs: description: x")
		if onAWS {
			manifest = strings.Replace(rig.Manifest("other", "SecurityGroup theirs: network: {id: "+f.state()["berth_network.lan"].id()+"}"),
				"openstack: {cloud: lab}", "aws: {region: eu-west-1}", 1)
		}
		f.cloud.Must(rig.Job{Manifest: manifest, Options: engine.Options{SettleTime: 200 * time.Millisecond}})
	}
	return f.made().Marked("securitygroup/theirs")[0].ID
}

//go:build e2e

package tofu

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/test/rig"
)

func TestDataSourcesFindWhatExists(t *testing.T) {
	fleets(t, func(f *fleet, onAWS bool) {
		image := `name = "cirros"`
		if onAWS {
			image = strings.TrimPrefix(f.image, "image_")
		}
		f.write("main.tf", group("a", onAWS, `tags = ["role=web"]`)+block("public_ip", "a", `name = "a"`)+
			block("port", "a", `name = "a"`, "fixed_ips = [{ subnet_id = berth_subnet.lan.id }]")+fmt.Sprintf(`
			data "berth_network" "lan" {
				name = "shop-lan"
				depends_on = [berth_network.lan]
			}
			data "berth_subnet" "lan" {
				network_id = berth_subnet.lan.network_id
				cidr = "10.0.0.0/24"
			}
			data "berth_security_group" "a" { tags = berth_security_group.a.tags }
			data "berth_port" "a" { mac_address = berth_port.a.mac_address }
			data "berth_public_ip" "a" { address = berth_public_ip.a.address }
			data "berth_image" "a" { %s }
			data "berth_flavor" "a" { name = %q }
			`, image, f.flavors[0])+
			block("server", "a", `name = "a"`, "image_id = data.berth_image.a.id", "flavor_id = data.berth_flavor.a.id", `ports = [{ name = "a", port_id = data.berth_port.a.id }]`))
		f.apply()
		state := f.state()
		for _, at := range []string{"berth_network.lan", "berth_subnet.lan", "berth_security_group.a", "berth_port.a", "berth_public_ip.a"} {
			equal(f.t, "the ID of data."+at, state["data."+at].id(), state[at].id())
		}
		equal(f.t, "the port's addresses", state["data.berth_port.a"]["all_fixed_ips"], state["berth_port.a"]["all_fixed_ips"])
		f.wantEmptyPlan()

		f.write("bad.tf", `data "berth_network" "none" { name = "mistyped" }
			data "berth_network" "any" {}
			data "berth_security_group" "many" { network_id = "" }`)
		output, _ := f.try("plan")
		f.says(output, "no network has name = mistyped", "nothing says which network is meant", "would match any")
	})
}

// theirs makes what a user of the OpenStack provider has, and returns the IDs by the type of resource.
func theirs(user *rig.Client) map[string]string {
	network := user.Create("networks", `{"network": {"name": "old"}}`)
	subnet := user.Create("subnets", `{"subnet": {"name": "old", "network_id": %q, "cidr": "10.9.0.0/24", "ip_version": 4, "dns_nameservers": ["192.0.2.53"]}}`, network)
	return map[string]string{
		"network": network, "subnet": subnet, "port": user.Create("ports", `{"port": {"name": "old", "network_id": %q}}`, network),
		"public_ip": user.Create("floatingips", `{"floatingip": {"floating_network_id": %q}}`, user.List("networks?name=public")[0].ID),
	}
}

func TestBlocksAreGeneratedForWhatOthersMade(t *testing.T) {
	t.Parallel()
	s, simulated := onOpenStack(t, "")
	user := simulated.Client("lab")
	ids := theirs(user)
	server, err := user.Boot("old", user.Create("ports", `{"port": {"network_id": %q}}`, ids["network"]))
	s.must(err)
	ids["server"], ids["router"] = server, user.Create("routers", `{"router": {"name": "old"}}`)
	ids["security_group"] = user.Create("security-groups", `{"security_group": {"name": "old"}}`)
	var imports strings.Builder
	for kind, id := range ids {
		fmt.Fprintf(&imports, "import {\nto = %s\nid = %q\n}\n", address(kind), id)
	}
	w := s.wantGenerated(imports.String(), len(ids))
	w.write("override.tf", block("server", "main", `user_data = "#cloud-config"`))
	w.fails("user_data applies only to a new server", "plan")
	subnet := s.record(ids["subnet"])
	equal(t, "the subnet", []any{rig.KeyOf(subnet), subnet.Fields["name"], subnet.Fields["dns_nameservers"]}, "[subnet/old old [192.0.2.53]]")
}

func TestAnImportedServerLosesOnlyAVolumeThatItsBlockHasListed(t *testing.T) {
	t.Parallel()
	f, simulated := fleetOnOpenStack(t)
	user := simulated.Client("lab")
	listed, other := user.Create("volumes", `{"volume": {"size": 1}}`), user.Create("volumes", `{"volume": {"size": 1}}`)
	server := func(volumes string) string { return block("server", "a", `name = "a"`, f.template("m1.tiny"), volumes) }
	f.write("main.tf", server(fmt.Sprintf("volumes = [{ volume_id = %q }, { volume_id = %q }]", listed, other)))
	f.apply()
	id := f.servers()[0]
	f.disown("server/a")
	f.run("state", "rm", "berth_server.a")

	named := strings.NewReplacer(`[{ name = "a"`, `[{ name = "shop-a-a"`)
	f.write("main.tf", named.Replace(server(fmt.Sprintf("volumes = [{ volume_id = %q }]", listed)))+fmt.Sprintf("\nimport {\nto = berth_server.a\nid = %q\n}", id))
	f.apply()
	f.write("main.tf", named.Replace(server("")))
	f.apply()
	has := fmt.Sprint(f.record(id).Fields)
	equal(t, "whether it has each", []bool{strings.Contains(has, listed), strings.Contains(has, other)}, "[false true]")
}

func TestResourcesMoveFromTheOpenStackProvider(t *testing.T) {
	t.Parallel()
	s, simulated := onOpenStack(t, "")
	user := simulated.Client("lab")
	ids := theirs(user)
	server, err := user.Boot("old", ids["port"])
	s.must(err)

	const source = "terraform-provider-openstack/openstack"
	var resources []any
	var moves strings.Builder
	for kind, old := range map[string]string{"network": "network", "subnet": "subnet", "port": "port", "public_ip": "floatingip"} {
		old = "openstack_networking_" + old + "_v2"
		resources = append(resources, attributes{
			"mode": "managed", "type": old, "name": "main", "provider": `provider["registry.opentofu.org/` + source + `"]`,
			"instances": []attributes{{"schema_version": 0, "attributes": attributes{"id": ids[kind], "region": "RegionOne"}}},
		})
		fmt.Fprintf(&moves, "moved {\nfrom = %s.main\nto = %s\n}\n", old, address(kind))
	}
	s.write(stateFile, string(s.marshal(attributes{"version": 4, "serial": 1, "lineage": "theirs", "resources": resources})))
	// OpenTofu wants a program for each provider of the state, though it asks nothing of one whose resources have all moved.
	s.must(os.Symlink(filepath.Join(providerFolder, "terraform-provider-berth"), filepath.Join(s.dir, "terraform-provider-openstack")))
	s.install(map[string]string{berthSource: providerFolder, source: s.dir})
	s.write("main.tf", moves.String()+block("network", "main", `name = "lan"`, `display_name = "old"`)+
		block("subnet", "main", `name = "lan"`, `display_name = "old"`, "network_id = berth_network.main.id", `cidr = "10.9.0.0/24"`, `dns_servers = ["192.0.2.53"]`)+
		block("port", "main", `name = "a"`, `display_name = "old"`, "network_id = berth_network.main.id")+block("public_ip", "main", `name = "a"`, `network_name = "public"`))

	before, address := idsOf(s.made()), firstAddress(s.record(ids["port"]))
	s.says(s.apply(), "0 added, 4 changed, 0 destroyed")
	equal(t, "the cloud", idsOf(s.made()), before)
	port := s.record(ids["port"])
	equal(t, "the port", []any{rig.KeyOf(port), port.Fields["name"], port.Fields["device_id"], firstAddress(port)}, []any{"port/a", "old", server, address})
	s.wantEmptyPlan()
}

func TestAnAdoptedSubnetKeepsItsNameAndGetsNoRecordOfIt(t *testing.T) {
	t.Parallel()
	s, simulated := onOpenStack(t, "")
	ids := theirs(simulated.Client("lab"))
	s.write("main.tf", block("subnet", "main", `name = "main"`, fmt.Sprintf("network_id = %q\ncidr = %q\nadopt = { id = %q }", ids["network"], s.record(ids["subnet"]).Fields["cidr"], ids["subnet"])))
	s.apply()
	s.wantEmptyPlan()
	subnet := s.record(ids["subnet"]).Fields
	equal(t, "its name, and whether it has a record", []any{subnet["name"], strings.Contains(fmt.Sprint(subnet["tags"]), "berth.set.")}, "[old false]")
}

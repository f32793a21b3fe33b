//go:build e2e

package tofu

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
)

func block(kind, label string, lines ...string) string {
	return fmt.Sprintf("resource \"berth_%s\" %q {\n%s\n}\n", kind, label, strings.Join(lines, "\n"))
}

const createBeforeDestroy = "lifecycle {\ncreate_before_destroy = true\n}"

func firstAddress(port wire.Record) any {
	for _, fixed := range port.Fields["fixed_ips"].([]any) {
		return fixed.(map[string]any)["ip_address"]
	}
	return nil
}

func TestAnEmptyPortIsRepairedInPlace(t *testing.T) {
	t.Parallel()
	s, simulated := onOpenStack(t, "vpn")
	s.apply()
	port, server := s.state()["berth_port.vpn"].id(), s.state()["berth_server.vpn"].id()
	simulated.Client("lab").Do(http.MethodPut, "ports/"+port, `{"port": {"fixed_ips": []}}`)
	s.says(s.apply(), "berth_port.vpn will be updated in-place", "it has no address, and is repaired in place")

	state, repaired := s.state(), firstAddress(s.record(port))
	equal(t, "the IDs", []string{state["berth_port.vpn"].id(), state["berth_server.vpn"].id()}, []string{port, server})
	equal(t, "the port's addresses", state["berth_port.vpn"]["all_fixed_ips"], []any{repaired})
	equal(t, "the routes", s.record(state["berth_router.edge"].id()).Fields["routes"], fmt.Sprintf("[map[destination:10.3.4.0/24 nexthop:%s]]", repaired))
}

func TestADeferredPortGivesItsAddressOnceBound(t *testing.T) {
	t.Parallel()
	s, simulated := onOpenStack(t, "")
	network, _ := simulated.Client("lab-admin").RoutedNetwork("routed", "10.7.0.0/24")
	s.write("main.tf", block("port", "a", `name = "a"`, fmt.Sprintf("network_id = %q", network))+
		block("server", "a", `name = "a"`, `image_name = "cirros"`, `flavor_name = "m1.tiny"`, `ports = [{ name = "a", port_id = berth_port.a.id }]`))
	s.says(s.apply(), "The address of port/a is deferred")
	bound := firstAddress(s.record(s.state()["berth_port.a"].id()))
	equal(t, "the server's address", s.state()["berth_server.a"]["primary_address"], bound)

	s.says(s.apply(), "0 added, 0 changed, 0 destroyed")
	equal(t, "the port", []any{s.state()["berth_port.a"]["deferred"], s.state()["berth_port.a"]["all_fixed_ips"]}, []any{true, []any{bound}})
}

func TestBadConfigurationsWriteNothing(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "")
	s.write("main.tf", block("network", "a", `name = "Not A Label"`)+
		block("network", "b", `name = "b"`, "timeouts {\ncreate = \"soon\"\n}")+
		block("network", "good", `name = "good"`)+
		block("subnet", "a", `name = "a"`, "network_id = berth_network.good.id", `cidr = "10.0.0.0/33"`)+
		block("port", "a", `name = "a"`, "network_id = berth_network.good.id", `fixed_ips = [{ ip_address = "ten" }]`)+
		block("server", "a", `name = "a"`, `ports = [{ name = "a", pool = "workers" }]`))
	output, _ := s.try("apply", "-auto-approve")
	s.says(output, "Not A Label", `"soon" is not a length of time`, `cidr: "10.0.0.0/33"`, `fixed_ips[0].ip_address: "ten"`, `pool: "workers" is not a pool's handle`)

	s.write("main.tf", block("network", "a", "count = 2", `name = "same"`)+block("network", "b", `name = "b"`, "internet_gateway = {}"))
	output, _ = s.try("apply", "-auto-approve")
	s.says(output, "two blocks declare network/same", "internet_gateway is for AWS")
	equal(t, "what was made", idsOf(s.made()), []string{})
}

func TestTheSurvivorOfAReplacementIsNeverDeleted(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "")
	configure := func(label, name, cidr string) {
		s.write("main.tf", block("network", "a", `name = "a"`)+
			block("subnet", label, fmt.Sprintf("name = %q", name), "network_id = berth_network.a.id", fmt.Sprintf("cidr = %q", cidr), createBeforeDestroy))
	}
	configure("a", "a", "10.0.0.0/24")
	s.apply()
	whole := idsOf(s.made())

	s.fails("create_before_destroy needs a new name", "apply", "-auto-approve", "-replace=berth_subnet.a")
	equal(t, "the cloud after -replace", idsOf(s.made()), whole)

	configure("a", "a", "10.1.0.0/24")
	s.fails("create_before_destroy needs a new name", "apply", "-auto-approve")
	equal(t, "the cloud after a refused replacement", idsOf(s.made()), whole)

	configure("a", "b", "10.1.0.0/24")
	s.apply()
	equal(t, "the subnets under a new name", []any{len(s.made().Kind("subnet")), s.made().Kind("subnet")[0].Fields["cidr"]}, "[1 10.1.0.0/24]")

	configure("relabelled", "b", "10.1.0.0/24")
	s.apply()
	equal(t, "the subnets after the block was renamed", idsOf(s.made().Kind("subnet")), []string{"subnet " + s.state()["berth_subnet.relabelled"].id()})

	whole = idsOf(s.made())
	s.depose("berth_subnet")
	s.fails("the state holds subnet/b twice", "apply", "-auto-approve")
	s.fails("recover = true", "plan")
	s.run("state", "rm", "berth_subnet.relabelled")
	s.recovering()
	s.apply()
	equal(t, "the cloud after an interrupted replacement", idsOf(s.made()), whole)
}

// depose leaves the state as a run does that is killed between the two halves of create_before_destroy.
func (w *workspace) depose(resourceType string) {
	data, err := os.ReadFile(filepath.Join(w.dir, stateFile))
	w.must(err)
	var file, twin map[string]any
	w.must(json.Unmarshal(data, &file))
	w.must(json.Unmarshal(data, &twin))
	for i, entry := range file["resources"].([]any) {
		if resource := entry.(map[string]any); resource["type"] == resourceType {
			deposed := twin["resources"].([]any)[i].(map[string]any)["instances"].([]any)[0].(map[string]any)
			deposed["deposed"] = "00000001"
			resource["instances"] = append(resource["instances"].([]any), deposed)
		}
	}
	w.write(stateFile, string(w.marshal(file)))
}

func serverOnProvider(s *site, lines ...string) {
	for _, n := range s.before.Kind("network") {
		if n.Fields["name"] == "provider" {
			lines = append(lines, fmt.Sprintf(`ports = [{ name = "a", network_id = %q }]`, n.ID))
		}
	}
	s.write("main.tf", block("server", "a", append(lines, `name = "a"`)...))
}

func TestACreateThatTimesOutIsInTheState(t *testing.T) {
	t.Parallel()
	s, simulated := onOpenStack(t, "")
	simulated.Sandbox.Configure(func(o *openstack.Options) { o.BootTime = time.Hour })
	serverOnProvider(s, `image_name = "cirros"`, `flavor_name = "m1.tiny"`, "timeouts {\ncreate = \"15s\"\n}")
	s.fails("the create timeout of 15s has passed", "apply", "-auto-approve")
	equal(t, "the servers", idsOf(s.made().Kind("server")), []string{"server " + s.state()["berth_server.a"].id()})

	simulated.Sandbox.Configure(func(o *openstack.Options) { o.BootTime = atOnce })
	serverOnProvider(s, `image_name = "cirros"`, `flavor_name = "m1.tiny"`)
	s.apply()
	equal(t, "servers and ports", []int{len(s.made().Kind("server")), len(s.made().Kind("port"))}, []int{1, 1})
}

func TestAServerGoesOnlyWhenThePlanSaysSo(t *testing.T) {
	t.Parallel()
	s, simulated := onOpenStack(t, "")
	serverOnProvider(s, `image_name = "cirros"`, `flavor_name = "m1.tiny"`, `user_data = "hunter2"`)
	if output := s.apply(); strings.Contains(output, "hunter2") {
		t.Errorf("the plan shows the user data:\n%s", output)
	}
	whole := idsOf(s.made())

	serverOnProvider(s, `image_name = "mistyped"`, `flavor_name = "m1.tiny"`)
	s.fails("nothing matches image {name: mistyped}", "apply", "-auto-approve")
	serverOnProvider(s, fmt.Sprintf("image_id = %q", simulated.Client("lab").List("images?name=cirros")[0].ID), `flavor_name = "m1.tiny"`, `user_data_base64 = base64encode("hunter2")`)
	s.says(s.apply(), "0 added, 1 changed, 0 destroyed")
	equal(t, "the cloud after giving the same image and user data otherwise", idsOf(s.made()), whole)

	serverOnProvider(s, `image_name = "cirros"`, `flavor_name = "m1.small"`, `user_data = "other"`)
	s.says(s.apply(), "berth_server.a must be replaced")

	s.loseState()
	s.recovering()
	whole = idsOf(s.made())
	serverOnProvider(s, `image_name = "cirros"`, `flavor_name = "m1.tiny"`)
	s.fails("the stack has a resource of this name already", "apply", "-auto-approve")
	equal(t, "the cloud after a create that found another flavor", idsOf(s.made()), whole)
	equal(t, "what that create left in the state", len(s.state()), 0)

	serverOnProvider(s, `image_name = "cirros"`, `flavor_name = "m1.small"`)
	s.apply()
	simulated.Client("lab").Do(http.MethodDelete, "servers/"+s.state()["berth_server.a"].id(), "")
	s.destroyClean()
}

func TestAPublicAddressFollowsItsSource(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "vpn")
	s.write("addresses.tf", block("public_ip", "a", `name = "a"`)+block("public_ip", "b", `name = "b"`))
	take := func(label string) map[string]string {
		s.write("override.tf", block("router", "edge", "gateway = {}")+block("port", "vpn", "public_ip = { public_ip_id = berth_public_ip."+label+".id }"))
		return s.applyForActions()
	}
	take("a")
	equal(t, "the plan", take("b"), "map[berth_port.vpn:update]")
	state := s.state()
	equal(t, "the port's public address", state["berth_port.vpn"]["public_address"], state["berth_public_ip.b"]["address"])
	equal(t, "the port of the first address", s.record(state["berth_public_ip.a"].id()).Fields["port_id"], nil)

	s.disown("publicip/a")
	s.run("state", "rm", "berth_public_ip.a")
	s.run("import", "berth_public_ip.a", state["berth_public_ip.a"].id())
	equal(t, "the plan after an import", s.applyForActions()["berth_public_ip.a"], "update")
	s.destroyClean()
}

func TestAPortWaitsForItsSubnet(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "vpn")
	s.delaySubnet(2)
	s.apply()
	equal(t, "the next hop", s.state()["berth_route.office"]["active_next_hop"], firstAddress(s.record(s.state()["berth_port.vpn"].id())))

	// A new description must not leave the address open, which would replace the route.
	s.write("port_override.tf", block("port", "vpn", `description = "uplink"`))
	equal(t, "the plan", s.applyForActions(), "map[berth_port.vpn:update]")

	s.write("port_override.tf", block("port", "vpn", `description = "uplink"`, `openstack = { mac_address = "fa:16:3e:00:00:07" }`))
	equal(t, "the plan for a new port", s.applyForActions(), "map[berth_port.vpn:replace berth_route.office:replace berth_server.vpn:replace]")
	s.destroyClean()
}

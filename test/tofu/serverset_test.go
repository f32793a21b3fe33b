//go:build e2e

package tofu

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// fleet is a site with one subnet, for a set called web.
type fleet struct {
	*site
	// image is what its servers boot from, and flavors are two that they can have.
	image      string
	flavors    [2]string
	generation int
}

func fleetOnOpenStack(t *testing.T) (*fleet, *rig.OpenStack) { return fleetOnRelease(t, openstack.OVN) }

func fleetOnRelease(t *testing.T, release openstack.Release) (*fleet, *rig.OpenStack) {
	s, simulated := onRelease(t, "", release)
	s.write("network.tf", block("network", "lan", `name = "lan"`)+block("subnet", "lan", `name = "lan"`, "network_id = berth_network.lan.id", `cidr = "10.0.0.0/24"`))
	return &fleet{s, `image_name = "cirros"`, [2]string{"m1.tiny", "m1.small"}, 0}, simulated
}

func fleetOnAWS(t *testing.T) *fleet {
	s, _ := onAWS(t, "")
	s.write("network.tf", block("network", "lan", `name = "lan"`, `aws = { cidrs = ["10.0.0.0/16"] }`)+
		block("subnet", "lan", `name = "lan"`, "network_id = berth_network.lan.id", `cidr = "10.0.0.0/24"`, `zone = "eu-west-1a"`))
	return &fleet{s, `image_id = "ami-0123456789abcdef0"`, [2]string{"t3.micro", "t3.small"}, 0}
}

func (f *fleet) template(flavor string) string {
	return fmt.Sprintf("%s\nflavor_name = %q\ngeneration = %d\nports = [{ name = \"a\", fixed_ips = [{ subnet_id = berth_subnet.lan.id }] }]", f.image, flavor, f.generation)
}

func (f *fleet) set(replicas int, flavor string, lines ...string) string {
	return block("server_set", "web", append(lines, `name = "web"`, fmt.Sprint("replicas = ", replicas), "template = {\n"+f.template(flavor)+"\n}")...)
}

// servers returns the IDs of the servers that the cloud has, in order of their names.
func (f *fleet) servers() []string {
	records := slices.DeleteFunc(f.made(), func(r wire.Record) bool {
		return r.Kind != "server" && r.Kind != "instance" || strings.Contains(fmt.Sprint(r.Fields["instanceState"]), "terminated")
	})
	slices.SortFunc(records, func(a, b wire.Record) int { return cloud.CompareKeys(rig.KeyOf(a), rig.KeyOf(b)) })
	var ids []string
	for _, record := range records {
		ids = append(ids, record.ID)
	}
	return ids
}

// reported returns one attribute of each server, as the state has it.
func (f *fleet) reported(name string) (all []any) {
	for _, server := range f.state()["berth_server_set.web"]["servers"].([]any) {
		all = append(all, server.(map[string]any)[name])
	}
	return all
}

func TestASetScalesAndRolls(t *testing.T) {
	t.Parallel()
	t.Run("openstack", func(t *testing.T) {
		t.Parallel()
		f, _ := fleetOnOpenStack(t)
		f.scaleAndRoll()
	})
	t.Run("aws", func(t *testing.T) {
		t.Parallel()
		fleetOnAWS(t).scaleAndRoll()
	})
}

func (f *fleet) scaleAndRoll() {
	t := f.t
	f.write("balancer.tf", block("load_balancer", "web", `name = "web"`, "subnet_ids = [berth_subnet.lan.id]",
		`listeners = [{ name = "a", port = 80, members = [for server in berth_server_set.web.servers : { server_id = server.id }] }]`))
	apply := func(replicas int, flavor string, phrases ...string) []string {
		t.Helper()
		f.write("main.tf", f.set(replicas, flavor))
		f.says(f.apply(), phrases...)
		servers := f.servers()
		equal(t, "the servers in the state", f.reported("id"), servers)
		listener := f.state()["berth_load_balancer.web"]["active_listeners"].([]any)[0].(map[string]any)
		equal(t, "the servers and members", []int{len(servers), len(listener["members"].([]any))}, []int{replicas, replicas})
		return servers
	}
	one := apply(1, f.flavors[0])
	three := apply(3, f.flavors[0], "0 destroyed")
	equal(t, "the first server", three[:1], one)
	equal(t, "what scaling down left", apply(2, f.flavors[0], "It deletes: server/web-2."), three[:2])

	addresses := f.reported("primary_address")
	f.generation++
	rolled := apply(2, f.flavors[0], "It replaces, at the pace of update: server/web-0, server/web-1.", "0 destroyed")
	equal(t, "whether a server outlived the roll", slices.ContainsFunc(rolled, func(id string) bool { return slices.Contains(three, id) }), false)
	equal(t, "the addresses after the roll", f.reported("primary_address"), addresses)
	f.wantEmptyPlan()
	f.destroyClean()
}

func TestARollKeepsTheWeightsBehindATLSListener(t *testing.T) {
	t.Parallel()
	f, _ := fleetOnRelease(t, openstack.Zed)
	f.write("balancer.tf", block("load_balancer", "web", `name = "web"`, "subnet_ids = [berth_subnet.lan.id]",
		`listeners = [{ name = "a", port = 443, protocol = "HTTP", certificate = "one", insert_headers = ["X-Forwarded-For"], connection_limit = 9,
			members = [for server in berth_server_set.web.servers : { server_id = server.id, weight = 5, backup = true }] }]`))
	for range 2 {
		f.generation++
		f.write("main.tf", f.set(1, "m1.tiny"))
		f.apply()
		member, listener := f.made().Kind("member")[0].Fields, f.made().Kind("listener")[0].Fields
		equal(t, "the member and the listener", []any{member["weight"], member["backup"], listener["protocol"], listener["connection_limit"]}, "[5 true TERMINATED_HTTPS 9]")
	}
	f.wantEmptyPlan()
}

func TestARollDrainsEachServerAndWaitsForItsHealth(t *testing.T) {
	t.Parallel()
	f, simulated := fleetOnOpenStack(t)
	f.write("balancer.tf", block("load_balancer", "web", `name = "web"`, "subnet_ids = [berth_subnet.lan.id]",
		`listeners = [{ name = "a", port = 80, health_check = {}, members = [for server in berth_server_set.web.servers : { server_id = server.id }] }]`))
	f.write("main.tf", f.set(2, "m1.tiny"))
	f.apply()

	simulated.Sandbox.Configure(func(o *openstack.Options) { o.HealthTime = 3 * time.Second })
	var members []string
	f.tap(func(call wire.Call) wire.Fault {
		if call.Method == http.MethodPost && path.Base(call.Path) == "servers" {
			for _, member := range f.made().Kind("member") {
				members = append(members, fmt.Sprint(member.Fields["address"], " ", member.Fields["operating_status"]))
			}
		}
		return wire.NoFault
	})
	addresses := f.reported("primary_address")
	f.write("main.tf", f.set(2, "m1.tiny", "instances = { 0 = { generation = 1 }, 1 = { generation = 1 } }"))
	f.apply()
	equal(t, "the members as each successor was booted", members, fmt.Sprintf("[%s ONLINE %s ONLINE]", addresses[1], addresses[0]))
	equal(t, "the members after the roll", len(f.made().Kind("member")), 2)
}

func TestASetsServersGoOnlyWhenThePlanSaysSo(t *testing.T) {
	t.Parallel()
	f, simulated := fleetOnOpenStack(t)
	f.write("main.tf", f.set(3, "m1.tiny"))
	f.apply()
	three := f.servers()

	f.write("main.tf", f.set(3, "mistyped"))
	f.fails("nothing matches flavor {name: mistyped}", "plan")
	f.write("main.tf", f.set(3, "m1.tiny", `instances = { 1 = { flavor_name = "mistyped" } }`))
	f.fails("nothing matches flavor {name: mistyped}", "plan")

	f.loseState()
	f.recovering()
	f.write("main.tf", f.set(2, "m1.small"))
	f.fails("import the set by its name", "apply", "-auto-approve")
	f.write("main.tf", f.set(2, "m1.tiny"))
	f.apply()
	equal(t, "the servers after a create that found three", f.servers(), three)
	f.says(f.apply(), "server/web-2: it is not one of the replicas", "It deletes: server/web-2.")

	f.write("main.tf", f.set(2, "m1.tiny", `instances = { 1 = { user_data = file("secret") } }`))
	f.write("secret", "hunter2")
	output := f.apply()
	f.says(output, "It replaces, at the pace of update: server/web-1.")
	equal(t, "whether the user data shows", strings.Contains(output, "hunter2"), false)
	two := f.servers()
	equal(t, "which servers an override kept", []bool{two[0] == three[0], two[1] == three[1]}, []bool{true, false})

	line := f.tap(nil)
	f.generation++
	f.write("main.tf", f.set(2, "m1.tiny"))
	f.apply()
	var order []string
	for _, call := range line.Writes() {
		if slices.Contains([]string{"servers", two[0], two[1]}, path.Base(call.Path)) && call.Method != http.MethodPut {
			order = append(order, call.Method)
		}
	}
	equal(t, "the order of a roll", order, "[POST DELETE POST DELETE]")

	two = f.servers()
	f.write("main.tf", f.set(2, "m1.small"))
	f.says(f.apply(), "It resizes, at the pace of update: server/web-0, server/web-1.")
	equal(t, "the servers after a resize", f.servers(), two)

	simulated.Client("lab").Do(http.MethodDelete, "servers/"+f.servers()[0], "")
	f.says(f.apply(), "server/web-0: it does not exist")
	equal(t, "the servers after one was deleted", f.reported("id"), f.servers())

	f.run("state", "rm", "berth_server_set.web")
	f.fails("has no server blog-0", "import", "berth_server_set.web", "blog")
}

func TestAStalePlanTakesNoServerOfASet(t *testing.T) {
	t.Parallel()
	f, simulated := fleetOnOpenStack(t)
	const pinned = `instances = { 1 = { zone = "nova" } }`
	f.write("main.tf", f.set(2, "m1.tiny", pinned))
	f.apply()
	two := f.servers()

	f.write("main.tf", f.set(3, "m1.tiny", pinned))
	f.run("plan", "-out=saved")
	simulated.Sandbox.Edit("server", two[1], func(fields map[string]any) { fields["OS-EXT-AZ:availability_zone"] = "elsewhere" })
	f.fails("server/web-1 would go", "apply", "saved")
	equal(t, "the servers after a stale plan", f.servers(), two)

	f.says(f.run("plan", "-out=saved"), "It replaces, at the pace of update: server/web-1.")
	f.run("apply", "saved")
	three := f.servers()
	equal(t, "the servers, and which were kept", []any{len(three), three[0] == two[0], three[1] == two[1]}, "[3 true false]")
}

func TestThePlanShowsThatAnInstanceGoesWithItsFirstPort(t *testing.T) {
	t.Parallel()
	f := fleetOnAWS(t)
	configure := func(subnet string, ports ...string) {
		template := fmt.Sprintf("%s\nflavor_name = %q\nports = [for name in [\"%s\"] : { name = name, fixed_ips = [{ subnet_id = %s }] }]",
			f.image, f.flavors[0], strings.Join(ports, `", "`), subnet)
		f.write("main.tf", block("server", "a", `name = "a"`, template)+block("server_set", "web", `name = "web"`, "template = {\n"+template+"\n}"))
	}
	configure("berth_subnet.lan.id", "a", "b")
	f.apply()

	configure("berth_subnet.lan.id", "a")
	output := f.run("plan")
	f.says(output, "berth_server.a will be updated in-place")
	equal(t, "whether the second port costs the set a server", strings.Contains(output, "Servers of"), false)

	configure("berth_subnet.lan.id", "b")
	f.says(f.run("plan"), "berth_server.a must be replaced", "It replaces, at the pace of update: server/web-0.")

	f.write("late.tf", `resource "terraform_data" "subnet" { input = berth_subnet.lan.id }`)
	configure("terraform_data.subnet.output", "c")
	f.says(f.apply(), "berth_server.a must be replaced", "Servers of serverset/web may go")
	f.wantEmptyPlan()
}

func TestASetAndServersOfItsNameShareNothing(t *testing.T) {
	t.Parallel()
	f, _ := fleetOnOpenStack(t)
	first := func(name string) string {
		return block("server", "first", fmt.Sprintf("name = %q", name), f.template("m1.tiny"))
	}
	f.write("main.tf", f.set(2, "m1.tiny")+first("web-7"))
	f.fails("server/web-7 and serverset/web are both declared", "plan")

	// With create_before_destroy, the block that goes is destroyed after the other has taken its server.
	f.write("main.tf", f.set(2, "m1.tiny", createBeforeDestroy)+`resource "terraform_data" "user" { input = berth_server_set.web.id }`)
	f.apply()
	servers := f.servers()
	f.write("main.tf", first("web-0")+`resource "terraform_data" "user" { input = berth_server.first.id }`)
	f.recovering()
	f.says(f.apply(), "server/web-0 was kept")
	equal(t, "the servers after the set went", f.servers(), servers[:1])
}

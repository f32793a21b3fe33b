//go:build e2e

package tofu

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
)

func TestAnotherStackOrProjectLeaksAndDoublesNothing(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "")
	s.write("main.tf", block("network", "a", `name = "a"`))
	s.apply()
	whole := idsOf(s.made())

	s.write("override.tf", `provider "berth" { stack = "other" }`)
	s.fails("it belongs to stack shop", "apply", "-auto-approve")
	s.fails("it belongs to stack shop", "destroy", "-auto-approve", "-refresh=false")
	s.write("override.tf", `provider "berth" { cloud = "lab-other" }`)
	s.fails("project or region has changed", "apply", "-auto-approve")
	s.fails("project or region has changed", "destroy", "-auto-approve", "-refresh=false")
	equal(t, "the cloud", idsOf(s.made()), whole)

	s.write("override.tf", "")
	s.destroyClean()
}

// forgetStack leaves the state as the first release wrote it, whose private state has no stack or project.
func (w *workspace) forgetStack() {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.dir, stateFile))
	w.must(err)
	var file map[string]any
	w.must(json.Unmarshal(data, &file))
	for _, resource := range file["resources"].([]any) {
		for _, entry := range resource.(map[string]any)["instances"].([]any) {
			instance := entry.(map[string]any)
			encoded, err := base64.StdEncoding.DecodeString(fmt.Sprint(instance["private"]))
			w.must(err)
			var private map[string][]byte
			w.must(json.Unmarshal(encoded, &private))
			var memo map[string]any
			w.must(json.Unmarshal(private["berth/1"], &memo))
			equal(w.t, "the stack in the private state", memo["stack"], stackName)
			delete(memo, "stack")
			delete(memo, "project")
			private["berth/1"] = w.marshal(memo)
			instance["private"] = w.marshal(private)
		}
	}
	w.write(stateFile, string(w.marshal(file)))
}

func (w *workspace) marshal(value any) []byte {
	w.t.Helper()
	data, err := json.Marshal(value)
	w.must(err)
	return data
}

func TestAStateWithoutItsStackGainsOne(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "")
	s.write("main.tf", block("network", "a", `name = "a"`))
	s.apply()
	s.forgetStack()
	s.write("override.tf", `provider "berth" { cloud = "lab-other" }`)
	s.fails("the state does not say where it was made", "plan")
	s.write("override.tf", "")
	s.says(s.apply(), "0 added, 0 changed, 0 destroyed")

	s.forgetStack()
	s.run("destroy", "-auto-approve", "-refresh=false")
	equal(t, "what destroy left", idsOf(s.made()), []string{})
}

func TestABlockIsRelabelledWithoutLoss(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "")
	s.write("main.tf", block("network", "a", `name = "a"`))
	s.apply()
	whole := idsOf(s.made())

	s.write("main.tf", block("network", "b", `name = "a"`)+"moved {\nfrom = berth_network.a\nto = berth_network.b\n}")
	s.says(s.apply(), "0 added, 0 changed, 0 destroyed")

	s.write("main.tf", block("network", "c", `name = "a"`)+fmt.Sprintf("import {\nto = berth_network.c\nid = %q\n}", s.state()["berth_network.b"].id()))
	s.fails("the state holds network/a twice", "apply", "-auto-approve")
	equal(t, "the cloud", idsOf(s.made()), whole)
}

func TestARemovedBlockSparesWhatIsImportedUnderItsName(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "")
	// With create_before_destroy and a user, the block that goes is destroyed last.
	s.write("main.tf", block("network", "old", `name = "a"`, createBeforeDestroy)+`resource "terraform_data" "user" { input = berth_network.old.id }`)
	s.apply()
	whole := idsOf(s.made())
	s.disown("network/a")

	s.write("main.tf", block("network", "new", `name = "a"`)+`resource "terraform_data" "user" { input = [berth_network.new.id] }`+
		fmt.Sprintf("\nimport {\nto = berth_network.new\nid = %q\n}", s.state()["berth_network.old"].id()))
	s.says(s.apply("-refresh=false"), "network/a was kept")
	equal(t, "the cloud", idsOf(s.made()), whole)
}

func TestACreateThatNeedsAnotherServerLeavesThePartsOfTheFirst(t *testing.T) {
	t.Parallel()
	f, _ := fleetOnOpenStack(t)
	f.write("main.tf", block("server", "a", `name = "a"`, f.template("m1.tiny"), createBeforeDestroy))
	f.apply()

	line := f.tap(nil)
	f.generation++
	f.write("main.tf", block("server", "a", `name = "a"`, strings.Replace(f.template("m1.small"), `name = "a"`, `name = "b"`, 1), createBeforeDestroy))
	f.fails("create_before_destroy needs a new name", "apply", "-auto-approve")
	equal(t, "the writes", line.Writes(), []wire.Call{})
}

func TestAFailedCreateTaintsNothingThatItFound(t *testing.T) {
	t.Parallel()
	s, simulated := onOpenStack(t, "")
	serverOnProvider(s, `image_name = "cirros"`, `flavor_name = "m1.tiny"`)
	s.apply()
	port := idsOf(s.made().Kind("port"))
	simulated.Client("lab").Do(http.MethodDelete, "servers/"+s.state()["berth_server.a"].id(), "")
	s.loseState()
	s.recovering()

	simulated.Sandbox.Configure(func(o *openstack.Options) { o.BootTime = time.Hour })
	serverOnProvider(s, `image_name = "cirros"`, `flavor_name = "m1.tiny"`, "timeouts {\ncreate = \"10s\"\n}")
	s.fails("the create timeout of 10s has passed", "apply", "-auto-approve")
	equal(t, "what is in the state", len(s.state()), 0)
	equal(t, "the port", idsOf(s.made().Kind("port")), port)
}

func TestWhatACreateMadeUnseenIsInTheState(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "")
	s.write("main.tf", block("network", "a", `name = "a"`, "timeouts {\ncreate = \"10s\"\n}"))
	made := false
	s.tap(func(call wire.Call) wire.Fault {
		if made = made || strings.HasPrefix(call.Name, "POST /network/v2.0/networks"); made && call.Name == "GET /network/v2.0/networks" {
			return wire.ServerError
		}
		return wire.NoFault
	})
	s.fails("Cannot create network/a", "apply", "-auto-approve")
	equal(t, "the networks", len(s.made().Kind("network")), 1)
	s.tap(nil)
	s.destroyClean()
}

func TestUserDataReachesNoOutputOrLog(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "")
	log := filepath.Join(s.dir, "log")
	s.env = append(s.env, "TF_LOG=trace", "TF_LOG_PATH="+log)
	var said string
	for _, secret := range []string{"hunter2", "hunter2 again", "${berth.hunter2}"} {
		serverOnProvider(s, `image_name = "cirros"`, `flavor_name = "m1.tiny"`, `user_data = file("secret")`)
		s.write("secret", secret)
		output, _ := s.try("apply", "-auto-approve")
		said += output
	}
	logged, err := os.ReadFile(log)
	s.must(err)
	s.says(said+string(logged), "1 added", "1 destroyed", "build the text with templatefile", "key=server/a")
	equal(t, "whether the user data shows", strings.Contains(said+string(logged), "hunter2"), false)
}

// A kill can leave such a state.
func TestAStateThatLacksWhatOthersStandOnReplacesNothing(t *testing.T) {
	t.Parallel()
	first, _ := onOpenStack(t, "openstack")
	second, _ := onAWS(t, "aws")
	for name, s := range map[string]*site{"openstack": first, "aws": second} {
		s.apply()
		s.recovering()
		whole := idsOf(s.made())
		for _, lost := range []string{"network", "subnet|router", "port|security_group|server_group|public_ip|port_pool|public_ip_pool"} {
			args := []string{"state", "rm"}
			for address := range s.state() {
				if regexp.MustCompile(`^berth_(` + lost + `)\.`).MatchString(address) {
					args = append(args, address)
				}
			}
			s.run(args...)
			for address, action := range s.applyForActions() {
				// A route to an address that is not known cannot tell that it stays the same.
				if action == "replace" && !strings.HasPrefix(address, "berth_route.") {
					t.Errorf("on %s without %s, %s was replaced", name, lost, address)
				}
			}
			equal(t, "the cloud after the state lost "+lost, idsOf(s.made()), whole)
		}
		s.wantEmptyPlan()
	}
}

func TestWhatStandsOnAReplacedNetworkFollows(t *testing.T) {
	t.Parallel()
	first, _ := onOpenStack(t, "")
	second, _ := onAWS(t, "")
	for s, extra := range map[*site][2]string{first: {}, second: {`aws = { cidrs = ["10.0.0.0/16"] }`, `zone = "eu-west-1a"`}} {
		write := func(subnets ...string) {
			text, ids := block("network", "a", `name = "a"`, extra[0]), ""
			for i, name := range subnets {
				text += block("subnet", name, fmt.Sprintf("name = %q", name), "network_id = berth_network.a.id", fmt.Sprintf(`cidr = "10.0.%d.0/24"`, i), extra[1])
				ids += "berth_subnet." + name + ".id,"
			}
			s.write("main.tf", text+block("router", "a", `name = "a"`, "subnet_ids = ["+ids+"]"))
		}
		write("a", "b")
		s.apply()
		write("a")
		equal(t, "the actions for a dropped subnet", s.applyForActions(), "map[berth_router.a:update berth_subnet.b:delete]")
		s.run("taint", "berth_subnet.a")
		equal(t, "the actions for a tainted subnet", s.applyForActions(), "map[berth_router.a:update berth_subnet.a:replace]")
		s.wantEmptyPlan()

		s.write("main.tf", block("network", "a", `name = "a"`, extra[0])+block("subnet", "a", `name = "a"`, "network_id = berth_network.a.id", `cidr = "10.0.0.0/24"`, extra[1]))
		s.apply()
		s.run("taint", "berth_network.a")
		equal(t, "the actions for a tainted network", s.applyForActions(), "map[berth_network.a:replace berth_subnet.a:replace]")
		s.destroyClean()
	}
}

//go:build e2e

package tofu

import (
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

func TestAnotherStackNameLeaksAndDoublesNothing(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "")
	s.write("main.tf", block("network", "a", `name = "a"`))
	s.apply()
	whole := idsOf(s.made())

	s.write("override.tf", `provider "berth" { stack = "other" }`)
	s.fails("it belongs to stack shop", "apply", "-auto-approve")
	s.fails("it belongs to stack shop", "destroy", "-auto-approve", "-refresh=false")
	equal(t, "the cloud", idsOf(s.made()), whole)

	s.write("override.tf", "")
	s.destroyClean()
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

func TestAFailedCreateTaintsNothingThatItFound(t *testing.T) {
	t.Parallel()
	s, simulated := onOpenStack(t, "")
	serverOnProvider(s, `image_name = "cirros"`, `flavor_name = "m1.tiny"`)
	s.apply()
	port := idsOf(s.made().Kind("port"))
	simulated.Client("lab").Do(http.MethodDelete, "servers/"+s.state()["berth_server.a"].id(), "")
	s.loseState()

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
	for _, secret := range []string{"hunter2", "hunter2 again", "hunter2 ${berth.missing}"} {
		serverOnProvider(s, `image_name = "cirros"`, `flavor_name = "m1.tiny"`, `user_data = file("secret")`)
		s.write("secret", secret)
		output, _ := s.try("apply", "-auto-approve")
		said += output
	}
	logged, err := os.ReadFile(log)
	s.must(err)
	s.says(said+string(logged), "1 added", "1 changed", "key=server/a")
	equal(t, "whether the user data shows", strings.Contains(said+string(logged), "hunter2"), false)
}

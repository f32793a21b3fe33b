//go:build e2e

package tofu

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func TestPortsThatTakeEverySlotMakeRoomForTheirSubnet(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "")
	s.write("main.tf", block("network", "lan", `name = "lan"`)+
		block("subnet", "lan", `name = "lan"`, "network_id = berth_network.lan.id", `cidr = "10.0.0.0/24"`)+
		block("port", "a", "count = 14", `name = "a${count.index}"`, "network_id = berth_network.lan.id", "timeouts {\ncreate = \"90s\"\n}"))
	s.delaySubnet(1)
	output, _ := s.try("apply", "-auto-approve")
	s.says(output, "to have a subnet", "Apply again")
	equal(t, "whether a create timed out", strings.Contains(output, "timeout of 1m30s"), false)
	if ports := s.markedPorts(); ports < 9 {
		t.Errorf("%d ports were made, and the nine that kept their slots should have been", ports)
	}
	s.apply()
	equal(t, "the subnets and ports", []int{len(s.made().Kind("subnet")), s.markedPorts()}, []int{1, 14})
}

func TestResourcesShareTheirReadsAndOneLease(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "")
	s.write("main.tf", block("network", "lan", `name = "lan"`)+
		block("subnet", "lan", `name = "lan"`, "network_id = berth_network.lan.id", `cidr = "10.0.0.0/24"`)+
		block("server", "a", "count = var.servers", `name = "a${count.index}"`, `image_name = "cirros"`, `flavor_name = "m1.tiny"`,
			`ports = [for name in ["front", "back"] : { name = name, fixed_ips = [{ subnet_id = berth_subnet.lan.id }] }]`)+
		`variable "servers" {}`)
	callsOf := func(args ...string) []wire.Call {
		line := s.tap(nil)
		s.run(args...)
		calls := line.Calls()
		count := len(slices.DeleteFunc(slices.Clone(calls), func(call wire.Call) bool { return call.Write }))
		t.Logf("tofu %v: %d reads, %d writes, %d leases in turn", args, count, len(calls)-count, len(rig.Named(calls, "POST /network/v2.0/subnetpools")))
		return calls
	}
	calls := callsOf("apply", "-auto-approve", "-var", "servers=20")
	equal(t, "the servers and ports", []int{len(s.made().Kind("server")), s.markedPorts()}, []int{20, 40})
	leases := 0
	for _, call := range calls {
		switch {
		case strings.HasPrefix(call.Name, "POST /network/v2.0/subnetpools"):
			leases++
		case strings.HasPrefix(call.Name, "DELETE /network/v2.0/subnetpools"):
			leases--
		case call.Write && leases != 1:
			t.Fatalf("%s was sent under %d leases", call.Name, leases)
		}
	}
	calls = callsOf("plan", "-detailed-exitcode", "-var", "servers=20")
	made := map[string]int{}
	for _, call := range calls {
		made[call.Method+" "+call.Path+"?"+call.Query]++
	}
	for call, times := range made {
		if times > 1 {
			t.Errorf("the plan made %s %d times", call, times)
		}
	}
	callsOf("destroy", "-auto-approve", "-var", "servers=20")
	equal(t, "what destroy left", idsOf(s.made()), []string{})
}

// markedPorts leaves out those that the cloud makes for DHCP.
func (s *site) markedPorts() int {
	ports := s.made().Kind("port")
	return len(ports) - len(ports.Marked(""))
}

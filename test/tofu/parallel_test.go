//go:build e2e

package tofu

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

var lan = block("network", "lan", `name = "lan"`) + block("subnet", "lan", `name = "lan"`, "network_id = berth_network.lan.id", `cidr = "10.0.0.0/24"`)

func portsOnLAN(count int) string {
	return block("port", "a", fmt.Sprintf(`for_each = toset([for i in range(%d) : "a${i}"])`, count), "name = each.key", "network_id = berth_network.lan.id")
}

// addressCounts returns how many of the stack's ports have each number of addresses.
func addressCounts(ports rig.State) map[int]int {
	counts := map[int]int{}
	for _, port := range ports.Without(ports.Marked("")) {
		counts[len(port.Fields["fixed_ips"].([]any))]++
	}
	return counts
}

func TestPortsThatTakeEverySlotMakeRoomForTheirSubnet(t *testing.T) {
	t.Parallel()
	ports, rounds := 14, 1
	if thorough() {
		ports, rounds = 40, 10
	}
	runs := map[string]func(*testing.T){}
	for round := range rounds {
		runs[fmt.Sprint(round)] = func(t *testing.T) {
			s, _ := onOpenStack(t, "")
			s.write("main.tf", lan+portsOnLAN(ports))
			s.delaySubnet(1 + round%3)
			s.says(s.apply(), "gave up its slot")
			equal(t, "the ports by their number of addresses", addressCounts(s.made().Kind("port")), map[int]int{1: ports})
			s.wantEmptyPlan()
		}
	}
	sideBySide(t, 2, runs)
}

// An interface on AWS cannot be made without its subnet, nor a server without its ports, so neither can give up its slot.
func TestWhatCannotGiveUpItsSlotFailsAndSaysWhy(t *testing.T) {
	t.Parallel()
	f := fleetOnAWS(t)
	f.write("main.tf", portsOnLAN(1))
	// This forces the order that OpenTofu may pick by itself.
	f.write("network.tf", strings.Replace(f.read("network.tf"), "zone =", "depends_on = [berth_port.a]\nzone =", 1))
	f.fails("name the subnet in fixed_ips", "apply", "-auto-approve", "-parallelism=1")
}

func TestPortsGetAnAddressFromTheSubnetThatComesSecond(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "")
	s.write("main.tf", lan+portsOnLAN(2)+
		block("server", "a", `name = "a"`, `image_name = "cirros"`, `flavor_name = "m1.tiny"`, `ports = [{ name = "a", network_id = berth_network.lan.id }]`)+
		block("subnet", "six", `name = "six"`, "network_id = berth_network.lan.id", `cidr = "fd00::/64"`, "depends_on = [berth_port.a, berth_server.a]"))
	s.apply()
	equal(t, "the ports by their number of addresses", addressCounts(s.made().Kind("port")), map[int]int{2: 3})
	s.wantEmptyPlan()
}

func TestResourcesShareTheirReads(t *testing.T) {
	t.Parallel()
	s, _ := onOpenStack(t, "")
	s.wantFewReads(func() *wire.Line { return s.tap(nil) })
	equal(t, "what destroy left", idsOf(s.made()), []string{})
}

// wantFewReads applies, plans and destroys 20 servers with two ports each.
func (w *workspace) wantFewReads(connect func() *wire.Line) {
	t := w.t
	w.write("main.tf", lan+block("server", "a", "count = 20", `name = "a${count.index}"`, `image_name = "cirros"`, `flavor_name = "m1.tiny"`,
		`ports = [for name in ["front", "back"] : { name = name, fixed_ips = [{ subnet_id = berth_subnet.lan.id }] }]`))
	run := func(most int, args ...string) string {
		line := connect()
		output := w.run(args...)
		reads, total := map[string]int{}, 0
		for _, call := range line.Calls() {
			if !call.Write {
				reads[call.Name]++
				total++
			}
		}
		t.Logf("tofu %s: %d reads, %d writes: %v", args[0], total, len(line.Writes()), reads)
		if total > most {
			t.Errorf("tofu %s made %d reads, want at most %d", args[0], total, most)
		}
		return output
	}
	w.says(run(150, "apply", "-auto-approve"), "22 added")
	run(20, "plan", "-detailed-exitcode")
	w.says(run(120, "destroy", "-auto-approve"), "22 destroyed")
}

//go:build e2e

package tofu

import (
	"fmt"
	"testing"
)

func TestASubnetReportsTheRangeThatItsPoolChose(t *testing.T) {
	s, simulated := onOpenStack(t, "")
	simulated.Client("lab").SubnetPool("ranges", "10.8.0.0/16")
	write := func(length string) {
		s.write("main.tf", block("network", "a", `name = "a"`)+
			block("subnet", "a", `name = "a"`, "network_id = berth_network.a.id", `subnet_pool_name = "ranges"`, "prefix_length = "+length,
				`host_routes = [{ destination = "10.9.0.0/16", next_hop = "10.8.0.9" }]`)+
			block("public_ip", "a", `name = "a"`, `subnet_name = "public-subnet"`)+
			block("security_group", "a", `name = "a"`, `rules = [{ name = "peers", protocol = "vrrp", cidr = berth_subnet.a.cidr }]`))
	}
	for _, length := range []string{"26", "25"} {
		write(length)
		s.apply()
		state := s.state()
		equal(t, "the range", state["berth_subnet.a"]["cidr"], any("10.8.0.0/"+length))
		s.says(fmt.Sprint(s.record(state["berth_security_group.a"].id()).Fields), "protocol:112", "remote_ip_prefix:10.8.0.0/"+length)
		s.says(fmt.Sprint(s.record(state["berth_subnet.a"].id()).Fields), "nexthop:10.8.0.9")
		s.wantEmptyPlan()
	}
}

package contract

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestOVNLoadBalancerLife(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.create("port", `"network_id": "$net", "fixed_ips": [{"ip_address": "10.77.0.21"}]`).is(201)
		const bare = `{"loadbalancer": {"vip_subnet_id": "$subnet", "vip_address": "10.77.0.9"}}`
		s.post("octavia/loadbalancers", `{"loadbalancer": {"vip_subnet_id": "$subnet", "provider": "amphora"}}`).is(400, "Provider 'amphora' is not enabled")
		s.post("octavia/loadbalancers", bare).is(201).named("balancer").keep("vip", "loadbalancer.vip_port_id").has(`{"loadbalancer": {"provider": "ovn"}}`)
		s.settle()
		s.get(balancer).has(`{"loadbalancer": {"operating_status": "ONLINE"}}`)
		s.get("neutron/ports/$vip").has(`{"port": {"name": "ovn-lb-vip-$balancer", "device_owner": "", "device_id": "",
			"project_id": "$project", "admin_state_up": true, "security_groups": ["*"]}}`)

		post := func(path, kind, fields string) *answer {
			return s.post("octavia/"+path, fmt.Sprintf(`{%q: {%s}}`, kind, fields))
		}
		const listener = `"loadbalancer_id": "$balancer", "protocol_port": 53, `
		post("listeners", "listener", listener+`"protocol": "HTTP"`).is(501, "does not support HTTP protocol")
		post("listeners", "listener", listener+`"protocol": "TCP", "allowed_cidrs": ["192.0.2.0/24"]`).is(501, "does not support allowed_cidrs")
		post("listeners", "listener", listener+`"protocol": "TCP", "allowed_cidrs": [], "timeout_client_data": 1000, "connection_limit": 5`).
			named("listener").has(`{"listener": {"timeout_client_data": 1000, "connection_limit": 5}}`)
		s.settle()
		s.put("octavia/listeners/$listener", `{"listener": {"allowed_cidrs": ["192.0.2.0/24"]}}`).is(501)

		const pool = `"listener_id": "$listener", `
		post("pools", "pool", pool+`"protocol": "TCP", "lb_algorithm": "ROUND_ROBIN"`).is(501, "does not support ROUND_ROBIN algorithm")
		post("pools", "pool", pool+`"protocol": "TCP", "lb_algorithm": "SOURCE_IP"`).is(501, "does not support SOURCE_IP algorithm")
		post("pools", "pool", pool+`"protocol": "PROXY", "lb_algorithm": "SOURCE_IP_PORT"`).is(501, "does not support PROXY protocol")
		post("pools", "pool", pool+`"protocol": "TCP", "lb_algorithm": "SOURCE_IP_PORT", "session_persistence": {"type": "SOURCE_IP"}`).named("pool")
		s.settle()
		for _, update := range [][2]string{{"", "PENDING_UPDATE"}, {`, "admin_state_up": true`, "ACTIVE"}} {
			s.put("octavia/pools/$pool", `{"pool": {"description": "d"`+update[0]+`}}`).is(200)
			s.settle()
			s.get("octavia/listeners/$listener").has(`{"listener": {"provisioning_status": "` + update[1] + `"}}`)
		}
		post("pools", "pool", `"loadbalancer_id": "$balancer", "protocol": "UDP", "lb_algorithm": "SOURCE_IP_PORT"`).named("udp")
		s.settle()
		const timing = `"delay": 2, "timeout": 1, "max_retries": 1, `
		post("healthmonitors", "healthmonitor", timing+`"pool_id": "$udp", "type": "UDP-CONNECT"`).is(400, "should be larger than 3")
		post("healthmonitors", "healthmonitor", timing+`"pool_id": "$pool", "type": "HTTP"`).is(501, "does not support HTTP health monitor type")

		const members = "octavia/pools/$pool/members"
		batch := func(fields string) *answer { return s.put(members, `{"members": [{"protocol_port": 80, `+fields+`}]}`) }
		batch(`"address": "10.77.0.21", "monitor_port": 81`).is(501, "does not support monitor options")
		batch(`"address": "fd77::21"`).is(501, "mixing IPv4/IPv6")
		batch(`"address": "10.78.0.21"`).is(501, "Subnet is required")
		batch(`"address": "10.77.0.21", "subnet_id": "$subnet"`).is(202)
		s.until(members, `{"members": [{"provisioning_status": "ACTIVE", "operating_status": "NO_MONITOR"}]}`)
		s.settle()
		post("healthmonitors", "healthmonitor", timing+`"pool_id": "$pool", "type": "TCP"`).is(201)
		s.settle()
		const monitorPorts = "neutron/ports?device_id=ovn-lb-hm-$subnet"
		s.get(monitorPorts).has(`{"ports": [{"name": "ovn-lb-hm-$subnet", "device_owner": "ovn-lb-hm:distributed", "project_id": "$project", "fixed_ips": [{}]}]}`)

		s.discard(balancer)
		s.get("neutron/ports/$vip").is(404)
		s.get(monitorPorts).has(`{"ports": []}`)
	})
}

func TestOVNBalancerIsActiveBeforeItsMembers(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.ports("vip")
		s.post("octavia/loadbalancers", `{"loadbalancer": {"vip_port_id": "$vip"}}`).is(500, "already allocated")
		s.post("octavia/loadbalancers", `{"loadbalancer": {"vip_subnet_id": "$subnet", "listeners": [{"protocol": "TCP", "protocol_port": 80,
			"default_pool": {"name": "p", "protocol": "TCP", "lb_algorithm": "SOURCE_IP_PORT"}}]}}`).is(201).named("balancer").keep("pool", "loadbalancer.pools.0.id")
		s.until("octavia/pools/$pool", `{"pool": {"provisioning_status": "ACTIVE"}}`)
		s.settle()

		var batch, settled []string
		for i := range 8 {
			batch = append(batch, fmt.Sprintf(`{"address": "10.77.0.%d", "protocol_port": 80, "subnet_id": "$subnet"}`, 21+i))
			settled = append(settled, `{"provisioning_status": "ACTIVE"}`)
		}
		const members = "octavia/pools/$pool/members"
		s.put(members, `{"members": [`+strings.Join(batch, ",")+`]}`).is(202)
		tree := s.get(balancer + "/status")
		for deadline := time.Now().Add(time.Minute); !tree.fits(`{"statuses": {"loadbalancer": {"provisioning_status": "ACTIVE"}}}`) && time.Now().Before(deadline); {
			time.Sleep(20 * time.Millisecond)
			tree = s.get(balancer + "/status")
		}
		tree.has(`{"statuses": {"loadbalancer": {"provisioning_status": "ACTIVE"}}}`).is(200, "PENDING_CREATE")
		s.until(members, `{"members": [`+strings.Join(settled, ",")+`]}`)
	})
}

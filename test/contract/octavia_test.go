package contract

import "testing"

const balancer = "octavia/loadbalancers/$balancer"

func (s *session) settle() {
	s.t.Helper()
	s.until(balancer, `{"loadbalancer": {"provisioning_status": "ACTIVE"}}`)
}

func TestZedLoadBalancerLife(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		const bare = `{"loadbalancer": {"vip_subnet_id": "$subnet", "vip_address": "10.77.0.9", "name": "$run", "tags": ["$run"]}}`
		const listener = `{"listener": {"loadbalancer_id": "$balancer", "protocol": "TCP", "protocol_port": 80, "tags": ["$run"]}}`
		const pool = `{"pool": {"listener_id": "$listener", "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN"}}`
		const monitor = `{"healthmonitor": {"pool_id": "$pool", "type": "TCP", "delay": 5, "timeout": 3, "max_retries": 2}}`
		s.post("octavia/loadbalancers", `{"loadbalancer": {"vip_subnet_id": "$subnet", "id": "$net"}}`).is(400)
		s.post("octavia/loadbalancers", bare).is(201).named("balancer").keep("vip", "loadbalancer.vip_port_id").
			has(`{"loadbalancer": {"provisioning_status": "PENDING_CREATE", "provider": "amphora", "vip_network_id": "$net", "listeners": []}}`)
		s.post("octavia/listeners", listener).is(409, "Load Balancer $balancer is immutable")
		s.delete(balancer).is(409, "Invalid state PENDING_CREATE")
		s.post("octavia/loadbalancers", bare).is(500, "Provider 'amphora' reports error: IP address 10.77.0.9 already allocated")
		s.get("octavia/loadbalancers?tags=$run&project_id=$project&limit=1").has(`{"loadbalancers": [{"id": "$balancer"}]}`).is(200, `"next"`)
		s.as("lab").get(balancer).is(403)
		s.settle()
		s.get("neutron/ports?network_id=$net").has(`{"ports": [
			{"id": "$vip", "device_owner": "Octavia", "device_id": "lb-$balancer", "project_id": "$project", "admin_state_up": false, "security_groups": ["*"]},
			{"device_owner": "compute:nova", "allowed_address_pairs": [{"ip_address": "10.77.0.9"}]}]}`)

		s.post("octavia/listeners", listener).named("listener").has(`{"listener": {"loadbalancers": [{"id": "$balancer"}], "allowed_cidrs": null, "timeout_client_data": 50000}}`)
		s.settle()
		s.post("octavia/listeners", listener).is(409, "already using protocol TCP and protocol_port 80")
		const another = `{"listener": {"loadbalancer_id": "$balancer", "protocol_port": 81, `
		s.post("octavia/listeners", another+`"protocol": "TERMINATED_HTTPS"}}`).is(400, "certificate container reference must be provided")
		s.post("octavia/listeners", another+`"protocol": "HTTP", "default_tls_container_ref": "c"}}`).is(400, "not allowed on HTTP protocol listeners")
		s.post("octavia/listeners", another+`"protocol": "TCP", "insert_headers": {"X-Forwarded-For": "true"}}}`).is(400, "not a valid option")
		s.post("octavia/pools", `{"pool": {"listener_id": "$listener", "protocol": "TCP", "lb_algorithm": "SOURCE_IP_PORT"}}`).is(501)
		s.post("octavia/pools", pool).named("pool").has(`{"pool": {"listeners": [{"id": "$listener"}], "session_persistence": null}}`)
		s.settle()
		s.post("octavia/pools", pool).is(409, "already has a default pool")
		s.get("octavia/listeners?load_balancer_id=$balancer").has(`{"listeners": [{"default_pool_id": "$pool", "tags": ["$run"]}]}`)
		s.get("octavia/pools?loadbalancer_id=$balancer").has(`{"pools": [{"id": "$pool"}]}`)

		const members = "octavia/pools/$pool/members"
		const first, second = `{"address": "10.77.0.21", "protocol_port": 80}`, `{"address": "10.77.0.22", "protocol_port": 80}`
		s.post(members, `{"member": {"address": "10.77.0.21", "protocol_port": 80, "name": "one", "tags": ["t"], "weight": 5, "backup": true}}`).named("member").
			has(`{"member": {"operating_status": "NO_MONITOR"}}`)
		s.put(members, `{"members": []}`).is(409, "Pool $pool is immutable")
		s.settle()
		s.post(members, `{"member": `+first+`}`).is(409, "Another member on this pool")
		s.put(members, `{"members": [`+second+`,`+second+`]}`).is(409)
		s.put(members+"?additive_only=true", `{"members": [`+second+`]}`).is(202)
		s.settle()
		s.get(members).has(`{"members": [` + first + `,` + second + `]}`)
		s.put(members, `{"members": [`+first+`]}`).is(202)
		s.settle()
		s.get(members).has(`{"members": [{"id": "$member", "name": "one", "tags": ["t"], "weight": 1, "backup": false}]}`)
		s.post("octavia/healthmonitors", monitor).has(`{"healthmonitor": {"pools": [{"id": "$pool"}], "max_retries_down": 3, "url_path": null}}`)
		s.settle()
		s.post("octavia/healthmonitors", monitor).is(409, "already has a health monitor")

		s.delete("octavia/listeners/$listener").is(204)
		s.settle()
		s.get("octavia/pools/$pool").has(`{"pool": {"listeners": [], "healthmonitor_id": "*"}}`)
		s.delete(balancer).is(400, "it has children")
		s.delete(balancer + "?cascade=true").is(204)
		s.delete(balancer+"?cascade=true").is(409, "Invalid state PENDING_DELETE")
		s.untilGone(balancer)
		s.get("octavia/pools/$pool").is(404)
		s.get("neutron/ports/$vip").is(404)
	})
}

func TestZedWholeTreeOnAnOwnPort(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.ports("vip")
		s.post("octavia/loadbalancers", `{"loadbalancer": {"vip_port_id": "$vip", "listeners": [{"protocol": "TCP", "protocol_port": 80,
			"allowed_cidrs": ["192.0.2.0/24"], "default_pool": {"name": "p", "protocol": "PROXY", "lb_algorithm": "SOURCE_IP",
			"healthmonitor": {"type": "HTTP", "delay": 5, "timeout": 3, "max_retries": 2}, "members": [{"address": "10.77.0.21", "protocol_port": 80}]}}]}}`).
			is(201).named("balancer").keep("pool", "loadbalancer.pools.0.id").has(`{"loadbalancer": {"vip_subnet_id": "$subnet", "listeners": [{"id": "*"}]}}`)
		s.settle()
		// The children of a whole tree are not marked ACTIVE with it.
		s.get("octavia/pools/$pool").has(`{"pool": {"provisioning_status": "PENDING_CREATE", "members": [{}], "listeners": [{}]}}`).keep("monitor", "pool.healthmonitor_id")
		s.get("octavia/healthmonitors/$monitor").has(`{"healthmonitor": {"url_path": "/", "http_method": "GET", "expected_codes": "200"}}`)
		s.get(balancer + "/status").has(`{"statuses": {"loadbalancer": {"listeners": [{"pools": [{"id": "$pool", "members": [{"address": "10.77.0.21"}]}]}]}}}`)
		s.get("neutron/ports/$vip").has(`{"port": {"device_id": ""}}`)
		s.discard(balancer)
		s.get("neutron/ports/$vip").has(`{"port": {"security_groups": []}}`)
	})
}

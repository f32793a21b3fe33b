package contract

import (
	"strings"
	"sync"
	"testing"
)

const (
	active = `{"server": {"status": "ACTIVE"}}`
	broken = `{"server": {"status": "ERROR"}}`
)

func TestBootRefusals(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.ports("port")
		const offline = `"networks": "none", `
		s.boot(`"networks": [{"port": "$port"}, {"port": "$port"}]`).is(400, "was specified twice")
		s.boot(`"networks": [{"port": "$net"}]`).is(400, "could not be found")
		s.boot(`"description": "no networks"`).is(400, "'networks' is a required property")
		s.boot(offline + `"id": "$net"`).is(400).has(`{"badRequest": {"code": 400}}`)
		s.boot(offline + `"tags": ["a/b"]`).is(400)
		s.boot(offline + `"tags": ["` + strings.Repeat("x", 61) + `"]`).is(400)
		s.boot(offline + `"metadata": {"a/b": "c"}`).is(400)
		s.boot(offline + `"user_data": "abcde"`).is(400)
		s.boot(offline+`"key_name": "$run"`).is(400, "Invalid key_name provided")
		s.boot(offline+`"availability_zone": "$run"`).is(400, "availability zone is not available")
		s.microversion("2.51").boot(offline + `"tags": ["a"]`).is(400)
	})
}

func TestServerLife(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.ports("port", "extra")
		s.create("port", `"network_id": "$net", "fixed_ips": []`).named("bare")
		s.boot(`"networks": [{"port": "$port"}, {"uuid": "$net"}, {"port": "$bare"}], "tags": ["$run", "b"], "metadata": {"k": "v"}, "description": "d"`).is(202).named("server")
		const server, listed = "nova/servers/$server", `{"servers": [{"id": "$server"}]}`
		s.get("neutron/ports/$port").has(`{"port": {"device_id": ""}}`)
		s.post(server+"/metadata", `{"metadata": {"a": "b"}}`).is(409, "vm_state building")
		s.put(server+"/tags/c", "").is(409, "vm_state building")
		s.get("nova/servers/detail?tags=$run,b").has(`{"servers": [{"status": "BUILD", "OS-SRV-USG:launched_at": null,
			"metadata": {"k": "v"}, "description": "d", "tenant_id": "$project", "image": {"id": "$image"}, "flavor": {"original_name": "m1.tiny", "id": "-"}}]}`)
		s.get("nova/servers?tags=$run,c").has(`{"servers": []}`)
		s.get("nova/servers?tags-any=$run,$run-c").has(listed)
		s.get("nova/servers?name=$run(").is(400)
		s.get("nova/servers?name=$run&description=other").has(listed)
		s.microversion("2.1").get("nova/servers/detail?name=$run&tags=c").has(`{"servers": [{"tags": "-", "flavor": {"id": "1"}}]}`)

		s.until(server, active).has(`{"server": {"OS-SRV-USG:launched_at": "*", "OS-EXT-AZ:availability_zone": "nova", "OS-EXT-STS:task_state": null,
			"OS-EXT-SRV-ATTR:user_data": "-", "config_drive": "", "addresses": {"$run": [{"version": 4, "OS-EXT-IPS:type": "fixed"}, {"addr": "*"}]}}}`)
		s.get("nova/servers?name=$run-A..").has(listed)
		s.microversion("2.90").get(server).has(`{"server": {"OS-EXT-SRV-ATTR:hostname": "$run-a-1"}}`)
		s.as("lab").get(server).is(404)
		s.get("neutron/ports/$port").has(`{"port": {"device_id": "$server", "device_owner": "compute:nova", "status": "ACTIVE"}}`)
		s.boot(`"networks": [{"port": "$port"}]`).is(409, `"conflictingRequest"`, "is still in use")
		s.post(server+"/metadata", `{"metadata": {"a": "b"}}`).has(`{"metadata": {"a": "b", "k": "v"}}`)
		s.delete(server + "/metadata/a").is(204)
		s.delete(server + "/metadata/a").is(404)
		s.put(server+"/tags/c", "").is(201)
		s.put(server+"/tags/c", "").is(204)

		const attach = `{"interfaceAttachment": {"port_id": "$extra"}}`
		s.post(server+"/os-interface", attach).is(200).has(attach)
		s.post(server+"/os-interface", attach).is(409)
		s.delete(server + "/os-interface/$extra").is(202)
		s.until("neutron/ports/$extra", `{"port": {"device_id": "", "device_owner": ""}}`)
		s.delete("neutron/ports/$bare").is(204)

		s.post(server+"/action", `{"os-stop": null}`).is(202)
		s.until(server, `{"server": {"status": "SHUTOFF", "OS-EXT-STS:task_state": null}}`)
		s.post(server+"/action", `{"os-stop": null}`).is(409, "vm_state stopped")
		s.post(server+"/action", `{"forceDelete": null}`).is(202)
		s.untilGone(server)
		s.get("neutron/ports?network_id=$net&device_owner=").has(`{"ports": [{"id": "$port", "device_id": ""}, {"id": "$extra"}]}`)
		s.get("nova/servers?name=$run&marker=$server").has(`{"servers": []}`)
	})
}

func TestBootThatLosesItsPort(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.ports("doomed")
		s.boot(`"networks": [{"port": "$doomed"}]`).named("server")
		s.delete("neutron/ports/$doomed").is(204)
		s.until("nova/servers/$server", broken).has(`{"server": {"OS-SRV-USG:launched_at": null, "fault": {"message": "*"}}}`)
		s.post("nova/servers/$server/metadata", `{"metadata": {"a": "b"}}`).is(409, "vm_state error")
	})
}

// With OVN the winner waits five minutes for the port that the loser has unbound.
func TestZedBootsThatShareAPort(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.ports("contested")
		var both sync.WaitGroup
		for range 2 {
			both.Go(func() { s.boot(`"networks": [{"port": "$contested"}], "tags": ["$run"]`).is(202) })
		}
		both.Wait()
		s.until("nova/servers/detail?tags=$run", `{"servers": [{"status": "ACTIVE"}, {"status": "ERROR"}]}`)
		s.until("neutron/ports/$contested", `{"port": {"device_id": ""}}`)
	})
}

func TestServerGroups(t *testing.T) {
	run(t, func(s *session) {
		const modern = `{"server_group": {"name": "$run", "policy": "soft-anti-affinity"}}`
		s.post("nova/os-server-groups", modern).is(400)
		s.microversion("2.64").post("nova/os-server-groups", modern).is(200).has(modern).named("group")
		s.get("nova/os-server-groups/$group").has(`{"server_group": {"policies": ["soft-anti-affinity"], "members": [], "project_id": "$project"}}`)
		s.get("glance/images?name=cirros").named("image")
		s.post("nova/servers", `{"server": {"name": "$run", "imageRef": "$image", "flavorRef": "1", "networks": "none"},
			"os:scheduler_hints": {"group": "$group"}}`).named("server")
		s.until("nova/servers/$server", active)
		s.get("nova/os-server-groups/$group").has(`{"server_group": {"members": ["$server"]}}`)
		s.microversion("2.71").get("nova/servers/$server").has(`{"server": {"server_groups": ["$group"]}}`)
		s.microversion("2.71").get("nova/servers/detail?name=$run").has(`{"servers": [{"server_groups": "-"}]}`)
		s.discard("nova/servers/$server")
		s.get("nova/os-server-groups/$group").has(`{"server_group": {"members": []}}`)
	})
}

func TestOVNPortsTakeTheHostname(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.ports("plain")
		for _, name := range []string{"first", "second", "third"} {
			s.create("port", `"network_id": "$net", "dns_name": "`+name+`"`).named(name)
		}
		s.boot(`"networks": [{"port": "$first"}]`).is(202).named("misnamed")
		s.boot(`"networks": "none", "hostname": "second"`).is(400)
		s.microversion("2.90").boot(`"networks": [{"port": "$second"}, {"port": "$plain"}], "hostname": "second"`).is(202).named("server")
		s.until("nova/servers/$misnamed", broken)
		s.until("nova/servers/$server", active)
		s.get("neutron/ports/$first").has(`{"port": {"dns_name": ""}}`)
		s.get("neutron/ports/$plain").has(`{"port": {"dns_name": "second"}}`)
		s.post("nova/servers/$server/os-interface", `{"interfaceAttachment": {"port_id": "$third"}}`).is(500, "PortNotUsableDNS")
		s.discard("nova/servers/$server")
		s.get("neutron/ports/$second").has(`{"port": {"dns_name": ""}}`)
	})
}

func TestOVNVirtualPorts(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.create("port", `"network_id": "$net", "fixed_ips": [{"ip_address": "10.77.0.9"}]`).named("virtual")
		s.create("port", `"network_id": "$net", "fixed_ips": [{"ip_address": "10.77.0.10"}]`).named("covered")
		s.create("port", `"network_id": "$net", "allowed_address_pairs": [{"ip_address": "10.77.0.9"}, {"ip_address": "10.77.0.10/31"}]`).named("parent")
		s.boot(`"networks": [{"port": "$virtual"}]`).is(202).named("refused")
		s.boot(`"networks": [{"port": "$covered"}]`).is(202).named("server")
		s.until("nova/servers/$refused", broken)
		s.until("nova/servers/$server", active)

		// The same check keeps Nova from unbinding a port that has become virtual.
		s.put("neutron/ports/$parent", `{"port": {"allowed_address_pairs": [{"ip_address": "10.77.0.10"}]}}`).is(200)
		s.discard("nova/servers/$server")
		s.get("neutron/ports/$covered").has(`{"port": {"device_id": "$server"}}`)
	})
}

func TestOVNMinimumBandwidth(t *testing.T) {
	run(t, func(s *session) {
		admin := s.as("lab-admin")
		admin.post("neutron/qos/policies", `{"policy": {"name": "$run", "shared": true}}`).named("policy")
		admin.post("neutron/qos/policies/$policy/minimum_bandwidth_rules", `{"minimum_bandwidth_rule": {"min_kbps": 1000}}`).is(201)
		s.get("neutron/qos/policies/$policy").has(`{"policy": {"rules": [{"type": "minimum_bandwidth"}]}}`)
		s.lan()
		s.create("port", `"network_id": "$net", "qos_policy_id": "$policy"`).named("port").has(`{"port": {"resource_request": "-"}}`)
		s.microversion("2.71").boot(`"networks": [{"port": "$port"}]`).is(400, "not supported until microversion 2.72")
		s.microversion("2.72").boot(`"networks": [{"port": "$port"}]`).is(202)
	})
}

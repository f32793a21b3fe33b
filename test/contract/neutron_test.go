package contract

import (
	"fmt"
	"strings"
	"testing"
)

func TestMarksAndTags(t *testing.T) {
	run(t, func(s *session) {
		s.values["long"] = strings.Repeat("x", 255)
		s.create("network", `"tags": ["a"]`).is(400, "Attribute 'tags' not allowed in POST")
		s.create("network", `"colour": "red"`).raises(400, "HTTPBadRequest").is(400, "Unrecognized attribute(s) 'colour'")
		s.create("network", `"description": "$run Mark"`).named("net")
		s.get("neutron/networks?description=$run+mark").has(`{"networks": [{"id": "$net"}]}`)
		s.get("neutron/networks?description=$run").has(`{"networks": []}`)
		s.create("port", `"network_id": "$net", "id": "$net"`).is(400, "Attribute 'id' not allowed in POST")
		s.create("port", `"network_id": "$net", "description": "${long}x"`).raises(400, "HTTPBadRequest")
		s.create("port", `"network_id": "$net", "description": "$long", "tags": ["a"]`).named("port").has(`{"port": {"tags": []}}`)

		s.put("neutron/ports/$port/tags/$run-Prod", "").is(201)
		s.put("neutron/ports/$port/tags/$run-prod", "").is(201)
		s.get("neutron/ports?tags=$run-prod").has(`{"ports": [{"tags": ["$run-Prod"], "revision_number": 2}]}`)
		s.get("neutron/ports?tags=$run-prod,b").has(`{"ports": []}`)
		s.get("neutron/ports?tags-any=$run-prod,$run-b").has(`{"ports": [{"id": "$port"}]}`)
		s.get("neutron/ports?network_id=$net&device_owner=&not-tags=$run-prod").has(`{"ports": []}`)
		s.put("neutron/ports/$port/tags/${long}x", "").raises(400, "InvalidInput")
		s.delete("neutron/ports/$port/tags/absent").raises(404, "TagNotFound")
		s.put("neutron/ports/$port/tags", `{"tags": ["a", "$long"]}`).is(200)
		s.delete("neutron/ports/$port/tags/a").is(204)
		s.get("neutron/ports/$port/tags").has(`{"tags": ["$long"]}`)

		s.get("neutron/ports/$port").keep("revision", "port.revision_number")
		current, stale := s.with("If-Match", "revision_number=$revision"), s.with("If-Match", "revision_number=99")
		current.put("neutron/ports/$port/tags/b", "").raises(500, "HTTPInternalServerError")
		stale.put("neutron/ports/$port", `{"port": {"name": "n"}}`).raises(412, "RevisionNumberConstraintFailed")
		stale.delete("neutron/ports/$port").raises(412, "RevisionNumberConstraintFailed")
		current.put("neutron/ports/$port", `{"port": {"name": ""}}`).is(200)
		// Only on Zed does a write that changes nothing raise the revision.
		current.put("neutron/ports/$port", `{"port": {"name": "m"}}`).is(either(s, 200, 412))
		current.put("neutron/ports/$port", `{"port": {"name": "n"}}`).is(412)
		s.with("If-Match", "99").put("neutron/ports/$port", `{"port": {"name": "n"}}`).is(200)

		var fifty []string
		for i := range 50 {
			fifty = append(fifty, fmt.Sprintf(`"%d"`, i))
		}
		s.values["fifty"] = strings.Join(fifty, ",")
		s.put("neutron/networks/$net/tags", `{"tags": [$fifty]}`).is(200)
		s.put("neutron/networks/$net/tags/more", "").is(either(s, 400, 201))
		s.put("neutron/networks/$net/tags", `{"tags": [$fifty, "more"]}`).is(either(s, 400, 200))
		s.boot(`"networks": "none", "tags": [$fifty, "more"]`).is(400)
	})
}

func TestASubnetFromAPool(t *testing.T) {
	run(t, func(s *session) {
		s.create("subnetpool", `"name": "$run", "prefixes": ["10.208.0.0/23"], "default_prefixlen": 24`).named("pool")
		s.create("network", `"name": "$run"`).named("net")
		const pooled = `"network_id": "$net", "ip_version": 4, "subnetpool_id": "$pool"`
		s.create("subnet", pooled).has(`{"subnet": {"cidr": "10.208.0.0/24", "gateway_ip": "10.208.0.1", "subnetpool_id": "$pool"}}`)
		s.create("subnet", pooled+`, "prefixlen": 26, "gateway_ip": null`).has(`{"subnet": {"cidr": "10.208.1.0/26", "gateway_ip": ` + either(s, `null`, `"10.208.1.1"`) + `}}`)
		s.create("subnet", pooled).raises(500, "SubnetAllocationError")
		s.create("subnet", `"network_id": "$net", "ip_version": 4, "cidr": "10.209.0.0/24"`).raises(400, "NetworkSubnetPoolAffinityError")
	})
}

func TestSubnetPoolAsALease(t *testing.T) {
	run(t, func(s *session) {
		s.create("subnetpool", `"name": "$run", "description": "$run", "prefixes": ["192.0.2.0/24"]`).named("pool").
			has(`{"subnetpool": {"revision_number": 0, "updated_at": "*", "min_prefixlen": "8"}}`)
		s.put("neutron/subnetpools/$pool", `{"subnetpool": {"name": "$run"}}`).has(`{"subnetpool": {"revision_number": 1, "min_prefixlen": 8}}`)
		s.get("neutron/subnetpools?description=$run&project_id=$project").has(`{"subnetpools": [{"id": "$pool"}]}`)
		s.with("If-Match", "revision_number=0").delete("neutron/subnetpools/$pool").raises(412, "RevisionNumberConstraintFailed")
		s.with("If-Match", "revision_number=1").delete("neutron/subnetpools/$pool").is(204)
		s.put("neutron/subnetpools/$pool", `{"subnetpool": {"name": "$run"}}`).raises(404, "SubnetPoolNotFound")
	})
}

func TestSubnets(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		subnet := func(fields string) *answer {
			return s.create("subnet", `"network_id": "$net", "ip_version": 4, `+fields)
		}
		subnet(`"cidr": "10.77.0.128/25"`).raises(400, "InvalidInput")
		subnet(`"cidr": "10.78.0.0/24", "allocation_pools": [{"start": "10.78.0.1", "end": "10.78.0.9"}]`).raises(409, "GatewayConflictWithAllocationPools")
		subnet(`"cidr": "10.78.0.0/24", "allocation_pools": [{"start": "10.78.0.2", "end": "10.78.1.9"}]`).raises(400, "OutOfBoundsAllocationPool")
		subnet(`"cidr": "10.78.0.0/24", "gateway_ip": null`).has(`{"subnet": {"gateway_ip": null, "allocation_pools": [{"start": "10.78.0.1", "end": "10.78.0.254"}]}}`)
		s.create("subnet", `"network_id": "$net", "ip_version": 6, "cidr": "fd77::/64"`).has(`{"subnet": {"gateway_ip": "fd77::"}}`)
		s.put("neutron/subnets/$subnet", `{"subnet": {"gateway_ip": "10.77.0.9"}}`).raises(409, "GatewayConflictWithAllocationPools")
		s.put("neutron/networks/$net", `{"network": {"mtu": 9000}}`).raises(400, "InvalidInput")
		s.get("neutron/networks/$net").has(`{"network": {"subnets": ["$subnet", "*", "*"], "mtu": ` + either(s, "1442", "1450") + `, "l2_adjacency": true, "provider:network_type": "-"}}`)
		s.delete("neutron/networks/$net").is(204)
		s.get("neutron/subnets/$subnet").raises(404, "SubnetNotFound")
	})
}

func TestSecurityGroups(t *testing.T) {
	run(t, func(s *session) {
		s.create("security_group", `"name": "$run"`).named("remote")
		s.create("security_group", `"name": "$run"`).named("group").has(`{"security_group": {"revision_number": 1, "security_group_rules": [
			{"direction": "egress", "ethertype": "IPv4", "protocol": null, "remote_ip_prefix": null}, {"direction": "egress", "ethertype": "IPv6"}]}}`)
		const ingress = `"security_group_id": "$group", "direction": "ingress", `
		rule := func(fields string) *answer { return s.create("security_group_rule", ingress+fields) }
		rule(`"protocol": "TCP", "port_range_min": 22, "port_range_max": 22`).has(`{"security_group_rule": {"protocol": "tcp", "description": ""}}`)
		rule(`"protocol": "6", "port_range_min": 22, "port_range_max": 22, "remote_ip_prefix": "0.0.0.0/0"`).raises(409, "SecurityGroupRuleExists")
		rule(`"protocol": "udp", "port_range_min": 1, "port_range_max": 65535`).has(`{"security_group_rule": {"port_range_min": null, "port_range_max": null}}`)
		rule(`"protocol": "icmp", "ethertype": "IPv6"`).has(`{"security_group_rule": {"protocol": "ipv6-icmp"}}`)
		rule(`"port_range_min": 22, "port_range_max": 22`).raises(400, "SecurityGroupProtocolRequiredWithPorts")
		rule(`"remote_ip_prefix": "fd77::/64"`).raises(400, "SecurityGroupRuleParameterConflict")
		s.post("neutron/security-group-rules", `{"security_group_rules": [{`+ingress+`"protocol": "gre"}, {`+ingress+`"protocol": "udp"}]}`).raises(409, "SecurityGroupRuleExists")
		s.get("neutron/security-group-rules?security_group_id=$group&protocol=gre").has(`{"security_group_rules": []}`)
		s.post("neutron/security-group-rules", `{"security_group_rules": [{`+ingress+`"remote_group_id": "$remote"}]}`).is(201).named("rule")
		s.delete("neutron/security-groups/$remote").is(204)
		s.get("neutron/security-group-rules/$rule").raises(404, "SecurityGroupRuleNotFound")

		s.lan()
		s.create("port", `"network_id": "$net", "security_groups": ["$group"]`).named("port")
		s.get("neutron/ports?security_groups=$group").has(`{"ports": [{"id": "$port"}]}`)
		s.delete("neutron/security-groups/$group").raises(409, "SecurityGroupInUse")
	})
}

func TestListingAndErrors(t *testing.T) {
	run(t, func(s *session) {
		s.create("network", `"name": "$run"`).named("net")
		s.ports("a", "b")
		s.get("neutron/ports?network_id=$net&device_owner=&limit=1").keep("next", "ports_links.0.href").named("marker")
		s.get("$next").has(`{"ports": [{}]}`).is(200, `"next"`)
		s.get("neutron/ports?network_id=$net&fields=id&name=&device_id=").has(`{"ports": [{"id": "$a", "name": "-"}, {"id": "$b"}]}`)
		for _, filter := range []string{"id", "network_id", "tags"} {
			s.get("neutron/ports?" + filter + "=").has(`{"ports": []}`)
		}
		s.delete("neutron/ports/$marker").is(204)
		s.get("$next").raises(404, "PortNotFound")

		s.get("neutron/ports?colour=red").raises(400, "HTTPBadRequest")
		s.get("nova/servers?colour=red").is(200)
		s.microversion("2.75").get("nova/servers?colour=red").is(400)
		s.microversion("2.999").get("nova/servers").is(406)
		s.get("nova/servers/$net").is(404).has(`{"itemNotFound": {"code": 404, "message": "*"}}`)
		s.get("octavia/loadbalancers?colour=red").is(400).has(`{"faultcode": "Client", "faultstring": "*", "debuginfo": null}`)
		s.as("lab").get("neutron/networks/$net").raises(404, "NetworkNotFound")
		for _, path := range []string{"neutron/extensions", "nova/flavors", "octavia/providers"} {
			if a := s.get(path).is(200); !strings.HasPrefix(a.header.Get("X-Openstack-Request-Id"), "req-") {
				a.fail("a request ID")
			}
			s.with("X-Auth-Token", "expired").get(path).is(401).has(`{"error": {"code": 401}}`)
		}
	})
}

func TestQuotas(t *testing.T) {
	runAlone(t, func(s *session) {
		s.lan()
		s.withoutQuota("neutron/quotas", "quota", "router", func() {
			s.create("router", `"name": "$run"`).raises(409, "OverQuota").is(409, "Quota exceeded for resources: ['router'].")
		})
		s.withoutQuota("nova/os-quota-sets", "quota_set", "instances", func() {
			s.get("nova/limits").has(`{"limits": {"absolute": {"maxTotalInstances": 0}}}`)
			s.boot(`"networks": "none"`).is(403, `"forbidden"`, "Quota exceeded for instances")
		})
		s.withoutQuota("octavia/quotas", "quota", "load_balancer", func() {
			s.post("octavia/loadbalancers", `{"loadbalancer": {"vip_subnet_id": "$subnet"}}`).is(403, "Quota has been met for resources: Load Balancer")
		})
	})
}

func TestWhatTheCloudOffers(t *testing.T) {
	run(t, func(s *session) {
		listed := s.get("neutron/extensions").is(200)
		for alias, isListed := range map[string]bool{
			"extraroute": true, "trunk": true, "revision-if-match": true, "standard-attr-tag": true, "quota_details": true,
			"extraroute-atomic": !s.isOVN(), "port-security-groups-filtering": !s.isOVN(),
			"dns-integration": s.isOVN(), "qos": s.isOVN(), "floating-ip-port-forwarding": false,
		} {
			if strings.Contains(listed.raw, `"`+alias+`"`) != isListed {
				s.t.Errorf("%s: want listed to be %t", alias, isListed)
			}
		}
		s.get("neutron/extensions/extraroute-atomic").is(either(s, 404, 200))
		s.get("octavia/providers").has(either(s, `{"providers": [{"name": "ovn"}]}`, `{"providers": [{"name": "amphora"}, {"name": "octavia"}]}`))
		s.microversion(either(s, "2.100", "2.93")).get("nova/flavors").is(200)
		s.microversion(either(s, "2.101", "2.94")).get("nova/flavors").is(406)
	})
}

package contract

import (
	"strings"
	"testing"
)

func TestPortsWithoutAnAddress(t *testing.T) {
	run(t, func(s *session) {
		s.create("network", `"name": "$run"`).named("net")
		s.create("port", `"network_id": "$net"`).named("early").has(`{"port": {"fixed_ips": [], "ip_allocation": "immediate",
			"status": "DOWN", "device_id": "", "security_groups": ["*"], "binding:vnic_type": "normal", "binding:host_id": "-", "revision_number": 1}}`)
		s.boot(`"networks": [{"uuid": "$net"}]`).is(400, "requires a subnet in order to boot instances on")
		s.boot(`"networks": [{"port": "$early"}]`).is(400, "requires a FixedIP in order to be used")

		s.create("subnet", `"network_id": "$net", "ip_version": 4, "cidr": "10.77.0.0/30", "enable_dhcp": false`).named("subnet").
			has(`{"subnet": {"gateway_ip": "10.77.0.1", "allocation_pools": [{"start": "10.77.0.2", "end": "10.77.0.2"}]}}`)
		s.put("neutron/ports/$early", `{"port": {"name": "n"}}`).has(`{"port": {"fixed_ips": []}}`)
		const repair, repaired = `{"port": {"fixed_ips": [{"subnet_id": "$subnet"}]}}`, `{"port": {"revision_number": 3, "fixed_ips": [{"ip_address": "10.77.0.2"}]}}`
		s.put("neutron/ports/$early", repair).has(repaired)
		s.put("neutron/ports/$early", repair).has(repaired)
		s.create("port", `"network_id": "$net"`).raises(409, "IpAddressGenerationFailure")
		s.create("port", `"network_id": "$net", "fixed_ips": [], "mac_address": "fa:16:3e:00:00:01"`).named("bare").has(`{"port": {"ip_allocation": "none"}}`)

		s.create("subnet", `"network_id": "$net", "ip_version": 6, "cidr": "fd77::/64", "ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac"`).named("slaac").
			has(`{"subnet": {"gateway_ip": "fd77::", "allocation_pools": [{"start": "fd77::1", "end": "fd77::ffff:ffff:ffff:ffff"}]}}`)
		s.get("neutron/ports/$bare").has(`{"port": {"fixed_ips": [{"ip_address": "fd77::f816:3eff:fe00:1"}]}}`)
		s.put("neutron/ports/$early", repair).has(`{"port": {"fixed_ips": [{"subnet_id": "$subnet"}, {"subnet_id": "$slaac"}]}}`)
		s.delete("neutron/subnets/$slaac").is(204)
		s.get("neutron/ports/$early").has(`{"port": {"fixed_ips": [{"subnet_id": "$subnet"}]}}`)
		s.delete("neutron/subnets/$subnet").raises(409, "SubnetInUse")
		s.delete("neutron/networks/$net").raises(409, "NetworkInUse")
		s.delete("neutron/ports/$early").is(204)
	})
}

func TestRoutedNetworks(t *testing.T) {
	run(t, func(s *session) {
		admin := s.as("lab-admin")
		admin.create("network", `"name": "$run", "project_id": "$project"`).named("net")
		for name, cidr := range map[string]string{"physnet1": "10.77.1.0/24", "physnet2": "10.77.2.0/24"} {
			admin.create("segment", `"network_id": "$net", "network_type": "vlan", "physical_network": "`+name+`"`).named("segment")
			admin.create("subnet", `"network_id": "$net", "project_id": "$project", "segment_id": "$segment", "ip_version": 4, "cidr": "`+cidr+`"`).named(name)
		}
		s.get("neutron/networks/$net").has(`{"network": {"l2_adjacency": false}}`)
		s.get("neutron/subnets/$physnet1").has(`{"subnet": {"segment_id": "-"}}`)
		s.create("port", `"network_id": "$net"`).named("deferred").has(`{"port": {"fixed_ips": [], "ip_allocation": "deferred"}}`)
		s.create("port", `"network_id": "$net", "fixed_ips": [{"subnet_id": "$physnet2"}]`).named("far").
			has(`{"port": {"fixed_ips": [{"subnet_id": "$physnet2"}], "ip_allocation": "immediate"}}`)

		// The OVN lab's host is on neither physical network.
		if s.isOVN() {
			return
		}
		s.boot(`"networks": [{"port": "$deferred"}]`).is(202).named("server")
		s.until("nova/servers/$server", active)
		s.discard("nova/servers/$server")
		s.get("neutron/ports/$deferred").has(`{"port": {"device_id": "", "fixed_ips": [{"subnet_id": "$physnet1"}], "ip_allocation": "deferred"}}`)
	})
}

func TestPortUniquenessAndOptions(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		const mac, ip = `"network_id": "$net", "mac_address": "fa:16:3e:00:00:02"`, `"network_id": "$net", "fixed_ips": [{"ip_address": "10.77.0.9"}]`
		s.create("port", mac+`, "fixed_ips": [{"ip_address": "10.77.0.9"}], "allowed_address_pairs": [{"ip_address": "10.9.0.0/16"}],
			"extra_dhcp_opts": [{"opt_name": "mtu", "opt_value": "1400"}]`).named("port").has(`{"port": {
			"allowed_address_pairs": [{"ip_address": "10.9.0.0/16", "mac_address": "fa:16:3e:00:00:02"}], "extra_dhcp_opts": [{"opt_name": "mtu", "ip_version": 4}]}}`)
		s.create("port", mac).raises(409, "MacAddressInUse")
		s.create("port", ip).raises(409, "IpAddressAlreadyAllocated")
		s.create("port", strings.Replace(ip, "10.77", "10.78", 1)).raises(400, "InvalidIpForNetwork")
		s.get("neutron/ports?network_id=$net&mac_address=fa:16:3e:00:00:02").has(`{"ports": [{"id": "$port"}]}`)
		s.get("neutron/ports?fixed_ips=subnet_id%3D$subnet&fixed_ips=ip_address%3D10.77.0.9").has(`{"ports": [{"id": "$port"}]}`)

		s.create("port", `"network_id": "$net", "binding:profile": {"a": "b"}`).raises(403, "PolicyNotAuthorized")
		s.create("port", `"network_id": "$net", "binding:host_id": "h"`).raises(403, "PolicyNotAuthorized")
		s.put("neutron/ports/$port", `{"port": {"mac_address": "fa:16:3e:00:00:03"}}`).raises(403, "PolicyNotAuthorized")
		s.put("neutron/ports/$port", `{"port": {"network_id": "$net"}}`).raises(400, "HTTPBadRequest")
		s.put("neutron/ports/$port", `{"port": {"extra_dhcp_opts": [{"opt_name": "tftp-server", "opt_value": "t"}]}}`).
			has(`{"port": {"extra_dhcp_opts": [{"opt_name": "mtu"}, {"opt_name": "tftp-server"}]}}`)
		s.put("neutron/ports/$port", `{"port": {"extra_dhcp_opts": [{"opt_name": "mtu", "opt_value": null}]}}`).
			has(`{"port": {"extra_dhcp_opts": [{"opt_name": "tftp-server"}]}}`)
		s.put("neutron/ports/$port", `{"port": {"port_security_enabled": false, "security_groups": []}}`).raises(409, "AddressPairAndPortSecurityRequired")
		s.put("neutron/ports/$port", `{"port": {"port_security_enabled": false, "allowed_address_pairs": []}}`).raises(409, "PortSecurityPortHasSecurityGroup")
		s.create("port", `"network_id": "$net", "port_security_enabled": false`).has(`{"port": {"security_groups": []}}`)
	})
}

func TestSharedNetworkPolicy(t *testing.T) {
	run(t, func(s *session) {
		admin := s.as("lab-admin")
		admin.lan()
		s.get("neutron/networks/$net").raises(404, "NetworkNotFound")
		admin.put("neutron/networks/$net", `{"network": {"shared": true}}`).is(200)
		for _, field := range []string{
			`"mac_address": "fa:16:3e:00:00:04"`, `"fixed_ips": [{"ip_address": "10.77.0.9"}]`,
			`"allowed_address_pairs": [{"ip_address": "10.77.0.9"}]`, `"port_security_enabled": false`,
		} {
			s.create("port", `"network_id": "$net", `+field).raises(403, "PolicyNotAuthorized")
		}
		s.create("port", `"network_id": "$net", "fixed_ips": [{"subnet_id": "$subnet"}]`).is(201)
		s.create("subnet", `"network_id": "$net", "ip_version": 4, "cidr": "10.78.0.0/24"`).is(either(s, 403, 201))
		s.delete("neutron/networks/$net").raises(403, "PolicyNotAuthorized")
		s.get("neutron/networks?name=public").named("public")
		s.get("neutron/subnets?network_id=$public").has(either(s, `{"subnets": [{"name": "public-subnet"}]}`, `{"subnets": []}`))
	})
}

func TestBulkCreation(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.create("port", `"network_id": "$net"`).keep("default", "port.security_groups.0")
		s.post("neutron/ports", `{"ports": [{"network_id": "$net"}, {"network_id": "$net", "binding:host_id": "h"}]}`).raises(403, "PolicyNotAuthorized")
		s.post("neutron/ports", `{"ports": [{"network_id": "$net", "name": "$run", "description": "d", "tags": ["a"], "allowed_address_pairs": [{"ip_address": "10.9.0.0/16"}]}]}`).
			is(201).has(`{"ports": [{"description": "d", "tags": [], "security_groups": ["$default"], "port_security_enabled": true, "ip_allocation": "immediate",
				"fixed_ips": [{"subnet_id": "$subnet"}], "allowed_address_pairs": ` + either(s, `[{"ip_address": "10.9.0.0/16"}]`, `[]`) + `}]}`)
		s.post("neutron/ports", `{"ports": [{"network_id": "$net", "security_groups": [], "port_security_enabled": false}]}`).
			has(`{"ports": [{"security_groups": [], "port_security_enabled": false}]}`)
	})
}

func TestBulkCreationThatRunsOutOfAddresses(t *testing.T) {
	run(t, func(s *session) {
		s.create("network", `"name": "$run"`).named("net")
		s.create("subnet", `"network_id": "$net", "ip_version": 4, "cidr": "10.77.0.0/30", "enable_dhcp": false`).is(201)
		s.post("neutron/ports", `{"ports": [{"network_id": "$net"}, {"network_id": "$net"}]}`).raises(409, "IpAddressGenerationFailure")
		s.get("neutron/ports?network_id=$net&device_owner=").has(`{"ports": []}`)
		// Zed has lost the address.
		s.create("port", `"network_id": "$net"`).is(either(s, 201, 409))
	})
}

func TestTrunks(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.ports("parent", "child", "spare")
		subport := func(name, vlan string) string {
			return `"sub_ports": [{"port_id": "$` + name + `", "segmentation_type": "vlan", "segmentation_id": ` + vlan + `}]`
		}
		s.create("trunk", `"port_id": "$parent", "tags": ["a"]`).is(400, "Attribute 'tags' not allowed in POST")
		s.create("trunk", `"port_id": "$parent", `+subport("child", "100")).named("trunk").has(`{"trunk": {"status": "` + either(s, "ACTIVE", "DOWN") + `"}}`)
		s.get("neutron/ports/$parent").has(`{"port": {"trunk_details": {"trunk_id": "$trunk", "sub_ports": [{"port_id": "$child", "mac_address": "*"}]}}}`)
		s.get("neutron/ports/$child").has(`{"port": {"device_id": "", "device_owner": "` + either(s, "trunk:subport", "") + `", "trunk_details": "-"}}`)
		s.get("neutron/trunks?port_id=$parent").has(`{"trunks": [{"id": "$trunk"}]}`)
		s.delete("neutron/ports/$parent").raises(409, "PortInUseAsTrunkParent")
		s.delete("neutron/ports/$child").raises(409, "PortInUseAsSubPort")
		s.create("trunk", `"port_id": "$parent"`).raises(409, "ParentPortInUse")
		s.put("neutron/trunks/$trunk/add_subports", "{"+subport("child", "100")+"}").raises(409, "TrunkPortInUse")
		s.put("neutron/trunks/$trunk/add_subports", "{"+subport("spare", "100")+"}").raises(409, "DuplicateSubPort")
		s.put("neutron/trunks/$trunk/remove_subports", `{"sub_ports": [{"port_id": "$spare"}]}`).raises(404, "SubPortNotFound")

		s.boot(`"networks": [{"port": "$parent"}, {"port": "$spare"}]`).named("server")
		s.until("nova/servers/$server", active)
		s.until("neutron/ports/$child", `{"port": {"status": "`+either(s, "ACTIVE", "DOWN")+`"}}`)
		s.put("neutron/trunks/$trunk/remove_subports", `{"sub_ports": [{"port_id": "$child"}]}`).is(200).has(`{"id": "$trunk", "sub_ports": []}`)
		s.get("neutron/ports/$child").has(`{"port": {"device_owner": ""}}`)
		if s.isOVN() {
			s.create("trunk", `"port_id": "$spare"`).is(201).named("late")
			s.delete("neutron/trunks/$late").is(204)
		} else {
			s.create("trunk", `"port_id": "$spare"`).raises(409, "ParentPortInUse")
			s.delete("neutron/trunks/$trunk").raises(409, "TrunkInUse")
		}
		s.discard("nova/servers/$server")
		s.delete("neutron/trunks/$trunk").is(204)
		s.get("neutron/ports/$parent").has(`{"port": {"device_id": ""}}`)
	})
}

func TestOVNMetadataPort(t *testing.T) {
	run(t, func(s *session) {
		s.create("network", `"name": "$run"`).named("net")
		const ports = "neutron/ports?network_id=$net"
		s.get(ports).has(`{"ports": [{"device_owner": "network:distributed", "device_id": "ovnmeta-$net", "project_id": "$project", "fixed_ips": []}]}`)
		s.create("subnet", `"network_id": "$net", "ip_version": 4, "cidr": "10.77.0.0/24"`).named("subnet")
		s.get(ports).has(`{"ports": [{"fixed_ips": [{"ip_address": "10.77.0.2"}]}]}`)
		s.delete("neutron/subnets/$subnet").is(204)
		s.get(ports).has(`{"ports": [{"fixed_ips": []}]}`)
		s.delete("neutron/networks/$net").is(204)
	})
}

package contract

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestFloatingIPsAndRoutes(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.ports("a", "b")
		s.edge()
		const onA, router = `"floating_network_id": "$public", "port_id": "$a"`, "neutron/routers/$router"
		s.create("floatingip", onA).raises(404, "ExternalGatewayForFloatingIPNotFound")
		s.create("floatingip", `"floating_network_id": "$public", "floating_ip_address": "198.18.9.9"`).raises(403, "PolicyNotAuthorized")
		s.plug(`{"subnet_id": "$subnet"}`).is(200).keep("interface", "port_id")
		s.get("neutron/ports?device_id=$router").has(`{"ports": [{"device_owner": "network:router_interface",
			"security_groups": [], "port_security_enabled": false, "fixed_ips": [{"ip_address": "10.77.0.1"}]}]}`)
		s.put(router+"/add_router_interface", `{"subnet_id": "$subnet"}`).raises(400, "BadRequest").
			is(400, either(s, "overlaps with cidr 10.77.0.0/24 of subnet $subnet", "Router already has a port on subnet"))
		s.delete("neutron/ports/$interface").raises(409, "ServicePortInUse")

		s.create("floatingip", onA).named("ip").has(`{"floatingip": {"router_id": "$router", "fixed_ip_address": "*"}}`)
		s.get("neutron/ports/$a").has(`{"port": {"revision_number": 1}}`)
		s.create("floatingip", onA).raises(409, "FloatingIPPortAlreadyAssociated")
		s.put(router+"/remove_router_interface", `{"subnet_id": "$subnet"}`).raises(409, "RouterInterfaceInUseByFloatingIP")
		s.put(router, `{"router": {"external_gateway_info": {}}}`).raises(409, "RouterExternalGatewayInUseByFloatingIp")
		s.put("neutron/floatingips/$ip", `{"floatingip": {"description": "d"}}`).has(`{"floatingip": {"port_id": "$a"}}`)
		s.put("neutron/floatingips/$ip", `{"floatingip": {"port_id": "$b"}}`).has(`{"floatingip": {"port_id": "$b"}}`)
		s.put("neutron/floatingips/$ip", `{"floatingip": {}}`).has(`{"floatingip": {"port_id": null}}`)
		s.put("neutron/floatingips/$ip", `{"floatingip": {"port_id": "$b"}}`).is(200)
		s.delete("neutron/ports/$b").is(204)
		s.get("neutron/floatingips/$ip").has(`{"floatingip": {"port_id": null, "fixed_ip_address": null, "router_id": null}}`)

		routes := func(hops ...string) string {
			for i, hop := range hops {
				hops[i] = `{"destination": "192.0.2.0/24", "nexthop": "` + hop + `"}`
			}
			return `{"router": {"routes": [` + strings.Join(hops, ",") + `]}}`
		}
		s.put(router+"/add_extraroutes", routes("10.77.0.5")).is(200)
		s.put(router+"/add_extraroutes", routes("10.77.0.5", "10.77.0.6")).has(routes("10.77.0.5", "10.77.0.6"))
		s.put(router+"/remove_extraroutes", routes("10.77.0.6", "10.77.0.7")).has(routes("10.77.0.5"))
		s.put(router+"/add_extraroutes", routes("10.78.0.5")).raises(400, "InvalidRoutes")
		var many []string
		for i := range 30 {
			many = append(many, fmt.Sprint("10.77.0.", 100+i))
		}
		s.put(router+"/add_extraroutes", routes(many...)).raises(400, "RoutesExhausted")
		s.put(router+"/remove_router_interface", `{"port_id": "$interface"}`).raises(409, "RouterInterfaceInUseByRoute")

		// With OVN the refused delete has taken the gateway.
		s.delete(router).raises(409, "RouterInUse")
		s.get(router).has(`{"router": {"external_gateway_info": ` + either(s, "null", `"*"`) + `}}`)
	})
}

func TestRouterInterfaceOnAPreparedPort(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.create("router", `"name": "$run"`).named("router").has(`{"router": {"external_gateway_info": null}}`)
		const gateway = `"network_id": "$net", "description": "$run", "fixed_ips": [{"subnet_id": "$subnet", "ip_address": "10.77.0.1"}], `
		if owned := s.create("port", gateway+`"device_owner": "network:router_interface"`); s.isOVN() {
			owned.raises(500, "HTTPInternalServerError")
		} else {
			owned.named("port").has(`{"port": {"security_groups": [], "port_security_enabled": false}}`)
			s.delete("neutron/ports/$port").is(204)
		}
		s.create("port", gateway+`"security_groups": [], "port_security_enabled": false`).named("port")
		const byPort, remove = `{"port_id": "$port"}`, "neutron/routers/$router/remove_router_interface"
		s.put(remove, byPort).raises(404, "RouterInterfaceNotFound")
		s.plug(byPort).has(`{"id": "$router", "port_id": "$port", "subnet_id": "$subnet"}`)
		s.get("neutron/ports/$port").has(`{"port": {"device_id": "$router", "description": "$run"}}`)
		s.put("neutron/routers/$router/add_router_interface", byPort).raises(409, "PortInUse")
		s.put(remove, byPort).is(200)
		s.get("neutron/ports/$port").raises(404, "PortNotFound")
		s.put(remove, `{"subnet_id": "$subnet"}`).raises(404, "RouterInterfaceNotFoundForSubnet")
	})
}

func TestRouterInterfacesWithSLAAC(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.create("router", `"name": "$run"`).named("router")
		const slaac = `"network_id": "$net", "ip_version": 6, "ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac", "cidr": `
		const add, remove = "neutron/routers/$router/add_router_interface", "neutron/routers/$router/remove_router_interface"
		const interfaces, onlyIPv4 = "neutron/ports?device_id=$router", `{"port": {"fixed_ips": [{"subnet_id": "$subnet", "ip_address": "10.77.0.1"}]}}`
		s.create("subnet", slaac+`"fd77::/64"`).named("first")
		s.create("port", `"network_id": "$net", "fixed_ips": [{"subnet_id": "$first", "ip_address": "fd77::"}]`).raises(400, "AllocationOnAutoAddressSubnet")

		// A port picks up an address that it can drop only once it is an interface.
		const stray = `{"port": {"fixed_ips": [{"subnet_id": "$subnet"}, {"subnet_id": "$first"}]}}`
		s.create("port", `"network_id": "$net", "fixed_ips": [{"ip_address": "10.77.0.1"}]`).named("port").has(stray)
		s.put("neutron/ports/$port", onlyIPv4).has(stray)
		s.plug(`{"port_id": "$port"}`).has(`{"subnet_ids": ["$subnet", "$first"]}`)
		s.put(add, `{"subnet_id": "$first"}`).raises(400, "BadRequest")
		s.put("neutron/ports/$port", onlyIPv4).has(onlyIPv4)

		// The IPv6 subnets share a port, and an interface picks up nothing.
		s.plug(`{"subnet_id": "$first"}`).is(200).keep("shared", "port_id")
		s.create("subnet", slaac+`"fd78::/64"`).named("second")
		s.plug(`{"subnet_id": "$second"}`).has(`{"port_id": "$shared", "subnet_ids": ["$second"]}`)
		s.get(interfaces).has(`{"ports": [{"id": "$port", "fixed_ips": [{}]}, {"description": "", "fixed_ips": [{"ip_address": "fd77::"}, {"ip_address": "fd78::"}]}]}`)
		s.ports("late")
		s.put(add, `{"port_id": "$late"}`).is(400, either(s, "Router already contains IPv6 port $shared", "Existing port $shared has IPv6 subnet(s)"))
		s.put(remove, `{"subnet_id": "$first"}`).is(200)
		s.get(interfaces).has(`{"ports": [{"id": "$port"}, {"id": "$shared", "fixed_ips": [{"ip_address": "fd78::"}]}]}`)
	})
}

func TestOVNLosesRoutesThatOverlap(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.create("router", `"name": "$run"`).named("router")
		s.plug(`{"subnet_id": "$subnet"}`).is(200)
		const router, writers = "neutron/routers/$router", 6
		var sent []string
		// On the lab this is a race, so it gets several tries.
		for slices.Equal(s.installedRoutes(s.values["router"]), sent) {
			if len(sent)+writers > 30 {
				s.t.Fatal("every route reached the data plane")
			}
			var all sync.WaitGroup
			for range writers {
				destination := fmt.Sprintf("10.78.%d.0/24", 10+len(sent))
				sent = append(sent, destination+" via 10.77.0.5")
				all.Go(func() {
					s.put(router+"/add_extraroutes", `{"router": {"routes": [{"destination": "`+destination+`", "nexthop": "10.77.0.5"}]}}`).is(200)
				})
			}
			all.Wait()
		}
		s.get(router).has(`{"router": {"routes": [{}` + strings.Repeat(", {}", len(sent)-1) + `]}}`)

		s.put(router, `{"router": {"description": "any update writes the whole table"}}`).is(200)
		if got := s.installedRoutes(s.values["router"]); !slices.Equal(got, sent) {
			s.t.Errorf("after an update the data plane holds %q, want %q", got, sent)
		}
	})
}

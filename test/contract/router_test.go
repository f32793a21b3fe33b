package contract

import (
	"fmt"
	"strings"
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
		s.put(router+"/add_router_interface", `{"subnet_id": "$subnet"}`).raises(400, "BadRequest").is(400, "Router already has a port on subnet")
		s.delete("neutron/ports/$interface").raises(409, "ServicePortInUse")
		s.delete(router).raises(409, "RouterInUse")

		s.create("floatingip", onA).named("ip").has(`{"floatingip": {"router_id": "$router", "fixed_ip_address": "*", "status": "DOWN"}}`)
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
	})
}

func TestRouterInterfaceOnAPreparedPort(t *testing.T) {
	run(t, func(s *session) {
		s.lan()
		s.create("router", `"name": "$run"`).named("router").has(`{"router": {"external_gateway_info": null}}`)
		const gateway = `"network_id": "$net", "description": "$run", "device_owner": "network:router_interface", "fixed_ips": [{"subnet_id": "$subnet", "ip_address": "10.77.0.1"}]`
		s.create("port", gateway).named("port").has(`{"port": {"security_groups": [], "port_security_enabled": false}}`)
		s.delete("neutron/ports/$port").is(204)
		s.create("port", gateway).named("port")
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

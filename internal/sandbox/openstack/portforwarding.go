package openstack

import "net/http"

var forwardingExtensions = []string{"floating-ip-port-forwarding", "expose-port-forwarding-in-fip"}

var forwardings = &collection{kind: "port_forwarding", fields: schema{
	"internal_port_id":    field(required, "", isUUID),
	"internal_ip_address": field(required, "", isAddress),
	"internal_port":       field(required, 0, isPortNumber),
	"external_port":       field(required, 0, isPortNumber),
	"protocol":            field(required, "", oneOf("tcp", "udp")),
	"description":         field(onCreate, "", isLabel),
}}

func (a *api) servePortForwardings() {
	serve := func(method, path string, act func(c *call, floatingIP doc) reply) {
		a.neutron(method, "floatingips/{id}/port_forwardings"+path, forwardingExtensions[0], func(c *call) reply {
			return act(c, c.find("floatingip", c.path("id")))
		})
	}
	serve("GET", "", func(c *call, floatingIP doc) reply {
		return ok(doc{"port_forwardings": collect(shuffle(c, c.forwardingsOf(floatingIP)), c.show)})
	})
	serve("POST", "", createForwarding)
	serve("DELETE", "/{forwarding}", func(c *call, floatingIP doc) reply {
		forwarding := c.get("port_forwarding", c.path("forwarding"))
		if forwarding.text("_floatingip") != floatingIP.id() {
			refuseAs(http.StatusNotFound, "PortForwardingNotFound", "Port Forwarding %s could not be found.", c.path("forwarding"))
		}
		c.dropForwarding(forwarding)
		return noContent
	})
}

func (c *call) forwardingsOf(floatingIP doc) []doc {
	return c.where("port_forwarding", "_floatingip", floatingIP.id())
}

// createForwarding gives the floating IP a router, and still no port.
func createForwarding(c *call, floatingIP doc) reply {
	input := c.wrapped("port_forwarding")
	forwardings.validate(c, input, onCreate)
	port := c.find("port", input.text("internal_port_id"))
	fixed := pick(ipv4Of(port), having("ip_address", input.text("internal_ip_address")))
	switch {
	case c.count("floatingip", "port_id", port.id()) > 0:
		conflict("PortHasBindingFloatingIP", "Cannot create port forwarding with port %s, as that port already has a binding floating IP.", port.id())
	case floatingIP["port_id"] != nil:
		conflict("FloatingIPPortAlreadyAssociated", "Cannot associate floating IP %s with port %s.", floatingIP.id(), port.id())
	case fixed == nil:
		badRequest("port_forwarding", "Requested internal IP address %s is not suitable for internal neutron port %s", input["internal_ip_address"], port.id())
	}
	c.set(floatingIP, doc{"router_id": c.routerBetween(port, fixed.text("subnet_id"), floatingIP.text("floating_network_id"))})
	made := c.add("port_forwarding", forwardings.fields.initial().with(input).with(doc{"id": c.newID(), "_floatingip": floatingIP.id()}))
	return reply{http.StatusCreated, doc{"port_forwarding": c.show(made)}}
}

func (c *call) dropForwarding(forwarding doc) {
	c.drop(forwarding)
	if floatingIP := c.get("floatingip", forwarding.text("_floatingip")); len(c.forwardingsOf(floatingIP)) == 0 {
		c.set(floatingIP, doc{"router_id": nil})
	}
}

package openstack

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

func loadBalancers() *balancerPart {
	id := field(onCreate, nil, isUUID)
	return &balancerPart{
		kind: "loadbalancer", title: "Load Balancer", path: "loadbalancers",
		fields: balancerFields(schema{
			"description":       field(writable, "", isLabel),
			"vip_address":       field(onCreate, nil, isAddress),
			"vip_port_id":       id,
			"vip_subnet_id":     id,
			"vip_network_id":    id,
			"vip_qos_policy_id": field(writable, nil, isUUID),
			"flavor_id":         id,
			"provider":          field(onCreate, "", isLabel),
			"availability_zone": field(onCreate, nil, isLabel),
			"additional_vips":   field(readOnly, none, nil),
			"listeners":         field(onCreate, none, listOf(isObject)),
			"pools":             field(onCreate, none, listOf(isObject)),
		}),
		creating: createBalancer,
		created:  createTree,
		view: func(c *call, stored, shown doc) {
			shown["listeners"] = references(c.idsWhere("listener", "_loadbalancer", stored.id())...)
			shown["pools"] = references(c.idsWhere("pool", "_loadbalancer", stored.id())...)
		},
	}
}

func (a *api) serveBalancerOffers() {
	a.octavia("GET", "providers", func(c *call) reply {
		return ok(doc{"providers": shuffle(c, collect(c.options.providers(), func(name string) doc { return doc{"name": name, "description": ""} }))})
	})
	a.octavia("GET", "availabilityzones", func(*call) reply {
		return ok(doc{"availability_zones": []doc{{"name": zone, "description": "", "enabled": true}}})
	})
	a.octavia("GET", "flavors", func(c *call) reply {
		query := c.query()
		return c.list("flavors", "loadbalancer_flavor", c.show, func(d doc) bool {
			return (!query.Has("name") || containsFold(query["name"], d.text("name"))) && (!query.Has("id") || query.Get("id") == d.id())
		})
	})
	a.octavia("GET", "flavors/{id}", showing("flavor", "loadbalancer_flavor"))
}

func createBalancer(c *call, _, d doc) {
	provider := cmp.Or(d.text("provider"), c.options.providers()[0])
	d["provider"] = provider
	switch {
	case !slices.Contains(c.options.providers(), provider):
		refuse(http.StatusBadRequest, "Provider '%s' is not enabled.", provider)
	case d["flavor_id"] != nil && c.get("loadbalancer_flavor", d.text("flavor_id")) == nil:
		validationFailure("Invalid flavor_id.")
	case d["flavor_id"] != nil && provider == "ovn":
		refuse(http.StatusBadRequest, "Flavor '%s' is not compatible with provider 'ovn'", d["flavor_id"])
	case d["availability_zone"] != nil && d["availability_zone"] != zone:
		validationFailure("Invalid availability zone.")
	}
	refuseOnOVN(d, d["availability_zone"] != nil, "availability zones")
	d["_doomed"] = c.options.FailLoadBalancers

	subnet := c.vipSubnet(d)
	port := c.get("port", d.text("vip_port_id"))
	// The ovn provider always makes a port, and so collides with the one that it was given.
	if port != nil && isOVNBalancer(d) {
		d["vip_address"] = fixedIPOn(port, subnet.id())["ip_address"]
	}
	if port == nil || isOVNBalancer(d) {
		port, d["_owns_vip"] = c.createVIP(d, subnet), true
	}
	ip := fixedIPOn(port, subnet.id())
	if ip == nil {
		validationFailure("Subnet %s not found on the specified VIP port.", subnet.id())
	}
	d["vip_port_id"], d["vip_address"] = port.id(), ip["ip_address"]
	d["vip_subnet_id"], d["vip_network_id"] = subnet.id(), subnet["network_id"]
}

// inNeutron returns what a request refers to, as its sender sees it.
func (c *call) inNeutron(kind, id string) doc {
	var found doc
	if c.try(func() { found = c.find(kind, id) }) != nil {
		refuse(http.StatusBadRequest, "%s %s not found.", c.api.collections[kind].title, id)
	}
	return found
}

func (c *call) vipSubnet(d doc) doc {
	var choices []doc
	switch {
	case d["vip_port_id"] != nil:
		choices = c.subnetsOf(c.inNeutron("port", d.text("vip_port_id")))
	case d["vip_network_id"] != nil:
		choices = c.where("subnet", "network_id", c.inNeutron("network", d.text("vip_network_id")).id())
	case d["vip_subnet_id"] == nil:
		validationFailure("VIP must contain one of: vip_port_id, vip_network_id, vip_subnet_id.")
	}
	if d["vip_subnet_id"] != nil {
		return c.inNeutron("subnet", d.text("vip_subnet_id"))
	}
	if d["vip_address"] != nil {
		choices = keep(choices, covering(d.text("vip_address")))
	}
	if len(choices) == 0 {
		validationFailure("Supplied network does not contain a subnet.")
	}
	return first(append(keep(choices, having("ip_version", "4")), choices...))
}

// createVIP passes on any of Neutron's refusals, a taken address included, as a 500.
func (c *call) createVIP(balancer, subnet doc) (port doc) {
	input := doc{
		"name": "ovn-lb-vip-" + balancer.id(), "network_id": subnet["network_id"], "project_id": balancer.project(),
		"fixed_ips": []doc{{"subnet_id": subnet.id(), "ip_address": balancer["vip_address"]}},
	}
	if isOVNBalancer(balancer) && c.options.VIPOwner {
		input = input.with(doc{"device_owner": "ovn-lb:vip", "device_id": "lb-" + balancer.id()})
	} else if !isOVNBalancer(balancer) {
		input = input.with(doc{"name": "octavia-lb-" + balancer.id(), "admin_state_up": false, "device_owner": "Octavia", "device_id": "lb-" + balancer.id()})
	}
	if failure := c.try(func() { port = c.elevated().create("port", input) }); failure != nil {
		refuse(http.StatusInternalServerError, "Provider '%s' reports error: %s", balancer["provider"], failure.message)
	}
	return port
}

// createTree makes the listeners and pools that came in the same request. They are joined by name.
func createTree(c *call, balancer, input doc) {
	definitions := input.children("pools")
	for _, listener := range input.children("listeners") {
		if pool := listener.child("default_pool"); pool != nil && pool.text("name") == "" {
			validationFailure("Pools must be named when creating a fully populated loadbalancer.")
		} else if len(pool) > 1 {
			definitions = append(definitions, pool)
		}
	}
	poolIDs := map[string]string{}
	for _, pool := range definitions {
		if poolIDs[pool.text("name")] != "" {
			validationFailure("Pool names must be unique when creating a fully populated loadbalancer.")
		}
		poolIDs[pool.text("name")] = c.createPart("pool", balancer, pool).id()
	}
	for _, listener := range input.children("listeners") {
		if name := listener.child("default_pool").text("name"); name != "" {
			if listener["default_pool_id"] = poolIDs[name]; poolIDs[name] == "" {
				validationFailure("Pool '%s' was referenced but no full definition was found.", name)
			}
		}
		c.createPart("listener", balancer, listener)
	}
	if isOVNBalancer(balancer) {
		return
	}
	// With amphora the load balancer turns ACTIVE, and these go on saying PENDING_CREATE.
	for _, kind := range childKinds {
		for _, child := range c.where(kind, "_loadbalancer", balancer.id()) {
			c.set(child, doc{"_stuck": true})
		}
	}
}

func (c *call) checkBalancerDelete(balancer doc) {
	children := c.count("listener", "_loadbalancer", balancer.id()) + c.count("pool", "_loadbalancer", balancer.id())
	if children > 0 && !strings.EqualFold(c.query().Get("cascade"), "true") {
		validationFailure("Cannot delete Load Balancer %s - it has children", balancer.id())
	}
	if state := balancer.text(provisioning); state != "ACTIVE" && state != "ERROR" {
		refuse(http.StatusConflict, "Invalid state %s of loadbalancer resource %s", state, balancer.id())
	}
}

func statusTree(c *call) reply {
	summary := func(d doc) doc {
		return c.describe(d).only("id", "name", provisioning, "operating_status", "address", "protocol_port", "type")
	}
	describePool := func(pool doc) doc {
		shown := summary(pool).with(doc{"members": shuffle(c, collect(c.where("member", "_pool", pool.id()), summary))})
		if monitor := c.monitorOf(pool.id()); monitor != nil {
			shown["health_monitor"] = summary(monitor)
		}
		return shown
	}
	balancer := c.findPart("loadbalancer", c.path("id"))
	all := collect(c.where("listener", "_loadbalancer", balancer.id()), func(listener doc) doc {
		used := keep(c.where("pool", "_loadbalancer", balancer.id()), having("id", listener.text("default_pool_id")))
		return summary(listener).with(doc{"pools": collect(used, describePool)})
	})
	return ok(doc{"statuses": doc{"loadbalancer": summary(balancer).with(doc{"listeners": shuffle(c, all)})}})
}

package openstack

func routers() *collection {
	isGateway := objectOf(map[string]check{"network_id": isUUID, "enable_snat": isBool, "external_fixed_ips": listOf(isFixedIP), "qos_policy_id": nullOr(isUUID)})
	return &collection{
		kind: "router", title: "Router", missing: "Router %s could not be found", extension: "router",
		fields: standard(schema{
			"name":                    nameField,
			"admin_state_up":          adminStateField,
			"status":                  field(readOnly, "ACTIVE", nil),
			"external_gateway_info":   field(writable|unfiltered, nil, nullOr(isGateway)),
			"routes":                  field(onUpdate|unfiltered, none, listOf(isRoute)).from("extraroute"),
			"availability_zone_hints": field(onCreate, none, listOf(isLabel)),
		}),
		creating: func(_ *call, d, _ doc) { d["external_gateway_info"] = nil },
		created: func(c *call, d, input doc) {
			if info := input.child("external_gateway_info"); len(info) > 0 {
				c.revise(d, doc{"external_gateway_info": c.setGateway("create_router", d, info)})
			}
		},
		updating: func(c *call, old, changes doc) {
			if changes.has("external_gateway_info") {
				changes["external_gateway_info"] = c.setGateway("update_router", old, changes.child("external_gateway_info"))
			}
			if changes.has("routes") {
				c.checkRoutes(old, changes.children("routes"))
			}
			c.installRoutes(old, changes, func(seen []doc) []doc {
				return doc{"routes": seen}.with(changes).children("routes")
			})
		},
		// The extension for several gateways removes them all before Neutron asks whether the router is in use.
		beforeDelete: func(c *call, d doc) {
			if c.options.isOVN() && d["external_gateway_info"] != nil {
				c.revise(d, doc{"external_gateway_info": c.setGateway("delete_router", d, nil)})
			}
		},
		deleting: func(c *call, d doc) {
			if len(c.interfacesOf(d.id())) > 0 {
				conflict("RouterInUse", "Router %s still has ports", d.id())
			}
			c.setGateway("delete_router", d, nil)
		},
	}
}

func (c *call) interfacesOf(routerID string) []doc {
	return keep(c.where("port", "device_id", routerID), isRouterInterface)
}

func (c *call) subnetsOf(ports ...doc) []doc {
	var found []doc
	for _, port := range ports {
		found = append(found, c.load("subnet", column(port.children("fixed_ips"), "subnet_id"))...)
	}
	return found
}

// setGateway makes, moves or removes the gateway port, which belongs to no project, and returns the
// router's new external_gateway_info.
func (c *call) setGateway(rule string, router, info doc) any {
	if info.has("enable_snat") && !c.privileged() {
		forbid(rule, "external_gateway_info:enable_snat")
	}
	if info.has("external_fixed_ips") && !c.privileged() {
		forbid(rule, "external_gateway_info:external_fixed_ips")
	}
	networkID := info.text("network_id")
	port := pick(c.where("port", "device_id", router.id()), having("device_owner", ownerRouterGateway))
	if port != nil && port.text("network_id") != networkID {
		if c.count("floatingip", "router_id", router.id()) > 0 {
			conflict("RouterExternalGatewayInUseByFloatingIp",
				"Gateway cannot be updated for router %s, since a gateway to external network %s is required by one or more floating IPs.", router.id(), port["network_id"])
		}
		c.drop(port)
		port = nil
	}
	if networkID == "" {
		return nil
	}
	if !c.find("network", networkID).flag("router:external") {
		badRequest("router", "Network %s is not an external network", networkID)
	}
	if port == nil {
		input := doc{"network_id": networkID, "project_id": "", "device_id": router.id(), "device_owner": ownerRouterGateway, "status": "ACTIVE"}
		if info.has("external_fixed_ips") {
			input["fixed_ips"] = info["external_fixed_ips"]
		}
		port = c.elevated().create("port", input)
	}
	return doc{"network_id": networkID, "enable_snat": info["enable_snat"] != false, "external_fixed_ips": port["fixed_ips"]}
}

func (a *api) serveRouterActions() {
	a.neutron("PUT", "routers/{id}/add_router_interface", "router", addRouterInterface)
	a.neutron("PUT", "routers/{id}/remove_router_interface", "router", removeRouterInterface)
	a.neutron("PUT", "routers/{id}/add_extraroutes", "extraroute-atomic", editRoutes(withRoutes))
	a.neutron("PUT", "routers/{id}/remove_extraroutes", "extraroute-atomic", editRoutes(withoutRoutes))
}

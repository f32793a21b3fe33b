package openstack

import "net/http"

func pools() *balancerPart {
	isPersistence := objectOf(map[string]check{
		"type": oneOf("SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE"), "cookie_name": nullOr(isLabel),
		"persistence_timeout": anything, "persistence_granularity": anything,
	}, "type")
	return &balancerPart{
		kind: "pool", title: "Pool", path: "pools",
		fields: balancerFields(schema{
			"description":         field(writable, "", isLabel),
			"loadbalancer_id":     field(onCreate, nil, isUUID),
			"listener_id":         field(onCreate, nil, isUUID),
			"protocol":            field(required, "", oneOf("TCP", "UDP", "SCTP", "HTTP", "HTTPS", "PROXY", "PROXYV2")),
			"lb_algorithm":        field(required|onUpdate, "", oneOf("ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT")),
			"session_persistence": field(writable, nil, isPersistence),
			"members":             field(onCreate, none, listOf(isObject)),
			"healthmonitor":       field(onCreate, nil, isObject),
		}),
		parent: func(c *call, input doc) doc {
			switch {
			case input["listener_id"] != nil:
				listener := c.findPart("listener", input.text("listener_id"))
				if listener["default_pool_id"] != nil {
					refuse(http.StatusConflict, "This listener already has a default pool")
				}
				checkProtocols(listener, input)
				return c.balancerOf(listener)
			case input["loadbalancer_id"] == nil:
				validationFailure("Must provide at least one of: loadbalancer_id, listener_id")
			}
			return c.findPart("loadbalancer", input.text("loadbalancer_id"))
		},
		checking: checkPool,
		created: func(c *call, pool, input doc) {
			if listener := c.get("listener", input.text("listener_id")); listener != nil {
				c.set(listener, doc{"default_pool_id": pool.id()})
			}
			if monitor := input.child("healthmonitor"); monitor != nil {
				c.createPart("healthmonitor", pool, monitor)
			}
			for _, member := range input.children("members") {
				c.createPart("member", pool, member)
			}
		},
		view: func(c *call, stored, shown doc) {
			delete(shown, "loadbalancer_id")
			delete(shown, "listener_id")
			fed := keep(c.where("listener", "_loadbalancer", stored.text("_loadbalancer")), having("default_pool_id", stored.id()))
			shown["loadbalancers"], shown["listeners"] = references(stored.text("_loadbalancer")), references(column(fed, "id")...)
			shown["members"] = references(c.idsWhere("member", "_pool", stored.id())...)
			shown["healthmonitor_id"] = orNull(c.monitorOf(stored.id()).id())
		},
	}
}

func checkPool(_ *call, balancer, pool doc) {
	algorithm, protocol := pool.text("lb_algorithm"), pool.text("protocol")
	refuseOnOVN(balancer, algorithm != "SOURCE_IP_PORT", algorithm+" algorithm")
	refuseOnOVN(balancer, oneOf("TCP", "UDP", "SCTP")(protocol) != "", protocol+" protocol")
	if algorithm == "SOURCE_IP_PORT" && !isOVNBalancer(balancer) {
		refuse(http.StatusNotImplemented, "Provider '%s' does not support a requested option: Amphora provider does not support SOURCE_IP_PORT algorithm.", balancer["provider"])
	}
}

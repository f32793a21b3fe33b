package openstack

import (
	"math"
	"net/http"
	"slices"
)

// poolProtocols are those that a listener of each protocol can feed.
var poolProtocols = map[string][]string{
	"TCP":              {"TCP", "HTTP", "HTTPS", "PROXY", "PROXYV2"},
	"HTTP":             {"HTTP", "PROXY", "PROXYV2"},
	"HTTPS":            {"TCP", "HTTPS", "PROXY", "PROXYV2"},
	"TERMINATED_HTTPS": {"HTTP", "PROXY", "PROXYV2"},
	"UDP":              {"UDP"},
	"SCTP":             {"SCTP"},
}

var isPortNumber = between(1, 65535)

func listeners() *balancerPart {
	timeout := func(milliseconds int) attribute { return field(writable, milliseconds, between(0, math.MaxInt32)) }
	return &balancerPart{
		kind: "listener", title: "Listener", path: "listeners",
		fields: balancerFields(schema{
			"description":               field(writable, "", isLabel),
			"loadbalancer_id":           field(onCreate, nil, isUUID),
			"protocol":                  field(required, "", oneOf("TCP", "UDP", "SCTP", "HTTP", "HTTPS", "TERMINATED_HTTPS")),
			"protocol_port":             field(required, 0, isPortNumber),
			"connection_limit":          field(writable, -1, between(-1, math.MaxInt32)),
			"default_pool_id":           field(writable, nil, isUUID),
			"default_pool":              field(onCreate, nil, isObject),
			"allowed_cidrs":             field(writable, nil, listOf(isCIDR)),
			"insert_headers":            field(writable, doc{}, isObject),
			"default_tls_container_ref": field(writable, nil, isLabel),
			"l7policies":                field(readOnly, none, nil),
			"timeout_client_data":       timeout(50000),
			"timeout_member_data":       timeout(50000),
			"timeout_member_connect":    timeout(5000),
			"timeout_tcp_inspect":       timeout(0),
		}),
		parent:   func(c *call, input doc) doc { return c.findPart("loadbalancer", input.text("loadbalancer_id")) },
		checking: checkListener,
		view: func(_ *call, stored, shown doc) {
			delete(shown, "loadbalancer_id")
			shown["loadbalancers"] = references(stored.text("_loadbalancer"))
			if len(stored.texts("allowed_cidrs")) == 0 {
				shown["allowed_cidrs"] = nil
			}
		},
	}
}

func checkListener(c *call, balancer, listener doc) {
	protocol, vip := listener.text("protocol"), address(balancer.text("vip_address"))
	for _, other := range keep(c.where("listener", "_loadbalancer", balancer.id()), lacking("id", listener.id())) {
		if transport(other.text("protocol")) == transport(protocol) && other.number("protocol_port") == listener.number("protocol_port") {
			refuse(http.StatusConflict, "Another Listener on this Load Balancer is already using protocol %s and protocol_port %d", other["protocol"], listener.number("protocol_port"))
		}
	}
	// Any certificate is taken, as the sandbox has no store of them.
	switch terminates, certified := protocol == "TERMINATED_HTTPS", listener.text("default_tls_container_ref") != ""; {
	case len(listener.child("insert_headers")) > 0 && protocol != "HTTP" && !terminates:
		refuse(http.StatusBadRequest, "insert-headers is not a valid option for a %s protocol listener.", protocol)
	case certified && !terminates:
		validationFailure("Certificate container references are not allowed on %s protocol listeners.", protocol)
	case terminates && !certified:
		validationFailure("An SNI or default certificate container reference must be provided for %s protocol listeners.", protocol)
	}
	for _, cidr := range listener.texts("allowed_cidrs") {
		if prefix(cidr).Addr().Is4() != vip.Is4() {
			validationFailure("CIDR %s IP version incompatible with VIP %s IP version.", cidr, vip)
		}
	}
	if id := listener.text("default_pool_id"); id != "" {
		pool := c.get("pool", id)
		if pool.text("_loadbalancer") != balancer.id() {
			refuse(http.StatusNotFound, "Pool %s not found.", id)
		}
		checkProtocols(listener, pool)
	}
	refuseOnOVN(balancer, protocol != transport(protocol), protocol+" protocol")
	refuseOnOVN(balancer, len(listener.texts("allowed_cidrs")) > 0, "allowed_cidrs option")
}

func transport(protocol string) string {
	if protocol == "UDP" || protocol == "SCTP" {
		return protocol
	}
	return "TCP"
}

func checkProtocols(listener, pool doc) {
	if !slices.Contains(poolProtocols[listener.text("protocol")], pool.text("protocol")) {
		validationFailure("The pool protocol '%s' is invalid while the listener protocol is '%s'.", pool["protocol"], listener["protocol"])
	}
}

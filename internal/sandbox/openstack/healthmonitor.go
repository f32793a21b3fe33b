package openstack

import (
	"cmp"
	"math"
	"net/http"
	"strings"
)

func healthMonitors() *balancerPart {
	seconds := field(required|onUpdate, 0, between(0, math.MaxInt32))
	return &balancerPart{
		kind: "healthmonitor", title: "Health Monitor", path: "healthmonitors",
		fields: balancerFields(schema{
			"pool_id":          field(onCreate, nil, isUUID),
			"type":             field(required, "", oneOf("PING", "TCP", "HTTP", "HTTPS", "TLS-HELLO", "UDP-CONNECT", "SCTP")),
			"delay":            seconds,
			"timeout":          seconds,
			"max_retries":      field(required|onUpdate, 0, between(1, 10)),
			"max_retries_down": field(writable, 3, between(1, 10)),
			"http_method":      field(writable, nil, oneOf("GET", "HEAD", "POST", "PUT", "DELETE", "TRACE", "OPTIONS", "CONNECT", "PATCH")),
			"url_path":         field(writable, nil, expect("a URL path", func(v any) bool { return strings.HasPrefix(spell(v), "/") })),
			"expected_codes":   field(writable, nil, isText(64)),
		}),
		parent: func(c *call, input doc) doc { return c.findPart("pool", input.text("pool_id")) },
		creating: func(c *call, _, monitor doc) {
			if c.monitorOf(monitor.text("_pool")) != nil {
				refuse(http.StatusConflict, "This pool already has a health monitor")
			}
		},
		checking: checkMonitor,
		view: func(_ *call, stored, shown doc) {
			delete(shown, "pool_id")
			shown["pools"] = references(stored.text("_pool"))
			if speaksHTTP(stored) {
				for name, usual := range httpCheck {
					shown[name] = cmp.Or(stored[name], usual)
				}
			}
		},
	}
}

var httpCheck = doc{"http_method": "GET", "url_path": "/", "expected_codes": "200"}

func speaksHTTP(monitor doc) bool { return strings.HasPrefix(monitor.text("type"), "HTTP") }

func (c *call) monitorOf(poolID string) doc { return first(c.where("healthmonitor", "_pool", poolID)) }

func checkMonitor(c *call, balancer, monitor doc) {
	kind, protocol := monitor.text("type"), c.get("pool", monitor.text("_pool")).text("protocol")
	for _, name := range httpCheck.keys() {
		if monitor[name] != nil && !speaksHTTP(monitor) {
			refuse(http.StatusBadRequest, "%s is not a valid option for health monitors of type %s", name, kind)
		}
	}
	switch isDatagram := protocol == "UDP" || protocol == "SCTP"; {
	case isDatagram && oneOf("UDP-CONNECT", "SCTP", "TCP", "HTTP")(kind) != "":
		validationFailure("The associated pool protocol is %s, so only a UDP-CONNECT/SCTP/TCP/HTTP health monitor is supported.", protocol)
	case !isDatagram && (kind == "UDP-CONNECT" || kind == "SCTP"):
		validationFailure("The %s type is only supported for pools of type UDP or SCTP.", kind)
	case kind == "UDP-CONNECT" && monitor.number("delay") < 3:
		validationFailure("The request delay value %d should be larger than 3 for UDP-CONNECT health monitor type.", monitor.number("delay"))
	}
	refuseOnOVN(balancer, kind != "TCP" && kind != "UDP-CONNECT", kind+" health monitor type")
}

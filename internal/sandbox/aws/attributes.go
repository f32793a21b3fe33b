package aws

import (
	"slices"
	"strconv"
)

// attributes are the settings of a load balancer, target group or listener. Each has all the keys that it supports.
type attributes map[string]string

const (
	deletionProtection  = "deletion_protection.enabled"
	crossZone           = "load_balancing.cross_zone.enabled"
	deregistrationDelay = "deregistration_delay.timeout_seconds"
	preserveClientIP    = "preserve_client_ip.enabled"
	stickinessType      = "stickiness.type"
	idleTimeout         = "tcp.idle_timeout.seconds"
)

func (a attributes) reply() object { return object{"Attributes": tagSet(a).pairs("Key", "Value")} }

// modify takes true or false for a key, unless it is a number of seconds or has other values listed.
func (a attributes) modify(c *call, others map[string][]string) object {
	for _, attribute := range c.list("Attributes.member") {
		key, value := attribute.required("Key"), attribute.required("Value")
		switch _, isSupported := a[key]; {
		case !isSupported:
			refuse("ValidationError", "The attribute key '%s' is not recognized", key)
		case key == deregistrationDelay:
			attribute.number("Value", 0, 0, 3600)
		case key == idleTimeout:
			attribute.number("Value", 0, 60, 6000)
		case others[key] != nil && !slices.Contains(others[key], value), others[key] == nil && value != "true" && value != "false":
			refuseValue(key, value)
		}
		a[key] = value
	}
	return a.reply()
}

func describeLoadBalancerAttributes(c *call) object {
	return loadBalancers.requested(c).Attributes.reply()
}

func modifyLoadBalancerAttributes(c *call) object {
	return loadBalancers.requested(c).Attributes.modify(c, nil)
}

func (g *targetGroup) defaultAttributes() attributes {
	return attributes{
		deregistrationDelay: "300", "deregistration_delay.connection_termination.enabled": strconv.FormatBool(carriesUDP(g.Protocol)),
		"stickiness.enabled": "false", stickinessType: "source_ip", "proxy_protocol_v2.enabled": "false",
		preserveClientIP: strconv.FormatBool(g.Type == "instance" || carriesUDP(g.Protocol)), crossZone: "use_load_balancer_configuration",
	}
}

func describeTargetGroupAttributes(c *call) object {
	return targetGroups.requested(c).Attributes.reply()
}

func modifyTargetGroupAttributes(c *call) object {
	g := targetGroups.requested(c)
	reply := g.Attributes.modify(c, map[string][]string{stickinessType: {"source_ip"}, crossZone: {"true", "false", "use_load_balancer_configuration"}})
	if carriesUDP(g.Protocol) && g.Attributes[preserveClientIP] == "false" {
		refuse("InvalidConfigurationRequest", "Client IP preservation cannot be disabled for %s target groups", g.Protocol)
	}
	return reply
}

func describeListenerAttributes(c *call) object {
	return listeners.requested(c).Attributes.reply()
}

func modifyListenerAttributes(c *call) object {
	return listeners.requested(c).Attributes.modify(c, nil)
}

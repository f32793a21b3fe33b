package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type targetGroup struct {
	resource
	ARN  string `json:"TargetGroupArn"`
	Name string `json:"TargetGroupName"`
	groupSettings
	Attributes attributes `json:"attributes" wire:"-"`
	Targets    []target   `json:"targets" wire:"-"`
}

// groupSettings must be equal for a second create of the same name to succeed.
type groupSettings struct {
	Protocol    string `json:"Protocol"`
	Port        int    `json:"Port"`
	VPC         string `json:"VpcId"`
	Type        string `json:"TargetType"`
	AddressType string `json:"IpAddressType"`
	healthCheck
}

type healthCheck struct {
	Enabled       bool    `json:"HealthCheckEnabled"`
	CheckProtocol string  `json:"HealthCheckProtocol"`
	CheckPort     string  `json:"HealthCheckPort"`
	Path          string  `json:"HealthCheckPath,omitempty"`
	Matcher       matcher `json:"Matcher,omitzero"`
	Interval      int     `json:"HealthCheckIntervalSeconds"`
	Timeout       int     `json:"HealthCheckTimeoutSeconds"`
	Healthy       int     `json:"HealthyThresholdCount"`
	Unhealthy     int     `json:"UnhealthyThresholdCount"`
}

type matcher struct {
	Codes string `json:"HttpCode"`
}

const trafficPort = "traffic-port"

var targetGroups = newKind[targetGroup](kindInfo{name: "targetgroup", parameter: "TargetGroupArn", notFound: "TargetGroupNotFound"})

func (g *targetGroup) name() string { return g.Name }

func carriesUDP(protocol string) bool { return strings.HasSuffix(protocol, "UDP") }

func (g *targetGroup) listeners(c *call) []*listener {
	return listeners.where(c, func(l *listener) bool { return l.Actions[0].TargetGroup == g.ARN })
}

// balancers returns the ARN of the balancer that uses the group, if one does.
func (g *targetGroup) balancers(c *call) []string {
	if using := g.listeners(c); len(using) > 0 {
		return []string{using[0].Balancer}
	}
	return nil
}

func (g *targetGroup) shown(c *call) any {
	return struct {
		targetGroup
		Balancers []string `json:"LoadBalancerArns"`
	}{*g, g.balancers(c)}
}

func describeTargetGroups(c *call) object {
	arns := append(c.texts("TargetGroupArns.member"), targetGroups.idsByName(c, "Names.member", (*targetGroup).name)...)
	balancer := c.text("LoadBalancerArn")
	if balancer != "" {
		loadBalancers.named(c, balancer)
	}
	return targetGroups.listPage(c, "TargetGroups", arns, func(g *targetGroup) bool { return balancer == "" || slices.Contains(g.balancers(c), balancer) })
}

func (h *healthCheck) update(c *call) {
	if !c.flag("HealthCheckEnabled", true) {
		refuse("ValidationError", "Health checks must be enabled for instance and ip targets")
	}
	h.CheckProtocol = c.oneOf("HealthCheckProtocol", h.CheckProtocol, "TCP", "HTTP", "HTTPS")
	if h.CheckPort = c.textOr("HealthCheckPort", h.CheckPort); h.CheckPort != trafficPort {
		c.number("HealthCheckPort", 0, 1, 65535)
	}
	standardTimeout := 10
	if h.CheckProtocol == "HTTP" {
		standardTimeout = 6
	}
	h.Interval, h.Timeout = c.number("HealthCheckIntervalSeconds", h.Interval, 5, 300), c.number("HealthCheckTimeoutSeconds", cmp.Or(h.Timeout, standardTimeout), 2, 120)
	h.Healthy, h.Unhealthy = c.number("HealthyThresholdCount", h.Healthy, 2, 10), c.number("UnhealthyThresholdCount", h.Unhealthy, 2, 10)
	if h.Timeout > h.Interval {
		refuse("ValidationError", "Health check timeout '%d' must be smaller than or equal to the interval '%d'", h.Timeout, h.Interval)
	}
	if h.CheckProtocol == "TCP" {
		if c.given("HealthCheckPath") || c.given("Matcher") {
			refuse("ValidationError", "Health check paths and matchers are not supported for TCP health checks")
		}
		h.Path, h.Matcher = "", matcher{}
		return
	}
	h.Path, h.Matcher.Codes = c.textOr("HealthCheckPath", cmp.Or(h.Path, "/")), c.textOr("Matcher.HttpCode", cmp.Or(h.Matcher.Codes, "200-399"))
	if !strings.HasPrefix(h.Path, "/") {
		refuseValue("HealthCheckPath", h.Path)
	}
}

func requestedProtocol(c *call, current string) string {
	if current == "" {
		c.required("Protocol")
	}
	return c.oneOf("Protocol", current, "TCP", "UDP", "TCP_UDP", "TLS")
}

func createTargetGroup(c *call) object {
	g := &targetGroup{resource: freshFromELBRequest(c), Name: requestedName(c), groupSettings: groupSettings{
		Protocol: requestedProtocol(c, ""), Port: c.requiredNumber("Port", 1, 65535), VPC: vpcs.requested(c).ID,
		Type: c.oneOf("TargetType", "instance", "ip"), AddressType: c.oneOf("IpAddressType", "ipv4", "ipv6"),
		healthCheck: healthCheck{Enabled: true, CheckProtocol: "TCP", CheckPort: trafficPort, Interval: 30, Healthy: 5, Unhealthy: 2},
	}}
	g.update(c)
	if old := targetGroups.first(c, func(old *targetGroup) bool { return old.Name == g.Name }); old != nil {
		if old.groupSettings != g.groupSettings {
			refuse("DuplicateTargetGroupName", "A target group with the same name '%s' exists, but with different settings", g.Name)
		}
		return object{"TargetGroups": []any{old.shown(c)}}
	}
	g.ARN, g.Attributes = c.arn(elbServiceName, fmt.Sprintf("targetgroup/%s/%016x", g.Name, c.draw())), g.defaultAttributes()
	return object{"TargetGroups": []any{targetGroups.add(c, g.ARN, g)}}
}

func modifyTargetGroup(c *call) object {
	g := targetGroups.requested(c)
	g.update(c)
	return object{"TargetGroups": []any{g.shown(c)}}
}

func deleteTargetGroup(c *call) object {
	arn := c.required("TargetGroupArn")
	if g := targetGroups.peek(c, arn); g != nil && len(g.listeners(c)) > 0 {
		refuse("ResourceInUse", "Target group '%s' is currently in use by a listener or a rule", arn)
	}
	targetGroups.remove(c, arn)
	return object{}
}

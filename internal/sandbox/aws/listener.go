package aws

import (
	"fmt"
	"slices"
	"strings"
)

const maxListeners = 50

type listener struct {
	resource
	ARN        string           `json:"ListenerArn"`
	Balancer   string           `json:"LoadBalancerArn"`
	Protocol   string           `json:"Protocol"`
	Port       int              `json:"Port"`
	Actions    []listenerAction `json:"DefaultActions"`
	Attributes attributes       `json:"attributes" wire:"-"`
}

type listenerAction struct {
	Type        string `json:"Type"`
	TargetGroup string `json:"TargetGroupArn"`
}

var listeners = newKind[listener](kindInfo{name: "listener", notFound: "ListenerNotFound"})

func describeListeners(c *call) object {
	var balancer string
	if c.exactlyOne("LoadBalancerArn", "ListenerArns.member") == "LoadBalancerArn" {
		balancer = loadBalancers.named(c, c.text("LoadBalancerArn")).ARN
	}
	return listeners.listPage(c, "Listeners", c.texts("ListenerArns.member"), func(l *listener) bool { return l.Balancer == balancer })
}

// update applies the request, and returns the balancer's other listener on the same port, or nil.
func (l *listener) update(c *call) *listener {
	l.Protocol, l.Port = requestedProtocol(c, l.Protocol), c.number("Port", l.Port, 1, 65535)
	if action := c.at("DefaultActions.member.1"); action != nil {
		l.Actions = []listenerAction{{Type: action.oneOf("Type", "forward"), TargetGroup: action.required("TargetGroupArn")}}
	}
	b, g := loadBalancers.named(c, l.Balancer), targetGroups.named(c, l.Actions[0].TargetGroup)
	switch {
	case g.Protocol != l.Protocol && g.Protocol != "TCP_UDP":
		refuse("IncompatibleProtocols", "The listener and the target group '%s' have incompatible protocols", g.ARN)
	case g.VPC != b.VPC || g.AddressType == "ipv6" && b.AddressType != "dualstack":
		refuse("InvalidConfigurationRequest", "The target group '%s' is not in the load balancer's VPC or address family", g.ARN)
	case slices.ContainsFunc(g.listeners(c), func(other *listener) bool { return other.Balancer != b.ARN }):
		refuse("TargetGroupAssociationLimit", "The target group '%s' cannot be associated with more than one load balancer", g.ARN)
	}
	if l.Protocol == "UDP" {
		l.Attributes = attributes{}
	} else if len(l.Attributes) == 0 {
		l.Attributes = attributes{idleTimeout: "350"}
	}
	for _, other := range listeners.all(c) {
		if other.Balancer == l.Balancer && other.Port == l.Port && other.ARN != l.ARN {
			return other
		}
	}
	return nil
}

func refuseDuplicateListener() {
	refuse("DuplicateListener", "A listener already exists on this port for this load balancer")
}

func createListener(c *call) object {
	c.required("DefaultActions.member.1.Type")
	l := &listener{resource: freshFromELBRequest(c), Balancer: c.required("LoadBalancerArn"), Port: c.requiredNumber("Port", 1, 65535)}
	if old := l.update(c); old != nil {
		if old.Protocol != l.Protocol || !slices.Equal(old.Actions, l.Actions) {
			refuseDuplicateListener()
		}
		return object{"Listeners": []any{old}}
	}
	checkQuota(len(listeners.where(c, func(other *listener) bool { return other.Balancer == l.Balancer })), maxListeners, "TooManyListeners")
	l.ARN = fmt.Sprintf("%s/%016x", strings.Replace(l.Balancer, ":loadbalancer/", ":listener/", 1), c.draw())
	return object{"Listeners": []any{listeners.add(c, l.ARN, l)}}
}

func modifyListener(c *call) object {
	l := listeners.named(c, c.required("ListenerArn"))
	if l.update(c) != nil {
		refuseDuplicateListener()
	}
	return object{"Listeners": []any{l}}
}

func deleteListener(c *call) object {
	listeners.remove(c, listeners.named(c, c.required("ListenerArn")).ARN)
	return object{}
}

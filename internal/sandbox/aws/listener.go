package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const maxListeners = 50

type listener struct {
	resource
	ARN          string           `json:"ListenerArn"`
	Balancer     string           `json:"LoadBalancerArn"`
	Protocol     string           `json:"Protocol"`
	Port         int              `json:"Port"`
	Actions      []listenerAction `json:"DefaultActions"`
	Attributes   attributes       `json:"attributes" wire:"-"`
	Certificates []certificate    `json:"Certificates,omitempty"`
	Policy       string           `json:"SslPolicy,omitempty"`
	ALPN         []string         `json:"AlpnPolicy,omitempty"`
}

type certificate struct {
	ARN string `json:"CertificateArn"`
}

// updateTLS takes any ARN for a certificate, as the sandbox has no store of them.
func (l *listener) updateTLS(c *call) {
	given := c.at("Certificates.member.1")
	if l.Protocol != "TLS" {
		if given != nil || c.given("SslPolicy") {
			refuse("ValidationError", "A certificate or security policy cannot be specified for %s listeners", l.Protocol)
		}
		l.Certificates, l.Policy = nil, ""
		return
	}
	if given != nil {
		l.Certificates = []certificate{{given.required("CertificateArn")}}
	}
	if len(l.Certificates) == 0 {
		refuse("ValidationError", "A certificate must be specified for TLS listeners")
	}
	if l.Policy = c.textOr("SslPolicy", cmp.Or(l.Policy, "ELBSecurityPolicy-2016-08")); !strings.HasPrefix(l.Policy, "ELBSecurityPolicy-") {
		refuse("SSLPolicyNotFound", "SSL policy '%s' not found", l.Policy)
	}
}

type listenerAction struct {
	Type        string `json:"Type"`
	TargetGroup string `json:"TargetGroupArn"`
}

var listeners = newKind[listener](kindInfo{name: "listener", parameter: "ListenerArn", notFound: "ListenerNotFound"})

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
	l.updateTLS(c)
	if action := c.at("DefaultActions.member.1"); action != nil {
		l.Actions = []listenerAction{{Type: action.oneOf("Type", "forward"), TargetGroup: action.required("TargetGroupArn")}}
	}
	b, g := loadBalancers.named(c, l.Balancer), targetGroups.named(c, l.Actions[0].TargetGroup)
	switch {
	case g.Protocol != l.Protocol && g.Protocol != "TCP_UDP" && (l.Protocol != "TLS" || g.Protocol != "TCP"):
		refuse("IncompatibleProtocols", "The listener and the target group '%s' have incompatible protocols", g.ARN)
	case g.VPC != b.VPC || g.AddressType == "ipv6" && b.AddressType != "dualstack":
		refuse("InvalidConfigurationRequest", "The target group '%s' is not in the load balancer's VPC or address family", g.ARN)
	case slices.ContainsFunc(g.listeners(c), func(other *listener) bool { return other.Balancer != b.ARN }):
		refuse("TargetGroupAssociationLimit", "The target group '%s' cannot be associated with more than one load balancer", g.ARN)
	}
	if l.Protocol == "UDP" || l.Protocol == "TLS" {
		l.Attributes = attributes{}
	} else if len(l.Attributes) == 0 {
		l.Attributes = attributes{idleTimeout: "350"}
	}
	return listeners.first(c, func(other *listener) bool {
		return other.Balancer == l.Balancer && other.Port == l.Port && other.ARN != l.ARN
	})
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
	l := listeners.requested(c)
	if l.update(c) != nil {
		refuseDuplicateListener()
	}
	return object{"Listeners": []any{l}}
}

func deleteListener(c *call) object {
	listeners.remove(c, listeners.requested(c).ARN)
	return object{}
}

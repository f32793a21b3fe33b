package openstack

import (
	"cmp"
	"net/http"
	"slices"
)

func qosPolicies() *collection {
	return &collection{
		kind: "policy", plural: "policies", path: "qos/policies", extension: "qos",
		title: "QosPolicy", missing: "QoS policy %s could not be found.",
		fields: standard(schema{
			"name":       nameField,
			"shared":     field(writable, false, isBool),
			"is_default": field(writable, false, isBool),
			"rules":      field(unfiltered, none, nil),
		}),
		public: isShared,
		creating: func(c *call, _, _ doc) {
			if !c.privileged() {
				forbid("create_policy", "")
			}
		},
		deleting: func(c *call, d doc) {
			for _, kind := range []string{"port", "network", "floatingip"} {
				if user := first(c.where(kind, "qos_policy_id", d.id())); user != nil {
					conflict("QosPolicyInUse", "QoS Policy %s is used by %s %s.", d.id(), kind, user.id())
				}
			}
		},
	}
}

func isShared(_ *call, d doc) bool { return d.flag("shared") }

func (c *call) checkQoSPolicy(input doc) {
	if id := input.text("qos_policy_id"); id != "" {
		c.find("policy", id)
	}
}

// serveQoSRules serves the one kind of rule that changes what another service does.
func (a *api) serveQoSRules() {
	rules := &collection{kind: "minimum_bandwidth_rule", fields: schema{
		"min_kbps": field(required, 0, between(0, 1<<31-1)), "direction": field(onCreate, "egress", oneOf("egress", "ingress")),
	}}
	a.neutron("POST", "qos/policies/{id}/minimum_bandwidth_rules", "qos", func(c *call) reply {
		policy, input := c.find("policy", c.path("id")), c.wrapped(rules.kind)
		if !c.privileged() {
			forbid("create_policy_minimum_bandwidth_rule", "")
		}
		rules.validate(c, input, onCreate)
		rule := rules.fields.initial().with(input).with(doc{"id": c.newID()})
		c.revise(policy, doc{"rules": append(policy.children("rules"), rule.with(doc{"type": "minimum_bandwidth", "qos_policy_id": policy.id()}))})
		return reply{http.StatusCreated, doc{rules.kind: rule}}
	})
}

// requestsResources reports a port that Nova must find bandwidth for. The port's own policy overrides its network's.
func (c *call) requestsResources(port doc) bool {
	policy := cmp.Or(port.text("qos_policy_id"), c.get("network", port.text("network_id")).text("qos_policy_id"))
	return slices.ContainsFunc(c.get("policy", policy).children("rules"), having("type", "minimum_bandwidth"))
}

package openstack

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

package openstack

import (
	"net/http"
	"slices"
	"strings"
)

func members() *balancerPart {
	return &balancerPart{
		kind: "member", title: "Member", path: "pools/{pool}/members",
		fields: balancerFields(schema{
			"address":         field(required, "", isAddress),
			"protocol_port":   field(required, 0, isPortNumber),
			"subnet_id":       field(onCreate, nil, isUUID),
			"weight":          field(writable, 1, between(0, 256)),
			"backup":          field(writable, false, isBool),
			"monitor_address": field(writable, nil, isAddress),
			"monitor_port":    field(writable, nil, isPortNumber),
		}),
		parent: func(c *call, _ doc) doc { return c.findPart("pool", c.path("pool")) },
		creating: func(c *call, _, member doc) {
			if member["subnet_id"] != nil {
				c.inNeutron("subnet", member.text("subnet_id"))
			}
			if c.count("member", "endpoint", member.text("_pool")+endpoint(member)) > 0 {
				duplicateMember(member)
			}
		},
		checking: func(_ *call, balancer, member doc) {
			refuseOnOVN(balancer, member["monitor_address"] != nil || member["monitor_port"] != nil, "monitor options")
			refuseOnOVN(balancer, address(member.text("address")).Is4() != address(balancer.text("vip_address")).Is4(),
				"mixing IPv4/IPv6 configuration within the same Load Balancer.")
		},
		view: func(c *call, stored, shown doc) { shown["operating_status"] = c.health(stored) },
	}
}

// endpoint is what makes a member unique in its pool.
func endpoint(member doc) string {
	return member.text("address") + " " + spell(member["protocol_port"])
}

func duplicateMember(member doc) {
	refuse(http.StatusConflict, "Another member on this pool is already using ip %s on protocol_port %d", member["address"], member.number("protocol_port"))
}

func (c *call) health(member doc) string {
	monitor := c.monitorOf(member.text("_pool"))
	isUnjudged := func(d doc) bool {
		return !d.has("_active_since") || c.now.Before(d.time("_active_since").Add(delay(c.options.HealthTime)))
	}
	switch {
	case !member.flag("admin_state_up"):
		return "OFFLINE"
	case monitor == nil:
		return "NO_MONITOR"
	case isUnjudged(member) || isUnjudged(monitor):
		return "OFFLINE"
	case slices.Contains(c.options.UnhealthyMembers, member.text("address")):
		return "ERROR"
	}
	return "ONLINE"
}

// replaceMembers matches by address and port, and locks the load balancer even if nothing changes.
func replaceMembers(c *call) reply {
	pool, batch := c.findPart("pool", c.path("pool")), c.body().children("members")
	for _, input := range batch {
		c.api.parts["member"].validate(input, onCreate)
	}
	if c.try(func() { c.lock(pool) }) != nil {
		refuse(http.StatusConflict, "Pool %s is immutable and cannot be updated.", pool.id())
	}
	unlisted := map[string]doc{}
	for _, member := range c.where("member", "_pool", pool.id()) {
		unlisted[endpoint(member)] = member
	}
	for _, input := range batch {
		if kept := unlisted[endpoint(input)]; kept != nil {
			c.updatePart(kept, input.only("name", "tags", "weight", "backup", "admin_state_up", "monitor_address", "monitor_port"))
			delete(unlisted, endpoint(input))
		} else {
			c.createPart("member", pool, input)
		}
	}
	if !strings.EqualFold(c.request.URL.Query().Get("additive_only"), "true") {
		for _, member := range unlisted {
			c.set(member, doc{provisioning: "PENDING_DELETE"})
		}
	}
	c.work(pool)
	return accepted
}

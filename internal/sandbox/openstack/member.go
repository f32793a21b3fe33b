package openstack

import (
	"maps"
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
		checking: func(c *call, balancer, member doc) {
			refuseOnOVN(balancer, member["monitor_address"] != nil || member["monitor_port"] != nil, "monitor options")
			refuseOnOVN(balancer, address(member.text("address")).Is4() != address(balancer.text("vip_address")).Is4(),
				"mixing IPv4/IPv6 configuration within the same Load Balancer.")
			if isOVNBalancer(balancer) && member["subnet_id"] == nil && !covering(member.text("address"))(c.get("subnet", balancer.text("vip_subnet_id"))) {
				refuse(http.StatusNotImplemented, "Provider 'ovn' does not support a requested option: Subnet is required, or Loadbalancer associated with Pool must have a subnet")
			}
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
	case isOVNBalancer(c.balancerOf(member)) && member.has("_active_since") && monitor.has("_active_since"):
		// The provider takes a member for healthy until a check has failed.
		isFailing := !isUnjudged(member) && !isUnjudged(monitor) && slices.Contains(c.options.UnhealthyMembers, member.text("address"))
		if isFailing || c.memberPort(member) == nil {
			return "ERROR"
		}
	case isUnjudged(member) || isUnjudged(monitor):
		return "OFFLINE"
	case slices.Contains(c.options.UnhealthyMembers, member.text("address")):
		return "ERROR"
	case member.number("weight") == 0:
		return "DRAINING"
	}
	return "ONLINE"
}

// replaceMembers matches by address and port, and locks the load balancer even if nothing changes.
func replaceMembers(c *call) reply {
	pool, batch := c.findPart("pool", c.path("pool")), c.body().children("members")
	for _, input := range batch {
		c.api.parts["member"].validate(input, onCreate)
	}
	if c.options.isOVN() && len(batch)+c.count("member", "_pool", pool.id()) == 0 && c.balancerOf(pool).text(provisioning) == "ACTIVE" {
		return accepted
	}
	if c.try(func() { c.lock(pool) }) != nil {
		refuse(http.StatusConflict, "Pool %s is immutable and cannot be updated.", pool.id())
	}
	unlisted := map[string]doc{}
	for _, member := range c.where("member", "_pool", pool.id()) {
		unlisted[endpoint(member)] = member
	}
	var added, kept, removed []string
	for _, input := range batch {
		if member := unlisted[endpoint(input)]; member != nil {
			// What the batch leaves out is reset, but for the name and the tags.
			reset := c.api.parts["member"].fields.initial().only("weight", "backup", "admin_state_up", "monitor_address", "monitor_port")
			kept = append(kept, c.updatePart(member, reset.with(input.only(append(reset.keys(), "name", "tags")...))).id())
			delete(unlisted, endpoint(input))
		} else {
			added = append(added, c.createPart("member", pool, input).id())
		}
	}
	for _, key := range slices.Sorted(maps.Keys(unlisted)) {
		if strings.EqualFold(c.query().Get("additive_only"), "true") {
			kept = append(kept, unlisted[key].id())
		} else {
			removed = append(removed, c.set(unlisted[key], doc{provisioning: "PENDING_DELETE"}).id())
		}
	}
	if balancer := c.balancerOf(pool); isOVNBalancer(balancer) && len(added)+len(kept)+len(removed) > 0 {
		c.enqueueMembers(balancer, added, kept, removed)
	} else {
		c.work(pool)
	}
	return accepted
}

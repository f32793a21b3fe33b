package openstack

import (
	"net/http"
	"slices"
)

const ownerMonitor = "ovn-lb-hm:distributed"

func isOVNBalancer(balancer doc) bool { return balancer.text("provider") == "ovn" }

// refuseOnOVN raises 501 for an option that only amphora has.
func refuseOnOVN(balancer doc, isUsed bool, option string) {
	if isUsed && isOVNBalancer(balancer) {
		refuse(http.StatusNotImplemented, "Provider 'ovn' does not support a requested option: OVN provider does not support %s", option)
	}
}

// strandListeners leaves a pool's listeners pending after an update that gives OVN nothing to do, since it then reports only the pool.
func (c *call) strandListeners(pool, changes doc) {
	if pool.kind() == "pool" && isOVNBalancer(c.balancerOf(pool)) {
		for _, listener := range keep(c.where("listener", "_loadbalancer", pool.text("_loadbalancer")), having("default_pool_id", pool.id())) {
			c.set(listener, doc{provisioning: "PENDING_UPDATE", "_stranded": !changes.has("admin_state_up") && !changes.has("session_persistence")})
		}
	}
}

// enqueueMembers makes a step of each member of a batch. Every step reports the load balancer ACTIVE,
// so it takes new requests while the other members are pending.
func (c *call) enqueueMembers(balancer doc, added, kept, removed []string) {
	for _, id := range added {
		c.enqueue(balancer, "add-member", id)
	}
	for _, id := range kept {
		c.enqueue(balancer, "update-member", id)
	}
	for _, id := range removed {
		c.enqueue(balancer, "remove-member", id)
	}
}

// addMember reports every member that OVN holds as ACTIVE, even one that waits to be removed.
func addMember(c *call, balancer doc, id string) {
	if member := c.get("member", id); member != nil && !member.has("_active_since") {
		c.set(member, doc{"_active_since": c.now})
	}
	for _, member := range c.where("member", "_loadbalancer", balancer.id()) {
		if member.has("_active_since") && member.text(provisioning) != "ACTIVE" {
			c.set(member, doc{provisioning: "ACTIVE"})
		}
	}
	c.reportActive(balancer)
}

func updateMember(c *call, balancer doc, id string) {
	if member := c.get("member", id); member.text(provisioning) == "PENDING_UPDATE" {
		c.set(member, doc{provisioning: "ACTIVE"})
	}
	c.reportActive(balancer)
}

func removeMember(c *call, balancer doc, id string) {
	if member := c.get("member", id); member != nil {
		c.drop(member)
	}
	c.reportActive(balancer)
}

func (c *call) reportActive(balancer doc) {
	c.placeMonitorPorts()
	if balancer.text(provisioning) == "PENDING_UPDATE" {
		c.set(balancer, doc{provisioning: "ACTIVE", "updated_at": c.octaviaTimestamp()})
	}
}

// memberPort returns the port that has the member's address. OVN can check no other member.
func (c *call) memberPort(member doc) doc {
	return first(c.where("port", "address", c.memberSubnet(member)+member.text("address")))
}

func (c *call) memberSubnet(member doc) string {
	if member["subnet_id"] == nil {
		return c.balancerOf(member).text("vip_subnet_id")
	}
	return member.text("subnet_id")
}

// placeMonitorPorts keeps one port on each subnet that has a monitored member, for the checks to come from.
// All load balancers share it, and it belongs to the project of a member's port.
func (c *call) placeMonitorPorts() {
	var needed []string
	for _, monitor := range c.all("healthmonitor") {
		if !isOVNBalancer(c.balancerOf(monitor)) || !monitor.has("_active_since") {
			continue
		}
		for _, member := range c.where("member", "_pool", monitor.text("_pool")) {
			subnet := c.memberSubnet(member)
			name := "ovn-lb-hm-" + subnet
			needed = append(needed, name)
			if port := c.memberPort(member); port != nil && member.has("_active_since") && c.count("port", "device_id", name) == 0 {
				_ = c.try(func() {
					c.create("port", doc{
						"name": name, "network_id": port["network_id"], "project_id": port.project(), "fixed_ips": []doc{{"subnet_id": subnet}},
						"port_security_enabled": false, "device_owner": ownerMonitor, "device_id": name,
					})
				})
			}
		}
	}
	for _, port := range c.where("port", "monitor", ownerMonitor) {
		if !slices.Contains(needed, port.text("device_id")) {
			c.drop(port)
		}
	}
}

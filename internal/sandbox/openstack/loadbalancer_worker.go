package openstack

import (
	"slices"
	"strings"
)

// serviceProject owns what Octavia makes for itself. No user can log in to it.
const serviceProject = "d0000000000040008000000000000004"

// childKinds has pools before what goes with them.
var childKinds = []string{"pool", "listener", "member", "healthmonitor"}

// provision finishes every pending change to a load balancer. With amphora its operating_status
// stays OFFLINE, as it does on a cloud whose amphorae send no heartbeat.
func provision(c *call, balancer doc, _ string) {
	state := balancer.text(provisioning)
	fails := state == "PENDING_CREATE" && balancer.flag("_doomed")
	for _, kind := range childKinds {
		for _, d := range c.where(kind, "_loadbalancer", balancer.id()) {
			switch own := d.text(provisioning); {
			case state == "PENDING_DELETE" || own == "PENDING_DELETE" || d.has("_pool") && c.get("pool", d.text("_pool")) == nil:
				c.drop(d)
			case fails:
				c.set(d, doc{provisioning: "ERROR"})
			case own == "PENDING_CREATE" && !d.has("_active_since"):
				if c.set(d, doc{"_active_since": c.now}); !d.flag("_stuck") {
					c.set(d, doc{provisioning: "ACTIVE"})
				}
			case own == "PENDING_UPDATE" && !d.flag("_stranded"):
				c.set(d, doc{provisioning: "ACTIVE"})
			}
		}
	}
	for _, listener := range c.where("listener", "_loadbalancer", balancer.id()) {
		if c.get("pool", listener.text("default_pool_id")) == nil {
			c.set(listener, doc{"default_pool_id": nil})
		}
	}
	switch {
	case state == "PENDING_DELETE":
		c.dismantle(balancer)
	case !strings.HasPrefix(state, "PENDING_"):
	case fails || c.try(func() { c.plugAmphora(balancer) }) != nil:
		c.set(balancer, doc{provisioning: "ERROR"})
	default:
		c.set(balancer, doc{provisioning: "ACTIVE", "updated_at": c.octaviaTimestamp()})
		if isOVNBalancer(balancer) {
			c.set(balancer, doc{"operating_status": "ONLINE"})
		}
	}
	c.placeMonitorPorts()
}

func amphoraOf(balancer doc) string { return "amphora-" + balancer.id() }

// plugAmphora gives the amphora a port on the VIP's subnet and on every member's. The network's
// owner sees these ports, and they keep the subnet from being deleted.
func (c *call) plugAmphora(balancer doc) {
	if isOVNBalancer(balancer) {
		return
	}
	vip := c.find("port", balancer.text("vip_port_id"))
	if !balancer.has("_security_group") {
		group := c.create("security_group", doc{"name": "lb-" + balancer.id(), "project_id": serviceProject})
		c.set(balancer, doc{"_security_group": group.id()})
		c.revise(vip, doc{"security_groups": []string{group.id()}})
	}
	vipSubnet := balancer.text("vip_subnet_id")
	needed := distinct(append(column(c.where("member", "_loadbalancer", balancer.id()), "subnet_id"), vipSubnet))
	for _, port := range c.where("port", "device_id", amphoraOf(balancer)) {
		if i := slices.IndexFunc(needed, func(id string) bool { return isOnSubnet(port, id) }); i >= 0 {
			needed = slices.Delete(needed, i, i+1)
		} else {
			c.drop(port)
		}
	}
	for _, id := range keep(needed, func(id string) bool { return id != "" }) {
		input := doc{
			"network_id": c.find("subnet", id)["network_id"], "project_id": serviceProject, "fixed_ips": []doc{{"subnet_id": id}},
			"device_id": amphoraOf(balancer), "device_owner": "compute:" + zone, "status": "ACTIVE", "binding:vif_type": "ovs",
		}
		if id == vipSubnet && vip.flag("port_security_enabled") {
			input["name"], input["allowed_address_pairs"] = "octavia-lb-vrrp-"+balancer.id(), []doc{{"ip_address": balancer["vip_address"]}}
		}
		c.create("port", input)
	}
}

// dismantle leaves a floating IP on the VIP allocated, and a user's VIP port with no security group.
func (c *call) dismantle(balancer doc) {
	c.drop(c.where("port", "device_id", amphoraOf(balancer))...)
	if vip := c.get("port", balancer.text("vip_port_id")); vip != nil && balancer.flag("_owns_vip") {
		c.remove(vip)
	}
	if group := c.get("security_group", balancer.text("_security_group")); group != nil {
		for _, port := range c.where("port", "security_group_id", group.id()) {
			c.revise(port, doc{"security_groups": keep(port.texts("security_groups"), func(id string) bool { return id != group.id() })})
		}
		c.remove(group)
	}
	c.drop(balancer)
}

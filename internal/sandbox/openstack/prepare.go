package openstack

import "fmt"

// prepare makes what an operator offers, and unless bare, what a network team left in project demo.
func (c *call) prepare(bare bool) {
	defer c.commit()
	for _, project := range []string{DemoProjectID, OtherProjectID, AdminProjectID} {
		c.create("security_group", doc{"name": "default", "description": "Default security group", "project_id": project})
	}
	for _, name := range []string{"cirros", "cirros-next"} {
		c.addImage(doc{"name": name, "status": "active", "visibility": "public", "size": 1 << 20})
	}
	c.addFlavor(doc{"id": "1", "name": "m1.tiny", "vcpus": 1, "ram": 512, "disk": 1})
	c.addFlavor(doc{"id": "2", "name": "m1.small", "vcpus": 1, "ram": 2048, "disk": 20})
	c.add("loadbalancer_flavor", doc{"id": c.uuid("loadbalancer flavor", 0), "name": "small", "description": "", "enabled": true})

	// The range is reserved for benchmarks, so that no record looks like somebody's real address.
	c.prepareNetwork(doc{"name": "public", "router:external": true}, "198.18.0.0/16")
	if bare {
		return
	}
	provider := c.prepareNetwork(doc{"name": "provider", "project_id": DemoProjectID}, "10.50.0.0/24")
	for i := range 4 {
		port := c.create("port", doc{"name": fmt.Sprint("reserved-", i+1), "network_id": provider.id(), "project_id": DemoProjectID})
		c.revise(port, doc{"tags": []string{"approved"}})
	}
}

func (c *call) prepareNetwork(input doc, cidr string) doc {
	network := c.create("network", input)
	c.create("subnet", doc{
		"name": network.text("name") + "-subnet", "network_id": network.id(), "project_id": network.project(),
		"cidr": cidr, "ip_version": 4, "enable_dhcp": false,
	})
	return network
}

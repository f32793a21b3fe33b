package openstack

// isDHCPPort reports the port that Neutron keeps on a network for DHCP or metadata, and removes by itself.
func isDHCPPort(port doc) bool {
	return port.text("device_owner") == ownerDHCP || port.text("device_owner") == ownerMetadata
}

// addMetadataPort gives a new network the port that OVN keeps on each, whether it has a subnet or not.
func addMetadataPort(c *call, network, _ doc) {
	if c.options.isOVN() && !c.options.NoDHCPPorts {
		_ = c.try(func() {
			c.elevated().create("port", doc{
				"network_id": network.id(), "project_id": network.project(), "fixed_ips": none,
				"device_owner": ownerMetadata, "device_id": "ovnmeta-" + network.id(),
			})
		})
	}
}

// startDHCP gives the DHCP agent's port, or OVN's metadata port, an address on the subnet.
// It gives up quietly on a full subnet or quota.
func (c *call) startDHCP(subnet doc) {
	if !subnet.flag("enable_dhcp") || c.options.NoDHCPPorts || c.options.isOVN() && isIPv6(subnet) {
		return
	}
	network, agent := c.get("network", subnet.text("network_id")), c.elevated()
	device, wanted := "dhcp-"+network.id(), doc{"subnet_id": subnet.id()}
	if c.options.isOVN() {
		device = "ovnmeta-" + network.id()
	}
	_ = c.try(func() {
		switch port := first(c.where("port", "device_id", device)); {
		case port != nil && !isOnSubnet(port, subnet.id()):
			agent.update(port, doc{"fixed_ips": plain(append(port.children("fixed_ips"), wanted))})
		case port == nil && !c.options.isOVN():
			agent.create("port", doc{
				"network_id": network.id(), "project_id": network.project(), "status": "ACTIVE",
				"device_owner": ownerDHCP, "device_id": device, "fixed_ips": []doc{wanted},
			})
		}
	})
}

package openstack

import (
	"net/http"
	"slices"
)

var isSubports = listOf(objectOf(map[string]check{"port_id": isUUID, "segmentation_type": isLabel, "segmentation_id": between(0, 1<<24)}, "port_id"))

func trunks() *collection {
	return &collection{
		kind: "trunk", title: "Trunk", extension: "trunk",
		fields: standard(schema{
			"name":            nameField,
			"admin_state_up":  adminStateField,
			"status":          field(readOnly, "DOWN", nil),
			"port_id":         field(required, "", isUUID),
			"sub_ports":       field(onCreate|unfiltered, none, isSubports),
			"revision_number": field(readOnly, 0, nil).from("standard-attr-revisions"),
		}),
		creating: func(c *call, d, _ doc) {
			parent := c.find("port", d.text("port_id"))
			if c.count("trunk", "subport", parent.id()) > 0 {
				trunkPortInUse(parent)
			}
			if c.count("trunk", "port_id", parent.id()) > 0 || isBound(parent) && !c.options.isOVN() {
				conflict("ParentPortInUse", "Port %s is currently in use and is not eligible for use as a parent port.", parent.id())
			}
			d["sub_ports"] = c.withSubports(d, nil, d.children("sub_ports"))
		},
		created: func(c *call, d, _ doc) { c.wireSubports(d, nil, d.children("sub_ports")) },
		deleting: func(c *call, d doc) {
			checkTrunkEnabled(d)
			if isBound(c.get("port", d.text("port_id"))) && !c.options.isOVN() {
				conflict("TrunkInUse", "Trunk %s is currently in use.", d.id())
			}
			c.wireSubports(d, d.children("sub_ports"), nil)
		},
	}
}

// wireSubports is the OVN driver's part. Zed's back end reports nothing, so its trunks stay DOWN.
func (c *call) wireSubports(trunk doc, before, after []doc) {
	if !c.options.isOVN() {
		return
	}
	for _, subport := range before {
		if !slices.ContainsFunc(after, equalTo(subport)) {
			c.revise(c.get("port", subport.text("port_id")), doc{"device_owner": "", "binding:vif_type": "unbound"})
		}
	}
	for _, subport := range after {
		if !slices.ContainsFunc(before, equalTo(subport)) {
			c.revise(c.get("port", subport.text("port_id")), doc{"device_owner": "trunk:subport", "binding:vif_type": "ovs"})
		}
	}
	c.set(trunk, doc{"status": "ACTIVE"})
}

func trunkPortInUse(port doc) {
	conflict("TrunkPortInUse", "Port %s is in use by another trunk.", port.id())
}

func checkTrunkEnabled(trunk doc) {
	if !trunk.flag("admin_state_up") {
		conflict("TrunkDisabled", "Trunk %s is currently disabled.", trunk.id())
	}
}

func (c *call) withSubports(trunk doc, subports, added []doc) []doc {
	mtuOf := func(port doc) int { return c.get("network", port.text("network_id")).number("mtu") }
	parent := c.get("port", trunk.text("port_id"))
	for _, subport := range added {
		port, vlan := c.find("port", subport.text("port_id")), subport.number("segmentation_id")
		switch {
		case port.id() == parent.id():
			conflict("ParentPortInUse", "Port %s is currently in use and is not eligible for use as a parent port.", port.id())
		case mtuOf(port) > mtuOf(parent):
			conflict("SubPortMtuGreaterThanTrunkPortMtu", "MTU %d of subport %s cannot be greater than MTU %d of trunk %s.", mtuOf(port), port.id(), mtuOf(parent), parent.id())
		case subport.text("segmentation_type") != "vlan":
			invalidInput("Unknown segmentation_type '%s'", subport.text("segmentation_type"))
		case vlan < 1 || vlan > 4094:
			invalidInput("Segmentation ID '%d' is not in range", vlan)
		case c.count("trunk", "subport", port.id())+c.count("trunk", "port_id", port.id()) > 0:
			trunkPortInUse(port)
		case port.text("device_id") != "":
			portInUse(port)
		case slices.ContainsFunc(subports, having("segmentation_id", spell(vlan))) || slices.ContainsFunc(subports, having("port_id", port.id())):
			conflict("DuplicateSubPort", "segmentation_type vlan and segmentation_id %d already in use on trunk %s.", vlan, trunk.id())
		}
		subports = append(subports, subport.with(doc{"segmentation_id": vlan}))
	}
	return subports
}

func (a *api) serveSubports() {
	change := func(action string, apply func(c *call, trunk doc, named []doc) []doc) {
		a.neutron("PUT", "trunks/{id}/"+action, "trunk", func(c *call) reply {
			trunk, body := c.findOwn("trunk", "update"), c.body()
			refuseProblem(isSubports(body["sub_ports"]))
			checkTrunkEnabled(trunk)
			subports := apply(c, trunk, body.children("sub_ports"))
			c.wireSubports(trunk, trunk.children("sub_ports"), subports)
			return ok(c.show(c.revise(trunk, doc{"sub_ports": subports})))
		})
	}
	change("add_subports", func(c *call, trunk doc, named []doc) []doc {
		return c.withSubports(trunk, trunk.children("sub_ports"), named)
	})
	change("remove_subports", func(_ *call, trunk doc, named []doc) []doc {
		subports := trunk.children("sub_ports")
		for _, id := range column(named, "port_id") {
			if !slices.ContainsFunc(subports, having("port_id", id)) {
				refuseAs(http.StatusNotFound, "SubPortNotFound", "SubPort on trunk %s with port_id %s could not be found.", trunk.id(), id)
			}
			subports = keep(subports, lacking("port_id", id))
		}
		return subports
	})
	a.neutron("GET", "trunks/{id}/get_subports", "trunk", func(c *call) reply {
		return ok(c.show(c.find("trunk", c.path("id"))).only("sub_ports"))
	})
}

// viewTrunkDetails also gives a subport on OVN the status of its parent.
func viewTrunkDetails(c *call, port, shown doc) {
	if trunk := first(c.where("trunk", "subport", port.id())); trunk != nil && c.options.isOVN() {
		shown["status"] = c.get("port", trunk.text("port_id"))["status"]
	}
	trunk := first(c.where("trunk", "port_id", port.id()))
	if trunk == nil || c.options.lacks("trunk-details") {
		return
	}
	shown["trunk_details"] = plain(doc{"trunk_id": trunk.id(), "sub_ports": collect(trunk.children("sub_ports"), func(subport doc) doc {
		return subport.with(c.get("port", subport.text("port_id")).only("mac_address"))
	})})
}

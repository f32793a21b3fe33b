package openstack

import "net/http"

func (a *api) serveFlavors() {
	list := func(c *call, shape func(doc) doc) reply {
		return c.list("flavors", "flavor", shape, func(d doc) bool { return !d.flag("_deleted") })
	}
	a.nova("GET", "flavors", func(c *call) reply { return list(c, func(d doc) doc { return d.only("id", "name") }) })
	a.nova("GET", "flavors/detail", func(c *call) reply { return list(c, c.show) })
	a.nova("GET", "flavors/{id}", showing("flavor", "flavor"))
	manage := func(c *call, action string) {
		if !c.user.admin {
			refuse(http.StatusForbidden, "Policy doesn't allow os_compute_api:os-flavor-manage:%s to be performed.", action)
		}
	}
	a.nova("DELETE", "flavors/{id}", func(c *call) reply {
		manage(c, "delete")
		// Its servers keep a copy.
		c.set(c.requested("flavor"), doc{"_deleted": true})
		return accepted
	})
	a.nova("POST", "flavors", func(c *call) reply {
		manage(c, "create")
		size := needed(between(0, 1<<30))
		input := c.novaInput("flavor", schema{"id": optional(isLabel), "name": needed(isNovaName), "vcpus": size, "ram": size, "disk": size})
		return ok(doc{"flavor": c.show(c.addFlavor(input))})
	})
}

func (c *call) addFlavor(input doc) doc {
	return c.add("flavor", doc{
		"id": c.newID(), "swap": "", "rxtx_factor": 1, "OS-FLV-EXT-DATA:ephemeral": 0,
		"OS-FLV-DISABLED:disabled": false, "os-flavor-access:is_public": true,
	}.with(input))
}

package openstack

import "net/http"

// resize accepts what the compute host will fail, such as a smaller disk. Only the server's actions then tell.
func (c *call) resize(server doc) {
	needIdle(server, "resize", "ACTIVE", "SHUTOFF")
	old := c.get("flavor", server.text("_flavor"))
	flavor := c.lookUp("flavor", spell(c.body().child("resize")["flavorRef"]), http.StatusBadRequest)
	if flavor.id() == old.id() {
		refuse(http.StatusBadRequest, "When resizing, instances must change flavor!")
	}
	for _, name := range []string{"cores", "ram"} {
		if more := demand(flavor)[name] - demand(old)[name]; more > 0 && c.exceeds(server.project(), name, more) {
			refuse(http.StatusForbidden, "Quota exceeded for %s: Requested %d", name, more)
		}
	}
	c.touch(server, doc{"status": "RESIZE", taskState: "resize_prep", "_old_status": server["status"], "_old_flavor": old.id()})
	c.schedule(delay(c.options.BootTime), "finish-resize", server, flavor.id())
}

func finishResize(c *call, server doc, flavor string) {
	shrinks := server["image"] != "" && c.get("flavor", flavor).number("disk") < c.get("flavor", server.text("_flavor")).number("disk")
	switch {
	case server[taskState] != "resize_prep":
	case shrinks || c.options.FailResize:
		c.rest(server, server.text("_old_status"), nil)
	default:
		c.rest(server, "VERIFY_RESIZE", doc{"_flavor": flavor})
	}
}

// endResize leaves the server running or stopped, as it was before.
func (c *call) endResize(server doc, task string, changes doc) {
	needIdle(server, "confirmResize", "VERIFY_RESIZE")
	c.touch(server, doc{taskState: task}.with(changes))
	c.schedule(delay(c.options.DeleteTime), "rest", server, server.text("_old_status"))
}

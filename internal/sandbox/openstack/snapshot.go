package openstack

import "net/http"

func (a *api) serveSnapshots() {
	const path = " /volume/v3/{project}/snapshots"
	a.steps["create-snapshot"] = becomeAvailable
	a.handle("POST"+path, func(c *call) reply {
		input := c.wrapped("snapshot")
		volume := c.lookUp("volume", input.text("volume_id"), http.StatusNotFound)
		snapshot := c.add("snapshot", input.only("name", "volume_id").with(doc{"id": c.newID(), "project_id": c.user.project, "size": volume["size"], "status": "creating"}))
		c.schedule(delay(c.options.VolumeTime), "create-snapshot", snapshot, "")
		return reply{http.StatusAccepted, doc{"snapshot": c.show(snapshot)}}
	})
	a.handle("GET"+path, func(c *call) reply {
		query := c.query()
		return c.list("snapshots", "snapshot", c.show, func(d doc) bool {
			return d.project() == c.user.project && (!query.Has("name") || d.text("name") == query.Get("name"))
		})
	})
	a.handle("GET"+path+"/{id}", showing("snapshot", "snapshot"))
	a.handle("DELETE"+path+"/{id}", func(c *call) reply {
		c.drop(c.requested("snapshot"))
		return accepted
	})
}

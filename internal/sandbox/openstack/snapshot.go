package openstack

import "net/http"

func (c *call) snapshot(id string) doc {
	return c.lookUp("snapshot", id, http.StatusNotFound, "Snapshot %s could not be found.")
}

func (a *api) serveSnapshots() {
	const path = " /volume/v3/{project}/snapshots"
	a.steps["create-snapshot"] = func(c *call, snapshot doc, _ string) { c.set(snapshot, doc{"status": "available"}) }
	a.handle("POST"+path, func(c *call) reply {
		input := c.wrapped("snapshot")
		volume := c.lookUp("volume", input.text("volume_id"), http.StatusNotFound, missingVolume)
		snapshot := c.add("snapshot", input.only("name", "volume_id").with(doc{"id": c.newID(), "project_id": c.user.project, "size": volume["size"], "status": "creating"}))
		c.schedule(delay(c.options.VolumeTime), "create-snapshot", snapshot, "")
		return reply{http.StatusAccepted, doc{"snapshot": c.show(snapshot)}}
	})
	a.handle("GET"+path, func(c *call) reply {
		query := c.request.URL.Query()
		found, next := c.page("snapshot", c.table("snapshot").ids, func(d doc) bool {
			return d.project() == c.user.project && (!query.Has("name") || d.text("name") == query.Get("name"))
		})
		return listReply("snapshots", collect(found, c.show), next)
	})
	a.handle("GET"+path+"/{id}", func(c *call) reply { return ok(doc{"snapshot": c.show(c.snapshot(c.path("id")))}) })
	a.handle("DELETE"+path+"/{id}", func(c *call) reply {
		c.drop(c.snapshot(c.path("id")))
		return accepted
	})
}

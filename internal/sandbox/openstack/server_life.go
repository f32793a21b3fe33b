package openstack

import (
	"fmt"
	"net/http"
	"strings"
)

// vmStates gives the vm_state and power state of each status that a server can come to rest in.
var vmStates = map[string]doc{
	"ACTIVE":            {vmState: "active", powerState: 1},
	"SHUTOFF":           {vmState: "stopped", powerState: 4},
	"PAUSED":            {vmState: "paused", powerState: 3},
	"VERIFY_RESIZE":     {vmState: "resized"},
	"SHELVED_OFFLOADED": {vmState: "shelved_offloaded", powerState: 4},
	"SOFT_DELETED":      {vmState: "soft-delete", powerState: 4},
	"DELETED":           {vmState: "deleted", powerState: 0},
	"ERROR":             {vmState: "error", powerState: 0},
}

// powerActions are the actions that take a server from some statuses, through a task, to another.
var powerActions = map[string]struct {
	from     []string
	task, to string
}{
	"os-stop":  {[]string{"ACTIVE", "ERROR"}, "powering-off", "SHUTOFF"},
	"os-start": {[]string{"SHUTOFF"}, "powering-on", "ACTIVE"},
	"pause":    {[]string{"ACTIVE"}, "pausing", "PAUSED"},
	"unpause":  {[]string{"PAUSED"}, "unpausing", "ACTIVE"},
	"reboot":   {[]string{"ACTIVE", "SHUTOFF", "ERROR"}, "rebooting", "ACTIVE"},
	"shelve":   {[]string{"ACTIVE", "SHUTOFF"}, "shelving", "SHELVED_OFFLOADED"},
	"unshelve": {[]string{"SHELVED_OFFLOADED"}, "unshelving", "ACTIVE"},
	"restore":  {[]string{"SOFT_DELETED"}, "restoring", "ACTIVE"},
}

func (a *api) serveServerLife() {
	a.steps["build"] = build
	a.steps["launch"] = func(c *call, server doc, _ string) {
		if server[taskState] == "spawning" {
			c.rest(server, "ACTIVE", doc{launchedAt: c.now.UTC().Format("2006-01-02T15:04:05") + ".000000"})
		}
	}
	a.steps["rest"] = func(c *call, server doc, status string) {
		if server[taskState] != "deleting" && server.text("status") != "DELETED" {
			c.rest(server, status, nil)
		}
	}
	a.steps["destroy"] = destroy
	a.steps["finish-resize"] = finishResize
	a.steps["purge"] = func(c *call, server doc, _ string) { c.drop(server) }
	a.nova("DELETE", "servers/{id}", func(c *call) reply {
		c.deleteServer(c.server(), c.options.SoftDelete)
		return noContent
	})
	a.nova("POST", "servers/{id}/action", act)
}

func (c *call) rest(server doc, status string, changes doc) {
	c.touch(server, vmStates[status].with(doc{"status": status, taskState: nil}).with(changes))
}

func act(c *call) reply {
	server, name := c.server(), strings.Join(c.body().keys(), ", ")
	action, known := powerActions[name]
	if name != "lock" && name != "unlock" {
		c.needUnlocked(server)
	}
	switch {
	case name == "resize":
		c.resize(server)
	case name == "confirmResize":
		c.endResize(server, "resize_confirming", nil)
		return noContent
	case name == "revertResize":
		c.endResize(server, "resize_reverting", doc{"status": "REVERT_RESIZE", "_flavor": server["_old_flavor"]})
	case name == "forceDelete":
		c.deleteServer(server, false)
	case name == "lock" || name == "unlock":
		c.touch(server, doc{"locked": name == "lock"})
	case known:
		needIdle(server, strings.TrimPrefix(name, "os-"), action.from...)
		c.touch(server, doc{taskState: action.task})
		c.schedule(delay(c.options.DeleteTime), "rest", server, action.to)
	default:
		refuse(http.StatusBadRequest, "There is no such action: %s", name)
	}
	return accepted
}

func (c *call) needUnlocked(server doc) {
	if server.flag("locked") && !c.user.admin {
		refuse(http.StatusConflict, "Instance %s is locked", server.id())
	}
}

// deleteServer keeps a server for reclaiming only if it has run.
func (c *call) deleteServer(server doc, soft bool) {
	switch c.needUnlocked(server); {
	case server[taskState] == "deleting" || server.text("status") == "DELETED":
	case soft && server[launchedAt] != nil:
		c.touch(server, doc{taskState: "soft-deleting"})
		c.schedule(delay(c.options.DeleteTime), "rest", server, "SOFT_DELETED")
	default:
		c.touch(server, doc{taskState: "deleting"})
		c.schedule(delay(c.options.DeleteTime), "destroy", server, "")
	}
}

func build(c *call, server doc, _ string) {
	if server[taskState] != "scheduling" {
		return
	}
	fail := func(message string) {
		c.rest(server, "ERROR", doc{"fault": doc{"code": 500, "created": c.timestamp(), "message": message}})
	}
	if server.flag("_doomed") {
		fail("No valid host was found. There are not enough hosts available.")
		return
	}
	failure := c.try(func() {
		c.touch(server, doc{taskState: "spawning", zoneField: zone, "hostId": fmt.Sprintf("%.28x", c.digest(server.project(), 0))})
		for _, request := range server.children("_networks") {
			c.plug(server, request)
		}
		c.buildVolumes(server)
	})
	if failure == nil {
		return
	}
	// The clean-up clears the requested ports without asking who holds them by now.
	for _, port := range c.load("port", column(server.children("_networks"), "port")) {
		if port != nil {
			c.unbind(port)
		}
	}
	if failure.status == http.StatusNotFound || failure.class == "" {
		fail("Exceeded maximum number of retries. Exhausted all hosts available for retrying build failures for instance " + server.id() + ".")
	} else {
		fail("Build of instance " + server.id() + " aborted: Failed to allocate the network(s), not rescheduling.")
	}
}

// destroy leaves the server DELETED for a moment, in which Nova still lists it, and so does its group.
func destroy(c *call, server doc, _ string) {
	for _, port := range c.where("port", "device_id", server.id()) {
		c.schedule(max(c.options.UnbindTime, 0), "unplug", port, server.id())
	}
	for _, volume := range c.where("volume", "_server", server.id()) {
		if volume.flag("_delete_on_termination") {
			c.drop(volume)
		} else {
			c.set(volume, detached)
		}
	}
	c.rest(server, "DELETED", nil)
	c.schedule(delay(c.options.DeleteTime)/2, "purge", server, "")
}

package openstack

import (
	"net/http"
	"strconv"
)

func (a *api) serveServerGroups() {
	a.views["server_group"] = func(c *call, stored, shown doc) {
		shown["members"] = plain(c.idsWhere("server", "_group", stored.id()))
		if c.microversion < 64 {
			shown["policies"], shown["metadata"] = []any{shown["policy"]}, doc{}
			delete(shown, "policy")
			delete(shown, "rules")
		}
	}
	a.nova("POST", "os-server-groups", createServerGroup)
	a.nova("GET", "os-server-groups/{id}", showing("server_group", "server_group"))
	// This list pages by offset and has no links.
	a.nova("GET", "os-server-groups", func(c *call) reply {
		groups, query := c.where("server_group", "project_id", c.user.project), c.query()
		offset, _ := strconv.Atoi(query.Get("offset"))
		groups = groups[min(max(offset, 0), len(groups)):]
		if limit, _ := strconv.Atoi(query.Get("limit")); limit > 0 {
			groups = groups[:min(limit, len(groups))]
		}
		return ok(doc{"server_groups": collect(shuffle(c, groups), c.show)})
	})
	// Members do not keep a group from being deleted.
	a.nova("DELETE", "os-server-groups/{id}", func(c *call) reply {
		c.drop(c.requested("server_group"))
		return noContent
	})
}

func createServerGroup(c *call) reply {
	isPolicy := oneOf("affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity")
	if c.microversion < 15 {
		isPolicy = oneOf("affinity", "anti-affinity")
	}
	fields := schema{"name": needed(isNovaName), "policy": needed(isPolicy), "rules": optional(isObject)}
	if c.microversion < 64 {
		fields = schema{"name": needed(isNovaName), "policies": needed(listOf(isPolicy))}
	}
	input := c.novaInput("server_group", fields)
	if input.has("policies") {
		if len(input.texts("policies")) != 1 {
			refuse(http.StatusBadRequest, "Invalid input for field/attribute policies. It must hold one policy.")
		}
		input["policy"] = input.texts("policies")[0]
	}
	if c.exceeds(c.user.project, "server_groups", 1) {
		refuse(http.StatusForbidden, "Quota exceeded, too many server groups.")
	}
	group := doc{"id": c.newID(), "project_id": c.user.project, "user_id": c.user.id, "rules": doc{}}
	return ok(doc{"server_group": c.show(c.add("server_group", group.with(input.only("name", "policy", "rules"))))})
}

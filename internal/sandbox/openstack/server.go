package openstack

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const (
	taskState  = "OS-EXT-STS:task_state"
	vmState    = "OS-EXT-STS:vm_state"
	powerState = "OS-EXT-STS:power_state"
	launchedAt = "OS-SRV-USG:launched_at"
	zoneField  = "OS-EXT-AZ:availability_zone"
)

func (a *api) serveServers() {
	a.views["server"] = viewServer
	a.nova("POST", "servers", boot)
	a.nova("GET", "servers", func(c *call) reply {
		return c.listServers(func(d doc) doc { return d.only("id", "name") })
	})
	a.nova("GET", "servers/detail", func(c *call) reply {
		return c.listServers(func(d doc) doc {
			shown := c.showServer(d)
			delete(shown, "server_groups")
			// A list has the faults of only one cell, and a server that no host took is in another.
			if d.flag("_doomed") {
				delete(shown, "fault")
			}
			return shown
		})
	})
	a.nova("GET", "servers/{id}", func(c *call) reply { return ok(doc{"server": c.showServer(c.server())}) })
	a.nova("PUT", "servers/{id}", func(c *call) reply {
		changes := c.novaInput("server", schema{"name": optional(isNovaName), "description": optional(nullOr(isLabel)).at(19)})
		return ok(doc{"server": c.showServer(c.touch(c.server(), changes))})
	})
}

// server returns the one that the path names.
func (c *call) server() doc { return c.requested("server") }

func (c *call) touch(server, changes doc) doc {
	return c.set(server, changes.with(doc{"updated": c.timestamp()}))
}

// showServer leaves out the project_id that Records has for every kind: Nova says tenant_id alone.
func (c *call) showServer(server doc) doc {
	shown := c.show(server)
	delete(shown, "project_id")
	return shown
}

var serverFieldsSince = map[string]int{"locked": 9, "description": 19, "tags": 26, "server_groups": 71, hostnameField: 90}

func viewServer(c *call, server, shown doc) {
	flavor := c.get("flavor", server.text("_flavor"))
	shown["flavor"] = plain(doc{"id": flavor.id()})
	if c.microversion >= 47 {
		shown["flavor"] = plain(flavor.only("vcpus", "ram", "disk").with(doc{
			"original_name": flavor["name"], "ephemeral": 0, "swap": 0, "extra_specs": doc{},
		}))
	}
	shown["server_groups"] = []any{}
	if group := c.get("server_group", server.text("_group")); group != nil {
		shown["server_groups"] = []any{group.id()}
	}
	shown["addresses"] = plain(c.addressesOf(server))
	shown["os-extended-volumes:volumes_attached"] = plain(collect(c.where("volume", "_server", server.id()), func(volume doc) doc {
		return doc{"id": volume.id(), "delete_on_termination": volume.flag("_delete_on_termination")}
	}))
	if !c.user.admin {
		delete(shown, "OS-EXT-SRV-ATTR:user_data")
	}
	for name, since := range serverFieldsSince {
		if c.microversion < since {
			delete(shown, name)
		}
	}
}

// addressesOf is keyed by the network's name, so two networks of one name run together.
func (c *call) addressesOf(server doc) doc {
	byNetwork := doc{}
	if server.text("status") == "BUILD" {
		return byNetwork
	}
	for _, port := range c.where("port", "device_id", server.id()) {
		name := c.get("network", port.text("network_id")).text("name")
		for kind, ips := range [][]string{
			column(port.children("fixed_ips"), "ip_address"),
			column(c.where("floatingip", "port_id", port.id()), "floating_ip_address"),
		} {
			for _, ip := range ips {
				entries, _ := byNetwork[name].([]doc)
				byNetwork[name] = append(entries, doc{
					"addr": ip, "version": ipVersion(address(ip)),
					"OS-EXT-IPS:type": []string{"fixed", "floating"}[kind], "OS-EXT-IPS-MAC:mac_addr": port["mac_address"],
				})
			}
		}
	}
	return byNetwork
}

// serverFilters are accepted from 2.75 on. Those that listServers does not apply are ignored.
var serverFilters = slices.Concat(listControls, tagFilters, []string{
	"name", "status", "image", "flavor", "all_tenants", "tenant_id", "project_id", "uuid", "description", "metadata",
	"ip", "ip6", "changes-since", "changes-before", "deleted", "host", "availability_zone", "key_name", "reservation_id",
})

func (c *call) listServers(shape func(doc) doc) reply {
	query := c.query()
	for name := range query {
		if c.microversion >= 75 && !slices.Contains(serverFilters, name) {
			refuse(http.StatusBadRequest, "Invalid input for query parameters. Additional properties are not allowed ('%s' was unexpected)", name)
		}
	}
	name, err := regexp.Compile("(?i)" + query.Get("name"))
	if err != nil {
		refuse(http.StatusBadRequest, "Invalid input for query parameters name. Value: %s. '%[1]s' is not a 'regex'", query.Get("name"))
	}
	if query.Has("all_tenants") && !c.user.admin {
		refuse(http.StatusForbidden, "Policy doesn't allow os_compute_api:servers:detail:get_all_tenants to be performed.")
	}
	hasTags, status := tagFilter(query), strings.ToUpper(query.Get("status"))
	// A deleted server still serves as a marker, since Nova keeps its row.
	return c.list("servers", "server", shape, func(d doc) bool {
		return !c.options.HideServers &&
			(d.project() == c.user.project || query.Has("all_tenants")) &&
			(d.text("status") == status || status == "" && d.text("status") != "SOFT_DELETED") &&
			(!query.Has("flavor") || d.text("_flavor") == query.Get("flavor")) &&
			(!query.Has("image") || d.child("image").id() == query.Get("image")) &&
			(c.microversion < 26 || hasTags(d)) && name.MatchString(d.text("name"))
	})
}

// needState refuses an action on a server in another status. A server in BUILD takes almost none.
func needState(server doc, action string, statuses ...string) {
	if !slices.Contains(statuses, server.text("status")) {
		refuse(http.StatusConflict, "Cannot '%s' instance %s while it is in vm_state %s", action, server.id(), server[vmState])
	}
}

// needIdle also refuses while another task runs.
func needIdle(server doc, action string, statuses ...string) {
	needState(server, action, statuses...)
	if server[taskState] != nil {
		refuse(http.StatusConflict, "Cannot '%s' instance %s while it is in task_state %s", action, server.id(), server[taskState])
	}
}

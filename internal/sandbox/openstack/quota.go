package openstack

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
)

var (
	neutronQuotas = []string{"network", "subnet", "subnetpool", "port", "router", "floatingip", "security_group", "security_group_rule", "trunk"}
	octaviaQuotas = []string{"load_balancer", "listener", "pool", "member", "health_monitor"}
	novaQuotas    = []string{"instances", "cores", "ram", "server_groups", "server_group_members", "key_pairs", "metadata_items"}
)

// quotaKinds gives the kind that a quota counts, where its name is another.
var quotaKinds = map[string]string{
	"instances": "server", "server_groups": "server_group", "volumes": "volume",
	"load_balancer": "loadbalancer", "health_monitor": "healthmonitor",
}

const unlimited = -1

// limit prefers what an administrator set for the project to Options.Quotas.
func (c *call) limit(project, name string) int {
	if own := c.get("quota", project); own.has(name) {
		return own.number(name)
	}
	if limit, isSet := c.options.Quotas[name]; isSet && project != "" {
		return limit
	}
	return unlimited
}

// reportedLimit is what the API says. Under unified limits, Nova says 0 for a limit that nobody registered.
func (c *call) reportedLimit(project, name string) int {
	_, isRegistered := c.options.Quotas[name]
	if c.options.UnifiedLimits && slices.Contains(novaQuotas, name) && !isRegistered && !c.get("quota", project).has(name) {
		return 0
	}
	return c.limit(project, name)
}

func (c *call) used(project, name string) int {
	if name == "cores" || name == "ram" {
		total := 0
		for _, flavor := range c.all("flavor") {
			total += demand(flavor)[name] * c.count("server", "sized", project+flavor.id())
		}
		return total
	}
	return c.count(cmp.Or(quotaKinds[name], name), "project_id", project)
}

func demand(flavor doc) map[string]int {
	return map[string]int{"instances": 1, "cores": flavor.number("vcpus"), "ram": flavor.number("ram")}
}

func (c *call) exceeds(project, name string, more int) bool {
	limit := c.limit(project, name)
	return limit != unlimited && c.used(project, name)+more > limit
}

func (c *call) reserveNeutron(kind, project string) {
	if c.exceeds(project, kind, 1) {
		conflict("OverQuota", "Quota exceeded for resources: ['%s'].", kind)
	}
}

// serveQuotas serves GET, PUT and DELETE of a project's limits for one service.
func (a *api) serveQuotas(path, wrapper string, names []string, written, reset int) {
	limits := func(c *call, status int) reply {
		return reply{status, doc{wrapper: c.quotaReport(names, func(limit, _ int) any { return limit })}}
	}
	write := func(c *call, change func(quota doc)) {
		if !c.user.admin {
			forbid("update_quota", "")
		}
		quota := c.get("quota", c.path("project")).with(doc{"id": c.path("project")})
		change(quota)
		// With no limit left, it has only its ID and kind.
		if stored := c.add("quota", quota); len(stored) == 2 {
			c.drop(stored)
		}
	}
	a.handle("GET "+path, func(c *call) reply { return limits(c, http.StatusOK) })
	a.handle("PUT "+path, func(c *call) reply {
		write(c, func(quota doc) { maps.Copy(quota, c.wrapped(wrapper).only(names...)) })
		return limits(c, written)
	})
	a.handle("DELETE "+path, func(c *call) reply {
		write(c, func(quota doc) {
			for _, name := range names {
				delete(quota, name)
			}
		})
		return reply{status: reset}
	})
}

func (c *call) quotaReport(names []string, entry func(limit, used int) any) doc {
	project := c.path("project")
	if !c.user.admin && project != c.user.project {
		refuseAs(http.StatusForbidden, "AdminRequired", "Only admin is authorized to access quotas for another tenant")
	}
	report := doc{}
	for _, name := range names {
		report[name] = entry(c.reportedLimit(project, name), c.used(project, name))
	}
	return report
}

func (a *api) serveNeutronQuotas() {
	a.serveQuotas(neutronRoot+"quotas/{project}", "quota", neutronQuotas, http.StatusOK, http.StatusNoContent)
	for _, end := range []string{"details", "details.json"} {
		a.neutron("GET", "quotas/{project}/"+end, "quota_details", func(c *call) reply {
			return ok(doc{"quota": c.quotaReport(neutronQuotas, func(limit, used int) any {
				return doc{"limit": limit, "used": used, "reserved": 0}
			})})
		})
	}
}

func (a *api) serveNovaQuotas() {
	a.serveQuotas(novaRoot+"os-quota-sets/{project}", "quota_set", novaQuotas, http.StatusOK, http.StatusAccepted)
	a.nova("GET", "os-quota-sets/{project}/detail", func(c *call) reply {
		return ok(doc{"quota_set": c.quotaReport(novaQuotas, func(limit, used int) any {
			return doc{"limit": limit, "in_use": used, "reserved": 0}
		})})
	})
	a.nova("GET", "limits", func(c *call) reply {
		p := c.user.project
		return ok(doc{"limits": doc{"rate": none, "absolute": doc{
			"maxTotalInstances": c.reportedLimit(p, "instances"), "totalInstancesUsed": c.used(p, "instances"),
			"maxTotalCores": c.reportedLimit(p, "cores"), "totalCoresUsed": c.used(p, "cores"),
			"maxTotalRAMSize": c.reportedLimit(p, "ram"), "totalRAMUsed": c.used(p, "ram"),
			"maxServerGroups": c.reportedLimit(p, "server_groups"), "totalServerGroupsUsed": c.used(p, "server_groups"),
			"maxServerGroupMembers": c.reportedLimit(p, "server_group_members"), "maxServerMeta": maxMetadata,
		}}})
	})
}

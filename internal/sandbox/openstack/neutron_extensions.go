package openstack

import (
	"net/http"
	"slices"
)

// extensions are those that the sandbox implements. The labs have more.
var extensions = []string{
	"allowed-address-pairs", "binding", "dns-integration", "empty-string-filtering", "ext-gw-mode",
	"external-net", "extra_dhcp_opt", "extraroute", "extraroute-atomic", "filter-validation",
	"fip-port-details", "ip_allocation", "l2_adjacency", "net-mtu", "net-mtu-writable", "pagination",
	"port-security", "port-security-groups-filtering", "project-id", "provider", "qos", "quota_details",
	"quotas", "revision-if-match", "router", "security-group", "segment", "standard-attr-description",
	"standard-attr-revisions", "standard-attr-tag", "standard-attr-timestamp", "stateful-security-group",
	"subnet_allocation", "trunk", "trunk-details", "uplink-status-propagation",
}

// unlistedByOVN work there, but the OVN driver filters them out of the list.
var unlistedByOVN = []string{"extraroute-atomic", "port-security-groups-filtering"}

func (o *Options) listedExtensions() []string {
	return keep(slices.Concat(extensions, forwardingExtensions), func(alias string) bool {
		isUnlisted := o.isOVN() && slices.Contains(unlistedByOVN, alias)
		return !o.lacks(alias) && (!isUnlisted || alias == "extraroute-atomic" && o.AtomicRoutes)
	})
}

func (a *api) serveExtensions() {
	describe := func(alias string) doc {
		return doc{"alias": alias, "name": alias, "description": "", "updated": "2022-10-05T10:00:00-00:00", "links": none}
	}
	a.neutron("GET", "extensions", "", func(c *call) reply {
		return ok(doc{"extensions": shuffle(c, collect(c.options.listedExtensions(), describe))})
	})
	a.neutron("GET", "extensions/{alias}", "", func(c *call) reply {
		alias := c.path("alias")
		if !slices.Contains(c.options.listedExtensions(), alias) {
			refuse(http.StatusNotFound, "Extension with alias %s does not exist", alias)
		}
		return ok(doc{"extension": describe(alias)})
	})
}

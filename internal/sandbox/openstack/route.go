package openstack

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const maxRoutes = 30

func (c *call) checkRoutes(router doc, routes []doc) {
	if len(routes) > maxRoutes {
		refuseAs(http.StatusBadRequest, "RoutesExhausted", "Unable to complete operation for %s. The number of routes exceeds the maximum %d.", router.id(), maxRoutes)
	}
	own := c.where("port", "device_id", router.id())
	for _, route := range routes {
		hop, reason := route.text("nexthop"), ""
		isOwn := func(port doc) bool { return slices.ContainsFunc(port.children("fixed_ips"), having("ip_address", hop)) }
		switch {
		case !slices.ContainsFunc(c.subnetsOf(own...), covering(hop)):
			reason = "the nexthop is not connected with router"
		case slices.ContainsFunc(own, isOwn):
			reason = "the nexthop is used by router"
		default:
			continue
		}
		refuseAs(http.StatusBadRequest, "InvalidRoutes", "Invalid format for routes: [{'destination': '%s', 'nexthop': '%s'}], %s", route["destination"], hop, reason)
	}
}

func withoutRoutes(table, routes []doc) []doc {
	return keep(table, func(route doc) bool { return !slices.ContainsFunc(routes, equalTo(route)) })
}

func withRoutes(table, routes []doc) []doc {
	for _, route := range routes {
		table = append(withoutRoutes(table, []doc{route}), route)
	}
	return table
}

func editRoutes(edit func(table, routes []doc) []doc) handler {
	return func(c *call) reply {
		router, input := c.findOwn("router", "update"), c.wrapped("router")
		c.api.collections["router"].validate(c, input, onUpdate)
		apply := func(table []doc) []doc { return edit(table, input.children("routes")) }
		changes := doc{"routes": apply(router.children("routes"))}
		c.checkRoutes(router, changes.children("routes"))
		c.installRoutes(router, changes, apply)
		return ok(doc{"router": c.show(c.revise(router, changes))})
	}
}

// installRoutes is what the OVN driver does on every update of a router: it makes the data plane hold
// the whole table, as this request sees it. That view lacks the changes of requests that have not ended.
func (c *call) installRoutes(router, changes doc, apply func(seen []doc) []doc) {
	if !c.options.isOVN() {
		return
	}
	seen := router.children("routes")
	if c.now.Before(router.time("_write_ends")) {
		seen = router.children("_committed")
	}
	plane := doc{"_installed": apply(seen), "_listed": router.with(changes)["routes"]}
	if changes.has("routes") {
		c.duration = max(cmp.Or(c.options.RouteWriteTime, 100*time.Millisecond), 0)
		plane["_committed"], plane["_write_ends"] = seen, c.now.Add(c.duration)
	}
	c.set(router, plane)
}

// installedRoutes counts what Edit has changed since the last write as installed.
func installedRoutes(router doc) []doc {
	listed, installed := router.children("_listed"), router.children("_installed")
	return withRoutes(withoutRoutes(router.children("routes"), withoutRoutes(listed, installed)), withoutRoutes(installed, listed))
}

func spellRoutes(routes []doc) []string {
	return distinct(collect(routes, func(route doc) string { return route.text("destination") + " via " + route.text("nexthop") }))
}

// InstalledRoutes returns the routes that a router's data plane holds, as "DESTINATION via NEXTHOP", in order.
func (c *Cloud) InstalledRoutes(routerID string) []string {
	defer c.enter()()
	return spellRoutes(installedRoutes(c.get("router", routerID)))
}

// LostRoutes describes every difference between the routes that Neutron lists and those in the data plane.
func (c *Cloud) LostRoutes() []string {
	defer c.enter()()
	var lost []string
	for _, router := range c.all("router") {
		listed, installed := router.children("routes"), installedRoutes(router)
		for _, route := range spellRoutes(withoutRoutes(listed, installed)) {
			lost = append(lost, fmt.Sprintf("router %s lists %s, which its data plane lacks", router.id(), route))
		}
		for _, route := range spellRoutes(withoutRoutes(installed, listed)) {
			lost = append(lost, fmt.Sprintf("router %s does not list %s, which its data plane holds", router.id(), route))
		}
	}
	return lost
}

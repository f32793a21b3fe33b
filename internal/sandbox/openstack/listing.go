package openstack

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// describe returns a copy of the resource as the caller may see it.
func (c *call) describe(d doc) doc {
	shown := make(doc, len(d))
	for key, value := range d {
		if !strings.HasPrefix(key, "_") {
			shown[key] = plain(value)
		}
	}
	if view := c.api.views[d.kind()]; view != nil {
		view(c, d, shown)
	}
	return shown
}

// unordered are the nested lists that the services read from tables with no ORDER BY.
var unordered = []string{
	"tags", "fixed_ips", "subnets", "security_groups", "security_group_rules", "routes", "sub_ports",
	"allowed_address_pairs", "extra_dhcp_opts", "allocation_pools", "host_routes", "external_fixed_ips",
	"listeners", "pools", "members", "allowed_cidrs", "os-extended-volumes:volumes_attached",
}

// show is describe for a reply, in which nested lists come in any order.
func (c *call) show(d doc) doc { return c.scramble(c.describe(d)) }

func (c *call) scramble(shown doc) doc {
	for _, key := range unordered {
		if items, isList := shown[key].([]any); isList {
			shuffle(c, items)
		}
	}
	for _, key := range []string{"external_gateway_info", "trunk_details"} {
		if nested := shown.child(key); nested != nil {
			c.scramble(nested)
		}
	}
	addresses := shown.child("addresses")
	for _, network := range addresses.keys() {
		items, _ := addresses[network].([]any)
		shuffle(c, items)
	}
	return shown
}

func shuffle[T any](c *call, items []T) []T {
	c.random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

// page returns the wanted resources that follow the request's marker, shuffled, and the URL of the
// next page. As in the real services, a full page has a next one even if nothing is left.
func (c *call) page(kind string, ids []string, wanted func(doc) bool) (found []doc, next string) {
	query := c.query()
	size := c.options.pageSize()
	if query.Has("limit") {
		limit, err := strconv.Atoi(query.Get("limit"))
		if err != nil || limit < 0 {
			refuseAs(400, "BadRequest", "Limit must be an integer 0 or greater and not '%s'", query.Get("limit"))
		}
		if limit > 0 {
			size = min(size, limit)
		}
	}
	start, isThere := slices.BinarySearch(ids, query.Get("marker"))
	if isThere {
		start++
	}
	for _, id := range ids[start:] {
		d := c.get(kind, id)
		if d == nil || !wanted(d) {
			continue
		}
		if found = append(found, d); len(found) == size {
			query.Set("marker", id)
			query.Set("limit", strconv.Itoa(size))
			next = c.baseURL() + c.request.URL.Path + "?" + query.Encode()
			break
		}
	}
	return shuffle(c, found), next
}

// list answers with a page of the wanted resources of a kind, each in its shape.
func (c *call) list(plural, kind string, shape func(doc) doc, wanted func(doc) bool) reply {
	found, next := c.page(kind, c.table(kind).ids, wanted)
	return listReply(plural, collect(found, shape), next)
}

func listReply(plural string, items []doc, next string) reply {
	body := doc{plural: items}
	if next != "" {
		body[plural+"_links"] = []doc{{"rel": "next", "href": next}}
	}
	return ok(body)
}

var tagFilters = []string{"tags", "tags-any", "not-tags", "not-tags-any"}

// tagFilter applies the four tag filters that Neutron, Nova and Octavia share.
func tagFilter(query url.Values) func(doc) bool {
	asked := map[string][]string{}
	for _, name := range tagFilters {
		if query.Has(name) {
			asked[name] = strings.Split(strings.Join(query[name], ","), ",")
		}
	}
	return func(d doc) bool {
		for name, tags := range asked {
			held := d.texts("tags")
			hits := len(keep(tags, func(tag string) bool { return containsFold(held, tag) }))
			matched := hits == len(tags) || hits > 0 && strings.HasSuffix(name, "-any")
			if matched == strings.HasPrefix(name, "not-") {
				return false
			}
		}
		return true
	}
}

// containsFold compares as the services' databases do, without regard to case.
func containsFold(texts []string, wanted string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(text, wanted) })
}

// selectFields applies the query's "fields".
func selectFields(query url.Values, shown doc) doc {
	if !query.Has("fields") {
		return shown
	}
	return shown.only(query["fields"]...)
}

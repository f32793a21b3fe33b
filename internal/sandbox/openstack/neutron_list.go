package openstack

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// listControls are the query parameters that filter nothing. Sorting is accepted and not applied.
var listControls = []string{"fields", "limit", "marker", "sort_key", "sort_dir", "page_reverse"}

func (k *collection) list(c *call) reply {
	query := c.query()
	filters := k.filters(c, query)
	if marker := query.Get("marker"); marker != "" {
		c.find(k.kind, marker)
	}
	hasTags := tagFilter(query)
	found, next := c.page(k.kind, c.candidates(k.kind, filters), func(d doc) bool {
		if !k.visible(c, d) || !hasTags(d) && !c.options.lacks("standard-attr-tag") {
			return false
		}
		for name, values := range filters {
			if !matchesFilter(d, name, values) {
				return false
			}
		}
		return true
	})
	return listReply(k.plural, collect(found, func(d doc) doc { return selectFields(query, c.show(d)) }), next)
}

func (k *collection) filters(c *call, query url.Values) url.Values {
	filters := url.Values{}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		a, known := k.fields[name]
		switch {
		case slices.Contains(listControls, name) || slices.Contains(tagFilters, name):
		case known && !a.is(unfiltered) && !c.options.lacks(a.extension):
			filters[name] = query[name]
		case !c.options.lacks("filter-validation"):
			refuse(http.StatusBadRequest, "['%s'] is invalid attribute for filtering", name)
		}
	}
	return filters
}

// candidates narrows a list by an index where one is selective.
func (c *call) candidates(kind string, filters url.Values) []string {
	if filters.Has("id") {
		return distinct(filters["id"])
	}
	for _, name := range []string{"device_id", "port_id", "security_group_id", "network_id"} {
		if values := filters[name]; len(values) == 1 && values[0] != "" && c.count(kind, name, values[0]) <= 1000 {
			return c.idsWhere(kind, name, values[0])
		}
	}
	return c.table(kind).ids
}

func matchesFilter(d doc, name string, values []string) bool {
	switch name {
	case "fixed_ips":
		return slices.ContainsFunc(d.children(name), func(ip doc) bool { return matchesFixedIP(ip, values) })
	case "security_groups":
		return slices.ContainsFunc(d.texts(name), func(group string) bool { return containsFold(values, group) })
	}
	return d[name] != nil && containsFold(values, spell(d[name]))
}

// matchesFixedIP takes terms such as subnet_id=ID. Terms with one key are alternatives.
func matchesFixedIP(ip doc, terms []string) bool {
	met := map[string]bool{}
	for _, term := range terms {
		key, value, _ := strings.Cut(term, "=")
		met[key] = met[key] || ip.text(key) == value ||
			key == "ip_address_substr" && strings.Contains(ip.text("ip_address"), value)
	}
	return !slices.Contains(slices.Collect(maps.Values(met)), false)
}

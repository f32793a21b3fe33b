package aws

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"iter"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const maxFilterValues = 200

// listing says how a Describe action of EC2 selects and returns its rows.
type listing struct {
	// set is the element that holds the result.
	set string
	// maxResults is the largest page that may be asked for; 0 means that the action is not paginated.
	maxResults int
	// filters gives each filter's path in a row as shown. All kinds have the tag filters too.
	filters map[string]string
}

func (k kind[T]) describe(c *call, l listing) object {
	return k.describeIDs(c, l, c.texts(k.parameter))
}

// describeUnlessHidden leaves out what a service manages, unless the request asks for that or names IDs.
func (k kind[T]) describeUnlessHidden(c *call, hidden func(*T) bool, l listing) object {
	if c.flag("IncludeManagedResources", false) || c.given(k.parameter) {
		return k.describe(c, l)
	}
	return list(c, l, maps.All(k.matching(c, func(row *T) bool { return !hidden(row) })))
}

func (k kind[T]) describeIDs(c *call, l listing, ids []string) object {
	if len(ids) == 0 {
		return list(c, l, k.all(c))
	}
	if c.given("MaxResults") {
		refuse("InvalidParameterCombination", "The parameter %s cannot be used with the parameter MaxResults", k.parameter)
	}
	l.maxResults = 0
	return list(c, l, func(yield func(string, *T) bool) {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			if !yield(id, k.named(c, id)) {
				return
			}
		}
	})
}

// idsByName resolves the names under a parameter, for the actions that take names as well as IDs.
func (k kind[T]) idsByName(c *call, parameter string, nameOf func(*T) string) []string {
	var ids []string
	for _, name := range c.texts(parameter) {
		ids = append(ids, k.idByName(c, name, nameOf))
	}
	return ids
}

func (k kind[T]) idByName(c *call, name string, nameOf func(*T) string) string {
	for id, row := range k.all(c) {
		if nameOf(row) == name {
			return id
		}
	}
	refuse(k.notFound, "The %s '%s' does not exist", k.name, name)
	return ""
}

func list[T any](c *call, l listing, rows iter.Seq2[string, T]) object {
	selects := parseFilters(c, l.filters)
	size, token := 0, ""
	if l.maxResults > 0 {
		size, token = c.pageSize(c.number("MaxResults", l.maxResults, 5, l.maxResults)), c.text("NextToken")
	}
	items, next := page(c, rows, size, token, selects)
	result := object{l.set: items}
	if next != "" {
		result["nextToken"] = next
	}
	return result
}

func (c *call) pageSize(asked int) int {
	return min(asked, cmp.Or(setting(c.options.PageSize, 5), asked))
}

// page returns up to size rows (all if 0) as selects shows them, and the token of the next page.
// Each listing has an order of its own, which the token carries, so a row that stays is seen exactly once.
func page[T any](c *call, rows iter.Seq2[string, T], size int, token string, selects func(row any) any) ([]any, string) {
	order, from := c.chance.Uint64(), uint64(0)
	if token != "" {
		if _, err := fmt.Sscanf(token, "%x-%x", &order, &from); err != nil {
			refuse("InvalidParameterValue", "The pagination token is invalid.")
		}
	}
	type ranked struct {
		rank uint64
		row  T
	}
	var rest []ranked
	for id, row := range rows {
		hash := fnv.New64a()
		hash.Write([]byte(id))
		if rank := rand.NewPCG(order, hash.Sum64()).Uint64(); rank >= from {
			rest = append(rest, ranked{rank, row})
		}
	}
	slices.SortFunc(rest, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	var items []any
	for _, next := range rest {
		if size > 0 && len(items) == size {
			// As on EC2, the next page may turn out to be empty.
			return items, fmt.Sprintf("%x-%x", order, next.rank)
		}
		if shown := selects(next.row); shown != nil {
			items = append(items, shown)
		}
	}
	return items, ""
}

// parseFilters returns a function that shows a row if it passes the request's filters, and else gives nil.
func parseFilters(c *call, paths map[string]string) func(row any) any {
	var onTags []func(tagSet) bool
	var onFields []func(reflect.Value) bool
	total := 0
	for _, filter := range c.list("Filter") {
		name, values := filter.required("Name"), filter.texts("Value")
		if total += len(values); total > maxFilterValues {
			refuse("FilterLimitExceeded", "The maximum number of filter values specified on a single call is %d", maxFilterValues)
		}
		if len(values) == 0 {
			refuse("InvalidParameterValue", "The filter '%s' has no value", name)
		}
		matches := anyPattern(values)
		if path := paths[name]; path != "" {
			onFields = append(onFields, func(shown reflect.Value) bool { return slices.ContainsFunc(valuesAt(shown, path), matches) })
		} else {
			onTags = append(onTags, tagFilter(name, matches))
		}
	}
	return func(row any) any {
		for _, passes := range onTags {
			if tagged, ok := row.(interface{ base() *resource }); !ok || !passes(tagged.base().Tags) {
				return nil
			}
		}
		shown := c.show(row)
		for _, passes := range onFields {
			if !passes(reflect.ValueOf(shown)) {
				return nil
			}
		}
		return shown
	}
}

func tagFilter(name string, matches func(string) bool) func(tagSet) bool {
	wanted, byKey := strings.CutPrefix(name, "tag:")
	if !byKey && name != "tag-key" && name != "tag-value" {
		refuse("InvalidParameterValue", "The filter '%s' is invalid", name)
	}
	return func(tags tagSet) bool {
		for key, value := range tags {
			if name == "tag-key" && matches(key) || (name == "tag-value" || byKey && key == wanted) && matches(value) {
				return true
			}
		}
		return false
	}
}

var patternPiece = regexp.MustCompile(`(?s)\\.|.`)

// anyPattern matches as filter values do: * is any text, ? is at most one character, and a backslash escapes.
func anyPattern(patterns []string) func(string) bool {
	if !strings.ContainsAny(strings.Join(patterns, ""), `*?\`) {
		return func(text string) bool { return slices.Contains(patterns, text) }
	}
	var expressions []string
	for _, pattern := range patterns {
		expressions = append(expressions, patternPiece.ReplaceAllStringFunc(strings.ToValidUTF8(pattern, "\uFFFD"), func(piece string) string {
			if piece == "*" || piece == "?" {
				return "." + piece
			}
			return regexp.QuoteMeta(cmp.Or(strings.TrimPrefix(piece, `\`), piece))
		}))
	}
	return regexp.MustCompile(`(?s)^(?:` + strings.Join(expressions, "|") + `)$`).MatchString
}

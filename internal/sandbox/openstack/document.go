package openstack

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

// doc is a JSON object: a resource, a request or a reply. In a resource, a key that starts with an
// underscore is the cloud's own bookkeeping and reaches no client.
type doc map[string]any

func (d doc) id() string      { return d.text("id") }
func (d doc) kind() string    { return d.text("_kind") }
func (d doc) project() string { return d.text("project_id") }

func (d doc) has(key string) bool {
	_, found := d[key]
	return found
}

func (d doc) text(key string) string {
	text, _ := d[key].(string)
	return text
}

func (d doc) flag(key string) bool { return d[key] == true }

// number also reads a number in quotes, as every OpenStack service does.
func (d doc) number(key string) int {
	n, _ := strconv.Atoi(spell(d[key]))
	return n
}

func (d doc) time(key string) time.Time {
	parsed, _ := time.Parse(time.RFC3339Nano, d.text(key))
	return parsed
}

func (d doc) child(key string) doc { return asDoc(d[key]) }

func (d doc) children(key string) []doc {
	if docs, isTyped := d[key].([]doc); isTyped {
		return docs
	}
	items, _ := d[key].([]any)
	return collect(items, asDoc)
}

func (d doc) texts(key string) []string {
	items, _ := d[key].([]any)
	return collect(items, spell)
}

func (d doc) keys() []string { return slices.Sorted(maps.Keys(d)) }

func (d doc) clone() doc { return asDoc(plain(d)) }

// with returns a shallow copy that has the changes.
func (d doc) with(changes doc) doc {
	merged := make(doc, len(d)+len(changes))
	maps.Copy(merged, d)
	for key, value := range changes {
		merged[key] = plain(value)
	}
	return merged
}

// only returns those of the keys that the document has.
func (d doc) only(keys ...string) doc {
	picked := doc{}
	for _, key := range keys {
		if d.has(key) {
			picked[key] = d[key]
		}
	}
	return picked
}

func asDoc(value any) doc {
	if d, ok := value.(doc); ok {
		return d
	}
	object, _ := value.(map[string]any)
	return object
}

// plain copies a value deeply into the types that encoding/json decodes to.
func plain(value any) any {
	switch v := value.(type) {
	case doc:
		return plain(map[string]any(v))
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			object[key] = plain(item)
		}
		return object
	case []any:
		return collect(v, plain)
	case []doc:
		return collect(v, func(d doc) any { return plain(d) })
	case []string:
		return collect(v, func(s string) any { return s })
	case int:
		return float64(v)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	}
	return value
}

// spell writes a scalar as a query string would.
func spell(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// orNull is for the fields that are null, not empty, when unset.
func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func collect[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func keep[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

func having(key, value string) func(doc) bool {
	return func(d doc) bool { return spell(d[key]) == value }
}

func lacking(key, value string) func(doc) bool {
	return func(d doc) bool { return spell(d[key]) != value }
}

func column(docs []doc, key string) []string {
	return collect(docs, func(d doc) string { return spell(d[key]) })
}

func first(docs []doc) doc {
	if len(docs) == 0 {
		return nil
	}
	return docs[0]
}

// pick returns the first that is wanted, or nil.
func pick(docs []doc, wanted func(doc) bool) doc { return first(keep(docs, wanted)) }

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

package manifest

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/internal/cloud"
)

// field is a struct's field as manifests see it, with inline structs flattened.
type field struct {
	name  string
	index []int
	// optional fields are not written when they are zero.
	optional bool
}

var fieldCache sync.Map

func fieldsOf(t reflect.Type) []field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]field)
	}
	var fields []field
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name != "" {
			fields = append(fields, field{name, f.Index, strings.Contains(options, "omit")})
		} else if f.Anonymous && f.Type.Kind() == reflect.Struct {
			for _, inner := range fieldsOf(f.Type) {
				inner.index = slices.Concat(f.Index, inner.index)
				fields = append(fields, inner)
			}
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

func fieldNames(fields []field) []string {
	return cloud.Each(fields, func(f field) string { return f.name })
}

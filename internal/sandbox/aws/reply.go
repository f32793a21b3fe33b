package aws

import (
	"bytes"
	"encoding"
	"encoding/xml"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// object is a reply, or a part of one, that needs no type of its own.
type object map[string]any

func succeeded() object { return object{"return": true} }

// document writes a reply as XML, with every list in random order.
type document struct {
	bytes.Buffer
	// item is the element name of a list's entries.
	item   string
	chance *rand.Rand
}

func (d *document) element(name string, value reflect.Value) {
	if value = indirect(value); !value.IsValid() {
		return
	}
	if name == "tagSet" && d.item == "member" { // Load balancing shows tags only through DescribeTags.
		return
	}
	d.WriteString("<" + name + ">")
	d.content(value)
	d.WriteString("</" + name + ">")
}

func (d *document) content(value reflect.Value) {
	if text, ok := scalar(value); ok {
		must(xml.EscapeText(d, []byte(text)))
		return
	}
	switch typed := value.Interface().(type) {
	case tagSet:
		d.content(reflect.ValueOf(typed.pairs("key", "value")))
	case object:
		for _, name := range slices.Sorted(maps.Keys(typed)) {
			d.element(name, reflect.ValueOf(typed[name]))
		}
	default:
		if value.Kind() == reflect.Slice {
			for _, i := range d.chance.Perm(value.Len()) {
				d.element(d.item, value.Index(i))
			}
			return
		}
		for _, f := range wireFields(value.Type()) {
			if member := value.FieldByIndex(f.index); !f.optional || !isEmpty(member) {
				d.element(f.name, member)
			}
		}
	}
}

func isEmpty(value reflect.Value) bool {
	return value.IsZero() || (value.Kind() == reflect.Map || value.Kind() == reflect.Slice) && value.Len() == 0
}

func indirect(value reflect.Value) reflect.Value {
	for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	return value
}

func scalar(value reflect.Value) (string, bool) {
	switch typed := value.Interface().(type) {
	case string:
		return typed, true
	case time.Time:
		return typed.UTC().Format("2006-01-02T15:04:05.000Z"), true
	case int, bool, encoding.TextMarshaler:
		return fmt.Sprint(typed), true
	}
	return "", false
}

type wireField struct {
	name     string
	index    []int
	optional bool
}

var wireFieldsByType sync.Map

func wireFields(of reflect.Type) []wireField {
	if known, ok := wireFieldsByType.Load(of); ok {
		return known.([]wireField)
	}
	var fields []wireField
	for _, f := range reflect.VisibleFields(of) {
		if name, option, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && f.Tag.Get("wire") != "-" {
			fields = append(fields, wireField{name: name, index: f.Index, optional: option != ""})
		}
	}
	wireFieldsByType.Store(of, fields)
	return fields
}

// valuesAt returns the texts that a reply has under a dotted path, looking into every entry of a list.
func valuesAt(value reflect.Value, path string) []string {
	value = indirect(value)
	name, rest, _ := strings.Cut(path, ".")
	switch {
	case !value.IsValid():
		return nil
	case value.Kind() == reflect.Slice:
		var values []string
		for i := range value.Len() {
			values = append(values, valuesAt(value.Index(i), path)...)
		}
		return values
	case path == "":
		text, _ := scalar(value)
		return []string{text}
	case value.Kind() == reflect.Map:
		return valuesAt(value.MapIndex(reflect.ValueOf(name)), rest)
	}
	fields := wireFields(value.Type())
	f := fields[slices.IndexFunc(fields, func(f wireField) bool { return f.name == name })]
	if member := value.FieldByIndex(f.index); !f.optional || !isEmpty(member) {
		return valuesAt(member, rest)
	}
	return nil
}

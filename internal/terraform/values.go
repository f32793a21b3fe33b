package terraform

import (
	"math/big"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/berth/berth/internal/cloud"
)

// values holds an object's attributes as JSON would decode them, or as unknown. Null ones are absent.
type values map[string]any

// unknown stands for what only the apply will tell.
type unknown struct{}

func (v values) text(name string) string {
	text, _ := v[name].(string)
	return text
}

// fieldsOf returns nothing for a value that is null or unknown, and so does items.
func fieldsOf(value any) values {
	fields, _ := value.(map[string]any)
	return fields
}

func items(value any) []any {
	all, _ := value.([]any)
	return all
}

func itemNamed(list any, name any) values {
	for _, item := range items(list) {
		if fieldsOf(item)[attrName] == name {
			return fieldsOf(item)
		}
	}
	return nil
}

// textsUnder returns the texts of every attribute of that name, at any depth.
func textsUnder(v values, name string) (texts []string) {
	for field, value := range v {
		for _, item := range append([]any{value}, items(value)...) {
			if text, _ := item.(string); field == name && text != "" {
				texts = append(texts, text)
			}
			texts = append(texts, textsUnder(fieldsOf(item), name)...)
		}
	}
	return texts
}

func anyList(texts []string) []any { return cloud.Each(texts, func(text string) any { return text }) }

func isKnown(value any) bool {
	for _, field := range fieldsOf(value) {
		if !isKnown(field) {
			return false
		}
	}
	_, open := value.(unknown)
	return !open && !slices.ContainsFunc(items(value), func(item any) bool { return !isKnown(item) })
}

func (v values) clone() values { return fieldsOf(clone(map[string]any(v))) }

func clone(value any) any {
	switch value := value.(type) {
	case map[string]any:
		copied := map[string]any{}
		for name, field := range value {
			copied[name] = clone(field)
		}
		return copied
	case []any:
		return cloud.Each(value, clone)
	}
	return value
}

// valuesOf returns nil for a resource that does not exist.
func valuesOf(raw tftypes.Value) values { return fieldsOf(plain(raw)) }

func plain(raw tftypes.Value) any {
	switch t := raw.Type(); {
	case !raw.IsKnown():
		return unknown{}
	case raw.IsNull():
		return nil
	case t.Is(tftypes.String):
		return as[string](raw)
	case t.Is(tftypes.Bool):
		return as[bool](raw)
	case t.Is(tftypes.Number):
		exact := as[big.Float](raw)
		number, _ := exact.Float64()
		return number
	case t.Is(tftypes.List{}):
		return cloud.Each(as[[]tftypes.Value](raw), plain)
	}
	fields := map[string]any{}
	for name, field := range as[map[string]tftypes.Value](raw) {
		if !field.IsNull() || raw.Type().Is(tftypes.Map{}) {
			fields[name] = plain(field)
		}
	}
	return fields
}

// as cannot fail, as its callers have checked the type.
func as[T any](raw tftypes.Value) (value T) {
	if err := raw.As(&value); err != nil {
		panic(err)
	}
	return value
}

func (v values) typed(t tftypes.Type) tftypes.Value { return typed(t, map[string]any(v)) }

func typed(t tftypes.Type, value any) tftypes.Value {
	switch value.(type) {
	case nil:
		return tftypes.NewValue(t, nil)
	case unknown:
		return tftypes.NewValue(t, tftypes.UnknownValue)
	}
	fields := map[string]tftypes.Value{}
	switch t := t.(type) {
	case tftypes.List:
		return tftypes.NewValue(t, cloud.Each(items(value), func(item any) tftypes.Value { return typed(t.ElementType, item) }))
	case tftypes.Map:
		for name, field := range fieldsOf(value) {
			fields[name] = typed(t.ElementType, field)
		}
	case tftypes.Object:
		for name, fieldType := range t.AttributeTypes {
			fields[name] = typed(fieldType, fieldsOf(value)[name])
		}
	default:
		return tftypes.NewValue(t, value)
	}
	return tftypes.NewValue(t, fields)
}

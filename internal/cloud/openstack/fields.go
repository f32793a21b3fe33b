package openstack

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// The fields that several kinds have.
const (
	fieldName        = "displayName"
	fieldDescription = "description"
	fieldTags        = "tags"
	fieldNetwork     = "network"
	fieldSubnet      = "subnet"
	fieldRouter      = "router"
)

// longestText is the limit on names, descriptions, tags and metadata.
const longestText = 255

// setting returns a field that is one attribute.
func setting[T cloud.Valued](name string, change cloud.Behaviour, sentAs string, value T) cloud.Field {
	return shownAs(value, name, change, sentAs, value)
}

// shownAs is setting for a value that the API spells in another way than the manifest.
func shownAs[T cloud.Valued](shown T, name string, change cloud.Behaviour, sentAs string, sent any) cloud.Field {
	return cloud.Field{Name: name, Value: cloud.ValueOf(shown), Change: change, Native: attribute{sentAs, sent}}
}

// optional returns the field only if the manifest writes it.
func optional[T cloud.Valued](name string, change cloud.Behaviour, sentAs string, value *T) []cloud.Field {
	if value == nil {
		return nil
	}
	return []cloud.Field{setting(name, change, sentAs, *value)}
}

func defaultIf(leftOut bool, field cloud.Field) cloud.Field {
	field.Default, field.HasDefault = leftOut, true
	return field
}

// nativeOf returns the native value of the field with that name, if it is among the fields.
func nativeOf[T any](fields []cloud.Field, name string) (T, bool) {
	value, ok := cloud.Spec{Fields: fields}.Field(name).Native.(T)
	return value, ok
}

// labelFields returns name, description and tags. Without a default name, the resource has none.
func labelFields(v cloud.View, labels v1alpha1.Labelling, defaultName string) []cloud.Field {
	fields := []cloud.Field{defaultIf(labels.Description == "", setting(fieldDescription, cloud.InPlace, "description", labels.Description))}
	if defaultName != "" {
		name := setting(fieldName, cloud.InPlace, "name", cmp.Or(labels.DisplayName, defaultName))
		fields = slices.Insert(fields, 0, defaultIf(labels.DisplayName == "", name))
	}
	if len(labels.Tags) > 0 {
		// Others' tags stay, so they are part of what is wanted.
		all := labels.Tags
		if live := v.Live(); live != nil {
			all = slices.Concat(all, userTags(live.Tags))
		}
		fields = append(fields, cloud.Field{Name: fieldTags, Value: cloud.Set(all...), Change: cloud.InPlace, Native: labels.Tags})
	}
	return fields
}

// valueOr returns what the pointer points at, or else the fallback.
func valueOr[T any](pointer *T, fallback T) T {
	if pointer == nil {
		return fallback
	}
	return *pointer
}

// orNull is for an attribute that only null clears.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// parseRange reads a CIDR, or an address as the range of only itself.
func parseRange(text string) netip.Prefix {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen())
	}
	prefix, _ := netip.ParsePrefix(text)
	return prefix
}

// canonicalAddress returns the text itself if it is no address.
func canonicalAddress(text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.String()
	}
	return text
}

func setOf[T fmt.Stringer](items []T) cloud.Value { return cloud.Set(cloud.Each(items, T.String)...) }

// keyOf reads a table of words backwards.
func keyOf[K comparable](words map[K]string, word string) K {
	for key, value := range words {
		if value == word {
			return key
		}
	}
	var none K
	return none
}

// written returns those of the fields that have a value.
func written(fields ...cloud.Field) []cloud.Field {
	return slices.DeleteFunc(fields, func(f cloud.Field) bool { return f.Value.IsZero() })
}

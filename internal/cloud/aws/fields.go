package aws

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// The fields that several kinds have.
const (
	fieldDisplayName = "displayName"
	fieldDescription = "description"
	fieldNetwork     = "network"
	fieldSubnet      = "subnet"
	fieldZone        = "zone"
	fieldCIDR        = "cidr"
	fieldRouter      = "router"
	fieldAddress     = "address"
)

const (
	longestTagKey   = 127
	longestTagValue = 255
	// mostUserTags leaves room, among a resource's 50, for the mark and what goes with it.
	mostUserTags = 30
)

func inPlace[T cloud.Valued](name string, value T, native any) cloud.Field {
	return cloud.Field{Name: name, Value: cloud.ValueOf(value), Change: cloud.InPlace, Native: native}
}

func fixed[T cloud.Valued](name string, value T) cloud.Field {
	return cloud.Field{Name: name, Value: cloud.ValueOf(value), Change: cloud.Refused}
}

func replacing[T cloud.Valued](name string, value T) cloud.Field {
	return cloud.Field{Name: name, Value: cloud.ValueOf(value), Change: cloud.Replace}
}

// atCreation is a field that only a new resource takes. It is a default when it has no value.
func atCreation[T cloud.Valued](name string, value T) cloud.Field {
	v := cloud.ValueOf(value)
	return cloud.Field{Name: name, Value: v, Change: cloud.NextCreation, Default: v.IsZero()}
}

// valueAt returns an optional field of a reply.
func valueAt[T cloud.Valued](pointer *T) cloud.Value { return cloud.ValueOf(cloud.OrZero(pointer)) }

// flag is a setting that is changed in place, and has a default.
func flag(name string, set *bool, byDefault bool) cloud.Field {
	value := *cmp.Or(set, &byDefault)
	field := inPlace(name, value, value)
	field.Default, field.HasDefault = set == nil, true
	return field
}

// recorded stores a field in a tag of the create request, since no list would show it.
func recorded(field cloud.Field) cloud.Field {
	field.Native = tag{recordedPrefix + field.Name, field.Value.String()}
	return field
}

func tagFieldName(key string) string { return "tags[" + key + "]" }

func tagField(key, value string) cloud.Field {
	return inPlace(tagFieldName(key), key+"="+value, tag{key, value})
}

// labels returns the fields of a resource's name, description and tags. Each tag is a field, so that others' stay.
func (s specPath) labels(key cloud.Key, l v1alpha1.Labelling, metadata map[string]string) []cloud.Field {
	user := tags{}
	add := func(field, key, value string) {
		switch other, twice := user[key]; {
		case isReserved(key):
			s.refuse(field, "the tag key %q is reserved; choose another", key)
		case key == "" || utf8.RuneCountInString(key) > longestTagKey || utf8.RuneCountInString(value) > longestTagValue:
			s.refuse(field, "a tag's key has 1 to %d characters, and its value at most %d; shorten it", longestTagKey, longestTagValue)
		case twice && other != value:
			s.refuse(field, "the tag %q is given two values; keep one", key)
		}
		user[key] = value
	}
	for i, text := range l.Tags {
		field := "tags[" + strconv.Itoa(i) + "]"
		key, value, paired := strings.Cut(text, "=")
		if !paired {
			s.refuse(field, "a tag on AWS is key=value; write %q", text+"=")
		}
		add(field, key, value)
	}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		add("metadata["+key+"]", key, metadata[key])
	}
	if len(user) > mostUserTags {
		s.refuse("tags", "there are %d tags, and Berth's own leave room for %d; drop some", len(user), mostUserTags)
	}

	var fields []cloud.Field
	for _, text := range []struct{ field, key, written, byDefault string }{
		{fieldDisplayName, nameTag, l.DisplayName, s.CloudName(key)},
		{fieldDescription, descriptionTag, l.Description, ""},
	} {
		if text.written != "" {
			add(text.field, text.key, text.written)
			delete(user, text.key)
		}
		if _, tagged := user[text.key]; !tagged {
			value := cmp.Or(text.written, text.byDefault)
			field := inPlace(text.field, value, tag{text.key, value})
			field.Default, field.HasDefault = text.written == "", true
			fields = append(fields, field)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(user)) {
		fields = append(fields, tagField(key, user[key]))
	}
	return slices.Clip(fields)
}

// specOf joins an object's labels, which many evaluations share, and the fields of one.
func specOf(labels []cloud.Field, fields ...cloud.Field) cloud.Spec {
	return cloud.Spec{Fields: slices.Concat(fields, labels)}
}

// isCandidate reports whether the spec is being checked against a resource that the stack does not have yet.
func isCandidate(v cloud.View) bool { return v.Live() != nil && !v.Owns(v.Live()) }

// uniqueName is for a name that AWS allows only once and never changes. Users see the Name tag.
func uniqueName(mark cloud.Mark) string {
	return "berth." + mark.Stack + "." + strings.ReplaceAll(string(mark.Key), "/", ".")
}

func isReserved(tagKey string) bool {
	return cloud.IsReserved(tagKey) || strings.HasPrefix(strings.ToLower(tagKey), "aws:")
}

package aws

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxTags        = 50
	maxTagKey      = 127
	maxTagValue    = 256
	reservedPrefix = "aws:"
)

type tagSet map[string]string

func (t tagSet) pairs(keyName, valueName string) []object {
	var pairs []object
	for _, key := range slices.Sorted(maps.Keys(t)) {
		pairs = append(pairs, object{keyName: key, valueName: t[key]})
	}
	return pairs
}

func (r *resource) tag(tags []*params, limitCode string) {
	if r.Tags == nil {
		r.Tags = tagSet{}
	}
	seen := map[string]bool{}
	for _, tag := range tags {
		key, value := tag.text("Key"), tag.text("Value")
		switch {
		case key == "" || utf8.RuneCountInString(key) > maxTagKey:
			refuse("InvalidParameterValue", "Tag keys must have 1 to %d characters", maxTagKey)
		case utf8.RuneCountInString(value) > maxTagValue:
			refuse("InvalidParameterValue", "Tag value exceeds the maximum length of %d characters", maxTagValue)
		case strings.HasPrefix(strings.ToLower(key), reservedPrefix):
			refuse("InvalidParameterValue", "Tag keys starting with '%s' are reserved for internal use", reservedPrefix)
		case seen[key]:
			refuse("InvalidParameterValue", "Duplicate tag key '%s' specified.", key)
		}
		r.Tags[key], seen[key] = value, true
	}
	if len(r.Tags) > maxTags {
		refuse(limitCode, "The maximum number of tags for a resource is %d.", maxTags)
	}
}

// fresh starts a resource with the tags that the request specifies for its kind.
func (k *kindInfo) fresh(c *call) resource {
	created := resource{Created: c.now}
	for _, specification := range c.list("TagSpecification") {
		if specification.text("ResourceType") == k.name {
			if !specification.given("Tag.1") {
				refuse("InvalidParameterValue", "Tag specification must have at least one tag")
			}
			created.tag(specification.list("Tag"), "TagLimitExceeded")
		}
	}
	return created
}

func taggedResources(c *call) []*resource {
	c.required("ResourceId.1")
	var named []*resource
	for _, id := range c.texts("ResourceId") {
		named = append(named, baseOf(kindOfID(id).namedByWrite(c, id)))
	}
	return named
}

func kindOfID(id string) *kindInfo {
	prefix := id[:max(strings.LastIndex(id, "-"), 0)]
	for _, k := range kinds {
		if k.prefix == prefix && prefix != "" {
			return k
		}
	}
	refuse("InvalidID", "The ID '%s' is not valid", id)
	return nil
}

func createTags(c *call) object {
	c.required("Tag.1.Key")
	for _, r := range taggedResources(c) {
		r.tag(c.list("Tag"), "TagLimitExceeded")
	}
	return succeeded()
}

func deleteTags(c *call) object {
	for _, r := range taggedResources(c) {
		if !c.given("Tag") {
			clear(r.Tags)
		}
		for _, tag := range c.list("Tag") {
			if key := tag.text("Key"); tag.textOr("Value", r.Tags[key]) == r.Tags[key] {
				delete(r.Tags, key)
			}
		}
	}
	return succeeded()
}

func describeTags(c *call) object {
	found := map[string]object{}
	for _, k := range kinds {
		if k.prefix == "" {
			continue
		}
		rows := maps.Clone(c.state.Tables[k.name].rows)
		maps.Copy(rows, c.staleRows(k.name))
		for id, row := range rows {
			if row == nil {
				continue
			}
			for key, value := range baseOf(row).Tags {
				found[id+" "+key] = object{"resourceId": id, "resourceType": k.name, "key": key, "value": value}
			}
		}
	}
	return list(c, listing{set: "tagSet", maxResults: 1000, filters: map[string]string{
		"resource-id": "resourceId", "resource-type": "resourceType", "key": "key", "value": "value",
	}}, maps.All(found))
}

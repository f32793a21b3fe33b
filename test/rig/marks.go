package rig

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/sandbox/wire"
)

var tagKey = regexp.MustCompile(`\.Key=([^&]*)`)

// BeyondMarks describes the writes that are neither a mark's nor the lease's.
func BeyondMarks(writes []wire.Call) (others []string) {
	for _, call := range writes {
		if !isMark(call) {
			others = append(others, call.Name+" "+call.Body)
		}
	}
	return others
}

func isMark(call wire.Call) bool {
	if _, tag, found := strings.Cut(call.Path, "/tags/"); found || strings.Contains(call.Path, "/subnetpools") {
		return !found || cloud.IsReserved(tag)
	}
	if call.Action != "" {
		return strings.HasSuffix(call.Action, "Tags") &&
			!slices.ContainsFunc(tagKey.FindAllStringSubmatch(call.Body, -1), func(match []string) bool { return !cloud.IsReserved(match[1]) })
	}
	var body map[string]map[string]any
	if json.Unmarshal([]byte(call.Body), &body) != nil {
		return false
	}
	for wrapper, fields := range body {
		for name, value := range fields {
			// Octavia takes its tags as one list beside the description, and a pool's admin state is repeated.
			if holdsMark := strings.HasPrefix(text(value), `"berth/1 `); !holdsMark && name != "tags" && wrapper+"."+name != "pool.admin_state_up" &&
				(wrapper != "metadata" || !cloud.IsReserved(name)) {
				return false
			}
		}
	}
	return true
}

// Documents returns all that the cloud says of each resource, less the traces of when it was last written.
func (s State) Documents() map[string]map[string]any {
	documents := map[string]map[string]any{}
	for _, r := range s {
		documents[r.Kind+" "+r.ID] = withoutTraces(r.Fields)
	}
	return documents
}

func withoutTraces(fields map[string]any) map[string]any {
	kept := maps.Clone(fields)
	maps.DeleteFunc(kept, func(name string, _ any) bool { return name == "revision_number" || strings.HasPrefix(name, "updated") })
	if tags, ok := kept["tags"].([]any); ok {
		kept["tags"] = slices.Sorted(slices.Values(cloud.Each(tags, text)))
	}
	return kept
}

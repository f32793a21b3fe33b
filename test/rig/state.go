package rig

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/sandbox/wire"
)

// State is what a cloud holds, by the cloud's own account.
type State []wire.Record

// State returns what the cloud holds now.
func (c *Cloud) State() State { return c.Records() }

// Kind returns the records of one kind.
func (s State) Kind(kind string) State {
	return slices.DeleteFunc(slices.Clone(s), func(r wire.Record) bool { return r.Kind != kind })
}

// Without returns the records that the other state lacks.
func (s State) Without(other State) State {
	known := map[string]bool{}
	for _, r := range other {
		known[r.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(s), func(r wire.Record) bool { return known[r.ID] })
}

// Marked returns the records whose own mark has that key.
func (s State) Marked(key cloud.Key) State {
	return slices.DeleteFunc(slices.Clone(s), func(r wire.Record) bool { return KeyOf(r) != key })
}

var markPattern = regexp.MustCompile(`berth/1 \S+ \S+ ([a-z0-9/.:-]+)`)

// KeyOf returns the key in a record's mark. Of several, as on a route table, its own is a router's and the shortest.
func KeyOf(r wire.Record) cloud.Key {
	var key cloud.Key
	for _, match := range markPattern.FindAllStringSubmatch(text(r.Fields), -1) {
		if found := cloud.Key(match[1]); key == "" || found.Kind() != cloud.KindRoute && (len(found) < len(key) || key.Kind() == cloud.KindRoute) {
			key = found
		}
	}
	return key
}

// AddressOf returns the first address of a Neutron port.
func AddressOf(port wire.Record) string {
	return port.Fields["fixed_ips"].([]any)[0].(map[string]any)["ip_address"].(string)
}

func text(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

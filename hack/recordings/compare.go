package main

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

type comparison struct {
	sample        *sample
	replayer      *replayer
	faults, notes findings
	// matters holds, by action and path, whether the driver's reading depends on a field.
	matters map[string]bool
}

var (
	// statePath matches the fields whose words decide what the driver does.
	statePath = regexp.MustCompile(`(State|Status|State\.Name|State\.Code|InterfaceType|Origin)$`)
	// partsOfOthers are the lists whose items are no resources of their own.
	partsOfOthers = []string{"DescribeTags", "DescribeTargetHealth"}
)

func (c *comparison) compare(ctx context.Context, r *recording) {
	if r.code != "" {
		c.compareError(r)
		return
	}
	fields, err := c.replayer.decode(ctx, r)
	if err != nil {
		c.notes.add(r, "not compared: %v", err)
		return
	}
	if !strings.HasPrefix(r.action, "Describe") {
		c.compareWrite(r, fields)
		return
	}
	read, err := c.replayer.read(ctx, r.action, fields)
	if errors.Is(err, errNotListed) {
		c.notes.add(r, "not compared: %v", err)
		return
	} else if err != nil {
		c.faults.add(r, "the driver fails: %v", err)
		return
	}
	if !slices.Contains(partsOfOthers, r.action) {
		c.checkItems(r, fields, read)
	}
	given := c.sample.given[r.action]
	for path, values := range leaves(fields) {
		if given[path] != nil && !statePath.MatchString(path) || !c.dependsOn(ctx, r.action, fields, path, read) {
			continue
		}
		if given[path] == nil {
			c.notes.add(r, "the driver reads %s, which the sandbox did not give", path)
			continue
		}
		for _, value := range values {
			if !slices.Contains(given[path], value) {
				c.notes.add(r, "%s is %v, which the sandbox did not give", path, value)
			}
		}
	}
}

// checkItems wants a resource for each item, since one that the driver misses could be leaked or doubled.
func (c *comparison) checkItems(r *recording, fields map[string]any, read reading) {
	if read[""] != nil {
		c.faults.add(r, "the driver reads a %v that has no ID", read[""]["Type"])
		return
	}
	for _, item := range itemsOf(fields) {
		isRead := func(value any) bool { id, _ := value.(string); return read[id] != nil }
		if !slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(leaves(item)))...), isRead) {
			c.notes.add(r, "the driver leaves out an item")
		}
	}
}

// dependsOn reports whether the driver has read any reply differently without a field.
func (c *comparison) dependsOn(ctx context.Context, action string, fields map[string]any, path string, read reading) bool {
	if key := action + " " + path; !c.matters[key] {
		other, err := c.replayer.read(ctx, action, without(fields, path))
		c.matters[key] = err != nil || !reflect.DeepEqual(read, other)
	}
	return c.matters[action+" "+path]
}

// compareWrite looks for fields that the driver could rely on only because the sandbox is generous.
func (c *comparison) compareWrite(r *recording, fields map[string]any) {
	recorded := leaves(fields)
	var extra []string
	for _, path := range slices.Sorted(maps.Keys(c.sample.given[r.action])) {
		// The recorded request may have had no tags.
		if recorded[path] == nil && !strings.Contains(path, "Tag") {
			extra = append(extra, path)
		}
	}
	if len(extra) > 0 {
		c.notes.add(r, "only the sandbox gave %s", strings.Join(extra, ", "))
	}
}

func (c *comparison) compareError(r *recording) {
	switch got, provoked := c.sample.refusals[r.action+" "+r.code]; {
	case !provoked:
		c.notes.add(r, "no request is known that gives %s; add one to provocations", r.code)
	case got.code != r.code || got.status != r.status:
		c.faults.add(r, "AWS answers %d %s, and the sandbox %d %s", r.status, r.code, got.status, got.code)
	}
}

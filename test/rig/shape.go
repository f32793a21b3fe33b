package rig

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/sandbox/wire"
)

var (
	// chosenPattern matches what the cloud chooses: IDs, MACs and addresses.
	chosenPattern = regexp.MustCompile(`arn:aws:\S+|[0-9a-f]{8}-[0-9a-f-]{27}|[a-z]+-[0-9a-f]{17}|(?:[0-9a-f]{0,4}:){2,7}[0-9a-f]{1,4}(?:/\d+)?|\d+\.\d+\.\d+\.\d+(?:/\d+)?`)
	timePattern   = regexp.MustCompile(`^\d{4}-\d\d-\d\dT`)
	// derivedPattern matches what is computed from a chosen value.
	derivedPattern = regexp.MustCompile(`^(br1\.[a-z0-9-]+\.[a-z2-7]{9})[a-z2-7]{5}|^(ip|ec2)-\d+-\d+-\d+-\d+|^(ELB net/[^/]+)/[0-9a-f]+`)
)

// volatile fields are counters, health, the cloud's caches of other resources, hashes of chosen values,
// and ranges whose ends a chosen address may happen to equal.
var volatile = map[string]bool{
	"revision_number": true, "addresses": true, "port_details": true, "operating_status": true, "allocation_pools": true, "hostId": true, "standard_attr_id": true, "links": true,
	"provider:segmentation_id": true, "OS-EXT-SRV-ATTR:instance_name": true, "OS-EXT-SRV-ATTR:reservation_id": true,
	"clientToken": true, "reservationId": true, "DNSName": true,
}

// Shape describes how a state differs from the start, in words that are the same
// for two runs that ended alike. What was there at the start keeps its IDs. Any
// other value that the cloud chose is replaced by the names of the resources
// that hold it, so a missing, doubled or differently connected resource shows.
func (s State) Shape(start State) []string {
	var lines []string
	originals, labels := map[string]wire.Record{}, map[string]string{}
	for _, r := range start {
		originals[r.ID], labels[r.ID] = r, r.Kind+" "+r.ID
	}
	for _, r := range start.Without(s) {
		lines = append(lines, labels[r.ID]+" is gone")
	}
	same := func(value string) string { return value }
	changed := slices.DeleteFunc(slices.Clone(s), func(r wire.Record) bool {
		original, was := originals[r.ID]
		return was && (reflect.DeepEqual(original.Fields, r.Fields) || canonical(original.Fields, same) == canonical(r.Fields, same))
	})
	holders := map[string]map[string]bool{}
	for _, r := range changed {
		if labels[r.ID] == "" {
			labels[r.ID] = r.Kind + " " + string(KeyOf(r))
		}
		canonical(r.Fields, rewriteChosen(func(value string) string {
			if holders[value] == nil {
				holders[value] = map[string]bool{}
			}
			holders[value][labels[r.ID]] = true
			return value
		}))
	}
	rename := rewriteChosen(func(value string) string {
		if label, isID := labels[value]; isID {
			return "<" + label + ">"
		}
		if strings.Contains(value, "/") && !strings.HasPrefix(value, "arn:") {
			return value
		}
		return "<of " + strings.Join(slices.Sorted(maps.Keys(holders[value])), " + ") + ">"
	})
	for _, r := range changed {
		lines = append(lines, labels[r.ID]+" "+canonical(r.Fields, rename))
	}
	slices.Sort(lines)
	return lines
}

func rewriteChosen(rewrite func(string) string) func(string) string {
	return func(value string) string {
		if len(value) < 7 || !strings.ContainsAny(value, "0123456789") {
			return value
		}
		return chosenPattern.ReplaceAllStringFunc(derivedPattern.ReplaceAllString(value, "$1$2$3"), rewrite)
	}
}

// canonical prints a JSON value without its times, and with its lists sorted, as clouds shuffle them.
func canonical(value any, rewrite func(string) string) string {
	var parts []string
	switch value := value.(type) {
	case string:
		if value == "" || timePattern.MatchString(value) {
			return "{}"
		}
		return strconv.Quote(rewrite(value))
	case map[string]any:
		for name, field := range value {
			if !volatile[name] {
				parts = append(parts, rewrite(name)+": "+canonical(field, rewrite))
			}
		}
	case []any:
		for _, item := range value {
			parts = append(parts, canonical(item, rewrite))
		}
	case nil:
	default:
		return fmt.Sprint(value)
	}
	slices.Sort(parts)
	return "{" + strings.Join(parts, ", ") + "}"
}

// Difference says how two shapes differ, or returns "" if they are the same.
func Difference(want, got []string) string {
	counts := map[string]int{}
	for _, line := range want {
		counts[line]++
	}
	for _, line := range got {
		counts[line]--
	}
	maps.DeleteFunc(counts, func(_ string, count int) bool { return count == 0 })
	// A resource that both have is shown by the fields that only one has.
	fields := map[string]int{}
	for line, count := range counts {
		label, rest, _ := strings.Cut(line, " {")
		for field := range strings.SplitSeq(rest, ", ") {
			fields[label+"\n"+field] += count
		}
	}
	var report strings.Builder
	for _, line := range slices.Sorted(maps.Keys(counts)) {
		label, rest, _ := strings.Cut(line, " {")
		own := slices.DeleteFunc(strings.Split(rest, ", "), func(field string) bool { return fields[label+"\n"+field] == 0 })
		fmt.Fprintf(&report, "%s %s: %s\n", map[bool]string{true: "want", false: "got "}[counts[line] > 0], label, strings.Join(own, ", "))
	}
	return report.String()
}

package display

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

const changeIndent = "      "

// names tells what to call a cloud ID: by its key in the plan, or else by its name in the cloud.
type names struct {
	plan *engine.Plan
	keys map[string]cloud.Key
}

func namesIn(plan *engine.Plan) names {
	n := names{plan, map[string]cloud.Key{}}
	// A patch has its owner's ID, and sorts after it.
	for _, step := range slices.Backward(plan.Steps) {
		if step.ID != "" && step.Key != "" {
			n.keys[step.ID] = step.Key
		}
	}
	return n
}

// shortestID keeps a number from being taken for an ID: a flavor's may be 1.
const shortestID = 12

var word = regexp.MustCompile(`arn:[^\s,]+|[\w-]+`)

func (n names) show(value cloud.Value) string {
	return word.ReplaceAllStringFunc(cmp.Or(value.String(), "(none)"), func(id string) string {
		if key := n.keys[id]; key != "" || len(id) < shortestID {
			return cmp.Or(string(key), id)
		}
		return cmp.Or(n.plan.NameOf(id), id)
	})
}

// pair keeps to the IDs where names would hide the difference, as between two images of one name.
func (n names) pair(change engine.Change) (before, after string) {
	if before, after = n.show(change.Old), n.show(change.New); before == after {
		return change.Old.String(), change.New.String()
	}
	return before, after
}

func (s *Screen) changes(step *engine.Step, n names) {
	if step.Action == engine.Create {
		s.settings(step, n)
		return
	}
	for _, change := range step.Changes {
		field, note := s.paint(plain, change.Field+":"), ""
		if change.Behaviour == cloud.Replace {
			note = s.paint(magenta, " (forces replacement)")
		}
		had, gets := change.Old.Members(), change.New.Members()
		if max(len(had), len(gets)) < 2 {
			before, after := n.pair(change)
			s.put(changeIndent, field, " ", s.paint(red, before), " -> ", s.paint(green, after), note)
			continue
		}
		s.put(changeIndent, field, note)
		for _, member := range slices.DeleteFunc(slices.Clone(had), cloud.Among(gets, cloud.Value.String)) {
			s.put(changeIndent, "  ", s.paint(red, "- "+n.show(member)))
		}
		for _, member := range slices.DeleteFunc(slices.Clone(gets), cloud.Among(had, cloud.Value.String)) {
			s.put(changeIndent, "  ", s.paint(green, "+ "+n.show(member)))
		}
	}
}

// settings writes what a new resource is made with, on one line.
func (s *Screen) settings(step *engine.Step, n names) {
	var settings []string
	for _, change := range step.Changes {
		settings = append(settings, change.Field+": "+n.show(change.New))
	}
	if len(settings) > 0 {
		s.put(changeIndent, s.paint(faint, strings.Join(settings, "; ")))
	}
}

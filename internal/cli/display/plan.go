package display

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// look is how one sort of step is shown.
type look struct {
	symbol string
	style  lipgloss.Style
	// doing and done word its progress.
	doing, done string
}

var (
	actionOrder = []engine.Action{
		engine.Create, engine.Adopt, engine.Claim, engine.Update, engine.Replace,
		engine.Delete, engine.Release, engine.Disown, engine.Retain,
	}
	actionLooks = map[engine.Action]look{
		engine.Create:  {"+", green, "creating", "created"},
		engine.Adopt:   {">", cyan, "adopting", "adopted"},
		engine.Claim:   {">", cyan, "claiming", "claimed"},
		engine.Update:  {"~", yellow, "updating", "updated"},
		engine.Replace: {"±", magenta, "replacing", "replaced"},
		engine.Delete:  {"-", red, "deleting", "deleted"},
		engine.Release: {"<", cyan, "releasing", "released"},
		engine.Disown:  {"<", cyan, "disowning", "disowned"},
		engine.Retain:  {"=", cyan, "retaining", "retained"},
		engine.Orphan:  {"?", yellow, "updating", "updated"},
		engine.None:    {" ", plain, "checking", "ready"},
	}
	waitingLook = look{symbol: "…", style: faint}
	blockedLook = look{symbol: "!", style: red.Bold(true)}
)

func lookOf(step *engine.Step) look {
	switch step.Outcome {
	case engine.Blocked:
		return blockedLook
	case engine.Waiting:
		return waitingLook
	}
	return actionLooks[step.Action]
}

// widestSubject keeps one long name from pushing every line aside.
const widestSubject = 48

// Plan writes what is to change and why, what stays behind, and a summary.
func (s *Screen) Plan(plan *engine.Plan) {
	if changing := cloud.Where(plan.Steps, func(step *engine.Step) bool { return step.Outcome != engine.Done }); len(changing) > 0 {
		names, width := namesIn(plan), subjectWidth(changing)
		for _, step := range changing {
			s.step(step, width, describe(step))
			s.changes(step, names)
		}
		s.put()
	}
	s.Warnings(plan)
	s.Leftovers(plan)
	s.Summary(plan)
}

// Summary writes the line that counts the plan's steps.
func (s *Screen) Summary(plan *engine.Plan) { s.Heading("%s", summary(plan)) }

func subjectWidth(steps []*engine.Step) int {
	width := 0
	for _, step := range steps {
		width = max(width, len(step.Subject()))
	}
	return min(width, widestSubject)
}

func (s *Screen) step(step *engine.Step, width int, text string) {
	look := lookOf(step)
	s.put("  ", s.paint(look.style, fmt.Sprintf("%s %-*s", look.symbol, width, clean(step.Subject()))), "  ", s.paint(plain, text))
}

func describe(step *engine.Step) string {
	switch step.Outcome {
	case engine.Blocked:
		return "blocked: " + step.Message
	case engine.Waiting:
		return step.Message
	}
	return fmt.Sprintf("%s %s: %s", step.Action, cmp.Or(step.Part, string(step.Type)), step.Why)
}

// Warnings writes the plan's warnings, if it has any.
func (s *Screen) Warnings(plan *engine.Plan) {
	warned := cloud.Where(plan.Steps, func(step *engine.Step) bool { return len(step.Warnings) > 0 })
	for _, step := range warned {
		for _, warning := range step.Warnings {
			s.put(s.paint(yellow, "Warning:"), " ", s.paint(plain, step.Subject()), ": ", s.paint(plain, warning))
		}
	}
	if len(warned) > 0 {
		s.put()
	}
}

// Leftovers writes what the stack keeps although no object asks for it.
func (s *Screen) Leftovers(plan *engine.Plan) {
	s.kept(keptSteps(plan, engine.Orphan), "Not in the files (apply with --prune to remove them):")
	s.kept(keptSteps(plan, engine.Retain), retainedHeading)
}

// RetainedDisks writes the disks whose servers are gone, which no object's status tells of.
func (s *Screen) RetainedDisks(plan *engine.Plan) { s.kept(retainedDisks(plan), retainedHeading) }

const retainedHeading = "Retained (destroy with --include-retained to remove them):"

func keptSteps(plan *engine.Plan, action engine.Action) []*engine.Step {
	return cloud.Where(plan.Steps, func(step *engine.Step) bool { return step.Outcome == engine.Done && step.Action == action })
}

func retainedDisks(plan *engine.Plan) []*engine.Step {
	return cloud.Where(keptSteps(plan, engine.Retain), func(step *engine.Step) bool { return step.Type == cloud.TypeVolume })
}

func (s *Screen) kept(steps []*engine.Step, heading string) {
	if len(steps) == 0 {
		return
	}
	s.Heading("%s", heading)
	width := subjectWidth(steps)
	for _, step := range steps {
		text := string(step.Type) + " " + step.ID
		if step.Action == engine.Retain {
			text += ": " + step.Why
		}
		s.step(step, width, text)
	}
	s.put()
}

func summary(plan *engine.Plan) string {
	planned, done := map[engine.Action]int{}, map[engine.Action]int{}
	for _, step := range plan.Steps {
		switch step.Outcome {
		case engine.Planned:
			planned[step.Action]++
		case engine.Done:
			done[step.Action]++
		}
	}
	var terms []string
	add := func(count int, what string) {
		if count > 0 {
			terms = append(terms, fmt.Sprintf("%d %s", count, what))
		}
	}
	planned[engine.Update] += planned[engine.Orphan]
	for _, action := range actionOrder {
		add(planned[action], "to "+string(action))
	}
	add(plan.Count(engine.Waiting), "waiting")
	add(plan.Count(engine.Blocked), "blocked")
	add(done[engine.Orphan], "not in the files")
	add(done[engine.Retain], "retained")
	add(plan.Count(engine.Done)-done[engine.Orphan]-done[engine.Retain], "unchanged")
	lead := "Plan"
	if plan.Converged() {
		lead = "Nothing to do"
	}
	return lead + ": " + cmp.Or(strings.Join(terms, ", "), "no resources") + "."
}

// mostWaits keeps the waits of a large stack from burying the error after them.
const mostWaits = 10

// Waits writes what a run that has stopped was still waiting for, if anything.
func (s *Screen) Waits(obstacles []*engine.Step) {
	waits := cloud.Where(obstacles, func(step *engine.Step) bool { return step.Outcome == engine.Waiting })
	if len(waits) == 0 {
		return
	}
	shown := waits[:min(len(waits), mostWaits)]
	s.Heading("Not finished:")
	for _, step := range shown {
		s.step(step, subjectWidth(shown), step.Message)
	}
	if len(waits) > len(shown) {
		s.Say("  and %d more", len(waits)-len(shown))
	}
	s.put()
}

// Shortfall words an incomplete run as an error, with a line for each step that is blocked. A wait is no error.
func Shortfall(headline string, steps []*engine.Step) error {
	lines := []string{clean(headline)}
	for _, step := range steps {
		if step.Outcome == engine.Blocked {
			lines = append(lines, clean(step.Subject())+": "+clean(step.Message))
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/berth/berth/internal/cloud"
)

// Position is a place in a file. Lines and columns count from 1; zero means unknown.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Problem is one thing that is wrong with the input.
type Problem struct {
	Position
	// Err names the object, the cause and the way out.
	Err error
}

func (p *Problem) Error() string {
	if p.File == "" {
		return printable(p.Err.Error())
	}
	return printable(p.String() + ": " + p.Err.Error())
}

func (p *Problem) Unwrap() error { return p.Err }

// Problems are in file order.
type Problems []*Problem

// maxShown keeps a mistake that a generator repeated from flooding the terminal.
const maxShown = 200

// Error gives one problem a line.
func (p Problems) Error() string {
	lines := cloud.Each(p[:min(len(p), maxShown)], (*Problem).Error)
	if len(p) > maxShown {
		lines = append(lines, fmt.Sprintf("and %d more problems", len(p)-maxShown))
	}
	return strings.Join(lines, "\n")
}

func (p Problems) Unwrap() []error {
	return cloud.Each(p, func(problem *Problem) error { return problem })
}

func (r *reader) report(at Position, format string, args ...any) {
	r.problems = append(r.problems, &Problem{at, fmt.Errorf(format, args...)})
}

func (r *reader) sortedProblems() Problems {
	slices.SortStableFunc(r.problems, func(a, b *Problem) int {
		return cmp.Or(cmp.Compare(r.order[a.File], r.order[b.File]), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return r.problems
}

// printable escapes what a terminal would act on.
func printable(text string) string {
	var out strings.Builder
	for _, c := range text {
		if unicode.IsGraphic(c) {
			out.WriteRune(c)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		}
	}
	return out.String()
}

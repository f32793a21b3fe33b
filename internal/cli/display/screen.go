// Package display turns plans, progress and statuses into text for people and for programs.
package display

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"text/tabwriter"
	"unicode"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
)

var (
	plain   = lipgloss.NewStyle()
	bold    = plain.Bold(true)
	faint   = plain.Faint(true)
	green   = plain.Foreground(lipgloss.Green)
	yellow  = plain.Foreground(lipgloss.Yellow)
	red     = plain.Foreground(lipgloss.Red)
	cyan    = plain.Foreground(lipgloss.Cyan)
	magenta = plain.Foreground(lipgloss.Magenta)
)

// Screen writes for people. All of its text passes through paint, so none can steer a terminal.
type Screen struct {
	w      io.Writer
	colour bool
	// size is nil unless the cursor can be moved.
	size func() (width, height int)
	lost atomic.Pointer[error]
}

// NewScreen returns a screen that uses colour if w is a terminal and NO_COLOR is not set.
func NewScreen(w io.Writer) *Screen {
	s := &Screen{w: w}
	if file, ok := w.(*os.File); ok && term.IsTerminal(file.Fd()) && os.Getenv("TERM") != "dumb" {
		lipgloss.EnableLegacyWindowsANSI(file)
		s.colour = os.Getenv("NO_COLOR") == ""
		s.size = func() (int, int) {
			if width, height, err := term.GetSize(file.Fd()); err == nil && width > 0 && height > 0 {
				return width, height
			}
			return 80, 24
		}
	}
	return s
}

// clean returns text on one line, without escape sequences, control characters or changes of direction.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case steers(r):
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(text, "\uFFFD")))
}

func steers(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

func (s *Screen) paint(style lipgloss.Style, text string) string {
	if text = clean(text); s.colour && text != "" {
		return style.Render(text)
	}
	return text
}

// put writes painted pieces as one line.
func (s *Screen) put(pieces ...string) {
	s.write(strings.TrimRight(strings.Join(pieces, ""), " ") + "\n")
}

// write never stops a run. A reader that went away, as head does, has lost nothing that it wanted.
func (s *Screen) write(text string) {
	if _, err := io.WriteString(s.w, text); err != nil && !errors.Is(err, syscall.EPIPE) {
		s.lost.CompareAndSwap(nil, &err)
	}
}

// Err returns the first failure to write, as to a full disk.
func (s *Screen) Err() error {
	if lost := s.lost.Load(); lost != nil {
		return *lost
	}
	return nil
}

// Say writes one line.
func (s *Screen) Say(format string, args ...any) { s.put(s.paint(plain, fmt.Sprintf(format, args...))) }

// Heading writes one line that stands out.
func (s *Screen) Heading(format string, args ...any) {
	s.put(s.paint(bold, fmt.Sprintf(format, args...)))
}

// Ask writes a question, and leaves the cursor after it.
func (s *Screen) Ask(question string) { s.write(s.paint(bold, question) + " ") }

// Error writes an error, with any further lines indented so that they cannot pass for other output.
func (s *Screen) Error(err error) {
	prefix := s.paint(red.Bold(true), "Error:") + " "
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		s.put(prefix, s.paint(plain, line))
		prefix = "  "
	}
}

// Table writes aligned columns under a header. An empty cell shows as a dash.
func (s *Screen) Table(header []string, rows [][]string) {
	var laidOut strings.Builder
	columns := tabwriter.NewWriter(&laidOut, 0, 0, 3, ' ', 0)
	fmt.Fprintln(columns, strings.Join(header, "\t"))
	for _, row := range rows {
		cells := make([]string, len(header))
		for i := range cells {
			if cells[i] = clean(row[i]); cells[i] == "" {
				cells[i] = "-"
			}
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush()
	style := bold
	for line := range strings.Lines(laidOut.String()) {
		s.put(s.paint(style, strings.TrimSpace(line)))
		style = plain
	}
}

// Count returns a number with its noun, as in "1 server" and "2 servers".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

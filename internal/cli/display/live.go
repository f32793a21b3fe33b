package display

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
)

const (
	frameTime    = 100 * time.Millisecond
	mostLiveRows = 12
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// liveArea is the rows at the end of a terminal that show what is under way.
type liveArea struct {
	began time.Time
	// drawn counts the rows on the screen, and pending holds the lines to put above them.
	drawn   int
	pending []string
	stop    func()
}

func (p *Progress) startLive() {
	ctx, cancel := context.WithCancel(context.Background())
	var drawing sync.WaitGroup
	p.live = &liveArea{began: time.Now(), stop: func() {
		cancel()
		drawing.Wait()
	}}
	drawing.Go(func() {
		for frames := time.Tick(frameTime); ; {
			select {
			case <-ctx.Done():
				return
			case <-frames:
				p.mu.Lock()
				p.redraw(p.liveRows())
				p.mu.Unlock()
			}
		}
	})
}

// liveRows fit the terminal, since a row that wrapped or scrolled away could not be erased.
func (p *Progress) liveRows() []string {
	s := p.screen
	width, height := s.size()
	elapsed := time.Since(p.live.began)
	mark := s.paint(cyan, string(spinner[int(elapsed/frameTime)%len(spinner)]))
	active := slices.SortedFunc(maps.Values(p.active), func(a, b *activity) int {
		return cmp.Or(a.began.Compare(b.began), cmp.Compare(a.subject, b.subject))
	})
	var rows []string
	for _, a := range active[:max(0, min(len(active), mostLiveRows, height-2))] {
		rows = append(rows, fmt.Sprintf("  %s %-*s  %s", mark, p.width, a.subject, s.paint(faint, a.text)))
	}
	tally := "reading the cloud"
	if p.total > 0 {
		tally = fmt.Sprintf("%d of %d done, %d under way", p.finished, max(p.total, p.finished+len(active)), len(active))
	}
	rows = append(rows, fmt.Sprintf("  %s %s", mark, s.paint(bold, fmt.Sprintf("%s (%s)", tally, elapsed.Round(time.Second)))))
	for i, row := range rows {
		rows[i] = ansi.Truncate(row, width-1, "…")
	}
	return rows
}

// redraw sends a frame in one write, so that it does not flicker.
func (p *Progress) redraw(rows []string) {
	var frame strings.Builder
	if p.live.drawn > 0 {
		frame.WriteString("\r" + ansi.CursorUp(p.live.drawn) + ansi.EraseScreenBelow)
	}
	for _, line := range append(p.live.pending, rows...) {
		frame.WriteString(line + "\n")
	}
	p.live.drawn, p.live.pending = len(rows), nil
	p.screen.write(frame.String())
}

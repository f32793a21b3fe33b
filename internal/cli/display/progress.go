package display

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// Progress shows a run as it goes. It is safe for concurrent use.
type Progress struct {
	screen *Screen

	mu sync.Mutex
	// active holds what is under way, by subject.
	active map[string]*activity
	// said holds the last line of each subject, so that a repeated wait shows once.
	said map[string]string
	// expected holds the plan's steps, by the subject that their events will have.
	expected        map[string]*engine.Step
	finished, total int
	width           int
	// live is nil when progress is plain lines.
	live *liveArea
}

type activity struct {
	subject, text string
	began         time.Time
}

// Progress starts a display, which is live if that is allowed and the screen is a terminal. Close ends it.
func (s *Screen) Progress(mayBeLive bool) *Progress {
	p := &Progress{screen: s, active: map[string]*activity{}, said: map[string]string{}}
	if mayBeLive && s.size != nil {
		p.startLive()
	}
	return p
}

// Expect says that the plan's steps are about to be carried out.
func (p *Progress) Expect(plan *engine.Plan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	steps := cloud.Where(plan.Steps, func(step *engine.Step) bool { return step.Outcome == engine.Planned })
	p.total, p.width = p.finished+len(steps), subjectWidth(steps)
	p.expected = map[string]*engine.Step{}
	for _, step := range steps {
		p.expected[(&engine.Step{Key: step.Key, Type: step.Type, ID: step.ID}).Subject()] = step
	}
}

// Observe shows one event.
func (p *Progress) Observe(event engine.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	subject := (&engine.Step{Key: event.Key, Type: event.Type, ID: event.ID}).Subject()
	if subject == "" {
		p.note(event.Message)
		return
	}
	// Progress keeps to the plan's words: a new group's rules are planned as a create, and sent as an update.
	if step := p.expected[subject]; step != nil {
		subject = step.Subject()
		if step.Action == engine.Create && event.Action == engine.Update {
			event.Action = engine.Create
		}
	}
	subject = clean(subject)
	current := cmp.Or(p.active[subject], &activity{subject: subject, began: time.Now()})
	look := actionLooks[event.Action]
	switch event.Outcome {
	case engine.Done:
		delete(p.active, subject)
		p.finished++
		text := look.done
		if took := time.Since(current.began).Round(time.Second); took > 0 {
			text += " (" + took.String() + ")"
		}
		p.line(look, subject, text)
		return
	case engine.Blocked:
		delete(p.active, subject)
		p.line(blockedLook, subject, "blocked: "+event.Message)
		return
	case engine.Waiting:
		if current.text, look = event.Message, waitingLook; event.ID != "" && event.Wait.ID == event.ID {
			// The line names the resource already.
			current.text = "waiting for it to " + event.Wait.Verb()
		}
	default:
		current.text, look = look.doing, actionLooks[engine.None]
	}
	p.active[subject] = current
	if p.live == nil {
		p.line(look, subject, current.text)
	}
}

// Note writes a line about the run as a whole.
func (p *Progress) Note(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.note(message)
}

func (p *Progress) note(message string) {
	if p.isNews("", message) {
		p.keep("  " + p.screen.paint(faint, waitingLook.symbol+" "+message))
	}
}

func (p *Progress) line(look look, subject, text string) {
	if p.isNews(subject, text) {
		p.keep(fmt.Sprintf("  %s %-*s  %s", p.screen.paint(look.style, look.symbol), p.width, subject, p.screen.paint(plain, text)))
	}
}

func (p *Progress) isNews(subject, text string) bool {
	news := p.said[subject] != text
	p.said[subject] = text
	return news
}

// keep writes a line that stays.
func (p *Progress) keep(line string) {
	if p.live != nil {
		p.live.pending = append(p.live.pending, strings.TrimRight(line, " "))
		return
	}
	p.screen.put(line)
}

// Pause lends the screen to f.
func (p *Progress) Pause(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live != nil {
		p.redraw(nil)
	}
	f()
}

// Close leaves the screen with only the lines that stay, and a blank one after them.
func (p *Progress) Close() {
	if p.live != nil {
		p.live.stop()
	}
	p.Pause(func() {
		if p.live = nil; len(p.said) > 0 {
			p.screen.put()
		}
	})
}

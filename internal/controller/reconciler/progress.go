package reconciler

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/berth/berth/internal/engine"
)

// progress logs what the engine does. A creation or a deletion takes many passes, and is told once, with the resource's ID.
type progress struct {
	mu sync.Mutex
	// told holds when each of those was last heard of.
	told map[string]time.Time
}

func (p *progress) observer(logger logr.Logger) func(engine.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.told == nil {
		p.told = map[string]time.Time{}
	}
	maps.DeleteFunc(p.told, func(_ string, last time.Time) bool { return time.Since(last) > RunTimeout })
	return func(event engine.Event) {
		level := 1
		if p.isNews(event) {
			level = 0
		}
		logger.V(level).Info(string(event.Outcome), "action", event.Action, "key", event.Key, "type", event.Type, "id", event.ID, "message", event.Message)
	}
}

func (p *progress) isNews(event engine.Event) bool {
	underWay := event.Outcome == engine.Planned || event.Outcome == engine.Waiting
	if !underWay || event.ID == "" || event.Action == engine.Update {
		return event.Outcome != engine.Waiting
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	step := fmt.Sprint(event.Action, " ", event.ID)
	_, told := p.told[step]
	p.told[step] = time.Now()
	return !told
}

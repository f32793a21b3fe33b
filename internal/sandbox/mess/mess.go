// Package mess fills a cloud with what other tools leave behind, and with look-alikes that are in use.
// It makes the bare calls that those tools would, and knows nothing of the audit's rules.
package mess

import (
	"context"
	"fmt"
	"time"
)

// Thing is one planted resource.
type Thing struct {
	// Label says what part it plays.
	Label string
	ID    string
	// Path is the OpenStack collection that it was posted to.
	Path string
	// Maker and Verdict are what an audit without a kubeconfig should say of it. Both are empty for what is plainly in use.
	Maker, Verdict string
}

// Mess lists what was planted, in order.
type Mess []Thing

// ID returns the ID of the thing with that label.
func (m Mess) ID(label string) string {
	for _, thing := range m {
		if thing.Label == label {
			return thing.ID
		}
	}
	return ""
}

// planter does nothing more after its first error.
type planter struct {
	ctx  context.Context
	mess Mess
	err  error
}

func (p *planter) note(thing Thing) string {
	if p.err == nil {
		p.mess = append(p.mess, thing)
	}
	return thing.ID
}

const pollInterval = 250 * time.Millisecond

func (p *planter) await(what string, happened func() bool) {
	for p.err == nil && !happened() {
		if p.pause(pollInterval); p.ctx.Err() != nil {
			p.err = fmt.Errorf("waiting for %s: %w", what, p.ctx.Err())
		}
	}
}

func (p *planter) pause(length time.Duration) {
	select {
	case <-time.After(length):
	case <-p.ctx.Done():
	}
}

package openstack

import (
	"slices"
	"sort"
	"time"
)

// event is background work that falls due. It is data, so that it is saved with the rest.
type event struct {
	At   time.Time `json:"at"`
	Step string    `json:"step"`
	Kind string    `json:"kind"`
	ID   string    `json:"id"`
	// Detail is the step's own argument.
	Detail string `json:"detail,omitempty"`
}

// step carries out an event on a resource that still exists.
type step func(c *call, d doc, detail string)

func (c *call) schedule(after time.Duration, step string, d doc, detail string) {
	due := c.now.Add(after).UTC()
	at := sort.Search(len(c.events), func(i int) bool { return c.events[i].At.After(due) })
	c.events = slices.Insert(c.events, at, event{due, step, d.kind(), d.id(), detail})
}

func (c *Cloud) advance(now time.Time) {
	for len(c.events) > 0 && !c.events[0].At.After(now) {
		due := c.events[0]
		c.events = c.events[1:]
		if d := c.get(due.Kind, due.ID); d != nil {
			// A step that the state no longer allows is lost, as a background task's failure is.
			_ = c.try(func() { c.api.steps[due.Step](c.operator(due.At), d, due.Detail) })
		}
	}
}

package aws

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// call is one request or transition. It is a transaction: it commits or leaves no trace.
type call struct {
	*params
	state   *state
	options *Options
	now     time.Time
	region  string
	action  string
	// fingerprint identifies the request's parameters, for client tokens.
	fingerprint string
	// asOf is the moment that a read shows, and by which a write has heard of new resources.
	asOf   time.Time
	isRead bool
	chance *rand.Rand

	stale     map[string]map[string]any
	touched   []snapshot
	counters  counters
	scheduled []transition
}

// snapshot is a row as the call found it; nil data means absent.
type snapshot struct {
	kind *kindInfo
	id   string
	data []byte
}

func (s snapshot) row() any {
	if s.data == nil {
		return nil
	}
	row := s.kind.blank()
	must(json.Unmarshal(s.data, row))
	return row
}

func (cloud *Cloud) newCall(now time.Time) *call {
	now = now.UTC()
	return &call{state: cloud.state, options: &cloud.options, now: now, asOf: now, region: Region, counters: cloud.state.counters}
}

// touch must come before any change to a row.
func (c *call) touch(kind *kindInfo, id string) {
	if !slices.ContainsFunc(c.touched, func(s snapshot) bool { return s.id == id && s.kind == kind }) {
		c.touched = append(c.touched, c.snapshot(kind, id))
	}
}

func (c *call) snapshot(kind *kindInfo, id string) snapshot {
	taken := snapshot{kind: kind, id: id}
	if row := c.state.Tables[kind.name].rows[id]; row != nil {
		taken.data = encode(row)
	}
	return taken
}

func (c *call) commit() {
	for _, before := range c.touched {
		if c.options.lag() > 0 && !before.kind.unrecorded && !bytes.Equal(before.data, c.snapshot(before.kind, before.id).data) {
			t := c.state.Tables[before.kind.name]
			t.past = append(t.past, version{Until: c.now, ID: before.id, Row: before.row()})
		}
	}
	for _, t := range c.scheduled {
		c.state.schedule(t)
	}
}

func (c *call) rollBack() {
	c.state.counters = c.counters
	for _, before := range c.touched {
		rows := c.state.Tables[before.kind.name].rows
		if before.data == nil {
			delete(rows, before.id)
		} else {
			rows[before.id] = before.row()
		}
	}
}

// staleRows returns the rows that a lagging read sees otherwise than they are. Nil ones did not exist yet.
func (c *call) staleRows(kind string) map[string]any {
	past := c.state.Tables[kind].past
	if !c.isRead || len(past) == 0 {
		return nil
	}
	if c.stale[kind] == nil {
		c.stale[kind] = map[string]any{}
		for _, old := range slices.Backward(past) {
			if old.Until.After(c.asOf) {
				c.stale[kind][old.ID] = old.Row
			}
		}
	}
	return c.stale[kind]
}

func (c *call) after(delay time.Duration, step, id string) {
	c.scheduled = append(c.scheduled, transition{At: c.now.Add(delay), Step: step, ID: id})
}

func (c *call) draw() uint64 {
	c.state.Serial++
	return rand.NewPCG(c.options.Seed, c.state.Serial).Uint64()
}

func (c *call) newID(prefix string) string { return fmt.Sprintf("%s-0%016x", prefix, c.draw()) }

func (c *call) arn(service, resource string) string {
	return fmt.Sprintf("arn:aws:%s:%s:%s:%s", service, c.region, AccountID, resource)
}

// show adds to a row what is derived from other rows.
func (c *call) show(row any) any {
	if derived, ok := row.(interface{ shown(*call) any }); ok {
		return derived.shown(c)
	}
	return row
}

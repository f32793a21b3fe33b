package aws

import (
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"time"
)

const stateVersion = 1

// state is all that is stored. Its JSON form, with that of every row, is a file format.
type state struct {
	Version int `json:"version"`
	counters
	// Calls seeds the chance of each request.
	Calls  uint64            `json:"calls"`
	Due    []transition      `json:"due,omitempty"`
	Tables map[string]*table `json:"tables"`
}

type counters struct {
	// Serial seeds IDs and addresses, which therefore do not depend on how many reads were made.
	Serial          uint64 `json:"serial"`
	AmazonAddresses int    `json:"amazonAddresses"`
}

// table holds the rows of one kind, and what they were for as long as reads may lag.
type table struct {
	rows map[string]any
	past []version
}

// version is what a row was until some moment. A nil Row did not exist.
type version struct {
	Until time.Time `json:"until"`
	ID    string    `json:"id"`
	Row   any       `json:"row"`
}

// transition is a change that comes by itself, such as the end of a boot.
type transition struct {
	At   time.Time `json:"at"`
	Step string    `json:"step"`
	ID   string    `json:"id"`
}

var steps = map[string]func(c *call, id string){
	"instance-booted":      finishBoot,
	"instance-failed":      failBoot("Server.InternalError", "Internal error on launch"),
	"instance-lacks-key":   failBoot("Client.InvalidKMSKey.InvalidState", "The KMS key provided is in an incorrect state"),
	"instance-not-started": failStart,
	"instance-stopped":     finishStop,
	"instance-terminated":  finishTermination,
	"instance-forgotten":   instances.remove,
	"interface-attached":   finishAttach,
	"interface-detached":   finishDetach,
	"volume-created":       finishVolume,
	"volume-attached":      finishVolumeAttach,
	"volume-detached":      finishVolumeDetach,
	"volume-extended":      finishExtension,
	"interface-removed":    removeInterface,
	"loadbalancer-active":  activateLoadBalancer,
	"targets-drained":      removeDrainedTargets,
	"natgateway-ready":     finishNATGateway,
	"natgateway-deleted":   finishNATGatewayDeletion,
	"natgateway-forgotten": natGateways.remove,
}

func newState() *state {
	s := &state{Version: stateVersion, Tables: map[string]*table{}}
	for name := range kinds {
		s.Tables[name] = &table{rows: map[string]any{}}
	}
	return s
}

func (s *state) schedule(t transition) {
	place := sort.Search(len(s.Due), func(i int) bool { return s.Due[i].At.After(t.At) })
	s.Due = slices.Insert(s.Due, place, t)
}

// catchUp makes the transitions that are due, each at its own time, and drops the past that no read can reach.
// It returns a call that starts at the present.
func (cloud *Cloud) catchUp() *call {
	s, now := cloud.state, time.Now()
	for len(s.Due) > 0 && !s.Due[0].At.After(now) {
		next := s.Due[0]
		s.Due = s.Due[1:]
		c := cloud.newCall(next.At)
		steps[next.Step](c, next.ID)
		c.commit()
	}
	horizon := now.Add(-cloud.options.lag())
	for _, t := range s.Tables {
		for len(t.past) > 0 && !t.past[0].Until.After(horizon) {
			t.past = t.past[1:]
		}
	}
	return cloud.newCall(now)
}

func (t *table) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Rows map[string]any `json:"rows,omitempty"`
		Past []version      `json:"past,omitempty"`
	}{t.rows, t.past})
}

func loadState(data []byte) (*state, error) {
	var header struct{ Version int }
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, err
	}
	if header.Version != stateVersion {
		return nil, fmt.Errorf("it has version %d and this program reads version %d; reset the sandbox or use the program that wrote it", header.Version, stateVersion)
	}
	file := struct {
		*state
		Tables map[string]storedTable `json:"tables"`
	}{state: newState()}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	for name, stored := range file.Tables {
		if kinds[name] == nil {
			return nil, fmt.Errorf("unknown kind %q", name)
		}
		if err := stored.loadInto(file.state.Tables[name], kinds[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, due := range file.Due {
		if steps[due.Step] == nil {
			return nil, fmt.Errorf("unknown transition %q", due.Step)
		}
	}
	return file.state, nil
}

type storedTable struct {
	Rows map[string]json.RawMessage
	Past []struct {
		Until time.Time
		ID    string
		Row   *json.RawMessage
	}
}

func (stored storedTable) loadInto(t *table, kind *kindInfo) error {
	for id, data := range stored.Rows {
		t.rows[id] = kind.blank()
		if err := json.Unmarshal(data, t.rows[id]); err != nil {
			return err
		}
	}
	for _, old := range stored.Past {
		loaded := version{Until: old.Until, ID: old.ID}
		if old.Row != nil {
			loaded.Row = kind.blank()
			if err := json.Unmarshal(*old.Row, loaded.Row); err != nil {
				return err
			}
		}
		t.past = append(t.past, loaded)
	}
	return nil
}

func encode(row any) []byte {
	data, err := json.Marshal(row)
	must(err)
	return data
}

// must is for errors that only a bug in this package can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

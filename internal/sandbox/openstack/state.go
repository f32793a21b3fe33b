package openstack

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
)

const stateVersion = 1

// state is the stored format. Of the options it holds only those that its resources depend on.
type state struct {
	Version    int              `json:"version"`
	Serial     uint64           `json:"serial"`
	TokenEpoch int              `json:"tokenEpoch"`
	Resources  map[string][]doc `json:"resources"`
	Events     []event          `json:"events"`
	Release    Release          `json:"release"`
	Providers  []string         `json:"providers"`
}

// MarshalJSON returns the whole state, with the work that is under way.
func (c *Cloud) MarshalJSON() ([]byte, error) {
	defer c.enter()()
	saved := state{stateVersion, c.serial, c.tokenEpoch, map[string][]doc{}, append([]event{}, c.events...), c.options.release(), c.options.providers()}
	for kind, t := range c.tables {
		if len(t.ids) > 0 {
			saved.Resources[kind] = c.all(kind)
		}
	}
	return json.Marshal(saved)
}

// UnmarshalJSON replaces the whole state. After an error the cloud is as it was.
func (c *Cloud) UnmarshalJSON(data []byte) error {
	var saved state
	if err := json.Unmarshal(data, &saved); err != nil {
		return fmt.Errorf("read the OpenStack sandbox's state: %w", err)
	}
	if saved.Version != stateVersion {
		return fmt.Errorf("the OpenStack sandbox's state has version %d, and this build reads version %d",
			saved.Version, stateVersion)
	}
	// A state with no release is from a sandbox that had only this one.
	if saved.Release == "" {
		saved.Release, saved.Providers = Zed, []string{"amphora", "octavia", "ovn"}
	}
	if !slices.Contains(Releases, saved.Release) {
		return fmt.Errorf("the OpenStack sandbox's state has the unknown release %q", saved.Release)
	}
	loaded := newStore()
	for kind, docs := range saved.Resources {
		for _, d := range docs {
			if d.id() == "" || d.kind() != kind {
				return fmt.Errorf("the OpenStack sandbox's state has a damaged %s", kind)
			}
			loaded.write(kind, d.id(), d)
		}
	}
	for _, e := range saved.Events {
		if sharedAPI().steps[e.Step] == nil {
			return fmt.Errorf("the OpenStack sandbox's state has the unknown step %q", e.Step)
		}
	}
	loaded.events = saved.Events

	c.mu.Lock()
	defer c.mu.Unlock()
	c.api, c.random = sharedAPI(), rand.New(rand.NewPCG(c.options.Seed, saved.Serial))
	c.store, c.serial, c.tokenEpoch = loaded, saved.Serial, saved.TokenEpoch
	c.options.Release, c.options.Providers = saved.Release, saved.Providers
	return nil
}

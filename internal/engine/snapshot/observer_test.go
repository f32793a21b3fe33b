package snapshot

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/berth/berth/internal/cloud"
)

// onePortList is a cloud whose only call lists ports.
type onePortList struct {
	cloud.Driver
	ports []*cloud.Resource
	err   error
}

func (*onePortList) Traits() cloud.Traits {
	return cloud.Traits{Types: []cloud.TypeInfo{{Type: cloud.TypePort}}}
}

func (*onePortList) Uses(*cloud.Resource, cloud.Index) []cloud.Use { return nil }

func (d *onePortList) List(context.Context, cloud.Type, string) ([]*cloud.Resource, error) {
	return d.ports, d.err
}

func observed(t *testing.T) (*Observer, *onePortList) {
	driver := &onePortList{ports: []*cloud.Resource{{Type: cloud.TypePort, ID: "a", Holder: "server"}}}
	o := NewObserver(driver, "s", 0, nil)
	if err := o.Observe(t.Context()); err != nil {
		t.Fatal(err)
	}
	return o, driver
}

func TestASnapshotNeverChanges(t *testing.T) {
	o, _ := observed(t)
	before := o.Snapshot()
	o.Wrote("a", nil)
	o.Wrote("b", &cloud.Resource{Type: cloud.TypePort, ID: "b", Holder: "server"})
	for want, x := range map[string]*Snapshot{"[a] [a]": before, "[b] [b]": o.Snapshot()} {
		if got := fmt.Sprint(cloud.IDs(x.OfType(cloud.TypePort)), cloud.IDs(x.HeldBy("server"))); got != want {
			t.Errorf("the ports are %s, want %s", got, want)
		}
	}
}

func TestAListThatFailsIsNeverEmpty(t *testing.T) {
	o, driver := observed(t)
	driver.ports, driver.err = nil, cloud.Errorf(cloud.Blocked, "no")
	if err := o.Observe(t.Context()); err == nil {
		t.Error("the observation succeeded")
	}
	driver.err = errors.Join(cloud.ErrListForbidden, driver.err)
	if err := o.Observe(t.Context()); err != nil || o.Snapshot().Unreadable(cloud.TypePort) == nil || o.Snapshot().ByID("a") == nil {
		t.Errorf("a forbidden list gave error %v, or passed for an empty one", err)
	}
	driver.err = nil
	if err := o.Observe(t.Context()); err != nil || o.Snapshot().Unreadable(cloud.TypePort) != nil {
		t.Errorf("the list is still unreadable: %v", err)
	}
}

func TestWhatIsGoneIsForgotten(t *testing.T) {
	o, _ := observed(t)
	for i := range 100 {
		o.Wrote(fmt.Sprint(i), nil)
	}
	if err := o.Observe(t.Context()); err != nil || len(o.newer) > 0 {
		t.Errorf("%d deleted resources are remembered, with error %v", len(o.newer), err)
	}
}

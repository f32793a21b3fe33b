package behaviour

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/engine/lease"
	"github.com/berth/berth/internal/manifest"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// series is one engine that is given a stack's objects one at a time.
type series struct {
	*project
	*engine.Engine
	line *wire.Line
}

func (p *project) series() *series {
	line := &wire.Line{Next: wire.Direct(p), Latency: 10 * time.Millisecond}
	return &series{p, engine.New(p.driver(line), engine.Options{Stack: "s", Manager: cloud.ManagerTerraform, Series: true}), line}
}

func (p *project) driver(line http.RoundTripper) cloud.Driver {
	driver, err := p.Connect(p.t.Context(), line)
	if err != nil {
		p.t.Fatal(err)
	}
	return driver
}

func (s *series) apply(object string) error {
	objects, err := manifest.Parse("stack.yaml", []byte(rig.Manifest("s", object)), manifest.Options{})
	if err == nil {
		_, err = s.Apply(s.t.Context(), engine.Request{Objects: objects})
	}
	return err
}

func TestASeriesSharesItsListsAndItsLease(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		s := p.series()
		var applies errgroup.Group
		applies.SetLimit(4)
		for i := range 12 {
			applies.Go(func() error { return s.apply(fmt.Sprintf("Network n%d: description: x", i)) })
		}
		rig.Equal(p.t, "the error", applies.Wait(), nil)
		s.Close()
		p.wantCount("network", 12)
		p.wantCount("subnetpool", 0)
		rig.Equal(p.t, "the leases taken", len(rig.Named(s.line.Calls(), "POST /network/v2.0/subnetpools")), 1)
		// Each apply by itself would list them three times.
		if lists := len(rig.Named(s.line.Calls(), "GET /network/v2.0/routers")); lists > 4 {
			p.t.Errorf("12 applies listed the routers %d times", lists)
		}
	})
}

func TestASeriesIsNotBlockedByAnOldList(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		s := p.series()
		defer s.Close()
		rig.Equal(p.t, "the error", s.apply(rig.LAN), nil)
		p.user.Do(http.MethodPost, "ports", `{"port": {"name": "theirs", "network_id": %q}}`, p.one("network/lan").ID)
		rig.Equal(p.t, "the error", s.apply("SecurityGroup a: description: x"), nil)
		rig.Equal(p.t, "the error", s.apply("Port a: network: {name: s-lan}"), nil)
		p.user.Do(http.MethodDelete, "ports/"+p.user.List("ports?name=theirs")[0].ID, "")

		_, err := s.Apply(p.t.Context(), engine.Request{Destroy: true})
		rig.Equal(p.t, "the error of a destroy whose obstacle has gone", err, nil)
		p.wantCount("network", 0)
	})
}

func TestADestroyThatTakesOverRemovesTerraformsJournal(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Must(rig.Job{Manifest: rig.Manifest("s", rig.LAN), Options: engine.Options{Manager: cloud.ManagerTerraform}})
		_, err := p.driver(wire.Direct(p)).Traits().Leaser.CreateLease(p.t.Context(), lease.JournalOf("s"), "run.page.entry")
		rig.Equal(p.t, "the error", err, nil)
		p.wantCount("subnetpool", 1)
		p.Must(rig.Job{Stack: "s", Request: engine.Request{Destroy: true, TakeOver: true}})
		p.wantAsFound()
	})
}

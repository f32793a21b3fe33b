package behaviour

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

var larger = strings.NewReplacer("m1.tiny", "m1.small", "t3.micro", "t3.large").Replace

func TestANewFlavorResizesTheServer(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		manifest := p.manifest("Server a: " + p.machine + publicPort)
		p.Apply(manifest)
		id := p.one("server/a").ID
		p.failsUnwritten(rig.Job{Manifest: larger(manifest)}, "flavor changes", "has to be restarted")
		p.Must(rolling(larger(manifest)))
		server := p.one("server/a")
		if size, state := p.either(server, "flavor", "instanceType"), p.either(server, "status", "instanceState"); server.ID != id ||
			!strings.Contains(size, "m1.small") && size != "t3.large" || state != "ACTIVE" && !strings.Contains(state, "running") {
			p.t.Errorf("%s has become %s, which is %s and %s", id, server.ID, size, state)
		}
		p.MustBeQuiet(rig.Job{Manifest: larger(manifest)})
		p.destroyClean()
	})
}

func TestAResizeThatCannotBeIsNoReplacement(t *testing.T) {
	onSandbox(t, sandbox.Options{FailResize: true}, func(p *project) {
		p.Apply(publicServer)
		id := p.one("server/a").ID
		p.fails(rolling(larger(publicServer)), "does not show it", "replace the server")
		rig.Equal(p.t, "the server", p.one("server/a").ID, id)
		p.Must(with(larger(publicServer), engine.Request{Replace: []cloud.Key{"server/a"}}))
		p.failsUnwritten(rolling(publicServer), "cannot shrink a disk", "replace the server")
	})
}

func TestAResizeByHandShowsInThePlan(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := rig.Manifest("s", rig.LAN, "Server a: rootVolume: {sizeGiB: 2}, "+rig.Tiny+onePort)
		p.Apply(manifest)
		id := p.one("server/a").ID
		p.user.Do(http.MethodPost, "servers/"+id+"/action", `{"resize": {"flavorRef": "2"}}`)
		time.Sleep(time.Minute)
		p.failsUnwritten(rig.Job{Manifest: manifest}, "flavor changes")
		p.Must(rolling(manifest))
		if server := p.byID(id); field(server, "status") != "ACTIVE" || !strings.Contains(field(server, "flavor"), "m1.tiny") {
			p.t.Errorf("it is %s, with the flavor %s", field(server, "status"), field(server, "flavor"))
		}
	})
}

func (p *anyCloud) withRoot(root string) string {
	return p.manifest("Server a: rootVolume: {" + root + "}, " + p.machine + onePort)
}

func (p *anyCloud) disks() rig.State { return p.State().Without(p.start).Kind("volume") }

func TestALargerRootVolumeIsExtended(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		p.Apply(p.withRoot("sizeGiB: 10"))
		disk := p.disks()[0].ID
		p.Apply(p.withRoot("sizeGiB: 12"))
		rig.Equal(p.t, "the disk", cloud.Each(p.disks(), func(r wire.Record) string { return r.ID + " " + field(r, "size") }), []string{disk + " 12"})
		p.MustBeQuiet(rig.Job{Manifest: p.withRoot("sizeGiB: 12")})
		p.failsUnwritten(rolling(p.withRoot("sizeGiB: 11")), "cannot shrink", "replace the server")
	})
}

func TestARootVolumeIsRetainedFromTheApplyThatSaysSo(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		kept := p.withRoot("sizeGiB: 10, retain: true")
		p.Apply(p.withRoot("sizeGiB: 10"))
		p.failsUnwritten(with(kept, engine.Request{Destroy: true}), "rootVolume.retain has not been applied")
		// The apply that adds it replaces the server too.
		kept = strings.Replace(kept, "rootVolume:", "generation: 1, rootVolume:", 1)
		p.Must(rolling(kept))
		p.MustBeQuiet(with(kept, engine.Request{}))
		listed := 0
		for _, step := range p.Must(rig.Destroy("s")).Plan.Steps {
			if step.Action == engine.Retain && step.Type == cloud.TypeVolume {
				listed++
			}
		}
		rig.Equal(p.t, "the disks that are left, and listed", []int{len(p.disks()), listed}, []int{2, 2})
		p.Must(rig.Job{Stack: "s", Request: engine.Request{Destroy: true, IncludeRetained: true}})
		p.destroyClean()
	})
}

func TestTheDiskOfAServerThatStaysIsNeverRemoved(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		kept := p.withRoot("sizeGiB: 10, retain: true")
		p.Apply(kept)
		p.MustBeQuiet(with(kept, engine.Request{Prune: true, IncludeRetained: true}))
		p.Apply(p.withRoot("sizeGiB: 10"))
		p.destroyClean()
	})
}

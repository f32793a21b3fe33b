package behaviour

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func TestAVolumeThatWasAttachedByHandAndThenListedIsDetachedOnceDropped(t *testing.T) {
	for name, c := range map[string]struct{ root, others string }{
		"alone":                {},
		"beside a root volume": {root: "rootVolume: {sizeGiB: 10}, "},
		"with one to attach":   {others: ", {volume: {ref: logs}, device: /dev/sdf}"},
	} {
		t.Run(name, func(t *testing.T) {
			onBothClouds(t, func(p *anyCloud) {
				stack := func(volumes string) rig.Job {
					return strict(p.manifest(p.looseVolume("data", "sizeGiB: 1"), p.looseVolume("logs", "sizeGiB: 1"), "Server db: "+p.machine+c.root+volumes+onePort))
				}
				p.Must(stack(""))
				p.attachByHand(p.one("volume/data").ID, p.one("server/db").ID, false)
				p.MustBeQuiet(stack(""))

				listing := stack("volumes: [{volume: {ref: data}, device: /dev/sdh}" + c.others + "], ")
				for _, write := range rig.BeyondMarks(p.Must(listing).Line.Writes()) {
					if strings.Contains(write, p.one("volume/data").ID) && !strings.Contains(write, "metadata") {
						p.t.Errorf("listing the volume wrote more than a record: %s", write)
					}
				}
				p.wantAttached("volume/data", "server/db")
				p.MustBeQuiet(listing)

				p.Must(stack(""))
				time.Sleep(time.Minute)
				rig.Equal(p.t, "the dropped volume's status", field(p.one("volume/data"), "status"), "available")
				p.MustBeQuiet(stack(""))
			})
		})
	}
}

func TestARootVolumeThatIsListedAndDroppedStays(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		stack := func(volumes string) rig.Job {
			return strict(p.manifest(p.looseVolume("logs", "sizeGiB: 1"), "Server db: "+p.machine+"rootVolume: {sizeGiB: 10}, volumes: ["+volumes+"], "+onePort))
		}
		p.Must(stack(""))
		roots := slices.DeleteFunc(p.State().Without(p.start).Kind("volume"), func(r wire.Record) bool { return r.ID == p.one("volume/logs").ID })
		root, logs := "{volume: {id: "+roots[0].ID+"}, device: /dev/sdf}", "{volume: {ref: logs}, device: /dev/sdg}"
		p.MustBeQuiet(stack(root))
		p.MustBeQuiet(stack(""))
		p.Must(stack(root + ", " + logs))
		p.MustBeQuiet(stack(logs))
		if p.aws != nil {
			return
		}

		// Nova's server does not say which volume is its root, so an adoption has to ask.
		adopt := "adopt: {id: " + p.one("server/db").ID + "}, rootVolume:"
		adopting := func(volumes string) rig.Job {
			return strict(strings.Replace(stack(volumes).Manifest, "rootVolume:", adopt, 1))
		}
		p.Must(rig.Job{Stack: "s", Request: engine.Request{Disown: true, Targets: []cloud.Key{"server/db"}}})
		p.Must(adopting(root + ", " + logs))
		p.MustBeQuiet(adopting(logs))
	})
}

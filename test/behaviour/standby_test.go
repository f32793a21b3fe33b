package behaviour

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

var withRootVolume = rig.Manifest("s", rig.LAN, "Server a: rootVolume: {sizeGiB: 2}, "+rig.Tiny+onePort)

var retaining = strings.NewReplacer("sizeGiB: 2", "sizeGiB: 2, retain: true").Replace

func (p *project) failNextImage() {
	p.Sandbox.Configure(func(o *sandbox.Options) { o.FailImage = "cirros-next" })
}

// killAtBoot leaves a replacement with its old server standing by.
func (p *project) killAtBoot(manifest string, fault wire.Fault) {
	job := rolling(manifest)
	job.Inject = wire.At("/servers server/", 1, fault)
	p.Run(job)
	time.Sleep(time.Minute)
}

func (p *project) describe(server string) string {
	ports := slices.DeleteFunc(p.State().Kind("port"), func(r wire.Record) bool { return r.Fields["device_id"] != server })
	return fmt.Sprint(field(p.byID(server), "status"), " with ports: ", len(ports))
}

func TestGoingBackToAServerThatStandsByNeverCostsIt(t *testing.T) {
	for change, changed := range map[string]string{"image": nextImage(withRootVolume), "generation": nextGeneration(withRootVolume)} {
		t.Run(change, func(t *testing.T) {
			onSandbox(t, plain, func(p *project) {
				p.Apply(withRootVolume)
				old := p.one("server/a").ID
				p.killAtBoot(changed, wire.KilledAfter)
				p.fails(rig.Job{Manifest: withRootVolume}, "the spec has gone back")
				p.fails(rolling(strings.Replace(changed, "rootVolume:", "replacePolicy: Never, rootVolume:", 1)), "replacePolicy is Never")
				p.Must(rolling(withRootVolume))
				rig.Equal(p.t, "the old server", p.describe(old), "ACTIVE with ports: 1")
				p.wantCount("server", 1)
			})
		})
	}
}

func TestRetainHoldsWhateverElseIsUnderWay(t *testing.T) {
	for name, apply := range map[string]func(*project){
		"a replacement": func(p *project) {
			p.killAtBoot(nextImage(withRootVolume), wire.KilledBefore)
			p.Must(rolling(retaining(nextImage(withRootVolume))))
		},
		"a change without consent": func(p *project) { p.fails(rig.Job{Manifest: retaining(larger(withRootVolume))}, "has to be restarted") },
	} {
		t.Run(name, func(t *testing.T) {
			onSandbox(t, plain, func(p *project) {
				p.Apply(withRootVolume)
				disk := p.made("volume")[0].ID
				apply(p)
				p.Must(rig.Destroy("s"))
				rig.Equal(p.t, "the first disk", field(p.byID(disk), "status"), "available")
			})
		})
	}
}

func TestARollbackGivesBackWhatTheNewSpecChanges(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		volume := p.user.Create("volumes", `{"volume": {"size": 1}}`)
		time.Sleep(time.Minute)
		manifest := strings.Replace(withRootVolume, "rootVolume:", "volumes: [{volume: {id: "+volume+"}}], rootVolume:", 1)
		p.Apply(manifest)
		old := p.one("server/a").ID
		p.failNextImage()
		p.fails(rolling(strings.Replace(nextImage(manifest), "name: main, network", "name: eth0, network", 1)), "is back as it was")
		rig.Equal(p.t, "the old server", p.describe(old), "ACTIVE with ports: 1")
		p.wantAttached(old, volume, p.one("server/a/port/main").ID)
		p.Must(rig.Job{Stack: "s", Request: engine.Request{Destroy: true, IncludeRetained: true}})
		p.wantCount("volume", 1)
	})
}

func TestAServerThatStandsByIsNeverLeftStopped(t *testing.T) {
	for name, then := range map[string]func(*project){
		"disown": func(p *project) { p.Must(rig.Job{Stack: "s", Request: engine.Request{Disown: true}}) },
		"orphan": func(p *project) { p.Apply(rig.Manifest("s", rig.LAN, rig.Edge)) },
		"a typo": func(p *project) {
			p.fails(strict(strings.Replace(publicServer, "cirros", "nope", 1)), "nothing matches")
		},
		"a volume that will not attach": func(p *project) {
			p.Sandbox.Configure(func(o *sandbox.Options) { o.FailVolumeAttach = true })
			p.fails(rig.Job{Manifest: publicServer}, "does not show it")
		},
	} {
		t.Run(name, func(t *testing.T) {
			onSandbox(t, plain, func(p *project) {
				p.Apply(publicServer)
				old := p.one("server/a").ID
				p.attachByHand(old)
				p.failNextImage()
				p.killAtBoot(nextImage(publicServer), map[bool]wire.Fault{false: wire.KilledBefore, true: wire.KilledAfter}[name == "a typo"])
				then(p)
				rig.Equal(p.t, "the old server", p.describe(old), "ACTIVE with ports: 2")
			})
		})
	}
}

func TestAServerThatStandsByAndCannotBeDeletedKeepsItsAddress(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(publicServer)
		old, job := p.one("server/a").ID, rig.Destroy("s")
		p.killAtBoot(nextImage(publicServer), wire.KilledBefore)
		job.Wrap = func(next http.RoundTripper) http.RoundTripper { return rig.Forbid("/servers/"+old, next) }
		p.fails(job, "server/a")
		p.wantCount("floatingip", 1)
		p.destroyClean("s")
	})
}

func TestARollAsksAgainWhenItHasUsedUpTheRoom(t *testing.T) {
	onSandbox(t, sandbox.Options{Quotas: map[string]int{"ram": 4200}}, func(p *project) {
		manifest := webSet("replicas: 2", onePort)
		p.Apply(manifest)
		var warned []bool
		job := rolling(larger(nextImage(manifest)))
		job.Confirm = func(plan *engine.Plan) (bool, error) {
			warned = append(warned, strings.Contains(fmt.Sprint(stepOf(&rig.Result{Plan: plan}, "server/web-1").Warnings), "deletes first"))
			return true, nil
		}
		p.Must(job)
		rig.Equal(p.t, "whether each plan warned", warned, []bool{false, true})
	})
}

func TestWhatIsAttachedWhileAServerStandsByMovesToTheSuccessor(t *testing.T) {
	for _, fault := range []wire.Fault{wire.KilledBefore, wire.KilledAfter} {
		t.Run(string(fault), func(t *testing.T) {
			onSandbox(t, plain, func(p *project) {
				p.Apply(withRootVolume)
				old := p.one("server/a").ID
				p.killAtBoot(nextImage(withRootVolume), fault)
				volume, port := p.attachByHand(old)
				p.Must(rolling(nextImage(withRootVolume)))
				p.wantCount("server", 1)
				p.wantAttached(p.one("server/a").ID, volume, port)
				p.MustBeQuiet(rolling(nextImage(withRootVolume)))
			})
		})
	}
}

// attachToSuccessor leaves a replacement whose successor is up, and has a volume and a port that were attached by hand.
func (p *project) attachToSuccessor() (old, volume, port string) {
	p.Apply(withRootVolume)
	old = p.one("server/a").ID
	p.killAtBoot(nextImage(withRootVolume), wire.KilledAfter)
	successors := slices.DeleteFunc(p.State().Kind("server"), func(r wire.Record) bool { return r.ID == old })
	volume, port = p.attachByHand(successors[0].ID)
	return old, volume, port
}

func TestWhatIsAttachedToASuccessorMovesBackWhenItIsUndone(t *testing.T) {
	for name, wrap := range map[string]func(http.RoundTripper) http.RoundTripper{"its image is there": nil, "its image has gone": rig.WithoutImages} {
		t.Run(name, func(t *testing.T) {
			onSandbox(t, plain, func(p *project) {
				old, volume, port := p.attachToSuccessor()
				job, warnings := rolling(withRootVolume), ""
				job.Wrap, job.Confirm = wrap, func(plan *engine.Plan) (bool, error) {
					for _, step := range plan.Steps {
						warnings += strings.Join(step.Warnings, "")
					}
					return true, nil
				}
				p.Must(job)
				rig.Equal(p.t, "whether the plan named the volume", strings.Contains(warnings, "moves to the server that stays: volume "+volume), true)
				rig.Equal(p.t, "the server", p.one("server/a").ID, old)
				p.wantAttached(old, volume, port)
				p.MustBeQuiet(job)
			})
		})
	}
}

func TestAMoveThatTheCloudRefusesSaysHowToGoOnWithoutIt(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		old, volume, port := p.attachToSuccessor()
		job := rolling(withRootVolume)
		job.Wrap = func(next http.RoundTripper) http.RoundTripper { return rig.Forbid(old+"/os-volume_attachments", next) }
		first, tag := p.one("server/a/port/main").ID, "berth.move.volume."+volume
		p.fails(job, "remove the tag "+tag+" from port "+first)
		p.user.Do(http.MethodDelete, "ports/"+first+"/tags/"+tag, "")
		p.Must(job)
		p.wantAttached(old, port)
	})
}

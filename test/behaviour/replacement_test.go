package behaviour

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// attachByHand gives a server a volume and a port that are not Berth's.
func (p *project) attachByHand(server string) (volume, port string) {
	volume = p.user.Create("volumes", `{"volume": {"size": 1}}`)
	port = p.user.Create("ports", `{"port": {"network_id": %q}}`, p.networkID("provider"))
	time.Sleep(time.Minute)
	p.user.Do(http.MethodPost, "servers/"+server+"/os-volume_attachments", `{"volumeAttachment": {"volumeId": %q}}`, volume)
	p.user.Do(http.MethodPost, "servers/"+server+"/os-interface", `{"interfaceAttachment": {"port_id": %q}}`, port)
	time.Sleep(time.Minute)
	return volume, port
}

func (p *project) wantAttached(server string, ids ...string) {
	p.t.Helper()
	for _, id := range ids {
		if r := p.byID(id); r.Fields["device_id"] != server && !strings.Contains(field(r, "attachments"), server) {
			p.t.Errorf("%s %s is not attached to %s", r.Kind, id, server)
		}
	}
}

func TestAReplacementThatFailsIsUndone(t *testing.T) {
	failures := map[string]func(*project, *rig.Job){
		"No valid host": func(p *project, _ *rig.Job) {
			p.Sandbox.Configure(func(o *sandbox.Options) { o.FailImage = "cirros-next" })
		},
		"Policy does not allow": func(_ *project, job *rig.Job) {
			job.Wrap = func(next http.RoundTripper) http.RoundTripper { return forbidBoots{next} }
		},
	}
	for words, fail := range failures {
		t.Run(words, func(t *testing.T) {
			onSandbox(t, plain, func(p *project) {
				p.Apply(publicServer)
				old, job := p.one("server/a").ID, rolling(nextImage(publicServer))
				volume, port := p.attachByHand(old)
				before := p.State().Shape(p.start)
				fail(p, &job)
				p.fails(job, "is back as it was", words)
				rig.Equal(p.t, "the server", p.one("server/a").ID, old)
				p.wantAttached(old, volume, port, p.one("server/a/port/main").ID)
				rig.Equal(p.t, "what differs", rig.Difference(before, p.State().Shape(p.start)), "")
			})
		})
	}
}

type forbidBoots struct{ http.RoundTripper }

func (f forbidBoots) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/servers") {
		return rig.Forbid("", f.RoundTripper).RoundTrip(r)
	}
	return f.RoundTripper.RoundTrip(r)
}

func TestAnInterruptedReplacementIsUndoneOnceItIsNotWanted(t *testing.T) {
	for name, next := range map[string]rig.Job{"spec": rolling(publicServer), "consent": {Manifest: nextImage(publicServer)}} {
		t.Run(name, func(t *testing.T) {
			onSandbox(t, plain, func(p *project) {
				p.Apply(publicServer)
				old, job := p.one("server/a").ID, rolling(nextImage(publicServer))
				job.Inject = func(call wire.Call) wire.Fault {
					return map[bool]wire.Fault{true: wire.KilledBefore}[strings.HasSuffix(call.Name, "/servers server/a")]
				}
				p.Run(job)
				rig.Equal(p.t, "its status after the kill", field(p.byID(old), "status"), "SHUTOFF")
				p.Run(next)
				rig.Equal(p.t, "its status", field(p.byID(old), "status"), "ACTIVE")
				p.wantAttached(old, p.one("server/a/port/main").ID)
				p.MustBeQuiet(rig.Job{Manifest: publicServer})
			})
		})
	}
}

func TestWhatWasAttachedByHandMovesToTheSuccessor(t *testing.T) {
	for name, quotas := range map[string]map[string]int{"standing by": nil, "deleting first": {"instances": 1}} {
		t.Run(name, func(t *testing.T) {
			onSandbox(t, sandbox.Options{Quotas: quotas}, func(p *project) {
				manifest := rig.Manifest("s", rig.LAN, "Server a: rootVolume: {sizeGiB: 2}, "+rig.Tiny+onePort)
				p.Apply(manifest)
				volume, port := p.attachByHand(p.one("server/a").ID)
				job := rolling(nextImage(manifest))
				job.PlanOnly = true
				step := stepOf(p.Must(job), "server/a")
				warnings := strings.Join(step.Warnings, "\n")
				if !strings.Contains(warnings, "volume "+volume+", port "+port) || strings.Contains(warnings, "deletes first") != (quotas != nil) || !strings.Contains(step.Why, "disk is lost") {
					p.t.Errorf("the plan says %q, and warns %q", step.Why, warnings)
				}
				p.Must(rolling(nextImage(manifest)))
				p.wantAttached(p.one("server/a").ID, volume, port)
				p.MustBeQuiet(rolling(nextImage(manifest)))
			})
		})
	}
}

func TestReplacementsShareTheRoomThatTheQuotaHas(t *testing.T) {
	onSandbox(t, sandbox.Options{Quotas: map[string]int{"instances": 4}}, func(p *project) {
		manifest := rig.Manifest("s", rig.LAN, "Server a: "+rig.Tiny+onePort, "Server b: "+rig.Tiny+onePort, "Server c: "+rig.Tiny+onePort)
		p.Apply(manifest)
		before := p.made("server")
		for _, write := range p.Must(rolling(strings.ReplaceAll(manifest, "cirros", "cirros-next"))).Line.Writes() {
			if write.Status == http.StatusForbidden {
				p.t.Errorf("%s was refused", write.Name)
			}
		}
		rig.Equal(p.t, "the number of new servers", len(p.made("server").Without(before)), 3)
	})
}

func TestAReplacementThatIsBoundToFailWritesNothing(t *testing.T) {
	for change, words := range map[string]string{
		"zone: nvoa, " + rig.Tiny:                            `no "nvoa"; its zones are nova`,
		"rootVolume: {sizeGiB: 2, type: sdd}, " + rig.Tiny:   `no "sdd"`,
		"image: {name: cirros-next}, flavor: {name: none}, ": "has no disk",
	} {
		onSandbox(t, plain, func(p *project) {
			p.Client("lab-admin").Create("flavors", `{"flavor": {"name": "none", "vcpus": 1, "ram": 512, "disk": 0}}`)
			p.Apply(rig.Manifest("s", rig.LAN, "Server a: "+rig.Tiny+onePort))
			p.failsUnwritten(with(rig.Manifest("s", rig.LAN, "Server a: "+change+onePort), engine.Request{AllowReplace: rig.AllowAll}), words)
		})
	}
}

func TestHardAntiAffinityDeletesFirstAndSaysSo(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := rig.Manifest("s", rig.LAN, "ServerGroup g: policy: AntiAffinity", "Server a: serverGroup: {ref: g}, "+rig.Tiny+onePort)
		p.Apply(manifest)
		job := rolling(nextImage(manifest))
		job.PlanOnly = true
		if warnings := strings.Join(stepOf(p.Must(job), "server/a").Warnings, ""); !strings.Contains(warnings, "deletes first") || !strings.Contains(warnings, "AntiAffinity") {
			p.t.Errorf("the plan warns %q", warnings)
		}
	})
}

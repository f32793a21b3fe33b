package behaviour

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func (p *anyCloud) checkedSet(update string) string {
	return p.manifest("ServerSet web: replicas: 2, "+update+"template: {"+p.machine+onePort+"}",
		"LoadBalancer lb: subnets: [{ref: lan/main}], listeners: [{name: a, port: 80, healthCheck: {}, members: [{serverSet: {ref: web}}]}]")
}

func TestATargetedRollDrainsEachServer(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		manifest := p.checkedSet("")
		p.Apply(manifest)
		var story []string
		job := with(nextGeneration(manifest), engine.Request{AllowReplace: rig.AllowAll, Targets: []cloud.Key{"serverset/web"}})
		job.Timeout = 2 * time.Hour
		for _, write := range p.Must(job).Line.Writes() {
			switch {
			case write.Action == "DeregisterTargets", strings.HasSuffix(write.Path, "/members") && strings.Count(write.Body, `"address"`) == 1:
				story = append(story, "drained")
			case write.Action == "TerminateInstances", strings.Contains(write.Body, "os-stop"):
				story = append(story, "stopped")
			}
		}
		rig.Equal(p.t, "the order", story, []string{"drained", "stopped", "drained", "stopped"})
	})
}

func TestARollWaitsForHealthUnlessToldNotTo(t *testing.T) {
	for update, replaced := range map[string]int{"": 1, "update: {waitForHealthy: false}, ": 2} {
		// The provider calls the new member healthy until its checks have failed.
		onSandbox(t, sandbox.Options{HealthTime: 30 * time.Second}, func(p *project) {
			manifest := (&anyCloud{machine: rig.Tiny}).checkedSet(update)
			p.Apply(manifest)
			before := p.made("server")
			address := rig.AddressOf(p.one("server/web-0/port/main"))
			p.Sandbox.Configure(func(o *sandbox.Options) { o.UnhealthyMembers = []string{address} })
			p.Run(rolling(nextImage(manifest)))
			rig.Equal(p.t, "the number of new servers", len(p.made("server").Without(before)), replaced)
		})
	}
}

func TestANewServerGetsTimeToStartBeforeOVNSendsItTraffic(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := (&anyCloud{machine: rig.Tiny}).checkedSet("update: {minReadySeconds: 90}, ")
		p.Apply(manifest)
		var booted time.Time
		job, joins := rolling(nextImage(manifest)), 0
		job.Inject = func(call wire.Call) wire.Fault {
			if strings.Contains(call.Name, "/servers server/") {
				booted = time.Now()
			} else if call.Write && strings.Count(call.Body, `"address"`) == 2 {
				joins++
				rig.Equal(p.t, fmt.Sprint("whether ", time.Since(booted), " is long enough"), time.Since(booted) > 90*time.Second, true)
			}
			return wire.NoFault
		}
		p.Must(job)
		rig.Equal(p.t, "the number of joins", joins, 2)
	})
}

func TestAResumedResizeWaitsForHealth(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := (&anyCloud{machine: rig.Tiny}).checkedSet("")
		p.Apply(manifest)
		address, job := rig.AddressOf(p.one("server/web-0/port/main")), rolling(larger(manifest))
		job.Inject = wire.At("/action", 2, wire.KilledBefore)
		p.Run(job)
		rig.Equal(p.t, "its status after the kill", field(p.one("server/web-0"), "status"), "VERIFY_RESIZE")
		p.Sandbox.Configure(func(o *sandbox.Options) { o.UnhealthyMembers = []string{address} })
		p.fails(rolling(larger(manifest)), "to be healthy")
		rig.Equal(p.t, "whether the other is as it was", strings.Contains(field(p.one("server/web-1"), "flavor"), "m1.tiny"), true)
	})
}

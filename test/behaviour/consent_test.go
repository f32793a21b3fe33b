package behaviour

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/test/rig"
)

var nextGeneration = strings.NewReplacer("image:", "generation: 1, image:").Replace

func TestConsentCoversOnlyTheTargets(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		manifest := p.manifest("Server db: "+p.machine+onePort,
			"Server web: userData: {value: '${berth.db}', vars: {db: {addressOf: {server: {ref: db}}}}}, "+p.machine+onePort)
		p.Apply(manifest)
		db, web := p.one("server/db").ID, p.one("server/web").ID
		p.Must(with(nextGeneration(manifest), engine.Request{AllowReplace: rig.AllowAll, Targets: []cloud.Key{"server/web"}}))
		rig.Equal(p.t, "whether db and web are kept", []bool{p.one("server/db").ID == db, p.one("server/web").ID == web}, []bool{true, false})
	})
}

func TestAWrittenNeverHoldsAgainstEveryFlag(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		manifest := p.manifest("Server db: replacePolicy: Never, " + p.machine + onePort)
		p.Apply(manifest)
		p.failsUnwritten(rolling(nextGeneration(manifest)), "replacePolicy is Never")
		p.failsUnwritten(rolling(larger(manifest)), "replacePolicy is Never")
		p.failsUnwritten(with(manifest, engine.Request{Replace: []cloud.Key{"server/db"}}), "replacePolicy is Never")
	})
}

func TestLiftingProtectionTakesAnApplyOfItsOwn(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		p.Apply(p.manifest("Stack s: deletionProtection: true", "Server db: "+p.machine+onePort))
		prune := with(p.manifest(), engine.Request{Prune: true})
		p.failsUnwritten(prune, "deletionProtection")
		p.Apply(p.manifest())
		p.Must(prune)
		rig.Equal(p.t, "the number of servers", len(p.marked("server/db")), 0)
	})
}

func TestALockedServerKeepsAllThatItNeeds(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		manifest := p.manifest("Server a: " + p.machine + publicPort)
		p.Apply(manifest)
		p.setLock(p.one("server/a").ID, true)
		p.failsUnwritten(rig.Destroy("s"), "server/a", "lift that first")
		p.failsUnwritten(rolling(nextGeneration(manifest)), "server/a", "lift that first")
		p.setLock(p.one("server/a").ID, false)
		p.destroyClean()
	})
}

func (p *anyCloud) setLock(server string, locked bool) {
	if p.aws != nil {
		p.aws.Do("ModifyInstanceAttribute", "InstanceId", server, "DisableApiTermination.Value", strconv.FormatBool(locked))
		return
	}
	p.openStack.user.Do(http.MethodPost, "servers/"+server+"/action", `{%q: null}`, map[bool]string{true: "lock", false: "unlock"}[locked])
}

func (p *anyCloud) stop(server string) {
	if p.aws != nil {
		p.aws.Do("StopInstances", "InstanceId.1", server)
		return
	}
	p.openStack.user.Do(http.MethodPost, "servers/"+server+"/action", `{"os-stop": null}`)
	time.Sleep(time.Minute)
}

func TestAServerThatCannotBeDeletedKeepsItsAddress(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(publicServer)
		before, job := p.State().Shape(p.start), rig.Destroy("s")
		job.Wrap = func(next http.RoundTripper) http.RoundTripper {
			return rig.Forbid("/servers/"+p.one("server/a").ID, next)
		}
		p.fails(job, "server/a")
		rig.Equal(p.t, "what differs", rig.Difference(before, p.State().Shape(p.start)), "")
	})
}

func TestAServerThatIsDownSaysSoAndGoesFirst(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		manifest := p.manifest("ServerSet web: replicas: 2, template: {" + p.machine + onePort + "}")
		p.Apply(manifest)
		p.stop(p.one("server/web-1").ID)
		status := object[*v1alpha1.ServerSet](p.Apply(manifest), "web").Status
		rig.Equal(p.t, "the status", []any{status.ReadyReplicas, status.Conditions[0].Reason}, []any{int32(1), v1alpha1.ReasonDown})

		// A resize leaves it stopped, so the set cannot spare the other.
		p.fails(rolling(larger(manifest)), "server/web-1 is down")
		var order []cloud.Key
		for _, event := range p.Must(rolling(nextGeneration(larger(manifest)))).Events {
			if event.Type == cloud.TypeServer && event.Outcome == engine.Done {
				order = append(order, event.Key)
			}
		}
		rig.Equal(p.t, "the order", slices.Compact(order), []cloud.Key{"server/web-1", "server/web-0"})
	})
}

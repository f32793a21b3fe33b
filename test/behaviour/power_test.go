package behaviour

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/test/rig"
)

func TestAStoppedServerIsReadyAndGetsNoTraffic(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		apply := func(second string, generation int) string {
			result := p.Must(with(p.manifest(
				fmt.Sprintf("ServerSet web: replicas: 2, instances: {'1': {%s}}, template: {generation: %d, %s%s}", second, generation, p.machine, onePort),
				"LoadBalancer lb: subnets: [{ref: lan/main}], listeners: [{name: a, port: 80, members: [{serverSet: {ref: web}}]}]",
			), engine.Request{AllowReplace: rig.AllowAll}))
			set := object[*v1alpha1.ServerSet](result, "web").Status
			stopped := set.Servers[1].State == "SHUTOFF" || set.Servers[1].State == "stopped"
			return fmt.Sprint("stopped ", stopped, ", ready ", set.ReadyReplicas, ", members ", len(object[*v1alpha1.LoadBalancer](result, "lb").Status.Listeners[0].Members))
		}
		rig.Equal(p.t, "at first", apply("", 0), "stopped false, ready 2, members 2")
		rig.Equal(p.t, "once stopped", apply("powerState: Stopped", 0), "stopped true, ready 2, members 1")
		rig.Equal(p.t, "after a roll", apply("powerState: Stopped", 1), "stopped true, ready 2, members 1")
		rig.Equal(p.t, "once started", apply("powerState: Running", 1), "stopped false, ready 2, members 2")
		p.destroyClean()
	})
}

func TestRunningBringsBackAServerThatNovaHasDownInAnyWay(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		running := rig.Manifest("s", rig.LAN, "Server a: powerState: Running, "+rig.Tiny+onePort)
		p.Apply(running)
		for _, action := range []string{"os-stop", "pause", "shelve"} {
			p.user.Do(http.MethodPost, "servers/"+p.one("server/a").ID+"/action", `{%q: null}`, action)
			time.Sleep(time.Minute)
			p.Apply(running)
			rig.Equal(p.t, "the status after "+action, field(p.one("server/a"), "status"), "ACTIVE")
		}
	})
}

func TestASetRollsOnUserDataOnlyIfItAsksTo(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		set := func(rolls bool, data string) string {
			return p.manifest(fmt.Sprintf("ServerSet web: update: {rollOnUserData: %v}, template: {%s%s%s}", rolls, data, p.machine, onePort))
		}
		allowed := engine.Request{AllowReplace: rig.AllowAll}
		p.Apply(set(true, ""))
		for _, data := range []string{"userData: {value: one}, ", "userData: {value: two}, ", ""} {
			before := p.one("server/web-0").ID
			p.MustBeQuiet(with(set(false, data), allowed))
			p.failsUnwritten(rig.Job{Manifest: set(true, data)}, "userData cannot change in place")
			p.Must(with(set(true, data), allowed))
			rig.Equal(p.t, "whether the server stayed", p.one("server/web-0").ID == before, "false")
			p.MustBeQuiet(with(set(true, data), allowed))
		}
	})
}

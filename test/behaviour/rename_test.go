package behaviour

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	"github.com/berth/berth/test/rig"
)

func (p *anyCloud) ids() []string {
	var ids []string
	for _, record := range p.State() {
		ids = append(ids, record.ID)
	}
	slices.Sort(ids)
	return ids
}

func TestARenameMakesAndDeletesNothing(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		trunk, objects := "", []string{
			"SecurityGroup web-new: renamedFrom: web, ingress: [{securityGroup: {ref: web-new}, protocol: TCP, portRange: 80}]",
			"PublicIP door-new: renamedFrom: door",
			"Port vip-new: renamedFrom: vip, network: {ref: lan}, publicIP: {from: {publicIP: {ref: door-new}}}",
			"PublicIPPool spare-new: renamedFrom: spare, size: 1",
			"LoadBalancer front-new: renamedFrom: front, publicIP: {}, subnets: [{ref: lan/main}], " +
				"listeners: [{name: http-new, renamedFrom: http, port: 80, members: [{serverSet: {ref: app-new}}]}]",
		}
		if p.aws == nil {
			trunk = ", trunk: {subports: [{name: voice-new, renamedFrom: voice, vlan: 7, network: {ref: lan}}]}"
		} else {
			objects = append(objects, "ServerGroup apart-new: renamedFrom: apart, policy: AntiAffinity", "KeyPair admin-new: renamedFrom: admin, publicKey: "+firstKey)
		}
		after := p.manifest(append(objects, "ServerSet app-new: renamedFrom: app, replicas: 2, update: {rollOnUserData: true}, template: {"+p.machine+
			"userData: {value: hello}, dataVolumes: [{name: logs-new, renamedFrom: logs, sizeGiB: 1, device: /dev/sdf, retain: false}], "+
			"ports: [{name: main-new, renamedFrom: main, network: {ref: lan}, securityGroups: [{ref: web-new}], publicIP: {}"+trunk+"}]}")...)
		p.Apply(rig.BeforeRename(after))
		before := p.ids()

		for _, step := range p.Must(rig.Job{Manifest: after, PlanOnly: true, Request: engine.Request{Prune: true}}).Plan.Steps {
			if step.Action != engine.None && step.Action != engine.Update || len(step.Warnings) > 0 {
				p.t.Errorf("the plan would %s %s: %s %v", step.Action, step.Subject(), step.Why, step.Warnings)
			}
		}
		p.Must(with(after, engine.Request{Prune: true}))
		rig.Equal(p.t, "the IDs", p.ids(), fmt.Sprint(before))
		rig.Equal(p.t, "whether the name followed", strings.Contains(fmt.Sprint(p.one("server/app-new-1").Fields), "s-app-new-1"), "true")
		p.MustBeQuiet(with(strings.ReplaceAll(rig.BeforeRename(strings.ReplaceAll(after, "-new", "-NEW")), "-NEW", "-new"), engine.Request{Prune: true}))
		p.destroyClean()
	})
}

func TestARenameGoesAlongWithAReplacementAndADroppedPart(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		p.Apply(p.manifest("Server a: " + p.machine + "ports: [{name: main, network: {ref: lan}, publicIP: {}}, {name: extra, network: {ref: lan}}]"))
		address, server := p.one("server/a/port/main/ip").ID, p.one("server/a").ID
		p.Must(with(p.manifest("Server b: renamedFrom: a, generation: 1, "+p.machine+publicPort), engine.Request{AllowReplace: rig.AllowAll}))
		rig.Equal(p.t, "the address, whether the server stayed, and what has the old name",
			[]any{p.one("server/b/port/main/ip").ID, p.one("server/b").ID == server, len(p.marked("server/a")) + len(p.marked("server/a/port/extra"))}, "["+address+" false 0]")
		p.destroyClean()
	})
}

func TestARenamedSetTakesAlongWhatIsBeyondItsReplicas(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		apply := func(name, spec string) {
			set := []cloud.Key{cloud.KindServerSet.Key(name)}
			p.Must(with(p.manifest("ServerSet "+name+": "+spec+", template: {"+p.machine+"dataVolumes: [{name: data, sizeGiB: 1, device: /dev/sdf}], "+onePort+"}"),
				engine.Request{Targets: set, Absent: set}))
		}
		apply("web", "replicas: 2")
		volume := p.one("server/web-1/volume/data").ID
		apply("app", "renamedFrom: web, replicas: 1")
		rig.Equal(p.t, "the servers beyond the replicas", len(p.marked("server/web-1"))+len(p.marked("server/app-1")), 0)
		apply("app", "replicas: 2")
		rig.Equal(p.t, "the second server's volume", p.one("server/app-1/volume/data").ID, volume)
	})
}

func TestARenamedPartIsRenamedBeyondASetsReplicas(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		apply := func(replicas, name, renaming string) {
			p.Apply(p.manifest("ServerSet web: replicas: " + replicas + ", template: {" + p.machine + "dataVolumes: [{name: " + name + renaming + ", sizeGiB: 1, device: /dev/sdf}], " +
				"ports: [{name: " + name + renaming + ", network: {ref: lan}, publicIP: {retain: true}}]}"))
		}
		held := func(name string) []string {
			return []string{p.one(cloud.Key("server/web-1/volume/" + name)).ID, p.one(cloud.Key("server/web-1/port/" + name + "/ip")).ID}
		}
		apply("2", "old", "")
		before := held("old")
		apply("1", "new", ", renamedFrom: old")
		apply("2", "new", "")
		rig.Equal(p.t, "the second server's volume and address", held("new"), before)
	})
}

func TestAPartOfOneInstanceIsRenamedBeyondASetsReplicas(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		apply := func(replicas, name string) {
			p.Apply(p.manifest("ServerSet web: replicas: " + replicas + ", template: {" + p.machine + onePort + "}, " +
				`instances: {"1": {dataVolumes: [{name: ` + name + ", sizeGiB: 1, device: /dev/sdf}]}}"))
		}
		apply("2", "old")
		before := p.one("server/web-1/volume/old").ID
		apply("1", "new, renamedFrom: old")
		apply("2", "new")
		rig.Equal(p.t, "the second server's volume", p.one("server/web-1/volume/new").ID, before)
	})
}

func TestARenameOntoWhatExistsDeletesNeither(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		p.Apply(p.manifest("PublicIP a: retain: false", "PublicIP b: retain: false"))
		p.failsUnwritten(with(p.manifest("PublicIP b: renamedFrom: a"), engine.Request{Prune: true}), "renamedFrom")
	})
}

func TestAPortThatGetsANewNameIsWarnedOf(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		named := func(name string) string {
			return p.manifest("Server a: " + p.machine + "ports: [{name: main, network: {ref: lan}}, {name: " + name + ", network: {ref: lan}, publicIP: {}}]")
		}
		p.Apply(named("wan"))
		warnings := stepOf(p.Must(rig.Job{Manifest: named("outside"), PlanOnly: true}), "server/a/port/wan/ip").Warnings
		rig.Equal(p.t, "whether the warning names the way out", strings.Contains(fmt.Sprint(warnings), "renamedFrom"), "true")
	})
}

func TestAMarkThatNovaCannotRewriteIsNotRenamed(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(rig.Manifest("s", "ServerGroup a: policy: Affinity"))
		p.failsUnwritten(strict(rig.Manifest("s", "ServerGroup b: renamedFrom: a, policy: Affinity")), "cannot rewrite the mark")
	})
}

func TestAFormerNameThatIsInUseIsRefused(t *testing.T) {
	for want, objects := range map[string][]string{
		"publicip/a is still declared":             {"PublicIP a: retain: true", "PublicIP b: renamedFrom: a"},
		`is renamed from "a" already`:              {"PublicIP b: renamedFrom: a", "PublicIP c: renamedFrom: a"},
		"is its own name":                          {"PublicIP a: renamedFrom: a"},
		`the name "A/b" is not valid`:              {"PublicIP a: renamedFrom: A/b"},
		"server/web-1 is still declared":           {"Server web-1: " + rig.Tiny + onePort, "ServerSet app: renamedFrom: web, replicas: 3, template: {" + rig.Tiny + onePort + "}"},
		"server/web-0/port/main is still declared": {"ServerSet web: replicas: 3, template: {" + rig.Tiny + "ports: [{name: main, network: {ref: lan}}, {name: b, renamedFrom: main, network: {ref: lan}}]}"},
		"server/web-7/volume/a is still declared":  {"ServerSet web: template: {" + rig.Tiny + onePort + `}, instances: {"7": {dataVolumes: [{name: a, sizeGiB: 1}, {name: b, renamedFrom: a, sizeGiB: 1}]}}`},
	} {
		_, err := manifest.Parse("stack.yaml", []byte(rig.Manifest("s", append(objects, rig.LAN)...)), manifest.Options{})
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Count(text, "stack.yaml") != 1 {
			t.Errorf("want one error that says %q, got %v", want, err)
		}
	}
}

package behaviour

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

func TestARenamedSubnetKeepsItsResourcesAndPorts(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		manifest := p.manifest("Server a: " + p.machine + publicPort)
		p.Apply(manifest)
		before := p.State()
		renamed := strings.NewReplacer("{name: main, cidr", "{name: front, cidr", "lan/main", "lan/front").Replace(manifest)
		p.Must(strict(renamed))
		rig.Equal(p.t, "what was made or deleted", append(p.State().Without(before), before.Without(p.State())...), rig.State{})
		p.one("network/lan/subnet/front")
		rig.Equal(p.t, "whether a mark has the old name", strings.Contains(fmt.Sprint(p.State()), "lan.main"), false)
		p.MustBeQuiet(rig.Job{Manifest: renamed})
		p.destroyClean()
	})
}

func TestADroppedTagGoesAndOthersStay(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		manifest := func(tags string) string { return p.manifest("Server a: tags: [" + tags + "], " + p.machine + onePort) }
		p.Apply(manifest("cost-42=a, tier=b"))
		p.tagByHand(p.one("server/a").ID, "theirs")
		for _, tags := range []string{"cost-43=a, tier=b", ""} {
			p.Apply(manifest(tags))
			for _, tag := range []string{"cost-42", "cost-43", "tier", "theirs"} {
				rig.Equal(p.t, "whether it has "+tag, strings.Contains(p.either(p.one("server/a"), "tags", "tagSet"), tag), strings.Contains(tags+"theirs", tag))
			}
			p.MustBeQuiet(rig.Job{Manifest: manifest(tags)})
		}
	})
}

func (p *anyCloud) tagByHand(server, tag string) {
	if p.aws != nil {
		p.aws.Do("CreateTags", "ResourceId.1", server, "Tag.1.Key", tag, "Tag.1.Value", "")
		return
	}
	p.openStack.user.Do(http.MethodPut, "servers/"+server+"/tags/"+tag, "")
}

func TestADroppedSettingIsReset(t *testing.T) {
	manifest := func(network, port, balancer string) string {
		return rig.Manifest("s", "Network lan: subnets: [{name: main, cidr: 10.0.0.0/24}]"+network, "Port p: network: {ref: lan}"+port,
			"LoadBalancer lb: subnets: [{ref: lan/main}]"+balancer)
	}
	onSandbox(t, plain, func(p *project) {
		p.Apply(manifest("", "", ""))
		want := p.State().Shape(p.start)
		p.destroyClean("s")
		p.Apply(manifest(", tags: [a], openstack: {mtu: 1300}", ", openstack: {dnsName: db, portSecurity: false}", ", tags: [b]"))
		p.Apply(manifest("", "", ""))
		rig.Equal(p.t, "what differs", rig.Difference(want, p.State().Shape(p.start)), "")
	})
}

func TestAPortOnAStrangersRouterStaysThere(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := rig.Manifest("s", "Port p: network: {name: provider}")
		p.Apply(manifest)
		router, port := p.user.Create("routers", `{"router": {}}`), p.one("port/p").ID
		p.user.Do(http.MethodPut, "routers/"+router+"/add_router_interface", `{"port_id": %q}`, port)
		p.MustBeQuiet(rig.Job{Manifest: manifest})
		p.failsUnwritten(rig.Destroy("s"), "is attached to "+router)
	})
}

func TestTagsAreTakenBackUpToTheLimit(t *testing.T) {
	manifest := func(first, count int) string {
		tags := make([]string, count+1)
		for i := range tags {
			tags[i] = fmt.Sprint("t-", first+i)
		}
		return rig.Manifest("s", rig.LAN, "Server a: tags: ["+strings.Join(tags, ", ")+"], "+rig.Tiny+onePort,
			"Port p: network: {ref: lan}, openstack: {portSecurity: false}, tags: ["+strings.Join(tags[:count], ", ")+"]")
	}
	onSandbox(t, plain, func(p *project) {
		for _, step := range [][2]int{{0, 39}, {0, 47}, {1, 47}, {100, 47}, {100, 2}} {
			p.Apply(manifest(step[0], step[1]))
			got := []int{strings.Count(field(p.one("port/p"), "tags"), "t-"), strings.Count(field(p.one("server/a"), "tags"), "t-")}
			rig.Equal(p.t, "the counts of tags", got, []int{step[1], step[1] + 1})
			p.MustBeQuiet(rig.Job{Manifest: manifest(step[0], step[1])})
		}
		p.failsUnwritten(strict(strings.Replace(manifest(0, 47), "false}, tags: [", "false}, tags: [more, ", 1)), "48 tags", "room for 47")
	})
}

func TestADroppedProfileKeyGoesAndNovasStay(t *testing.T) {
	onSandbox(t, sandbox.Options{AllowAdminAttributes: true}, func(p *project) {
		manifest := func(options string) string {
			return rig.Manifest("s", rig.LAN, "Server a: "+rig.Tiny+"ports: [{name: main, network: {ref: lan}, openstack: {"+options+"}}]")
		}
		p.Apply(manifest("bindingProfile: {capabilities: [switchdev], values: {a: b, c: d}}"))
		port := p.one("server/a/port/main").ID
		p.user.Do(http.MethodPut, "ports/"+port, `{"port": {"binding:profile": {"a": "b", "c": "d", "capabilities": ["rx"], "pci_slot": "1"}}}`)
		for _, step := range [][2]string{{"bindingProfile: {values: {c: e}}", "map[c:e capabilities:[rx] pci_slot:1]"}, {"", "map[capabilities:[rx] pci_slot:1]"}} {
			p.Apply(manifest(step[0]))
			rig.Equal(p.t, "the profile", field(p.byID(port), "binding:profile"), step[1])
			p.MustBeQuiet(rig.Job{Manifest: manifest(step[0])})
		}
	})
}

func TestAPortWhoseGroupsAreDroppedGetsTheDefault(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		usual := p.user.List("security-groups?name=default")[0].ID
		p.user.Create("security-groups", `{"security_group": {"name": "wide-open"}}`)
		manifest := func(groups string) string {
			return rig.Manifest("s", rig.LAN, "SecurityGroup g: ", "Port p: network: {ref: lan}"+groups)
		}
		for _, groups := range []string{"[{name: wide-open}, {ref: g}]", "[]"} {
			p.Apply(manifest(", securityGroups: " + groups))
			p.Apply(manifest(""))
			rig.Equal(p.t, "the groups after "+groups, field(p.one("port/p"), "security_groups"), []string{usual})
			p.MustBeQuiet(rig.Job{Manifest: manifest("")})
		}
	})
}

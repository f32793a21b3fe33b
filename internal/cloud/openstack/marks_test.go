package openstack_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
)

func TestMarksAsStored(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		p.apply("Network lan {description: office, tags: [blue], retain: true, subnets: [{name: main, cidr: 10.0.0.0/24}]}", edge,
			"Route r {router: {ref: edge}, destination: 10.1.0.0/16, nextHop: {address: 10.0.0.9}}",
			"ServerGroup g {policy: SoftAntiAffinity}", server("generation: 2, serverGroup: {ref: g}, metadata: {role: web}"))
		p.expect(p.the("network", "s-lan"), "description", `"berth/1 s cli network/lan retain | office"`)
		p.expect(p.the("network", "s-lan"), "tags", `"blue"`, `"berth1.s.`+cloud.Key("network/lan").Digest()+`r"`)
		p.expect(p.the("router", "s-edge"), "tags", `"br1.s.`+cloud.Key("route/r").Digest()+cloud.RouteHash("10.1.0.0/16", "10.0.0.9")+`"`)
		p.expect(p.the("port", "s-edge-lan.main"), "description", `"berth/1 s cli router/edge/interface/lan.main"`)
		group := p.the("server_group", "berth/1 s cli servergroup/g")
		p.expect(p.the("server", "s-web"), "tags", `"berth.s"`, `"berth1.s.`+cloud.Key("server/web").Digest()+`"`)
		p.expect(p.the("server", "s-web"), "metadata", `"berth.mark":"berth/1 s cli server/web"`, `"berth.note.generation":"2"`,
			`"berth.made.server-group":"`+group.ID, `"berth.made.user-data":"none"`, `"berth.keys":"`+cloud.Hash(5, "role")+`"`)
	})
}

func TestAnEditedDescriptionIsRepairedAndKeepsItsText(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		p.apply(lan)
		driver, id := p.driver(), p.the("network", "s-lan").ID
		p.call("demo", "PUT", "/network/v2.0/networks/"+id, `{"network": {"description": "ask Ana"}}`)
		live, err := driver.Get(p.Context(), cloud.TypeNetwork, id)
		if err != nil || live.Mark == nil || live.Mark.Key != "" || !live.MarkIncomplete {
			p.Fatalf("the tag alone gave %+v: %v", live, err)
		}
		mark := cloud.NewMark("s", cloud.ManagerCLI, "network/lan")
		mark.Protect = true
		if _, err := driver.SetMark(p.Context(), live, &mark); err != nil {
			p.Fatal(err)
		}
		p.expect(p.the("network", "s-lan"), "description", `"berth/1 s cli network/lan protect | ask Ana"`)
		p.expect(p.the("network", "s-lan"), "tags", `["berth1.s.`+mark.Digest+`p"]`)
	})
}

func TestAMarkNeverCutsTheUsersText(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		id := p.call("demo", "POST", "/network/v2.0/networks", `{"network": {"name": "old", "description": "%s"}}`, strings.Repeat("x", 250))
		wantError(p.T, p.try("Network old {adopt: {id: "+id+"}}"), "leaves no room for the mark; shorten it by 23 characters")
	})
}

func TestDeadlockedTagWritesAreRepeatedAtOnce(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		driver := p.driver()
		port, err := driver.Get(p.Context(), cloud.TypePort, p.the("port", "reserved-1").ID)
		p.line.Inject = wire.At("/tags/", 1, wire.ServerError)
		if err == nil {
			_, err = driver.SetClaim(p.Context(), port, cloud.NewMark("s", cloud.ManagerCLI, "server/web/port/a"), true)
		}
		if cloud.ClassOf(err) != cloud.Retry {
			p.Errorf("%v has class %d", err, cloud.ClassOf(err))
		}
	})
}

func TestDisownLeavesOnlyTheUsersLabels(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		p.apply(lan, server("tags: [blue], metadata: {role: web}"))
		if err := p.run(engine.Request{Disown: true, Targets: []cloud.Key{"server/web"}}); err != nil {
			p.Fatal(err)
		}
		p.expect(p.the("server", "s-web"), "tags", `["blue"]`)
		p.expect(p.the("server", "s-web"), "metadata", `{"role":"web"}`)
		p.expect(p.the("port", "s-web-a"), "description", `""`)
		p.expect(p.the("port", "s-web-a"), "tags", `[]`)
	})
}

// FuzzLeases holds that a lease shows to its own stack and no other, whatever its holder is called.
func FuzzLeases(f *testing.F) {
	f.Add("web", "web-2", "a1b2 ana@laptop")
	f.Add("web-2", "web", "web berth-lease/1 web "+strings.Repeat("é", 300))
	f.Fuzz(func(t *testing.T, stack, other, holder string) {
		if !cloud.IsLabel(stack, cloud.MaxStackName) || !cloud.IsLabel(other, cloud.MaxStackName) || stack == other || !utf8.ValidString(holder) {
			return
		}
		inProject(t, sandbox.Options{}, func(p *project) {
			leaser := p.driver().Traits().Leaser
			made, err := leaser.CreateLease(p.Context(), stack, holder)
			if err != nil {
				p.Fatal(err)
			}
			own, err := leaser.Leases(p.Context(), stack)
			if err != nil || len(own) != 1 || own[0].ID != made.ID || !strings.HasPrefix(holder, own[0].Holder) || len(own[0].Holder) < min(len(holder), 100) {
				p.Fatalf("the stack sees %+v: %v", own, err)
			}
			if others, err := leaser.Leases(p.Context(), other); err != nil || len(others) > 0 {
				p.Fatalf("stack %s sees %+v: %v", other, others, err)
			}
		})
	})
}

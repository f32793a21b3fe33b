package plan

import (
	"errors"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
)

// keeping is a cloud where a server can stand by. A plan only asks whether it is.
var keeping = cloud.Traits{Keeper: struct{ cloud.Keeper }{}}

func withSpec(desired *cloud.Desired, edit func(*cloud.Spec)) *cloud.Desired {
	return edited(desired, func(d *cloud.Desired) {
		d.Spec = func(v cloud.View) cloud.Spec { return *edited(new(desired.Spec(v)), edit) }
	})
}

func inState(r *cloud.Resource, state cloud.State) *cloud.Resource {
	return edited(r, func(r *cloud.Resource) { r.State = state })
}

func down(r *cloud.Resource) *cloud.Resource {
	return edited(r, func(r *cloud.Resource) { r.Down = true })
}

func TestRuleConsentIsNarrow(t *testing.T) {
	never := edited(largerServer, func(d *cloud.Desired) { d.NeverReplace = true })
	web := edited(declare(cloud.TypeServer, "server/web"), func(d *cloud.Desired) {
		d.Spec = func(v cloud.View) cloud.Spec { v.Need("server/a"); return cloud.Spec{} }
	})
	check(t,
		scene{name: "Never against allow", desired: all(never), observed: all(server), request: consent, steps: all("s1 replace blocked consent")},
		scene{name: "Never against replace", desired: all(never), observed: all(server), request: Request{Replace: all[cloud.Key]("server/a")}, steps: all("s1 replace blocked consent")},
		scene{
			name: "what a target needs", desired: all(largerServer, web), observed: all(server),
			request: Request{AllowReplace: consent.AllowReplace, Targets: all[cloud.Key]("server/web")}, steps: all("server/web create planned"),
		},
	)
}

func TestRuleKeepDisk(t *testing.T) {
	resized := declare(cloud.TypeServer, "server/a", size("large", cloud.Restart))
	impossible := declare(cloud.TypeServer, "server/a", cloud.Field{Name: "size", Value: cloud.ValueOf("large"), Change: cloud.Restart, Impossible: "it cannot"})
	keeps := edited(declare(cloud.TypeServer, "server/a"), func(d *cloud.Desired) { d.KeepsDisk = true })
	disk := edited(withMark(ours(cloud.TypeVolume, "v1", "server/a/root"), retained), func(r *cloud.Resource) { r.AttachedTo = "s1" })
	check(t,
		scene{name: "no consent", desired: all(resized), observed: all(server), steps: all("s1 update blocked consent")},
		scene{name: "consent", desired: all(resized), observed: all(server), request: consent, steps: all("s1 update planned")},
		scene{name: "impossible", desired: all(impossible), observed: all(server), request: consent, steps: all("s1 update blocked keep the disk")},
		scene{name: "asked for", desired: all(impossible), observed: all(server), request: Request{Replace: all[cloud.Key]("server/a")}, steps: all("s1 replace planned")},
		scene{name: "retain not applied", desired: all(keeps), observed: all(server), request: destroy, steps: all("s1 delete blocked keep the disk")},
		scene{name: "the disk of a server that stays", desired: all(keeps), observed: all(server, disk), request: Request{IncludeRetained: true}},
		scene{name: "the disk of a server that goes", observed: all(server, disk), request: destroy, steps: all("s1 delete planned", "v1 retain done")},
	)
}

func TestRuleRollback(t *testing.T) {
	roomy := withSpec(largerServer, func(s *cloud.Spec) { s.Room, s.Holds = 1, all("p1") })
	standing := edited(server, func(r *cloud.Resource) { r.Standby = &cloud.Standby{Ports: all("p1"), Bare: true} })
	successor := edited(ours(cloud.TypeServer, "s2", "server/a"), func(r *cloud.Resource) { cloud.SetField(r, "size", "large") })
	failed := edited(inState(successor, cloud.Failed), func(r *cloud.Resource) { r.NeverServed = true })
	noteFailure := func(h *History, p *Plan) { h.NoteFailure(p.DecisionFor("server/a"), "no host") }
	for _, row := range []struct {
		scene
		op Operation
		on string
	}{
		{scene{name: "there is room", desired: all(roomy), observed: all(server), request: consent}, OpSupersede, "s1"},
		{scene{name: "there is none", desired: all(largerServer), observed: all(server), request: consent}, OpReplace, "s1"},
		{scene{name: "it still runs", desired: all(roomy), observed: all(standing, heldBy(port, "s1")), request: consent}, OpStandBy, "s1"},
		{scene{name: "it has its port", desired: all(roomy), observed: all(down(standing), heldBy(port, "s1")), request: consent}, OpDetach, "s1"},
		{scene{name: "it is bare", desired: all(roomy), observed: all(down(standing), port), request: consent}, OpCreate, "s1"},
		{scene{name: "the successor boots", desired: all(roomy), observed: all(down(standing), inState(successor, cloud.Pending))}, OpAwait, "s2"},
		{scene{name: "the successor is up", desired: all(roomy), observed: all(down(standing), successor)}, OpRetire, "s1"},
		{scene{name: "the successor never came up", desired: all(roomy), observed: all(down(standing), failed)}, OpRetire, "s2"},
		{scene{name: "the successor ran and failed", desired: all(roomy), observed: all(down(standing), inState(successor, cloud.Failed))}, OpNone, "s1"},
		{scene{name: "after a failure", desired: all(roomy), observed: all(down(standing), port), request: consent, earlier: noteFailure}, OpAttach, "s1"},
		{scene{name: "without consent", desired: all(roomy), observed: all(down(standing), heldBy(port, "s1"))}, OpRestore, "s1"},
		{scene{name: "not tried twice", desired: all(roomy), observed: all(server), request: consent, earlier: noteFailure}, OpNone, "s1"},
	} {
		row.traits, row.desired = keeping, append(row.desired, aPort)
		if d := row.plan(t).DecisionFor("server/a"); d.Op != row.op || d.Target.ID != row.on {
			t.Errorf("%s: the operation is %d on %s, want %d on %s", row.name, d.Op, d.Target.ID, row.op, row.on)
		}
	}
}

func TestRuleRoll(t *testing.T) {
	a, b := ours(cloud.TypeServer, "s1", "server/a"), ours(cloud.TypeServer, "s2", "server/b")
	rolls := all(&cloud.Roll{Servers: all[cloud.Key]("server/a", "server/b"), MaxUnavailable: 1})
	both := all(largerServer, declare(cloud.TypeServer, "server/b", size("large", cloud.Replace)))
	check(t, scene{
		name: "another stays down", desired: all(largerServer, declare(cloud.TypeServer, "server/b")), rolls: rolls, observed: all(a, down(b)),
		request: consent, steps: all("s1 replace blocked roll"),
	}, scene{
		name: "another has failed", desired: both, rolls: rolls, observed: all(a, b), request: consent,
		earlier: func(h *History, p *Plan) { h.NoteFailure(p.DecisionFor("server/a"), "no host") },
		steps:   all("s1 replace blocked rollback", "s2 replace waiting"),
	})
	p := scene{desired: both, rolls: rolls, observed: all(a, down(b)), request: consent}.plan(t)
	if after := p.RollPosition("server/a").After; len(after) != 1 || after[0] != "server/b" || p.RollPosition("server/b") != nil {
		t.Errorf("server/a goes after %v, want the one that is down", after)
	}
}

func TestRuleLocked(t *testing.T) {
	address := edited(ours(cloud.TypePublicIP, "a1", "publicip/a"), func(r *cloud.Resource) { r.Port = "p1" })
	route := ours(cloud.TypeRoute, "r1", "route/r")
	needs := scene{
		observed: all(heldBy(port, "s1"), network, address, route), request: destroy,
		uses:   map[string][]cloud.Use{"p1": {{ID: "n1"}}, "r1": {{ID: "n1"}}},
		traits: cloud.Traits{Types: all(cloud.TypeInfo{Type: cloud.TypeRoute, Supports: true})},
	}
	with := func(name string, server *cloud.Resource, steps ...string) scene {
		return *edited(&needs, func(s *scene) { s.name, s.observed, s.steps = name, append(all(server), needs.observed...), steps })
	}
	locked := edited(server, func(r *cloud.Resource) { r.Lock = "is locked" })
	check(t,
		with("free", server, "s1 delete planned", "p1 delete planned", "n1 delete planned", "a1 delete planned", "r1 delete planned"),
		with("locked", locked, "s1 delete blocked locked", "p1 delete waiting", "n1 delete waiting", "a1 delete waiting", "r1 delete waiting"),
		with("retained", withMark(server, retained), "s1 retain done", "p1 retain done", "n1 retain done", "a1 retain done", "r1 retain done"),
		scene{name: "replaced", desired: all(largerServer), observed: all(locked), request: consent, steps: all("s1 replace blocked locked")},
	)
}

func TestRuleProtection(t *testing.T) {
	protected := withMark(server, func(m *cloud.Mark) { m.Protect = true })
	check(t, scene{
		name: "absent", desired: all(aNetwork), observed: all(protected, network), request: Request{Absent: all[cloud.Key]("server/a")},
		steps: all("s1 delete blocked protection"),
	})
	for observed, refused := range map[*cloud.Resource]bool{protected: true, server: false} {
		err := scene{desired: all(aNetwork), observed: all(observed), request: Request{Prune: true}}.plan(t).CheckStack()
		if (err != nil) != refused {
			t.Errorf("with protection %v, a prune ends in %v", refused, err)
		}
	}
}

func TestAnUnreadableBalancerIsKnownByItsPort(t *testing.T) {
	for stack, refused := range map[string]bool{"s": true, "other": false} {
		err := scene{
			observed: all(edited(foreign(cloud.TypePort, "vip"), func(r *cloud.Resource) { r.MadeFor = stack })), request: destroy,
			unread: map[cloud.Type]error{cloud.TypeLoadBalancer: errors.New("forbidden")},
			traits: cloud.Traits{Types: []cloud.TypeInfo{{Type: cloud.TypeLoadBalancer}, {Type: cloud.TypePort}}},
		}.plan(t).CheckStack()
		if (err != nil && strings.Contains(err.Error(), "forbidden")) != refused {
			t.Errorf("with a balancer of stack %s, the error is %v", stack, err)
		}
	}
}

func TestRenames(t *testing.T) {
	old := edited(ours(cloud.TypeSubnet, "x1", "network/lan/subnet/old"), func(r *cloud.Resource) { r.Identity = "10.0.0.0/24" })
	renamed := func(fields ...cloud.Field) *cloud.Desired {
		return withSpec(declare(cloud.TypeSubnet, "network/lan/subnet/new", fields...), func(s *cloud.Spec) { s.Identity = old.Identity })
	}
	check(t,
		scene{name: "the same", desired: all(aNetwork, renamed()), observed: all(network, old), steps: all("x1 update planned")},
		scene{
			name: "a fixed field differs", desired: all(aNetwork, renamed(size("large", cloud.Refused))), observed: all(network, old),
			steps: all("x1 delete planned", "network/lan/subnet/new create planned"),
		},
	)
}

func TestRenamedFrom(t *testing.T) {
	old, prune := ours(cloud.TypePort, "p0", "port/old"), Request{Prune: true}
	fixed := cloud.Traits{Types: all(cloud.TypeInfo{Type: cloud.TypePort, FixedMark: true})}
	check(t,
		scene{name: "without it", desired: all(aPort), observed: all(old), request: prune, steps: all("p0 delete planned", "port/p create planned")},
		scene{name: "with it", renamedFrom: "old", desired: all(aPort), observed: all(old), request: prune, steps: all("p0 update planned")},
		scene{name: "it is over", renamedFrom: "old", desired: all(aPort), observed: all(port), request: prune},
		scene{name: "both exist", renamedFrom: "old", desired: all(aPort), observed: all(old, port), request: prune, steps: all("p0 none blocked duplicates")},
		scene{name: "the mark is fixed", renamedFrom: "old", desired: all(aPort), observed: all(old), traits: fixed, steps: all("p0 update blocked fixed fields")},
	)
}

func TestVolumes(t *testing.T) {
	volume := ours(cloud.TypeVolume, "v1", "volume/data")
	takes := edited(server, func(r *cloud.Resource) { r.Takes = all(volume.Ref()) })
	check(t,
		scene{
			name: "a duplicate may hold data", desired: all(declare(cloud.TypeVolume, "volume/data")), observed: all(volume, ours(cloud.TypeVolume, "v2", "volume/data")),
			steps: all("v1 none blocked duplicates"),
		},
		scene{
			name: "its server would take it along", observed: all(takes, withMark(volume, retained)), uses: map[string][]cloud.Use{"s1": {{ID: "v1"}}}, request: destroy,
			steps: all("s1 delete blocked keep the disk", "v1 retain done"),
		},
		scene{name: "a stranger has it", observed: all(edited(volume, func(r *cloud.Resource) { r.AttachedTo = "x" })), request: destroy, steps: all("v1 delete blocked attached")},
	)
}

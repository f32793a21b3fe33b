package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

var (
	network, aNetwork = ours(cloud.TypeNetwork, "n1", "network/lan"), declare(cloud.TypeNetwork, "network/lan")
	port, aPort       = ours(cloud.TypePort, "p1", "port/p"), declare(cloud.TypePort, "port/p")
	server            = ours(cloud.TypeServer, "s1", "server/a")
	largerServer      = declare(cloud.TypeServer, "server/a", size("large", cloud.Replace))
	neverBooted       = edited(server, func(r *cloud.Resource) { r.State, r.NeverServed = cloud.Failed, true })

	destroy = Request{Destroy: true}
	consent = Request{AllowReplace: func(cloud.Key) bool { return true }}
)

func retained(m *cloud.Mark) { m.Retain = true }

func TestRuleSpec(t *testing.T) {
	on := func(ref v1alpha1.Reference) *cloud.Desired {
		return edited(aPort, func(d *cloud.Desired) {
			d.Spec = func(v cloud.View) cloud.Spec { v.Resolve(cloud.TypeNetwork, ref); return cloud.Spec{} }
		})
	}
	tagged := func(id string) *cloud.Resource {
		return edited(foreign(cloud.TypeNetwork, id), func(r *cloud.Resource) { r.Tags = all("blue") })
	}
	byTag := on(v1alpha1.Reference{Tags: all("blue")})
	check(t,
		scene{name: "one match", desired: all(byTag), observed: all(tagged("x")), steps: all("port/p create planned")},
		scene{name: "no match", desired: all(byTag), steps: all("port/p create blocked spec")},
		scene{name: "two matches", desired: all(byTag), observed: all(tagged("x"), tagged("y")), steps: all("port/p create blocked spec")},
		scene{name: "no such object", desired: all(on(v1alpha1.Reference{Ref: "lan"})), steps: all("port/p create blocked spec")},
	)
}

func TestRuleUnreadable(t *testing.T) {
	unread := map[cloud.Type]error{cloud.TypeNetwork: errors.New("403")}
	check(t,
		scene{name: "it is not made again", desired: all(aNetwork), unread: unread, steps: all("network/lan none blocked unreadable")},
		scene{name: "other types go on", desired: all(aPort), unread: unread, steps: all("port/p create planned")},
	)
}

func TestRuleIdentity(t *testing.T) {
	unique := edited(aPort, func(d *cloud.Desired) { d.Spec = func(cloud.View) cloud.Spec { return cloud.Spec{Identity: "one"} } })
	same := func(r *cloud.Resource) { r.Identity = "one" }
	old := edited(ours(cloud.TypePort, "old", "port/old"), same)
	check(t,
		scene{name: "a stranger has it", desired: all(unique), observed: all(edited(foreign(cloud.TypePort, "x"), same)), steps: all("port/p create blocked identity")},
		scene{name: "an orphan has it", desired: all(unique), observed: all(old), steps: all("port/p create blocked identity", "old orphan done")},
		scene{name: "what has it goes", desired: all(unique), observed: all(old), request: Request{Prune: true}, steps: all("port/p create planned", "old delete planned")},
	)
}

func TestRuleDuplicates(t *testing.T) {
	second, aServer := ours(cloud.TypePort, "p2", "port/p"), declare(cloud.TypeServer, "server/a")
	check(t,
		scene{name: "the lowest ID stays", desired: all(aPort), observed: all(second, port), steps: all("p2 delete planned")},
		scene{name: "the one in use stays", desired: all(aPort), observed: all(port, heldBy(second, "x")), steps: all("p1 delete planned")},
		scene{name: "both are in use", desired: all(aPort), observed: all(heldBy(port, "x"), heldBy(second, "y")), steps: all("p1 none blocked duplicates")},
		scene{name: "the second is retained", desired: all(aPort), observed: all(port, withMark(second, retained)), steps: all("p1 none blocked duplicates")},
		scene{name: "both servers have run", desired: all(aServer), observed: all(server, ours(cloud.TypeServer, "s2", "server/a")), steps: all("s1 none blocked duplicates")},
	)
}

func TestRuleAdoption(t *testing.T) {
	adopting := func(value string) []*cloud.Desired {
		return all(edited(declare(cloud.TypePort, "port/p", size(value, cloud.InPlace)), func(d *cloud.Desired) { d.Adopt = &v1alpha1.Adoption{ID: "x"} }))
	}
	free, refused := foreign(cloud.TypePort, "x"), all("x adopt blocked adoption")
	check(t,
		scene{name: "free and as the spec says", desired: adopting("small"), observed: all(free), steps: all("x adopt planned")},
		scene{name: "it differs", desired: adopting("large"), observed: all(free), steps: refused},
		scene{name: "it is claimed", desired: adopting("small"), observed: all(claimedBy(free, "other")), steps: refused},
		scene{name: "it is owned", desired: adopting("small"), observed: all(withMark(ours(cloud.TypePort, "x", "port/p"), func(m *cloud.Mark) { m.Stack = "other" })), steps: refused},
		scene{name: "it has failed", desired: adopting("small"), observed: all(edited(free, func(r *cloud.Resource) { r.State = cloud.Failed })), steps: refused},
		scene{name: "it is missing", desired: adopting("small"), steps: all("port/p adopt blocked adoption")},
	)
}

func TestRuleBorrowing(t *testing.T) {
	borrow := all(edited(aPort, func(d *cloud.Desired) {
		d.Borrow = &cloud.Borrow{Selector: cloud.Selector{Type: cloud.TypePort, ID: "x"}}
	}))
	free := edited(foreign(cloud.TypePort, "x"), func(r *cloud.Resource) { r.Allocation = cloud.NoAllocation })
	unfit := all("port/p claim blocked borrowing")
	check(t,
		scene{name: "free", desired: borrow, observed: all(free), steps: all("x claim planned")},
		scene{name: "attached", desired: borrow, observed: all(heldBy(free, "y")), steps: unfit},
		scene{name: "claimed", desired: borrow, observed: all(claimedBy(free, "other")), steps: unfit},
		scene{name: "reserved", desired: borrow, observed: all(edited(free, func(r *cloud.Resource) { r.Reserved = "is a VIP" })), steps: unfit},
		scene{name: "without an address", desired: borrow, observed: all(foreign(cloud.TypePort, "x")), steps: unfit},
		scene{name: "ours alone", desired: borrow, observed: all(claimedBy(free, "s"))},
		scene{name: "it is released, not deleted", observed: all(claimedBy(free, "s")), request: destroy, steps: all("x release planned")},
	)
	if d := (scene{desired: borrow, observed: all(claimedBy(free, "s", "other"))}).plan(t).DecisionFor("port/p"); d.Op != OpWithdraw {
		t.Errorf("a claim beside a rival's stands: %s", d.Why)
	}
}

func TestRuleFixedFields(t *testing.T) {
	changed := func(how cloud.Behaviour) []*cloud.Desired {
		return all(declare(cloud.TypePort, "port/p", size("large", how)))
	}
	check(t,
		scene{name: "refused", desired: changed(cloud.Refused), observed: all(port), request: consent, steps: all("p1 update blocked fixed fields")},
		scene{name: "in place", desired: changed(cloud.InPlace), observed: all(port), steps: all("p1 update planned")},
		scene{name: "at the next creation", desired: changed(cloud.NextCreation), observed: all(port)},
	)
}

func TestRuleConsent(t *testing.T) {
	same, failed := declare(cloud.TypeServer, "server/a"), edited(server, func(r *cloud.Resource) { r.State = cloud.Failed })
	check(t,
		scene{name: "none", desired: all(largerServer), observed: all(server), steps: all("s1 replace blocked consent")},
		scene{name: "allowed", desired: all(largerServer), observed: all(server), request: consent, steps: all("s1 replace planned")},
		scene{name: "asked for", desired: all(same), observed: all(server), request: Request{Replace: all[cloud.Key]("server/a")}, steps: all("s1 replace planned")},
		scene{name: "failed after it ran", desired: all(same), observed: all(failed), request: consent, steps: all("s1 none blocked consent")},
		scene{name: "it never ran", desired: all(same), observed: all(neverBooted), steps: all("s1 replace planned")},
		scene{name: "it holds no data", desired: all(declare(cloud.TypePort, "port/p", size("large", cloud.Replace))), observed: all(port), steps: all("p1 replace planned")},
	)
}

func TestRuleBootOnce(t *testing.T) {
	madeAs := func(value string) func(*History, *Plan) {
		return func(h *History, _ *Plan) { h.NoteMade("server/a", cloud.Spec{Fields: all(size(value, cloud.Replace))}) }
	}
	check(t,
		scene{name: "the same spec", desired: all(largerServer), observed: all(neverBooted), earlier: madeAs("large"), steps: all("s1 replace blocked boot once")},
		scene{name: "another spec", desired: all(largerServer), observed: all(neverBooted), earlier: madeAs("small"), steps: all("s1 replace planned")},
	)
}

func TestRuleAdoptedLoss(t *testing.T) {
	adopted := func(how string, takes ...string) []*cloud.Resource {
		return all(edited(withMark(server, func(m *cloud.Mark) { m.Notes = map[string]string{noteAdopted: how} }), func(r *cloud.Resource) { r.Takes = takes }))
	}
	check(t,
		scene{name: "a volume would go", observed: adopted(adoptedGuarded, "volume v"), request: destroy, steps: all("s1 delete blocked adopted loss")},
		scene{name: "a port might go", observed: append(adopted(adoptedGuarded), heldBy(foreign(cloud.TypePort, "x"), "s1")), request: destroy, steps: all("s1 delete blocked adopted loss")},
		scene{name: "the loss is accepted", observed: adopted(adoptedAcceptLoss, "volume v"), request: destroy, steps: all("s1 delete planned")},
		scene{name: "nothing would go", observed: adopted(adoptedGuarded), request: destroy, steps: all("s1 delete planned")},
	)
}

func TestRuleClaims(t *testing.T) {
	member := ours(cloud.TypePort, "m", "portpool/spare/member/0")
	check(t,
		scene{name: "another stack's", observed: all(claimedBy(member, "other")), request: destroy, steps: all("m delete blocked claims")},
		scene{name: "our own goes first", observed: all(claimedBy(member, "s")), request: destroy, steps: all("m release planned", "m delete planned")},
	)
}

func TestRuleAttached(t *testing.T) {
	address := edited(ours(cloud.TypePublicIP, "a1", "publicip/door"), func(r *cloud.Resource) { r.Port = "x" })
	moved := declare(cloud.TypePublicIP, "publicip/door", cloud.Field{Name: cloud.FieldPort, Value: cloud.ValueOf("p1"), Change: cloud.InPlace})
	holding := edited(largerServer, func(d *cloud.Desired) { d.Spec = func(cloud.View) cloud.Spec { return cloud.Spec{Holds: all("p1")} } })
	theirPort, theirServer := foreign(cloud.TypePort, "x"), foreign(cloud.TypeServer, "y")
	check(t,
		scene{name: "a port on a stranger's server", observed: all(heldBy(port, "y"), theirServer), request: destroy, steps: all("p1 delete blocked attached")},
		scene{name: "a port on our own", observed: all(heldBy(port, "s1"), server), request: destroy, steps: all("p1 delete planned", "s1 delete planned")},
		scene{name: "no boot on a stranger's port", desired: all(holding, aPort), observed: all(heldBy(port, "y"), theirServer), steps: all("server/a create blocked attached")},
		scene{name: "an address is not deleted", observed: all(address, theirPort), request: destroy, steps: all("a1 delete blocked attached")},
		scene{name: "an address is not moved", desired: all(moved), observed: all(address, theirPort), steps: all("a1 update blocked attached")},
	)
}

func TestRuleInUse(t *testing.T) {
	uses := map[string][]cloud.Use{"p1": {{ID: "n1"}}, "x": {{ID: "n1"}}}
	check(t,
		scene{name: "by a stranger", observed: all(network, foreign(cloud.TypePort, "x")), uses: uses, request: destroy, steps: all("n1 delete blocked in use")},
		scene{name: "by what goes too", observed: all(network, port), uses: uses, request: destroy, steps: all("n1 delete planned", "p1 delete planned")},
		scene{name: "by what stays", desired: all(aPort), observed: all(network, port), uses: uses, request: Request{Prune: true}, steps: all("n1 delete blocked in use")},
		scene{
			name: "by connections that drain", desired: all(aNetwork), observed: all(network, server), request: Request{Prune: true},
			uses: map[string][]cloud.Use{"n1": {{ID: "s1", Loose: true, Draining: true}}}, steps: all("s1 delete waiting"),
		},
	)
}

func TestRuleCloudRefusal(t *testing.T) {
	refuse := func(h *History, p *Plan) {
		h.NoteRefusal("port/p", p.DecisionFor("port/p").Fingerprint(), "over quota")
	}
	check(t,
		scene{name: "it is not sent again", desired: all(aPort), earlier: refuse, steps: all("port/p create blocked cloud's refusal")},
		scene{name: "until something has gone", desired: all(aPort), earlier: func(h *History, p *Plan) { refuse(h, p); h.ForgetRefusals() }, steps: all("port/p create planned")},
	)
}

func TestOrphansAndRetain(t *testing.T) {
	kept, uses := withMark(port, retained), map[string][]cloud.Use{"p1": {{ID: "n1"}}}
	check(t,
		scene{name: "an object that is left out stays", desired: all(aNetwork), observed: all(network, port), steps: all("p1 orphan done")},
		scene{name: "a prune removes it", desired: all(aNetwork), observed: all(network, port), request: Request{Prune: true}, steps: all("p1 delete planned")},
		scene{name: "a dropped part goes", desired: all(aNetwork), observed: all(network, ours(cloud.TypeSubnet, "u", "network/lan/subnet/a")), steps: all("u delete planned")},
		scene{name: "a stranger's is never touched", observed: all(foreign(cloud.TypePort, "x")), request: destroy},
		scene{name: "retain keeps what it needs", observed: all(network, kept), uses: uses, request: destroy, steps: all("p1 retain done", "n1 retain done")},
		scene{name: "unless it is included", observed: all(kept), request: Request{Destroy: true, IncludeRetained: true}, steps: all("p1 delete planned")},
	)
}

func TestCheckStack(t *testing.T) {
	for _, c := range []struct {
		edit    func(*cloud.Mark)
		request Request
		says    string
	}{
		{func(m *cloud.Mark) { m.Manager = "terraform" }, Request{}, "is managed by terraform"},
		{func(m *cloud.Mark) { m.Manager = "terraform" }, Request{TakeOver: true}, "<nil>"},
		{func(m *cloud.Mark) { m.Version = 2 }, Request{TakeOver: true}, "use a newer Berth"},
		{func(m *cloud.Mark) { m.Protect = true }, destroy, "has deletionProtection"},
		{func(m *cloud.Mark) { m.Protect = true }, Request{}, "<nil>"},
	} {
		if err := (scene{observed: all(withMark(port, c.edit)), request: c.request}).plan(t).CheckStack(); !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("the error is %v, want %q", err, c.says)
		}
	}
}

func TestRollOrder(t *testing.T) {
	keys := all[cloud.Key]("server/w-0", "server/w-1", "server/w-2")
	for _, c := range []struct {
		maxUnavailable int
		missing        cloud.Key
		// after gives, for each server, the last digits of those that must be back first, or - if it does not roll.
		after string
	}{{1, "", "[] [0] [0 1]"}, {2, "", "[] [] [0]"}, {1, "server/w-2", "[2] [2 0] -"}} {
		s := scene{request: consent, rolls: all(&cloud.Roll{Servers: keys, MaxUnavailable: c.maxUnavailable})}
		for _, key := range keys {
			if s.desired = append(s.desired, declare(cloud.TypeServer, key, size("large", cloud.Replace))); key != c.missing {
				s.observed = append(s.observed, ours(cloud.TypeServer, key.Name(), key))
			}
		}
		p := s.plan(t)
		got := strings.Join(cloud.Each(keys, func(key cloud.Key) string {
			if p.RollPosition(key) == nil {
				return "-"
			}
			return strings.ReplaceAll(fmt.Sprint(p.RollPosition(key).After), "server/w-", "")
		}), " ")
		if got != c.after {
			t.Errorf("with %d unavailable and %q missing the order is %s, want %s", c.maxUnavailable, c.missing, got, c.after)
		}
	}
}

func TestAddressOrder(t *testing.T) {
	taking := func(key cloud.Key, from string, named bool, needs ...cloud.Key) *cloud.Desired {
		return &cloud.Desired{Key: key, Type: cloud.TypePort, Spec: func(v cloud.View) cloud.Spec {
			cloud.Each(needs, v.Need)
			v.RequestAddress(from, named)
			return cloud.Spec{}
		}}
	}
	order := scene{desired: all(
		taking("port/any", "lan", false), taking("port/elsewhere", "dmz", false), taking("port/fixed", "lan", true, "port/needed"), taking("port/needed", "lan", false),
	)}.plan(t).AddressOrder()
	if lan := order["lan"]; len(order) != 1 || !slices.Equal(lan.Named, all[cloud.Key]("port/fixed")) || !slices.Equal(lan.Others, all[cloud.Key]("port/any")) {
		t.Errorf("%d ranges are ordered, and lan is %v", len(order), lan)
	}
}

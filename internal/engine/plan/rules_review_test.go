package plan

import (
	"testing"

	"github.com/berth/berth/internal/cloud"
)

func TestRuleReview(t *testing.T) {
	// reviewed returns a scene's request, with its plan as the review.
	reviewed := func(s scene) Request {
		s.request.Review = s.plan(t).Review()
		return s.request
	}
	wanting := func(value cloud.Value) []*cloud.Desired {
		return all(declare(cloud.TypePort, "port/p", size(value, cloud.InPlace)))
	}
	showing := func(value cloud.Value) []*cloud.Resource {
		return all(edited(port, func(r *cloud.Resource) { r.Fields = cloud.Fields{"size": value} }))
	}
	sized := func(members ...string) []*cloud.Desired { return wanting(cloud.Set(members...)) }
	having := func(members ...string) []*cloud.Resource { return showing(cloud.Set(members...)) }
	open, bracketed := reviewed(scene{desired: wanting(cloud.Placeholder("a"))}), reviewed(scene{desired: sized("<a>")})
	listed := reviewed(scene{desired: sized("c"), observed: having("a, b")})
	nothing, create := reviewed(scene{}), reviewed(scene{desired: sized("large")})
	update := reviewed(scene{desired: sized("b", "c", "d"), observed: having("a", "b")})
	prune := reviewed(scene{desired: all(aNetwork), observed: all(network, port), request: Request{Prune: true}})
	replace := reviewed(scene{desired: all(largerServer), observed: all(server), request: consent})
	aServer, successor := declare(cloud.TypeServer, "server/a"), ours(cloud.TypeServer, "s2", "server/a")
	forced := reviewed(scene{desired: all(aServer), observed: all(server), request: Request{Replace: all[cloud.Key]("server/a")}})
	undoable := replace
	undoable.Review = &Review{Steps: all(replace.Review.Steps[0])}
	undoable.Review.Steps[0].DeletesFirst = false
	keeping := edited(server, func(r *cloud.Resource) { r.KeepsDisk = true })
	retaining := reviewed(scene{observed: all(keeping), request: destroy})
	fixed := all(declare(cloud.TypePort, "port/p", size("large", cloud.Replace)))
	pending := reviewed(scene{desired: all(largerServer), observed: all(server)})
	labelled := func(change cloud.Behaviour) []*cloud.Desired {
		return all(declare(cloud.TypeServer, "server/a", size("large", change), cloud.Field{Name: "label", Change: cloud.InPlace}))
	}
	withLabel := edited(server, func(r *cloud.Resource) {
		r.Fields = cloud.Fields{"size": cloud.ValueOf("small"), "label": cloud.ValueOf("by hand")}
	})
	resize := reviewed(scene{desired: labelled(cloud.Restart), observed: all(server), request: consent})
	// A selector's match is pinned while its server lives, so only the successor's spec has the new one.
	booting := func(image string) []*cloud.Desired {
		return all(edited(aServer, func(d *cloud.Desired) {
			d.Spec = func(v cloud.View) cloud.Spec {
				if v.Live() != nil {
					return cloud.Spec{}
				}
				return cloud.Spec{Fields: all(cloud.Field{Name: "image", Value: cloud.ValueOf(image), Change: cloud.Replace})}
			}
		}))
	}
	rebuild := reviewed(scene{desired: booting("old"), observed: all(server), request: Request{Replace: all[cloud.Key]("server/a")}})
	if refusals := (scene{desired: all(largerServer), observed: all(server), request: nothing}).plan(t).Steps.Refusals(); len(refusals) != 1 {
		t.Errorf("a replacement that is needed since does not stop the run: %v", refusals)
	}
	if refusals := (scene{desired: all(largerServer), observed: all(server), request: pending}).plan(t).Steps.Refusals(); len(refusals) != 0 {
		t.Errorf("a replacement that was pending stops the run: %v", refusals)
	}
	check(t,
		scene{name: "a disk that is still retained", observed: all(keeping), request: retaining, steps: all("s1 delete planned")},
		scene{name: "a disk that no longer is", observed: all(server), request: retaining, steps: all("s1 delete blocked review")},
		scene{name: "a create is no replacement", desired: fixed, observed: all(port), request: reviewed(scene{desired: fixed}), steps: all("p1 replace blocked review")},
		scene{name: "a create takes nothing from what was made since", desired: sized("large"), observed: having("large", "x"), request: create, steps: all("p1 update blocked review")},
		scene{name: "the same resize", desired: labelled(cloud.Restart), observed: all(server), request: resize, steps: all("s1 update planned")},
		scene{name: "a resize and more", desired: labelled(cloud.Restart), observed: all(withLabel), request: resize, steps: all("s1 update blocked review")},
		scene{name: "the same successor", desired: booting("old"), observed: all(server), request: rebuild, steps: all("s1 replace planned")},
		scene{name: "another successor", desired: booting("new"), observed: all(server), request: rebuild, steps: all("s1 replace blocked review")},
		scene{name: "the same create", desired: sized("large"), request: create, steps: all("port/p create planned")},
		scene{name: "a create that was left half done", desired: sized("large"), observed: having(""), request: create, steps: all("p1 update planned")},
		scene{name: "another value", desired: sized("huge"), request: create, steps: all("port/p create blocked review")},
		scene{name: "a value that was not known", desired: sized("large"), request: open, steps: all("port/p create planned")},
		scene{name: "a text that only looks like one", desired: sized("large"), request: bracketed, steps: all("port/p create blocked review")},
		scene{name: "a text that only looks like a set", desired: sized("c"), observed: having("a"), request: listed, steps: all("p1 update blocked review")},
		scene{name: "a member on its way in", desired: sized("b", "c", "d"), observed: showing(cloud.ValueOf("c").WithStatus("attaching")), request: update, steps: all("p1 update planned")},
		scene{name: "a member that only looks so", desired: sized("b", "c", "d"), observed: having("c (by hand)"), request: update, steps: all("p1 update blocked review")},
		scene{name: "another create", desired: all(aNetwork), request: create, steps: all("network/lan create blocked review")},
		scene{name: "drift since", desired: sized("large"), observed: all(port), request: nothing, steps: all("p1 update blocked review")},
		scene{name: "an update that was left half done", desired: sized("b", "c", "d"), observed: having("b", "c"), request: update, steps: all("p1 update planned")},
		scene{name: "a member that somebody added since", desired: sized("b", "c", "d"), observed: having("a", "b", "x"), request: update, steps: all("p1 update blocked review")},
		scene{name: "what was to be updated is gone", desired: sized("b", "c", "d"), request: update, steps: all("port/p create blocked review")},
		scene{name: "the same delete", desired: all(aNetwork), observed: all(network, port), request: prune, steps: all("p1 delete planned")},
		scene{name: "another resource of that key", desired: all(aNetwork), observed: all(network, ours(cloud.TypePort, "p2", "port/p")), request: prune, steps: all("p2 delete blocked review")},
		scene{name: "the same replacement", desired: all(largerServer), observed: all(server), request: replace, steps: all("s1 replace planned")},
		scene{name: "a replacement that has deleted", desired: all(largerServer), request: replace, steps: all("server/a create planned")},
		scene{name: "another server of that key", desired: all(largerServer), observed: all(successor), request: replace, steps: all("s2 replace blocked review")},
		scene{name: "it can no longer be undone", desired: all(largerServer), observed: all(server), request: undoable, steps: all("s1 replace blocked review")},
		scene{name: "one that was asked for", desired: all(aServer), observed: all(server), request: forced, steps: all("s1 replace planned")},
		scene{name: "is not asked for twice", desired: all(aServer), observed: all(successor), request: forced},
	)
}

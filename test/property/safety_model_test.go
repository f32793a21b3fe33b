package property

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/test/rig"
)

// estate is the manifest of a safety history: a database with a disk and a public address, and a set behind a balancer.
type estate struct {
	image, flavor, subnet, tag string
	replicas, diskSize         int
	retain, never, protected   bool
	balanced, withoutDB        bool
}

func newEstate(t *rapid.T) estate {
	return estate{
		image: "cirros", flavor: "m1.tiny", subnet: "main", tag: "one", replicas: 2, diskSize: 2,
		balanced: rapid.Bool().Draw(t, "balanced"), protected: rapid.IntRange(0, 3).Draw(t, "protected") == 3,
	}
}

func (e *estate) edit(t *rapid.T) {
	other := func(now, a, b string) string { return map[string]string{a: b, b: a}[now] }
	edits := map[string]func(){
		"image": func() { e.image = other(e.image, "cirros", "cirros-next") }, "flavor": func() { e.flavor = other(e.flavor, "m1.tiny", "m1.small") },
		"subnet": func() { e.subnet = other(e.subnet, "main", "front") }, "tag": func() { e.tag = other(e.tag, "one", "two") },
		"scale": func() { e.replicas = 3 - e.replicas }, "grow": func() { e.diskSize++ }, "retain": func() { e.retain = true },
		"never": func() { e.never = !e.never }, "protect": func() { e.protected = !e.protected }, "drop": func() { e.withoutDB = !e.withoutDB },
	}
	edits[rapid.SampledFrom(strings.Fields("image image flavor flavor subnet tag scale grow retain never protect drop")).Draw(t, "edit")]()
}

func (e *estate) has(server cloud.Key) bool {
	_, index, inSet := server.SetMember()
	return inSet && index < e.replicas || !inSet && !e.withoutDB
}

// files returns the manifest as two files, of which the second has the database.
func (e *estate) files() (rest, db string) {
	machine := fmt.Sprintf("image: {name: %s}, flavor: {name: %s}, ", e.image, e.flavor)
	objects := []string{
		fmt.Sprint("Stack s: deletionProtection: ", e.protected),
		fmt.Sprintf("Network lan: tags: [%s], subnets: [{name: %s, cidr: 10.0.0.0/24}]", e.tag, e.subnet),
		"Router edge: gateway: {}, subnets: [{ref: lan/" + e.subnet + "}]",
		fmt.Sprintf("ServerSet web: replicas: %d, template: {%sports: [{name: a, network: {ref: lan}}]}", e.replicas, machine),
	}
	if e.balanced {
		objects = append(objects, "LoadBalancer lb: subnets: [{ref: lan/"+e.subnet+"}], listeners: [{name: a, port: 80, members: [{serverSet: {ref: web}}]}]")
	}
	rest = rig.Manifest("s", objects...)
	if e.withoutDB {
		return rest, ""
	}
	if e.never {
		machine += "replacePolicy: Never, "
	}
	objects = append(objects, fmt.Sprintf("Server db: %srootVolume: {sizeGiB: %d, retain: %v}, ports: [{name: a, network: {ref: lan}, publicIP: {}}]", machine, e.diskSize, e.retain))
	return rest, strings.TrimPrefix(rig.Manifest("s", objects...), rest)
}

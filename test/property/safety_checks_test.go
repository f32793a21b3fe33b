package property

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func says(r wire.Record, field, text string) bool {
	return strings.Contains(fmt.Sprint(r.Fields[field]), text)
}

func standsBy(server wire.Record) bool { return says(server, "metadata", "berth.standby:") }

func isUp(server wire.Record) bool {
	return says(server, "OS-EXT-STS:power_state", "1") && slices.Contains([]any{nil, "resize_confirming"}, server.Fields["OS-EXT-STS:task_state"])
}

func find(state rig.State, id string) (wire.Record, bool) {
	i := slices.IndexFunc(state, func(r wire.Record) bool { return r.ID == id && r.Fields["status"] != "DELETED" })
	if i < 0 {
		return wire.Record{}, false
	}
	return state[i], true
}

// checkStop looks at a write that takes a running server of the set down: it must have left its pool, and the other must be up.
func (c *safetyCloud) checkStop(call wire.Call) (complaints []string) {
	if !strings.Contains(call.Body, `"os-stop"`) && !strings.Contains(call.Body, `"resize"`) {
		return nil
	}
	state := c.State()
	for _, server := range state.Kind("server") {
		set, _, inSet := rig.KeyOf(server).SetMember()
		if !strings.Contains(call.Path, server.ID) || !inSet || !isUp(server) {
			continue
		}
		address := rig.AddressOf(state.Marked(rig.KeyOf(server).Part("port", "a"))[0])
		if slices.ContainsFunc(state.Kind("member"), func(m wire.Record) bool { return m.Fields["address"] == address }) {
			complaints = append(complaints, fmt.Sprint(rig.KeyOf(server), " is stopped while it is in its pool"))
		}
		for _, key := range set.Replicas(c.replicas) {
			if others := state.Marked(key); key != rig.KeyOf(server) && len(others) > 0 && !slices.ContainsFunc(others, isUp) && !standsBy(server) {
				complaints = append(complaints, fmt.Sprint(rig.KeyOf(server), " is stopped while ", key, " is down"))
			}
		}
	}
	return complaints
}

// mayRemove reports whether the run has consent to remove a server with all that is its own.
func (r run) mayRemove(server cloud.Key, before rig.State) bool {
	protected := slices.ContainsFunc(before, func(r wire.Record) bool { return says(r, "description", " protect") })
	targeted := len(r.Targets) == 0 || server != "server/db"
	return !protected && (r.Destroy || r.Prune && targeted && !r.protected && !r.has(server))
}

func (c *safetyCloud) checkServers(r run, before, after rig.State, killed bool) (complaints []string) {
	for _, server := range before.Kind("server") {
		key := rig.KeyOf(server)
		if server.Fields["OS-SRV-USG:launched_at"] == nil || r.mayRemove(key, before) {
			continue
		}
		otherImage := !says(server, "metadata", "berth.made.image:"+c.imageID(r.image))
		allowed := r.AllowReplace != nil && (key != "server/db" || len(r.Targets) == 0 && !r.never)
		c.replaceable[server.ID] = allowed && otherImage || c.replaceable[server.ID] && standsBy(server)
		now, stays := find(after, server.ID)
		// Nova takes nothing from a server that is paused or resizing, so the plan says that its replacement deletes first.
		undoable := server.Fields["status"] == "ACTIVE" || server.Fields["status"] == "SHUTOFF"
		switch {
		case !stays && !c.replaceable[server.ID]:
			complaints = append(complaints, fmt.Sprint(key, " went without consent"))
		case !stays && r.trouble == "boots fail" && undoable && !standsBy(server):
			complaints = append(complaints, fmt.Sprint(key, " went although its successor failed"))
		case stays && !killed && isUp(server) && !isUp(now) && !standsBy(server):
			complaints = append(complaints, fmt.Sprint(key, " was left ", now.Fields["status"]))
		case stays && !allowed && fmt.Sprint(now.Fields["flavor"]) != fmt.Sprint(server.Fields["flavor"]):
			complaints = append(complaints, fmt.Sprint(key, " was resized without consent"))
		}
	}
	for _, address := range before.Kind("floatingip") {
		if _, stays := find(after, address.ID); !stays && !r.mayRemove("server/db", before) {
			complaints = append(complaints, "the public address went without consent")
		}
	}
	return complaints
}

func (c *safetyCloud) imageID(name string) string { return c.user.List("images?name=" + name)[0].ID }

func (c *safetyCloud) checkDisks(r run, before, after rig.State, succeeded bool) (complaints []string) {
	applied := succeeded && !r.Destroy && len(r.Targets) == 0 && r.Objects.Has("server/db")
	for _, disk := range before.Kind("volume") {
		// A disk that was retained stays so only until a manifest says otherwise, which none here does.
		if applied && r.retain && disk.Fields["bootable"] == "true" && !says(disk, "attachments", "[]") {
			c.keptDisks[disk.ID] = true
		}
		now, stays := find(after, disk.ID)
		switch {
		case !stays && c.keptDisks[disk.ID]:
			complaints = append(complaints, "a disk that was retained, or attached by hand, is gone")
		case stays && applied && !r.Prune && disk.Fields["bootable"] == "false" && disk.Fields["status"] == "in-use" && now.Fields["status"] != "in-use":
			complaints = append(complaints, "a volume that was attached by hand is not any more")
		}
	}
	return complaints
}

// checkNeeds requires that a database that is still there keeps its public address and its router.
func checkNeeds(before, after rig.State) (complaints []string) {
	if len(after.Marked("server/db")) > 0 && len(before.Kind("floatingip")) > 0 && len(after.Kind("floatingip"))*len(after.Kind("router")) == 0 {
		complaints = append(complaints, "server/db is left without its public address or its router")
	}
	return complaints
}

func checkSuccess(r run, result *rig.Result, after rig.State) (complaints []string) {
	marked := slices.DeleteFunc(slices.Clone(after), func(r wire.Record) bool { return rig.KeyOf(r) == "" || r.Kind == "volume" })
	switch {
	case r.Destroy && len(marked) > 0:
		return []string{fmt.Sprint("destroy succeeded, and left ", rig.KeyOf(marked[0]))}
	case r.Destroy:
		return nil
	}
	network := after.Marked("network/lan")[0]
	if network.Fields["project_id"] != result.Plan.Project.ID {
		complaints = append(complaints, fmt.Sprint("the plan names the project ", result.Plan.Project))
	}
	if says(network, "tags", "one") && says(network, "tags", "two") {
		complaints = append(complaints, "a tag that left the manifest stays")
	}
	return complaints
}

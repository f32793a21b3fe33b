package property

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	awssandbox "github.com/berth/berth/internal/sandbox/aws"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// store is a manifest with a Volume, a database that may attach it, and a set whose servers each have a volume.
type store struct {
	onAWS, attached, stopped   bool
	size, replicas, generation int
	// versions holds how often each thing has been renamed.
	versions map[string]int
}

var renamable = []string{"lan", "sub", "edge", "data", "db", "nic", "web", "logs"}

func (s *store) name(thing string) string { return fmt.Sprint(thing, s.versions[thing]) }

// former stays in the manifest after its rename, as people leave it.
func (s *store) former(thing string) string {
	if s.versions[thing] == 0 {
		return ""
	}
	return fmt.Sprint("renamedFrom: ", thing, s.versions[thing]-1, ", ")
}

func (s *store) manifest() string {
	machine, network, zone, gateway, db := rig.Tiny, "", "", "{network: {name: public}}", "powerState: Running, "
	if s.onAWS {
		machine, network, zone, gateway = "image: {id: "+awssandbox.ImageID+"}, flavor: {name: t3.micro}, ", "aws: {cidrs: [10.0.0.0/16]}, ", "zone: eu-west-1a, ", "{}"
	}
	if s.stopped {
		db = "powerState: Stopped, "
	}
	if s.attached {
		db += "volumes: [{volume: {ref: $data}, device: /dev/sdf}], "
	}
	machine += fmt.Sprint("generation: ", s.generation, ", userData: {value: hello}, ")
	text := rig.Manifest("s",
		"Network $lan: ~lan"+network+"subnets: [{name: $sub, ~sub"+zone+"cidr: 10.0.0.0/24}]",
		"Router $edge: ~edge gateway: "+gateway+", subnets: [{ref: $lan/$sub}]",
		fmt.Sprint("Volume $data: ~data", zone, "sizeGiB: ", s.size),
		"Server $db: ~db"+machine+db+"ports: [{name: $nic, ~nic network: {ref: $lan}, publicIP: {}}]",
		fmt.Sprint("ServerSet $web: ~web update: {rollOnUserData: true}, replicas: ", s.replicas, ", template: {", machine,
			"dataVolumes: [{name: $logs, ~logs sizeGiB: 1, device: /dev/sdf}], ports: [{name: main, network: {ref: $lan}}]}"))
	for _, thing := range renamable {
		text = strings.NewReplacer("$"+thing, s.name(thing), "~"+thing, s.former(thing)).Replace(text)
	}
	if s.onAWS {
		text = strings.Replace(text, "openstack: {cloud: lab}", "aws: {region: eu-west-1}", 1)
	}
	return text
}

// disks returns each volume's key and the key of the server that must have it, by a label that no rename changes.
func (s *store) disks() map[string][2]cloud.Key {
	disks := map[string][2]cloud.Key{"data": {cloud.KindVolume.Key(s.name("data"))}}
	if s.attached {
		disks["data"] = [2]cloud.Key{disks["data"][0], cloud.KindServer.Key(s.name("db"))}
	}
	for i, server := range cloud.KindServerSet.Key(s.name("web")).Replicas(s.replicas) {
		disks[fmt.Sprint("logs ", i)] = [2]cloud.Key{server.Part("volume", s.name("logs")), server}
	}
	return disks
}

func TestVolumesAndRenamesHoldThroughRandomHistories(t *testing.T) {
	t.Run("openstack", rapid.MakeCheck(func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			storeHistory(t, rig.NewOpenStack(t, sandbox.Options{Seed: rapid.Uint64().Draw(t, "seed"), Bare: true, BootTime: time.Second}).Cloud, false)
		})
	}))
	t.Run("aws", rapid.MakeCheck(func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			storeHistory(t, rig.NewAWS(t, awssandbox.Options{Seed: rapid.Uint64().Draw(t, "seed"), Lag: 2 * time.Second}).Cloud, true)
		})
	}))
}

func storeHistory(t *rapid.T, c *rig.Cloud, onAWS bool) {
	living := func() rig.State {
		return slices.DeleteFunc(c.State(), func(r wire.Record) bool {
			return r.Fields["status"] == "DELETED" || strings.Contains(fmt.Sprint(r.Fields["instanceState"]), "terminated")
		})
	}
	// The first list makes the project's default group.
	c.Must(rig.Destroy("s"))
	s, start, ids := &store{onAWS: onAWS, attached: true, size: 1, replicas: 1, versions: map[string]int{}}, living(), map[string]string{}
	for step := range rapid.IntRange(2, 5).Draw(t, "steps") {
		edits := rapid.SliceOfNDistinct(rapid.SampledFrom(strings.Fields("grow replace scale attach stop destroy")), 0, 2, rapid.ID).Draw(t, "edits")
		for _, edit := range edits {
			map[string]func(){
				"grow": func() { s.size++ }, "replace": func() { s.generation++ }, "scale": func() { s.replicas = 3 - s.replicas },
				"attach": func() { s.attached = !s.attached }, "stop": func() { s.stopped = !s.stopped },
				"destroy": func() { runThroughFault(t, c, rig.Destroy("s")) },
			}[edit]()
		}
		for _, thing := range rapid.SliceOfNDistinct(rapid.SampledFrom(renamable), 0, 4, rapid.ID).Draw(t, "renames") {
			s.versions[thing]++
		}
		before, job := living(), rig.Job{Manifest: s.manifest(), Request: engine.Request{Prune: true, AllowReplace: rig.AllowAll}}
		runThroughFault(t, c, job)
		time.Sleep(time.Minute)
		after := living()
		if changed := append(before.Without(after), after.Without(before)...); step > 0 && len(edits) == 0 && len(changed) > 0 {
			t.Fatalf("a rename made or deleted the %s %s", changed[0].Kind, rig.KeyOf(changed[0]))
		}
		for _, label := range slices.Sorted(maps.Keys(s.disks())) {
			checkDisk(t, after, s.disks()[label], label, ids)
		}
		c.MustBeQuiet(job)
	}
	teardown := rig.Destroy("s")
	teardown.IncludeRetained = true
	runThroughFault(t, c, teardown)
	if difference := rig.Difference(nil, c.State().Shape(start)); difference != "" {
		t.Fatalf("leaves nothing:\n%s", difference)
	}
}

func checkDisk(t *rapid.T, state rig.State, disk [2]cloud.Key, label string, ids map[string]string) {
	volumes := state.Marked(disk[0])
	if len(volumes) != 1 || ids[label] != "" && ids[label] != volumes[0].ID {
		t.Fatalf("%s was %s, and its mark is now on %v", disk[0], ids[label], volumes)
	}
	ids[label] = volumes[0].ID
	attachments := fmt.Sprint(volumes[0].Fields["attachments"], volumes[0].Fields["attachmentSet"])
	if disk[1] == "" && volumes[0].Fields["status"] != "available" || disk[1] != "" && !strings.Contains(attachments, state.Marked(disk[1])[0].ID) {
		t.Fatalf("%s should be attached to %q, and has %s", disk[0], disk[1], attachments)
	}
}
